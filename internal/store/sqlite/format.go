package sqlite

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"formwork/internal/store"
)

// formatVersion is the version of the state format: the table, the logs, the head and every record.
// Format 1 had no head, and no checksums in the table. Format 2 had the same files as now, but no
// saved indexes, and older forms of some records, which their readers still know.
const formatVersion = 3

// applicationID marks a file as formwork's. It spells "fwrk".
const applicationID = 0x6677726b

// createTable makes the file whole under another name, so that a crash cannot leave one that looks emptied.
func createTable(path string) error {
	draft := path + ".new"
	file, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	db, err := openDatabase(draft, "_pragma=synchronous(OFF)&_pragma=journal_mode(OFF)")
	if err == nil {
		_, err = db.Exec(fmt.Sprintf(`
			CREATE TABLE records (bucket TEXT NOT NULL, id TEXT NOT NULL, record BLOB NOT NULL, sum INTEGER, UNIQUE (bucket, id));
			PRAGMA application_id = %d;
			PRAGMA user_version = %d;
			PRAGMA journal_mode = WAL`, applicationID, formatVersion))
		err = errors.Join(err, db.Close())
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return store.SyncDir(filepath.Dir(path))
}

// readVersion returns the format of a file that this formwork can open.
func readVersion(db *sql.DB, path string) (version int, err error) {
	var application int
	switch err := db.QueryRow(`SELECT * FROM pragma_application_id, pragma_user_version`).Scan(&application, &version); {
	case err != nil:
		return 0, fmt.Errorf("%s is damaged or unreadable: %w", path, err)
	case application != applicationID:
		return 0, fmt.Errorf("%s belongs to another program", path)
	case version > formatVersion:
		return 0, fmt.Errorf("%s has format %d and this formwork reads format %d; use a newer formwork", path, version, formatVersion)
	case version < 1:
		return 0, damaged(path, "it has no format")
	}
	return version, nil
}

// migrate brings the table to the present format, in one transaction.
func (t *table) migrate() error {
	if t.version == formatVersion {
		return nil
	}
	if t.version > 1 {
		_, err := t.db.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, formatVersion))
		t.version = formatVersion
		return err
	}
	sums := map[store.Key]uint32{}
	err := t.eachRow(func(key store.Key, r row) error {
		sums[key] = recordSum(key, r.record)
		return nil
	})
	if err != nil {
		return err
	}
	tx, err := t.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	if _, err := tx.Exec(fmt.Sprintf(`ALTER TABLE records ADD COLUMN sum INTEGER; PRAGMA user_version = %d`, formatVersion)); err != nil {
		return err
	}
	for key, sum := range sums {
		if _, err := tx.Exec(`UPDATE records SET sum = ? WHERE bucket = ? AND id = ?`, sum, key.Bucket, key.ID); err != nil {
			return err
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	t.version = formatVersion
	return t.prepare()
}
