// Package sqlite keeps a store's records in one SQLite file, behind a commit log.
//
// A commit is one write to the log and one sync, however many records it holds. A log
// that is full is merged into the table in the background, and the last one on Close, so
// at rest the SQLite file has everything. After a crash the logs are read again, and a
// small head file says how much they must hold.
//
// One process at a time may use a file; the state folder's lock sees to that.
package sqlite

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"formwork/internal/store"
)

// logLimit is the size at which a log is full. It bounds the work of a merge, and of recovery.
const logLimit = 16 << 20

// Backend implements [store.Backend].
type Backend struct {
	path     string
	table    *table
	readOnly bool

	// These belong to whoever commits. active is nil until the next commit makes a log.
	entries  entryWriter
	active   *commitLog
	next     int
	head     head
	headFile *os.File

	mu sync.RWMutex
	// logs hold what the table may lack, oldest first.
	logs []*commitLog
	// keys is nil until so many reads have missed that it is worth making.
	keys   *keyFilter
	misses atomic.Int64

	// chore is held for the whole of a merge, or of filling keys.
	chore sync.Mutex
}

// Open opens the state file at path, or makes it. One of an older format is migrated.
// A state that is damaged, or has a newer format, is left as it is.
func Open(path string) (*Backend, error) { return (&Backend{path: path}).open() }

// OpenToRead opens a state without writing to its folder. Commits fail.
func OpenToRead(path string) (*Backend, error) { return (&Backend{path: path, readOnly: true}).open() }

func (b *Backend) open() (*Backend, error) {
	if err := b.load(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the state: %w", err), b.closeFiles())
	}
	return b, nil
}

func (b *Backend) load() (err error) {
	if !Exists(b.path) && !b.readOnly {
		if err := createTable(b.path); err != nil {
			return err
		}
	}
	if b.head, err = readHead(b.path); err != nil {
		return err
	}
	if b.table, err = openTable(b.path, b.readOnly); err != nil {
		return err
	}
	if err := b.recover(); err != nil || b.readOnly {
		return err
	}
	b.dropMergedLogs()
	if err := b.table.migrate(); err != nil {
		return err
	}
	b.headFile, err = os.OpenFile(b.path+headSuffix, os.O_WRONLY|os.O_CREATE, 0o600)
	return err
}

// Get implements [store.Backend].
func (b *Backend) Get(key store.Key) (store.Write, error) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	for _, log := range slices.Backward(b.logs) {
		if at, found := log.find(key); found {
			return log.writeAt(key, at)
		}
	}
	if b.keys != nil && !b.keys.mayHold(key) {
		return store.Delete(key), nil
	}
	record, err := b.table.get(key)
	if record == nil {
		b.missed()
	}
	return writeOf(key, record), err
}

func (b *Backend) missed() {
	if b.misses.Add(1)%missesBeforeFilter == 0 && b.keys == nil && b.chore.TryLock() {
		go b.fillFilter()
	}
}

// Scan implements [store.Backend].
func (b *Backend) Scan(bucket string, r store.Range, limit int) (writes []store.Write, err error) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if b.keys == nil || b.keys.mayHold(store.Key{Bucket: bucket}) {
		if writes, err = b.table.scan(bucket, r, limit); len(writes) == 0 {
			b.missed()
		}
	}
	for i := 0; i < len(b.logs) && err == nil; i++ {
		var newer []store.Write
		newer, err = b.logs[i].scan(bucket, r, limit)
		writes = store.Overlay(writes, newer, r, limit)
	}
	return writes, err
}

// Commit implements [store.Backend].
func (b *Backend) Commit(writes []store.Write) error {
	if b.readOnly {
		return fmt.Errorf("%s is read-only", b.path)
	}
	entry, err := b.entries.encode(writes)
	if err == nil && (b.active == nil || b.active.size >= logLimit) {
		err = b.startLog()
	}
	if err != nil {
		return err
	}
	start, err := b.active.append(entry)
	if err == nil {
		err = cmp.Or(checkInPlace(b.path, b.table.info), checkInPlace(b.active.file.Name(), b.active.info))
	}
	if err != nil {
		return err
	}
	b.head.Committed, b.head.Log = int64(b.active.end()), int64(b.active.number)
	_ = b.head.writeTo(b.headFile) // the commit counts without it
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, write := range writes {
		b.active.note(write.Key, b.entries.extents[i].from(start))
	}
	return nil
}

// startLog makes the next log, and has the earlier ones merged. If the table has
// fallen behind, it waits for that, so that the logs cannot grow without end.
func (b *Backend) startLog() error {
	const mostBehind = 2
	if err := checkInPlace(b.path, b.table.info); err != nil {
		return err
	}
	b.chore.Lock()
	if len(b.logs) > mostBehind {
		if err := b.merge(b.logs); err != nil {
			b.chore.Unlock()
			return err
		}
	}
	log, err := createLog(b.path, b.next, int(b.head.Committed))
	if err != nil {
		b.chore.Unlock()
		return err
	}
	full := b.logs
	b.mu.Lock()
	b.active, b.next, b.logs = log, b.next+1, append(slices.Clip(full), log)
	b.mu.Unlock()
	go func() {
		defer b.chore.Unlock()
		_ = b.merge(full) // nothing is lost, and a failure that lasts is reported above
	}()
	return nil
}

// merge moves the oldest logs into the table. The caller holds the chore.
func (b *Backend) merge(logs []*commitLog) error {
	if len(logs) == 0 {
		return nil
	}
	if err := b.table.absorb(logs); err != nil {
		return namingFullDisk(err)
	}
	b.mu.Lock()
	if b.logs = b.logs[len(logs):]; b.keys != nil {
		for _, log := range logs {
			b.keys.addLog(log)
		}
	}
	b.logs = slices.Clone(b.logs) // lets go of the indexes
	b.mu.Unlock()
	for _, log := range logs {
		log.remove()
	}
	return nil
}

func (b *Backend) fillFilter() {
	defer b.chore.Unlock()
	keys := newKeyFilter()
	if b.table.eachKey(keys.add) == nil { // without a filter, reads are only slower
		b.mu.Lock()
		defer b.mu.Unlock()
		b.keys = keys
	}
}

// Close implements [store.Backend].
func (b *Backend) Close() error {
	b.chore.Lock()
	defer b.chore.Unlock()
	// If the table is gone, the files that now have these names are another state's.
	if b.readOnly || checkInPlace(b.path, b.table.info) != nil {
		return b.closeFiles()
	}
	_ = b.merge(b.logs) // on a full disk, say, the logs stay for the next Open
	err := b.table.close()
	if info, statErr := os.Stat(b.path); err == nil && statErr == nil {
		b.head.Table = stampOf(info)
		_ = b.head.writeTo(b.headFile) // without it the next Open reads the whole table
	}
	return errors.Join(err, b.closeFiles())
}

func (b *Backend) closeFiles() (err error) {
	for _, log := range b.logs {
		err = errors.Join(err, log.file.Close())
	}
	if b.headFile != nil {
		err = errors.Join(err, b.headFile.Close())
	}
	if b.table != nil {
		err = errors.Join(err, b.table.close())
	}
	return err
}
