package dynamodb

import (
	"slices"
	"strconv"

	"formwork/internal/aws/item"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// The bytes that one capacity unit pays for.
const (
	readUnit  = 4 << 10
	writeUnit = 1 << 10
)

// capacity is what a call has consumed of a table and its indexes. It is only told: nothing is throttled.
type capacity struct {
	units map[*index]float64
	// kind is set in a transaction, whose units count twice and are also told under this name.
	kind string
	// collections are the partition keys that were written.
	collections []item.Item
}

func (c *capacity) add(x *index, bytes, unit int, rate float64) {
	if c.units == nil {
		c.units = map[*index]float64{}
	}
	if c.kind != "" && x.name == "" {
		rate = 2
	}
	c.units[x] += rate * float64(max((bytes+unit-1)/unit, 1))
}

func (c *capacity) write(x *index, bytes int) { c.add(x, bytes, writeUnit, 1) }

func (c *capacity) read(x *index, bytes int, isConsistent bool) {
	if isConsistent {
		c.add(x, bytes, readUnit, 1)
	} else {
		c.add(x, bytes, readUnit, 0.5)
	}
}

func wantsCapacity(in value.Value) bool {
	return in.Has("ReturnConsumedCapacity") && in.Get("ReturnConsumedCapacity").Text() != "NONE"
}

// consumed returns a call's ConsumedCapacity, if it has asked for that.
func (t *table) consumed(in value.Value) value.Value {
	if !wantsCapacity(in) {
		return value.Value{}
	}
	show := func(units float64) value.Value {
		number := value.Number(strconv.FormatFloat(units, 'f', -1, 64))
		if t.spent.kind != "" {
			return value.Map(value.Pair("CapacityUnits", number), value.Pair(t.spent.kind, number))
		}
		return toolkit.One("CapacityUnits", number)
	}
	total := t.spent.units[t.primary]
	parts := toolkit.One("Table", show(total))
	for _, x := range t.secondary {
		if units := t.spent.units[x]; units > 0 {
			kind := globalIndexes
			if x.isLocal {
				kind = localIndexes
			}
			total, parts = total+units, parts.With(kind, parts.Get(kind).Or(value.Map()).With(x.name, show(units)))
		}
	}
	shown := show(total).With("TableName", value.String(t.row.ID))
	if in.Get("ReturnConsumedCapacity").Text() == "INDEXES" {
		return shown.Merge(parts)
	}
	return shown
}

// noteCollection remembers the item collection of a key, in a table that has such.
func (t *table) noteCollection(key item.Item) {
	if !slices.ContainsFunc(t.secondary, func(x *index) bool { return x.isLocal }) {
		return
	}
	if collection := key.Pick([]string{t.primary.partition[0].name}); !slices.ContainsFunc(t.spent.collections, collection.Equal) {
		t.spent.collections = append(t.spent.collections, collection)
	}
}

// collectionMetrics lists a call's ItemCollectionMetrics, if it has asked for them. No collection is larger than its table.
func (t *table) collectionMetrics(in value.Value) value.Value {
	if in.Get("ReturnItemCollectionMetrics").Text() != "SIZE" {
		return value.Value{}
	}
	estimate := value.List(value.Int(0), value.Int(t.stateOf(t.primary).Bytes>>30+1))
	return toolkit.NonEmpty(toolkit.Each(t.spent.collections, func(key item.Item) value.Value {
		return value.Map(value.Pair("ItemCollectionKey", key.Show()), value.Pair("SizeEstimateRangeGB", estimate))
	}))
}

// withCosts adds to the answer of a batch or a transaction what it has asked to know of each table.
func (ts *tables) withCosts(in, out value.Value) value.Value {
	metrics := value.Map()
	for _, t := range ts.opened {
		metrics = metrics.With(t.row.ID, t.collectionMetrics(in))
	}
	consumed := toolkit.Each(ts.opened, func(t *table) value.Value { return t.consumed(in) })
	return out.With("ConsumedCapacity", toolkit.NonEmpty(consumed)).With("ItemCollectionMetrics", toolkit.NonEmpty(metrics))
}
