package dynamodb

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"formwork/internal/aws/item"
	"formwork/internal/cloud"
	"formwork/internal/store"
	"formwork/internal/value"
)

const (
	// The id of these jobs is a table's incarnation, and their payload its name.
	fillJob   = "dynamodb/fill"
	expireJob = "dynamodb/expire"
	// The id of this one is a bucket.
	eraseJob = "dynamodb/erase"

	// One transaction of a job takes so many items, or so many bytes, since calls wait for it.
	stintItems = 250
	stintBytes = 1 << 20

	// oldestExpiry is how many years ago a time may be, for DynamoDB to take it for one.
	oldestExpiry = 5
)

func (t *table) schedule(kind string, due time.Time) {
	t.tx.Schedule(cloud.Job{Kind: kind, ID: t.incarnation, Due: due, Payload: value.String(t.row.ID)})
}

// onTable returns a worker that does one transaction's work on a table, if that is still there.
func (s *Service) onTable(work func(*table) error) func(context.Context, cloud.Job) error {
	return func(_ context.Context, job cloud.Job) error {
		return s.cloud.Do(job.Scope, func(tx *cloud.Tx) error {
			_, row, _ := locate(tx, job.Payload.Text())
			t, err := s.open(tx, row)
			if err != nil || t.incarnation != job.ID {
				return err
			}
			return work(t)
		})
	}
}

// stint visits the start of a range of an index, and returns the id of the first entry that it has left, or "".
func (t *table) stint(x *index, within store.Range, visit func(entry item.Item) (bytes int, _ error)) (left string, _ error) {
	items, bytes := 0, 0
	for entry, err := range t.entries(x, within) {
		if err != nil {
			return "", err
		}
		if items++; items > stintItems || bytes > stintBytes {
			return t.id(x, entry), nil
		}
		size, err := visit(entry)
		if bytes += size; err != nil {
			return "", err
		}
	}
	return "", nil
}

// reindex drops the indexes that an update has removed, and begins to fill those that it has added.
func (t *table) reindex(old schema) error {
	if len(t.state.Indexes) == 0 {
		return nil
	}
	for _, x := range old.secondary {
		if !x.isLike(t.named(x.name)) {
			t.eraseIndex(*t.stateOf(x))
			t.state.Indexes = slices.DeleteFunc(t.state.Indexes, func(s indexState) bool { return s.Name == x.name })
		}
	}
	for _, x := range t.secondary {
		if !x.isLike(old.named(x.name)) {
			*t.stateOf(x) = indexState{Name: x.name, Born: cloud.TimeKey(t.tx.Now()), IsFilling: true}
		}
	}
	return t.fill()
}

// fill adds some items to each index that is filling, and leaves the rest to a job.
func (t *table) fill() error {
	for _, x := range t.secondary {
		if !t.stateOf(x).IsFilling {
			continue
		}
		left, err := t.stint(t.primary, store.Range{From: string(t.stateOf(x).Unfilled)}, func(it item.Item) (int, error) {
			t.move(x, nil, x.entry(it))
			return it.Size(), nil
		})
		if err != nil {
			return err
		}
		s := t.stateOf(x)
		if s.IsFilling, s.Unfilled = left != "", []byte(left); s.IsFilling {
			t.schedule(fillJob, time.Time{})
		}
	}
	t.save()
	return nil
}

// awaitExpiry sees that expired items are looked for when an entry's time has come.
func (t *table) awaitExpiry(x *index, entry item.Item) {
	const latest = 1 << 33 // in the year 2242, and so within a time.Duration
	if entry == nil {
		return
	}
	seconds, _ := strconv.ParseFloat(entry.Get(x.sort[0].name).Text, 64)
	now := t.tx.Now()
	if seconds < float64(now.AddDate(-oldestExpiry, 0, 0).Unix()) || seconds > latest {
		return
	}
	// A time that has passed is scheduled again, since the process that would have seen to it may have ended.
	if due, next := int64(math.Ceil(seconds)), t.state.NextExpiry; due < next || next <= now.Unix() {
		t.state.NextExpiry = min(due, cmp.Or(next, due))
		t.schedule(expireJob, time.Unix(t.state.NextExpiry, 0))
	}
}

// expire deletes some items whose time has come, and awaits the next.
func (t *table) expire() error {
	defer t.save()
	x, now := t.named(expiryIndex), t.tx.Now()
	if t.state.NextExpiry = 0; x == nil {
		return nil
	}
	at := func(when time.Time) string {
		return x.position(item.Item{{Name: x.sort[0].name, Value: item.Int(when.Unix())}})
	}
	expired := store.Range{From: at(now.AddDate(-oldestExpiry, 0, 0)), To: store.Prefix(at(now)).To}
	left, err := t.stint(x, expired, func(entry item.Item) (int, error) {
		it, err := t.get(entry)
		t.write(change{before: it, isExpiry: true})
		return it.Size(), err
	})
	if err != nil {
		return err
	}
	if left == "" {
		left = expired.To
	}
	for next, err := range t.entries(x, store.Range{From: left}) {
		t.awaitExpiry(x, next)
		return err
	}
	return nil
}

// discard lets go of a deleted table's items.
func (t *table) discard() {
	if len(t.state.Indexes) == 0 {
		return
	}
	for _, x := range t.state.Indexes {
		t.eraseIndex(x)
	}
	t.tx.Unschedule(expireJob, t.incarnation)
	t.tx.Append(store.Delete(t.stateKey()))
}

func (t *table) eraseIndex(x indexState) {
	if x.Items > 0 {
		t.tx.Schedule(cloud.Job{Kind: eraseJob, ID: t.bucketOf(x)})
	}
}

func (s *Service) erase(ctx context.Context, job cloud.Job) error {
	return s.eraseRange(ctx, job.ID, store.Range{})
}

// eraseRange deletes records that nothing writes any more, so it needs no transaction.
func (s *Service) eraseRange(ctx context.Context, bucket string, within store.Range) error {
	const perCommit = 2000
	records, erased := s.cloud.Store(), 0
	for stored, err := range records.Scan(bucket, within) {
		if erased++; err == nil && erased%perCommit == 0 {
			err = records.Sync()
		}
		if err != nil || ctx.Err() != nil {
			return err
		}
		records.Append(store.Delete(stored.Key))
	}
	return nil
}
