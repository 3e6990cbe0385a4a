package states

import (
	"cmp"
	"slices"
	"strings"

	"formwork/internal/aws/jsonpath"
	"formwork/internal/value"
)

// holds tests a rule of a Choice.
func (v *Visit) holds(r Rule) bool {
	switch r.Operator {
	case "And":
		return !slices.ContainsFunc(r.Rules, func(part Rule) bool { return !v.holds(part) })
	case "Or":
		return slices.ContainsFunc(r.Rules, v.holds)
	case "Not":
		return !v.holds(r.Rules[0])
	case "Condition":
		outcome := v.Field("Condition", r.Operand)
		if outcome.Kind() != value.KindBool {
			v.Refuse("The field 'Condition' must be a boolean, but was %.200s", outcome.JSON())
		}
		return outcome.IsTrue()
	}
	given := v.selectIfThere(r.Variable.Path, v.Effective())
	if given.IsAbsent() && r.Operator != "IsPresent" {
		v.Refuse("Invalid path '%s': The choice state's condition path references an invalid value.", r.Variable.Path.Text)
	}
	return compares(r.Operator, given, v.Field(r.Operator+"Path", r.Operand))
}

func compares(operator string, given, operand value.Value) bool {
	at, isTime := timeOf(given)
	order, isOrdered := jsonpath.Compare(given, operand)
	kind := given.Kind()
	switch {
	case strings.HasPrefix(operator, "Is"):
		is := map[string]bool{
			"IsPresent": kind != value.KindAbsent, "IsNull": kind == value.KindNull, "IsBoolean": kind == value.KindBool,
			"IsNumeric": kind == value.KindNumber, "IsString": kind == value.KindString, "IsTimestamp": isTime,
		}
		return is[operator] == operand.IsTrue()
	case operator == "BooleanEquals":
		return kind == value.KindBool && jsonpath.Equal(given, operand)
	case operator == "StringMatches":
		return given.IsString() && matchesWildcards(given.Text(), operand.Text())
	case strings.HasPrefix(operator, "Timestamp"):
		other, isOtherTime := timeOf(operand)
		order, isOrdered = at.Compare(other), isTime && isOtherTime
	default:
		isOrdered = isOrdered && given.IsString() == strings.HasPrefix(operator, "String")
	}
	return isOrdered && strings.Contains(operator, [...]string{"LessThan", "Equals", "GreaterThan"}[1+cmp.Compare(order, 0)])
}

// matchesWildcards takes a * for any text, unless a backslash protects it.
func matchesWildcards(text, pattern string) bool {
	parts := splitUnescaped(pattern, "*")
	for i, part := range parts {
		var isFound bool
		switch part = jsonpath.Unescape(part); {
		case len(parts) == 1:
			return text == part
		case i == 0:
			text, isFound = strings.CutPrefix(text, part)
		case i == len(parts)-1:
			isFound = strings.HasSuffix(text, part)
		default:
			_, text, isFound = strings.Cut(text, part)
		}
		if !isFound {
			return false
		}
	}
	return true
}

// splitUnescaped splits a text at each separator that no backslash protects.
func splitUnescaped(text, separator string) (parts []string) {
	from := 0
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], separator) {
			parts, from = append(parts, text[from:i]), i+len(separator)
		}
	}
	return append(parts, text[from:])
}
