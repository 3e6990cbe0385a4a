package engine

import (
	"container/heap"
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"formwork/internal/stack"
	"formwork/internal/store"
)

// run drives one operation on a stack and the stacks nested in it, on one goroutine
// and one simulated clock. Only calls that leave the process run beside it.
type run struct {
	*Engine
	root    *liveStack
	started time.Time
	// passes holds the phase that each stack at work is in, by stack id.
	passes map[string]*pass
	// nested counts the nested stacks deployed so far.
	nested nestedTotals

	queue []func()
	// clock jumps to the next of due when nothing else can happen and no call is outside.
	clock    time.Duration
	due      appointments
	sequence int
	outside  int
	// alarms go off in real time.
	alarms []alarm
	// isDeletion says that an early commit would only write, whole, what is about to be erased.
	isDeletion bool

	wake chan struct{}
	// dozing ends when the run first has nothing to wait for but real time.
	dozing context.Context
	doze   context.CancelFunc
	// err says why the run stopped short. It may be read once ended is closed.
	err   error
	ended chan struct{}
}

// appointment is work for a moment on the simulated clock.
type appointment struct {
	at       time.Duration
	sequence int
	// notBefore is the real time that a pace asks for.
	notBefore time.Time
	work      *timer
}

type alarm struct {
	at   time.Time
	work *timer
	// impatient says that the alarm may go off early, once nothing else can happen.
	impatient bool
}

// timer is work that is waiting for its time, and can be called off.
type timer struct{ do func() }

func (t *timer) cancel() {
	if t != nil {
		t.do = nil
	}
}

// launch starts to run the operation that a stack's record shows.
func (e *Engine) launch(s *liveStack) {
	r := &run{
		Engine: e, root: s, started: time.Now(), isDeletion: s.Status == stack.DeleteInProgress, passes: map[string]*pass{},
		wake: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	r.dozing, r.doze = context.WithCancel(context.Background())
	if n := len(s.recent); n > 0 {
		r.clock = s.recent[n-1].Clock
	}
	e.runs[s.TreeID()] = r
	r.enqueue(func() { r.enter(s, nil) })
	if e.ctx.Err() != nil {
		r.err = ErrClosed
		close(r.ended)
		return
	}
	e.workers.Go(r.loop)
}

func (r *run) enqueue(work func()) {
	r.queue = append(r.queue, work)
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// after schedules work on the simulated clock, and no sooner than pace in real time.
func (r *run) after(delay, pace time.Duration, work func()) *timer {
	r.sequence++
	next := appointment{at: r.clock + max(delay, 0), sequence: r.sequence, work: &timer{work}}
	if pace > 0 {
		next.notBefore = time.Now().Add(pace)
	}
	heap.Push(&r.due, next)
	return next.work
}

// at schedules work in real time.
func (r *run) at(moment time.Time, impatient bool, work func()) *timer {
	r.alarms = append(r.alarms, alarm{moment, &timer{work}, impatient})
	return r.alarms[len(r.alarms)-1].work
}

func (r *run) loop() {
	defer close(r.ended)
	defer r.doze()
	for r.err == nil {
		finished, idle, until := r.turn()
		if finished {
			break
		}
		if idle {
			r.sleep(until)
		} else if !r.isDeletion {
			r.config.Store.Hasten()
		}
	}
	// Nobody may ask after the stack again, so its end must not wait for the next caller.
	if err := r.config.Store.Sync(); r.err == nil {
		r.err = err
	}
}

// A run keeps the engine, and the store's next commit, from others for a turn. That ends early if anyone is waiting for either.
const (
	longestTurn  = 2 * time.Millisecond
	shortestTurn = 200 * time.Microsecond
)

func (r *run) mustYield(began time.Time) bool {
	spent := time.Since(began)
	return spent >= longestTurn || spent >= shortestTurn && (r.mu.isWanted() || r.config.Store.IsHeldUp())
}

// turn works for a while. If there is nothing to do, it says until when; zero means until woken.
func (r *run) turn() (finished, idle bool, until time.Time) {
	r.mu.Lock()
	defer r.unlock()
	defer func() {
		// A broken invariant halts this tree before its next side effect, and no other.
		if broken := recover(); broken != nil {
			r.halt(fmt.Errorf("%v\n%s", broken, debug.Stack()))
		}
	}()
	for began := time.Now(); r.err == nil && !r.mustYield(began); {
		if r.ctx.Err() != nil {
			r.err = ErrClosed
			break
		}
		work, until := r.next()
		if work == nil {
			if r.outside == 0 {
				r.doze()
			}
			return false, true, until
		}
		if work(); r.err == nil && !r.root.Status.IsBusy() {
			delete(r.runs, r.root.TreeID())
			r.grown += len(r.root.resources) + r.nested.resources
			r.write(store.Delete(key(RunningBucket, r.root.TreeID())))
			return true, false, until
		}
		if len(r.journal.notices) > 0 {
			break // a topic must hear of an event before the next step can delete it
		}
	}
	return false, false, until
}

// next picks the work that is due, or else says when to look again.
func (r *run) next() (work func(), until time.Time) {
	if len(r.queue) > 0 {
		work, r.queue = r.queue[0], r.queue[1:]
		return work, until
	}
	for len(r.due) > 0 && r.due[0].work.do == nil {
		heap.Pop(&r.due)
	}
	first := r.firstAlarm()
	if first != nil {
		if until = first.at; !time.Now().Before(until) || first.impatient && r.outside == 0 && len(r.due) == 0 {
			work, first.work.do = first.work.do, nil
			return work, until
		}
	}
	if len(r.due) == 0 || r.outside > 0 && r.due[0].at > r.clock {
		return nil, until
	}
	next := r.due[0]
	if !next.notBefore.IsZero() && time.Now().Before(next.notBefore) {
		if until.IsZero() || next.notBefore.Before(until) {
			until = next.notBefore
		}
		return nil, until
	}
	heap.Pop(&r.due)
	r.clock = next.at
	return next.work.do, until
}

func (r *run) firstAlarm() (first *alarm) {
	for i := range r.alarms {
		if r.alarms[i].work.do != nil && (first == nil || r.alarms[i].at.Before(first.at)) {
			first = &r.alarms[i]
		}
	}
	return first
}

func (r *run) sleep(until time.Time) {
	if r.err = r.config.Store.Sync(); r.err != nil {
		return
	}
	var alarm <-chan time.Time
	if !until.IsZero() {
		alarm = time.After(time.Until(until))
	}
	select {
	case <-r.wake:
	case <-alarm:
	case <-r.ctx.Done():
	}
}

// halt stops the run for a fault in the machinery. The stack stays in progress, and
// goes on when the engine is next opened.
func (r *run) halt(err error) {
	if r.ctx.Err() != nil {
		r.err = ErrClosed
		return
	}
	r.err = fmt.Errorf("the operation on %s has stopped: %w", r.root.Name, err)
	slog.Error("operation halted", "stack", r.root.ID, "error", err)
}

// appointments is a heap, earliest first.
type appointments []appointment

func (a appointments) Len() int      { return len(a) }
func (a appointments) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *appointments) Push(x any)   { *a = append(*a, x.(appointment)) }

func (a appointments) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].sequence < a[j].sequence
}

func (a *appointments) Pop() any {
	*a = (*a)[:len(*a)-1]
	return nil // the caller has already looked at the head
}
