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
	// it; zero means that there was none. sizes counts the records of each span that it has scanned.
	seen  map[store.Key]int64
	sizes map[span]int64
}

// span is a range of a bucket. It has no end if to is "".
type span struct{ bucket, from, to string }

// inSpan is the condition for the records of the span whose parts are the first three parameters.
const inSpan = `bucket = $1 AND id >= $2 AND ($3::bytea = '' OR id < $3)`

// NewSession begins a session. If also is not nil, it runs in each commit's
// transaction, so that a job is queued together with the records that call for it.
func NewSession(pool *pgxpool.Pool, also func(ctx context.Context, tx pgx.Tx, writes []store.Write) error) *Session {
	return &Session{pool: pool, also: also, seen: map[store.Key]int64{}, sizes: map[span]int64{}}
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
func (s *Session) Get(key store.Key) (store.Write, error) {
	ctx, end := s.begin()
	defer end()
	var record []byte
	var version int64
	err := s.pool.QueryRow(ctx, `SELECT record, version FROM formwork_records WHERE bucket = $1 AND id = $2`,
		[]byte(key.Bucket), []byte(key.ID)).Scan(&record, &version)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return store.Write{}, err
	}
	if s.saw(key, version); err != nil {
		return store.Delete(key), nil
	}
	return store.Put(key, store.Encoded(record)), nil
}

// Scan implements [store.Backend].
func (s *Session) Scan(bucket string, r store.Range, limit int) (writes []store.Write, err error) {
	ctx, end := s.begin()
	defer end()
	order := "ASC"
	if r.Backward {
		order = "DESC"
	}
	var id, record []byte
	var version int64
	rows, _ := s.pool.Query(ctx, `SELECT id, record, version FROM formwork_records WHERE `+inSpan+` ORDER BY id `+order+` LIMIT $4`,
		[]byte(bucket), []byte(r.From), []byte(r.To), limit) // the rows hold its error
	_, err = pgx.ForEachRow(rows, []any{&id, &record, &version}, func() error {
		key := store.Key{Bucket: bucket, ID: string(id)}
		writes = append(writes, store.Put(key, store.Encoded(record)))
		s.saw(key, version)
		return nil
	})
	read := span{bucket, r.From, r.To}
	if len(writes) == limit && r.Backward {
		read.from = string(id)
	} else if len(writes) == limit {
		read.to = store.Successor(string(id))
	}
	if _, before := s.sizes[read]; !before && err == nil {
		s.sizes[read] = int64(len(writes))
	}
	return writes, err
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
	for read := range s.sizes {
		batch.Queue(`SELECT count(*) FROM formwork_records WHERE `+inSpan, []byte(read.bucket), []byte(read.from), []byte(read.to)).QueryRow(into(sizes, read))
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
	var buckets, ids, scanned, starts, ends [][]byte
	var versions, sizes []int64
	for key, version := range s.seen {
		buckets, ids, versions = append(buckets, []byte(key.Bucket)), append(ids, []byte(key.ID)), append(versions, version)
	}
	for read, size := range s.sizes {
		scanned, sizes = append(scanned, []byte(read.bucket)), append(sizes, size)
		starts, ends = append(starts, []byte(read.from)), append(ends, []byte(read.to))
	}
	var changed bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (
			SELECT FROM unnest($1::bytea[], $2::bytea[], $3::bigint[]) AS seen (bucket, id, version)
			LEFT JOIN formwork_records AS stored USING (bucket, id) WHERE coalesce(stored.version, 0) <> seen.version
		) OR EXISTS (
			SELECT FROM unnest($4::bytea[], $5::bytea[], $6::bytea[], $7::bigint[]) AS span (bucket, low, high, size)
			WHERE size <> (SELECT count(*) FROM formwork_records WHERE bucket = span.bucket AND id >= low AND (high = '' OR id < high)))`,
		buckets, ids, versions, scanned, starts, ends, sizes).Scan(&changed)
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
