package dynamodb

import (
	"cmp"
	"context"
	"math"
	"slices"

	"formwork/internal/aws/item"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/store"
	"formwork/internal/value"
)

const maxPage = 1 << 20

// search is a Query or a Scan.
type search struct {
	expressions
	in     value.Value
	table  *table
	index  *index
	within store.Range
	// selected is the request's Select, or its default.
	selected string
}

func (s *Service) serveSearches(api *wire.Service) {
	for operation, bound := range map[string]func(*search) error{"Query": (*search).boundQuery, "Scan": (*search).boundScan} {
		wire.Handle(api, operation, func(_ context.Context, call *wire.Call, in value.Value) (value.Value, error) {
			q, err := s.parseSearch(call, in)
			for _, step := range []func(*search) error{(*search).chooseIndex, (*search).checkSelect, bound, (*search).resume} {
				if err == nil {
					err = step(q)
				}
			}
			if err != nil {
				return value.Value{}, asRefusal(err)
			}
			return q.page()
		})
	}
}

// parseSearch holds the cloud's lock only to find the table. As on AWS, a page is no snapshot.
func (s *Service) parseSearch(call *wire.Call, in value.Value) (q *search, err error) {
	q = &search{in: in}
	if q.expressions, err = parseExpressions(in); err == nil {
		q.table, err = cloud.Get(s.cloud, call.Scope, func(tx *cloud.Tx) (*table, error) { return s.tables(tx).find(in.Get("TableName")) })
	}
	return q, err
}

func (q *search) chooseIndex() error {
	name := q.in.Get("IndexName").Text()
	if q.index = q.table.primary; name == "" {
		return nil
	}
	switch q.index = q.table.named(name); {
	case q.index == nil || name == expiryIndex:
		return item.Invalidf("The table does not have the specified index: %s", name)
	case q.table.stateOf(q.index).IsFilling:
		return item.Invalidf("Cannot read from backfilling global secondary index: %s", name)
	case !q.index.isLocal && q.in.Get("ConsistentRead").IsTrue():
		return item.Invalid("Consistent reads are not supported on global secondary indexes")
	}
	return nil
}

func (q *search) checkSelect() error {
	const specific, projected, all = "SPECIFIC_ATTRIBUTES", "ALL_PROJECTED_ATTRIBUTES", "ALL_ATTRIBUTES"
	q.selected = q.in.Get("Select").Text()
	switch x := q.index; {
	case q.projection != nil && cmp.Or(q.selected, specific) != specific:
		return item.Invalidf("Cannot specify the ProjectionExpression when choosing to get %s", q.selected)
	case q.projection == nil && q.selected == specific:
		return item.Invalid("Must specify the AttributesToGet or ProjectionExpression when choosing to get " + specific)
	case q.selected == projected && x.name == "":
		return item.Invalid(projected + " can be used only when Querying using an IndexName")
	case q.selected == all && x.projected != nil && !x.isLocal:
		return item.BadParameter("Select type %s is not supported for global secondary index %s because its projection type is not ALL", all, x.name)
	}
	return nil
}

func (q *search) boundQuery() (err error) {
	if q.keys == nil {
		return item.Invalid("Either the KeyConditions or KeyConditionExpression parameter must be specified in the request.")
	}
	for _, part := range q.index.parts() {
		if q.filter.Names(part.name) {
			return item.Invalidf("Filter Expression can only contain non-primary key attributes: Primary key attribute: %s", part.name)
		}
	}
	q.within, err = q.index.keyRange(q.keys)
	q.within.Backward = !q.in.Get("ScanIndexForward").Or(value.Bool(true)).IsTrue()
	return err
}

func (q *search) boundScan() (err error) {
	q.within, err = segmentRange(q.in)
	return err
}

// resume narrows the range to what follows the request's ExclusiveStartKey.
func (q *search) resume() error {
	if !q.in.Has("ExclusiveStartKey") {
		return nil
	}
	key, err := q.table.parseKey(q.index, q.in.Get("ExclusiveStartKey"))
	if err != nil {
		return item.Invalidf("The provided starting key is invalid: %v", err)
	}
	switch id := q.table.id(q.index, key); {
	case q.within.Holds(id):
		q.within = q.within.After(id)
		return nil
	case q.keys == nil:
		return item.Invalid("The provided starting key is invalid: Invalid ExclusiveStartKey. Please use ExclusiveStartKey with correct Segment.")
	}
	return item.Invalid("The provided starting key is outside query boundaries based on provided conditions")
}

// fetches reports whether a local index lacks attributes that are asked for, which then come from the table.
func (q *search) fetches() bool {
	x := q.index
	return x.isLocal && x.projected != nil &&
		(q.selected == "ALL_ATTRIBUTES" || slices.ContainsFunc(q.attributes, func(name string) bool { return !slices.Contains(x.projected, name) }))
}

func (q *search) page() (value.Value, error) {
	t, limit, fetches, isConsistent := q.table, q.in.Get("Limit").IntOr(math.MaxInt), q.fetches(), q.in.Get("ConsistentRead").IsTrue()
	var items []value.Value
	var last item.Item
	count, scanned, bytes, fetched := 0, 0, 0, 0
	for entry, err := range t.entries(q.index, q.within) {
		it := entry
		if err == nil && fetches {
			it, err = t.get(entry)
			fetched += it.Size()
			t.spent.read(t.primary, it.Size(), isConsistent)
		}
		if err != nil {
			return value.Value{}, err
		}
		if it != nil && q.filter.Holds(it) {
			if count++; q.selected != "COUNT" {
				items = append(items, q.shown(entry, it).Show())
			}
		}
		if scanned, bytes = scanned+1, bytes+entry.Size(); scanned == limit || bytes+fetched >= maxPage {
			last = entry.Pick(q.index.keys)
			break
		}
	}
	t.spent.read(q.index, bytes, isConsistent)
	out := value.Map(value.Pair("Items", value.List(items...)), value.Pair("Count", value.Int(count)), value.Pair("ScannedCount", value.Int(scanned)),
		value.Pair("LastEvaluatedKey", last.Show()), value.Pair("ConsumedCapacity", t.consumed(q.in)))
	if q.selected == "COUNT" {
		return out.Without("Items"), nil
	}
	return out, nil
}

// shown returns what an answer holds of an index's entry, given the item that was read for it.
func (q *search) shown(entry, it item.Item) item.Item {
	if q.projection == nil && q.selected != "ALL_ATTRIBUTES" {
		return entry
	}
	return q.projection.Apply(it)
}
