package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Key addresses a record. A bucket is a set of records that are listed together.
type Key struct{ Bucket, ID string }

// Write sets or deletes one record.
type Write struct {
	Key Key
	// Record is nil for a deletion. It becomes JSON only when the bytes are needed, so
	// one that is overwritten before the next commit is never encoded.
	Record any
}

// Put returns a write of record. Nothing that record points to may change afterwards.
func Put[T any](key Key, record T) Write { return Write{key, record} }

// Delete returns a write that removes a record.
func Delete(key Key) Write { return Write{Key: key} }

// IsDelete reports whether w removes its record.
func (w Write) IsDelete() bool { return w.Record == nil }

// Encode returns the record's JSON, or nil for a deletion.
func (w Write) Encode() ([]byte, error) {
	if w.IsDelete() {
		return nil, nil
	}
	return json.Marshal(w.Record)
}

// Newest returns the last write of each key.
func Newest(writes []Write) []Write {
	newest, places := make([]Write, 0, len(writes)), make(map[Key]int, len(writes))
	for _, write := range writes {
		if i, found := places[write.Key]; found {
			newest[i] = write
		} else {
			places[write.Key], newest = len(newest), append(newest, write)
		}
	}
	return newest
}

// Get reads one record.
func Get[T any](s *Store, key Key) (record T, found bool, err error) {
	data, err := s.get(key)
	if err != nil || data == nil {
		return record, false, err
	}
	record, err = decode[T](key, data)
	return record, true, err
}

// List reads a bucket's records, in the order of their ids.
func List[T any](s *Store, bucket string) ([]T, error) {
	encoded, err := s.list(bucket)
	if err != nil {
		return nil, err
	}
	records := make([]T, len(encoded))
	for i, id := range slices.Sorted(maps.Keys(encoded)) {
		if records[i], err = decode[T](Key{bucket, id}, encoded[id]); err != nil {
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

func decode[T any](key Key, data []byte) (record T, err error) {
	if err := json.Unmarshal(data, &record); err != nil {
		return record, fmt.Errorf("the stored record %s/%s is damaged: %w", key.Bucket, key.ID, err)
	}
	return record, nil
}
