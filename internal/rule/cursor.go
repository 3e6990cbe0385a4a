package rule

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/value"
)

// Cursor is a place in a resource's properties. Moving it reads nothing, and works
// also where there is no value. Each method that returns content counts as a read.
type Cursor struct {
	c *Context
	i int
}

type node struct {
	value value.Value
	// before is what the resource being updated had here.
	before value.Value
	parent int
	// key leads here from parent, or else index does. With neither, this is the parent's text as JSON.
	key    string
	index  int
	record int
	isOld  bool
	// isPicked says that the item was asked for by its position, which depends on what the list leaves out.
	isPicked bool
}

const (
	none = -1
	self = 0 // the record of the resource being changed
)

func (c *Context) add(n node) Cursor {
	c.nodes = append(c.nodes, n)
	return Cursor{c, len(c.nodes) - 1}
}

func (r Cursor) node() *node { return &r.c.nodes[r.i] }

func (r Cursor) child(key string, index int, move func(value.Value) value.Value) Cursor {
	n := r.node()
	return r.c.add(node{move(n.value), move(n.before), r.i, key, index, n.record, n.isOld, false})
}

// Get moves through maps.
func (r Cursor) Get(keys ...string) Cursor {
	for _, key := range keys {
		r = r.child(key, none, func(v value.Value) value.Value { return v.Get(key) })
	}
	return r
}

// Index moves to a list's item.
func (r Cursor) Index(i int) Cursor {
	item := r.nth(i)
	item.node().isPicked = true
	return item
}

func (r Cursor) nth(i int) Cursor {
	return r.child("", i, func(v value.Value) value.Value { return v.Index(i) })
}

// At moves along a path of keys and indexes.
func (r Cursor) At(path value.Path) Cursor {
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil && r.node().value.IsList() {
			r = r.nth(i)
		} else {
			r = r.Get(step)
		}
	}
	return r
}

// Document moves into a JSON document, which a template may give as a map or as text.
// It is absent if the text is not a JSON object.
func (r Cursor) Document() Cursor { return r.child("", none, aws.Document) }

// Or returns r if it has a value, and otherwise other.
func (r Cursor) Or(other Cursor) Cursor {
	if r.IsSet() {
		return r
	}
	return other
}

// Name returns the last key on the way to r.
func (r Cursor) Name() string {
	n := r.node()
	for n.key == "" && n.parent != none {
		n = &r.c.nodes[n.parent]
	}
	return n.key
}

func (r Cursor) path() (path value.Path) {
	for n := r.node(); n.parent != none; n = &r.c.nodes[n.parent] {
		if n.key != "" {
			path = append(path, n.key)
		} else if n.index != none {
			path = append(path, strconv.Itoa(n.index))
		}
	}
	slices.Reverse(path)
	return path
}

// String shows the value in a message. It masks secrets, and is not a read.
func (r Cursor) String() string {
	r.c.isParticular = r.c.isParticular || r.node().parent == none
	return r.node().value.String()
}

// Exists reports whether there is a value, be it empty.
func (r Cursor) Exists() bool { return !r.read(presence).IsAbsent() }

// IsSet reports whether there is a value other than null, "" and the empty list, which templates write for "not set".
func (r Cursor) IsSet() bool {
	v := r.node().value
	if v.Kind() == value.KindNull || v.IsString() && v.Text() == "" || v.IsList() && v.Len() == 0 {
		r.read(content)
		return false
	}
	return r.Exists()
}

// Kind returns what kind of value it is.
func (r Cursor) Kind() value.Kind { return r.read(size).Kind() }

// Text returns a scalar's text, or "".
func (r Cursor) Text() string { return r.read(content).Text() }

// Is reports whether the text is one of some.
func (r Cursor) Is(texts ...string) bool { return slices.Contains(texts, r.Text()) }

// IsAnyCase is Is for a value whose case does not count.
func (r Cursor) IsAnyCase(texts ...string) bool {
	given := r.Text()
	return slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(text, given) })
}

// Int returns a whole number, or 0.
func (r Cursor) Int() int { return r.read(content).IntOr(0) }

// IntOr returns a whole number, or else a default.
func (r Cursor) IntOr(fallback int) int { return r.read(content).IntOr(fallback) }

// Float returns a number, or 0.
func (r Cursor) Float() float64 {
	n, _ := strconv.ParseFloat(r.Text(), 64)
	return n
}

// Before returns the same place in the properties before an update. In a create it is absent.
func (r Cursor) Before() Cursor { return r.c.Old().At(r.path()) }

// IsChanged reports whether the value differs from before. In a create, all that is given does.
func (r Cursor) IsChanged() bool { return !value.Equal(r.Value(), r.Before().Value()) }

// IsTrue reports whether the value is true.
func (r Cursor) IsTrue() bool { return r.read(content).IsTrue() }

// Value returns the value with all that is in it. The more is read, the sooner a rule is in doubt.
func (r Cursor) Value() value.Value { return r.read(content) }

// Known is Value for a rule that allows for the unknown itself: whatever is opaque in the result is an unknown value.
func (r Cursor) Known() value.Value {
	wasBlind := r.c.isBlind
	v := r.read(content)
	r.c.isBlind = wasBlind
	return v.Rewrite(func(part value.Value) value.Value {
		if IsOpaque(part) {
			return value.Unknown("")
		}
		return part
	})
}

// Len returns the number of items or entries.
func (r Cursor) Len() int { return r.read(size).Len() }

// Items returns a list's items, for a rule that compares them or gathers something from them all.
// Any other value counts as a list of one.
func (r Cursor) Items() []Cursor {
	items := make([]Cursor, count(r.read(size)))
	for i := range items {
		items[i] = r.item(i)
	}
	return items
}

// Each visits the same as Items, but separately: an item that is unknown or guessed
// does not excuse another. So no turn of the loop may use what an earlier one has found.
func (r Cursor) Each() iter.Seq[Cursor] {
	return func(yield func(Cursor) bool) {
		r.c.separately(count(r.node().value), func(i int) bool {
			item := r.item(i)
			item.read(presence) // a new item is a change, even if all that is asked of it is absent
			return yield(item)
		})
		r.read(size)
	}
}

// Entries is Each for a map.
func (r Cursor) Entries() iter.Seq2[string, Cursor] {
	return func(yield func(string, Cursor) bool) {
		entries := r.node().value.Entries()
		r.c.separately(len(entries), func(i int) bool {
			entry := r.Get(entries[i].Key)
			entry.read(presence)
			return yield(entries[i].Key, entry)
		})
		r.read(size)
	}
}

// Pluck returns the text at some keys in each item of a list, or with no keys the items' own.
func (r Cursor) Pluck(keys ...string) (texts []string) {
	for _, item := range r.Items() {
		texts = append(texts, item.Get(keys...).Text())
	}
	return texts
}

func count(v value.Value) int {
	if v.IsList() || v.IsAbsent() {
		return v.Len()
	}
	return 1
}

func (r Cursor) item(i int) Cursor {
	if r.node().value.IsList() {
		return r.nth(i)
	}
	return r
}

// Follow returns the resource that the value names.
func (r Cursor) Follow(typeName string) Resource {
	return Resource{r.c, r.node().record}.find(typeName, r.reference())
}

// ARNService returns the service in an ARN, or "" if the value is none.
func (r Cursor) ARNService() string {
	fields, _ := aws.SplitARN(r.reference())
	return fields.Service
}

// ARNRegion returns the region in an ARN, or "" if it has none.
func (r Cursor) ARNRegion() string {
	fields, _ := aws.SplitARN(r.reference())
	return fields.Region
}

// reference reads a text for the resource that it stands for, which is the same whatever that is named.
func (r Cursor) reference() string {
	if slices.ContainsFunc(r.node().value.OwnOrigins(), value.Origin.IsResource) {
		return r.read(identity).Text()
	}
	return r.Text()
}
