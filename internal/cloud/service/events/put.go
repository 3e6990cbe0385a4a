package events

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// maxRequestSize bounds the entries of one PutEvents together, as [entry.size] counts them.
const maxRequestSize = 1 << 20

// Event is what a service has to say. Without a time it happens now.
type Event struct {
	Source, DetailType string
	Resources          []string
	Time               time.Time
	Detail             value.Value
}

// Envelope returns the event as rules see it, with a new id. Its JSON is the payload of a delivery to a bus.
func (e Event) Envelope(tx *cloud.Tx) value.Value {
	return value.Map(
		toolkit.Pair("version", "0"), toolkit.Pair("id", tx.Random("${uuid}")), toolkit.Pair("detail-type", e.DetailType),
		toolkit.Pair("source", e.Source), toolkit.Pair("account", tx.Scope.Account),
		toolkit.Pair("time", cmp.Or(e.Time, tx.Now()).UTC().Format(time.RFC3339)), toolkit.Pair("region", tx.Scope.Region),
		value.Pair("resources", value.Strings(e.Resources...)), value.Pair("detail", e.Detail))
}

// DefaultBus returns the ARN of the bus to which AWS's services send their events.
func DefaultBus(scope aws.Scope) string { return bus{scope, defaultBus}.arn() }

type entry struct {
	EventBusName, Source, DetailType, Detail, TraceHeader string
	Resources                                             []string
	Time                                                  time.Time
}

func (e entry) size() int {
	const ofTime = 14
	size := len(e.Source) + len(e.DetailType) + len(e.Detail) + len(strings.Join(e.Resources, ""))
	if !e.Time.IsZero() {
		size += ofTime
	}
	return size
}

type entryResult struct{ EventID, ErrorCode, ErrorMessage string }

type putResult struct {
	FailedEntryCount int
	Entries          []entryResult
}

func (s *service) putEvents(tx *cloud.Tx, in struct{ Entries []entry }) (out putResult, _ error) {
	size := 0
	for _, e := range in.Entries {
		size += e.size()
	}
	if size >= maxRequestSize {
		return out, invalid("Total size of the entries in the request is over the limit.")
	}
	for _, e := range in.Entries {
		result := s.put(tx, e)
		if out.Entries = append(out.Entries, result); result.ErrorCode != "" {
			out.FailedEntryCount++
		}
	}
	return out, nil
}

func (s *service) put(tx *cloud.Tx, e entry) entryResult {
	required := func(name string) entryResult {
		return entryResult{ErrorCode: "InvalidArgument", ErrorMessage: "Parameter " + name + " is not valid. Reason: " + name + " is a required argument."}
	}
	detail := aws.Document(value.String(e.Detail))
	switch {
	case e.Source == "":
		return required("Source")
	case e.DetailType == "":
		return required("DetailType")
	case e.Detail == "":
		return required("Detail")
	case detail.IsAbsent() || !json.Valid([]byte(e.Detail)):
		return entryResult{ErrorCode: "MalformedDetail", ErrorMessage: "Detail is malformed."}
	case strings.HasPrefix(e.Source, "aws."):
		return entryResult{ErrorCode: "NotAuthorizedForSourceException", ErrorMessage: "Not authorized for the source."}
	}
	event, b := Event{e.Source, e.DetailType, e.Resources, e.Time, detail}.Envelope(tx), busAt(tx.Scope, e.EventBusName)
	if err := s.route(tx.In(b.scope), b, arrival{event: event}); err != nil { // AWS accepts it all the same
		tx.Report(b.arn(), "an event from %s was dropped, since the bus does not exist", e.Source)
	}
	return entryResult{EventID: event.Get("id").Text()}
}

// take is the bus as a target. The payload is a whole event.
func (s *service) take(tx *cloud.Tx, d cloud.Delivery) error {
	if !isBus(d.To) {
		return cloud.Undeliverable("formwork does not call API destinations")
	}
	event := aws.Document(value.String(d.Payload))
	if !event.Has("source") {
		return cloud.Undeliverable("the payload is not an event")
	}
	return s.route(tx, busAt(tx.Scope, d.To), arrival{event: event, isForwarded: d.Service == principal})
}

func isBus(arn string) bool {
	fields, _ := aws.SplitARN(arn)
	return fields.Service == "events" && strings.HasPrefix(fields.Resource, "event-bus/")
}
