package sqlite

import (
	"hash/maphash"

	"formwork/internal/store"
)

// missesBeforeFilter spares a short command the scan of every key.
const missesBeforeFilter = 128

// keyFilter is a Bloom filter of the table's keys and buckets. Each new resource asks
// whether its name is taken, and SQLite takes longer to say no than the rest of its creation.
type keyFilter struct {
	seed maphash.Seed
	bits []uint64
}

func newKeyFilter() *keyFilter {
	const words = 1 << 17 // a megabyte, which is wrong once in twenty at a million keys
	return &keyFilter{maphash.MakeSeed(), make([]uint64, words)}
}

// place gives a key two bits in one word, so that a test touches one cache line.
func (f *keyFilter) place(key store.Key) (word *uint64, mask uint64) {
	hash := maphash.Comparable(f.seed, key)
	return &f.bits[(hash>>12)%uint64(len(f.bits))], 1<<(hash%64) | 1<<((hash>>6)%64)
}

func (f *keyFilter) mayHold(key store.Key) bool {
	word, mask := f.place(key)
	return *word&mask == mask
}

func (f *keyFilter) add(key store.Key) {
	for _, key := range []store.Key{key, {Bucket: key.Bucket}} {
		word, mask := f.place(key)
		*word |= mask
	}
}

func (f *keyFilter) addLog(log *commitLog) {
	for bucket, records := range log.index {
		for id, at := range records.Scan {
			if at.size > 0 {
				f.add(store.Key{Bucket: bucket, ID: id})
			}
		}
	}
}
