package rule

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"formwork/internal/diag"
	"formwork/internal/value"
)

// A generated template can repeat one mistake without end, and a rule can read a whole list.
const (
	maxViolations = 20
	maxReads      = 3
)

// Context is one run of one rule. It is also the [Resource] that is being changed.
type Context struct {
	Resource
	rule   *Rule
	change Change // a copy, so that the caller's stays off the heap
	world  World

	// Cursors and resources are positions in these.
	nodes   []node
	records []Record
	// here is the node at which paths start, or none.
	here int

	doubts
	// reads and related say what to show. Like doubts, they belong to the innermost turn of a loop.
	reads      []int
	related    []int
	consulted  []string
	violations []Violation
	// isParticular says that the run has asked for more than single properties; see [Context.soughtInVain].
	isParticular bool
}

// doubts is what the reads so far mean for a verdict.
type doubts struct {
	isBlind   bool // something could not be known
	sawChange bool
	guesses   []diag.Guess
}

func (d doubts) join(other doubts) doubts {
	return doubts{d.isBlind || other.isBlind, d.sawChange || other.sawChange, diag.JoinGuesses(d.guesses, other.guesses)}
}

func (c *Context) run(r *Rule) []Violation {
	c.Resource, c.rule, c.doubts, c.consulted, c.violations = Resource{c: c}, r, doubts{}, nil, nil
	c.nodes, c.records, c.reads, c.related = c.nodes[:0], append(c.records[:0], c.change.Record), c.reads[:0], c.related[:0]
	c.here, c.isParticular = none, false
	r.Check(c)
	return c.violations
}

// release lets go of the values that were read.
func (c *Context) release() {
	clear(c.nodes[:cap(c.nodes)])
	clear(c.records[:cap(c.records)])
	c.change, c.world, c.violations = Change{}, nil, nil
}

// particulars returns the change, for reading anything of it but its kind and single properties.
func (c *Context) particulars() *Change {
	c.isParticular = true
	return &c.change
}

// IsCreate reports whether the resource is new.
func (c *Context) IsCreate() bool { return c.change.Action == Create }

// Now returns the time of the change.
func (c *Context) Now() time.Time { return c.particulars().Now }

// ByStack reports whether a stack asks for the change, and not a service's own API.
func (c *Context) ByStack() bool { return c.change.ByStack }

// Old is Get for the properties before an update. In a create they are absent.
func (c *Context) Old(keys ...string) Cursor {
	return c.add(node{parent: none, value: c.change.Old, isOld: true}).Get(keys...)
}

// Changed reports whether the property at a path differs from before. In a create, all that is given does.
func (c *Context) Changed(keys ...string) bool { return c.Get(keys...).IsChanged() }

// Find returns a resource by its identifier, physical id, name or ARN. See also [Cursor.Follow].
func (c *Context) Find(typeName, name string) Resource { return c.find(typeName, name) }

// Others visits each other resource of a type separately; see [Cursor.Each]. A real account may have more.
func (c *Context) Others(typeName string) iter.Seq[Resource] {
	return c.search(Search{Scope: c.change.Scope, Type: typeName})
}

// OthersLike is Others for a rule that cares only about those whose property, at keys that may lead through
// lists, is a text. It skips most of the rest, but not those that differ in case or in a final dot; the rule still compares.
func (c *Context) OthersLike(text, typeName string, keys ...string) iter.Seq[Resource] {
	return c.search(Search{Scope: c.change.Scope, Type: typeName, Property: keys, Like: text})
}

// Action returns what is being done.
func (c *Context) Action() Action { return c.change.Action }

// Caller returns the stack's role, if it acts with one.
func (c *Context) Caller() Caller { return c.particulars().Caller }

// Policy returns the policy of the resource that an ARN lies in, as [Cursor.Known] does.
func (c *Context) Policy(arn string) value.Value {
	return c.add(node{parent: none, record: c.visit(Record{State: Live}).i, value: c.world.Policy(c.Scope(), arn)}).Known()
}

// Watch notes that the verdict rests on every resource of some types, such as those that make up a fact.
func (c *Context) Watch(typeNames ...string) {
	for _, typeName := range typeNames {
		c.consult(typeName)
		c.isBlind = c.isBlind || !c.world.IsComplete(typeName)
	}
}

// turns keeps the turns of a loop apart, so that what one reads does not count against
// another. Once the loop is over, the doubts of all of them count.
type turns struct {
	c              *Context
	before, all    doubts
	reads, related int
}

func (c *Context) beginTurns() turns {
	return turns{c, c.doubts, c.doubts, len(c.reads), len(c.related)}
}

// next ends a turn, and passes on whether there is to be another.
func (t *turns) next(goOn bool) bool {
	c := t.c
	if t.all = t.all.join(c.doubts); goOn {
		c.doubts, c.reads, c.related = t.before, c.reads[:t.reads], c.related[:t.related]
	}
	return goOn
}

func (t *turns) end() { t.c.doubts = t.all }

// separately runs so many turns.
func (c *Context) separately(count int, turn func(i int) (goOn bool)) {
	turns := c.beginTurns()
	for i := range count {
		if !turns.next(turn(i)) {
			break
		}
	}
	turns.end()
}

// Fail reports that the rule is broken at a value, or with c.Get() by the resource as
// a whole. The arguments fill the rule's Message; a cursor among them is shown with
// its secrets masked, and does not count as read. The result is valid until the next call.
func (c *Context) Fail(at Cursor, args ...any) *Violation {
	// What was accepted before is not judged again, or a new rule would block every update of an old resource.
	isStale := c.particulars().Action == Update && c.change.Stage == AtStart && c.rule.On != Update && !c.sawChange
	if c.isBlind || isStale || slices.Contains(c.guesses, diag.Guess{Name: value.Unknowable}) || len(c.violations) == maxViolations {
		return new(Violation)
	}
	v := Violation{
		Rule: c.rule.ID, Case: c.rule.Case, Message: cmp.Or(c.rule.Message, c.rule.Summary), IsQuote: c.rule.Evidence.QuotesMessage,
		Consulted: slices.Clone(c.consulted), Guesses: c.guesses,
	}
	if strings.Contains(c.rule.Message, "%") {
		v.Message = fmt.Sprintf(c.rule.Message, args...)
	}
	if at.node().record == self {
		v.Path = at.path()
	}
	v.Reads = c.lastReads(at)
	for _, record := range c.related {
		if ref := c.records[record].Ref; !slices.Contains(v.Related, ref) {
			v.Related = append(v.Related, ref)
		}
	}
	c.violations = append(c.violations, v)
	return &c.violations[len(c.violations)-1]
}

// lastReads describes the scalars that were read last, but for those in the value at fault.
func (c *Context) lastReads(fault Cursor) (reads []Read) {
	faultPath := fault.path()
	for _, i := range slices.Backward(c.reads) {
		cursor, n := Cursor{c, i}, &c.nodes[i]
		read := Read{IsOld: n.isOld, Path: cursor.path(), Shown: n.value.String()}
		if n.record != self {
			read.Of = c.records[n.record].Ref
		}
		isSame := func(other Read) bool {
			return other.Of == read.Of && other.IsOld == read.IsOld && slices.Equal(other.Path, read.Path)
		}
		isAtFault := n.record == self && !n.isOld && len(faultPath) > 0 && isWithin(read.Path, faultPath)
		if !isAtFault && !slices.ContainsFunc(reads, isSame) {
			if reads = append(reads, read); len(reads) == maxReads {
				break
			}
		}
	}
	slices.Reverse(reads)
	return reads
}

func isWithin(path, outer value.Path) bool {
	return len(path) >= len(outer) && slices.Equal(path[:len(outer)], outer)
}
