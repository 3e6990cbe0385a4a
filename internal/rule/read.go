package rule

import (
	"slices"

	"formwork/internal/catalog"
	"formwork/internal/diag"
	"formwork/internal/value"
)

// depth is how much of a value a rule has looked at.
type depth uint8

const (
	presence depth = iota // whether it is there
	size                  // how many parts it has
	identity              // which resource it names
	content
)

// read returns the value, and notes what looking at it means for the verdict.
func (r Cursor) read(depth depth) value.Value {
	c, n := r.c, r.node()
	c.isBlind, c.isParticular = c.isBlind || r.isHidden(depth), c.isParticular || n.parent == none
	c.sawChange = c.sawChange || c.change.Action == Update && n.record == self && !n.isOld && differs(n.before, n.value, depth)
	c.guesses = r.appendGuesses(c.guesses, depth)
	if depth == content && n.value.IsScalar() && n.parent != none {
		c.reads = append(c.reads, r.i)
	}
	return n.value
}

// isHidden reports whether what a read asks cannot be known.
func (r Cursor) isHidden(depth depth) bool {
	c, n := r.c, r.node()
	// Of an assumed resource that is being changed, only what the change gives is known.
	if c.records[n.record].State == Assumed && (n.record != self || n.isOld || n.value.IsAbsent()) {
		return true
	}
	for parent := n.parent; parent != none; parent = c.nodes[parent].parent {
		if IsOpaque(c.nodes[parent].value) {
			return true
		}
	}
	if r.breaksSchema(depth) {
		return true
	}
	switch v := n.value; depth {
	case presence:
		return mayVanish(v)
	case size:
		return IsOpaque(v) || slices.ContainsFunc(v.Items(), mayVanish)
	default:
		return v.Contains(IsOpaque)
	}
}

// mayVanish reports whether a value is a Fn::If that is not decided, and so may turn out to be AWS::NoValue.
func mayVanish(v value.Value) bool {
	return v.IsUnknown() && slices.ContainsFunc(v.OwnOrigins(), func(o value.Origin) bool { return o.Kind == value.FromCondition })
}

// breaksSchema reports whether a service's rule reads what the schema has refused already. One mistake gets one message.
func (r Cursor) breaksSchema(depth depth) bool {
	c, n := r.c, r.node()
	if len(c.change.Problems) == 0 || !c.change.ByStack || len(c.rule.Types) == 0 || n.record != self || n.isOld {
		return false
	}
	path := r.path()
	for _, problem := range c.change.Problems {
		switch {
		case len(problem.Path) > 0 && isWithin(path, problem.Path), depth == content && isWithin(problem.Path, path):
			return true
		// What is absent may be what was misspelt beside it.
		case n.value.IsAbsent() && problem.Kind == catalog.UnknownProperty && isWithin(path, problem.Path[:len(problem.Path)-1]):
			return true
		}
	}
	return false
}

func differs(before, after value.Value, depth depth) bool {
	switch depth {
	case presence:
		return before.Kind() != after.Kind() || (before.Text() == "") != (after.Text() == "")
	case size:
		return before.Kind() != after.Kind() || before.Len() != after.Len()
	default:
		return !value.Equal(before, after)
	}
}

// appendGuesses adds those that chose the lists and maps on the way here, and those in as much of the value as was read.
func (r Cursor) appendGuesses(guesses []diag.Guess, depth depth) []diag.Guess {
	v := r.node().value
	for n := r.node(); n.parent != none; n = &r.c.nodes[n.parent] {
		for _, origin := range r.c.nodes[n.parent].value.OwnOrigins() {
			if origin.Decides(n.key) || n.isPicked {
				guesses = origin.AppendGuess(guesses)
			}
		}
	}
	if depth == content {
		return diag.JoinGuesses(guesses, v.Guesses())
	}
	for _, origin := range v.OwnOrigins() {
		if depth == size || origin.Kind == value.FromChoice && origin.Detail == "" {
			guesses = origin.AppendGuess(guesses)
		}
	}
	return guesses
}
