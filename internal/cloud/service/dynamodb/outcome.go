package dynamodb

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/lambda"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// The pause before a batch is tried again doubles.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 30 * time.Second
)

// settle moves the checkpoint by what has become of a batch: the function's answer, or the failure to call it.
func (f *feeding) settle(tx *cloud.Tx, b batch, answer value.Value, failure error) {
	refusal, _ := errors.AsType[*wire.Error](failure)
	switch {
	case !b.due.IsZero():
	case b.isStale:
		f.discard(tx, b, "RecordAgeExceeded", answer)
	case refusal != nil && refusal.Code == "RecursiveInvocationException":
		f.pass(b.through) // Lambda has reported the loop
	case failure != nil:
		f.stall(tx, failure)
	case len(b.records) == 0:
		f.pass(b.through)
	default:
		if failed := f.firstFailed(b, answer); failed < len(b.records) {
			f.fail(tx, b, failed, answer)
			return
		}
		f.pass(b.through)
		lambda.NoteResult(tx, f.mapping, "OK")
	}
}

// firstFailed returns the place of the first record that the function has not handled, or the batch's length.
func (f *feeding) firstFailed(b batch, answer value.Value) int {
	if answer.Has("FunctionError") {
		return 0
	}
	payload, _ := base64.StdEncoding.DecodeString(answer.Get("Payload").Text())
	first := len(b.records)
	if !slices.Contains(f.mapping.Model.Get("FunctionResponseTypes").Texts(), "ReportBatchItemFailures") || strings.TrimSpace(string(payload)) == "" {
		return first
	}
	result, err := value.ParseJSON(string(payload))
	if err != nil {
		return 0
	}
	for _, failure := range result.Get("batchItemFailures").Items() {
		// As on AWS, an id that is not of the batch fails all of it.
		first = min(first, max(slices.IndexFunc(b.records, func(r record) bool { return r.Sequence.String() == failure.Get("itemIdentifier").Text() }), 0))
	}
	return first
}

// pass moves the checkpoint past a record.
func (f *feeding) pass(last sequence) {
	ends := slices.DeleteFunc(f.Ends, func(end sequence) bool { return end <= last })
	f.checkpoint = checkpoint{From: last + 1, Ends: ends}
}

func (f *feeding) pause(tx *cloud.Tx) {
	f.RetryAt = tx.Now().Add(min(firstPause<<min(f.Pauses, 16), longestPause))
	f.Pauses++
}

// stall waits for what kept the function from being called. That uses up none of a batch's retries.
func (f *feeding) stall(tx *cloud.Tx, cause error) {
	_, isReported := errors.AsType[*cloud.Denial](cause)
	if isNews := lambda.NoteResult(tx, f.mapping, "PROBLEM: "+cause.Error()); isNews && !isReported {
		f.report(tx, "the records of %s wait: %v", f.mapping.Text("EventSourceArn"), cause)
	}
	if f.pause(tx); isReported || wire.WhyUnsupported(cause) != "" {
		f.RetryAt = tx.Now().Add(longestPause)
	}
}

// fail has a batch tried again from one of its records on, or split, or given up.
func (f *feeding) fail(tx *cloud.Tx, b batch, first int, answer value.Value) {
	lambda.NoteResult(tx, f.mapping, "PROBLEM: Function call failed")
	b.records = b.records[first:]
	if f.From = b.records[0].Sequence; len(f.Ends) == 0 {
		f.Ends = []sequence{b.through}
	}
	if first == 0 && len(b.records) > 1 && f.mapping.Model.Get("BisectBatchOnFunctionError").IsTrue() {
		f.Ends = append(f.Ends, b.records[(len(b.records)-1)/2].Sequence)
		return
	}
	f.Failures++
	if retries, isLimited := f.limit("MaximumRetryAttempts"); isLimited && f.Failures > retries {
		f.discard(tx, b, "RetryAttemptsExhausted", answer)
		return
	}
	if f.pause(tx); f.Failures == 1 {
		f.report(tx, "it failed on %s of %s; later records wait while it tries again", b, f.stream.arn)
	}
}

// discard gives a batch up, and tells the mapping's destination where its records are.
func (f *feeding) discard(tx *cloud.Tx, b batch, condition string, answer value.Value) {
	f.report(tx, "it gave up on %s of %s: %s", b, f.stream.arn, condition)
	if to := f.mapping.Text("DestinationConfig", "OnFailure", "Destination"); to != "" {
		_ = tx.Deliver(cloud.Delivery{ // which reports a failure
			Service: "lambda.amazonaws.com", Source: f.function.ARN, Role: f.role(), To: to, Payload: f.failureRecord(tx, b, condition, answer).JSON(),
		})
	}
	f.pass(b.through)
}

func (f *feeding) failureRecord(tx *cloud.Tx, b batch, condition string, answer value.Value) value.Value {
	first, last := b.records[0].Sequence, b.records[len(b.records)-1].Sequence
	return value.Map(
		value.Pair("requestContext", value.Map(toolkit.Pair("requestId", tx.Random("${uuid}")), toolkit.Pair("functionArn", f.function.ARN),
			toolkit.Pair("condition", condition), value.Pair("approximateInvokeCount", value.Int(f.Failures)))),
		value.Pair("responseContext", toolkit.NonEmpty(value.Map(value.Pair("statusCode", answer.Get("StatusCode")),
			value.Pair("executedVersion", answer.Get("ExecutedVersion")), value.Pair("functionError", answer.Get("FunctionError"))))),
		toolkit.Pair("version", "1.0"), toolkit.Pair("timestamp", tx.Now().Format(labelLayout+"Z")),
		value.Pair("DDBStreamBatchInfo", value.Map(
			toolkit.Pair("shardId", f.stream.shardID()),
			toolkit.Pair("startSequenceNumber", first.String()), toolkit.Pair("endSequenceNumber", last.String()),
			toolkit.Pair("approximateArrivalOfFirstRecord", first.time().UTC().Format(time.RFC3339)),
			toolkit.Pair("approximateArrivalOfLastRecord", last.time().UTC().Format(time.RFC3339)),
			value.Pair("batchSize", value.Int(len(b.records))), toolkit.Pair("streamArn", f.stream.arn))))
}
