package sqlite

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	modernc "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"formwork/internal/store"
)

// These records say how far the table has taken the logs in: the number of the last, and the bytes of all.
const (
	mergedLog   = "merged-log"
	mergedBytes = "merged-bytes"
)

func counterKey(name string) store.Key { return store.Key{Bucket: "state", ID: name} }

// table is the SQLite file.
type table struct {
	path    string
	info    fs.FileInfo
	version int

	db                                      *sql.DB
	selectOne, selectForward, selectReverse *sql.Stmt
}

// row is a record as the table has it. In format 1 it has no sum.
type row struct {
	record []byte
	sum    sql.Null[uint32]
}

func openDatabase(path, options string) (*sql.DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: options}
	return sql.Open("sqlite", location.String())
}

func openTable(path string, readOnly bool) (_ *table, err error) {
	t := &table{path: path}
	if t.info, err = findTable(path); err != nil {
		return nil, err
	}
	options := "_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=busy_timeout(5000)"
	if readOnly {
		// SQLite makes a write-ahead log even to read, unless it is told that the file cannot change.
		if options = "mode=ro"; !exists(path + "-wal") {
			options = "immutable=1"
		}
	}
	if t.db, err = openDatabase(path, options); err != nil {
		return nil, err
	}
	const connections = 3 // one merges while others read
	t.db.SetMaxOpenConns(connections)
	t.db.SetMaxIdleConns(connections)
	if t.version, err = readVersion(t.db, path); err == nil {
		err = t.prepare()
	}
	if err != nil {
		return nil, errors.Join(err, t.close())
	}
	return t, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// columns are those of a [row].
func (t *table) columns() string {
	if t.version == 1 {
		return "record, NULL"
	}
	return "record, sum"
}

func (t *table) prepare() (err error) {
	prepare := func(query string) (statement *sql.Stmt) {
		if err == nil {
			statement, err = t.db.Prepare(query)
		}
		return statement
	}
	inRange := `SELECT id, ` + t.columns() + ` FROM records WHERE bucket = ? AND id >= ? AND id < ? ORDER BY id`
	t.selectOne = prepare(`SELECT ` + t.columns() + ` FROM records WHERE bucket = ? AND id = ?`)
	t.selectForward, t.selectReverse = prepare(inRange), prepare(inRange+` DESC`)
	return err
}

func (t *table) check(key store.Key, r row) error {
	if t.version > 1 && r.sum.V != recordSum(key, r.record) {
		return changedRecord(t.path, key)
	}
	return nil
}

func (t *table) get(key store.Key) ([]byte, error) {
	var r row
	switch err := t.selectOne.QueryRow(key.Bucket, key.ID).Scan(&r.record, &r.sum); {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return r.record, t.check(key, r)
}

func (t *table) counter(name string) (int, error) {
	record, err := t.get(counterKey(name))
	if record == nil || err != nil {
		return 0, err
	}
	return strconv.Atoi(string(record))
}

func (t *table) scan(bucket string, span store.Range, limit int) (writes []store.Write, err error) {
	statement, end := t.selectForward, driver.Value(span.To)
	if span.Backward {
		statement = t.selectReverse
	}
	if span.To == "" {
		end = []byte{0} // SQLite sorts a blob after every text
	}
	rows, err := statement.Query(bucket, span.From, end)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for len(writes) < limit && rows.Next() {
		var r row
		key := store.Key{Bucket: bucket}
		if err := rows.Scan(&key.ID, &r.record, &r.sum); err != nil {
			return nil, err
		}
		if err := t.check(key, r); err != nil {
			return nil, err
		}
		writes = append(writes, writeOf(key, r.record))
	}
	return writes, rows.Err()
}

func (t *table) eachKey(visit func(store.Key)) error {
	return t.readAll("NULL, NULL", func(key store.Key, _ row) error {
		visit(key)
		return nil
	})
}

func (t *table) eachRow(visit func(store.Key, row) error) error { return t.readAll(t.columns(), visit) }

func (t *table) readAll(columns string, visit func(store.Key, row) error) error {
	rows, err := t.db.Query(`SELECT bucket, id, ` + columns + ` FROM records`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var key store.Key
		var r row
		if err := rows.Scan(&key.Bucket, &key.ID, &r.record, &r.sum); err != nil {
			return err
		}
		if err := visit(key, r); err != nil {
			return err
		}
	}
	return rows.Err()
}

// absorb applies logs in one transaction, which also notes that it has.
func (t *table) absorb(logs []*commitLog) error {
	tx, err := t.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	put, err := tx.Prepare(`INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record, sum = excluded.sum`)
	if err != nil {
		return err
	}
	defer put.Close()
	erase, err := tx.Prepare(`DELETE FROM records WHERE bucket = ? AND id = ?`)
	if err != nil {
		return err
	}
	defer erase.Close()
	for _, log := range logs {
		if err := apply(log, put, erase); err != nil {
			return err
		}
	}
	last := logs[len(logs)-1]
	for name, count := range map[string]int{mergedLog: last.number, mergedBytes: last.end()} {
		key, record := counterKey(name), []byte(strconv.Itoa(count))
		if _, err := put.Exec(key.Bucket, key.ID, record, recordSum(key, record)); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// namingFullDisk gives a full disk one error, whether the table or a log is the first to meet it.
func namingFullDisk(err error) error {
	if failure, isSQLite := errors.AsType[*modernc.Error](err); isSQLite && failure.Code() == codes.SQLITE_FULL {
		return fmt.Errorf("%w: %w", err, syscall.ENOSPC)
	}
	return err
}

// apply goes in the order of the keys, in which SQLite touches the fewest pages.
func apply(log *commitLog, put, erase *sql.Stmt) error {
	buffer := make([]byte, 128<<10)
	for _, bucket := range slices.Sorted(maps.Keys(log.index)) {
		for id, at := range log.index[bucket].Scan {
			record, err := log.read(store.Key{Bucket: bucket, ID: id}, at, buffer)
			switch {
			case err != nil:
			case record == nil:
				_, err = erase.Exec(bucket, id)
			default:
				_, err = put.Exec(bucket, id, record, at.sum)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) close() error { return t.db.Close() }
