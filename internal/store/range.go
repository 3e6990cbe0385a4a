package store

import (
	"math"

	"github.com/tidwall/btree"
)

// Range is the ids from From up to, but without, To, in the order of their bytes. The zero Range is a whole bucket.
type Range struct {
	From string
	// To is "" if the range has no end.
	To string
	// Backward has the range read from its end.
	Backward bool
}

// Unlimited is the limit of a scan that reads its whole range.
const Unlimited = math.MaxInt

// Successor returns the first id after one.
func Successor(id string) string { return id + "\x00" }

// Prefix returns the range of the ids that begin with a text.
func Prefix(prefix string) Range {
	for last := len(prefix) - 1; last >= 0; last-- {
		if prefix[last] < math.MaxUint8 {
			return Range{From: prefix, To: prefix[:last] + string([]byte{prefix[last] + 1})}
		}
	}
	return Range{From: prefix}
}

// Holds reports whether an id is in the range.
func (r Range) Holds(id string) bool { return r.From <= id && (r.To == "" || id < r.To) }

// After returns what is left of the range once it has been read as far as an id.
func (r Range) After(id string) Range {
	switch {
	case !r.Backward:
		r.From = max(r.From, Successor(id))
	case id == "":
		r.From, r.To = Successor(id), Successor(id) // nothing is left, and To cannot be ""
	case r.To == "" || id < r.To:
		r.To = id
	}
	return r
}

// Walk visits, in the range's direction, at most limit of a tree's items.
func Walk[V any](tree *btree.Map[string, V], r Range, limit int, visit func(id string, item V)) {
	if tree == nil {
		return
	}
	step := func(id string, item V) bool {
		if r.Backward && r.To != "" && id == r.To {
			return true
		}
		if limit--; limit < 0 || !r.Holds(id) {
			return false
		}
		visit(id, item)
		return true
	}
	switch {
	case !r.Backward:
		tree.Ascend(r.From, step)
	case r.To == "":
		tree.Reverse(step)
	default:
		tree.Descend(r.To, step)
	}
}

// Overlay merges two scans of a range, each with the same limit, into one. Of two writes with one id, the newer counts.
func Overlay(older, newer []Write, r Range, limit int) []Write {
	if len(newer) == 0 {
		return older
	}
	merged := make([]Write, 0, min(len(older)+len(newer), limit))
	for len(merged) < limit && len(older)+len(newer) > 0 {
		switch {
		case len(older) > 0 && len(newer) > 0 && older[0].Key.ID == newer[0].Key.ID:
			older = older[1:]
		case len(newer) == 0 || len(older) > 0 && (older[0].Key.ID < newer[0].Key.ID) != r.Backward:
			merged, older = append(merged, older[0]), older[1:]
		default:
			merged, newer = append(merged, newer[0]), newer[1:]
		}
	}
	return merged
}
