package catalog

import (
	"strconv"
	"strings"

	"formwork/internal/value"
)

// naming is how CloudFormation names a resource whose template does not.
type naming struct {
	formats []string // the first whose result the schema accepts is used
	limit   int
}

func (t *Type) loadNaming() {
	t.naming = naming{limit: 255, formats: []string{
		"${Stack}-${Logical}-${mixed:12}", "${stack}-${logical}-${lower:12}",
		"${Logical}_${mixed:12}", "${logical}_${lower:12}", "${logical}${lower:12}",
	}}
	if s := t.root.properties[t.NameProperty]; s != nil {
		t.naming.limit = int(min(s.length.max, 255))
		if s.issued != nil {
			t.naming.limit = int(min(s.issued.length.max, float64(t.naming.limit)))
		}
	}
	if t.lowercase.cover(t.NameProperty) {
		t.naming.formats = t.naming.formats[1:]
	}
	if lines := t.facts.each("naming"); lines != nil {
		t.naming.limit, _ = strconv.Atoi(lines[0][0])
		if len(lines[0]) > 1 {
			t.naming.formats = lines[0][1:]
		}
	}
}

// IsNamedBy reports whether properties leave no use for a generated name.
func (t *Type) IsNamedBy(properties value.Value) bool {
	return !t.spellsGenerated && properties.Get(t.NameProperty).Text() != ""
}

// GenerateName returns a name for a resource whose template gives none. The same
// token gives the same name.
func (t *Type) GenerateName(stackName, logicalID, token string) string {
	s := t.root.properties[t.NameProperty]
	var name string
	for _, format := range t.naming.formats {
		if name = shortened(format, stackName, logicalID, token, t.naming.limit); s.accepts(name) {
			return name
		}
	}
	if matching, ok := newRNG(token).matching(s); ok {
		return matching
	}
	return name
}

// shortened fills a name's format, cutting the longer of the two names until the result fits.
func shortened(format, stack, logical, token string, limit int) string {
	for {
		d := newRNG(token)
		name := expand(format, func(variable string) string {
			switch variable {
			case "Stack":
				return stack
			case "stack":
				return strings.ToLower(stack)
			case "Logical":
				return logical
			case "logical":
				return strings.ToLower(logical)
			}
			text, _ := d.variable(variable)
			return text
		})
		excess := len(name) - limit
		if excess <= 0 || len(stack) <= 1 && len(logical) <= 1 {
			return name
		}
		if !strings.Contains(strings.ToLower(format), "${stack}") {
			stack = ""
		}
		for ; excess > 0 && max(len(stack), len(logical)) > 1; excess-- {
			if len(stack) > len(logical) {
				stack = stack[:len(stack)-1]
			} else {
				logical = logical[:len(logical)-1]
			}
		}
		stack = strings.TrimRight(stack, "-")
	}
}

// CustomName returns what a template chose that no two resources of the type can
// share: a name, or several properties joined by |. It is "" if CloudFormation or
// the service makes the resource unique. A replacement that keeps it must fail,
// unless the type is [Type.DeleteThenCreate].
func (t *Type) CustomName(properties value.Value) string {
	var parts []string
	for _, name := range t.key {
		part := follow(properties, name)
		if part.IsUnknown() || part.Text() == "" && (name == t.NameProperty || len(t.key) == 1) {
			return ""
		}
		if part.Text() != "" {
			parts = append(parts, part.Text())
		}
	}
	return strings.Join(parts, "|")
}

// NamedApartFromIdentifier reports whether two resources can have the same
// [Type.CustomName] and yet different identifiers.
func (t *Type) NamedApartFromIdentifier() bool { return t.namedApart }
