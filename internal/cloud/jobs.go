package cloud

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"formwork/internal/aws"
	"formwork/internal/store"
	"formwork/internal/value"
)

// Job is work that a transaction leaves for later, outside any transaction. It is as durable as
// the transaction's other writes, and is done at least once: a crash or a stop in its middle has it done again.
type Job struct {
	// Kind picks the [Worker], and ID tells the jobs of a kind in a scope apart.
	Kind, ID string
	// Due is the earliest time to do it. The zero time means now.
	Due     time.Time
	Payload value.Value
	// Scope and Lineage are those of the transaction that scheduled it.
	Scope   aws.Scope
	Lineage aws.Lineage
}

// Worker does the jobs of a kind. Those with different ids may be done at the same time.
type Worker struct {
	// Do gets a context that has the job's lineage, and that ends when the cloud stops. The job is then left as it is.
	// Otherwise it is over when Do returns, unless it has been scheduled again meanwhile. An error is only logged.
	Do func(ctx context.Context, job Job) error
	// NeedsServer is for work that follows the clock and never ends, such as a schedule. A command neither does it nor waits for it.
	NeedsServer bool
}

// byDue has a job under its time, after one of two letters that says whether it needs a server.
const byDue Index = "due"

const (
	jobKind     = "job"
	forCommands = "c"
	forServers  = "s"
	// mostAtWork bounds the jobs that are done at once.
	mostAtWork = 256
	// longestBacklog is the number of waiting jobs at which no loop goes round again.
	longestBacklog = 10_000
)

// jobs runs the rows of jobKind.
type jobs struct {
	workers map[string]Worker
	wakeups chan struct{}

	mu sync.Mutex
	// since is when this process began. Unless it serves, it leaves older jobs to a server.
	since             time.Time
	serves, isStarted bool
	atWork            map[string]bool
	ctx               context.Context
	stop              context.CancelFunc
	group             sync.WaitGroup
}

func newJobs() *jobs {
	j := &jobs{workers: map[string]Worker{}, wakeups: make(chan struct{}, 1), since: time.Now().Truncate(time.Microsecond), atWork: map[string]bool{}}
	j.ctx, j.stop = context.WithCancel(context.Background())
	return j
}

// Employ says who does the jobs of a kind.
func (c *Cloud) Employ(kind string, worker Worker) { c.jobs.workers[kind] = worker }

func jobID(scope aws.Scope, kind, id string) string {
	return kind + "/" + scope.Account + "/" + scope.Region + "/" + id
}

// Schedule adds a job, in place of any with its kind and id. Without an id it gets one of its own.
func (tx *Tx) Schedule(job Job) {
	if tx.IsForecast() || tx.IsRehearsal() && tx.cloud.jobs.workers[job.Kind].NeedsServer {
		return
	}
	if job.ID == "" {
		job.ID = tx.Random("${uuid}")
	}
	if job.Due.IsZero() {
		job.Due = tx.Now()
	}
	note := &JobNote{job.Kind, job.ID, tx.Scope, job.Due, tx.cloud.jobs.workers[job.Kind].NeedsServer}
	row := Row{Type: jobKind, ID: jobID(tx.Scope, job.Kind, job.ID), Model: job.Payload}
	tx.In(aws.Scope{}).Put(row.WithNotes(func(n *Notes) { n.Job, n.Lineage = note, tx.Lineage() }))
	tx.cloud.wakeJobs()
}

// Unschedule drops a job, if there is one. It does not interrupt one that is being done.
func (tx *Tx) Unschedule(kind, id string) {
	if all, id := tx.In(aws.Scope{}), jobID(tx.Scope, kind, id); all.Get(jobKind, id).Exists() {
		all.Remove(jobKind, id)
	}
}

// IsScheduled reports whether there is a job, be it waiting or being done.
func (tx *Tx) IsScheduled(kind, id string) bool {
	return tx.In(aws.Scope{}).Get(jobKind, jobID(tx.Scope, kind, id)).Exists()
}

// JobNote is the stored part of a [Job], beside its payload and lineage.
type JobNote struct {
	Kind        string    `json:"kind"`
	ID          string    `json:"id"`
	Scope       aws.Scope `json:"scope"`
	Due         time.Time `json:"due"`
	NeedsServer bool      `json:"needsServer,omitempty"`
}

func dueKeys(row Row) []string {
	if note := row.Notes().Job; note.NeedsServer {
		return []string{forServers + TimeKey(note.Due)}
	}
	return []string{forCommands + TimeKey(row.Notes().Job.Due)}
}

// Serve has the cloud do all jobs: those that earlier processes left, and those that need a server.
func (c *Cloud) Serve() {
	c.jobs.mu.Lock()
	c.jobs.serves = true
	c.jobs.mu.Unlock()
	c.wakeJobs()
}

// StopJobs cuts short the jobs that are being done, and returns when they have ended.
func (c *Cloud) StopJobs() {
	c.jobs.mu.Lock()
	c.jobs.stop()
	c.jobs.mu.Unlock()
	c.jobs.group.Wait()
}

func (c *Cloud) wakeJobs() {
	j := c.jobs
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.isStarted && j.ctx.Err() == nil {
		j.isStarted = true
		j.group.Go(c.dispatchJobs)
	}
	select {
	case j.wakeups <- struct{}{}:
	default:
	}
}

func (c *Cloud) dispatchJobs() {
	for {
		next, err := Get(c, aws.Scope{}, func(tx *Tx) (time.Time, error) { return c.startDue(tx), nil })
		if err != nil && c.jobs.ctx.Err() == nil {
			slog.Error("the jobs could not be read", "error", err)
		}
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-c.jobs.wakeups:
		case <-due:
		case <-c.jobs.ctx.Done():
			return
		}
	}
}

// startDue starts the jobs whose time has come, and returns when the next one's does, if ever.
func (c *Cloud) startDue(tx *Tx) (next time.Time) {
	j, now := c.jobs, tx.Now()
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, class := range []string{forCommands, forServers} {
		if class == forServers && !j.serves {
			break
		}
		for row := range tx.Scan(jobKind, byDue, store.Prefix(class)) {
			if due := row.Notes().Job.Due; due.After(now) {
				if next.IsZero() || due.Before(next) {
					next = due
				}
				break
			}
			if len(j.atWork) == mostAtWork || j.ctx.Err() != nil {
				return next // one that ends looks again
			}
			if !j.atWork[row.ID] && j.isOurs(row) {
				j.atWork[row.ID] = true
				j.group.Go(func() { c.doJob(row) })
			}
		}
	}
	return next
}

func (j *jobs) isOurs(row Row) bool { return j.serves || !row.Modified.Before(j.since) }

func (c *Cloud) doJob(row Row) {
	j, notes := c.jobs, row.Notes()
	job := Job{notes.Job.Kind, notes.Job.ID, notes.Job.Due, row.Model, notes.Job.Scope, notes.Lineage}
	err := j.workers[job.Kind].try(aws.WithLineage(j.ctx, job.Lineage), job)
	if j.ctx.Err() != nil {
		return
	}
	err = errors.Join(err, c.Do(aws.Scope{}, func(tx *Tx) error {
		if tx.Get(jobKind, row.ID).Modified.Equal(row.Modified) {
			tx.Remove(jobKind, row.ID)
		}
		return nil
	}))
	j.mu.Lock()
	delete(j.atWork, row.ID)
	j.mu.Unlock()
	c.wakeJobs()
	if err = errors.Join(err, c.store.Sync()); err != nil {
		slog.Error("a job failed", "kind", job.Kind, "id", job.ID, "error", err)
	}
}

// try turns a panic into an error. The job would otherwise end every server that opens the state.
func (w Worker) try(ctx context.Context, job Job) (err error) {
	if w.Do == nil {
		return errors.New("this formwork has no worker for it")
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v\n%s", cause, debug.Stack())
		}
	}()
	return w.Do(ctx, job)
}

// HasJobs reports whether this process is doing a job that needs no server, or will within some time.
func (c *Cloud) HasJobs(within time.Duration) (has bool) {
	_ = c.Do(aws.Scope{}, func(tx *Tx) error { // if the store has failed, none will be done
		c.jobs.mu.Lock()
		defer c.jobs.mu.Unlock()
		for row := range tx.Scan(jobKind, byDue, store.Range{From: forCommands, To: forCommands + TimeKey(tx.Now().Add(within))}) {
			if has = c.jobs.isOurs(row); has {
				break
			}
		}
		return nil
	})
	return has
}
