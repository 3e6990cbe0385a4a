package rule

import (
	"hash/maphash"
	"sync/atomic"

	"formwork/internal/value"
)

// Most rules are about a property that most resources lack. A rule is a function of what it reads, so once it has
// looked for some properties, found none and said nothing, it need not run for any other change that lacks them.

// keySet is a set of top-level properties, as a Bloom filter: two sets with no bit in common have no property in common.
type keySet uint64

// learnt is the one bit that stands for no property.
const learnt keySet = 1

var keySeed = maphash.MakeSeed()

func keySetOf(key string) keySet { return learnt << (1 + maphash.String(keySeed, key)%63) }

// keysOf returns the properties that a change has, before or after, or all if that cannot be told.
func keysOf(change *Change) (keys keySet) {
	for _, model := range []value.Value{change.Model, change.Old} {
		if !model.IsMap() && !model.IsAbsent() {
			return ^learnt
		}
		for _, entry := range model.Entries() {
			keys |= keySetOf(entry.Key)
		}
	}
	return keys
}

// typedRule is a rule as it applies to one type.
type typedRule struct {
	*Rule
	// needs holds, for each kind of change, properties without any of which the rule says nothing, once that is learnt.
	needs [16]atomic.Uint64
}

func (r *typedRule) needsFor(change *Change) *atomic.Uint64 {
	kind := 0
	for i, isSo := range []bool{change.Action == Update, change.Action == Delete, change.Stage == AtEnd, change.ByStack} {
		if isSo {
			kind |= 1 << i
		}
	}
	return &r.needs[kind]
}

// soughtInVain returns the properties that the last run looked for, if it found none and looked at nothing else.
func (c *Context) soughtInVain() (keys keySet) {
	if c.isParticular || len(c.records) > 1 || c.consulted != nil {
		return 0
	}
	for i := range c.nodes {
		switch n := &c.nodes[i]; {
		case n.parent == none:
		case !n.value.IsAbsent() || !n.before.IsAbsent():
			return 0
		case c.nodes[n.parent].parent != none:
		case n.key == "" || !c.nodes[n.parent].value.IsMap() && !c.nodes[n.parent].value.IsAbsent():
			return 0
		default:
			keys |= keySetOf(n.key)
		}
	}
	return keys | learnt
}
