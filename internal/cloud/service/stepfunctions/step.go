package stepfunctions

import (
	"context"
	"fmt"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/states"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// step is a thread's next move, while it is worked out outside any transaction.
type step struct {
	*states.Visit
	// note is the thread as the step finds it, with its entry and its token if those are new.
	note   cloud.ThreadNote
	seen   time.Time
	caller caller
	// fork is that of a settled Parallel or Map state, and outcomes has what its threads gave.
	fork     cloud.Row
	outcomes []cloud.AttemptNote
}

// commit carries a step out.
type commit func(t *thread)

// advance takes a thread as far as it can go.
func (s *Service) advance(ctx context.Context, job cloud.Job) error {
	var last *step
	var apply commit
	for ctx.Err() == nil {
		next, err := cloud.Get(s.cloud, job.Scope, func(tx *cloud.Tx) (*step, error) {
			if t := s.thread(tx, job.ID); t != nil && last != nil && t.row.Modified.Equal(last.seen) {
				t.take(last, apply)
			}
			if t := s.thread(tx, job.ID); t != nil {
				return t.nextStep(), nil
			}
			return nil, nil
		})
		if next == nil {
			return err
		}
		last, apply = next, s.workOut(ctx, next)
	}
	return nil
}

// nextStep returns nil if the thread has nothing to do now.
func (t *thread) nextStep() *step {
	tx, state := t.x.tx, t.state()
	now := tx.Now()
	if t.Phase == awaiting || t.Phase == queued || t.Phase == finished || t.Due.After(now) {
		return nil
	}
	if t.Phase == entering {
		t.Entered, t.EnteredEvent = now, t.x.events()+1
	}
	if t.Phase == entering || t.Phase == retrying {
		t.Attempt = cloud.AttemptNote{Token: newToken(tx, t.row.ID)}
	}
	st := &step{note: t.ThreadNote, seen: t.row.Modified, caller: t.caller(), Visit: &states.Visit{
		State: state, Input: t.Input, Context: t.context(state), Variables: t.variables(), Now: now, EventID: t.EnteredEvent,
	}}
	if t.Attempt.Fork != "" {
		st.fork, st.outcomes = t.fork().row, t.outcomes()
	}
	return st
}

func (t *thread) take(st *step, apply commit) {
	if t.ThreadNote = st.note; !t.x.IsExpress && t.x.events() >= maxEvents-1 {
		t.fail(&states.Failure{Name: states.RuntimeError, Cause: fmt.Sprintf("The execution reached the maximum number of history events (%d).", maxEvents)})
		return
	}
	if t.Phase == entering {
		t.record(string(st.Type)+"StateEntered", append(payload("input", t.Input.JSON()), text("name", t.State))...)
	}
	apply(t)
}

func (s *Service) workOut(ctx context.Context, st *step) commit {
	var apply commit
	switch attempt := st.note.Attempt; {
	case attempt.Failure != nil:
		return st.recovery(*attempt.Failure)
	case st.note.Phase == settled && st.Type == states.Task:
		apply = st.leaving(st.Finish(attempt.Result))
	case st.note.Phase == settled:
		apply = s.collect(ctx, st)
	case st.Type == states.Task:
		apply = st.beginTask()
	case st.Type == states.Parallel:
		apply = st.beginParallel()
	case st.Type == states.Map:
		apply = s.beginMap(ctx, st)
	case st.Type == states.Fail:
		st.Throw()
	case st.Type == states.Wait && st.note.Phase == entering:
		due := st.WakeTime()
		if latest := st.Now.AddDate(100, 0, 0); due.After(latest) {
			due = latest
		}
		apply = func(t *thread) { t.goOn(sleeping, due) }
	default:
		apply = st.leaving(st.Pass())
	}
	if st.Failure == nil {
		return apply
	}
	failure := *st.Failure
	st.Failure = nil
	apply = st.recovery(failure)
	return func(t *thread) {
		if failure.Name == states.QueryError {
			t.record("EvaluationFailed", append(failureDetails(failure), text("state", t.State))...)
		}
		if t.Attempt.Fork != "" {
			t.closeFork(failed)
		}
		apply(t)
	}
}

func (st *step) leaving(next states.Transition) commit {
	return func(t *thread) { t.leave(st.State, next) }
}

// recovery retries the state after a failure, or follows its catcher, or fails the thread.
func (st *step) recovery(failure states.Failure) commit {
	if pause, retries, isRetried := st.Retried(failure, st.note.Retries); isRetried {
		return func(t *thread) {
			t.Retries, t.Attempt = retries, cloud.AttemptNote{}
			t.goOn(retrying, st.Now.Add(pause))
		}
	}
	if next := st.Caught(failure); st.Failure == nil {
		return st.leaving(next)
	}
	return func(t *thread) { t.fail(st.Failure) }
}

// caller is who makes the calls of an execution.
type caller struct {
	scope                    aws.Scope
	role, machine, execution string
}

func (t *thread) caller() caller {
	c := caller{t.x.tx.Scope, t.x.Role, t.x.Machine, t.Execution}
	if assumed, isARN := aws.ParseARN(t.Attempt.Role); isARN {
		c.role, c.scope.Account = t.Attempt.Role, assumed.Scope.Account
	}
	return c
}

func (c caller) access(action, resource string) cloud.Access {
	return cloud.Access{Role: c.role, Source: c.machine, Action: action, Resource: resource}
}

func parseOrText(json string) value.Value {
	if parsed, err := value.ParseJSON(json); err == nil {
		return parsed
	}
	return value.String(json)
}
