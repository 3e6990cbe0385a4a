package jsonata

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

func addArrays(l library) {
	l.add("count", "a", func(_ *evaluator, a arguments) datum { return float64(len(a.items(0))) })
	l.add("append", "x x", func(_ *evaluator, a arguments) datum {
		if a[0] == nil || a[1] == nil {
			return cmp.Or(a[0], a[1])
		}
		return &array{items: slices.Concat(a.items(0), a.items(1))}
	})
	l.add("reverse", "a!", func(_ *evaluator, a arguments) datum {
		items := slices.Clone(a.items(0))
		slices.Reverse(items)
		return &array{items: items}
	})
	l.add("shuffle", "a!", func(_ *evaluator, a arguments) datum {
		items := slices.Clone(a.items(0))
		rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		return &array{items: items}
	})
	l.add("sort", "a! f?", func(e *evaluator, a arguments) datum {
		items, order := slices.Clone(a.items(0)), e.compare
		if a.at(1) != nil {
			order = func(x, y datum) int { // a stable sort asks only whether x comes first
				if e.isTrue(e.apply(a[1], arguments{y, x}, nil)) {
					return -1
				}
				return 0
			}
		}
		slices.SortStableFunc(items, order)
		return &array{items: items}
	})
	l.add("distinct", "x!", func(e *evaluator, a arguments) datum { return e.distinct(a[0]) })
	l.add("zip", "a+", func(e *evaluator, a arguments) datum {
		rows := &array{}
		for i := 0; ; i++ {
			row := &array{}
			for column := range a {
				if e.spend(1); i == len(a.items(column)) {
					return rows
				}
				row.items = append(row.items, a.items(column)[i])
			}
			rows.items = append(rows.items, row)
		}
	})
}

func (e *evaluator) distinct(d datum) datum {
	given, isArray := d.(*array)
	if !isArray {
		return d
	}
	kept, scalars := &array{isSequence: given.isSequence}, map[datum]bool{}
	for _, item := range given.items {
		isSeen := scalars[item]
		switch item.(type) {
		case *array, *object:
			isSeen = slices.ContainsFunc(kept.items, func(other datum) bool { return e.equal(item, other) })
		}
		if e.spend(1); !isSeen {
			kept.items, scalars[item] = append(kept.items, item), true
		}
	}
	return kept
}

func addHigherOrder(l library) {
	l.add("map", "a! f", func(e *evaluator, a arguments) datum {
		var results []datum
		all := &array{items: a.items(0)}
		for i, item := range all.items {
			if result := e.callBack(a[1], item, float64(i), all); result != nil {
				results = append(results, result)
			}
		}
		return sequence(results)
	})
	filter := func(e *evaluator, a arguments) (kept []datum) {
		all := &array{items: a.items(0)}
		for i, item := range all.items {
			if a.at(1) == nil || e.isTrue(e.callBack(a[1], item, float64(i), all)) {
				kept = append(kept, item)
			}
		}
		return kept
	}
	l.add("filter", "a! f", func(e *evaluator, a arguments) datum { return sequence(filter(e, a)) })
	l.add("single", "a! f?", func(e *evaluator, a arguments) datum {
		kept := filter(e, a)
		if len(kept) != 1 {
			fail("$single expects one match, and there are %d", len(kept))
		}
		return kept[0]
	})
	l.add("reduce", "a! f x?", func(e *evaluator, a arguments) datum {
		result, all := a.at(2), &array{items: a.items(0)}
		for i, item := range all.items {
			if i == 0 && result == nil {
				result = item
			} else {
				result = e.callBack(a[1], result, item, float64(i), all)
			}
		}
		return result
	})
	l.add("each", "o-! f", func(e *evaluator, a arguments) datum {
		var results []datum
		for _, key := range a[0].(*object).keys() {
			if result := e.callBack(a[1], a[0].(*object).get(key), key, a[0]); result != nil {
				results = append(results, result)
			}
		}
		return sequence(results)
	})
	l.add("sift", "o-! f", func(e *evaluator, a arguments) datum {
		given, kept := a[0].(*object), &object{}
		for _, key := range given.keys() {
			if e.isTrue(e.callBack(a[1], given.get(key), key, given)) {
				kept.set(key, given.get(key))
			}
		}
		if kept.order == nil {
			return nil
		}
		return kept
	})
}

// eachField visits the fields of the objects among some items.
func (e *evaluator) eachField(items []datum, visit func(key string, d datum)) {
	for _, item := range e.flatten(nil, items) {
		if o, isObject := item.(*object); isObject {
			for _, key := range o.keys() {
				e.spend(1)
				visit(key, o.get(key))
			}
		}
	}
}

func (e *evaluator) merge(items []datum) *object {
	merged := &object{}
	e.eachField(items, func(key string, d datum) { merged.set(key, d) })
	return merged
}

func addObjects(l library) {
	l.add("keys", "x-!", func(e *evaluator, a arguments) datum { return sequence(arrayOf(e.merge(a.items(0)).order).items) })
	l.add("lookup", "x- s", func(e *evaluator, a arguments) datum { return e.field(a[0], a.text(1)) })
	l.add("merge", "a!", func(e *evaluator, a arguments) datum {
		listOf[*object](e, a.items(0))
		return e.merge(a.items(0))
	})
	l.add("spread", "x-!", func(e *evaluator, a arguments) datum {
		_, isArray := a[0].(*array)
		if _, isObject := a[0].(*object); !isArray && !isObject {
			return a[0]
		}
		pairs := &array{isSequence: !isArray}
		e.eachField(a.items(0), func(key string, d datum) { pairs.items = append(pairs.items, new(object).set(key, d)) })
		return pairs
	})
	l.add("clone", "x-!", func(e *evaluator, a arguments) datum { return e.clone(a[0]) })
	l.add("type", "x!", func(_ *evaluator, a arguments) datum { return typeOf(a[0]) })
	l.add("exists", "x", func(_ *evaluator, a arguments) datum { return a[0] != nil })
	l.add("boolean", "x-!", func(e *evaluator, a arguments) datum { return e.isTrue(a[0]) })
	l.add("not", "x-!", func(e *evaluator, a arguments) datum { return !e.isTrue(a[0]) })
	l.add("error", "s?", func(_ *evaluator, a arguments) datum {
		panic(problem(cmp.Or(a.text(0), "$error() function evaluated")))
	})
	l.add("assert", "b s?", func(_ *evaluator, a arguments) datum {
		if a[0] != true {
			fail("%s", cmp.Or(a.text(1), "$assert() statement failed"))
		}
		return nil
	})
}
