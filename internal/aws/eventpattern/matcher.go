package eventpattern

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/value"
)

// Matcher is a test of one value.
type Matcher struct {
	Operator Operator
	// Operand is a scalar or null.
	Operand value.Value
	// IgnoresCase is for a prefix or a suffix.
	IgnoresCase bool
	Excluded    []Matcher    // of AnythingBut
	Bounds      []Bound      // of Numeric
	Network     netip.Prefix // of CIDR
	// pieces are the texts between the stars of a Wildcard.
	pieces []string
}

// Bound is a comparison, by one of = < <= > and >=.
type Bound struct {
	Comparison string
	Number     float64
}

// Operator is a kind of test.
type Operator string

// The operators. A plain value in a list stands for Exactly.
const (
	Exactly          Operator = "exactly"
	Prefix           Operator = "prefix"
	Suffix           Operator = "suffix"
	EqualsIgnoreCase Operator = "equals-ignore-case"
	Wildcard         Operator = "wildcard"
	AnythingBut      Operator = "anything-but"
	Numeric          Operator = "numeric"
	CIDR             Operator = "cidr"
	Exists           Operator = "exists"
)

var operators = []Operator{Exactly, Prefix, Suffix, EqualsIgnoreCase, Wildcard, AnythingBut, Numeric, CIDR, Exists}

func isMatcher(v value.Value) bool {
	return !v.IsMap() || slices.ContainsFunc(operators, func(o Operator) bool { return v.Has(string(o)) })
}

func parseMatcher(v value.Value, path value.Path) (m Matcher, err error) {
	const oneOperator = "an object in a list holds exactly one operator"
	switch {
	case v.IsList():
		return m, fault(path, "Match value must be String, number, true, false, or null", "a list cannot hold a list")
	case !v.IsMap():
		return Matcher{Operator: Exactly, Operand: v}, nil
	case v.Len() == 0:
		return m, fault(path, "Match expression name not found", oneOperator)
	case v.Len() > 1:
		return m, fault(path, "Only one key allowed in match expression", oneOperator)
	}
	switch operator, operand := Operator(v.Entries()[0].Key), v.Entries()[0].Value; operator {
	case Exactly, Prefix, Suffix, EqualsIgnoreCase, Wildcard:
		return parseText(operator, operand, path)
	case AnythingBut:
		m = Matcher{Operator: operator}
		m.Excluded, err = parseExcluded(operand, path)
	case Numeric:
		m = Matcher{Operator: operator}
		m.Bounds, err = parseBounds(operand, path)
	case CIDR:
		m = Matcher{Operator: operator}
		if m.Network, err = netip.ParsePrefix(operand.Text()); err != nil {
			err = fault(path, whyNoRange(operand), "cidr takes a range such as 10.0.0.0/24")
		}
	case Exists:
		if m = (Matcher{Operator: operator, Operand: operand}); operand.Kind() != value.KindBool {
			err = fault(path, "exists match pattern must be either true or false.", "exists takes true or false, without quotes")
		}
	default:
		err = fault(path, "Unrecognized match type "+string(operator),
			"%s is no operator; to match a field of the objects in a list, leave out the list", operator)
	}
	return m, err
}

func whyNoRange(operand value.Value) string {
	address, bits, _ := strings.Cut(operand.Text(), "/")
	if !operand.IsString() {
		return "prefix match pattern must be a string"
	} else if strings.Count(operand.Text(), "/") != 1 {
		return "Malformed CIDR, one '/' required"
	} else if _, err := strconv.Atoi(bits); err != nil {
		return "Malformed CIDR, mask bits must be an integer"
	} else if _, err := netip.ParseAddr(address); err != nil {
		return "Nonstandard IP address: " + address
	}
	return "Malformed CIDR, mask bits are out of range"
}

func parseText(operator Operator, operand value.Value, path value.Path) (m Matcher, err error) {
	m = Matcher{Operator: operator, Operand: operand}
	if inner := operand.Get(string(EqualsIgnoreCase)); (operator == Prefix || operator == Suffix) && !inner.IsAbsent() {
		m.Operand, m.IgnoresCase = inner, true
	}
	if !m.Operand.IsString() {
		return m, fault(path, string(operator)+" match pattern must be a string", "%s takes one text", operator)
	}
	if operator == Wildcard {
		m.pieces, err = parseWildcard(operand.Text(), path)
	}
	return m, err
}

func parseWildcard(text string, path value.Path) (pieces []string, err error) {
	var piece []byte
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, `\*`), strings.HasPrefix(rest, `\\`):
			piece = append(piece, rest[1])
			i++
		case strings.HasPrefix(rest, "**"):
			return nil, fault(path, "Consecutive wildcard characters at pos "+strconv.Itoa(i+1), "a wildcard cannot have two * in a row")
		case rest[0] == '*':
			pieces, piece = append(pieces, string(piece)), nil
		default:
			piece = append(piece, rest[0])
		}
	}
	return append(pieces, string(piece)), nil
}

const (
	notExcludable = "Value of anything-but must be an array or single string/number value."
	excludable    = "anything-but takes some values, or one of prefix, suffix, equals-ignore-case and wildcard"
)

func parseExcluded(operand value.Value, path value.Path) (excluded []Matcher, err error) {
	operator := Exactly
	if operand.IsMap() && operand.Len() == 1 {
		operator, operand = Operator(operand.Entries()[0].Key), operand.Entries()[0].Value
	}
	items := aws.OneOrMore(operand)
	switch {
	case !slices.Contains([]Operator{Exactly, Prefix, Suffix, EqualsIgnoreCase, Wildcard}, operator):
		return nil, fault(path, "Unsupported anything-but pattern: "+string(operator), excludable)
	case len(items) == 0:
		return nil, fault(path, "Empty arrays are not allowed", excludable)
	case !operand.IsList() && !isTextOrNumber(operand):
		return nil, fault(path, notExcludable, excludable)
	}
	for _, item := range items {
		m := Matcher{Operator: operator, Operand: item}
		if err = checkExcluded(m, items[0].Kind(), path); err == nil && operator != Exactly {
			m, err = parseText(operator, item, path)
		}
		if err != nil {
			return nil, err
		}
		excluded = append(excluded, m)
	}
	return excluded, nil
}

func isTextOrNumber(v value.Value) bool { return v.IsString() || v.Kind() == value.KindNumber }

func checkExcluded(m Matcher, first value.Kind, path value.Path) error {
	const alike = "the values of anything-but must be all texts or all numbers"
	switch isAffix := m.Operator == Prefix || m.Operator == Suffix; {
	case m.Operator == Exactly && !isTextOrNumber(m.Operand):
		return fault(path, "Inside anything but list, start|null|boolean is not supported.", alike)
	case m.Operator == Exactly && m.Operand.Kind() != first:
		return fault(path, "Inside anything but list, either all values are number or string, mixed type is not supported", alike)
	case m.Operator == EqualsIgnoreCase && !m.Operand.IsString():
		return fault(path, "Inside anything-but/equals-ignore-case list, number|start|null|boolean is not supported.", "%s takes texts", m.Operator)
	case isAffix && !m.Operand.IsString():
		return fault(path, "prefix/suffix match pattern must be a string", "%s takes texts", m.Operator)
	case isAffix && m.Operand.Text() == "":
		return fault(path, "Null prefix/suffix not allowed", "the %s of anything-but cannot be empty", m.Operator)
	}
	return nil
}

func parseBounds(operand value.Value, path value.Path) (bounds []Bound, err error) {
	const (
		form    = `numeric takes a list such as [">", 0] or [">", 0, "<=", 5]`
		ordered = "a range has its lower bound first, and then a greater upper one"
	)
	if !operand.IsList() {
		return nil, fault(path, "Value of numeric must be an array.", form)
	} else if operand.Len() == 0 {
		return nil, fault(path, "Invalid member in numeric match: ]", form)
	}
	for i := 0; i < operand.Len(); i += 2 {
		comparison, limit := operand.Index(i).Text(), operand.Index(i+1)
		number, _ := strconv.ParseFloat(limit.Text(), 64)
		switch {
		case i > 2 || i == 2 && bounds[0].Comparison[0] != '>':
			return nil, fault(path, "Too many elements in numeric expression", ordered)
		case i == 2 && comparison != "<" && comparison != "<=":
			return nil, fault(path, "Bad numeric range operator: "+comparison, ordered)
		case !slices.Contains([]string{"=", "<", "<=", ">", ">="}, comparison):
			return nil, fault(path, "Unrecognized numeric range operator: "+comparison, "numeric compares with =, <, <=, > or >=")
		case limit.IsAbsent():
			return nil, fault(path, "Value of "+comparison+" must be numeric", form)
		case limit.Kind() != value.KindNumber:
			return nil, fault(path, "Value of "+comparison+" must be numeric", "numeric takes a number, and not one in quotes or from a Ref")
		case i == 2 && bounds[0].Number >= number:
			return nil, fault(path, "Bottom must be less than top", ordered)
		}
		bounds = append(bounds, Bound{comparison, number})
	}
	return bounds, nil
}
