// Package item is DynamoDB's data model: typed values, exact numbers, sizes, and keys that sort as bytes.
//
// Values are canonical and never change. Maps are sorted by name, sets by value, and a number has one spelling.
package item

import (
	"fmt"
	"slices"
	"strings"
)

// DynamoDB's limits on an item.
const (
	MaxSize  = 400 << 10
	MaxDepth = 32
)

// Invalid is the message of a ValidationException.
type Invalid string

func (e Invalid) Error() string { return string(e) }

// Invalidf returns an [Invalid].
func Invalidf(format string, args ...any) error { return Invalid(fmt.Sprintf(format, args...)) }

// BadParameter is [Invalidf] with the words that many of AWS's messages begin with.
func BadParameter(format string, args ...any) error {
	return Invalidf("One or more parameter values were invalid: "+format, args...)
}

// Type is a data type, as the API names it.
type Type string

// The data types.
const (
	String    Type = "S"
	Number    Type = "N"
	Binary    Type = "B"
	Bool      Type = "BOOL"
	Null      Type = "NULL"
	List      Type = "L"
	Map       Type = "M"
	StringSet Type = "SS"
	NumberSet Type = "NS"
	BinarySet Type = "BS"
)

// IsOrdered reports whether values of the type can be compared, and so be keys.
func (t Type) IsOrdered() bool { return t == String || t == Number || t == Binary }

// IsSet reports whether the type is one of the three of sets.
func (t Type) IsSet() bool { return t == StringSet || t == NumberSet || t == BinarySet }

// IsKnown reports whether DynamoDB has the type.
func (t Type) IsKnown() bool {
	return t.IsOrdered() || t.IsSet() || t == Bool || t == Null || t == List || t == Map
}

// Value is an attribute's value. The zero Value is that of a missing attribute.
type Value struct {
	Type Type
	// Text is a string, a number, a binary's bytes, or "true" or "false".
	Text string
	// Elements are a list's or a set's, and Members a map's.
	Elements []Value
	Members  Item
}

// Exists reports whether v is not the zero Value.
func (v Value) Exists() bool { return v.Type != "" }

// Equal reports whether two values have the same type and contents.
func (v Value) Equal(other Value) bool {
	return v.Type == other.Type && v.Text == other.Text && slices.EqualFunc(v.Elements, other.Elements, Value.Equal) && v.Members.Equal(other.Members)
}

// Compare orders two values of one ordered type.
func Compare(a, b Value) int {
	if a.Type == Number {
		return strings.Compare(a.Key(), b.Key())
	}
	return strings.Compare(a.Text, b.Text)
}

// Union returns the set with the elements of two sets of one type.
func Union(a, b Value) Value {
	elements := slices.Concat(a.Elements, b.Elements)
	slices.SortFunc(elements, Compare)
	return Value{Type: a.Type, Elements: slices.CompactFunc(elements, Value.Equal)}
}

// Difference returns a set without the elements of another of its type, or the zero Value if none is left.
func Difference(a, b Value) Value {
	left := slices.DeleteFunc(slices.Clone(a.Elements), func(element Value) bool {
		_, found := slices.BinarySearchFunc(b.Elements, element, Compare)
		return found
	})
	if len(left) == 0 {
		return Value{}
	}
	return Value{Type: a.Type, Elements: left}
}

// Size returns the bytes that DynamoDB counts for a value.
func (v Value) Size() (size int) {
	const container = 3
	switch v.Type {
	case String, Binary:
		return len(v.Text)
	case Number:
		n, _ := splitNumber(v.Text)
		return (len(n.digits)+1)/2 + 1
	case Bool, Null:
		return 1
	case Map:
		return container + len(v.Members) + v.Members.Size()
	case List:
		size = container + len(v.Elements)
	}
	for _, element := range v.Elements {
		size += element.Size()
	}
	return size
}

func (v Value) depth() (deepest int) {
	if v.Type == List {
		for _, element := range v.Elements {
			deepest = max(deepest, element.depth())
		}
	}
	return 1 + max(deepest, v.Members.depth())
}

// Attribute is a value with its name.
type Attribute struct {
	Name  string
	Value Value
}

// Item holds attributes in the order of their names. One that does not exist is nil.
type Item []Attribute

func (it Item) find(name string) (int, bool) {
	return slices.BinarySearchFunc(it, name, func(a Attribute, name string) int { return strings.Compare(a.Name, name) })
}

// Get returns an attribute's value, or the zero Value.
func (it Item) Get(name string) Value {
	if i, found := it.find(name); found {
		return it[i].Value
	}
	return Value{}
}

// Set gives an attribute a value, or with the zero Value removes it. It changes the item, which must be the caller's own.
func (it Item) Set(name string, v Value) Item {
	switch i, found := it.find(name); {
	case found && v.Exists():
		it[i].Value = v
	case found:
		return slices.Delete(it, i, i+1)
	case v.Exists():
		return slices.Insert(it, i, Attribute{name, v})
	}
	return it
}

// Pick returns the item with only some attributes.
func (it Item) Pick(names []string) Item {
	picked := make(Item, 0, len(names))
	for _, name := range names {
		picked = picked.Set(name, it.Get(name))
	}
	return picked
}

// Equal reports whether two items have the same attributes.
func (it Item) Equal(other Item) bool {
	return slices.EqualFunc(it, other, func(a, b Attribute) bool { return a.Name == b.Name && a.Value.Equal(b.Value) })
}

// Size returns the bytes that DynamoDB counts for an item.
func (it Item) Size() (size int) {
	for _, attribute := range it {
		size += len(attribute.Name) + attribute.Value.Size()
	}
	return size
}

func (it Item) depth() (deepest int) {
	for _, attribute := range it {
		deepest = max(deepest, attribute.Value.depth())
	}
	return deepest
}

const errTooDeep Invalid = "Nesting Levels have exceeded supported limits: Attributes in the item have nested levels beyond supported limit"

// CheckDepth refuses an item that is nested too deeply.
func (it Item) CheckDepth() error {
	if it.depth() > MaxDepth {
		return errTooDeep
	}
	return nil
}
