package jsonpath

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/value"
)

// MaxSteps bounds how many values one selection may visit.
const MaxSteps = 2_000_000

// Roots gives the value for a path's Root, or an absent one.
type Roots func(root string) value.Value

// selector keeps the first error of a selection.
type selector struct {
	roots      Roots
	steps      int
	err        error
	conditions map[string]condition
}

// Select returns what a path leads to. For a reference that is absent if there is nothing; any other path gives a list.
func (p Path) Select(roots Roots) (value.Value, error) {
	s := &selector{roots: roots}
	selected := s.follow(p.Steps, roots(p.Root))
	return selected, s.err
}

func (s *selector) spend(steps int) bool {
	if s.steps += steps; s.steps > MaxSteps && s.err == nil {
		s.err = fmt.Errorf("the path visits more than %d values", MaxSteps)
	}
	return s.err == nil
}

func (s *selector) follow(steps []Step, from value.Value) value.Value {
	found, isOne := []value.Value{from}, true
	for i, step := range steps {
		var next []value.Value
		for _, v := range found {
			if before := len(next); s.err == nil {
				next = s.take(step, v, next, i > 0 && steps[i-1].Kind == Descent)
				s.spend(1 + len(next) - before)
			}
		}
		found = slices.DeleteFunc(next, value.Value.IsAbsent)
		isOne = isOne && (step.Kind <= Index || step.Kind == Function || step.picksKeys())
	}
	if !isOne {
		return value.List(found...)
	}
	return value.List(found...).Index(0)
}

func (step Step) picksKeys() bool { return step.Kind == Union && strings.ContainsAny(step.Text, `'"`) }

// take adds what a step leads to from one value.
func (s *selector) take(step Step, v value.Value, found []value.Value, followsDescent bool) []value.Value {
	switch step.Kind {
	case Key:
		return append(found, v.Get(Unescape(step.Text)))
	case Index:
		return append(found, item(v, step.Index))
	case Wildcard:
		return append(found, children(v)...)
	case Descent:
		v.Walk(func(inner value.Value) bool {
			found = append(found, inner)
			return true
		})
	case Slice:
		return append(found, slice(v.Items(), step.Text)...)
	case Union:
		return append(found, union(step, v)...)
	case Filter:
		candidates := v.Items()
		if followsDescent { // the items of a list come by themselves
			candidates = nil
		}
		if v.IsMap() {
			candidates = []value.Value{v}
		}
		for _, candidate := range candidates {
			if s.spend(1) && s.passes(step.Text, candidate) {
				found = append(found, candidate)
			}
		}
	case Function:
		if step.Text != "length()" && step.Text != "size()" {
			s.err = fmt.Errorf("formwork does not implement the function %s in a path", step.Text)
		} else if v.IsList() || v.IsMap() {
			return append(found, value.Int(v.Len()))
		}
	}
	return found
}

// Unescape returns a key without the backslashes that protect its characters. As on AWS, one before a double quote stays.
func Unescape(key string) string {
	if !strings.Contains(key, `\`) {
		return key
	}
	plain := make([]byte, 0, len(key))
	for i := 0; i < len(key); i++ {
		if key[i] == '\\' && i+1 < len(key) && key[i+1] != '"' {
			i++
		}
		plain = append(plain, key[i])
	}
	return string(plain)
}

func item(list value.Value, index int) value.Value {
	if index < 0 {
		index += list.Len()
	}
	return list.Index(index)
}

func children(v value.Value) []value.Value {
	all := slices.Clip(v.Items())
	for _, entry := range v.Entries() {
		all = append(all, entry.Value)
	}
	return all
}

func slice(items []value.Value, text string) []value.Value {
	bounds := []int{0, len(items)}
	for i, bound := range strings.SplitN(text, ":", 3)[:2] {
		if at, err := strconv.Atoi(strings.TrimSpace(bound)); err == nil && at < 0 {
			bounds[i] = max(at+len(items), 0)
		} else if err == nil {
			bounds[i] = min(at, len(items))
		}
	}
	return items[min(bounds[0], bounds[1]):bounds[1]]
}

// union returns the items at some indexes, or one map with some keys.
func union(step Step, v value.Value) (found []value.Value) {
	var picked value.MapBuilder
	for _, member := range splitOutside(step.Text, ",") {
		if index, err := strconv.Atoi(member); err == nil {
			found = append(found, item(v, index))
		} else if key := unquote(member); v.Has(key) {
			picked.Add(value.Pair(key, v.Get(key)))
		}
	}
	if step.picksKeys() && v.IsMap() {
		return []value.Value{picked.Value()}
	}
	return found
}

func unquote(text string) string {
	if len(text) < 2 {
		return text
	}
	return Unescape(text[1 : len(text)-1])
}

// splitOutside splits a text at a separator that is outside quotes and brackets, and trims the parts.
func splitOutside(text, separator string) (parts []string) {
	for from := 0; ; {
		at := IndexOutside(text[from:], separator[:1])
		if at < 0 {
			return append(parts, strings.TrimSpace(text))
		}
		if from += at; strings.HasPrefix(text[from:], separator) {
			parts, text, from = append(parts, strings.TrimSpace(text[:from])), text[from+len(separator):], 0
		} else {
			from++
		}
	}
}

// Put returns a value with another in the place that a reference names. It makes the maps on the way.
func (p Path) Put(into, v value.Value) (value.Value, error) {
	if len(p.Steps) == 0 {
		return v, nil
	}
	switch step, rest := p.Steps[0], (Path{Steps: p.Steps[1:]}); {
	case len(p.Steps) > value.MaxDepth:
		return into, errors.New("the path is too long")
	case step.Kind == Key && (into.IsMap() || into.IsAbsent()):
		inner, err := rest.Put(into.Get(Unescape(step.Text)), v)
		return into.With(Unescape(step.Text), inner), err
	case step.Kind == Index && !item(into, step.Index).IsAbsent():
		items, err := slices.Clone(into.Items()), error(nil)
		at := (step.Index + len(items)) % len(items)
		items[at], err = rest.Put(items[at], v)
		return value.List(items...), err
	}
	return into, errors.New("the value has no such place")
}
