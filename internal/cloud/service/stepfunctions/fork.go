package stepfunctions

import (
	"context"
	"fmt"
	"time"

	"formwork/internal/aws/states"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

// These bound the iterations of a Map that run at once. The first is AWS's.
const (
	inlineConcurrency      = 40
	distributedConcurrency = 100
)

// fork is a row of forkKind, in a transaction.
type fork struct {
	cloud.ForkNote
	row cloud.Row
	tx  *cloud.Tx
}

func (t *thread) fork() *fork {
	row := t.x.tx.Get(forkKind, t.Attempt.Fork)
	return &fork{*row.Notes().Fork, row, t.x.tx}
}

func (f *fork) save() {
	note := f.ForkNote
	f.row = f.tx.Put(f.row.WithNotes(func(n *cloud.Notes) { n.Fork = &note }))
}

func (f *fork) isMapRun() bool { return field(f.row.ID, 5) == "mapRun" }

// close keeps only a distributed Map's run.
func (f *fork) close(status string) {
	if f.Status, f.Stopped = status, f.tx.Now(); f.isMapRun() {
		f.save()
	} else {
		f.tx.Remove(forkKind, f.row.ID)
	}
}

func (f *fork) isIntolerable() bool {
	failures := f.Items.Failed
	return failures > 0 && f.ToleratedCount == 0 && f.ToleratedPercentage == 0 || f.ToleratedCount > 0 && failures > f.ToleratedCount ||
		f.ToleratedPercentage > 0 && float64(failures)*100 > f.ToleratedPercentage*float64(f.Items.Total)
}

func (t *thread) childID(index int) string { return fmt.Sprintf("%s/%06d", t.row.ID, index) }

func (st *step) beginParallel() commit {
	input := st.Payload()
	children := make([]cloud.ThreadNote, len(st.Branches))
	for i, branch := range st.Branches {
		children[i] = cloud.ThreadNote{State: branch.StartAt, Input: input}
	}
	return func(t *thread) {
		t.record("ParallelStateStarted")
		t.split(t.row.ID, cloud.ForkNote{}, children)
	}
}

func (s *Service) beginMap(ctx context.Context, st *step) commit {
	p := st.Processor
	note := cloud.ForkNote{
		Concurrency:         st.Whole("MaxConcurrency", p.MaxConcurrency, 0, 0),
		ToleratedCount:      st.Whole("ToleratedFailureCount", p.ToleratedFailureCount, 0, 0),
		ToleratedPercentage: st.Number("ToleratedFailurePercentage", p.ToleratedFailurePercentage, 0, 0, 100),
	}
	var children []cloud.ThreadNote
	for _, iteration := range st.Iterations(s.readItems(ctx, st)) {
		children = append(children, cloud.ThreadNote{State: p.StartAt, Input: iteration.Input, Items: iteration.Items})
	}
	return func(t *thread) {
		id := t.row.ID
		if t.record("MapStateStarted", value.Pair("length", value.Int(len(children)))); p.IsDistributed {
			label := p.Label
			if label == "" {
				label = t.x.tx.Random("${uuid}")
			}
			id = t.x.tx.Scope.ARN("states", "mapRun:"+nameOf(t.x.Machine)+"/"+label+":"+t.x.tx.Random("${uuid}"))
			t.record("MapRunStarted", text("mapRunArn", id))
		}
		t.split(id, note, children)
	}
}

// split has the thread await some new ones.
func (t *thread) split(id string, note cloud.ForkNote, children []cloud.ThreadNote) {
	f := &fork{note, cloud.Row{Type: forkKind, ID: id}, t.x.tx}
	f.Execution, f.State, f.Status, f.Threads.Total = t.Execution, t.State, running, len(children)
	for i, child := range children {
		child.Parent, child.Index, child.LastEvent = t.row.ID, i, t.LastEvent
		f.Items.Total += child.Items
		t.x.newThread(t.childID(i), child).save(queued)
	}
	t.Attempt.Fork = id
	t.save(awaiting)
	t.proceed(f, t.LastEvent)
}

// proceed starts as many of the thread's children as may run, or goes on if all have ended.
func (t *thread) proceed(f *fork, lastEvent int) {
	state, limit, count := t.state(), f.Threads.Total, &f.Threads
	if f.isMapRun() {
		limit = distributedConcurrency
	} else if state.Type == states.Map {
		limit = inlineConcurrency
	}
	if f.Concurrency > 0 {
		limit = min(limit, f.Concurrency)
	}
	for ; count.Started < count.Total && count.Started-count.Succeeded-count.Failed < limit; count.Started++ {
		child := t.x.threadOf(t.x.tx.Get(threadKind, t.childID(count.Started)))
		if f.Items.Started += child.Items; f.isMapRun() {
			child.startInRun(f.row.ID, state.Processor)
			continue
		}
		if state.Type == states.Map {
			child.record("MapIterationStarted", child.iteration(t)...)
		}
		child.goOn(entering, time.Time{})
	}
	if f.save(); count.Succeeded+count.Failed == count.Total {
		t.LastEvent = lastEvent
		t.goOn(settled, time.Time{})
	}
}

func (t *thread) iteration(parent *thread) []value.Entry {
	return []value.Entry{text("name", parent.State), value.Pair("index", value.Int(t.Index))}
}

// join ends a branch or an iteration.
func (t *thread) join(result value.Value, failure *states.Failure) {
	parent := t.parent()
	f, kind := parent.fork(), string(parent.state().Type)
	t.Input, t.Variables, t.Attempt = value.Value{}, value.Value{}, cloud.AttemptNote{Result: result, Failure: failure}
	outcome := "Succeeded"
	if failure == nil {
		f.Threads.Succeeded, f.Items.Succeeded = f.Threads.Succeeded+1, f.Items.Succeeded+t.Items
	} else {
		f.Threads.Failed, f.Items.Failed, outcome = f.Threads.Failed+1, f.Items.Failed+t.Items, "Failed"
	}
	if kind == string(states.Map) && !f.isMapRun() {
		t.record("MapIteration"+outcome, t.iteration(parent)...)
	}
	if t.save(finished); failure == nil || f.isMapRun() && !f.isIntolerable() {
		parent.proceed(f, t.LastEvent)
		return
	}
	f.save()
	if parent.LastEvent = t.LastEvent; f.isMapRun() {
		failure = &states.Failure{Name: states.ThresholdError, Cause: "The specified tolerated failure threshold was exceeded"}
		parent.record("MapRunFailed", failureDetails(*failure)...)
	}
	parent.closeFork(failed)
	parent.record(kind + "StateFailed")
	parent.settle(value.Value{}, failure)
}

func (t *thread) closeFork(status string) {
	t.x.dropThreads(t.row.ID + "/")
	t.fork().close(status)
	t.Attempt.Fork = ""
	t.save(t.Phase) // if the execution ends in this step, it must not find the fork in the row
}

func (t *thread) outcomes() (all []cloud.AttemptNote) {
	for row := range t.x.tx.Scan(threadKind, cloud.ByID, store.Prefix(t.row.ID+"/")) {
		all = append(all, row.Notes().Thread.Attempt)
	}
	return all
}

// collect leaves a Parallel or Map state whose threads have all ended.
func (s *Service) collect(ctx context.Context, st *step) commit {
	isRun := st.Type == states.Map && st.Processor.IsDistributed
	result := toolkit.Each(st.outcomes, func(a cloud.AttemptNote) value.Value { return a.Result })
	if isRun {
		result = s.runResult(ctx, st)
	}
	next := st.Finish(result)
	return func(t *thread) {
		if t.closeFork(succeeded); isRun {
			t.record("MapRunSucceeded")
		}
		t.x.record(t.LastEvent, string(st.Type)+"StateSucceeded") // on AWS the next event does not follow this one
		t.leave(st.State, next)
	}
}
