//go:build e2e && unix

package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"formwork/internal/store"
	"formwork/internal/store/postgres"
	"formwork/internal/store/postgres/postgrestest"
)

func database(t *testing.T) *pgxpool.Pool {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), postgrestest.Start(t))
	must(t, err)
	t.Cleanup(pool.Close)
	must(t, postgres.Migrate(t.Context(), pool))
	return pool
}

func onPostgres(t *testing.T, test func(*testing.T, func() store.Backend)) {
	t.Run("postgres", func(t *testing.T) {
		pool := database(t)
		test(t, func() store.Backend { return postgres.NewSession(pool, nil) })
	})
}

func TestSharedDatabase(t *testing.T) {
	pool := database(t)
	session := func() *store.Store { return store.New(postgres.NewSession(pool, nil)) }
	commit := func(s *store.Store, writes ...store.Write) error {
		s.Append(writes...)
		return s.Sync()
	}
	get := func(id string) func(*store.Store) {
		return func(s *store.Store) {
			_, _, err := store.Get[string](s, store.Key{Bucket: "b", ID: id})
			must(t, err)
		}
	}
	list := func(s *store.Store) { listed(t, s) }
	scanFrom2 := func(s *store.Store) {
		for _, err := range s.Scan("b", store.Range{From: "2"}) {
			must(t, err)
		}
	}
	remove := store.Delete(store.Key{Bucket: "b", ID: "1"})

	for _, race := range []struct {
		name      string
		first     func(*store.Store)
		meanwhile []store.Write
		want      error
	}{
		{"read, then changed", get("1"), []store.Write{put("1", "one")}, postgres.ErrConflict},
		{"read, then deleted", get("1"), []store.Write{remove}, postgres.ErrConflict},
		{"missed, then made", get("2"), []store.Write{put("2", "two")}, postgres.ErrConflict},
		{"listed, then added to", list, []store.Write{put("2", "two")}, postgres.ErrConflict},
		{"listed, then swapped", list, []store.Write{remove, put("2", "two")}, postgres.ErrConflict},
		{"written, then overwritten", func(s *store.Store) { must(t, commit(s, put("1", "mine"))) }, []store.Write{put("1", "mine")}, postgres.ErrConflict},
		{"scanned, then added to", scanFrom2, []store.Write{put("2", "two")}, postgres.ErrConflict},
		{"scanned, and added to elsewhere", scanFrom2, []store.Write{put("0", "none")}, nil},
		{"unrelated", get("1"), []store.Write{put("2", "two")}, nil},
	} {
		t.Run(race.name, func(t *testing.T) {
			_, err := pool.Exec(t.Context(), "TRUNCATE formwork_records")
			must(t, errors.Join(err, commit(session(), put("1", "one"))))
			slow := session()
			race.first(slow)
			must(t, commit(session(), race.meanwhile...))
			err = commit(slow, put("3", "late"))
			if isSaved := strings.Contains(listed(t, session()), "late"); !errors.Is(err, race.want) || isSaved != (race.want == nil) {
				t.Errorf("the commit returned %v, and saved its record: %v", err, isSaved)
			}
		})
	}

	t.Run("a failed hook undoes the commit", func(t *testing.T) {
		broken := errors.New("no queue")
		s := store.New(postgres.NewSession(pool, func(context.Context, pgx.Tx, []store.Write) error { return broken }))
		if err := commit(s, put("4", "jobless")); !errors.Is(err, broken) || strings.Contains(listed(t, session()), "jobless") {
			t.Errorf("the commit returned %v, and left %q", err, listed(t, session()))
		}
	})

	t.Run("a newer format is left alone", func(t *testing.T) {
		must(t, postgres.Migrate(t.Context(), pool))
		_, err := pool.Exec(t.Context(), "INSERT INTO formwork_format VALUES (99)")
		must(t, err)
		if err := postgres.Migrate(t.Context(), pool); !strings.Contains(fmt.Sprint(err), "use a newer formwork") {
			t.Errorf("Migrate returned %v", err)
		}
	})
}
