package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"formwork/internal/store"
	"formwork/internal/store/sqlite"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachBackend runs one contract on every backend. Opening again gives what was committed.
func eachBackend(t *testing.T, test func(t *testing.T, open func() store.Backend)) {
	t.Run("memory", func(t *testing.T) {
		backend := &store.Memory{}
		test(t, func() store.Backend { return backend })
	})
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "a state? #1 100%.db")
		test(t, func() store.Backend {
			backend, err := sqlite.Open(path)
			must(t, err)
			t.Cleanup(func() { _ = backend.Close() })
			return backend
		})
	})
	onPostgres(t, test)
}

func put(id, text string) store.Write { return store.Put(store.Key{Bucket: "b", ID: id}, text) }

func listed(t *testing.T, s *store.Store) string {
	t.Helper()
	records, err := store.List[string](s, "b")
	must(t, err)
	return strings.Join(records, " ")
}

func TestReadsSeeTheQueueAndACrashDoesNot(t *testing.T) {
	eachBackend(t, func(t *testing.T, open func() store.Backend) {
		s := store.New(open())
		s.Append(put("2", "two"), put("1", "one"), store.Put(store.Key{Bucket: "other", ID: "1"}, "elsewhere"))
		must(t, s.Sync())
		s.Append(put("3", "three"), store.Delete(store.Key{Bucket: "b", ID: "1"}), put("2", "TWO"))
		_, found, err := store.Get[string](s, store.Key{Bucket: "b", ID: "1"})
		if got := listed(t, s); got != "TWO three" || found || err != nil {
			t.Errorf("the store lists %q; the deleted record is found: %v, %v", got, found, err)
		}
		if got := listed(t, store.New(open())); got != "one two" {
			t.Errorf("after a crash it lists %q", got)
		}
		must(t, s.Close())
		if got := listed(t, store.New(open())); got != "TWO three" {
			t.Errorf("after Close it lists %q", got)
		}
	})
}

func TestEverySyncedWriteIsCommitted(t *testing.T) {
	eachBackend(t, func(t *testing.T, open func() store.Backend) {
		backend := open()
		s := store.New(backend)
		var writers sync.WaitGroup
		for writer := range 8 {
			writers.Go(func() {
				for i := range 10 {
					write := put(fmt.Sprint(writer, "-", i), "x")
					s.Append(write)
					err := s.Sync()
					if record, readErr := backend.Get(write.Key); record.IsDelete() || err != nil || readErr != nil {
						t.Errorf("%v was acknowledged but is not committed: %v, %v", write.Key, err, readErr)
					}
				}
			})
		}
		writers.Wait()
	})
}

func TestAFailedCommitStoresNothingAndStaysFailed(t *testing.T) {
	eachBackend(t, func(t *testing.T, open func() store.Backend) {
		s, full := store.New(failingOnce{open(), new(errors.New("disk full"))}), "disk full"
		s.Append(put("1", "lost"))
		first := s.Sync()
		s.Append(put("2", "built on what was lost"))
		if second := s.Sync(); !strings.Contains(fmt.Sprint(first), full) || !strings.Contains(fmt.Sprint(second), full) {
			t.Errorf("Sync returned %v, then %v", first, second)
		}
		if got := listed(t, store.New(open())); got != "" {
			t.Errorf("the backend holds %q", got)
		}
	})
}

func TestAClosedStoreAcknowledgesNothing(t *testing.T) {
	s := store.New(&store.Memory{})
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if s.Append(put("1", "late")); s.Sync() == nil {
		t.Error("a write after Close was acknowledged")
	}
}

type failingOnce struct {
	store.Backend
	err *error
}

func (f failingOnce) Commit(writes []store.Write) (err error) {
	if err, *f.err = *f.err, nil; err != nil {
		return err
	}
	return f.Backend.Commit(writes)
}

func TestAFileThatCannotBeReadIsLeftAlone(t *testing.T) {
	execute := func(statement string) func(string) error {
		return func(path string) error {
			db, err := sql.Open("sqlite", path)
			if err == nil {
				_, err = db.Exec(statement)
			}
			return errors.Join(err, db.Close())
		}
	}
	for want, spoil := range map[string]func(path string) error{
		"damaged":              func(path string) error { return os.WriteFile(path, []byte(strings.Repeat("not SQLite", 100)), 0o600) },
		"is damaged":           func(path string) error { return os.Truncate(path, 1000) },
		"use a newer formwork": execute("PRAGMA user_version = 99"),
		"another program":      execute("PRAGMA application_id = 7"),
	} {
		path := filepath.Join(t.TempDir(), "state.db")
		backend, err := sqlite.Open(path)
		must(t, err)
		must(t, errors.Join(backend.Close(), spoil(path)))
		before, _ := os.ReadFile(path)
		_, err = sqlite.Open(path)
		after, _ := os.ReadFile(path)
		if message := fmt.Sprint(err); !strings.Contains(message, want) || !strings.Contains(message, path) || !slices.Equal(before, after) {
			t.Errorf("Open returned %v, want %q and the file as it was", err, want)
		}
	}
}

func TestAGroupIsCommittedWholeOrNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend := &store.Memory{}
		s := store.New(backend)
		s.Append(put("1", "before"))
		s.BeginGroup()
		s.Append(put("2", "within"))
		synced := make(chan error, 1)
		go func() { synced <- s.Sync() }()
		synctest.Wait()
		if got := listed(t, store.New(backend)); strings.Contains(got, "within") || len(synced) > 0 || listed(t, s) != "before within" {
			t.Errorf("in the middle of a group the backend holds %q, and %d syncs have returned", got, len(synced))
		}
		s.Append(put("3", "too"))
		s.EndGroup()
		if must(t, <-synced); listed(t, store.New(backend)) != "before within too" {
			t.Errorf("after the group it holds %q", listed(t, store.New(backend)))
		}
	})
}

func TestScansAgreeWithASortedList(t *testing.T) {
	eachBackend(t, func(t *testing.T, open func() store.Backend) {
		s, random, want := store.New(open()), rand.New(rand.NewPCG(7, 8)), map[string]bool{}
		anyID := func() string {
			id := make([]byte, random.IntN(4))
			for i := range id {
				id[i] = "\x00a\xc3\xff"[random.IntN(4)]
			}
			return string(id)
		}
		for step := range 120 {
			for range 6 {
				id := anyID()
				if want[id] = random.IntN(3) > 0; want[id] {
					s.Append(put(id, "x"))
				} else {
					s.Append(store.Delete(store.Key{Bucket: "b", ID: id}))
				}
			}
			if step%40 == 39 {
				must(t, s.Close())
				s = store.New(open())
			} else if step%3 == 0 {
				must(t, s.Sync())
			}
			within, prefix := store.Range{From: anyID(), To: anyID()}, ""
			if step%2 == 0 {
				prefix = within.From[:len(within.From)/2]
				within = store.Prefix(prefix)
			}
			var got, expected []string
			for _, id := range slices.Sorted(maps.Keys(want)) {
				if want[id] && (step%2 == 0 && strings.HasPrefix(id, prefix) || step%2 == 1 && within.Holds(id)) {
					expected = append(expected, id)
				}
			}
			if within.Backward = random.IntN(2) == 0; within.Backward {
				slices.Reverse(expected)
			}
			for write, err := range s.Scan("b", within) {
				must(t, err)
				got = append(got, write.Key.ID)
			}
			if !slices.Equal(got, expected) {
				t.Fatalf("step %d: %#v has %q, want %q", step, within, got, expected)
			}
		}
	})
}
