package dynamodb

import (
	"encoding/binary"
	"math"
	"slices"

	"formwork/internal/aws/item"
	"formwork/internal/aws/itemexpr"
	"formwork/internal/store"
	"formwork/internal/value"
)

const errKeyCondition item.Invalid = "Query key condition not supported"

// keyRange returns the ids of the entries that a key condition selects.
func (x *index) keyRange(tests map[string]itemexpr.KeyTest) (store.Range, error) {
	if err := x.checkTests(tests); err != nil {
		return store.Range{}, err
	}
	var partition item.Item
	for _, part := range x.partition {
		partition = partition.Set(part.name, tests[part.name].Values[0])
	}
	prefix := x.position(partition)[:digestSize]
	for _, part := range x.sort[:len(tests)-len(x.partition)] {
		test := tests[part.name]
		if test.Operator != itemexpr.Equal {
			return sortRange(prefix, test), nil
		}
		prefix += test.Values[0].Key()
	}
	return store.Prefix(prefix), nil
}

// checkTests wants equality for the partition key and for the start of the sort key. Only the last test may be another.
func (x *index) checkTests(tests map[string]itemexpr.KeyTest) error {
	parts := x.parts()
	for i, part := range parts[:min(max(len(tests), len(x.partition)), len(parts))] {
		test, isTested := tests[part.name]
		switch {
		case !isTested:
			return item.Invalidf("Query condition missed key schema element: %s", part.name)
		case test.Operator != itemexpr.Equal && (i < len(x.partition) || i < len(tests)-1):
			return errKeyCondition
		case slices.ContainsFunc(test.Values, func(v item.Value) bool { return v.Type != part.kind }):
			return item.BadParameter("Condition parameter type does not match schema type")
		}
		for _, v := range test.Values {
			if err := x.checkKey(item.Item{{Name: part.name, Value: v}}); err != nil {
				return err
			}
		}
	}
	if len(tests) > len(parts) {
		return errKeyCondition
	}
	return nil
}

func sortRange(prefix string, test itemexpr.KeyTest) store.Range {
	within, equal := store.Prefix(prefix), store.Prefix(prefix+test.Values[0].Key())
	switch test.Operator {
	case itemexpr.Less:
		within.To = equal.From
	case itemexpr.LessOrEqual:
		within.To = equal.To
	case itemexpr.Greater:
		within.From = equal.To
	case itemexpr.GreaterOrEqual:
		within.From = equal.From
	case itemexpr.Between:
		within = store.Range{From: equal.From, To: store.Prefix(prefix + test.Values[1].Key()).To}
	case itemexpr.BeginsWith:
		within = store.Prefix(prefix + test.Values[0].KeyPrefix())
	}
	return within
}

// segmentRange returns the ids that a scan reads. They begin with a digest, so equal ranges get about as many partitions.
func segmentRange(in value.Value) (within store.Range, _ error) {
	segment, total := in.Get("Segment").IntOr(0), in.Get("TotalSegments").IntOr(1)
	switch {
	case in.Has("Segment") && !in.Has("TotalSegments"):
		return within, item.Invalid("The TotalSegments parameter is required but was not present in the request when Segment parameter is present")
	case in.Has("TotalSegments") && !in.Has("Segment"):
		return within, item.Invalid("The Segment parameter is required but was not present in the request when parameter TotalSegments is present")
	case segment >= total:
		return within, item.Invalidf("The Segment parameter is zero-based and must be less than parameter TotalSegments: "+
			"Segment: %d is not less than TotalSegments: %d", segment, total)
	}
	start := func(segment int) string {
		return string(binary.BigEndian.AppendUint64(nil, math.MaxUint64/uint64(total)*uint64(segment)))
	}
	if within.From = start(segment); segment+1 < total {
		within.To = start(segment + 1)
	}
	return within, nil
}
