package catalog

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"formwork/internal/value"
)

// Referent is a type whose ids say what they are, such as vpc-0a1b2c3d.
type Referent struct {
	Type, Prefix string
	// Suffixes end the names of the properties that refer to one.
	Suffixes []string
}

var referents = sync.OnceValue(func() (all []Referent) {
	for _, subject := range slices.Sorted(maps.Keys(overrides())) {
		for _, args := range overrides()[subject].each("referent") {
			all = append(all, Referent{"AWS::" + subject, args[0], args[1:]})
		}
	}
	return all
})

// TypeOfID returns the type that an id such as subnet-0a1b2c3d belongs to, or "".
func TypeOfID(id string) string { return ownerOf(id).Type }

// ownerOf returns the zero Referent if id is nobody's. Every prefix ends in a hyphen.
func ownerOf(id string) Referent {
	if end := strings.LastIndexByte(id, '-') + 1; end > 0 && end < len(id) {
		for _, referent := range referents() {
			if referent.Prefix == id[:end] && strings.Trim(id[end:], digits+lower) == "" {
				return referent
			}
		}
	}
	return Referent{}
}

// Reference is a property that holds the id of another resource.
type Reference struct {
	Path     value.Path
	Type, ID string
}

// References returns the ids of other resources in properties. Both the property's
// name and the id's prefix must fit, so free text is never taken for one.
func (t *Type) References(properties value.Value) []Reference {
	if t.facts.has("unchecked") {
		return nil
	}
	return t.root.references(nil, make(value.Path, 0, 8), "", t.Writable(properties))
}

func (s *shape) references(found []Reference, path value.Path, name string, v value.Value) []Reference {
	if s == nil {
		return found
	}
	for _, entry := range v.Entries() {
		found = s.properties[entry.Key].references(found, append(path, entry.Key), entry.Key, entry.Value)
	}
	for i, item := range v.Items() {
		found = s.items.references(found, append(path, strconv.Itoa(i)), name, item)
	}
	if referent := ownerOf(v.Text()); slices.ContainsFunc(referent.Suffixes, func(suffix string) bool {
		return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), "s"), strings.ToLower(suffix))
	}) {
		found = append(found, Reference{slices.Clone(path), referent.Type, v.Text()})
	}
	return found
}
