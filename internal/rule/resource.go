package rule

import (
	"iter"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/value"
)

// Resource is the resource being changed, or another that a rule has come to.
type Resource struct {
	c *Context
	i int
}

func (r Resource) record() *Record {
	r.c.isParticular = true
	return &r.c.records[r.i]
}

// Get returns a cursor at some keys in the resource's properties.
func (r Resource) Get(keys ...string) Cursor {
	root := node{parent: none, record: r.i, value: r.c.records[r.i].Model}
	if r.i == self {
		root.before = r.c.change.Old
	}
	return r.c.add(root).Get(keys...)
}

// Fact returns a cursor at something that the resource's service knows about it.
func (r Resource) Fact(name Fact) Cursor {
	return r.c.add(node{parent: none, record: r.i, value: r.c.world.Fact(*r.record(), name)})
}

// ID returns the primary identifier, which a new resource does not have yet.
func (r Resource) ID() string { return r.record().ID }

// String returns the physical id, for a message.
func (r Resource) String() string { return r.record().Ref }

// Type returns the resource's type.
func (r Resource) Type() string { return r.c.records[r.i].Type }

// Scope returns the resource's account and region.
func (r Resource) Scope() aws.Scope { return r.record().Scope }

// Is reports whether two are the same resource.
func (r Resource) Is(other Resource) bool { return r.record().is(other.record()) }

func (r *Record) is(other *Record) bool {
	return r.ID == other.ID && r.Type == other.Type && r.Scope.Account == other.Scope.Account
}

// IsGone reports whether the resource is known to have been deleted. One that was never seen is not gone.
func (r Resource) IsGone() bool { return r.record().State == Gone }

// IsKnown reports whether the resource was made here, and is still there.
func (r Resource) IsKnown() bool { return r.record().State == Live || r.IsDeleting() }

// IsNew reports whether the operation that makes the change has also made the resource, so that nobody has had time to fill it.
func (r Resource) IsNew() bool {
	return r.IsKnown() && slices.Contains(r.c.change.Made, r.record().Ref)
}

// IsDeleting reports whether the resource's deletion has begun.
func (r Resource) IsDeleting() bool { return r.record().State == Deleting }

// NamedBy visits each resource of a type whose property at some keys names r, alone
// or in a list. The turns are separate; see [Cursor.Each].
func (r Resource) NamedBy(typeName string, keys ...string) iter.Seq[Resource] {
	return r.c.search(Search{Scope: r.Scope(), Type: typeName, Naming: *r.record(), Property: keys})
}

// Users is NamedBy for the things whose ids say what they are, such as a subnet's, in whatever property.
func (r Resource) Users(typeNames ...string) iter.Seq[Resource] {
	searches := make([]iter.Seq[Resource], len(typeNames))
	for i, typeName := range typeNames {
		searches[i] = r.NamedBy(typeName)
	}
	return Concat(r.c, searches...)
}

// Involve names the resource as having a part in what the rule reports next. That
// goes without saying for one that it has followed, or that a loop is visiting.
func (r Resource) Involve() {
	if r.i != self && r.record().State != Gone && r.record().Ref != "" {
		r.c.related = append(r.c.related, r.i)
	}
}

// Holders returns those of some resources that are sure to be in the way, whatever else there may be.
// They have a part in what the rule reports next, and the resources that only led to them have none.
func (c *Context) Holders(candidates iter.Seq[Resource]) (sure []Resource) {
	found, related := c.doubts, len(c.related)
	for holder := range candidates {
		if !c.isBlind {
			sure, found = append(sure, holder), found.join(c.doubts)
		}
	}
	c.doubts, c.related = found, c.related[:related]
	for _, holder := range sure {
		holder.Involve()
	}
	return sure
}

func (r Resource) find(typeName, name string) Resource {
	c := r.c
	c.consult(typeName)
	record := Record{Scope: r.Scope(), Type: typeName}
	if name != "" && !IsOpaque(value.String(name)) {
		record = c.world.Find(r.Scope(), typeName, name)
	}
	return c.visit(record)
}

func (c *Context) visit(record Record) Resource {
	c.records = append(c.records, record)
	found := Resource{c, len(c.records) - 1}
	found.Involve()
	return found
}

func (c *Context) consult(typeName string) {
	if !slices.Contains(c.consulted, typeName) {
		c.consulted = append(c.consulted, typeName)
	}
}

func (c *Context) search(search Search) iter.Seq[Resource] {
	return func(yield func(Resource) bool) {
		c.consult(search.Type)
		found, isComplete := c.world.Search(search)
		turns := c.beginTurns()
		for record := range found {
			if !record.is(&c.change.Record) && !turns.next(yield(c.visit(record))) {
				break
			}
		}
		turns.end()
		// What was found is sure. That there is no more is not, around a resource that was made elsewhere.
		c.isBlind = c.isBlind || !isComplete || search.Naming.Type != "" && search.Naming.State == Assumed
	}
}
