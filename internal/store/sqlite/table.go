package sqlite

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	_ "modernc.org/sqlite" // the database/sql driver

	"formwork/internal/store"
)

// formatVersion is the version of the state format: the table, the logs and every record.
const formatVersion = 1

// applicationID marks a file as formwork's. It spells "fwrk".
const applicationID = 0x6677726b

// mergedKey holds the number of the last log that the table has taken in.
func mergedKey() store.Key { return store.Key{Bucket: "state", ID: "merged-log"} }

// table is the SQLite file.
type table struct {
	db                               *sql.DB
	selectOne, selectAll, put, erase *sql.Stmt
}

func openTable(path string) (*table, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	location := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"),
		RawQuery: "_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=busy_timeout(5000)",
	}
	db, err := sql.Open("sqlite", location.String())
	if err != nil {
		return nil, err
	}
	const connections = 3 // one merges while others read
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	t := &table{db: db}
	if err := t.prepare(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return t, nil
}

func (t *table) prepare() (err error) {
	var application, version, tables int
	const inspect = `SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`
	switch err = t.db.QueryRow(inspect).Scan(&application, &version, &tables); {
	case err != nil:
		return fmt.Errorf("it is damaged or unreadable: %w", err)
	case tables == 0:
		err = t.create()
	case application != applicationID:
		return errors.New("it belongs to another program")
	case version != formatVersion:
		return fmt.Errorf("it has format %d and this formwork reads format %d; use a newer formwork", version, formatVersion)
	}
	statement := func(query string) (prepared *sql.Stmt) {
		if err == nil {
			prepared, err = t.db.Prepare(query)
		}
		return prepared
	}
	t.selectOne = statement(`SELECT record FROM records WHERE bucket = ? AND id = ?`)
	t.selectAll = statement(`SELECT id, record FROM records WHERE bucket = ?`)
	t.put = statement(`INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record`)
	t.erase = statement(`DELETE FROM records WHERE bucket = ? AND id = ?`)
	return err
}

func (t *table) create() error {
	_, err := t.db.Exec(fmt.Sprintf(`
		PRAGMA journal_mode = WAL;
		BEGIN;
		CREATE TABLE records (bucket TEXT NOT NULL, id TEXT NOT NULL, record BLOB NOT NULL, UNIQUE (bucket, id));
		PRAGMA application_id = %d;
		PRAGMA user_version = %d;
		COMMIT`, applicationID, formatVersion))
	return err
}

func (t *table) get(key store.Key) (record []byte, err error) {
	if err = t.selectOne.QueryRow(key.Bucket, key.ID).Scan(&record); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return record, err
}

func (t *table) merged() (int, error) {
	record, err := t.get(mergedKey())
	if record == nil {
		return 0, err
	}
	return strconv.Atoi(string(record))
}

func (t *table) list(bucket string) (map[string][]byte, error) {
	rows, err := t.selectAll.Query(bucket)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	records := map[string][]byte{}
	for rows.Next() {
		var id string
		var record []byte
		if err := rows.Scan(&id, &record); err != nil {
			return nil, err
		}
		records[id] = record
	}
	return records, rows.Err()
}

func (t *table) eachKey(visit func(store.Key)) error {
	rows, err := t.db.Query(`SELECT bucket, id FROM records`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var key store.Key
		if err := rows.Scan(&key.Bucket, &key.ID); err != nil {
			return err
		}
		visit(key)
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
	put, erase := tx.Stmt(t.put), tx.Stmt(t.erase)
	for _, log := range logs {
		if err := apply(log, put, erase); err != nil {
			return err
		}
	}
	if _, err := put.Exec(mergedKey().Bucket, mergedKey().ID, []byte(strconv.Itoa(logs[len(logs)-1].number))); err != nil {
		return err
	}
	return tx.Commit()
}

// apply goes in the order of the keys, in which SQLite touches the fewest pages.
func apply(log *commitLog, put, erase *sql.Stmt) error {
	buffer := make([]byte, 128<<10)
	for _, bucket := range slices.Sorted(maps.Keys(log.index)) {
		for _, id := range slices.Sorted(maps.Keys(log.index[bucket])) {
			record, err := log.read(log.index[bucket][id], buffer)
			switch {
			case err != nil:
			case record == nil:
				_, err = erase.Exec(bucket, id)
			default:
				_, err = put.Exec(bucket, id, record)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) close() error { return t.db.Close() }
