package toolkit

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"formwork/internal/cloud"
	"formwork/internal/value"
)

// Listing describes a Describe call. It lists rows oldest first.
type Listing struct {
	Operation, Type string
	// Also and Keep are as in a [Query].
	Also string
	Keep func(cloud.Row) bool
	// Rows returns the rows, if they are not the table's.
	Rows func(tx *cloud.Tx) []cloud.Row
	// Show returns a row in the API's shape.
	Show func(tx *cloud.Tx, row cloud.Row) value.Value
	// Result is the output's list, and Wrap what it holds of each shown row, if not the row itself.
	Result string
	Wrap   func(tx *cloud.Tx, shown value.Value) value.Value
	// Select maps the members that name rows to paths in the shown row. Each name
	// must match one, or else the call fails as Missing says. Narrow is the same,
	// but for members that may match nothing.
	Select, Narrow Fields
	Missing        func(name string) error
	Filters        Filters
	// FiltersIn is the member that holds the filters, if not Filters.
	FiltersIn string
	// AnyCase says that the service keeps names in lower case, and takes them in any.
	AnyCase bool
	// Unpaged marks a call that has no members for paging.
	Unpaged bool
}

// List registers a Describe call.
func (a API) List(l Listing) {
	members, filters := l.Select.Members(l.Narrow.Members()...), cmp.Or(l.FiltersIn, "Filters")
	if l.Filters != nil {
		members = append(members, filters)
	}
	if !l.Unpaged {
		members = append(members, a.Paging.Size, a.Paging.Token)
	}
	a.Serve(l.Operation, members, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		tests, err := l.Filters.Tests(in.Get(filters))
		if err != nil {
			return value.Value{}, err
		}
		return a.Answer(tx, l, in, tests...)
	})
}

// Answer returns a page of the rows that a call names and that pass some tests.
// It is for a handler that learns from its input what to list.
func (a API) Answer(tx *cloud.Tx, l Listing, in value.Value, tests ...Test) (value.Value, error) {
	rows, isAll := l.candidates(tx, in)
	if err := l.checkSelected(tx, in, rows); err != nil {
		return value.Value{}, err
	}
	for _, field := range l.Select.Plus(l.Narrow) {
		if names := l.names(in, field); len(names) > 0 {
			tests = append(tests, hasAny(field.Property, names...))
		}
	}
	passes := func(row cloud.Row) bool { return l.keeps(row) && (tests == nil || Passes(l.Show(tx, row), tests)) }
	token, size := in.Get(a.Paging.Token).Text(), in.Get(a.Paging.Size).IntOr(0)
	if size <= 0 {
		size = math.MaxInt
	}
	var next string
	var err error
	if isAll {
		rows, next, err = Page(slices.DeleteFunc(rows, func(row cloud.Row) bool { return !passes(row) }), ByAge, token, size)
	} else {
		rows, next, err = Query{Type: l.Type, Also: l.Also, OldestFirst: true, Keep: passes}.Page(tx, token, size)
	}
	return One(a.Paging.Next, Text(next)).With(l.Result, Each(rows, func(row cloud.Row) value.Value {
		if l.Wrap != nil {
			return l.Wrap(tx, l.Show(tx, row))
		}
		return l.Show(tx, row)
	})), err
}

func (l Listing) keeps(row cloud.Row) bool { return l.Keep == nil || l.Keep(row) }

// candidates returns all the rows that a call may be about, unless it selects none and the table can be paged.
func (l Listing) candidates(tx *cloud.Tx, in value.Value) (rows []cloud.Row, isAll bool) {
	if l.Rows != nil {
		return l.Rows(tx), true
	}
	selecting := slices.DeleteFunc(l.Select.Plus(l.Narrow), func(field Field) bool { return len(l.names(in, field)) == 0 })
	if len(selecting) == 1 {
		if rows, isAll = l.identified(tx, selecting[0], l.names(in, selecting[0])); isAll {
			return rows, true
		}
	}
	if !slices.ContainsFunc(l.Select, func(field Field) bool { return len(l.names(in, field)) > 0 }) {
		return nil, false
	}
	for _, typeName := range append(cloud.Keyed(l.Also), l.Type) {
		rows = append(rows, tx.Where(typeName, l.keeps)...)
	}
	return rows, true
}

// identified returns the rows of some names, if those are all ids, as they mostly are.
func (l Listing) identified(tx *cloud.Tx, field Field, names []string) (rows []cloud.Row, areIDs bool) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		row := tx.Get(l.Type, name)
		if !row.Exists() && l.Also != "" {
			row = tx.Get(l.Also, name)
		}
		if !row.Exists() || !l.keeps(row) || !hasAny(field.Property, name)(l.Show(tx, row)) {
			return nil, false
		}
		rows = append(rows, row)
	}
	return rows, true
}

// names returns what an input has in a member that names rows.
func (l Listing) names(in value.Value, field Field) []string {
	names := Pluck(in, field.Member...)
	if l.AnyCase {
		for i, name := range names {
			names[i] = strings.ToLower(name)
		}
	}
	return names
}

// checkSelected refuses the first selected name that no row has.
func (l Listing) checkSelected(tx *cloud.Tx, in value.Value, rows []cloud.Row) error {
	for _, field := range l.Select {
		names, found := l.names(in, field), map[string]bool{}
		for i := 0; i < len(rows) && len(names) > 0; i++ {
			for _, name := range Pluck(l.Show(tx, rows[i]), field.Property...) {
				found[name] = true
			}
		}
		for _, name := range names {
			if found[name] {
				continue
			}
			if l.Missing != nil {
				return l.Missing(name)
			}
			return tx.Missing(l.Type, name)
		}
	}
	return nil
}

func hasAny(path Path, names ...string) Test {
	return func(shown value.Value) bool {
		return slices.ContainsFunc(Pluck(shown, path...), func(text string) bool { return slices.Contains(names, text) })
	}
}
