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
	// isNamed says that one may also be referred to by its name.
	isNamed bool
}

var referents = sync.OnceValue(func() (all []Referent) {
	for _, subject := range slices.Sorted(maps.Keys(overrides())) {
		for _, args := range overrides()[subject].each("referent") {
			all = append(all, Referent{"AWS::" + subject, args[0], args[1:], overrides()[subject].has("named")})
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

// Reference is a property that holds the id of another resource, or should.
type Reference struct {
	Path     value.Path
	Type, ID string
	// IsWrong says that the property must hold an id of Type, and ID cannot be one.
	IsWrong bool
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
	id := v.Text()
	owner := ownerOf(id)
	if slices.ContainsFunc(owner.Suffixes, func(suffix string) bool {
		return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), "s"), strings.ToLower(suffix))
	}) {
		return append(found, Reference{Path: slices.Clone(path), Type: owner.Type, ID: id})
	}
	// A group's name may stand for its id, so there only another type's id is sure to be wrong.
	if wanted, isDemanded := demands()[name]; isDemanded && id != "" && !strings.Contains(id, wanted.Prefix) && !strings.Contains(id, "{{resolve:") &&
		(owner.Type != "" || !wanted.isNamed) {
		found = append(found, Reference{slices.Clone(path), wanted.Type, id, true})
	}
	return found
}

// demands holds the names of the properties that take one referent's ids, in whatever type.
var demands = sync.OnceValue(func() map[string]Referent {
	all := map[string]Referent{}
	for _, referent := range referents() {
		for _, property := range factsOf(referent.Type).words("demanded-by") {
			all[property] = referent
		}
	}
	return all
})
