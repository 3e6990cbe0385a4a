package value

import (
	"slices"
	"strconv"
	"strings"
)

// Equal compares content as CloudFormation does: scalars by their text, so that
// 30 equals "30", and maps in any order. An unknown value equals nothing.
func Equal(a, b Value) bool {
	switch {
	case a.IsScalar() && b.IsScalar():
		return a.n.text == b.n.text
	case a.Kind() != b.Kind() || a.IsUnknown() || a.Len() != b.Len():
		return false
	}
	for _, entry := range a.Entries() {
		if !Equal(entry.Value, b.Get(entry.Key)) {
			return false
		}
	}
	return slices.EqualFunc(a.Items(), b.Items(), Equal)
}

// Path leads into a value, by map keys and list indexes.
type Path []string

// Child returns p extended by one step.
func (p Path) Child(step string) Path { return append(slices.Clip(p), step) }

// String returns the path as AWS writes it: /Tags/0/Value.
func (p Path) String() string { return "/" + strings.Join(p, "/") }

// Follow returns the part of v at a path, absent if there is none.
func (v Value) Follow(path Path) Value {
	for _, step := range path {
		if i, err := strconv.Atoi(step); v.IsList() && err == nil {
			v = v.Index(i)
		} else {
			v = v.Get(step)
		}
	}
	return v
}

// Difference is a place where two values differ. One side may be absent.
type Difference struct {
	Path   Path  `json:"path"`
	Before Value `json:"before,omitzero"`
	After  Value `json:"after,omitzero"`
}

// Diff returns the deepest places where after differs from before.
func Diff(before, after Value) []Difference { return diff(nil, nil, before, after) }

func diff(found []Difference, path Path, before, after Value) []Difference {
	switch {
	case Equal(before, after):
	case before.IsMap() && after.IsMap():
		for _, entry := range after.Entries() {
			found = diff(found, path.Child(entry.Key), before.Get(entry.Key), entry.Value)
		}
		for _, entry := range before.Entries() {
			if !after.Has(entry.Key) {
				found = append(found, Difference{path.Child(entry.Key), entry.Value, Value{}})
			}
		}
	case before.IsList() && after.IsList():
		for i := range max(before.Len(), after.Len()) {
			found = diff(found, path.Child(strconv.Itoa(i)), before.Index(i), after.Index(i))
		}
	default:
		found = append(found, Difference{path, before, after})
	}
	return found
}
