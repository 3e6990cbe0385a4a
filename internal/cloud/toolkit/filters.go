package toolkit

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// Test says whether a shown row belongs in an answer.
type Test func(shown value.Value) bool

// Passes reports whether a shown row passes every test.
func Passes(shown value.Value, tests []Test) bool {
	return !slices.ContainsFunc(tests, func(test Test) bool { return !test(shown) })
}

// Filters maps the names of a call's filters to paths in a shown row, which may lead
// through lists. With a tag-key filter, tag:KEY works too.
type Filters map[string]Path

// WithTags adds to f the filters for a list of Tags, and returns it.
func (f Filters) WithTags() Filters {
	f["tag-key"], f["tag-value"] = tagKeyPath, tagValuePath
	return f
}

var tagKeyPath, tagValuePath = Path{"Tags", "Key"}, Path{"Tags", "Value"}

// Tests turns a call's filters into tests. It refuses a filter that f does not name.
func (f Filters) Tests(filters value.Value) (tests []Test, err error) {
	for _, filter := range filters.Items() {
		name := filter.Get("Name").Text()
		read := f.reader(name)
		if read == nil {
			return nil, wire.Errorf("InvalidParameterValue", "The filter '%s' is invalid, or formwork does not implement it. It has: %s",
				name, strings.Join(slices.Sorted(maps.Keys(f)), ", ")).AsUnsupported()
		}
		pattern, err := wildcards(filter.Get("Values").Texts())
		if err != nil {
			return nil, cloud.Refuse("InvalidParameterValue", "The values of the filter '%s' are invalid.", name)
		}
		tests = append(tests, func(row value.Value) bool { return slices.ContainsFunc(read(row), pattern.MatchString) })
	}
	return tests, nil
}

// reader returns what finds a filter's texts in a shown row, or nil if there is no such filter.
func (f Filters) reader(name string) func(row value.Value) []string {
	if key, byTag := strings.CutPrefix(name, "tag:"); byTag && f["tag-key"] != nil {
		return func(row value.Value) []string { return tagValues(row.Get(f["tag-key"][0]), key) }
	}
	if path := f[name]; path != nil {
		return func(row value.Value) []string { return Pluck(row, path...) }
	}
	return nil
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
