package eventpattern

import (
	"errors"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/value"
)

// MaxSteps bounds the work of one match. A step is a look at one value or key, or at 64 bytes of a text.
const MaxSteps = 2_000_000

// ErrTooCostly says that a match was given up after [MaxSteps].
var ErrTooCostly = errors.New("matching the pattern against the event takes more than 2,000,000 steps")

// Matches reports whether an event fits the pattern. The only error is [ErrTooCostly].
//
// A list in the event matches if one of its items does, and the fields of a nested pattern must
// all be found in the same item. On either side, a key with dots stands for nested objects.
func (p Pattern) Matches(event value.Value) (bool, error) {
	s := search{left: MaxSteps}
	matches := s.object(p, event)
	if s.left < 0 {
		return false, ErrTooCostly
	}
	return matches, nil
}

type search struct{ left int }

func (s *search) spend(steps int) bool {
	s.left -= steps
	return s.left >= 0
}

func (s *search) object(p Pattern, v value.Value) bool {
	for _, field := range p.Fields {
		if !s.field(field, v) {
			return false
		}
	}
	return len(p.Or) == 0 || slices.ContainsFunc(p.Or, func(alternative Pattern) bool { return s.object(alternative, v) })
}

func (s *search) field(f Field, parent value.Value) bool {
	found := s.collect(nil, parent, f.Name)
	if f.Matchers == nil {
		return s.nested(f.Nested, found)
	}
	leaves := slices.DeleteFunc(found, value.Value.IsMap)
	return slices.ContainsFunc(f.Matchers, func(m Matcher) bool {
		if m.Operator == Exists {
			return m.Operand.IsTrue() == (len(leaves) > 0)
		}
		return s.left >= 0 && slices.ContainsFunc(leaves, func(leaf value.Value) bool { return s.accepts(m, leaf) })
	})
}

func (s *search) nested(p Pattern, found []value.Value) bool {
	switch {
	case len(found) == 0:
		return s.object(p, value.Value{})
	case p.asksOnlyForAbsence(): // with nothing to single out an item, no item may have the field
		return !slices.ContainsFunc(found, func(v value.Value) bool { return s.left < 0 || !s.object(p, v) })
	}
	return slices.ContainsFunc(found, func(v value.Value) bool { return s.left >= 0 && s.object(p, v) })
}

func (p Pattern) asksOnlyForAbsence() bool {
	return len(p.Or) == 0 && !slices.ContainsFunc(p.Fields, func(f Field) bool {
		return !f.Nested.asksOnlyForAbsence() || slices.ContainsFunc(f.Matchers, func(m Matcher) bool { return m.Operator != Exists || m.Operand.IsTrue() })
	})
}

// collect appends what an object holds under a name, with lists flattened.
func (s *search) collect(found []value.Value, object value.Value, name string) []value.Value {
	if !s.spend(1 + len(object.Entries())) {
		return found
	}
	start := len(found)
	var below []value.Entry // of keys that go on after the name
	for _, entry := range object.Entries() {
		if entry.Key == name {
			found = s.flatten(found, entry.Value)
		} else if rest, ok := after(entry.Key, name); ok {
			below = append(below, value.Pair(rest, entry.Value))
		} else if rest, ok := after(name, entry.Key); ok {
			for _, item := range s.flatten(nil, entry.Value) {
				found = s.collect(found, item, rest)
			}
		}
	}
	if below == nil {
		return found
	}
	// {"a": {"b": 1}, "a.c": 2} has one object a, with both fields.
	for i := start; i < len(found) && s.spend(len(below)+found[i].Len()); i++ {
		if found[i].IsMap() {
			found[i] = joined(found[i].Entries(), below)
		}
	}
	return append(found, value.Map(below...))
}

func joined(a, b []value.Entry) value.Value {
	var both value.MapBuilder
	for _, entry := range slices.Concat(a, b) {
		both.Add(entry)
	}
	return both.Value()
}

// after returns what follows a path's first keys.
func after(path, first string) (string, bool) {
	if len(path) <= len(first) || path[len(first)] != '.' || path[:len(first)] != first {
		return "", false
	}
	return path[len(first)+1:], true
}

func (s *search) flatten(found []value.Value, v value.Value) []value.Value {
	if !v.IsList() {
		return append(found, v)
	}
	if s.spend(v.Len()) {
		for _, item := range v.Items() {
			found = s.flatten(found, item)
		}
	}
	return found
}

func (s *search) accepts(m Matcher, leaf value.Value) bool {
	text, operand := leaf.Text(), m.Operand.Text()
	if !s.spend(1 + len(text)/64) {
		return false
	}
	switch m.Operator {
	case Exactly:
		return leaf.Kind() == m.Operand.Kind() && (text == operand || leaf.Kind() == value.KindNumber && isSameNumber(text, operand))
	case AnythingBut:
		return !slices.ContainsFunc(m.Excluded, func(excluded Matcher) bool { return s.left < 0 || s.accepts(excluded, leaf) })
	case Numeric:
		return leaf.Kind() == value.KindNumber && isWithin(m.Bounds, text)
	default:
		return leaf.IsString() && m.acceptsText(text)
	}
}

func (m Matcher) acceptsText(text string) bool {
	operand := m.Operand.Text()
	if m.IgnoresCase {
		text, operand = strings.ToLower(text), strings.ToLower(operand)
	}
	switch m.Operator {
	case Prefix:
		return strings.HasPrefix(text, operand)
	case Suffix:
		return strings.HasSuffix(text, operand)
	case EqualsIgnoreCase:
		return strings.EqualFold(text, operand)
	case Wildcard:
		return hasPieces(text, m.pieces)
	default:
		address, err := netip.ParseAddr(text)
		return err == nil && m.Network.Contains(address)
	}
}

// hasPieces needs no backtracking: the earliest place of each piece leaves most room for the next.
func hasPieces(text string, pieces []string) bool {
	rest, ok := strings.CutPrefix(text, pieces[0])
	if len(pieces) == 1 {
		return ok && rest == ""
	}
	for i := 1; ok && i < len(pieces)-1; i++ {
		_, rest, ok = strings.Cut(rest, pieces[i])
	}
	return ok && strings.HasSuffix(rest, pieces[len(pieces)-1])
}

// isSameNumber takes 5 for 5.0, but keeps apart long ids that round to the same float.
func isSameNumber(a, b string) bool {
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	return x == y && math.Abs(x) < 1<<53
}

func isWithin(bounds []Bound, text string) bool {
	n, _ := strconv.ParseFloat(text, 64)
	return !slices.ContainsFunc(bounds, func(b Bound) bool {
		sign := "="
		if n < b.Number {
			sign = "<"
		} else if n > b.Number {
			sign = ">"
		}
		return !strings.Contains(b.Comparison, sign)
	})
}

// MostWildcards returns the greatest number of stars in one wildcard.
func (p Pattern) MostWildcards() (most int) {
	for _, alternative := range p.Or {
		most = max(most, alternative.MostWildcards())
	}
	for _, field := range p.Fields {
		most = max(most, field.Nested.MostWildcards(), mostWildcards(field.Matchers))
	}
	return most
}

func mostWildcards(matchers []Matcher) (most int) {
	for _, m := range matchers {
		most = max(most, len(m.pieces)-1, mostWildcards(m.Excluded))
	}
	return most
}

// Match parses a pattern and applies it once.
func Match(pattern, event value.Value) (bool, error) {
	p, err := Parse(pattern)
	if err != nil {
		return false, err
	}
	return p.Matches(event)
}
