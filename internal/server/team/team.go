// Package team is one of several servers that deploy to AWS from one PostgreSQL.
//
// A server keeps nothing between two pieces of work. Each call, and each slice of an
// operation (runner.go), opens the state in a session of its own, which commits only if
// all that it read still holds. A call only records an operation, and queues its job in
// the same transaction.
package team

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"formwork/internal/catalog"
	"formwork/internal/engine"
	"formwork/internal/provider/remote"
	"formwork/internal/server/host"
	"formwork/internal/store"
	"formwork/internal/store/postgres"
)

// Server is a [host.Site].
type Server struct {
	options host.Options
	log     *slog.Logger
	account *remote.Cloud
	pool    *pgxpool.Pool
	jobs    *river.Client[pgx.Tx]

	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open migrates a database, binds it to the account of options.Connect, and starts to run its operations.
func Open(ctx context.Context, databaseURL string, options host.Options) (_ *Server, err error) {
	const fewestConnections = 10
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		return nil, errors.New("the database's URL must be like postgres://USER@HOST/DATABASE") // the error may quote a password
	}
	config.MaxConns = max(config.MaxConns, fewestConnections)
	config.AfterConnect = func(ctx context.Context, connection *pgx.Conn) error {
		// The job queue's own statements take the default level, and at a stricter one they fail each other.
		_, err := connection.Exec(ctx, `SET default_transaction_isolation = 'read committed'`)
		return err
	}
	options.Catalog = cmp.Or(options.Catalog, catalog.New())
	s := &Server{options: options, log: cmp.Or(options.Access.Log, slog.Default())}
	if s.account, err = options.Connect(options.Catalog); err != nil {
		return nil, err
	}
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if err = s.migrate(ctx); err == nil {
		err = s.startWork(context.WithoutCancel(ctx))
	}
	if err != nil {
		s.pool.Close()
		return nil, fmt.Errorf("cannot use the database: %w", err)
	}
	return s, nil
}

// migrate takes turns with other servers that start, by a lock that ends with its connection.
func (s *Server) migrate(ctx context.Context) error {
	turn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer turn.Close(context.WithoutCancel(ctx))
	if _, err := turn.Exec(ctx, `SELECT pg_advisory_lock(x'66776d67'::int)`); err != nil {
		return err
	}
	if err := postgres.Migrate(ctx, s.pool); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(s.pool), &rivermigrate.Config{Logger: s.log})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return err
	}
	return host.Bind(store.New(postgres.NewSession(s.pool, nil)), s.account.Home.Account, true)
}

// Close hands this server's operations to the others.
func (s *Server) Close() error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	s.stop()
	s.workers.Wait()
	err := s.jobs.StopAndCancel(ctx)
	if err == nil {
		s.pool.Close() // it would wait for a job that has not stopped
	}
	return err
}

// open returns a system that only records operations.
func (s *Server) open() (*host.System, error) {
	session := postgres.NewSession(s.pool, s.queue)
	records, options := store.New(session), s.options
	options.Engine.Passive = true
	options.Engine.Await = func(ctx context.Context, treeID string) error {
		if err := errors.Join(records.Sync(), s.awaitEnd(ctx, treeID)); err != nil {
			return err
		}
		session.Forget()
		return nil
	}
	return host.OpenOnAWS(records, s.account, options)
}

// awaitEnd returns once no server runs an operation on a tree of stacks.
func (s *Server) awaitEnd(ctx context.Context, treeID string) error {
	const pause = 200 * time.Millisecond
	for {
		open, err := postgres.NewSession(s.pool, nil).Get(store.Key{Bucket: engine.RunningBucket, ID: treeID})
		if open.IsDelete() || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// maxTries bounds how often a call is run. The last try's answer stands, and tells the client to retry.
const maxTries = 8

// try runs work in a new session, and again for as long as another server gets in between.
func (s *Server) try(work func(system *host.System, isLast bool) error) error {
	for try := 1; ; try++ {
		system, err := s.open()
		if err != nil {
			return err
		}
		err = errors.Join(work(system, try == maxTries), system.Close())
		if !errors.Is(err, postgres.ErrConflict) || try == maxTries {
			return err
		}
		time.Sleep(rand.N(5 * time.Millisecond << try))
	}
}

// Visit implements [host.Site].
func (s *Server) Visit(work func(*host.System) error) error {
	return s.try(func(system *host.System, _ bool) error { return work(system) })
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const maxBodyBytes = 16 << 20
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		http.Error(w, "the request's body is too large, or cannot be read", http.StatusRequestEntityTooLarge)
		return
	}
	answered := false
	err = s.try(func(system *host.System, isLast bool) error {
		if answered {
			return nil
		}
		request, answer := r.Clone(r.Context()), &answer{ResponseWriter: w, header: http.Header{}, records: system.Store, stands: isLast}
		request.Body = io.NopCloser(bytes.NewReader(body))
		system.ServeHTTP(answer, request)
		answered = answer.settle()
		return nil
	})
	if err != nil {
		s.log.Error("a call failed", "error", err)
		if !answered {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	}
}

// answer drops the answer of a try whose commit met a conflict. Every handler commits before it writes.
type answer struct {
	http.ResponseWriter
	header          http.Header
	records         *store.Store
	settled, stands bool
}

func (a *answer) settle() bool {
	if !a.settled {
		a.settled, a.stands = true, a.stands || !errors.Is(a.records.Err(), postgres.ErrConflict)
		if a.stands {
			maps.Copy(a.ResponseWriter.Header(), a.header)
		}
	}
	return a.stands
}

func (a *answer) Header() http.Header { return a.header }

func (a *answer) WriteHeader(status int) {
	if a.settle() {
		a.ResponseWriter.WriteHeader(status)
	}
}

func (a *answer) Write(data []byte) (int, error) {
	if !a.settle() {
		return len(data), nil
	}
	return a.ResponseWriter.Write(data)
}
