package stepfunctions

import (
	"strings"
	"time"

	"formwork/internal/aws/states"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

// The phases of a thread. In the first four its job has something to do.
const (
	entering = "entering" // its state
	retrying = "retrying"
	sleeping = "sleeping" // in a Wait state
	settled  = "settled"  // its attempt has a result or a failure
	awaiting = "awaiting" // a call, a token, an execution or other threads
	queued   = "queued"   // for its turn in a Map
	finished = "finished" // and its parent has yet to collect its result
)

// thread is a row of threadKind, in a transaction. Its id is its parent's, a slash and its index.
type thread struct {
	cloud.ThreadNote
	row cloud.Row
	x   *execution
}

func (x *execution) newThread(id string, note cloud.ThreadNote) *thread {
	note.Execution = x.row.ID
	return &thread{note, cloud.Row{Type: threadKind, ID: id}, x}
}

func (x *execution) threadOf(row cloud.Row) *thread { return &thread{*row.Notes().Thread, row, x} }

// thread returns nil if there is none.
func (s *Service) thread(tx *cloud.Tx, id string) *thread {
	row := tx.Get(threadKind, id)
	if !row.Exists() {
		return nil
	}
	if x := s.execution(tx, row.Notes().Thread.Execution); x != nil && x.Status == running {
		return x.threadOf(row)
	}
	return nil
}

// attempt returns the thread that awaits the outcome of an attempt, or nil.
func (s *Service) attempt(tx *cloud.Tx, token string) *thread {
	id, _ := threadOfToken(token)
	if t := s.thread(tx, id); t != nil && t.Phase == awaiting && t.Attempt.Token == token {
		return t
	}
	return nil
}

func (t *thread) state() *states.State { return t.x.s.machine(t.x.tx, t.x.Definition).Named[t.State] }

func (t *thread) parent() *thread { return t.x.threadOf(t.x.tx.Get(threadKind, t.Parent)) }

func (t *thread) save(phase string) {
	t.Phase = phase
	note := t.ThreadNote
	t.row = t.x.tx.Put(t.row.WithNotes(func(n *cloud.Notes) { n.Thread = &note }))
}

// goOn saves the thread, and has its job take the next step, now or at some time.
func (t *thread) goOn(phase string, due time.Time) {
	t.Due = due
	t.save(phase)
	t.x.tx.Schedule(cloud.Job{Kind: stepJob, ID: t.row.ID, Due: due})
}

func (t *thread) record(kind string, details ...value.Entry) {
	t.LastEvent = t.x.record(t.LastEvent, kind, details...)
}

// settle gives the thread's attempt its outcome.
func (t *thread) settle(result value.Value, failure *states.Failure) {
	t.stopClocks()
	t.Attempt = cloud.AttemptNote{Token: t.Attempt.Token, Result: result, Failure: failure}
	t.goOn(settled, time.Time{})
}

func (t *thread) stopClocks() {
	if t.Attempt.Timeout > 0 {
		t.x.tx.Unschedule(timeoutJob, t.Attempt.Token)
	}
	if t.Attempt.Heartbeat > 0 {
		t.x.tx.Unschedule(heartbeatJob, t.Attempt.Token)
	}
}

// abandon gives up what the thread's attempt waits for, other than threads.
func (t *thread) abandon() {
	t.stopClocks()
	if child := t.Attempt.Child; child != "" {
		if x := t.x.s.execution(t.x.tx, child); x != nil && x.Status == running {
			x.Waiter = ""
			x.end(aborted, 0, "", states.Failure{Cause: "The task that waited for this execution in " + t.Execution + " was aborted."})
		}
	}
	if t.Attempt.Fork != "" {
		t.fork().close(aborted)
	}
}

// dropThreads erases those whose ids start with a prefix, and stops what they have under way.
func (x *execution) dropThreads(prefix string) {
	for row := range x.tx.Scan(threadKind, cloud.ByID, store.Prefix(prefix)) {
		x.tx.Remove(threadKind, row.ID)
		if t := x.threadOf(row); t.Phase != queued && t.Phase != finished {
			x.tx.Unschedule(stepJob, row.ID)
			t.abandon()
		}
	}
}

// leave takes a transition out of the thread's state.
func (t *thread) leave(state *states.State, next states.Transition) {
	output := next.Output.JSON()
	details := append(payload("output", output), text("name", t.State))
	if next.Assigned.Len() > 0 {
		t.Variables = t.Variables.Merge(next.Assigned)
		shown := next.Assigned.MapChildren(func(v value.Value) value.Value { return value.String(v.JSON()) })
		details = append(details, value.Pair("assignedVariables", shown), value.Pair("assignedVariablesDetails", toolkit.One("truncated", value.Bool(false))))
	}
	t.record(string(state.Type)+"StateExited", details...)
	t.Retries, t.Attempt = nil, cloud.AttemptNote{}
	switch {
	case next.Next != "":
		t.State, t.Input = next.Next, next.Output
		t.goOn(entering, time.Time{})
	case t.Parent == "":
		t.x.end(succeeded, t.LastEvent, output, states.Failure{})
	default:
		t.join(next.Output, nil)
	}
}

// fail ends the thread with a failure that its state does not handle.
func (t *thread) fail(failure *states.Failure) {
	if t.Parent == "" || failure.Name == states.RuntimeError {
		t.x.end(failed, t.LastEvent, "", *failure)
	} else {
		t.join(value.Value{}, failure)
	}
}

// variables returns those in the thread's scope and around it.
func (t *thread) variables() value.Value {
	if t.Parent == "" {
		return t.Variables
	}
	return t.parent().variables().Merge(t.Variables)
}

// context returns the context object.
func (t *thread) context(state *states.State) value.Value {
	x, retries := t.x, 0
	for _, made := range t.Retries {
		retries += made
	}
	place := value.Map(text("Name", t.State), stamp("EnteredTime", t.Entered))
	if state.Type == states.Task || state.Type == states.Parallel || state.Type == states.Map {
		place = place.With("RetryCount", value.Int(retries))
	}
	context := value.Map(
		value.Pair("Execution", value.Map(text("Id", x.row.ID), value.Pair("Input", x.Data), stamp("StartTime", x.row.Created),
			text("Name", x.Name), text("RoleArn", x.Role), value.Pair("RedriveCount", value.Int(0)))),
		value.Pair("StateMachine", value.Map(text("Id", x.Machine), text("Name", nameOf(x.Machine)))), value.Pair("State", place))
	if state.Resource.Pattern != "" || state.Resource.IsActivity {
		return context.With("Task", value.Map(text("Token", t.Attempt.Token)))
	}
	return context
}

func capitalised(name string) string { return strings.ToUpper(name[:1]) + name[1:] }
