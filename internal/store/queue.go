package store

import (
	"slices"

	"github.com/tidwall/btree"
)

// queue holds the writes that are not durable yet, oldest first. Most are never read,
// so only a read brings its index up to date, and only for the bucket that it asks about.
type queue struct {
	writes []Write
	// buckets covers the first sorted of the writes.
	buckets map[string]*queuedBucket
	sorted  int
}

// queuedBucket holds places in the queue: that of each id's newest write, and the later ones that are still to be entered.
type queuedBucket struct {
	newest btree.Map[string, int]
	later  []int
}

// newestIn returns nil if no write is to the bucket.
func (q *queue) newestIn(name string) *btree.Map[string, int] {
	if q.buckets == nil {
		q.buckets = map[string]*queuedBucket{}
	}
	for ; q.sorted < len(q.writes); q.sorted++ {
		bucket := q.buckets[q.writes[q.sorted].Key.Bucket]
		if bucket == nil {
			bucket = &queuedBucket{}
			q.buckets[q.writes[q.sorted].Key.Bucket] = bucket
		}
		bucket.later = append(bucket.later, q.sorted)
	}
	bucket := q.buckets[name]
	if bucket == nil {
		return nil
	}
	for _, place := range bucket.later {
		bucket.newest.Set(q.writes[place].Key.ID, place)
	}
	bucket.later = bucket.later[:0]
	return &bucket.newest
}

func (q *queue) get(key Key) (write Write, found bool) {
	if newest := q.newestIn(key.Bucket); newest != nil {
		if place, found := newest.Get(key.ID); found {
			return q.writes[place], true
		}
	}
	return Write{}, false
}

func (q *queue) scan(bucket string, r Range, limit int) (writes []Write) {
	Walk(q.newestIn(bucket), r, limit, func(_ string, place int) { writes = append(writes, q.writes[place]) })
	return writes
}

// drop removes the oldest writes.
func (q *queue) drop(count int) {
	clear(q.buckets)
	q.writes, q.sorted = slices.Delete(q.writes, 0, count), 0
}
