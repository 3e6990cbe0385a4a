package catalog

import (
	"strings"

	"formwork/internal/value"
)

// Named gives properties the name that CloudFormation would generate, if they need one and have none.
// Unlike [Type.Realize], it leaves all else to the service.
func (t *Type) Named(properties value.Value, birth Birth) value.Value {
	if !t.needsName(properties) {
		return properties
	}
	if rule := t.facts.words("name-suffix"); rule != nil && properties.Get(rule[1]).IsTrue() {
		birth.Name += rule[0]
	}
	r := &realizer{t: t, birth: birth, model: properties.Without(t.NameProperty)}
	return properties.With(t.NameProperty, r.get(t.NameProperty))
}

// IsTextual reports whether an attribute is a scalar or a list of scalars, so that an output can hold it.
func (t *Type) IsTextual(attribute string) bool {
	s := t.root.at(strings.Split(attribute, "."))
	if s != nil && s.kinds == list {
		s = s.items
	}
	return s == nil || s.kinds != object && s.kinds != list
}
