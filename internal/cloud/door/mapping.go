package door

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

// Mapping lists where an API's structure differs from a schema's. Whatever it does
// not list has the same name on both sides. It applies to each item of a list.
type Mapping []Field

// Field is one difference. Both names may be dotted paths.
type Field struct {
	Member, Property string
	// Inner maps what is inside.
	Inner Mapping
}

// ToAPI returns properties in the API's shape.
func (m Mapping) ToAPI(properties value.Value) value.Value {
	return m.apply(properties, func(f Field) (string, string) { return f.Property, f.Member })
}

// ToSchema returns an API's members in the schema's shape.
func (m Mapping) ToSchema(members value.Value) value.Value {
	return m.apply(members, func(f Field) (string, string) { return f.Member, f.Property })
}

func (m Mapping) apply(v value.Value, direction func(Field) (from, to string)) value.Value {
	if v.IsList() {
		return v.MapChildren(func(item value.Value) value.Value { return m.apply(item, direction) })
	}
	if !v.IsMap() {
		return v
	}
	result := v
	for _, field := range m {
		from, _ := direction(field)
		result = prune(result, strings.Split(from, "."))
	}
	for _, field := range m {
		from, to := direction(field)
		if moved := v.Get(strings.Split(from, ".")...); !moved.IsAbsent() {
			result = result.WithPath(strings.Split(to, "."), field.Inner.apply(moved, direction))
		}
	}
	return result
}

// prune removes a path, and the maps on the way that are left empty.
func prune(v value.Value, path []string) value.Value {
	if len(path) > 1 {
		if inner := prune(v.Get(path[0]), path[1:]); inner.Len() > 0 {
			return v.With(path[0], inner)
		}
	}
	return v.Without(path[0])
}

// Pick returns the map v with only these keys.
func Pick(v value.Value, keys ...string) value.Value {
	return value.Map(slices.DeleteFunc(slices.Clone(v.Entries()), func(e value.Entry) bool {
		return !slices.Contains(keys, e.Key)
	})...)
}

// Filter returns the list of the items of v that keep accepts.
func Filter(v value.Value, keep func(value.Value) bool) value.Value {
	return value.List(slices.DeleteFunc(slices.Clone(v.Items()), func(item value.Value) bool { return !keep(item) })...)
}

// Text returns a string value, or an absent one for "".
func Text(text string) value.Value {
	if text == "" {
		return value.Value{}
	}
	return value.String(text)
}

// NonEmpty returns a list or map, or an absent value if it has nothing in it.
func NonEmpty(v value.Value) value.Value {
	if v.Len() == 0 {
		return value.Value{}
	}
	return v
}

// Document returns a JSON document, which a template may give as a map or as text.
// It is absent if the text is not a JSON object.
func Document(v value.Value) value.Value {
	if v.IsString() {
		v, _ = value.ParseJSON(v.Text())
	}
	if !v.IsMap() {
		return value.Value{}
	}
	return v
}

// OneOrMore returns the items of a list, or else v alone, as policies allow either.
func OneOrMore(v value.Value) []value.Value {
	if v.IsList() || v.IsAbsent() {
		return v.Items()
	}
	return []value.Value{v}
}

// Pair returns a map's entry with a text. The entry of "" is left out of its map.
func Pair(key, text string) value.Entry { return value.Pair(key, Text(text)) }

// One returns a map with one key.
func One(key string, v value.Value) value.Value { return value.Map(value.Pair(key, v)) }
