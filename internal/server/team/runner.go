package team

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"formwork/internal/engine"
	"formwork/internal/server/host"
	"formwork/internal/store"
	"formwork/internal/store/postgres"
)

// A job advances an operation for one slice, and then lets any server take the next. River
// notices a dead server's job only after minutes, so a runner also beats, and the other
// servers queue a new job once its beats have stopped.
const (
	// slice is longer than a call to AWS may take, so that each one gets somewhere.
	slice   = 20 * time.Second
	beat    = time.Second
	silence = 10 * time.Second
	// mostAtOnce bounds the operations that one server runs.
	mostAtOnce = 100
)

// operation is the job that runs whatever is open on a tree of stacks.
type operation struct {
	TreeID string `json:"tree"`
	// After is the last beat of a runner that fell silent. All who notice that queue one job between them.
	After runner `json:"after,omitzero"`
}

func (operation) Kind() string { return "formwork_operation" }

// runner says which job runs a tree's operation. Of two jobs, the newer has the right to.
type runner struct {
	Job  int64 `json:"job"`
	Beat int64 `json:"beat"`
}

func runnerKey(treeID string) store.Key { return store.Key{Bucket: "runners", ID: treeID} }

func (s *Server) startWork(ctx context.Context) (err error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(s.work))
	s.jobs, err = river.NewClient(riverpgxv5.New(s.pool), &river.Config{
		Workers: workers, Logger: s.log, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: mostAtOnce}},
		JobTimeout: 3 * slice, RescueStuckJobsAfter: 6 * slice,
	})
	if err == nil {
		err = s.jobs.Start(ctx)
	}
	if err == nil {
		ctx, s.stop = context.WithCancel(ctx)
		s.workers.Go(func() { s.watch(ctx) })
	}
	return err
}

// queue adds a job for each operation that a call's commit opens.
func (s *Server) queue(ctx context.Context, tx pgx.Tx, writes []store.Write) error {
	for _, write := range writes {
		if write.Key.Bucket == engine.RunningBucket && !write.IsDelete() {
			if _, err := s.jobs.InsertTx(ctx, tx, operation{TreeID: write.Key.ID}, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// work never fails a job: an operation that was given up could orphan real resources.
func (s *Server) work(ctx context.Context, job *river.Job[operation]) error {
	log := s.log.With("stack", job.Args.TreeID, "job", job.ID)
	options := s.options
	options.Engine.Passive, options.Mount = true, nil
	system, err := host.OpenOnAWS(store.New(postgres.NewSession(s.pool, nil)), s.account, options)
	done := false
	if err == nil {
		done, err = s.advance(ctx, system, job)
		err = errors.Join(err, system.Close())
	}
	switch {
	case errors.Is(err, postgres.ErrConflict):
		log.Info("overtaken; nothing was written")
	case err != nil:
		log.Error("the operation will be tried again", "error", err)
		return river.JobSnooze(silence / 2)
	case done:
		return nil
	}
	return river.JobSnooze(0)
}

// advance runs one slice, and reports whether the job has nothing more to do.
func (s *Server) advance(ctx context.Context, system *host.System, job *river.Job[operation]) (done bool, err error) {
	records, key := system.Store, runnerKey(job.Args.TreeID)
	last, hadRunner, err := store.Get[runner](records, key)
	if err != nil || last.Job > job.ID {
		return true, err
	}
	stackID, isOpen, err := store.Get[string](records, store.Key{Bucket: engine.RunningBucket, ID: job.Args.TreeID})
	if err != nil || !isOpen {
		if err == nil && hadRunner {
			records.Append(store.Delete(key))
		}
		return true, err
	}
	if last.Job != job.ID {
		s.log.Info("running", "stack", stackID, "job", job.ID)
	}
	ctx, cancel := context.WithTimeout(ctx, slice)
	defer cancel()
	for first := true; ctx.Err() == nil; first = false {
		// The first beat fences off the runner before. A later one finds out if a call has cancelled the operation.
		last = runner{job.ID, last.Beat + 1}
		records.Append(store.Put(key, last))
		if err = records.Sync(); err == nil && first {
			err = system.Engine.Resume(stackID)
		}
		if err != nil {
			return false, err
		}
		moment, cancel := context.WithTimeout(ctx, beat)
		_, err = system.Engine.Wait(moment, stackID)
		if cancel(); err == nil {
			records.Append(store.Delete(key))
			return true, nil
		}
		if !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return false, err
		}
	}
	return false, nil
}

// heard is a runner's latest beat, and when this server first saw it. No two clocks are compared.
type heard struct {
	runner
	at time.Time
}

// watch looks for silent runners until ctx ends.
func (s *Server) watch(ctx context.Context) {
	var known map[string]heard
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(2 * beat):
		}
		var err error
		if known, err = s.replaceSilent(ctx, known); err != nil && ctx.Err() == nil {
			s.log.Error("cannot look for silent servers", "error", err)
		}
	}
}

func (s *Server) replaceSilent(ctx context.Context, before map[string]heard) (map[string]heard, error) {
	session, now := postgres.NewSession(s.pool, nil), map[string]heard{}
	open, err := session.Scan(engine.RunningBucket, store.Range{}, store.Unlimited)
	if err != nil {
		return nil, err
	}
	for _, running := range open {
		treeID := running.Key.ID
		latest, _, err := store.Get[runner](store.New(session), runnerKey(treeID))
		if err != nil {
			return nil, err
		}
		last, isKnown := before[treeID]
		if isKnown && last.runner == latest && time.Since(last.at) < silence {
			now[treeID] = last
			continue
		}
		if now[treeID] = (heard{latest, time.Now()}); isKnown && last.runner == latest {
			unique := &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: time.Minute}}
			if _, err := s.jobs.Insert(ctx, operation{treeID, latest}, unique); err != nil {
				return nil, err
			}
		}
	}
	return now, nil
}
