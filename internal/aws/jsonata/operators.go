package jsonata

// operation reads an operator that follows an operand, and what follows that.
func (p *parser) operation(left *node) *node {
	sign, power := p.next.text, p.power()
	p.advance(true)
	switch sign {
	case ".":
		path := asPath(left)
		path.parts = append(path.parts, asPath(p.expression(power)).parts...)
		for _, step := range path.parts {
			step.asStep()
		}
		return path
	case "[":
		if step := left.lastStep(); p.takes("]") {
			step.keepsArray = true
		} else {
			step.stages = append(step.stages, stage{filter: p.expression(0)})
			p.expect("]")
		}
	case "@":
		left = asPath(left)
		left.lastStep().focus = p.variable()
	case "#":
		left = asPath(left)
		step := left.lastStep()
		step.stages = append(step.stages, stage{index: p.variable()})
	case "{":
		if left.group != nil {
			fail("a step can be grouped only once")
		}
		left.group = p.object()
	case "^":
		left = asPath(left)
		left.parts = append(left.parts, p.sortKeys())
	case "(":
		return p.call(left)
	case "?":
		n := &node{kind: conditionNode, parts: []*node{left, p.expression(0)}}
		if p.takes(":") {
			n.parts = append(n.parts, p.expression(0))
		}
		return n
	case ":=":
		if left.kind != variableNode {
			fail("only a variable can stand before :=")
		}
		return &node{kind: bindNode, text: left.text, parts: []*node{p.expression(power - 1)}}
	default:
		return &node{kind: binaryNode, text: sign, parts: []*node{left, p.expression(power)}}
	}
	return left
}

func (p *parser) call(function *node) *node {
	n := &node{kind: callNode, parts: []*node{function}}
	p.list(")", func() {
		if p.takes("?") {
			n.parts = append(n.parts, &node{kind: holeNode})
		} else {
			n.parts = append(n.parts, p.expression(0))
		}
	})
	return n
}

func (p *parser) sortKeys() *node {
	n := &node{kind: sortNode}
	p.expect("(")
	p.list(")", func() {
		isDescending := !p.takes("<") && p.takes(">")
		n.parts = append(n.parts, &node{kind: blockNode, parts: []*node{p.expression(0)}, isDescending: isDescending})
	})
	return n
}

func asPath(n *node) *node {
	if n.kind == pathNode {
		return n
	}
	return &node{kind: pathNode, parts: []*node{n}}
}

func (n *node) lastStep() *node {
	if n.kind == pathNode {
		return n.parts[len(n.parts)-1]
	}
	return n
}

// asStep takes a text beside a dot for a name.
func (n *node) asStep() {
	if n.kind != literalNode {
		return
	}
	text, isText := n.literal.(string)
	if !isText {
		fail("a number, true, false or null cannot be a step of a path")
	}
	n.kind, n.text = nameNode, text
}
