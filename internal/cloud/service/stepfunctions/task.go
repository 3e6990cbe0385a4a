package stepfunctions

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"formwork/internal/aws/states"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

const tokenMark = "task "

// newToken returns a token that names a thread, and cannot be guessed.
func newToken(tx *cloud.Tx, thread string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(tokenMark + thread + " " + tx.Random("${hex:32}")))
}

func threadOfToken(token string) (id string, isToken bool) {
	plain, err := base64.RawURLEncoding.DecodeString(token)
	rest, isMarked := strings.CutPrefix(string(plain), tokenMark)
	id, _, isToken = strings.Cut(rest, " ")
	return id, isToken && isMarked && err == nil
}

func (st *step) beginTask() commit {
	attempt := cloud.AttemptNote{
		Token: st.note.Attempt.Token, Arguments: st.Payload(), Role: st.Field("Credentials", st.Credentials).Get("RoleArn").Text(),
		Timeout: st.Whole("TimeoutSeconds", st.TimeoutSeconds, 0, 1), Heartbeat: st.Whole("HeartbeatSeconds", st.HeartbeatSeconds, 0, 1),
	}
	return func(t *thread) {
		t.Attempt = attempt
		t.recordScheduled(st.Resource)
		if st.Resource.IsActivity {
			t.offer(st.Resource.ARN)
			return
		}
		t.recordTask("Started")
		t.startClocks()
		switch failure := t.assumeRole(); {
		case failure != nil:
			t.failTask("Failed", failure)
		case st.Resource.Service == "states" && !st.Resource.IsSDK:
			t.startChild(st.Resource)
		default:
			t.save(awaiting)
			t.x.tx.Schedule(cloud.Job{Kind: callJob, ID: attempt.Token})
		}
	}
}

// assumeRole checks that the machine's role may assume that of the task's Credentials.
func (t *thread) assumeRole() *states.Failure {
	x := t.x
	if t.Attempt.Role == "" {
		return nil
	}
	if x.tx.Authorize(cloud.Access{Role: x.Role, Source: x.Machine, Action: "sts:AssumeRole", Resource: t.Attempt.Role}) != nil {
		return &states.Failure{Name: states.TaskError, Cause: fmt.Sprintf(
			"The role %s is not authorized to assume the task state's role, %s.", x.Role, t.Attempt.Role)}
	}
	return nil
}

func (t *thread) recordScheduled(r states.Resource) {
	seconds := func(key string, n int) value.Entry {
		if n == 0 {
			return value.Entry{Key: key}
		}
		return value.Pair(key, value.Int(n))
	}
	a := t.Attempt
	details := []value.Entry{seconds("timeoutInSeconds", a.Timeout), seconds("heartbeatInSeconds", a.Heartbeat)}
	if a.Role != "" {
		details = append(details, value.Pair("taskCredentials", value.Map(text("roleArn", a.Role))))
	}
	if r.Service == "" {
		details = append(append(details, text("resource", r.ARN)), payload("input", a.Arguments.JSON())...)
	} else {
		details = append(details, text("region", t.x.tx.Scope.Region), text("parameters", a.Arguments.JSON()))
	}
	t.recordTask("Scheduled", details...)
}

// recordTask records an event under the name that it has for the task's kind of resource.
func (t *thread) recordTask(what string, details ...value.Entry) {
	switch r := t.state().Resource; {
	case r.IsActivity:
		t.record("Activity"+what, details...)
	case r.Service == "":
		t.record("LambdaFunction"+what, details...)
	default:
		service := r.Service
		if r.IsSDK {
			service = "aws-sdk:" + service
		}
		t.record("Task"+what, append(details, text("resourceType", service), text("resource", strings.TrimSuffix(r.Action+"."+r.Pattern, ".")))...)
	}
}

func (t *thread) startClocks() {
	t.startClock(timeoutJob, t.Attempt.Timeout)
	t.startClock(heartbeatJob, t.Attempt.Heartbeat)
}

func (t *thread) startClock(kind string, seconds int) {
	if tx := t.x.tx; seconds > 0 {
		tx.Schedule(cloud.Job{Kind: kind, ID: t.Attempt.Token, Due: tx.Now().Add(time.Duration(seconds) * time.Second)})
	}
}

func (s *Service) timeOut(_ context.Context, job cloud.Job) error {
	return s.cloud.Do(job.Scope, func(tx *cloud.Tx) error {
		if t := s.attempt(tx, job.ID); t != nil {
			t.failTask("TimedOut", &states.Failure{Name: states.TimeoutError, IsHeartbeat: job.Kind == heartbeatJob})
		}
		return nil
	})
}

func (t *thread) succeedTask(result value.Value) {
	t.abandon()
	bounds := states.Visit{State: t.state()}
	if bounds.Bounded(result); bounds.Failure != nil {
		t.failTask("Failed", bounds.Failure)
		return
	}
	t.recordTask("Succeeded", payload("output", result.JSON())...)
	t.settle(result, nil)
}

func (t *thread) failTask(what string, failure *states.Failure) {
	t.abandon()
	t.recordTask(what, failureDetails(*failure)...)
	t.settle(value.Value{}, failure)
}

// answered takes the outcome of a task's call. With a pattern, the task then goes on waiting.
func (t *thread) answered(result value.Value, failure *states.Failure) {
	switch {
	case failure != nil:
		t.failTask("Failed", failure)
	case t.state().Resource.Pattern == "":
		t.succeedTask(result)
	default:
		t.recordTask("Submitted", payload("output", result.JSON())...)
		t.save(awaiting)
	}
}

func (s *Service) makeCall(ctx context.Context, job cloud.Job) error {
	var task call
	err := s.cloud.Do(job.Scope, func(tx *cloud.Tx) error {
		if t := s.attempt(tx, job.ID); t != nil {
			task = call{t.caller(), t.state().Resource, t.Attempt.Arguments}
		}
		return nil
	})
	if task.arguments.IsAbsent() {
		return err
	}
	result, err := s.perform(ctx, task)
	if ctx.Err() != nil {
		return nil
	}
	return s.cloud.Do(job.Scope, func(tx *cloud.Tx) error {
		if t := s.attempt(tx, job.ID); t != nil {
			if reason := wire.WhyUnsupported(err); reason != "" {
				tx.Report(task.machine, "the state %s cannot run: %s", t.State, reason)
			}
			t.answered(result, failureOf(task.resource, err))
		}
		return nil
	})
}

// startChild is the integration states:startExecution. Being a part of the step, it happens exactly once.
func (t *thread) startChild(r states.Resource) {
	c, arguments := t.caller(), t.Attempt.Arguments
	in := startRequest{StateMachineArn: arguments.Get("StateMachineArn").Text(), Name: arguments.Get("Name").Text()}
	if input := arguments.Get("Input"); !input.IsAbsent() && input.Kind() != value.KindNull {
		in.Input = new(asText(input))
	}
	if denial := t.x.tx.Authorize(c.access("states:StartExecution", in.StateMachineArn)); denial != nil {
		t.answered(value.Value{}, failureOf(r, wire.Errorf("AccessDeniedException", "%v", denial)))
		return
	}
	var prepare func(*execution) error
	if r.Pattern == states.Sync || r.Pattern == states.SyncJSON {
		prepare = func(x *execution) error {
			x.Waiter, x.WaiterAccount = t.row.ID, t.x.tx.Scope.Account
			return nil
		}
	}
	child, err := t.x.s.start(t.x.tx.In(c.scope), in, prepare)
	if err != nil {
		t.answered(value.Value{}, failureOf(r, err))
		return
	}
	if prepare != nil {
		t.Attempt.Child = child.row.ID
	}
	t.answered(withMetadata(value.Map(text("ExecutionArn", child.row.ID), value.Pair("StartDate", child.summary().Get("startDate")))), nil)
}

// childEnded takes the end of the execution that a task, or an iteration of a distributed Map, waits for.
func (t *thread) childEnded(child *execution) {
	t.Attempt.Child = ""
	if child.MapRun != "" {
		var failure *states.Failure
		if child.Status != succeeded {
			failure = &child.Failure
		}
		t.join(capitalisedKeys(child.describe().Without("mapRunArn")), failure)
		return
	}
	shown := capitalisedKeys(child.summary())
	if child.Status != succeeded {
		t.failTask("Failed", &states.Failure{Name: states.TaskError, Cause: shown.JSON()})
		return
	}
	if t.state().Resource.Pattern == states.SyncJSON {
		shown = shown.With("Input", child.Data).With("Output", parseOrText(child.Output))
	}
	t.succeedTask(shown)
}

func capitalisedKeys(v value.Value) value.Value {
	if !v.IsMap() {
		return v
	}
	entries := make([]value.Entry, v.Len())
	for i, entry := range v.Entries() {
		entries[i] = value.Pair(capitalised(entry.Key), capitalisedKeys(entry.Value))
	}
	return value.Map(entries...)
}

// asText is what a member that takes a text gets for any value.
func asText(v value.Value) string {
	if v.IsString() {
		return v.Text()
	}
	return v.JSON()
}
