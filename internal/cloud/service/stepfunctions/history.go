package stepfunctions

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"formwork/internal/aws/states"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/events"
	"formwork/internal/cloud/service/logs"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

const maxEvents = 25_000

func text(key, text string) value.Entry { return toolkit.Pair(key, text) }

func stamp(key string, at time.Time) value.Entry {
	if at.IsZero() {
		return value.Entry{Key: key}
	}
	return text(key, at.UTC().Format("2006-01-02T15:04:05.000Z"))
}

// payload returns the two members in which an event holds an input or an output.
func payload(key, json string) []value.Entry {
	return []value.Entry{text(key, json), value.Pair(key+"Details", toolkit.One("truncated", value.Bool(false)))}
}

func failureDetails(f states.Failure) []value.Entry {
	return []value.Entry{text("error", f.Name), text("cause", f.Cause)}
}

func historyBucket(key string) string { return "states/history/" + key }

func eventID(number int) string { return fmt.Sprintf("%08d", number) }

func (x *execution) events() int { return x.tx.Get(counterKind, x.Key).Model.IntOr(0) }

// record adds an event to the history, and returns its id. An express execution has no history but its log.
func (x *execution) record(previous int, kind string, details ...value.Entry) int {
	id, member, shown := x.events()+1, strings.ToLower(kind[:1])+kind[1:], toolkit.NonEmpty(value.Map(details...))
	x.tx.Put(cloud.Row{Type: counterKind, ID: x.Key, Model: value.Int(id)})
	switch {
	case strings.HasSuffix(kind, "StateEntered"):
		member = "stateEntered"
	case strings.HasSuffix(kind, "StateExited"):
		member = "stateExited"
	case strings.HasPrefix(kind, "Execution"):
		shown = shown.Or(value.Map())
	}
	if !x.IsExpress {
		event := value.Map(value.Pair("id", value.Int(id)), value.Pair("previousEventId", value.Int(previous)),
			stamp("timestamp", x.tx.Now()), text("type", kind), value.Pair(member+"EventDetails", shown))
		x.tx.Append(store.Put(store.Key{Bucket: historyBucket(x.Key), ID: eventID(id)}, event))
	}
	x.log(id, previous, kind, shown)
	return id
}

// log writes an event to the machine's log group, if its level asks for that.
func (x *execution) log(id, previous int, kind string, details value.Value) {
	level := x.Logging.Get("Level").Text()
	isError := strings.HasSuffix(kind, "Failed") || strings.HasSuffix(kind, "TimedOut") || strings.HasSuffix(kind, "Aborted")
	if level != "ALL" && (!isError || level != "ERROR" && (level != "FATAL" || !strings.HasPrefix(kind, "Execution"))) {
		return
	}
	if !x.Logging.Get("IncludeExecutionData").IsTrue() {
		details = details.Without("input", "inputDetails", "output", "outputDetails", "parameters", "assignedVariables", "assignedVariablesDetails")
	}
	line := value.Map(value.Pair("details", details.Or(value.Map())), text("redrive_count", "0"), text("id", strconv.Itoa(id)), text("type", kind),
		text("previous_event_id", strconv.Itoa(previous)), text("event_timestamp", strconv.FormatInt(x.tx.Now().UnixMilli(), 10)), text("execution_arn", x.row.ID))
	// The role needs only to set the delivery up, which a rule checks.
	group := x.Logging.Get("Destinations").Index(0).Get("CloudWatchLogsLogGroup", "LogGroupArn").Text()
	if err := logs.Take(x.tx, cloud.Delivery{To: group, Payload: line.JSON()}); err != nil && id == 1 {
		x.tx.Report(x.Machine, "nothing is logged to %s: %v", group, err)
	}
}

func (s *Service) purge(_ context.Context, job cloud.Job) error {
	for _, key := range job.Payload.Texts() {
		writes, err := s.cloud.Store().Clear(historyBucket(key))
		if err != nil {
			return err
		}
		s.cloud.Store().Append(writes...)
	}
	return nil
}

type historyRequest struct {
	ExecutionArn         string
	ReverseOrder         bool
	IncludeExecutionData *bool
	paging
}

type historyPage struct {
	Events    []value.Value
	NextToken string
}

func (s *Service) history(tx *cloud.Tx, in historyRequest) (page historyPage, _ error) {
	x, err := s.findExecution(tx, in.ExecutionArn)
	if err != nil {
		return page, err
	}
	within, err := in.rest(store.Range{Backward: in.ReverseOrder})
	if err != nil {
		return page, err
	}
	for event, err := range store.Each[value.Value](s.cloud.Store(), historyBucket(x.Key), within) {
		if err != nil {
			return page, err
		}
		if count := len(page.Events); count == in.size() {
			page.NextToken = toolkit.Token(eventID(page.Events[count-1].Get("id").IntOr(0)))
			break
		}
		if !*cmp.Or(in.IncludeExecutionData, new(true)) {
			event = event.MapChildren(func(details value.Value) value.Value {
				if !details.IsMap() {
					return details
				}
				return details.Without("input", "inputDetails", "output", "outputDetails")
			})
		}
		page.Events = append(page.Events, event)
	}
	return page, nil
}

// describe shows an execution with the members of DescribeExecution.
func (x *execution) describe() value.Value {
	included := toolkit.One("included", value.Bool(true))
	shown := value.Map(text("executionArn", x.row.ID), text("stateMachineArn", x.Machine), text("name", x.Name), text("status", x.Status),
		stamp("startDate", x.row.Created), stamp("stopDate", x.Stopped), text("input", x.Input), value.Pair("inputDetails", included),
		text("output", x.Output), text("error", x.Failure.Name), text("cause", x.Failure.Cause), text("mapRunArn", x.MapRun),
		text("stateMachineVersionArn", x.Version), text("stateMachineAliasArn", x.Alias), value.Pair("redriveCount", value.Int(0)))
	if x.Output != "" {
		return shown.With("outputDetails", included)
	}
	return shown
}

// summary is describe with the times in milliseconds, as events and integrations have them.
func (x *execution) summary() value.Value {
	shown := x.describe().With("startDate", value.Int(int(x.row.Created.UnixMilli())))
	if x.Status != running {
		return shown.With("stopDate", value.Int(int(x.Stopped.UnixMilli())))
	}
	return shown
}

// publishStatus tells the default bus of a standard execution's status.
func (x *execution) publishStatus() {
	if x.IsExpress {
		return
	}
	detail, tx := x.summary(), x.tx
	for _, member := range []string{"stopDate", "output", "outputDetails", "error", "cause", "stateMachineVersionArn", "stateMachineAliasArn"} {
		detail = detail.With(member, detail.Get(member).Or(value.Null()))
	}
	event := events.Event{Source: "aws.states", DetailType: "Step Functions Execution Status Change", Resources: []string{x.row.ID}, Detail: detail}
	_ = tx.Deliver(cloud.Delivery{Service: principal, Source: x.Machine, To: events.DefaultBus(tx.Scope), Payload: event.Envelope(tx).JSON()}) // it reports a failure
}
