package store

import "sync"

// Memory is a backend without a disk. Its zero value is empty.
type Memory struct {
	mu      sync.RWMutex
	buckets map[string]map[string]any
}

// Get implements [Backend].
func (m *Memory) Get(key Key) ([]byte, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return Write{key, m.buckets[key.Bucket][key.ID]}.Encode()
}

// List implements [Backend].
func (m *Memory) List(bucket string) (records map[string][]byte, err error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	records = make(map[string][]byte, len(m.buckets[bucket]))
	for id, record := range m.buckets[bucket] {
		if records[id], err = (Write{Record: record}).Encode(); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// Commit implements [Backend].
func (m *Memory) Commit(writes []Write) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.buckets == nil {
		m.buckets = map[string]map[string]any{}
	}
	for _, write := range writes {
		switch bucket := m.buckets[write.Key.Bucket]; {
		case write.IsDelete():
			if delete(bucket, write.Key.ID); len(bucket) == 0 {
				delete(m.buckets, write.Key.Bucket)
			}
		case bucket == nil:
			m.buckets[write.Key.Bucket] = map[string]any{write.Key.ID: write.Record}
		default:
			bucket[write.Key.ID] = write.Record
		}
	}
	return nil
}

// Close implements [Backend]. The records stay, so a test can open them again.
func (m *Memory) Close() error { return nil }
