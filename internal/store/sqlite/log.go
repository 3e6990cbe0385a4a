package sqlite

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/store"
)

// logInfix stands between the state file's name and a log's number, which counts from one.
const logInfix = "-log-"

// commitLog is a file of entries, followed by zeros or by an entry that a crash cut short.
type commitLog struct {
	number int
	file   *os.File
	// size is that of the entries, and room that of the file.
	size, room   int
	smallEntries int
	// index finds the newest write of each record, by bucket and id.
	index map[string]map[string]extent
}

func logPath(statePath string, number int) string { return statePath + logInfix + strconv.Itoa(number) }

func createLog(statePath string, number int) (*commitLog, error) {
	file, err := os.OpenFile(logPath(statePath, number), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	log := &commitLog{number: number, file: file, index: map[string]map[string]extent{}}
	if err := store.SyncDir(filepath.Dir(statePath)); err != nil {
		log.remove()
		return nil, err
	}
	return log, nil
}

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
		records = map[string]extent{}
		l.index[key.Bucket] = records
	}
	records[key.ID] = at
}

// read returns a record, in buffer if that has room, or nil for a deletion.
func (l *commitLog) read(at extent, buffer []byte) ([]byte, error) {
	if at.size == 0 {
		return nil, nil
	}
	record := slices.Grow(buffer[:0], at.size)[:at.size]
	_, err := l.file.ReadAt(record, int64(at.start))
	return record, err
}

// remove drops a log that holds nothing new. If that fails, the next recovery does it.
func (l *commitLog) remove() {
	_ = l.file.Close()
	_ = os.Remove(l.file.Name())
}

// recoverLogs reads the logs that come after the last one merged, and removes the others.
func recoverLogs(statePath string, merged int) (logs []*commitLog, err error) {
	files, err := os.ReadDir(filepath.Dir(statePath))
	if err != nil {
		return nil, err
	}
	var numbers []int
	for _, file := range files {
		suffix, isLog := strings.CutPrefix(file.Name(), filepath.Base(statePath)+logInfix)
		if number, err := strconv.Atoi(suffix); isLog && err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	stale, _ := slices.BinarySearch(numbers, merged+1)
	// Counting on from merged finds a log that is missing, too.
	for i := range numbers[stale:] {
		log, err := recoverLog(statePath, merged+1+i)
		if err != nil {
			for _, log := range logs {
				_ = log.file.Close()
			}
			return nil, err
		}
		logs = append(logs, log)
	}
	for _, number := range numbers[:stale] {
		_ = os.Remove(logPath(statePath, number))
	}
	return logs, nil
}

func recoverLog(statePath string, number int) (*commitLog, error) {
	file, err := os.OpenFile(logPath(statePath, number), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	log := &commitLog{number: number, file: file, index: map[string]map[string]extent{}}
	data, err := io.ReadAll(file)
	for body := bodyOf(data); body != nil; body = bodyOf(data[log.size:]) {
		eachWrite(body, func(key store.Key, at extent) { log.note(key, at.from(log.size)) })
		log.size += headerSize + len(body)
	}
	switch {
	case err != nil:
	case holdsEntry(data[log.size:]):
		err = fmt.Errorf("its log %s is damaged at byte %d", file.Name(), log.size)
	default:
		err = file.Sync() // the process may have died between its write and its sync
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return log, nil
}

// holdsEntry tells damage from a crash, which can spoil only the last entry.
func holdsEntry(data []byte) bool {
	for i := 0; i >= 0 && i < len(data); i = bytes.Index(data, []byte(entryMark)) {
		if bodyOf(data[i:]) != nil {
			return true
		}
		data = data[i+1:]
	}
	return false
}
