package store

import "sync"

// Memory is a backend without a disk. Its zero value is empty.
type Memory struct {
	mu      sync.RWMutex
	records batch
}

// Get implements [Backend].
func (m *Memory) Get(key Key) ([]byte, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if encode := m.records[key.Bucket][key.ID]; encode != nil {
		return encode()
	}
	return nil, nil
}

// List implements [Backend].
func (m *Memory) List(bucket string) (records map[string][]byte, err error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	records = make(map[string][]byte, len(m.records[bucket]))
	for id, encode := range m.records[bucket] {
		if records[id], err = encode(); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// Commit implements [Backend].
func (m *Memory) Commit(writes []Write) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records == nil {
		m.records = batch{}
	}
	for _, write := range writes {
		if write.Encode != nil {
			m.records.set(write)
			continue
		}
		delete(m.records[write.Key.Bucket], write.Key.ID)
		if len(m.records[write.Key.Bucket]) == 0 {
			delete(m.records, write.Key.Bucket)
		}
	}
	return nil
}

// Close implements [Backend]. The records stay, so a test can open them again.
func (m *Memory) Close() error { return nil }
