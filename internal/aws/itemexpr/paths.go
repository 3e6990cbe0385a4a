package itemexpr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws/item"
)

// step leads to a map's member or, without a name, to a list's element.
type step struct {
	name  string
	index int
}

func (s step) container() item.Type {
	if s.name == "" {
		return item.List
	}
	return item.Map
}

func (s step) in(v item.Value) item.Value {
	switch {
	case v.Type != s.container():
	case v.Type == item.Map:
		return v.Members.Get(s.name)
	case s.index < len(v.Elements):
		return v.Elements[s.index]
	}
	return item.Value{}
}

type path []step

func asMap(it item.Item) item.Value { return item.Value{Type: item.Map, Members: it} }

func (p path) in(it item.Item) item.Value {
	v := asMap(it)
	for _, s := range p {
		v = s.in(v)
	}
	return v
}

// String spells a path as AWS's messages do: [a, [0], b].
func (p path) String() string {
	parts := make([]string, len(p))
	for i, s := range p {
		parts[i] = cmp.Or(s.name, "["+strconv.Itoa(s.index)+"]")
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// branch is a tree of paths, none of which leads through another's end.
type branch struct {
	step step
	// first is the first path that came this way.
	first path
	// children are in the order of their steps. Where a path ends there are none, and an update has an action.
	children []*branch
	action   *action
}

// graft adds a path to a tree, and returns its end.
func (p *parser) graft(b *branch, added path) *branch {
	const clash = "Two document paths %s with each other; must remove or rewrite one of these paths; path one: %s, path two: %s"
	for depth, s := range added {
		if b.children != nil && b.children[0].step.container() != s.container() {
			p.failf(clash, "conflict", b.children[0].first, added)
		}
		i, found := slices.BinarySearchFunc(b.children, s, func(child *branch, s step) int {
			return cmp.Or(strings.Compare(child.step.name, s.name), cmp.Compare(child.step.index, s.index))
		})
		if !found {
			b.children = slices.Insert(b.children, i, &branch{step: s, first: added})
		}
		if b = b.children[i]; found && (b.children == nil || depth == len(added)-1) {
			p.failf(clash, "overlap", b.first, added)
		}
	}
	return b
}

// pick returns the parts of a value at the ends of the paths, but for the ends that are left out.
func (b *branch) pick(v item.Value, isLeftOut func(end *branch) bool) (picked item.Value) {
	if b.children == nil && !isLeftOut(b) {
		return v
	}
	for _, child := range b.children {
		switch part := child.pick(child.step.in(v), isLeftOut); {
		case !part.Exists():
		case v.Type == item.Map:
			picked.Type, picked.Members = item.Map, append(picked.Members, item.Attribute{Name: child.step.name, Value: part})
		default:
			picked.Type, picked.Elements = item.List, append(picked.Elements, part)
		}
	}
	return picked
}

func never(*branch) bool { return false }

// Projection is a ProjectionExpression. Nil keeps a whole item.
type Projection struct{ paths branch }

// Projection parses the request's ProjectionExpression.
func (r *Request) Projection() *Projection {
	return parse(r, "ProjectionExpression", func(p *parser) *Projection {
		projection := &Projection{}
		separated(p, func() *branch { return p.graft(&projection.paths, p.path()) })
		return projection
	})
}

// Apply returns the parts of an item that the projection names. That is nil only for nil.
func (p *Projection) Apply(it item.Item) item.Item {
	if p == nil || it == nil {
		return it
	}
	return append(item.Item{}, p.paths.pick(asMap(it), never).Members...)
}
