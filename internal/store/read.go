package store

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
)

// Decode returns a copy of the record that a write holds.
func Decode[T any](w Write) (record T, err error) {
	if text, isText := w.Record.(string); isText {
		if into, wantsText := any(&record).(*string); wantsText {
			*into = text
			return record, nil
		}
	}
	data, err := w.Encode()
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil {
		return record, fmt.Errorf("the stored record %s/%s is damaged: %w", w.Key.Bucket, w.Key.ID, err)
	}
	return record, nil
}

// Share is Decode for a caller that changes nothing in the record, and so needs no copy of one that is still in memory.
func Share[T any](w Write) (T, error) {
	if record, inMemory := w.Record.(T); inMemory {
		return record, nil
	}
	return Decode[T](w)
}

// Read returns the newest write of a record, which is a deletion if there is none.
func (s *Store) Read(key Key) (Write, error) {
	s.mu.Lock()
	write, found := s.queue.get(key)
	s.mu.Unlock()
	if found {
		return write, nil
	}
	return s.backend.Get(key)
}

// Get reads one record.
func Get[T any](s *Store, key Key) (record T, found bool, err error) {
	write, err := s.Read(key)
	if err != nil || write.IsDelete() {
		return record, false, err
	}
	record, err = Decode[T](write)
	return record, true, err
}

func (s *Store) scan(bucket string, r Range, limit int) ([]Write, error) {
	s.mu.Lock()
	queued := s.queue.scan(bucket, r, limit)
	s.mu.Unlock()
	committed, err := s.backend.Scan(bucket, r, limit)
	return Overlay(committed, queued, r, limit), err
}

// Scan reads a range of a bucket in order, a few records at a time, so it costs what is taken from it.
// It is no snapshot: it may see what is appended meanwhile. An error is the last thing that it yields.
func (s *Store) Scan(bucket string, r Range) iter.Seq2[Write, error] {
	const first, most = 16, 512
	return func(yield func(Write, error) bool) {
		for limit, r := first, r; ; limit = min(2*limit, most) {
			writes, err := s.scan(bucket, r, limit)
			if err != nil {
				yield(Write{}, err)
				return
			}
			for _, write := range writes {
				if !write.IsDelete() && !yield(write, nil) {
					return
				}
			}
			if len(writes) < limit {
				return
			}
			r = r.After(writes[limit-1].Key.ID)
		}
	}
}

// Each is [Store.Scan] with the records decoded.
func Each[T any](s *Store, bucket string, r Range) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for write, err := range s.Scan(bucket, r) {
			var record T
			if err == nil {
				record, err = Decode[T](write)
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

// ReadAll returns a bucket's records as of one moment, in the order of their ids.
func (s *Store) ReadAll(bucket string) ([]Write, error) {
	writes, err := s.scan(bucket, Range{}, Unlimited)
	return slices.DeleteFunc(writes, Write.IsDelete), err
}

// List is [Store.ReadAll] with the records decoded.
func List[T any](s *Store, bucket string) ([]T, error) {
	writes, err := s.ReadAll(bucket)
	records := make([]T, len(writes))
	for i := 0; i < len(writes) && err == nil; i++ {
		records[i], err = Decode[T](writes[i])
	}
	if err != nil {
		return nil, err
	}
	return records, nil
}

// Clear returns the writes that empty a bucket.
func (s *Store) Clear(bucket string) ([]Write, error) {
	writes, err := s.ReadAll(bucket)
	for i := range writes {
		writes[i].Record = nil
	}
	return writes, err
}
