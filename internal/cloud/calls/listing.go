package calls

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/cloud"
	"formwork/internal/value"
)

// Listing describes a Describe call.
type Listing struct {
	Operation, Type string
	// Rows returns the rows, oldest first, if they are not just those of Type.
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
	// Filters maps the names of filters to paths in the shown row. With a tag-key
	// filter, tag:KEY works too.
	Filters Fields
	// FiltersIn is the member that holds the filters, if not Filters.
	FiltersIn string
	// AnyCase says that the service keeps names in lower case, and takes them in any.
	AnyCase bool
	// Unpaged marks a call that has no members for paging.
	Unpaged bool
}

// List registers a Describe call.
func (a API) List(l Listing) {
	fields := l.Select + " " + l.Narrow
	filters := cmp.Or(l.FiltersIn, "Filters")
	if l.Filters != "" {
		fields += Fields(" " + filters)
	}
	if !l.Unpaged {
		fields += Fields(" " + a.Paging[0] + " " + a.Paging[1])
	}
	a.Serve(l.Operation, fields, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		tests, err := l.Filters.Tests(in.Get(filters))
		if err != nil {
			return value.Value{}, err
		}
		return a.Page(tx, l, in, tests...)
	})
}

func (l Listing) rows(tx *cloud.Tx) []cloud.Row {
	if l.Rows != nil {
		return l.Rows(tx)
	}
	return tx.List(l.Type)
}

// Test says whether a shown row belongs in an answer.
type Test func(shown value.Value) bool

// Passes reports whether a shown row passes every test.
func Passes(shown value.Value, tests []Test) bool {
	return !slices.ContainsFunc(tests, func(test Test) bool { return !test(shown) })
}

func (l Listing) named(tx *cloud.Tx, in value.Value, shown []value.Value) (tests []Test, err error) {
	(l.Select + " " + l.Narrow).each(func(member, path []string) {
		among := func(names ...string) Test {
			return func(row value.Value) bool {
				return slices.ContainsFunc(Pluck(row, strings.Join(path, ".")), func(text string) bool { return slices.Contains(names, text) })
			}
		}
		names := Pluck(in, strings.Join(member, "."))
		for i := range names {
			if l.AnyCase {
				names[i] = strings.ToLower(names[i])
			}
		}
		if len(names) > 0 {
			tests = append(tests, among(names...))
		}
		for _, name := range names {
			if err != nil || !slices.Contains(l.Select.Members(), member[0]) || slices.ContainsFunc(shown, among(name)) {
				continue
			}
			if err = tx.Missing(l.Type, name); l.Missing != nil {
				err = l.Missing(name)
			}
		}
	})
	return tests, err
}

// Page answers a call with the rows that it names and that pass some tests. Its
// token is a time of creation, so deleting rows does not shift a page.
func (a API) Page(tx *cloud.Tx, l Listing, in value.Value, tests ...Test) (value.Value, error) {
	rows := l.rows(tx)
	shown := Each(rows, func(row cloud.Row) value.Value { return l.Show(tx, row) }).Items()
	named, err := l.named(tx, in, shown)
	if err != nil {
		return value.Value{}, err
	}
	tests = append(tests, named...)
	token, size := in.Get(a.Paging[1]).Text(), in.Get(a.Paging[0]).IntOr(0)
	from, err := strconv.ParseInt(token, 36, 64)
	if token != "" && err != nil {
		return value.Value{}, cloud.Refuse("InvalidNextToken", "The token '%s' is invalid.", token)
	}
	var page []value.Value
	next := ""
	for i, row := range rows {
		if token != "" && row.Created.UnixMicro() < from || !Passes(shown[i], tests) {
			continue
		}
		if size > 0 && len(page) == size {
			next = strconv.FormatInt(row.Created.UnixMicro(), 36)
			break
		}
		if page = append(page, shown[i]); l.Wrap != nil {
			page[len(page)-1] = l.Wrap(tx, shown[i])
		}
	}
	return Texts(a.Paging[2], next).With(l.Result, value.List(page...)), nil
}

// Tests turns a call's filters into tests. It refuses a filter that f does not name.
func (f Fields) Tests(filters value.Value) (tests []Test, err error) {
	if filters.Len() == 0 {
		return nil, nil
	}
	paths := map[string]string{}
	f.each(func(name, path []string) { paths[strings.Join(name, ".")] = strings.Join(path, ".") })
	for _, filter := range filters.Items() {
		name := filter.Get("Name").Text()
		key, byTag := strings.CutPrefix(name, "tag:")
		pick := func(row value.Value) []string { return Pluck(row, paths[name]) }
		if tags, tagged := strings.CutSuffix(paths["tag-key"], ".Key"); byTag && tagged {
			pick = func(row value.Value) []string { return tagValues(row.Get(tags), key) }
		} else if paths[name] == "" {
			return nil, cloud.Refuse("InvalidParameterValue", "The filter '%s' is invalid, or formwork does not implement it. It has: %s",
				name, strings.Join(slices.Sorted(maps.Keys(paths)), ", "))
		}
		pattern, err := wildcards(filter.Get("Values").Texts())
		if err != nil {
			return nil, cloud.Refuse("InvalidParameterValue", "The values of the filter '%s' are invalid.", name)
		}
		tests = append(tests, func(row value.Value) bool { return slices.ContainsFunc(pick(row), pattern.MatchString) })
	}
	return tests, nil
}

func tagValues(tags value.Value, key string) (texts []string) {
	for _, tag := range tags.Items() {
		if tag.Get("Key").Text() == key {
			texts = append(texts, tag.Get("Value").Text())
		}
	}
	return texts
}

// wildcards matches any of the values, in which * and ? are wild unless escaped.
func wildcards(values []string) (*regexp.Regexp, error) {
	wild := strings.NewReplacer(`\\\*`, `\*`, `\\\?`, `\?`, `\\\\`, `\\`, `\*`, `.*`, `\?`, `.?`)
	var patterns []string
	for _, text := range values {
		patterns = append(patterns, wild.Replace(regexp.QuoteMeta(text)))
	}
	return regexp.Compile(`(?s)^(?:` + strings.Join(patterns, "|") + `)$`)
}
