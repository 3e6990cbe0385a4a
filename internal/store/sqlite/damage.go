package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"formwork/internal/store"
)

// damaged returns the error for a file that has lost something.
func damaged(path, format string, args ...any) error {
	return fmt.Errorf("%s is damaged: %s. Put a backup of the folder in its place, or remove the folder to start anew",
		path, fmt.Sprintf(format, args...))
}

func changedRecord(path string, key store.Key) error {
	return damaged(path, "the record %s/%s is not as it was written", key.Bucket, key.ID)
}

// Exists reports whether there is a state at path, or what is left of one.
func Exists(path string) bool {
	if exists(path) || exists(path+headSuffix) {
		return true
	}
	numbers, _ := logNumbers(path) // a folder that cannot be read has failed above
	return len(numbers) > 0
}

// findTable returns what the SQLite file is. It does not let SQLite see an empty one, which
// that would take for a new database, and whose write-ahead log it would delete.
func findTable(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, damaged(path, "it is missing, though the state's other files are there")
	case err == nil && info.Size() == 0:
		return nil, damaged(path, "it is empty")
	}
	return info, err
}

// checkInPlace fails if an open file has been removed or replaced. Writes to it would succeed, and be lost.
func checkInPlace(path string, opened fs.FileInfo) error {
	if now, err := os.Stat(path); err != nil || !os.SameFile(now, opened) {
		return fmt.Errorf("%s was removed while it was in use", path)
	}
	return nil
}

// verify reads the whole table. A record's own checksum cannot show that the index no longer leads to it.
func (t *table) verify() error {
	var problem string
	if err := t.db.QueryRow(`PRAGMA integrity_check(1)`).Scan(&problem); err != nil {
		problem = err.Error()
	}
	if problem != "ok" {
		return damaged(t.path, "%s", problem)
	}
	return t.eachRow(t.check)
}
