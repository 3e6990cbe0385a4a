package trail

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// API returns the served operations.
func (t *Trail) API() *wire.Service {
	api := toolkit.NewService("cloudtrail")
	wire.Handle(api, "LookupEvents", t.lookupEvents)
	return api
}

type lookup struct {
	LookupAttributes   []struct{ AttributeKey, AttributeValue string }
	StartTime, EndTime time.Time
	MaxResults         int
	NextToken          string
}

type lookedUp struct {
	Events    []listedEvent
	NextToken string
}

type listedEvent struct {
	EventID, EventName, EventSource, ReadOnly string
	AccessKeyID, Username, CloudTrailEvent    string
	EventTime                                 time.Time
	Resources                                 []listedResource
}

type listedResource struct{ ResourceName string }

func (t *Trail) lookupEvents(_ context.Context, call *wire.Call, in lookup) (out lookedUp, err error) {
	matches, err := in.filter()
	if err != nil {
		return out, err
	}
	before, events := math.MaxInt, []Event{}
	if in.NextToken != "" {
		if before, err = strconv.Atoi(in.NextToken); err != nil {
			return out, wire.Errorf("InvalidNextTokenException", "The specified token is not valid.")
		}
	}
	for e, err := range t.Events(call.Scope, before) {
		if err != nil {
			return out, err
		}
		if !matches(e) || e.Time.Before(in.StartTime) || !in.EndTime.IsZero() && e.Time.After(in.EndTime) {
			continue
		}
		if len(events) == max(cmp.Or(in.MaxResults, 50), 1) {
			out.NextToken = strconv.Itoa(e.Sequence + 1)
			break
		}
		events = append(events, e)
	}
	out.Events = make([]listedEvent, len(events))
	for i, e := range events {
		out.Events[i] = listedEvent{
			EventID: e.RequestID, EventName: e.Operation, EventSource: e.source(), ReadOnly: "false", EventTime: e.Time,
			AccessKeyID: e.AccessKey, Username: e.Caller.Name(), CloudTrailEvent: e.record(call.Scope).JSON(),
		}
		for _, name := range e.Resources {
			out.Events[i].Resources = append(out.Events[i].Resources, listedResource{name})
		}
	}
	return out, err
}

func (in lookup) filter() (func(Event) bool, error) {
	switch {
	case !in.EndTime.IsZero() && in.EndTime.Before(in.StartTime):
		return nil, wire.Errorf("InvalidTimeRangeException", "The start time must not be after the end time.")
	case len(in.LookupAttributes) == 0:
		return func(Event) bool { return true }, nil
	case len(in.LookupAttributes) > 1:
		return nil, wire.Errorf("InvalidLookupAttributesException", "Only one lookup attribute can be given.")
	}
	key, wanted := in.LookupAttributes[0].AttributeKey, in.LookupAttributes[0].AttributeValue
	matches := map[string]func(Event) bool{
		"AccessKeyId":  func(e Event) bool { return e.AccessKey == wanted },
		"EventId":      func(e Event) bool { return e.RequestID == wanted },
		"EventName":    func(e Event) bool { return e.Operation == wanted },
		"EventSource":  func(e Event) bool { return e.source() == wanted },
		"ReadOnly":     func(Event) bool { return wanted == "false" },
		"ResourceName": func(e Event) bool { return e.Touches(wanted) },
		"Username":     func(e Event) bool { return e.Caller.Name() == wanted },
	}[key]
	if matches == nil {
		return nil, wire.Unsupported("the lookup attribute %s", key)
	}
	return matches, nil
}

func (e Event) source() string {
	renamed := map[string]string{"elb": "elasticloadbalancing", "elbv2": "elasticloadbalancing", "cloudcontrol": "cloudcontrolapi"}
	return cmp.Or(renamed[e.Service], e.Service) + ".amazonaws.com"
}

// record returns the event as CloudTrail writes one.
func (e Event) record(scope aws.Scope) value.Value {
	text := toolkit.Pair
	kind := "AssumedRole"
	if e.Caller.Name() == "root" {
		kind = "Root"
	}
	return value.Map(
		text("eventVersion", "1.08"),
		value.Pair("userIdentity", value.Map(text("type", kind), text("principalId", e.Caller.UserID),
			text("arn", e.Caller.ARN), text("accountId", e.Caller.Account), text("accessKeyId", e.AccessKey))),
		text("eventTime", e.Time.UTC().Format(time.RFC3339)), text("eventSource", e.source()), text("eventName", e.Operation),
		text("awsRegion", scope.Region), text("userAgent", e.UserAgent), text("errorCode", e.ErrorCode),
		value.Pair("requestParameters", e.Parameters.Rewrite(lowerKeys)),
		text("requestID", e.RequestID), text("eventID", e.RequestID), value.Pair("readOnly", value.Bool(false)),
		text("eventType", "AwsApiCall"), value.Pair("managementEvent", value.Bool(true)),
		text("recipientAccountId", scope.Account),
	)
}

// lowerKeys spells a map's keys as CloudTrail does: stackName for StackName.
func lowerKeys(v value.Value) value.Value {
	if !v.IsMap() {
		return v
	}
	var entries value.MapBuilder
	for _, entry := range v.Entries() {
		first := min(len(entry.Key), 1)
		entries.Add(value.Pair(strings.ToLower(entry.Key[:first])+entry.Key[first:], entry.Value))
	}
	return entries.Value()
}
