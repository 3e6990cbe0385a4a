// Package jsonpath parses and evaluates the JSONPath of Step Functions and EventBridge, in which a key may have hyphens.
package jsonpath

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Path selects parts of a JSON value.
type Path struct {
	// Root is "$" for the input, "$$" for the context object, or else "$" and a variable's name.
	Root  string
	Steps []Step
	// Text is the path as it was written.
	Text string
}

// Step is one move along a path.
type Step struct {
	Kind StepKind
	// Text is the key, the function's call, or what stands between the brackets.
	Text  string
	Index int
}

// StepKind is a kind of step.
type StepKind uint8

// The kinds. All but the first two may select several values.
const (
	Key StepKind = iota
	Index
	Wildcard
	Descent
	Slice
	Union
	Filter
	Function
)

// IsReference reports whether a path names one place at most.
func (p Path) IsReference() bool {
	return !slices.ContainsFunc(p.Steps, func(step Step) bool { return step.Kind > Index })
}

// Parse reads a path.
func Parse(text string) (Path, error) {
	if !strings.HasPrefix(text, "$") {
		return Path{}, errors.New("a path starts with $")
	}
	root, rest := cutName(strings.TrimRight(text, " \t\r\n"))
	if strings.ContainsAny(root, " {") {
		return Path{}, errors.New("a dot or a bracket must follow the $")
	}
	path := Path{Root: root, Text: text}
	for rest != "" {
		step, after, err := cutStep(rest)
		if err != nil {
			return Path{}, err
		}
		path.Steps, rest = append(path.Steps, step), after
	}
	return path, nil
}

func cutStep(text string) (step Step, rest string, err error) {
	switch {
	case strings.HasPrefix(text, ".."):
		return Step{Kind: Descent}, text[1:], nil
	case strings.HasPrefix(text, ".["), text[0] == '[':
		text = strings.TrimPrefix(text, ".")
		end := IndexOutside(text[1:], "]") + 1
		if end == 0 {
			return step, "", errors.New("a [ is not closed")
		}
		step, err = bracketed(strings.TrimSpace(text[1:end]))
		return step, text[end+1:], err
	}
	name, rest := cutName(strings.TrimPrefix(text, "."))
	switch {
	case name == "":
		return step, "", errors.New("a key must follow each dot")
	case name == "*":
		return Step{Kind: Wildcard}, rest, nil
	case strings.Contains(name, "("):
		return Step{Kind: Function, Text: name + rest}, "", nil
	case strings.Contains(strings.ReplaceAll(name, `\ `, ""), " "):
		return step, "", fmt.Errorf("a key with a space is written ['%s']", name)
	}
	return Step{Kind: Key, Text: name}, rest, nil
}

func cutName(text string) (name, rest string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '.', '[':
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func bracketed(inner string) (Step, error) {
	index, err := strconv.Atoi(inner)
	switch {
	case err == nil:
		return Step{Kind: Index, Index: index}, nil
	case inner == "*":
		return Step{Kind: Wildcard}, nil
	case strings.HasPrefix(inner, "?"), strings.HasPrefix(inner, "("):
		return Step{Kind: Filter, Text: inner}, nil
	case IndexOutside(inner, ",") > 0:
		return Step{Kind: Union, Text: inner}, nil
	case len(inner) >= 2 && (inner[0] == '\'' || inner[0] == '"'):
		return Step{Kind: Key, Text: inner[1 : len(inner)-1]}, nil
	case strings.Contains(inner, ":") && strings.Trim(inner, "0123456789:- ") == "":
		return Step{Kind: Slice, Text: inner}, nil
	}
	return Step{}, fmt.Errorf("[%s] is no index, quoted key, slice or filter", inner)
}

// IndexOutside returns the position of the first of some characters that is outside quotes and brackets, or -1.
func IndexOutside(text, characters string) int {
	var quote byte
	for i, depth := 0, 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\':
			i++
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case depth == 0 && strings.IndexByte(characters, b) >= 0:
			return i
		case b == '\'' || b == '"':
			quote = b
		case b == '[' || b == '(':
			depth++
		case b == ']' || b == ')':
			depth--
		}
	}
	return -1
}
