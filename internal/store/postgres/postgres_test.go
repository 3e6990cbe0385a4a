//go:build e2e && unix

package postgres_test

import (
	"context"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"formwork/internal/store"
	"formwork/internal/store/postgres"
	"formwork/internal/store/postgres/postgrestest"
)

func TestACommitSeesTheOneItWaitedForAtAnyDefaultIsolation(t *testing.T) {
	pool, err := pgxpool.New(t.Context(), postgrestest.Start(t)+"&default_transaction_isolation=repeatable%20read")
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	if err := postgres.Migrate(t.Context(), pool); err != nil {
		t.Fatal(err)
	}
	owner := store.Key{Bucket: "test", ID: "owner"}
	overtaken, ended := postgres.NewSession(pool, nil), make(chan error, 1)
	if _, err := overtaken.Get(owner); err != nil {
		t.Fatal(err)
	}
	// While it has the turn, the first session lets the other begin its commit and wait.
	first := postgres.NewSession(pool, func(ctx context.Context, tx pgx.Tx, _ []store.Write) (err error) {
		go func() {
			ended <- overtaken.Commit([]store.Write{store.Put(store.Key{Bucket: "test", ID: "work"}, "stale")})
		}()
		for isWaiting := false; !isWaiting && err == nil; {
			err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted)`).Scan(&isWaiting)
		}
		return err
	})
	if err := first.Commit([]store.Write{store.Put(owner, "first")}); err != nil {
		t.Fatal(err)
	}
	if err := <-ended; !errors.Is(err, postgres.ErrConflict) {
		t.Errorf("the overtaken session's commit gave %v", err)
	}
}
