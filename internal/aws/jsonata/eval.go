package jsonata

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"time"
)

const bytesPerStep = 16

type evaluator struct {
	variables     *object
	now           time.Time
	tracksParents bool
	steps, depth  int
	patterns      map[string]*regexp.Regexp
}

// scope holds the variables of a block, a call or a step.
type scope struct {
	outer *scope
	names map[string]datum
	// ancestry is what % leads to.
	ancestry *ancestor
}

type ancestor struct {
	datum datum
	above *ancestor
}

func (s *scope) inner() *scope { return &scope{outer: s, ancestry: s.ancestry} }

func (s *scope) bind(name string, d datum) *scope {
	if s.names == nil {
		s.names = map[string]datum{}
	}
	s.names[name] = d
	return s
}

func (e *evaluator) lookUp(name string, s *scope) datum {
	for ; s != nil; s = s.outer {
		if d, isBound := s.names[name]; isBound {
			return d
		}
	}
	if d := e.variables.get(name); d != nil {
		return d
	} else if f := builtIn(name); f != nil {
		return f
	}
	return nil
}

func (e *evaluator) spend(steps int) {
	if e.steps += min(steps, MaxSteps+1); e.steps > MaxSteps {
		fail("the evaluation takes more than %d steps", MaxSteps)
	}
}

// text pays for going through a text.
func (e *evaluator) text(text string) string {
	e.spend(len(text) / bytesPerStep)
	return text
}

// descend counts a step and a level, and returns what leaves that.
func (e *evaluator) descend() func() {
	e.enter()
	return func() { e.depth-- }
}

func (e *evaluator) enter() {
	e.spend(1)
	if e.depth++; e.depth > MaxDepth {
		fail("the evaluation is nested more than %d deep", MaxDepth)
	}
}

func (e *evaluator) eval(n *node, input datum, s *scope) datum {
	result := e.evalBare(n, input, s)
	for _, stage := range n.stages {
		result = sequence(values(e.applyStage(stage, e.tuples(itemsOf(result), s))))
	}
	if n.group != nil && n.kind != pathNode {
		result = e.group(n.group, e.tuples(itemsOf(result), s), s)
	}
	if a, isArray := result.(*array); isArray && a.isSequence && n.keepsArray {
		result = &array{items: a.items, isSequence: true, isKept: true}
	}
	return collapse(result)
}

// evalBare leaves out a node's stages and its group.
func (e *evaluator) evalBare(n *node, input datum, s *scope) (result datum) {
	defer e.descend()()
	switch n.kind {
	case literalNode:
		return n.literal
	case patternNode:
		return e.matcher(n.text)
	case nameNode:
		return e.field(input, n.text)
	case variableNode:
		if n.text == "" {
			return input
		}
		return e.lookUp(n.text, s)
	case wildcardNode:
		return sequence(e.flatten(nil, children(input)))
	case descentNode:
		return sequence(e.descendants(nil, input))
	case parentNode:
		if s.ancestry == nil {
			fail("%% has no parent here")
		}
		return s.ancestry.datum
	case pathNode:
		return e.path(n, input, s)
	case binaryNode:
		return e.binary(n, input, s)
	case negationNode:
		return arithmetic("*", e.eval(n.parts[0], input, s), -1.0)
	case rangeNode:
		return e.between(e.eval(n.parts[0], input, s), e.eval(n.parts[1], input, s))
	case arrayNode:
		return e.array(n, input, s)
	case objectNode:
		return e.group(n, e.tuples(itemsOf(input), s), s)
	case blockNode:
		s = s.inner()
		for _, part := range n.parts {
			result = e.eval(part, input, s)
		}
	case conditionNode:
		if e.isTrue(e.eval(n.parts[0], input, s)) {
			return e.eval(n.parts[1], input, s)
		} else if len(n.parts) > 2 {
			return e.eval(n.parts[2], input, s)
		}
	case bindNode:
		result = e.eval(n.parts[0], input, s)
		s.bind(n.text, result)
	case lambdaNode:
		return lambda(n, input, s)
	case callNode:
		return e.call(n, nil, input, s)
	case transformNode:
		return transformer(n, s)
	case holeNode, sortNode: // their calls and paths read them
	}
	return result
}

func (e *evaluator) array(n *node, input datum, s *scope) datum {
	var items []datum
	for _, part := range n.parts {
		if item := e.eval(part, input, s); part.kind == arrayNode && item != nil {
			items = append(items, item)
		} else {
			items = e.extend(items, itemsOf(item))
		}
	}
	return &array{items: items}
}

func (e *evaluator) extend(items, more []datum) []datum {
	e.spend(len(more))
	return append(items, more...)
}

func (e *evaluator) between(from, to datum) datum {
	for _, bound := range []datum{from, to} {
		if number, isNumber := bound.(float64); bound != nil && (!isNumber || number != math.Trunc(number)) {
			fail("the bounds of a range must be whole numbers")
		}
	}
	if from == nil || to == nil {
		return nil
	}
	return e.series(from.(float64), to.(float64), 1)
}

func (e *evaluator) series(from, to, step float64) datum {
	count := int(min(max(math.Floor(finite((to-from)/step))+1, 0), MaxSteps+1))
	e.spend(count)
	items := make([]datum, count)
	for i := range items {
		items[i] = from + float64(i)*step
	}
	return sequence(items)
}

func (e *evaluator) binary(n *node, input datum, s *scope) datum {
	left, right := e.eval(n.parts[0], input, s), func() datum { return e.eval(n.parts[1], input, s) }
	switch n.text {
	case "and":
		return e.isTrue(left) && e.isTrue(right())
	case "or":
		return e.isTrue(left) || e.isTrue(right())
	case "??", "?:":
		if left != nil && (n.text == "??" || e.isTrue(left)) {
			return left
		}
		return right()
	case "~>":
		return e.chain(left, n.parts[1], input, s)
	case "&":
		return e.text(e.stringify(left) + e.stringify(right()))
	case "=", "!=":
		other := right()
		return left != nil && other != nil && e.equal(left, other) == (n.text == "=")
	case "in":
		return slices.ContainsFunc(itemsOf(right()), func(item datum) bool {
			e.spend(1)
			return item == left
		})
	case "<", "<=", ">", ">=":
		return e.comparison(n.text, left, right())
	}
	return arithmetic(n.text, left, right())
}

func (e *evaluator) comparison(sign string, left, right datum) datum {
	if left == nil || right == nil {
		if given := cmp.Or(left, right); given != nil {
			e.compare(given, given)
		}
		return nil
	}
	order := e.compare(left, right)
	return order == 0 && len(sign) == 2 || order < 0 && sign[0] == '<' || order > 0 && sign[0] == '>'
}

func (e *evaluator) compare(a, b datum) int {
	e.spend(1)
	switch a := a.(type) {
	case float64:
		if other, isNumber := b.(float64); isNumber {
			return cmp.Compare(a, other)
		}
	case string:
		if other, isText := b.(string); isText {
			return cmp.Compare(e.text(a), other)
		}
	}
	fail("only two numbers or two strings can be compared, and not %s and %s", typeOf(a), typeOf(b))
	return 0
}

func arithmetic(sign string, left, right datum) datum {
	a, isNumber := left.(float64)
	b, isOtherNumber := right.(float64)
	switch {
	case left != nil && !isNumber, right != nil && !isOtherNumber:
		fail("%s takes numbers, and not %s and %s", sign, typeOf(left), typeOf(right))
	case left == nil || right == nil:
		return nil
	}
	switch sign {
	case "+":
		return finite(a + b)
	case "-":
		return finite(a - b)
	case "*":
		return finite(a * b)
	case "/":
		return finite(a / b)
	}
	return finite(math.Mod(a, b))
}
