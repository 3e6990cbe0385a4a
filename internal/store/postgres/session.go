package postgres

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"formwork/internal/store"
)

// Session implements [store.Backend] for one piece of work.
type Session struct {
	pool *pgxpool.Pool
	// also runs in each commit's transaction.
	also func(ctx context.Context, tx pgx.Tx, writes []store.Write) error

	mu sync.Mutex
	// seen holds the version of each record as the session first saw it or last wrote
	// it; zero means that there was none. sizes does the same for listed buckets.
	seen  map[store.Key]int64
	sizes map[string]int64
}

// NewSession begins a session. If also is not nil, it runs in each commit's
// transaction, so that a job is queued together with the records that call for it.
func NewSession(pool *pgxpool.Pool, also func(ctx context.Context, tx pgx.Tx, writes []store.Write) error) *Session {
	return &Session{pool: pool, also: also, seen: map[store.Key]int64{}, sizes: map[string]int64{}}
}

func (s *Session) begin() (ctx context.Context, end func()) {
	s.mu.Lock()
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	return ctx, func() {
		cancel()
		s.mu.Unlock()
	}
}

func (s *Session) saw(key store.Key, version int64) {
	if _, before := s.seen[key]; !before {
		s.seen[key] = version
	}
}

// Get implements [store.Backend].
func (s *Session) Get(key store.Key) (record []byte, err error) {
	ctx, end := s.begin()
	defer end()
	var version int64
	err = s.pool.QueryRow(ctx, `SELECT record, version FROM formwork_records WHERE bucket = $1 AND id = $2`,
		[]byte(key.Bucket), []byte(key.ID)).Scan(&record, &version)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return nil, err
	}
	s.saw(key, version)
	return record, nil
}

// List implements [store.Backend].
func (s *Session) List(bucket string) (map[string][]byte, error) {
	ctx, end := s.begin()
	defer end()
	records := map[string][]byte{}
	var id, record []byte
	var version int64
	rows, _ := s.pool.Query(ctx, `SELECT id, record, version FROM formwork_records WHERE bucket = $1`, []byte(bucket)) // the rows hold its error
	_, err := pgx.ForEachRow(rows, []any{&id, &record, &version}, func() error {
		records[string(id)] = record
		s.saw(store.Key{Bucket: bucket, ID: string(id)}, version)
		return nil
	})
	if _, before := s.sizes[bucket]; !before && err == nil {
		s.sizes[bucket] = int64(len(records))
	}
	return records, err
}

// Commit implements [store.Backend].
func (s *Session) Commit(writes []store.Write) error {
	ctx, end := s.begin()
	defer end()
	seen, sizes := maps.Clone(s.seen), maps.Clone(s.sizes)
	batch := &pgx.Batch{}
	for _, write := range writes {
		bucket, id := []byte(write.Key.Bucket), []byte(write.Key.ID)
		if seen[write.Key] = 0; write.IsDelete() {
			batch.Queue(`DELETE FROM formwork_records WHERE bucket = $1 AND id = $2`, bucket, id)
			continue
		}
		record, err := write.Encode()
		if err != nil {
			return err
		}
		batch.Queue(`INSERT INTO formwork_records VALUES ($1, $2, $3, nextval('formwork_versions'))
			ON CONFLICT (bucket, id) DO UPDATE SET record = excluded.record, version = excluded.version RETURNING version`,
			bucket, id, record).QueryRow(into(seen, write.Key))
	}
	for bucket := range s.sizes {
		batch.Queue(`SELECT count(*) FROM formwork_records WHERE bucket = $1`, []byte(bucket)).QueryRow(into(sizes, bucket))
	}
	err := transact(ctx, s.pool, func(tx pgx.Tx) error {
		if err := s.validate(ctx, tx); err != nil {
			return err
		}
		if err := tx.SendBatch(ctx, batch).Close(); err != nil || s.also == nil {
			return err
		}
		return s.also(ctx, tx, writes)
	})
	if err == nil {
		s.seen, s.sizes = seen, sizes
	}
	return err
}

func into[K comparable](numbers map[K]int64, key K) func(pgx.Row) error {
	return func(row pgx.Row) error {
		var number int64
		err := row.Scan(&number)
		numbers[key] = number
		return err
	}
}

// validate waits for the turn to commit, and checks that what the session saw still holds.
func (s *Session) validate(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, lock); err != nil {
		return err
	}
	var buckets, ids, listed [][]byte
	var versions, sizes []int64
	for key, version := range s.seen {
		buckets, ids, versions = append(buckets, []byte(key.Bucket)), append(ids, []byte(key.ID)), append(versions, version)
	}
	for bucket, size := range s.sizes {
		listed, sizes = append(listed, []byte(bucket)), append(sizes, size)
	}
	var changed bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (
			SELECT FROM unnest($1::bytea[], $2::bytea[], $3::bigint[]) AS seen (bucket, id, version)
			LEFT JOIN formwork_records AS stored USING (bucket, id) WHERE coalesce(stored.version, 0) <> seen.version
		) OR EXISTS (
			SELECT FROM unnest($4::bytea[], $5::bigint[]) AS listed (bucket, size)
			WHERE size <> (SELECT count(*) FROM formwork_records WHERE bucket = listed.bucket))`,
		buckets, ids, versions, listed, sizes).Scan(&changed)
	if err == nil && changed {
		return ErrConflict
	}
	return err
}

// Forget starts the session afresh, for a user who has dropped all that it read.
func (s *Session) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.seen)
	clear(s.sizes)
}

// Close implements [store.Backend]. The pool stays open.
func (s *Session) Close() error { return nil }
