package itemexpr

import (
	"slices"
	"strings"

	"formwork/internal/aws/item"
)

// Operator is an operator or a function, as it is written.
type Operator string

// The operators of key conditions.
const (
	Equal          Operator = "="
	Less           Operator = "<"
	LessOrEqual    Operator = "<="
	Greater        Operator = ">"
	GreaterOrEqual Operator = ">="
	Between        Operator = "BETWEEN"
	BeginsWith     Operator = "begins_with"
)

const (
	notEqual    Operator = "<>"
	in          Operator = "IN"
	and         Operator = "AND"
	or          Operator = "OR"
	not         Operator = "NOT"
	exists      Operator = "attribute_exists"
	notExists   Operator = "attribute_not_exists"
	hasType     Operator = "attribute_type"
	contains    Operator = "contains"
	size        Operator = "size"
	plus        Operator = "+"
	minus       Operator = "-"
	ifNotExists Operator = "if_not_exists"
	listAppend  Operator = "list_append"
)

// term is an operator with its operands, or else a path or a constant.
type term struct {
	operator Operator
	operands []*term
	path     path
	constant item.Value
	// isEnclosed says that it stood in parentheses.
	isEnclosed bool
}

// arity returns how many operands a function takes, or 0 if there is no such function.
func (o Operator) arity() int {
	switch o {
	case exists, notExists, size:
		return 1
	case hasType, BeginsWith, contains, ifNotExists, listAppend:
		return 2
	}
	return 0
}

func (o Operator) isForUpdates() bool { return o == ifNotExists || o == listAppend }

func (o Operator) isTest() bool { return o.arity() > 0 && o != size && !o.isForUpdates() }

// operand reads a constant, a path or a function's call.
func (p *parser) operand(isUpdate bool) *term {
	if p.token.kind == valueToken {
		return &term{constant: p.constant()}
	}
	if p.token.kind != wordToken || isKeyword(p.token.text) || scan(p.source, p.token.end()).text != "(" {
		return &term{path: p.path()}
	}
	function := Operator(p.next().text)
	switch {
	case function.arity() == 0:
		p.failf("Invalid function name; function: %s", function)
	case isUpdate && !function.isForUpdates():
		p.failf("The function is not allowed in an update expression; function: %s", function)
	case !isUpdate && function.isForUpdates():
		p.failf("The function is not allowed in a condition expression; function: %s", function)
	}
	p.expect("(")
	operands := separated(p, func() *term { return p.operand(isUpdate) })
	p.expect(")")
	if len(operands) != function.arity() {
		p.failf("Incorrect number of operands for operator or function; operator or function: %s, number of operands: %d", function, len(operands))
	}
	return p.apply(function, operands...)
}

// apply makes a term, and refuses operands that no item could make right.
func (p *parser) apply(operator Operator, operands ...*term) *term {
	t := &term{operator: operator, operands: operands}
	if p.operators++; p.problem != "" || operator == and || operator == or || operator == not {
		return t
	}
	for _, operand := range operands {
		if operand.operator.isTest() {
			p.misused(operand.operator)
		}
	}
	switch first := operands[0]; operator {
	case exists, notExists, ifNotExists:
		if first.path == nil {
			p.failf("Operator or function requires a document path; operator or function: %s", operator)
		}
	case plus, minus:
		p.needTypes(operator, operands, item.Number)
	case listAppend:
		p.needTypes(operator, operands, item.List)
	case size:
		p.needTypes(operator, operands, item.String, item.Binary, item.List, item.Map, item.StringSet, item.NumberSet, item.BinarySet)
	default:
		p.checkTest(t)
	}
	return t
}

func (p *parser) misused(function Operator) {
	p.failf("The function is not allowed to be used this way in an expression; function: %s", function)
}

func (p *parser) checkTest(t *term) {
	first, rest := t.operands[0], t.operands[1:]
	if first.path != nil && slices.ContainsFunc(rest, func(other *term) bool { return slices.Equal(first.path, other.path) }) {
		p.failf("The first operand must be distinct from the remaining operands for this operator or function; operator: %s, first operand: %s",
			t.operator, first.path)
	}
	switch t.operator {
	case Less, LessOrEqual, Greater, GreaterOrEqual:
		p.needTypes(t.operator, t.operands, item.String, item.Number, item.Binary)
	case Between:
		p.needTypes(t.operator, t.operands, item.String, item.Number, item.Binary)
		p.checkBounds(rest[0].constant, rest[1].constant)
	case BeginsWith:
		p.needTypes(t.operator, t.operands, item.String, item.Binary)
	case hasType:
		p.needTypes(t.operator, rest, item.String)
		if name := rest[0].constant; name.Exists() && !item.Type(name.Text).IsKnown() {
			p.failf("Invalid attribute type name found; type: %.200s, valid types: { B,NULL,SS,BOOL,L,BS,N,NS,S,M }", name.Text)
		}
	case in:
		if len(rest) > maxInOperands {
			p.failf("The IN operator is provided with too many operands; number of operands: %d", len(rest))
		}
	}
}

func (p *parser) needTypes(operator Operator, operands []*term, types ...item.Type) {
	for _, operand := range operands {
		if v := operand.constant; v.Exists() && !slices.Contains(types, v.Type) {
			p.failf("Incorrect operand type for operator or function; operator or function: %s, operand type: %s", operator, v.Type)
		}
	}
}

func (p *parser) checkBounds(lower, upper item.Value) {
	const format = "The BETWEEN operator requires %s; lower bound operand: AttributeValue: %.200s, upper bound operand: AttributeValue: %.200s"
	spell := func(v item.Value) string { return strings.ReplaceAll(v.Show().JSON(), `"`, "") }
	switch {
	case !lower.Exists() || !upper.Exists():
	case lower.Type != upper.Type:
		p.failf(format, "same data type for lower and upper bounds", spell(lower), spell(upper))
	case item.Compare(lower, upper) > 0:
		p.failf(format, "upper bound to be greater than or equal to lower bound", spell(lower), spell(upper))
	}
}
