package catalog

import (
	"slices"
	"strconv"
	"strings"

	"formwork/internal/value"
)

// These facts matter only on real AWS.

// Named gives properties the name that CloudFormation would generate, if they need one and have none.
// Unlike [Type.Realize], it leaves all else to the service.
func (t *Type) Named(properties value.Value, birth Birth) value.Value {
	if !t.needsName(properties) || t.staysUnnamed(properties) {
		return properties
	}
	if rule := t.facts.words("name-suffix"); rule != nil && properties.Get(rule[1]).IsTrue() {
		birth.Name += rule[0]
	}
	r := &realizer{t: t, birth: birth, model: properties.Without(t.NameProperty)}
	return properties.With(t.NameProperty, r.get(t.NameProperty))
}

// staysUnnamed reports whether the absence of a name means something: the property refers to
// another thing, such as the default bus, or the service makes the name from other properties.
func (t *Type) staysUnnamed(properties value.Value) bool {
	name := t.NameProperty
	if properties.Has(name+"Prefix") || endsWithAny(name, "Arn", "Id", "Prefix") && !t.facts.has("naming") {
		return true
	}
	return slices.ContainsFunc(t.facts.each("unnamed"), func(others []string) bool {
		return len(others) == 0 || slices.ContainsFunc(others, properties.Has)
	})
}

func endsWithAny(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// IsTextual reports whether an attribute is a scalar or a list of scalars, so that an output can hold it.
func (t *Type) IsTextual(attribute string) bool {
	s := t.root.at(strings.Split(attribute, "."))
	if s != nil && s.kinds == list {
		s = s.items
	}
	return s == nil || s.kinds != object && s.kinds != list
}

// IsRef reports whether an attribute is the Id under which an older schema lists the physical id.
// CloudFormation gives that only through Ref.
func (t *Type) IsRef(attribute string) bool {
	documented := t.schema.Get(extrasKey, "attributes").Texts()
	return attribute == "Id" && (slices.Equal(t.PrimaryIdentifier, []string{attribute}) || !slices.Contains(documented, attribute))
}

// Unaddressable returns the property that puts a resource where Cloud Control cannot find it
// by its identifier, or "".
func (t *Type) Unaddressable(properties value.Value) string {
	for _, args := range t.facts.each("addressed-in") {
		if place := properties.Get(args[0]).Text(); place != "" && place != args[1] {
			return args[0]
		}
	}
	return ""
}

// IsCredential reports whether a property of this name and value sets a password or the like.
func IsCredential(name string, v value.Value) bool {
	return !v.IsAbsent() && v.Kind() != value.KindBool && endsWithAny(name, overrides()["*"].words("credential")...)
}

// Acts reports whether a property is an order, which a service carries out each time that it is sent.
func (t *Type) Acts(property string) bool { return slices.Contains(t.facts.words("acts"), property) }

// Husks returns the paths of the empty objects in a live model that its service would not take back.
func (t *Type) Husks(live value.Value) (husks []value.Path) {
	listed := dotted(t.facts.words("husk")...)
	t.root.rewrite(nil, live, func(s *shape, path value.Path, v value.Value) value.Value {
		isEmptyObject := len(path) > 0 && v.IsMap() && v.Len() == 0
		if isEmptyObject && (s != nil && len(s.required) > 0 || listed.cover(path...)) && t.isChangeable(path) && live.Follow(path[:len(path)-1]).IsMap() {
			husks = append(husks, path)
		}
		return v
	})
	return husks
}

// RewriteFreeText changes each text of a model that anyone could have set to anything since the
// resource was made. That leaves out what is read-only or fixed, and choices such as an instance's type.
func (t *Type) RewriteFreeText(model value.Value, change func(value.Path, value.Value) value.Value) value.Value {
	return t.root.rewrite(nil, model, func(s *shape, path value.Path, v value.Value) value.Value {
		if !v.IsString() || !t.isChangeable(path) || s != nil && s.enum != nil || t.isChoice(path) {
			return v
		}
		return change(path, v)
	})
}

func (t *Type) isChangeable(path value.Path) bool {
	name := strings.Join(path, ".")
	return !t.readOnly.cover(path...) && !t.createOnly.cover(path...) && name != t.NameProperty && !slices.Contains(t.PrimaryIdentifier, name)
}

// isChoice goes only by the names that the schema declares, since a user may call a variable anything.
func (t *Type) isChoice(path value.Path) bool {
	s, last := t.root, path[len(path)-1]
	for _, key := range path[:len(path)-1] {
		if s != nil && s.items != nil {
			s = s.items
		} else {
			s = s.child(key)
		}
	}
	return s != nil && s.properties[last] != nil && endsWithAny(last, overrides()["*"].words("choice")...)
}

// rewrite applies change to each part of v that holds no others. The shape is nil where the schema has none.
func (s *shape) rewrite(path value.Path, v value.Value, change func(*shape, value.Path, value.Value) value.Value) value.Value {
	if v.Len() == 0 {
		return change(s, path, v)
	}
	if v.IsMap() {
		entries := slices.Clone(v.Entries())
		for i, entry := range entries {
			entries[i].Value = s.child(entry.Key).rewrite(path.Child(entry.Key), entry.Value, change)
		}
		return v.WithEntries(entries)
	}
	var itemShape *shape
	if s != nil {
		itemShape = s.items
	}
	items := slices.Clone(v.Items())
	for i, item := range items {
		items[i] = itemShape.rewrite(path.Child(strconv.Itoa(i)), item, change)
	}
	return v.WithItems(items)
}
