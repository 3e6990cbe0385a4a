package catalog

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"formwork/internal/diag"
	"formwork/internal/value"
)

// ProblemKind says what is wrong with a property, and so when it matters.
type ProblemKind string

// The first three kinds are refused before a deployment. A bad value fails the
// resource when its turn comes. An advisory fails nothing: AWS may well accept it.
const (
	UnknownProperty ProblemKind = "unknown property"
	MissingProperty ProblemKind = "missing property"
	WrongType       ProblemKind = "wrong type"
	BadValue        ProblemKind = "bad value"
	Advisory        ProblemKind = "advisory"
)

// Problem is a way in which properties break their type's schema.
type Problem struct {
	Kind ProblemKind
	// Path ends with the property at fault, even if that is missing.
	Path value.Path
	// At is the key of an unknown property, the map that lacks one, or else the value.
	At diag.Range
	// Message is for people and AWS is CloudFormation's wording. Neither quotes a secret.
	Message, AWS string
	// Candidates are the names or values that would be right here.
	Candidates []string
}

// Validate checks properties against the schema, reading scalars as CloudFormation
// does. It passes over unknown values and dynamic references.
func (t *Type) Validate(properties value.Value) []Problem {
	return (&validator{t: t}).run(properties)
}

// ValidateStrictly is Validate as Cloud Control does it: "30" is no number there.
func (t *Type) ValidateStrictly(properties value.Value) []Problem {
	return (&validator{t: t, strict: true}).run(properties)
}

func (v *validator) run(properties value.Value) []Problem {
	if properties.IsAbsent() || properties.Kind() == value.KindNull {
		properties = value.Map().At(properties.Range())
	}
	v.path = make(value.Path, 0, 4)
	v.check(v.t.root, properties)
	return v.problems
}

type validator struct {
	t        *Type
	strict   bool
	path     value.Path
	problems []Problem
}

func (v *validator) report(kind ProblemKind, at diag.Range, aws, message string, candidates ...string) {
	v.problems = append(v.problems, Problem{kind, slices.Clone(v.path), at, message, aws, candidates})
}

// where names the current place for people: Tags[0].Key.
func (v *validator) where() string {
	var name strings.Builder
	for i, step := range v.path {
		if _, err := strconv.Atoi(step); err == nil {
			name.WriteString("[" + step + "]")
		} else if i > 0 {
			name.WriteString("." + step)
		} else {
			name.WriteString(step)
		}
	}
	if name.Len() == 0 {
		return v.t.Name
	}
	return name.String()
}

func (v *validator) descend(step string, visit func()) {
	v.path = append(v.path, step)
	visit()
	v.path = v.path[:len(v.path)-1]
}

func (v *validator) check(s *shape, given value.Value) {
	if s == nil || given.IsUnknown() || given.Kind() == value.KindNull || strings.Contains(given.Text(), "{{resolve:") {
		return
	}
	fitted, ok := s.fit(given)
	switch {
	case !ok || v.strict && fitted.Kind() != given.Kind():
		v.wrongType(s, given)
	case fitted.IsMap():
		v.checkMap(s, fitted)
	case fitted.IsList():
		// Lists are only held to their upper bound: services read an empty one as "not set".
		if float64(fitted.Len()) > s.count.max {
			v.bad(BadValue, given, fmt.Sprintf("expected maximum item count: %v, found: %d", s.count.max, fitted.Len()),
				fmt.Sprintf("may have at most %v items, and has %d", s.count.max, fitted.Len()))
		}
		for i, item := range fitted.Items() {
			v.descend(strconv.Itoa(i), func() { v.check(s.items, item) })
		}
	default:
		v.checkScalar(s, fitted)
	}
}

func (v *validator) checkMap(s *shape, given value.Value) {
	for _, entry := range given.Entries() {
		child := s.child(entry.Key)
		if child == nil && s.closed {
			owner, candidates := v.where(), s.keys()
			if len(v.path) == 0 {
				candidates = v.t.Properties()
			}
			v.descend(entry.Key, func() {
				v.report(UnknownProperty, entry.KeyAt, "Unsupported property ["+entry.Key+"]",
					owner+" has no property "+entry.Key, candidates...)
			})
			continue
		}
		v.descend(entry.Key, func() {
			if len(v.path) == 1 && !v.t.open && v.t.readOnly.cover(entry.Key) {
				v.report(Advisory, entry.KeyAt, "", entry.Key+" is read-only: AWS sets it")
			} else {
				v.check(child, entry.Value)
			}
		})
	}
	for _, key := range s.required {
		if !given.Has(key) && !v.t.readOnly.cover(v.path.Child(key)...) {
			owner := v.where()
			v.descend(key, func() {
				v.report(MissingProperty, given.Range(), "Required property ["+key+"] not found",
					owner+" needs the property "+key)
			})
		}
	}
}

func (v *validator) wrongType(s *shape, given value.Value) {
	names := []struct {
		kinds      kinds
		aws, plain string
	}{
		{list, "JSONArray", "a list"}, {object, "JSONObject", "a map"}, {text, "String", "text"},
		{number, "Number", "a number"}, {integer, "Integer", "a whole number"}, {boolean, "Boolean", "true or false"},
	}
	name := func(k kinds) (aws, plain string) {
		for _, n := range names {
			if n.kinds&k != 0 {
				return n.aws, n.plain
			}
		}
		return "", ""
	}
	wantedAWS, wanted := name(s.kinds)
	foundAWS, found := name(kindOf(given))
	if given.IsScalar() {
		found = shown(given)
	}
	kind := WrongType
	if given.IsString() && given.Text() == "" && s.kinds&scalar != 0 {
		kind = Advisory
	}
	v.bad(kind, given, "expected type: "+wantedAWS+", found: "+foundAWS, "must be "+wanted+", not "+found)
}

func kindOf(v value.Value) kinds {
	switch v.Kind() {
	case value.KindList:
		return list
	case value.KindMap:
		return object
	case value.KindBool:
		return boolean
	case value.KindNumber:
		return number
	}
	return text
}

// shown quotes a scalar for a message.
func shown(v value.Value) string {
	if v.IsSecret() {
		return value.Mask
	}
	return fmt.Sprintf("%.80q", v.Text())
}

func (v *validator) bad(kind ProblemKind, given value.Value, aws, message string, candidates ...string) {
	v.report(kind, given.Range(), "#"+v.path.String()+": "+aws, v.where()+" "+message, candidates...)
}

func (v *validator) checkScalar(s *shape, given value.Value) {
	written, kind := given.Text(), BadValue
	if written == "" && len(v.path) > 0 && !slices.Contains(v.t.root.required, v.path[0]) {
		kind = Advisory // templates write "" for "not set", and many services agree
	}
	length := float64(utf8.RuneCountInString(written))
	n := math.NaN() // is past no bound
	if !math.IsInf(s.size.min, 0) || !math.IsInf(s.size.max, 0) {
		if parsed, err := strconv.ParseFloat(written, 64); err == nil {
			n = parsed
		}
	}
	switch {
	case s.enum != nil && !slices.Contains(s.enum, written):
		isExact := dotted(v.t.facts.words("exact")...).cover(v.path...)
		if !isExact && (v.grows(s) || slices.ContainsFunc(s.enum, func(e string) bool { return strings.EqualFold(e, written) })) {
			kind = Advisory
		}
		message := "must be one of " + strings.Join(s.enum, ", ") + ", not " + shown(given)
		if kind == Advisory {
			message = "is " + shown(given) + ", which is not among the values that the catalog knows"
		}
		v.bad(kind, given, given.String()+" is not a valid enum value", message, s.enum...)
	case given.IsString() && length < s.length.min:
		v.bad(kind, given, fmt.Sprintf("expected minLength: %.f, actual: %.f", s.length.min, length),
			fmt.Sprintf("must have at least %.f characters, and has %.f", s.length.min, length))
	case given.IsString() && length > s.length.max:
		v.bad(kind, given, fmt.Sprintf("expected maxLength: %.f, actual: %.f", s.length.max, length),
			fmt.Sprintf("may have at most %.f characters, and has %.f", s.length.max, length))
	case given.IsString() && !s.matches(written):
		v.bad(kind, given, "string ["+given.String()+"] does not match pattern "+s.pattern,
			"must match "+s.pattern+", and "+shown(given)+" does not")
	case n < s.size.min:
		v.bad(kind, given, given.String()+" is not greater or equal to "+decimal(s.size.min),
			"must be at least "+decimal(s.size.min)+", not "+given.String())
	case n > s.size.max:
		v.bad(kind, given, given.String()+" is not less or equal to "+decimal(s.size.max),
			"may be at most "+decimal(s.size.max)+", not "+given.String())
	}
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// grows guesses whether AWS keeps adding to an enum: long ones, and lists of products and versions.
func (v *validator) grows(s *shape) bool {
	const short = 8
	where := v.where()
	return len(s.enum) > short || slices.ContainsFunc(overrides()["*"].words("grows"), func(word string) bool {
		return strings.Contains(where, word)
	})
}

// fit converts v, but not what it holds, to a type that s allows.
func (s *shape) fit(v value.Value) (fitted value.Value, ok bool) {
	written := v.Text()
	as := func(fresh value.Value) (value.Value, bool) { return fresh.At(v.Range()).DerivedFrom(v), true }
	switch {
	case s.allows(kindOf(v)):
		return v, true
	case !v.IsScalar():
		return v, false
	case s.allows(boolean) && (strings.EqualFold(written, "true") || strings.EqualFold(written, "false")):
		return as(value.Bool(v.IsTrue()))
	case s.allows(integer|number) && v.Kind() == value.KindNumber && !strings.ContainsAny(written, ".eE"):
		return v, true
	case s.allows(text):
		return v.WithText(written), true
	case s.allows(integer | number):
		written = strings.TrimSpace(written)
		if whole, err := strconv.ParseInt(written, 10, 64); err == nil {
			return as(value.Number(strconv.FormatInt(whole, 10)))
		}
		if n, err := strconv.ParseFloat(written, 64); err == nil && json.Valid([]byte(decimal(n))) &&
			(s.allows(number) || !strings.Contains(decimal(n), ".")) {
			return as(value.Number(decimal(n)))
		}
	case s.allows(object):
		if parsed, err := value.ParseJSON(written); err == nil && parsed.IsMap() {
			return as(parsed)
		}
	}
	return v, false
}

// Coerce converts properties to the schema's types, where they can be: "30" to
// 30, true to "true", and JSON text to a map.
func (t *Type) Coerce(properties value.Value) value.Value {
	if properties.IsAbsent() {
		return value.Map()
	}
	return t.root.coerce(properties)
}

func (s *shape) coerce(v value.Value) value.Value {
	if s == nil || v.IsUnknown() || v.Kind() == value.KindNull {
		return v
	}
	if v, _ = s.fit(v); v.IsScalar() {
		return v
	} else if !v.IsMap() {
		return v.MapChildren(s.items.coerce)
	}
	entries, i := v.Entries(), -1
	return v.MapChildren(func(child value.Value) value.Value {
		i++
		return s.child(entries[i].Key).coerce(child)
	})
}
