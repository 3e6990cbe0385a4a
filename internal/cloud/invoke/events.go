package invoke

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/events"
	"formwork/internal/cloud/service/lambda"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/sandbox/function"
	"formwork/internal/store"
	"formwork/internal/value"
)

const (
	eventJob = "function event"
	// retryPause is the wait before the first retry, and half that before the second. On AWS it is a minute.
	retryPause = time.Second
)

// event is an asynchronous invocation that has been accepted.
type event struct {
	function, payload string
	accepted          time.Time
	// attempts counts those that have failed.
	attempts int
}

func (e event) job(id string, due time.Time) cloud.Job {
	return cloud.Job{Kind: eventJob, ID: id, Due: due, Payload: value.Map(
		toolkit.Pair("function", e.function), value.Pair("payload", value.String(e.payload)),
		value.Pair("accepted", value.Int(int(e.accepted.Unix()))), value.Pair("attempts", value.Int(e.attempts)),
	)}
}

func eventOf(job cloud.Job) event {
	p := job.Payload
	return event{p.Get("function").Text(), p.Get("payload").Text(), time.Unix(int64(p.Get("accepted").IntOr(0)), 0), p.Get("attempts").IntOr(0)}
}

// accept takes an event for a function, as a part of a transaction.
func accept(tx *cloud.Tx, d cloud.Delivery) error {
	if _, err := lambda.Resolve(tx, d.To); err != nil {
		return err
	}
	tx.Schedule(event{function: d.To, payload: d.Payload, accepted: tx.Now()}.job("", time.Time{}))
	return nil
}

// outcome is how an event's last attempt ended.
type outcome struct {
	// condition is as in a destination's record.
	condition string
	function.Result
}

const success = "Success"

// handle makes one attempt at an event, and then arranges the next or passes on the outcome.
func (s *Service) handle(ctx context.Context, job cloud.Job) error {
	e := eventOf(job)
	t, err := s.find(job.Scope, e.function, "")
	var settings value.Value
	if err == nil {
		settings, err = cloud.Get(s.Cloud, t.scope, func(tx *cloud.Tx) (value.Value, error) { return lambda.EventSettings(tx, t.calledARN), nil })
	}
	const longestAge = 6 * 60 * 60
	last := outcome{condition: "EventAgeExceeded"}
	if err == nil && time.Since(e.accepted).Seconds() <= float64(settings.Get("MaximumEventAgeInSeconds").IntOr(longestAge)) {
		c := t.call(e.payload)
		c.RequestID, last.condition, e.attempts = job.ID, success, e.attempts+1
		last.Result, err = s.invokeOrRefuse(ctx, c)
	}
	_, isLoop := errors.AsType[cloud.Undeliverable](err)
	if ctx.Err() != nil {
		return nil
	}
	if t.calledARN != "" && !isLoop {
		ctx = aws.WithLineage(ctx, append(slices.Clip(job.Lineage), t.ARN))
	}
	return s.Cloud.DoFor(ctx, job.Scope, func(tx *cloud.Tx) error {
		switch {
		case isLoop: // that is reported
		case err != nil:
			tx.Report(e.function, "an event was dropped: %v", err)
		case last.Failure != nil && e.attempts <= settings.Get("MaximumRetryAttempts").IntOr(2):
			tx.Following(job.Lineage).Schedule(e.job(job.ID, tx.Now().Add(time.Duration(e.attempts)*retryPause)))
		default:
			if last.Failure != nil {
				last.condition = "RetriesExhausted"
			}
			passOn(tx, t, job.ID, e, last, settings.Get("DestinationConfig"))
		}
		return nil
	})
}

// passOn gives an event's outcome to the function's destination and its dead-letter queue.
func passOn(tx *cloud.Tx, t target, requestID string, e event, last outcome, destinations value.Value) {
	side := "Success"
	if last.condition != success {
		side = "Failure"
		reason := "it was too old"
		if last.Failure != nil {
			reason = last.Failure.Message
		}
		tx.Report(t.ARN, "the event %s was given up after %d attempt(s): %s", requestID, e.attempts, reason)
		if t.deadLetters != "" {
			attributes := value.Map(
				attribute("RequestID", "String", requestID), attribute("ErrorCode", "Number", "200"), attribute("ErrorMessage", "String", cmp.Or(reason, "failed")))
			_ = tx.Deliver(cloud.Delivery{Source: t.ARN, Role: t.role, To: t.deadLetters, Payload: e.payload, Attributes: attributes}) // a failure is reported
		}
	}
	to := destinations.Get("On"+side, "Destination").Text()
	if to == "" {
		return
	}
	record := resultRecord(tx, t, requestID, e, last)
	if arn, _ := aws.ParseARN(to); arn.Service == "events" {
		record = events.Event{
			Source: "lambda", DetailType: "Lambda Function Invocation Result - " + side, Resources: []string{to, t.ARN + ":" + t.Version}, Detail: record,
		}.Envelope(tx)
	}
	_ = tx.Deliver(cloud.Delivery{Source: t.ARN, Role: t.role, To: to, Payload: record.JSON()}) // a failure is reported
}

func attribute(name, kind, text string) value.Entry {
	return value.Pair(name, value.Map(toolkit.Pair("DataType", kind), toolkit.Pair("StringValue", text)))
}

// resultRecord returns what a destination gets.
func resultRecord(tx *cloud.Tx, t target, requestID string, e event, last outcome) value.Value {
	parsed := func(text string) value.Value {
		v, _ := value.ParseJSON(text)
		return v.Or(value.Null())
	}
	record := value.Map(
		toolkit.Pair("version", "1.0"), toolkit.Pair("timestamp", tx.Now().Format("2006-01-02T15:04:05.000Z")),
		value.Pair("requestContext", value.Map(
			toolkit.Pair("requestId", requestID), toolkit.Pair("functionArn", t.ARN+":"+cmp.Or(strings.TrimPrefix(t.calledARN[len(t.ARN):], ":"), t.Version)),
			toolkit.Pair("condition", last.condition), value.Pair("approximateInvokeCount", value.Int(e.attempts)))),
		value.Pair("requestPayload", parsed(e.payload)))
	if last.Payload == nil {
		return record
	}
	response := value.Map(value.Pair("statusCode", value.Int(http.StatusOK)), toolkit.Pair("executedVersion", t.Version))
	if last.Failure != nil {
		response = response.With("functionError", value.String("Unhandled"))
	}
	return record.With("responseContext", response).With("responsePayload", parsed(string(last.Payload)))
}

// olderEvent is an event as formats 1 and 2 kept it.
type olderEvent struct {
	ID        string    `json:"id"`
	Scope     aws.Scope `json:"scope"`
	Function  string    `json:"function"`
	Qualifier string    `json:"qualifier"`
	Payload   string    `json:"payload"`
}

// Resume starts to deliver queues' messages, and makes jobs of the events that an older format has.
func (s *Service) Resume() error {
	const bucket = "invoke/events"
	s.Deliver()
	accepted, err := store.List[olderEvent](s.Cloud.Store(), bucket)
	for _, older := range accepted {
		err = cmp.Or(err, s.Cloud.Do(older.Scope, func(tx *cloud.Tx) error {
			tx.Append(store.Delete(store.Key{Bucket: bucket, ID: older.ID}))
			tx.Schedule(event{function: qualified(older.Function, older.Qualifier), payload: older.Payload, accepted: tx.Now()}.job(older.ID, time.Time{}))
			return nil
		}))
	}
	return err
}
