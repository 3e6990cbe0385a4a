// Package sqlite keeps a store's records in one SQLite file.
//
// Every commit is synced to the disk. One process at a time may use a file; the
// state folder's lock sees to that.
package sqlite

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the database/sql driver

	"formwork/internal/store"
)

// formatVersion is the version of the state format: the table and every record in it.
const formatVersion = 1

// applicationID marks a file as formwork's. It spells "fwrk".
const applicationID = 0x6677726b

// Backend implements [store.Backend].
type Backend struct {
	db                     *sql.DB
	get, list, put, remove *sql.Stmt
}

// Open opens the state file at path, or makes it. A file that is damaged, or is not
// in this version's format, is left as it is.
func Open(path string) (*Backend, error) {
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
	const connections = 3 // one commits while others read
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	b := &Backend{db: db}
	if err := b.prepare(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the state file %s: %w", path, err), db.Close())
	}
	return b, nil
}

func (b *Backend) prepare() (err error) {
	var application, version, tables int
	const inspect = `SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`
	switch err = b.db.QueryRow(inspect).Scan(&application, &version, &tables); {
	case err != nil:
		return fmt.Errorf("it is damaged or unreadable: %w", err)
	case tables == 0:
		err = b.create()
	case application != applicationID:
		return errors.New("it belongs to another program")
	case version != formatVersion:
		return fmt.Errorf("it has format %d and this formwork reads format %d; use a newer formwork", version, formatVersion)
	}
	statement := func(query string) (prepared *sql.Stmt) {
		if err == nil {
			prepared, err = b.db.Prepare(query)
		}
		return prepared
	}
	b.get = statement(`SELECT record FROM records WHERE bucket = ? AND id = ?`)
	b.list = statement(`SELECT id, record FROM records WHERE bucket = ?`)
	b.put = statement(`INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record`)
	b.remove = statement(`DELETE FROM records WHERE bucket = ? AND id = ?`)
	return err
}

func (b *Backend) create() error {
	_, err := b.db.Exec(fmt.Sprintf(`
		PRAGMA journal_mode = WAL;
		BEGIN;
		CREATE TABLE records (bucket TEXT NOT NULL, id TEXT NOT NULL, record BLOB NOT NULL, UNIQUE (bucket, id));
		PRAGMA application_id = %d;
		PRAGMA user_version = %d;
		COMMIT`, applicationID, formatVersion))
	return err
}

// Get implements [store.Backend].
func (b *Backend) Get(key store.Key) (record []byte, err error) {
	if err = b.get.QueryRow(key.Bucket, key.ID).Scan(&record); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return record, err
}

// List implements [store.Backend].
func (b *Backend) List(bucket string) (map[string][]byte, error) {
	rows, err := b.list.Query(bucket)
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

// Commit implements [store.Backend].
func (b *Backend) Commit(writes []store.Write) error {
	tx, err := b.db.Begin()
	if err != nil {
		return err
	}
	put, remove := tx.Stmt(b.put), tx.Stmt(b.remove)
	for row := range encodeAhead(writes) {
		switch {
		case err != nil || row.err != nil:
			err = cmp.Or(err, row.err)
		case row.record == nil:
			_, err = remove.Exec(row.key.Bucket, row.key.ID)
		default:
			_, err = put.Exec(row.key.Bucket, row.key.ID, row.record)
		}
	}
	if err != nil {
		_ = tx.Rollback() // SQLite has already rolled back after some errors
		return err
	}
	return tx.Commit()
}

// row is an encoded write. Its record is nil for a deletion.
type row struct {
	key    store.Key
	record []byte
	err    error
}

// encodeAhead encodes on another goroutine, since that takes about as long as SQLite's work.
func encodeAhead(writes []store.Write) <-chan row {
	rows := make(chan row, len(writes))
	go func() {
		defer close(rows)
		for _, write := range writes {
			encoded := row{key: write.Key}
			if write.Encode != nil {
				encoded.record, encoded.err = write.Encode()
			}
			rows <- encoded
		}
	}()
	return rows
}

// Close implements [store.Backend].
func (b *Backend) Close() error { return b.db.Close() }
