// Package store keeps records durably, through one ordered write queue.
//
// Writers append to the queue and carry on. Nobody waits for the disk until
// something is about to leave the process, and then calls [Store.Sync]. What
// survives a crash is always a prefix of the appends, each one whole.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// Backend holds committed records. Reads may run during a commit.
type Backend interface {
	// Get returns a deletion if there is no such record.
	Get(key Key) (Write, error)
	// Scan returns the first limit writes of a range, or all if there are fewer. Deletions may be among them.
	Scan(bucket string, r Range, limit int) ([]Write, error)
	// Commit applies all of the writes, durably, or none. No two have the same key.
	Commit(writes []Write) error
	Close() error
}

// Store is the write queue in front of a backend. Reads see queued writes.
type Store struct {
	backend Backend
	// Observe, if set before first use, hears of each append in order.
	Observe func(writes []Write)

	mu      sync.Mutex
	changed sync.Cond
	// The first whole writes of the queue may be committed; the rest wait for the end of a group.
	queue    queue
	whole    int
	grouping bool
	isHeldUp atomic.Bool

	committing bool
	// durable counts the writes that have left the queue.
	durable int
	failure error
}

// New returns a store that owns backend.
func New(backend Backend) *Store {
	s := &Store{backend: backend}
	s.changed.L = &s.mu
	return s
}

// Append queues writes that survive a crash together or not at all.
func (s *Store) Append(writes ...Write) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queue.writes = append(s.queue.writes, writes...); !s.grouping {
		s.seal()
	}
}

// BeginGroup makes one append of all that anyone appends until [Store.EndGroup]. There
// is one group at a time. It must be brief, and wait for nobody who calls [Store.Sync].
func (s *Store) BeginGroup() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grouping = true
}

// EndGroup ends the group.
func (s *Store) EndGroup() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grouping = false
	s.isHeldUp.Store(false)
	s.seal()
	s.changed.Broadcast()
}

// IsHeldUp reports whether a [Store.Sync] is waiting for the group to end.
func (s *Store) IsHeldUp() bool { return s.isHeldUp.Load() }

func (s *Store) seal() {
	if s.Observe != nil && s.whole < len(s.queue.writes) {
		s.Observe(slices.Clone(s.queue.writes[s.whole:]))
	}
	s.whole = len(s.queue.writes)
}

// Sync returns once everything appended so far is durable. Callers that arrive
// during a commit share the next one.
//
// After a failed commit the store stays failed: whatever its users hold in memory
// is ahead of the disk, so they must be discarded and opened again.
func (s *Store) Sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for wanted := s.durable + len(s.queue.writes); s.failure == nil && s.durable < wanted; {
		switch {
		case s.committing:
			s.changed.Wait()
		case s.durable+s.whole < wanted:
			s.isHeldUp.Store(true)
			s.changed.Wait()
		default:
			s.commit(s.take())
		}
	}
	return s.failure
}

// Hasten starts a commit if much is waiting for one, so that the disk works beside a long run of appends and not after it.
func (s *Store) Hasten() {
	const much = 256
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.whole >= much && !s.committing && s.failure == nil {
		taken := s.take()
		go func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.commit(taken)
		}()
	}
}

func (s *Store) take() []Write {
	s.committing = true
	return s.queue.writes[:s.whole]
}

func (s *Store) commit(taken []Write) {
	s.mu.Unlock()
	err := s.backend.Commit(Newest(taken))
	s.mu.Lock()
	if err != nil {
		s.failure = fmt.Errorf("the state could not be saved: %w", err)
	}
	s.queue.drop(len(taken))
	s.whole, s.durable, s.committing = s.whole-len(taken), s.durable+len(taken), false
	s.changed.Broadcast()
}

// Err returns the error of a failed commit, if there was one.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

var errClosed = errors.New("the state is closed")

// Close commits what is queued and closes the backend.
func (s *Store) Close() error {
	err := s.Sync()
	s.mu.Lock()
	for s.committing {
		s.changed.Wait()
	}
	s.failure = cmp.Or(s.failure, errClosed) // a late writer must not be told that its work is safe
	s.mu.Unlock()
	if closeErr := s.backend.Close(); err == nil {
		err = closeErr
	}
	return err
}
