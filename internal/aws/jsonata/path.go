package jsonata

import (
	"math"
	"slices"
)

// tuple is an item on its way along a path, with the variables that @ and # have bound for it.
type tuple struct {
	datum datum
	scope *scope
}

func (e *evaluator) tuples(items []datum, s *scope) []tuple {
	e.spend(len(items))
	all := make([]tuple, len(items))
	for i, item := range items {
		all[i] = tuple{item, s}
	}
	return all
}

func values(stream []tuple) []datum {
	items := make([]datum, len(stream))
	for i, t := range stream {
		items[i] = t.datum
	}
	return items
}

func (n *node) binds() bool {
	return n.focus != "" || slices.ContainsFunc(n.stages, func(s stage) bool { return s.filter == nil })
}

func (e *evaluator) path(n *node, input datum, s *scope) datum {
	stream := []tuple{{input, s}}
	if a, isArray := input.(*array); isArray && n.parts[0].kind != variableNode && n.parts[0].kind != arrayNode {
		stream = e.tuples(a.items, s)
	}
	var whole datum
	isBound, isKept := false, false
	for i, step := range n.parts {
		isBound, isKept = isBound || step.binds(), isKept || step.keepsArray
		if whole = nil; isBound || step.kind == sortNode {
			stream = e.stepTogether(step, stream)
		} else {
			stream, whole = e.stepApart(step, stream, i > 0 && i == len(n.parts)-1)
		}
	}
	switch {
	case n.group != nil:
		return e.group(n.group, stream, s)
	case whole != nil && (!isKept || !whole.(*array).isBuilt):
		return whole
	}
	return &array{items: values(stream), isSequence: true, isKept: isKept}
}

// stepApart takes a step from each item, and filters what each leads to on its own. If all they lead to is one array, it returns that too.
func (e *evaluator) stepApart(step *node, stream []tuple, isLast bool) (next []tuple, whole datum) {
	found := 0
	for _, t := range stream {
		before, after := e.scopesFor(step, t)
		result := e.eval(step, t.datum, before)
		a, isArray := result.(*array)
		switch {
		case result == nil:
			continue
		case isArray && isLast && step.kind == arrayNode:
			a = &array{items: a.items, isBuilt: true}
			fallthrough
		case isArray && a.isBuilt:
			next = append(next, tuple{a, after})
		default:
			next = append(next, e.tuples(itemsOf(result), after)...)
		}
		if found, whole = found+1, nil; found == 1 && isArray && !a.isSequence {
			whole = a
		}
	}
	return next, whole
}

// scopesFor returns the scope in which a step is taken from an item, and that of what it leads to.
func (e *evaluator) scopesFor(step *node, from tuple) (before, after *scope) {
	s := from.scope
	switch {
	case !e.tracksParents:
	case step.kind == nameNode || step.kind == wildcardNode:
		s = &scope{outer: s, ancestry: &ancestor{from.datum, s.ancestry}}
	case step.kind == parentNode && s.ancestry != nil:
		return s, &scope{outer: s, ancestry: s.ancestry.above}
	}
	return s, s
}

// stepTogether takes a step whose stages apply to all that it leads to.
func (e *evaluator) stepTogether(step *node, stream []tuple) (next []tuple) {
	if step.kind == sortNode {
		next, stream = e.sorted(step.parts, stream), nil
	}
	stages := step.stages
	for _, t := range stream {
		before, after := e.scopesFor(step, t)
		found := e.tuples(itemsOf(e.evalBare(step, t.datum, before)), after)
		// Before any filter, a position counts within what one item leads to.
		if len(step.stages) > 0 && step.stages[0].filter == nil {
			found, stages = e.applyStage(step.stages[0], found), step.stages[1:]
		}
		for i := 0; i < len(found) && step.focus != ""; i++ {
			found[i] = tuple{t.datum, found[i].scope.inner().bind(step.focus, found[i].datum)}
		}
		next = append(next, found...)
	}
	for _, stage := range stages {
		next = e.applyStage(stage, next)
	}
	return next
}

func (e *evaluator) applyStage(s stage, stream []tuple) (kept []tuple) {
	for i, t := range stream {
		if s.filter == nil {
			kept = append(kept, tuple{t.datum, t.scope.inner().bind(s.index, float64(i))})
		} else if e.selects(e.eval(s.filter, t.datum, t.scope), i, len(stream)) {
			kept = append(kept, t)
		}
	}
	// An array that a plain index picks stands for its items, so that another index can follow.
	if len(kept) == 1 && s.filter != nil && s.filter.kind == literalNode {
		if a, isArray := kept[0].datum.(*array); isArray && len(a.items) > 1 {
			return e.tuples(a.items, kept[0].scope)
		}
	}
	return kept
}

// selects reports whether the outcome of a filter keeps the item at a position. Numbers are positions.
func (e *evaluator) selects(outcome datum, position, count int) (isListed bool) {
	for _, item := range itemsOf(outcome) {
		number, isNumber := item.(float64)
		if e.spend(1); !isNumber {
			return e.isTrue(outcome)
		}
		number = math.Floor(number)
		isListed = isListed || number == float64(position) || number == float64(position-count)
	}
	return isListed
}

func (e *evaluator) sorted(keys []*node, stream []tuple) []tuple {
	slices.SortStableFunc(stream, func(a, b tuple) int {
		for _, key := range keys {
			switch x, y := e.eval(key, a.datum, a.scope), e.eval(key, b.datum, b.scope); {
			case x == nil && y == nil:
			case x == nil:
				return 1
			case y == nil:
				return -1
			case e.compare(x, y) == 0:
			case key.isDescending:
				return e.compare(y, x)
			default:
				return e.compare(x, y)
			}
		}
		return 0
	})
	return stream
}

// group makes an object. Each value is evaluated once, for all the items that gave its key.
func (e *evaluator) group(n *node, stream []tuple, s *scope) datum {
	type members struct {
		key    string
		pair   int
		tuples []tuple
	}
	if len(stream) == 0 {
		stream = []tuple{{nil, s}}
	}
	var groups []*members
	byKey := map[string]*members{}
	for _, t := range stream {
		for pair := 0; pair < len(n.parts); pair += 2 {
			given := e.eval(n.parts[pair], t.datum, t.scope)
			key, isText := given.(string)
			switch g := byKey[e.text(key)]; {
			case given == nil:
			case !isText:
				fail("a key must be a string, and not a %s", typeOf(given))
			case g == nil:
				byKey[key] = &members{key, pair, []tuple{t}}
				groups = append(groups, byKey[key])
			case g.pair != pair:
				fail("the key %q is given twice", key)
			default:
				g.tuples = append(g.tuples, t)
			}
		}
	}
	result := &object{}
	for _, g := range groups {
		t := e.joined(g.tuples, s)
		result.set(g.key, e.eval(n.parts[g.pair+1], t.datum, t.scope))
	}
	return result
}

// joined returns one tuple that has the items of several, and for each variable bound since a scope, all its values.
func (e *evaluator) joined(all []tuple, since *scope) tuple {
	if len(all) == 1 {
		return all[0]
	}
	var items []datum
	bound := map[string][]datum{}
	for _, t := range all {
		items = e.extend(items, itemsOf(t.datum))
		for s := t.scope; s != since && s != nil; s = s.outer {
			for name, d := range s.names {
				bound[name] = e.extend(bound[name], itemsOf(d))
			}
		}
	}
	s := since.inner()
	for name, data := range bound {
		s.bind(name, &array{items: data})
	}
	return tuple{&array{items: items}, s}
}

func (e *evaluator) field(d datum, key string) datum {
	defer e.descend()()
	switch d := d.(type) {
	case *object:
		return d.get(key)
	case *array:
		var found []datum
		for _, item := range d.items {
			found = e.extend(found, itemsOf(e.field(item, key)))
		}
		return sequence(found)
	}
	return nil
}

func children(d datum) (all []datum) {
	switch d := d.(type) {
	case *array:
		return d.items
	case *object:
		for _, key := range d.keys() {
			all = append(all, d.get(key))
		}
	}
	return all
}

func (e *evaluator) flatten(into, items []datum) []datum {
	defer e.descend()()
	e.spend(len(items))
	for _, item := range items {
		if a, isArray := item.(*array); isArray {
			into = e.flatten(into, a.items)
		} else {
			into = append(into, item)
		}
	}
	return into
}

func (e *evaluator) descendants(into []datum, d datum) []datum {
	defer e.descend()()
	if _, isArray := d.(*array); !isArray && d != nil {
		into = append(into, d)
	}
	for _, child := range children(d) {
		into = e.descendants(into, child)
	}
	return into
}
