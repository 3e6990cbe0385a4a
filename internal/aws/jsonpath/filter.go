package jsonpath

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/value"
)

// maxFilterLength bounds a filter, and so how deeply it nests.
const maxFilterLength = 4096

type (
	condition func(current value.Value) bool
	operand   func(current value.Value) value.Value
)

// passes applies a filter such as ?(@.price < 10 && @.tag in ['a', 'b']).
func (s *selector) passes(filter string, current value.Value) bool {
	if s.conditions[filter] == nil {
		if s.conditions == nil {
			s.conditions = map[string]condition{}
		}
		text, isFilter := strings.CutPrefix(filter, "?")
		if !isFilter || len(text) > maxFilterLength {
			s.refuse(filter)
			return false
		}
		s.conditions[filter] = s.condition(strings.TrimSpace(text))
	}
	return s.spend(len(filter)/16) && s.conditions[filter](current)
}

func (s *selector) refuse(text string) {
	s.err = cmp.Or(s.err, fmt.Errorf("formwork cannot evaluate %.100s in a filter", text))
}

func (s *selector) condition(text string) condition {
	for _, junction := range []string{"||", "&&"} {
		if parts := splitOutside(text, junction); len(parts) > 1 {
			conditions, decisive := make([]condition, len(parts)), junction == "||"
			for i, part := range parts {
				conditions[i] = s.condition(part)
			}
			return func(v value.Value) bool {
				return slices.ContainsFunc(conditions, func(c condition) bool { return c(v) == decisive }) == decisive
			}
		}
	}
	if rest, isNegated := strings.CutPrefix(text, "!"); isNegated {
		inner := s.condition(strings.TrimSpace(rest))
		return func(v value.Value) bool { return !inner(v) }
	}
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		return s.condition(strings.TrimSpace(text[1 : len(text)-1]))
	}
	end := IndexOutside(text, " =!<>")
	if end < 0 {
		exists := s.operand(text)
		return func(v value.Value) bool { return !exists(v).IsAbsent() }
	}
	rest := strings.TrimSpace(text[end:])
	right := strings.TrimLeft(rest, "=!<>~")
	if right == rest {
		_, right, _ = strings.Cut(rest, " ")
	}
	return s.comparison(s.operand(text[:end]), strings.TrimSpace(rest[:len(rest)-len(right)]), strings.TrimSpace(right))
}

func (s *selector) comparison(left operand, operator, text string) condition {
	if operator == "=~" {
		source, ignoresCase := strings.CutSuffix(strings.TrimPrefix(text, "/"), "/i")
		if source = "^(?:" + strings.TrimSuffix(source, "/") + ")$"; ignoresCase {
			source = "(?i)" + source
		}
		pattern, err := regexp.Compile(source)
		if err != nil {
			s.refuse(text)
		}
		return func(v value.Value) bool {
			v = left(v)
			return v.IsScalar() && s.spend(len(v.Text())) && pattern.MatchString(v.Text())
		}
	}
	right, holds := s.operand(text), relation(operator)
	if holds == nil {
		s.refuse(operator)
	}
	return func(v value.Value) bool {
		a, b := left(v), right(v)
		return s.spend((1+a.Len())*(1+b.Len())) && holds(a, b)
	}
}

func relation(operator string) func(a, b value.Value) bool {
	isIn := func(a, b value.Value) bool {
		return slices.ContainsFunc(b.Items(), func(item value.Value) bool { return Equal(a, item) })
	}
	switch operator {
	case "==", "!=":
		return func(a, b value.Value) bool { return Equal(a, b) == (operator == "==") }
	case "<", "<=", ">", ">=":
		return func(a, b value.Value) bool {
			order, isOrdered := Compare(a, b)
			return isOrdered && (order == 0 && len(operator) == 2 || order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>')
		}
	case "in", "nin":
		return func(a, b value.Value) bool { return isIn(a, b) == (operator == "in") }
	case "contains":
		return func(a, b value.Value) bool {
			return isIn(b, a) || a.IsString() && b.IsString() && strings.Contains(a.Text(), b.Text())
		}
	case "anyof", "noneof":
		return func(a, b value.Value) bool {
			return slices.ContainsFunc(a.Items(), func(item value.Value) bool { return isIn(item, b) }) == (operator == "anyof")
		}
	case "subsetof":
		return func(a, b value.Value) bool {
			return a.IsList() && !slices.ContainsFunc(a.Items(), func(item value.Value) bool { return !isIn(item, b) })
		}
	case "size":
		return func(a, b value.Value) bool {
			return (a.IsList() || a.IsString()) && a.Len()+len([]rune(a.Text())) == b.IntOr(-1)
		}
	case "empty":
		return func(a, b value.Value) bool {
			return (a.IsList() || a.IsString()) && (a.Len()+len(a.Text()) == 0) == b.IsTrue()
		}
	}
	return nil
}

func (s *selector) operand(text string) operand {
	if rest, isRelative := strings.CutPrefix(text, "@"); isRelative || strings.HasPrefix(text, "$") {
		if isRelative {
			text = "$" + rest
		}
		path, err := Parse(text)
		s.err = cmp.Or(s.err, err)
		return func(current value.Value) value.Value {
			if !isRelative {
				current = s.roots(path.Root)
			}
			return s.follow(path.Steps, current)
		}
	}
	fixed := s.literal(text)
	return func(value.Value) value.Value { return fixed }
}

func (s *selector) literal(text string) value.Value {
	parsed, err := value.ParseJSON(text)
	switch {
	case err == nil:
	case strings.HasPrefix(text, "'"):
		return value.String(unquote(text))
	case strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]"):
		var items []value.Value
		for _, member := range splitOutside(text[1:len(text)-1], ",") {
			items = append(items, s.literal(member))
		}
		return value.List(items...)
	default:
		s.refuse(text)
	}
	return parsed
}

// Compare orders two numbers or two strings.
func Compare(a, b value.Value) (order int, isOrdered bool) {
	if a.Kind() == value.KindNumber && b.Kind() == value.KindNumber {
		x, _ := strconv.ParseFloat(a.Text(), 64)
		y, _ := strconv.ParseFloat(b.Text(), 64)
		return cmp.Compare(x, y), true
	}
	return strings.Compare(a.Text(), b.Text()), a.IsString() && b.IsString()
}

// Equal compares as JSON does, in which a number differs from its text.
func Equal(a, b value.Value) bool {
	if order, isOrdered := Compare(a, b); isOrdered {
		return order == 0
	}
	return a.Kind() == b.Kind() && a.Text() == b.Text() && a.Len() == b.Len() && slices.EqualFunc(a.Items(), b.Items(), Equal) &&
		!slices.ContainsFunc(a.Entries(), func(e value.Entry) bool { return !Equal(e.Value, b.Get(e.Key)) })
}
