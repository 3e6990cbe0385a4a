// Package store keeps records durably, through one ordered write queue.
//
// Writers append to the queue and carry on. Nobody waits for the disk until
// something is about to leave the process, and then calls [Store.Sync]. What
// survives a crash is always a prefix of the appends, each one whole.
package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// Key addresses a record. A bucket is a set of records that are listed together.
type Key struct{ Bucket, ID string }

// Write sets or deletes one record.
type Write struct {
	Key Key
	// Encode is nil for a deletion. It runs only when the bytes are needed, so a
	// record that is overwritten before the next commit is never encoded.
	Encode Encoder
}

// Encoder returns a record's bytes.
type Encoder func() ([]byte, error)

// Put returns a write of record as JSON. Nothing that record points to may change afterwards.
func Put[T any](key Key, record T) Write {
	return Write{key, func() ([]byte, error) { return json.Marshal(record) }}
}

// Delete returns a write that removes a record.
func Delete(key Key) Write { return Write{Key: key} }

// Backend holds committed records. Reads may run during a commit.
type Backend interface {
	// Get returns nil if there is no such record.
	Get(key Key) ([]byte, error)
	// List returns a bucket's records by id.
	List(bucket string) (map[string][]byte, error)
	// Commit applies all of the writes, durably, or none.
	Commit(writes []Write) error
	Close() error
}

// batch holds the newest write of each record, by bucket and id.
type batch map[string]map[string]Encoder

func (b batch) set(write Write) {
	if b[write.Key.Bucket] == nil {
		b[write.Key.Bucket] = map[string]Encoder{}
	}
	b[write.Key.Bucket][write.Key.ID] = write.Encode
}

// Store is the write queue in front of a backend. Reads see queued writes.
type Store struct {
	backend Backend
	// Observe, if set before first use, hears of each append in order.
	Observe func(writes []Write)

	mu         sync.Mutex
	committed  sync.Cond
	queued     batch
	committing batch // nil unless a commit is under way
	appended   uint64
	durable    uint64
	failure    error
}

// New returns a store that owns backend.
func New(backend Backend) *Store {
	s := &Store{backend: backend, queued: batch{}}
	s.committed.L = &s.mu
	return s
}

// Append queues writes that survive a crash together or not at all.
func (s *Store) Append(writes ...Write) {
	if len(writes) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, write := range writes {
		s.queued.set(write)
	}
	s.appended++
	if s.Observe != nil {
		s.Observe(writes)
	}
}

// Sync returns once everything appended so far is durable. Callers that arrive
// during a commit share the next one.
//
// After a failed commit the store stays failed: whatever its users hold in memory
// is ahead of the disk, so they must be discarded and opened again.
func (s *Store) Sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for wanted := s.appended; s.failure == nil && s.durable < wanted; {
		if s.committing != nil {
			s.committed.Wait()
		} else {
			s.commit()
		}
	}
	return s.failure
}

func (s *Store) commit() {
	taken, upTo := s.queued, s.appended
	s.committing, s.queued = taken, batch{}
	s.mu.Unlock()
	var writes []Write
	for _, bucket := range slices.Sorted(maps.Keys(taken)) {
		for id, encode := range taken[bucket] {
			writes = append(writes, Write{Key{bucket, id}, encode})
		}
	}
	err := s.backend.Commit(writes)
	s.mu.Lock()
	if err != nil {
		s.failure = fmt.Errorf("the state could not be saved: %w", err)
	}
	s.committing, s.durable = nil, upTo
	s.committed.Broadcast()
}

// Err returns the error of a failed commit, if there was one.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// Close commits what is queued and closes the backend.
func (s *Store) Close() error {
	err := s.Sync()
	if closeErr := s.backend.Close(); err == nil {
		err = closeErr
	}
	return err
}

func (s *Store) get(key Key) ([]byte, error) {
	s.mu.Lock()
	encode, found := s.queued[key.Bucket][key.ID]
	if !found {
		encode, found = s.committing[key.Bucket][key.ID]
	}
	s.mu.Unlock()
	switch {
	case !found:
		return s.backend.Get(key)
	case encode == nil:
		return nil, nil
	}
	return encode()
}

func (s *Store) list(bucket string) (map[string][]byte, error) {
	s.mu.Lock()
	pending := map[string]Encoder{}
	maps.Copy(pending, s.committing[bucket])
	maps.Copy(pending, s.queued[bucket])
	s.mu.Unlock()
	records, err := s.backend.List(bucket)
	if err != nil {
		return nil, err
	}
	for id, encode := range pending {
		if encode == nil {
			delete(records, id)
		} else if records[id], err = encode(); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// Get reads one record.
func Get[T any](s *Store, key Key) (record T, found bool, err error) {
	data, err := s.get(key)
	if err != nil || data == nil {
		return record, false, err
	}
	return record, true, decode(key, data, &record)
}

// List reads a bucket's records, in the order of their ids.
func List[T any](s *Store, bucket string) ([]T, error) {
	encoded, err := s.list(bucket)
	if err != nil {
		return nil, err
	}
	records := make([]T, len(encoded))
	for i, id := range slices.Sorted(maps.Keys(encoded)) {
		if err := decode(Key{bucket, id}, encoded[id], &records[i]); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// Clear returns the writes that empty a bucket.
func (s *Store) Clear(bucket string) ([]Write, error) {
	records, err := s.list(bucket)
	writes := make([]Write, 0, len(records))
	for id := range records {
		writes = append(writes, Delete(Key{bucket, id}))
	}
	return writes, err
}

func decode[T any](key Key, data []byte, record *T) error {
	if err := json.Unmarshal(data, record); err != nil {
		return fmt.Errorf("the stored record %s/%s is damaged: %w", key.Bucket, key.ID, err)
	}
	return nil
}
