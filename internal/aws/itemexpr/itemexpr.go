// Package itemexpr is the language of DynamoDB's expressions: conditions, filters, key conditions, updates and projections.
//
// Every error is an [item.Invalid], in AWS's words.
package itemexpr

import (
	"maps"
	"slices"
	"strings"

	"formwork/internal/aws/item"
	"formwork/internal/value"
)

// DynamoDB's limits on an expression.
const (
	maxSize        = 4096
	maxOperators   = 300
	maxInOperands  = 100
	maxPlaceholder = 255
	maxSubstitutes = 2 << 20
)

const (
	namesMember  = "ExpressionAttributeNames"
	valuesMember = "ExpressionAttributeValues"
)

// Request parses the expressions of one request, which share its placeholders. After the
// first error every expression is nil; [Request.Finish] returns that error.
type Request struct {
	members value.Value
	names   map[string]string
	values  map[string]item.Value
	used    map[string]bool
	// attributes are the top-level names in all paths.
	attributes    []string
	hasExpression bool
	err           error
}

// NewRequest takes a request in the API's shape.
func NewRequest(members value.Value) *Request {
	r := &Request{members: members, names: map[string]string{}, values: map[string]item.Value{}, used: map[string]bool{}}
	bytes := 0
	for _, entry := range r.placeholders(namesMember, nameToken) {
		bytes += len(entry.Key) + len(entry.Value.Text())
		if r.names[entry.Key] = entry.Value.Text(); entry.Value.Text() == "" {
			r.failf("%s contains invalid value: Empty attribute name for key %s", namesMember, entry.Key)
		}
	}
	for _, entry := range r.placeholders(valuesMember, valueToken) {
		var err error
		if r.values[entry.Key], err = item.ParseValue(entry.Value); err != nil {
			r.failf("%s contains invalid value: %v for key %s", valuesMember, err, entry.Key)
		}
		bytes += len(entry.Key) + r.values[entry.Key].Size()
	}
	if bytes > maxSubstitutes {
		r.failf("The combined size of %s and %s exceeds 2 MB", namesMember, valuesMember)
	}
	return r
}

func (r *Request) failf(format string, args ...any) {
	if r.err == nil {
		r.err = item.Invalidf(format, args...)
	}
}

func (r *Request) placeholders(member string, kind tokenKind) []value.Entry {
	given := r.members.Get(member)
	if given.IsMap() && given.Len() == 0 {
		r.failf("%s must not be empty", member)
	}
	for _, entry := range given.Entries() {
		if t := scan(entry.Key, 0); t.kind != kind || t.text != entry.Key {
			r.failf(`%s contains invalid key: Syntax error; key: "%.300s"`, member, entry.Key)
		} else if len(entry.Key) > maxPlaceholder {
			r.failf("%s contains invalid key: The expression attribute map contains a key that is too long; size of key: %d", member, len(entry.Key))
		}
	}
	return given.Entries()
}

// parse returns nil if the request lacks the member.
func parse[T any](r *Request, member string, whole func(*parser) *T) *T {
	source := r.members.Get(member)
	if source.IsAbsent() || r.err != nil {
		return nil
	}
	r.hasExpression = true
	p := &parser{request: r, source: source.Text()}
	switch {
	case strings.TrimSpace(p.source) == "":
		r.failf("Invalid %s: The expression can not be empty;", member)
	case len(p.source) > maxSize:
		r.failf("Invalid %s: Expression size has exceeded the maximum allowed size; expression size: %d", member, len(p.source))
	default:
		p.token = scan(p.source, 0)
		parsed := whole(p)
		if p.finish(); p.problem == "" {
			return parsed
		}
		r.failf("Invalid %s: %s", member, p.problem)
	}
	return nil
}

// Attributes returns the top-level attributes that the expressions so far have named.
func (r *Request) Attributes() []string { return r.attributes }

// Finish returns the first error, or refuses placeholders that no expression has used.
func (r *Request) Finish() error {
	r.refuseUnused(namesMember, slices.Collect(maps.Keys(r.names)))
	r.refuseUnused(valuesMember, slices.Collect(maps.Keys(r.values)))
	return r.err
}

func (r *Request) refuseUnused(member string, keys []string) {
	switch keys = slices.DeleteFunc(keys, func(key string) bool { return r.used[key] }); {
	case len(keys) == 0:
	case !r.hasExpression:
		r.failf("%s can only be specified when using expressions", member)
	default:
		slices.Sort(keys)
		r.failf("Value provided in %s unused in expressions: keys: {%.1000s}", member, strings.Join(keys, ", "))
	}
}
