package itemexpr

import (
	"slices"
	"strings"
	"unicode/utf16"

	"formwork/internal/aws/item"
)

// Condition is a ConditionExpression or a FilterExpression. Nil holds for every item.
type Condition struct{ root *term }

// Condition parses a member of the request.
func (r *Request) Condition(member string) *Condition {
	return parse(r, member, func(p *parser) *Condition { return &Condition{p.disjunction()} })
}

func (p *parser) disjunction() *term { return p.chain(or, p.conjunction) }
func (p *parser) conjunction() *term { return p.chain(and, p.negation) }

func (p *parser) chain(operator Operator, next func() *term) *term {
	t := next()
	for p.take(string(operator)) {
		t = p.apply(operator, t, next())
	}
	return t
}

func (p *parser) negation() *term {
	switch {
	case p.take(string(not)):
		return p.apply(not, p.negation())
	case p.token.text == "(" && !p.enclosesOperand():
		return p.enclosed(p.disjunction)
	}
	return p.comparison()
}

func (p *parser) enclosed(inner func() *term) *term {
	p.expect("(")
	t := inner()
	if p.expect(")"); t.isEnclosed {
		p.failf("The expression has redundant parentheses;")
	}
	t.isEnclosed = true
	return t
}

// enclosesOperand reports whether a comparison goes on after the parenthesis that opens here has closed.
func (p *parser) enclosesOperand() bool {
	t := p.token
	for depth := 1; depth > 0 && t.kind != endToken; {
		switch t = scan(p.source, t.end()); t.text {
		case "(":
			depth++
		case ")":
			depth--
		}
	}
	after := Operator(strings.ToUpper(scan(p.source, t.end()).text))
	return after.isComparator() || after == Between || after == in
}

func (o Operator) isComparator() bool {
	return o == Equal || o == notEqual || o == Less || o == LessOrEqual || o == Greater || o == GreaterOrEqual
}

func (p *parser) compared() *term {
	if p.token.text == "(" {
		return p.enclosed(p.compared)
	}
	return p.operand(false)
}

func (p *parser) comparison() *term {
	left := p.compared()
	switch sign := Operator(p.token.text); {
	case sign.isComparator():
		p.next()
		return p.apply(sign, left, p.compared())
	case p.take(string(Between)):
		lower := p.compared()
		p.expect(string(and))
		return p.apply(Between, left, lower, p.compared())
	case p.take(string(in)):
		p.expect("(")
		choices := separated(p, p.compared)
		p.expect(")")
		return p.apply(in, append([]*term{left}, choices...)...)
	case left.operator == "":
		p.syntaxError()
	case !left.operator.isTest():
		p.misused(left.operator)
	}
	return left
}

// Holds reports whether an item, which may be nil, meets the condition.
func (c *Condition) Holds(it item.Item) bool { return c == nil || c.root.holds(it) }

// Names reports whether a path of the condition begins with an attribute.
func (c *Condition) Names(attribute string) bool { return c != nil && c.root.names(attribute) }

func (t *term) names(attribute string) bool {
	return t.path != nil && t.path[0].name == attribute || slices.ContainsFunc(t.operands, func(operand *term) bool { return operand.names(attribute) })
}

func (t *term) holds(it item.Item) bool {
	switch t.operator {
	case and:
		return t.operands[0].holds(it) && t.operands[1].holds(it)
	case or:
		return t.operands[0].holds(it) || t.operands[1].holds(it)
	case not:
		return !t.operands[0].holds(it)
	}
	switch left := t.operands[0].read(it); t.operator {
	case exists:
		return left.Exists()
	case notExists:
		return !left.Exists()
	case in:
		return slices.ContainsFunc(t.operands[1:], func(choice *term) bool { return Equal.relates(left, choice.read(it)) })
	case Between:
		return GreaterOrEqual.relates(left, t.operands[1].read(it)) && LessOrEqual.relates(left, t.operands[2].read(it))
	default:
		return t.operator.relates(left, t.operands[1].read(it))
	}
}

// relates applies a test to two values. With a missing one, or two that do not go together, only <> holds.
func (o Operator) relates(a, b item.Value) bool {
	areTexts := a.Type == b.Type && (a.Type == item.String || a.Type == item.Binary)
	switch o {
	case Equal:
		return a.Exists() && a.Equal(b)
	case notEqual:
		return !Equal.relates(a, b)
	case hasType:
		return a.Exists() && b.Type == item.String && a.Type == item.Type(b.Text)
	case BeginsWith:
		return areTexts && strings.HasPrefix(a.Text, b.Text)
	case contains:
		return areTexts && strings.Contains(a.Text, b.Text) || slices.ContainsFunc(a.Elements, b.Equal)
	}
	if a.Type != b.Type || !a.Type.IsOrdered() {
		return false
	}
	switch order := item.Compare(a, b); {
	case order < 0:
		return o == Less || o == LessOrEqual
	case order > 0:
		return o == Greater || o == GreaterOrEqual
	}
	return o == LessOrEqual || o == GreaterOrEqual
}

// read returns the value of a path, a constant or a size.
func (t *term) read(it item.Item) item.Value {
	switch {
	case t.path != nil:
		return t.path.in(it)
	case t.operator != size:
		return t.constant
	}
	switch v := t.operands[0].read(it); {
	case v.Type == item.String:
		return item.Int(int64(len(utf16.Encode([]rune(v.Text)))))
	case v.Type == item.Binary:
		return item.Int(int64(len(v.Text)))
	case v.Type == item.List || v.Type == item.Map || v.Type.IsSet():
		return item.Int(int64(len(v.Elements) + len(v.Members)))
	}
	return item.Value{}
}
