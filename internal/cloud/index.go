package cloud

import (
	"slices"
	"sort"

	"github.com/tidwall/btree"

	"formwork/internal/store"
)

// beyond comes after every position in an index, since those are text.
const beyond = "\xff"

// index puts a table's rows in order. A row has a position under each of its keys.
//
// An index starts in memory, made from all the rows. Once it is large it is saved, and from then
// on it is written with the rows, and only the stretches that are asked for are read.
type index struct {
	name   Index
	table  *table
	keys   func(*Row) []string
	bucket string

	isSaved, isUsed bool
	// ids maps positions to the ids of rows. It has all that lie in a known stretch, and perhaps others.
	ids btree.Map[string, string]
	// known maps the start of each stretch to its end. No two touch.
	known btree.Map[string, string]
}

// isPrimary reports whether the positions are the ids, by which the store orders the rows themselves.
func (x *index) isPrimary() bool { return x.name == ByID }

func (x *index) position(key string, row *Row) string {
	if x.isPrimary() {
		return row.ID
	}
	return Position(key, *row)
}

func (x *index) keysOf(row *Row) []string {
	if row == nil {
		return nil
	}
	return x.keys(row)
}

// lost returns the positions that a row has and another form of it lacks. Either may be nil.
func (x *index) lost(row, other *Row, keys, otherKeys []string) (positions []string) {
	isSameAge := row != nil && other != nil && row.Created.Equal(other.Created)
	for _, key := range keys {
		if !isSameAge || !slices.Contains(otherKeys, key) {
			positions = append(positions, x.position(key, row))
		}
	}
	return positions
}

// difference returns the positions that a change of a row takes away, and those that it adds.
func (x *index) difference(old, row *Row) (left, taken []string) {
	before, after := x.keysOf(old), x.keysOf(row)
	return x.lost(old, row, before, after), x.lost(row, old, after, before)
}

// move follows a change of a row, and adds to writes what the store must be told.
func (x *index) move(old, row *Row, writes []store.Write) []store.Write {
	left, taken := x.difference(old, row)
	isWritten := x.isSaved && !x.isPrimary()
	for _, position := range left {
		if x.ids.Delete(position); isWritten {
			writes = append(writes, store.Delete(store.Key{Bucket: x.bucket, ID: position}))
		}
	}
	for _, position := range taken {
		if x.ids.Set(position, row.ID); isWritten {
			writes = append(writes, store.Put(store.Key{Bucket: x.bucket, ID: position}, row.ID))
		}
	}
	return writes
}

// stretchAt returns the known stretch that holds a position or ends at it, or else the empty one there.
func (x *index) stretchAt(position string) (start, end string) {
	start, end = position, position
	x.known.Descend(position, func(from, to string) bool {
		if to >= position {
			start, end = from, to
		}
		return false
	})
	return start, end
}

// learn makes sure that the start of a range is in a known stretch, and returns the end of that. It reads at most limit records.
func (x *index) learn(records *store.Store, gap store.Range, limit int) (string, error) {
	start, end := x.stretchAt(gap.From)
	if end > gap.From {
		return end, nil
	}
	x.known.Ascend(store.Successor(gap.From), func(next, _ string) bool {
		gap.To = min(gap.To, next)
		return false
	})
	end = gap.To
	for write, err := range records.Scan(x.bucket, gap) {
		if err == nil {
			err = x.enter(write)
		}
		if err != nil {
			return "", err
		}
		if limit--; limit == 0 {
			end = store.Successor(write.Key.ID)
			break
		}
	}
	if further, touches := x.known.Delete(end); touches {
		end = further
	}
	x.known.Set(start, end)
	return end, nil
}

// enter notes a stored position, unless the transaction that is under way has moved its row.
func (x *index) enter(write store.Write) (err error) {
	position, id := write.Key.ID, write.Key.ID
	if !x.isPrimary() {
		id, err = store.Decode[string](write)
	}
	row, isCached := x.table.rows[id]
	if !isCached && !x.table.listed && x.isPrimary() {
		if row, err = store.Share[*Row](write); err == nil {
			x.table.rows[id] = row
		}
	}
	isThere := func(key string) bool { return x.position(key, row) == position }
	if err == nil && (!isCached && !x.table.listed || slices.ContainsFunc(x.keysOf(row), isThere)) {
		x.ids.Set(position, id)
	}
	return err
}

// first returns the first position of a range, and its row's id. The position is "" if there is none.
func (x *index) first(records *store.Store, from, to string) (position, id string, err error) {
	const readAhead = 16
	for end := ""; from < to && position == "" && err == nil; from = end {
		end, err = x.learn(records, store.Range{From: from, To: beyond}, readAhead)
		x.ids.Ascend(from, func(found, foundID string) bool {
			if found < min(end, to) {
				position, id = found, foundID
			}
			return false
		})
	}
	return position, id, err
}

func (x *index) count(records *store.Store, from, to string) (_ int, err error) {
	for next := from; next < to && err == nil; {
		next, err = x.learn(records, store.Range{From: next, To: to}, store.Unlimited)
	}
	rank := func(position string) int {
		return sort.Search(x.ids.Len(), func(i int) bool {
			found, _, _ := x.ids.GetAt(i)
			return found >= position
		})
	}
	return max(rank(to)-rank(from), 0), err
}
