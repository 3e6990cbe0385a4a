package catalog

import (
	"slices"
	"strconv"
	"strings"

	"formwork/internal/value"
)

// Drift returns where a live resource differs from what its template set. Before
// is the expected side. Properties that the template leaves out cannot drift, but
// additions to a list or to a free-form map that it does set are drift.
func (t *Type) Drift(expected, actual value.Value) []value.Difference {
	tidy := func(v value.Value) value.Value { return t.Readable(t.WithoutTags(t.Normalize(v), IsSystemTag)) }
	return t.root.drift(nil, nil, tidy(expected), tidy(actual))
}

func (s *shape) drift(found []value.Difference, path value.Path, expected, actual value.Value) []value.Difference {
	if value.Equal(expected, actual) || expected.IsUnknown() || strings.Contains(expected.Text(), "{{resolve:") {
		return found
	}
	expected, actual = decoded(expected), decoded(actual)
	switch {
	case actual.IsAbsent() && (isEmpty(expected) || s != nil && value.Equal(expected, s.fallback)):
	case expected.IsMap() && actual.IsMap():
		for _, entry := range expected.Entries() {
			found = s.child(entry.Key).drift(found, path.Child(entry.Key), entry.Value, actual.Get(entry.Key))
		}
		for _, entry := range actual.Entries() {
			declared := len(path) == 0 || s != nil && s.properties[entry.Key] != nil
			if !declared && !expected.Has(entry.Key) {
				found = append(found, value.Difference{Path: path.Child(entry.Key), After: entry.Value})
			}
		}
	case expected.IsList() && actual.IsList():
		found = s.driftItems(found, path, expected.Items(), actual.Items())
	case !sameNumber(s, expected, actual):
		found = append(found, value.Difference{Path: path, Before: expected, After: actual})
	}
	return found
}

// driftItems pairs equal items wherever they stand, unless order matters, and the rest in order.
func (s *shape) driftItems(found []value.Difference, path value.Path, expected, actual []value.Value) []value.Difference {
	var items *shape
	if s != nil {
		items = s.items
	}
	spare := slices.Clone(actual)
	var unmatched []int
	for i, item := range expected {
		match := -1
		if s == nil || !s.ordered {
			match = slices.IndexFunc(spare, func(live value.Value) bool { return items.drift(nil, path, item, live) == nil })
		}
		if match < 0 {
			unmatched = append(unmatched, i)
		} else {
			spare = slices.Delete(spare, match, match+1)
		}
	}
	for _, i := range unmatched {
		var live value.Value
		if len(spare) > 0 {
			live, spare = spare[0], spare[1:]
		}
		found = items.drift(found, path.Child(strconv.Itoa(i)), expected[i], live)
	}
	for i, live := range spare {
		found = append(found, value.Difference{Path: path.Child(strconv.Itoa(len(expected) + i)), After: live})
	}
	return found
}

// decoded returns the map that a text holds as JSON, or else v.
func decoded(v value.Value) value.Value {
	if strings.HasPrefix(strings.TrimSpace(v.Text()), "{") {
		if parsed, err := value.ParseJSON(v.Text()); err == nil {
			return parsed.DerivedFrom(v)
		}
	}
	return v
}

func isEmpty(v value.Value) bool { return v.Len() == 0 && v.Text() == "" }

func sameNumber(s *shape, a, b value.Value) bool {
	x, errA := strconv.ParseFloat(a.Text(), 64)
	y, errB := strconv.ParseFloat(b.Text(), 64)
	return s != nil && s.kinds&number != 0 && errA == nil && errB == nil && x == y
}
