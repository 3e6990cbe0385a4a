package jsonata

import "strings"

type nodeKind uint8

// The comments say what a node's parts are.
const (
	literalNode nodeKind = iota
	patternNode
	nameNode
	variableNode
	wildcardNode
	descentNode
	parentNode
	holeNode      // the ? of a partial call
	pathNode      // the steps
	sortNode      // the keys; it is a step
	binaryNode    // the operands
	negationNode  // the operand
	rangeNode     // the bounds
	arrayNode     // the items
	objectNode    // keys and values in turn
	blockNode     // the expressions
	conditionNode // the test, and one or two outcomes
	bindNode      // the value
	lambdaNode    // the body
	callNode      // the function and the arguments
	transformNode // the location, the update, and perhaps the deletions
)

type node struct {
	kind    nodeKind
	text    string
	literal datum
	parts   []*node
	// parameters are a lambda's.
	parameters []string
	// stages are the filters and the #$index that follow, and group the object that does.
	stages []stage
	group  *node
	// focus is the variable after an @.
	focus                    string
	keepsArray, isDescending bool
}

// stage has a filter, or else a variable for positions.
type stage struct {
	filter *node
	index  string
}

type parser struct {
	*Expression
	rest  string
	next  token
	last  string
	depth int
}

// power says how tightly the next token binds as an operator, and is 0 if it is none.
func (p *parser) power() int {
	if p.next.kind != signToken && p.next.kind != nameToken {
		return 0
	}
	switch p.next.text {
	case "[", "(", "@", "#":
		return 80
	case ".":
		return 75
	case "{":
		return 70
	case "*", "/", "%":
		return 60
	case "+", "-", "&":
		return 50
	case "=", "!=", "<", "<=", ">", ">=", "in", "^", "~>", "??", "?:":
		return 40
	case "and":
		return 30
	case "or":
		return 25
	case "?":
		return 20
	case ":=":
		return 10
	}
	return 0
}

func (p *parser) unexpected() {
	switch {
	case p.next.kind == endToken:
		fail("the expression ends too early")
	case p.next.kind != signToken:
		fail("an operator is missing before %s", p.next.text)
	case p.last == "":
		fail("a value is missing before %s", p.next.text)
	}
	fail("%s is not expected after %s", p.next.text, p.last)
}

func (p *parser) sees(sign string) bool { return p.next.kind == signToken && p.next.text == sign }

func (p *parser) takes(sign string) bool {
	sees := p.sees(sign)
	if sees {
		p.advance(!strings.ContainsAny(sign, ")]}"))
	}
	return sees
}

func (p *parser) expect(sign string) {
	if p.next.kind == endToken {
		fail("a %s is missing", sign)
	} else if !p.takes(sign) {
		p.unexpected()
	}
}

// list reads items up to a closing sign.
func (p *parser) list(closer string, item func()) {
	for more := !p.sees(closer); more; more = p.takes(",") {
		item()
	}
	p.expect(closer)
}

func (p *parser) deepen() {
	if p.depth++; p.depth > MaxNesting {
		fail("the expression is nested more than %d deep", MaxNesting)
	}
}

func (p *parser) expression(power int) *node {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deepen()
	left := p.operand()
	for power < p.power() {
		p.deepen()
		left = p.operation(left)
	}
	return left
}

func (p *parser) operand() *node {
	t := p.next
	switch t.kind {
	case endToken:
		p.unexpected()
	case signToken:
		return p.construction()
	default:
	}
	p.advance(false)
	switch t.kind {
	case literalToken:
		return &node{kind: literalNode, literal: t.literal}
	case patternToken:
		return &node{kind: patternNode, text: t.text}
	case variableToken:
		read, ahead := Read{Variable: t.text}, *p
		if ahead.takes(".") {
			read.Key = ahead.next.text
		}
		p.reads = append(p.reads, read)
		return &node{kind: variableNode, text: t.text[1:]}
	default:
		if t.kind == nameToken && (t.text == "function" || t.text == "λ") && p.takes("(") {
			return p.lambda()
		}
		return asPath(&node{kind: nameNode, text: t.text})
	}
}

// construction reads an operand that starts with a sign.
func (p *parser) construction() *node {
	n := &node{}
	switch {
	case p.sees("*"):
		n.kind = wildcardNode
		p.advance(false)
	case p.sees("**"):
		n.kind = descentNode
		p.advance(false)
	case p.sees("%"):
		n.kind, p.hasParent = parentNode, true
		p.advance(false)
	case p.takes("-"):
		n.kind, n.parts = negationNode, []*node{p.expression(70)}
	case p.takes("("):
		n.kind = blockNode
		for more := true; more && !p.sees(")"); more = p.takes(";") {
			n.parts = append(n.parts, p.expression(0))
		}
		p.expect(")")
	case p.takes("["):
		n.kind = arrayNode
		p.list("]", func() {
			item := p.expression(0)
			if p.takes("..") {
				item = &node{kind: rangeNode, parts: []*node{item, p.expression(0)}}
			}
			n.parts = append(n.parts, item)
		})
	case p.takes("{"):
		return p.object()
	case p.takes("|"):
		n.kind, n.parts = transformNode, []*node{p.expression(0)}
		p.expect("|")
		if n.parts = append(n.parts, p.expression(0)); p.takes(",") {
			n.parts = append(n.parts, p.expression(0))
		}
		p.expect("|")
	default:
		p.unexpected()
	}
	return n
}

func (p *parser) object() *node {
	n := &node{kind: objectNode}
	p.list("}", func() {
		key := p.expression(0)
		p.expect(":")
		n.parts = append(n.parts, key, p.expression(0))
	})
	return n
}

func (p *parser) variable() string {
	if p.next.kind != variableToken {
		fail("a variable is missing after %s", p.last)
	}
	name := p.next.text[1:]
	p.advance(false)
	return name
}

func (p *parser) lambda() *node {
	n := &node{kind: lambdaNode}
	p.list(")", func() { n.parameters = append(n.parameters, p.variable()) })
	if p.sees("<") { // a signature, which is not enforced
		end := strings.IndexByte(p.rest, '{')
		p.rest = p.rest[max(end, 0):]
		p.advance(true)
	}
	p.expect("{")
	n.parts = []*node{p.expression(0)}
	p.expect("}")
	return n
}
