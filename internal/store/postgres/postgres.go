// Package postgres keeps a store's records in PostgreSQL, for several servers to share.
//
// A server does each piece of work, a call or a slice of an operation, in a
// [Session] of its own. A session remembers the version of everything that it read
// or wrote, and commits only if all of that is still as it was. So a server that was
// paused, and overtaken by another, can write nothing: its commit fails with
// [ErrConflict], and its work is discarded as after a crash.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// migrations are the steps to today's format, whose version is their number. A
// released one is never changed.
func migrations() []string {
	return []string{
		`CREATE SEQUENCE formwork_versions;
		 CREATE TABLE formwork_records (
			bucket bytea NOT NULL, id bytea NOT NULL, record bytea NOT NULL, version bigint NOT NULL,
			PRIMARY KEY (bucket, id))`,
		// Events have a shorter form, which earlier versions cannot read.
		`SELECT 1`,
	}
}

// lock makes commits take turns. They are short, and AWS is slower than any of them.
// A server that stalls while it has the turn loses its connection.
const lock = `SET LOCAL idle_in_transaction_session_timeout = '5s'; SELECT pg_advisory_xact_lock(x'6677726b'::int)`

// transact runs work at READ COMMITTED, whatever the database's default. At a stricter level the
// snapshot would date from before the wait for the lock, and hide the commit that was waited for.
func transact(ctx context.Context, pool *pgxpool.Pool, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, work)
}

// queryTimeout bounds a read or a commit, so that a lost database fails calls and does not hang them.
const queryTimeout = 30 * time.Second

// ErrConflict says that another server changed something that a session relied on.
var ErrConflict = errors.New("another server changed the same records")

// Migrate brings a database to this version's format. It leaves one in a newer format as it is.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	return transact(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, lock+`; CREATE TABLE IF NOT EXISTS formwork_format (version int PRIMARY KEY)`); err != nil {
			return err
		}
		var version int
		if err := tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM formwork_format`).Scan(&version); err != nil {
			return err
		}
		steps := migrations()
		if version > len(steps) {
			return fmt.Errorf("the database has format %d and this formwork reads format %d; use a newer formwork", version, len(steps))
		}
		for ; version < len(steps); version++ {
			if _, err := tx.Exec(ctx, fmt.Sprintf("%s; INSERT INTO formwork_format VALUES (%d)", steps[version], version+1)); err != nil {
				return err
			}
		}
		return nil
	})
}
