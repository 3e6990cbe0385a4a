package sqlite

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tidwall/btree"

	"formwork/internal/store"
)

// logInfix stands between the state file's name and a log's number, which counts from one.
const logInfix = "-log-"

// commitLog is a file of entries, followed by zeros or by an entry that a crash cut short.
type commitLog struct {
	number int
	file   *os.File
	// info identifies the file, if this process made it.
	info fs.FileInfo
	// before counts the bytes of the entries in all earlier logs.
	before int
	// size is that of the entries, and room that of the file.
	size, room   int
	smallEntries int
	// index finds the newest write of each record, by bucket and id.
	index map[string]*btree.Map[string, extent]
}

func logPath(statePath string, number int) string { return statePath + logInfix + strconv.Itoa(number) }

func createLog(statePath string, number, before int) (*commitLog, error) {
	file, err := os.OpenFile(logPath(statePath, number), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	log := &commitLog{number: number, before: before, file: file, index: map[string]*btree.Map[string, extent]{}}
	log.info, err = file.Stat()
	if err := errors.Join(err, store.SyncDir(filepath.Dir(statePath))); err != nil {
		log.remove()
		return nil, err
	}
	return log, nil
}

func (l *commitLog) end() int { return l.before + l.size }

// append makes an entry durable, and returns where it starts.
func (l *commitLog) append(entry []byte) (start int, err error) {
	start, end := l.size, l.size+len(entry)
	if _, err = l.file.WriteAt(entry, int64(start)); err == nil {
		l.makeRoom(len(entry), end)
		err = l.file.Sync()
	}
	if err != nil {
		return 0, errors.Join(err, l.file.Truncate(int64(start)))
	}
	l.size = end
	return start, nil
}

// makeRoom writes zeros ahead of a series of small entries, since a sync takes half as long
// if the file has not grown. Large entries would only be written twice.
func (l *commitLog) makeRoom(entrySize, end int) {
	const series, largeEntry, mostRoom = 3, 256 << 10, 1 << 20
	if l.smallEntries++; entrySize >= largeEntry {
		l.smallEntries = 0
	}
	if end > l.room && l.smallEntries >= series {
		made, _ := l.file.WriteAt(make([]byte, min(4*end, mostRoom)), int64(end)) // the entry counts without it
		l.room = end + made
	}
}

func (l *commitLog) note(key store.Key, at extent) {
	records := l.index[key.Bucket]
	if records == nil {
		records = &btree.Map[string, extent]{}
		l.index[key.Bucket] = records
	}
	records.Set(key.ID, at)
}

func (l *commitLog) find(key store.Key) (at extent, found bool) {
	if records := l.index[key.Bucket]; records != nil {
		return records.Get(key.ID)
	}
	return at, false
}

// writeAt returns what lies at an extent.
func (l *commitLog) writeAt(key store.Key, at extent) (store.Write, error) {
	record, err := l.read(key, at, nil)
	return writeOf(key, record), err
}

// writeOf returns a deletion if there is no record.
func writeOf(key store.Key, record []byte) store.Write {
	if record == nil {
		return store.Delete(key)
	}
	return store.Put(key, store.Encoded(record))
}

func (l *commitLog) scan(bucket string, r store.Range, limit int) (writes []store.Write, err error) {
	store.Walk(l.index[bucket], r, limit, func(id string, at extent) {
		write, failure := l.writeAt(store.Key{Bucket: bucket, ID: id}, at)
		writes, err = append(writes, write), cmp.Or(err, failure)
	})
	return writes, err
}

// read returns a record, in buffer if that has room, or nil for a deletion.
func (l *commitLog) read(key store.Key, at extent, buffer []byte) ([]byte, error) {
	if at.size == 0 {
		return nil, nil
	}
	record := slices.Grow(buffer[:0], at.size)[:at.size]
	if _, err := l.file.ReadAt(record, int64(at.start)); err != nil {
		return nil, damaged(l.file.Name(), "%v", err)
	}
	if recordSum(key, record) != at.sum {
		return nil, changedRecord(l.file.Name(), key)
	}
	return record, nil
}

// remove drops a log that holds nothing new. If that fails, the next recovery does it.
func (l *commitLog) remove() {
	_ = l.file.Close()
	_ = os.Remove(l.file.Name())
}
