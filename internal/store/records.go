package store

import "encoding/json"

// Key addresses a record. A bucket is a set of records that are listed together.
type Key struct{ Bucket, ID string }

// Write sets or deletes one record. Reads return the newest write of each key.
type Write struct {
	Key Key
	// Record is nil for a deletion. It becomes JSON only when the bytes are needed, so
	// one that is overwritten before the next commit is never encoded.
	Record any
}

// Encoded is a record that is JSON already, as it is when it has been read from a disk.
type Encoded []byte

// MarshalJSON lets a record that was read be written elsewhere as it is.
func (e Encoded) MarshalJSON() ([]byte, error) { return e, nil }

// Put returns a write of record. Nothing that record points to may change afterwards.
func Put[T any](key Key, record T) Write { return Write{key, record} }

// Delete returns a write that removes a record.
func Delete(key Key) Write { return Write{Key: key} }

// IsDelete reports whether w removes its record.
func (w Write) IsDelete() bool { return w.Record == nil }

// Encode returns the record's JSON, or nil for a deletion.
func (w Write) Encode() ([]byte, error) {
	if encoded, isEncoded := w.Record.(Encoded); isEncoded || w.IsDelete() {
		return encoded, nil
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
