package item

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/value"
)

const exactlyOne = "must contain exactly one of the supported datatypes"

// Parse reads an item in the API's shape.
func Parse(shown value.Value) (Item, error) { return parseMembers(shown, 1) }

// ParseValue reads an AttributeValue in the API's shape.
func ParseValue(shown value.Value) (Value, error) { return parseValue(shown, 1) }

func parseMembers(shown value.Value, depth int) (Item, error) {
	members := make(Item, len(shown.Entries()))
	for i, entry := range shown.Entries() {
		if entry.Key == "" {
			return nil, BadParameter("Empty attribute name")
		}
		v, err := parseValue(entry.Value, depth)
		if err != nil {
			return nil, err
		}
		members[i] = Attribute{entry.Key, v}
	}
	slices.SortFunc(members, func(a, b Attribute) int { return strings.Compare(a.Name, b.Name) })
	return members, nil
}

func parseValue(shown value.Value, depth int) (v Value, err error) {
	switch entries := shown.Entries(); {
	case depth > MaxDepth:
		return v, errTooDeep
	case len(entries) > 1:
		return v, Invalid("Supplied AttributeValue has more than one datatypes set, " + exactlyOne)
	case len(entries) == 1:
		v.Type, shown = Type(entries[0].Key), entries[0].Value
	}
	switch {
	case v.Type == Map && shown.IsMap():
		v.Members, err = parseMembers(shown, depth+1)
	case v.Type == List && shown.IsList():
		v.Elements = make([]Value, shown.Len())
		for i := 0; i < len(v.Elements) && err == nil; i++ {
			v.Elements[i], err = parseValue(shown.Index(i), depth+1)
		}
	case v.Type.IsSet() && shown.IsList():
		v.Elements, err = parseSet(v.Type[:1], shown)
	default:
		return parseScalar(v.Type, shown)
	}
	return v, err
}

func parseScalar(t Type, shown value.Value) (Value, error) {
	switch {
	case !shown.IsScalar():
	case t == String:
		return Value{Type: t, Text: shown.Text()}, nil
	case t == Number:
		return ParseNumber(shown.Text())
	case t == Binary:
		data, err := base64.StdEncoding.DecodeString(shown.Text())
		if err != nil {
			return Value{}, BadParameter("A binary value must be base64 text")
		}
		return Value{Type: t, Text: string(data)}, nil
	case t == Null && !shown.IsTrue():
		return Value{}, BadParameter("Null attribute value types must have the value of true")
	case t == Null || t == Bool:
		return Value{Type: t, Text: strconv.FormatBool(shown.IsTrue())}, nil
	}
	return Value{}, Invalid("Supplied AttributeValue is empty, " + exactlyOne)
}

func parseSet(of Type, shown value.Value) (elements []Value, err error) {
	switch {
	case shown.Len() > 0:
	case of == String:
		return nil, BadParameter("An string set  may not be empty")
	case of == Number:
		return nil, BadParameter("An number set  may not be empty")
	default:
		return nil, BadParameter("Binary sets should not be empty")
	}
	elements = make([]Value, shown.Len())
	for i := range elements {
		if elements[i], err = parseScalar(of, shown.Index(i)); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(elements, Compare)
	if elements = slices.CompactFunc(elements, Value.Equal); len(elements) < shown.Len() {
		return nil, BadParameter("Input collection [%.1000s] contains duplicates.", strings.Join(shown.Texts(), ", "))
	}
	return elements, nil
}

// Show returns an item in the API's shape, or an absent value for nil.
func (it Item) Show() value.Value {
	if it == nil {
		return value.Value{}
	}
	entries := make([]value.Entry, len(it))
	for i, attribute := range it {
		entries[i] = value.Pair(attribute.Name, attribute.Value.Show())
	}
	return value.Map(entries...)
}

// Show returns a value in the API's shape.
func (v Value) Show() value.Value { return value.Map(value.Pair(string(v.Type), v.contents())) }

func (v Value) contents() value.Value {
	switch v.Type {
	case String, Number:
		return value.String(v.Text)
	case Binary:
		return value.String(base64.StdEncoding.EncodeToString([]byte(v.Text)))
	case Bool, Null:
		return value.Bool(v.Text == "true")
	case Map:
		return v.Members.Show().Or(value.Map())
	}
	show, shown := Value.contents, make([]value.Value, len(v.Elements))
	if v.Type == List {
		show = Value.Show
	}
	for i, element := range v.Elements {
		shown[i] = show(element)
	}
	return value.List(shown...)
}
