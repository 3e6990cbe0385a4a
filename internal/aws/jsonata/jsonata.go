// Package jsonata parses and evaluates JSONata 2.0, with the functions that Step Functions adds and without $eval.
//
// An evaluation is bounded in its work and its depth, keeps the order of keys, and converts only the
// parts of its variables that it reads. Inside the package an error travels as a panic with a [problem].
package jsonata

import (
	"fmt"
	"time"

	"formwork/internal/value"
)

const (
	// MaxSteps bounds an evaluation. A step is an operation, an item that is made or visited, or 16 bytes of text.
	MaxSteps = 5_000_000
	// MaxDepth bounds how deeply the operations of an evaluation nest, through calls too.
	MaxDepth = 5000
	// MaxNesting bounds that of an expression as it is written.
	MaxNesting = 1000
)

// Expression is a parsed expression. It is safe for concurrent use.
type Expression struct {
	root *node
	// hasParent says that it has the operator %.
	hasParent bool
	reads     []Read
}

// Read is a mention of a variable, such as $states, with the key that follows it, if any.
type Read struct{ Variable, Key string }

// problem is an error of the expression's.
type problem string

func (p problem) Error() string { return string(p) }

func fail(format string, args ...any) { panic(problem(fmt.Sprintf(format, args...))) }

func catch(err *error) {
	if caught := recover(); caught != nil {
		p, isProblem := caught.(problem)
		if !isProblem {
			panic(caught)
		}
		*err = p
	}
}

// Parse reads an expression.
func Parse(text string) (_ *Expression, err error) {
	defer catch(&err)
	p := &parser{rest: text, Expression: &Expression{}}
	p.advance(true)
	if p.root = p.expression(0); p.next.kind != endToken {
		p.unexpected()
	}
	return p.Expression, nil
}

// Reads returns the variables that the expression mentions.
func (x *Expression) Reads() []Read { return x.reads }

// Unanchored returns a name, or $, that the expression looks up in its input outside any bracket, or else "".
func (x *Expression) Unanchored() string { return x.root.unanchored() }

func (n *node) unanchored() string {
	switch n.kind {
	case nameNode:
		return n.text
	case variableNode:
		if n.text == "" {
			return "$"
		}
	case pathNode, callNode:
		return n.parts[0].unanchored()
	case binaryNode, negationNode, conditionNode, bindNode:
		for _, part := range n.parts {
			if name := part.unanchored(); name != "" {
				return name
			}
		}
	default:
	}
	return ""
}

// Evaluate returns the value of the expression, which is absent if that is undefined. It has no input, only a map of variables.
func (x *Expression) Evaluate(variables value.Value, now time.Time) (result value.Value, err error) {
	defer catch(&err)
	e := &evaluator{variables: &object{source: variables}, now: now, tracksParents: x.hasParent}
	return e.export(e.eval(x.root, nil, &scope{}), 0), nil
}
