package invoke

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/provider/custom"
	"formwork/internal/redact"
	"formwork/internal/sandbox"
	"formwork/internal/sandbox/function"
)

const (
	// maxActive bounds the invocations that wait for a turn, so that functions which call each other in a loop meet a limit.
	maxActive = 10_000
	// quietTime is long enough for a message that a function sent to reach the next function.
	quietTime = 100 * time.Millisecond
	// maxReportedLog is how much of the end of a log goes with a failure.
	maxReportedLog = 16 << 10
)

// trace follows a custom resource's request through the functions that are handed
// it: directly, by a topic or a queue, or by each other.
type trace struct {
	requestID []byte
	running   int
	report    custom.Report
	reports   chan custom.Report
}

// begin counts an invocation as active until end is called with its outcome.
func (s *Service) begin(payload []byte) (end func(function.Result, error), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.ctx.Err() != nil:
		return nil, sandbox.ErrClosed
	case s.active >= maxActive:
		return nil, function.ErrThrottled
	}
	s.dispatching.Do(func() { s.workers.Go(s.dispatch) })
	var traces []*trace
	for t := range s.traces {
		if bytes.Contains(payload, t.requestID) {
			t.running++
			traces = append(traces, t)
		}
	}
	s.active++
	s.begun++
	s.workers.Add(1)
	return func(result function.Result, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, t := range traces {
			t.ended(result, err)
		}
		s.active--
		s.workers.Done()
	}, nil
}

func (t *trace) ended(result function.Result, err error) {
	r := &t.report
	r.Ran, r.Failure = r.Ran || result.Started, ""
	if err != nil {
		r.Failure = err.Error()
	} else if result.Failure != nil {
		r.Failure = result.Failure.String()
	}
	if lacking, is := errors.AsType[*sandbox.Unavailable](errors.Join(err, result.Lacks)); is {
		r.Lacks = lacking.Reason
	}
	r.Obstacle = cmp.Or(r.Obstacle, result.Obstacle)
	if result.Assumption != "" && !slices.Contains(r.Assumptions, result.Assumption) {
		r.Assumptions = append(slices.Clip(r.Assumptions), result.Assumption)
	}
	r.Log = strings.ToValidUTF8(redact.Tail(r.Log+WithLineFeeds(logText(result.Log)), maxReportedLog), "")
	if t.running--; t.running == 0 {
		select {
		case <-t.reports: // the new report includes it
		default:
		}
		t.reports <- *r
	}
}

func logText(log []function.Line) string {
	var text strings.Builder
	for _, line := range log {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

// Courier takes custom resources' requests to functions and topics.
type Courier struct{ *Service }

var _ custom.Courier = Courier{}

// URL implements [custom.Courier]. A topic's subscriber may be outside the sandbox.
func (c Courier) URL(serviceToken string) (string, error) {
	if arn, _ := aws.ParseARN(serviceToken); arn.Service == "sns" && c.Config.URL != "" {
		return c.Config.URL, nil
	}
	return c.Sandbox.URL()
}

// Send implements [custom.Courier].
func (c Courier) Send(ctx context.Context, scope aws.Scope, serviceToken, requestID, request string) (<-chan custom.Report, error) {
	t := &trace{requestID: []byte(requestID), reports: make(chan custom.Report, 1)}
	c.mu.Lock()
	c.traces[t] = true
	c.mu.Unlock()
	context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.traces, t)
	})
	send, service := c.sendToFunction, "AWSLambda"
	if arn, _ := aws.ParseARN(serviceToken); arn.Service == "sns" {
		send, service = c.sendToTopic, "AmazonSNS"
	}
	err := send(scope, serviceToken, request)
	if lacking, is := errors.AsType[*sandbox.Unavailable](err); is {
		t.reports <- custom.Report{Failure: lacking.Reason, Lacks: lacking.Reason}
		return t.reports, nil
	}
	if refusal := cloud.AsRefusal(err); refusal != nil {
		return nil, &custom.Undeliverable{Reason: fmt.Sprintf("%s (Service: %s; Error Code: %s)", refusal.Message, service, refusal.Code)}
	}
	return t.reports, err
}

// sendToFunction does not store the event, since the engine sends it again after a crash.
func (s *Service) sendToFunction(scope aws.Scope, arn, request string) error {
	t, err := s.find(scope, arn, "")
	if err != nil {
		return missingTarget(s.Cloud, functionType, arn, err)
	}
	end, err := s.begin([]byte(request))
	if err == nil {
		go func() { end(s.run(s.ctx, t.call(request))) }()
	}
	return err
}

func (s *Service) sendToTopic(scope aws.Scope, arn, request string) error {
	owner, _ := aws.ParseARN(arn)
	err := s.Cloud.Do(owner.Scope, func(tx *cloud.Tx) error {
		if topic := tx.Get(topicType, arn); !topic.Exists() || topic.Assumed {
			return cloud.Refuse("NotFound", "Topic does not exist")
		}
		return nil
	})
	if err != nil {
		return missingTarget(s.Cloud, topicType, arn, err)
	}
	s.Deliver()
	return s.Topics.Notify(scope, arn, "AWS CloudFormation custom resource request", request)
}

// missingTarget tells a function or topic that was deleted, which fails as on AWS, from one
// that was never made here. That one may well exist on AWS, but its code is not at hand.
func missingTarget(c *cloud.Cloud, typeName, arn string, refusal error) error {
	owner, _ := aws.ParseARN(arn)
	id := arn
	if parts := strings.Split(owner.Resource, ":"); typeName == functionType && len(parts) > 1 {
		id = parts[1]
	}
	return c.Do(owner.Scope, func(tx *cloud.Tx) error {
		if row := tx.Get(typeName, id); cloud.AsRefusal(refusal) == nil || row.Exists() && !row.Assumed || tx.Gone(typeName, id) {
			return refusal
		}
		return notDeployed(arn)
	})
}

// IsPassedOn implements [custom.Courier].
func (c Courier) IsPassedOn(scope aws.Scope, requestID string) bool {
	return c.States.IsAtWorkOn(scope, requestID)
}

// Quiet returns once no function has run for a moment, and no job has been due, or ctx ends.
func (s *Service) Quiet(ctx context.Context) {
	for seen := -1; ; {
		s.mu.Lock()
		active, begun := s.active, s.begun
		s.mu.Unlock()
		if active == 0 && begun == seen && !s.Cloud.HasJobs(0) {
			return
		}
		if seen = begun; active > 0 {
			seen = -1
		}
		select {
		case <-time.After(quietTime):
		case <-ctx.Done():
			return
		}
	}
}
