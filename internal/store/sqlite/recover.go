package sqlite

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/btree"

	"formwork/internal/store"
)

// recover reads the logs that the table has not taken in, and checks that nothing acknowledged is missing.
// It changes no file.
func (b *Backend) recover() error {
	if b.head.Table != stampOf(b.table.info) { // it was copied or edited, or its last user crashed
		if err := b.table.verify(); err != nil {
			return err
		}
	}
	merged, err := b.table.counter(mergedLog)
	if err != nil {
		return err
	}
	committed, err := b.table.counter(mergedBytes)
	if err != nil {
		return err
	}
	numbers, err := logNumbers(b.path)
	if err != nil {
		return err
	}
	// Counting on from merged finds a log that is missing, too.
	for b.next = merged + 1; b.next <= slices.Max(append(numbers, int(b.head.Log))); b.next++ {
		log, err := recoverLog(b.path, b.next, committed, b.readOnly)
		if err != nil {
			return err
		}
		b.logs, committed = append(b.logs, log), log.end()
	}
	if lost := b.head.Committed - int64(committed); lost > 0 {
		names := make([]string, len(b.logs))
		for i, log := range b.logs {
			names[i] = log.file.Name()
		}
		return damaged(cmp.Or(strings.Join(names, " or "), b.path), "%d bytes of acknowledged commits are missing or garbled", lost)
	}
	b.head = head{int64(committed), int64(b.next - 1), stampOf(b.table.info)}
	return nil
}

// dropMergedLogs removes logs that the table has taken in, which a crash has left or brought back.
func (b *Backend) dropMergedLogs() {
	numbers, _ := logNumbers(b.path) // what stays is harmless
	for _, number := range numbers {
		if number < b.next-len(b.logs) {
			_ = os.Remove(logPath(b.path, number))
		}
	}
}

func logNumbers(statePath string) (numbers []int, err error) {
	files, err := os.ReadDir(filepath.Dir(statePath))
	for _, file := range files {
		suffix, isLog := strings.CutPrefix(file.Name(), filepath.Base(statePath)+logInfix)
		if number, err := strconv.Atoi(suffix); isLog && err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

func recoverLog(statePath string, number, before int, readOnly bool) (*commitLog, error) {
	path, mode := logPath(statePath, number), os.O_RDWR
	if readOnly {
		mode = os.O_RDONLY
	}
	file, err := os.OpenFile(path, mode, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, damaged(path, "it is missing, and %s lacks its commits", filepath.Base(statePath))
	} else if err != nil {
		return nil, err
	}
	log := &commitLog{number: number, before: before, file: file, index: map[string]*btree.Map[string, extent]{}}
	data, err := io.ReadAll(file)
	for body := bodyOf(data); body != nil; body = bodyOf(data[log.size:]) {
		eachWrite(body, func(key store.Key, at extent) { log.note(key, at.from(log.size)) })
		log.size += headerSize + len(body)
	}
	switch {
	case err != nil:
	case holdsEntry(data[log.size:]):
		err = damaged(path, "the commit at byte %d is garbled", log.size)
	case !readOnly:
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
