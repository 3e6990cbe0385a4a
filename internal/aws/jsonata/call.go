package jsonata

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type function struct {
	name string
	// arity is how many arguments a function such as $map hands it, at most.
	arity int
	// signature has a word for each parameter of a built-in function. The letters are the types that it takes: array,
	// boolean, function, number, object, string, or x for any. Anything passes for an array of itself. A ? marks one
	// that may be left out, a - one that is then the context, a + one that repeats, and a ! one whose being undefined makes the result so.
	signature []string
	run       func(e *evaluator, args arguments) datum
	// pattern is that of a regular expression.
	pattern *regexp.Regexp
}

// arguments have been checked against a signature, so each accessor gives the zero value only for one that is undefined.
type arguments []datum

func (a arguments) at(i int) datum {
	if i < len(a) {
		return a[i]
	}
	return nil
}

func (a arguments) text(i int) string {
	text, _ := a.at(i).(string)
	return text
}

func (a arguments) number(i int, fallback float64) float64 {
	if number, isNumber := a.at(i).(float64); isNumber {
		return number
	}
	return fallback
}

// whole cuts a number off, to a size that arithmetic on lengths cannot overflow.
func (a arguments) whole(i, fallback int) int {
	const largest = 1 << 30
	return int(min(max(a.number(i, float64(fallback)), -largest), largest))
}

func (a arguments) items(i int) []datum { return itemsOf(a.at(i)) }

type library map[string]*function

func (l library) add(name, signature string, run func(e *evaluator, args arguments) datum) {
	f := &function{name: name, signature: strings.Fields(signature), run: run}
	for _, parameter := range f.signature {
		if !strings.Contains(parameter, "?") {
			f.arity++
		}
	}
	l[name] = f
}

var (
	builtIns     library
	fillBuiltIns sync.Once
)

func builtIn(name string) *function {
	fillBuiltIns.Do(func() {
		builtIns = library{}
		for _, add := range []func(library){
			addTexts, addEncodings, addPatterns, addNumbers, addArrays, addHigherOrder, addObjects, addTimes, addStepFunctions,
		} {
			add(builtIns)
		}
	})
	return builtIns[name]
}

func fits(parameter string, d datum) bool {
	return d == nil || strings.ContainsAny(parameter, "xa") || d != null{} && strings.Contains(parameter, typeOf(d)[:1])
}

// apply calls a function. The context stands in for a first argument that is left out.
func (e *evaluator) apply(callee datum, args arguments, context datum) datum {
	defer e.descend()()
	f, isFunction := callee.(*function)
	if !isFunction {
		fail("only a function can be called, and not %s", typeOf(callee))
	}
	if f.name == "" {
		return f.run(e, args)
	}
	if len(f.signature) > 0 && strings.Contains(f.signature[0], "-") && (len(args) < f.arity || len(args) < len(f.signature) && !fits(f.signature[0], args[0])) {
		args = append(arguments{context}, args...)
	}
	if repeats := len(f.signature) == 1 && strings.Contains(f.signature[0], "+"); len(args) < f.arity || len(args) > len(f.signature) && !repeats {
		fail("$%s does not take %d arguments", f.name, len(args))
	}
	isUndefined := false
	for i, arg := range args {
		parameter := f.signature[min(i, len(f.signature)-1)]
		if !fits(parameter, arg) {
			fail("argument %d of $%s cannot be of the type %s", i+1, f.name, typeOf(arg))
		}
		e.text(args.text(i))
		isUndefined = isUndefined || arg == nil && strings.Contains(parameter, "!")
	}
	if isUndefined {
		return nil
	}
	result := f.run(e, args)
	if text, isText := result.(string); isText {
		e.text(text)
	}
	e.spend(len(itemsOf(result)))
	return result
}

// callBack calls a function with as many of some arguments as it takes.
func (e *evaluator) callBack(callee datum, args ...datum) datum {
	if f, isFunction := callee.(*function); isFunction {
		args = args[:min(len(args), max(f.arity, 1))]
	}
	return collapse(e.apply(callee, args, nil))
}

func (e *evaluator) call(n *node, args arguments, input datum, s *scope) datum {
	callee := e.eval(n.parts[0], input, s)
	if callee == nil && n.parts[0].kind == variableNode {
		fail("there is no function $%s", n.parts[0].text)
	}
	var holes []int
	for _, part := range n.parts[1:] {
		if part.kind == holeNode {
			holes = append(holes, len(args))
		}
		args = append(args, e.eval(part, input, s))
	}
	if holes == nil {
		return e.apply(callee, args, input)
	}
	return &function{arity: len(holes), run: func(e *evaluator, rest arguments) datum {
		all := slices.Clone(args)
		for i, hole := range holes {
			all[hole] = rest.at(i)
		}
		return e.apply(callee, all, input)
	}}
}

// chain is the operator ~>.
func (e *evaluator) chain(left datum, right *node, input datum, s *scope) datum {
	if right.kind == callNode && !slices.ContainsFunc(right.parts, func(n *node) bool { return n.kind == holeNode }) {
		rest := *right
		rest.kind, rest.literal = literalNode, e.call(right, arguments{left}, input, s)
		return e.eval(&rest, input, s)
	}
	next := e.eval(right, input, s)
	if _, isFunction := left.(*function); !isFunction {
		return e.apply(next, arguments{left}, nil)
	}
	return &function{arity: 1, run: func(e *evaluator, args arguments) datum { return e.callBack(next, e.callBack(left, args.at(0))) }}
}

func lambda(n *node, input datum, s *scope) *function {
	return &function{arity: len(n.parameters), run: func(e *evaluator, args arguments) datum {
		inner := s.inner()
		e.spend(len(n.parameters))
		for i, name := range n.parameters {
			inner.bind(name, args.at(i))
		}
		return e.eval(n.parts[0], input, inner)
	}}
}

// transformer is |location|update,deletions|.
func transformer(n *node, s *scope) *function {
	return &function{arity: 1, run: func(e *evaluator, args arguments) datum {
		result := e.clone(args.at(0))
		for _, match := range itemsOf(e.eval(n.parts[0], result, s)) {
			if target, isObject := match.(*object); isObject && !target.source.IsMap() {
				e.transform(n, target, s)
			}
		}
		return result
	}}
}

func (e *evaluator) transform(n *node, target *object, s *scope) {
	switch update := e.clone(e.eval(n.parts[1], target, s)).(type) {
	case nil:
	case *object:
		for _, key := range update.keys() {
			target.set(key, update.get(key))
		}
	default:
		fail("the update of a transform must be an object")
	}
	if len(n.parts) > 2 {
		fields := maps.Clone(target.fields)
		e.spend(len(fields))
		for _, key := range listOf[string](e, itemsOf(e.eval(n.parts[2], target, s))) {
			delete(fields, key)
		}
		target.fields, target.order = fields, slices.DeleteFunc(slices.Clone(target.order), func(key string) bool { return fields[key] == nil })
	}
}

// clone returns a copy whose objects may be changed.
func (e *evaluator) clone(d datum) datum {
	defer e.descend()()
	switch d := d.(type) {
	case *array:
		items := make([]datum, len(d.items))
		for i, item := range d.items {
			items[i] = e.clone(item)
		}
		return &array{items: items}
	case *object:
		copied := &object{}
		for _, key := range d.keys() {
			copied.set(key, e.clone(d.get(key)))
		}
		return copied
	}
	return d
}

// listOf refuses items of another type.
func listOf[T datum](e *evaluator, items []datum) []T {
	e.spend(len(items))
	all := make([]T, len(items))
	for i, item := range items {
		var is bool
		if all[i], is = item.(T); !is {
			fail("each item must be of the type %s, and one is of the type %s", typeOf(all[i]), typeOf(item))
		}
	}
	return all
}

func arrayOf[T datum](all []T) *array {
	items := make([]datum, len(all))
	for i, item := range all {
		items[i] = item
	}
	return &array{items: items}
}
