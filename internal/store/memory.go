package store

import (
	"sync"

	"github.com/tidwall/btree"
)

// Memory is a backend without a disk. Its zero value is empty.
type Memory struct {
	mu      sync.RWMutex
	buckets map[string]*btree.Map[string, any]
}

// Fork returns a copy that goes its own way. The two share their records until they change.
func (m *Memory) Fork() *Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	fork := &Memory{buckets: make(map[string]*btree.Map[string, any], len(m.buckets))}
	for name, bucket := range m.buckets {
		fork.buckets[name] = bucket.Copy()
	}
	return fork
}

// Get implements [Backend].
func (m *Memory) Get(key Key) (Write, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	write := Delete(key)
	if bucket := m.buckets[key.Bucket]; bucket != nil {
		write.Record, _ = bucket.Get(key.ID)
	}
	return write, nil
}

// Scan implements [Backend].
func (m *Memory) Scan(bucket string, r Range, limit int) (writes []Write, _ error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	Walk(m.buckets[bucket], r, limit, func(id string, record any) { writes = append(writes, Write{Key{bucket, id}, record}) })
	return writes, nil
}

// Commit implements [Backend].
func (m *Memory) Commit(writes []Write) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.buckets == nil {
		m.buckets = map[string]*btree.Map[string, any]{}
	}
	for _, write := range writes {
		bucket := m.buckets[write.Key.Bucket]
		if bucket == nil {
			bucket = &btree.Map[string, any]{}
			m.buckets[write.Key.Bucket] = bucket
		}
		if !write.IsDelete() {
			bucket.Set(write.Key.ID, write.Record)
		} else if bucket.Delete(write.Key.ID); bucket.Len() == 0 {
			delete(m.buckets, write.Key.Bucket)
		}
	}
	return nil
}

// Close implements [Backend]. The records stay, so a test can open them again.
func (m *Memory) Close() error { return nil }
