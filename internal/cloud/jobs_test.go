package cloud_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/rules"
)

// workshop is a cloud whose jobs say when they were done.
type workshop struct {
	*cloud.Cloud
	t     *testing.T
	scope aws.Scope
	began time.Time

	mu   sync.Mutex
	done []string
}

func openWorkshop(t *testing.T) *workshop {
	c, d := open(t)
	w := &workshop{Cloud: c, t: t, scope: d.Scope, began: time.Now()}
	w.employ()
	t.Cleanup(func() { w.StopJobs() })
	return w
}

func (w *workshop) employ() {
	note := func(ctx context.Context, job cloud.Job) error {
		if job.ID == "slow" {
			select {
			case <-time.After(time.Minute):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.done = append(w.done, fmt.Sprint(job.ID, " at ", time.Since(w.began).Round(time.Second)))
		return nil
	}
	w.Employ("note", cloud.Worker{Do: note})
	w.Employ("tick", cloud.Worker{Do: note, NeedsServer: true})
}

func (w *workshop) restart() {
	w.StopJobs()
	w.Cloud = cloud.New(cloud.Config{Store: w.Store(), Catalog: w.Catalog(), Rules: rules.All})
	w.employ()
}

func (w *workshop) schedule(kind, id string, after time.Duration, outcome error) {
	err := w.Do(w.scope, func(tx *cloud.Tx) error {
		tx.Schedule(cloud.Job{Kind: kind, ID: id, Due: tx.Now().Add(after)})
		return outcome
	})
	if !errors.Is(err, outcome) {
		w.t.Fatal(err)
	}
}

// after lets time pass in the bubble, and checks what has been done in all.
func (w *workshop) after(d time.Duration, want ...string) {
	w.t.Helper()
	<-time.After(d)
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.done, want) {
		w.t.Errorf("done: %q, want %q", w.done, want)
	}
}

func TestJobsAreDoneOnceAtTheirTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := openWorkshop(t)
		w.schedule("note", "late", time.Hour, nil)
		w.schedule("note", "moved", time.Second, nil)
		w.schedule("note", "moved", time.Minute, nil)
		w.schedule("note", "undone", 0, errors.New("refused"))
		w.schedule("note", "dropped", time.Second, nil)
		_ = w.Do(w.scope, func(tx *cloud.Tx) error { tx.Unschedule("note", "dropped"); return nil })
		if w.HasJobs(time.Second) || !w.HasJobs(2*time.Minute) {
			t.Error("the next job is due in a minute")
		}
		w.after(2*time.Hour, "moved at 1m0s", "late at 1h0m0s")
		if w.HasJobs(time.Hour) {
			t.Error("a job that was done is still there")
		}
	})
}

func TestAJobThatPanicsEndsOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := openWorkshop(t)
		w.Employ("faulty", cloud.Worker{Do: func(context.Context, cloud.Job) error {
			return w.Do(w.scope, func(*cloud.Tx) error { panic("a fault that this test makes") })
		}})
		w.schedule("faulty", "", 0, nil)
		w.schedule("note", "next", time.Second, nil)
		if w.after(time.Minute, "next at 1s"); w.HasJobs(time.Hour) {
			t.Error("it would be done again")
		}
	})
}

func TestOnlyAServerDoesSchedulesAndWhatWasLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := openWorkshop(t)
		w.schedule("note", "slow", 0, nil)
		w.after(10 * time.Second)
		w.restart()
		w.schedule("tick", "tick", 0, nil)
		w.schedule("note", "own", 0, nil)
		w.after(110*time.Second, "own at 10s")
		w.Serve()
		w.after(time.Hour, "own at 10s", "tick at 2m0s", "slow at 3m0s")
	})
}

func TestLoopsAreStoppedAndSoonerIfTheyFanOut(t *testing.T) {
	for fanOut, want := range map[int]int{1: aws.MaxRounds, 4000: 3} {
		w, rounds := openWorkshop(t), 0
		_ = w.Do(w.scope, func(tx *cloud.Tx) (stopped error) {
			for ; ; rounds++ {
				if tx, stopped = tx.Through(w.scope.ARN("events", "rule/echo")); stopped != nil {
					return stopped
				}
				for range fanOut {
					tx.Schedule(cloud.Job{Kind: "note", Due: tx.Now().Add(time.Hour)})
				}
			}
		})
		notices, _ := w.Notices(w.scope.Account, time.Time{})
		if rounds != want || len(notices) != 1 || !strings.Contains(notices[0].Text, "a loop was stopped") {
			t.Errorf("with %d jobs a round there were %d rounds, and the notices %v", fanOut, rounds, notices)
		}
	}
}
