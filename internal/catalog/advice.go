package catalog

import (
	"maps"
	"slices"
	"strings"

	"formwork/internal/value"
)

// These facts change nothing that is deployed. Findings and rehearsals are built on them.

// Script returns the path of the property that holds a machine's boot script in base64, or nil.
func (t *Type) Script() value.Path {
	if property := t.facts.word("script"); property != "" {
		return strings.Split(property, ".")
	}
	return nil
}

// LaunchesFrom returns the properties that name what the type's machines are launched from.
func (t *Type) LaunchesFrom() []string { return t.facts.words("launches-from") }

// IsPrerequisite reports whether other resources may need one of this type although they never name it.
func (t *Type) IsPrerequisite() bool { return t.facts.has("prerequisite") }

// IsSecret reports whether an attribute is a credential.
func (t *Type) IsSecret(attribute string) bool {
	return slices.Contains(t.facts.words("secret"), attribute)
}

// Keeps reports whether an attribute is sure to outlast an update in place, as ids and ARNs do.
func (t *Type) Keeps(attribute string) bool {
	every := overrides()["*"]
	return !t.open && !t.facts.has("attributes-under") && !slices.Contains(t.facts.words("volatile"), attribute) &&
		slices.ContainsFunc(every.words("lasting"), func(word string) bool { return strings.HasSuffix(attribute, word) }) &&
		!slices.ContainsFunc(every.words("fleeting"), func(word string) bool { return strings.Contains(attribute, word) })
}

// HoldsData reports whether a resource with some properties holds data, which is lost with it.
func (t *Type) HoldsData(properties value.Value) bool {
	return t.stateful && !slices.ContainsFunc(t.facts.words("data-elsewhere"), func(property string) bool { return properties.Get(property).Text() != "" })
}

// Deprecation says what to use in place of a property's value that AWS has deprecated.
type Deprecation struct {
	Property, Successor string
	// Caveat says what else must change with it, if anything.
	Caveat string
}

// Deprecations returns those that concern some properties.
func (t *Type) Deprecations(properties value.Value) (found []Deprecation) {
	for _, args := range t.facts.each("deprecated") {
		old, caveat, _ := strings.Cut(strings.Join(args[2:], " "), " -- ")
		if slices.Contains(strings.Fields(old), properties.Get(args[0]).Text()) {
			found = append(found, Deprecation{args[0], args[1], caveat})
		}
	}
	return found
}

// Attachment describes a type that attaches a thing to a holder. A thing has one holder at a time.
type Attachment struct {
	Type string
	// Thing, Holder and Slot are properties; FreeSlot is a likely value of the last.
	Thing, Holder, Slot, FreeSlot string
}

func attachmentOf(typeName string) (Attachment, bool) {
	if args := factsOf(typeName).words("attaches"); args != nil {
		return Attachment{typeName, args[0], args[1], args[2], args[3]}, true
	}
	return Attachment{}, false
}

// Attaches returns what the type attaches, if it is an attachment.
func (t *Type) Attaches() (Attachment, bool) { return attachmentOf(t.Name) }

// AttachmentBetween returns the type that attaches a resource of one type to one of another.
func AttachmentBetween(thingType, holderType string) (Attachment, bool) {
	for _, subject := range slices.Sorted(maps.Keys(overrides())) {
		attachment, found := attachmentOf("AWS::" + subject)
		if found && ReferentOf(attachment.Thing).Type == thingType && ReferentOf(attachment.Holder).Type == holderType {
			return attachment, true
		}
	}
	return Attachment{}, false
}

// Held returns a value that only one resource can have at a time, and that a replacement
// would need while the old resource still has it. The path is nil if there is none.
func (t *Type) Held(before, after value.Value) (value.Path, value.Value) {
	for _, args := range t.facts.each("holds") {
		if len(args) > 1 && !value.Equal(before.Get(args[1]), after.Get(args[1])) {
			continue
		}
		path := strings.Split(args[0], ".")
		for _, kept := range collect(nil, after, path) {
			if slices.ContainsFunc(collect(nil, before, path), func(old value.Value) bool { return old.Text() != "" && value.Equal(old, kept) }) {
				return path[:1], kept
			}
		}
	}
	return nil, value.Value{}
}

// ReferentOf returns the type whose ids a property of this name holds, or the zero Referent.
func ReferentOf(property string) (found Referent) {
	name, longest := strings.TrimSuffix(strings.ToLower(property), "s"), 0
	for _, referent := range referents() {
		for _, suffix := range referent.Suffixes {
			if len(suffix) > longest && strings.HasSuffix(name, strings.ToLower(suffix)) {
				found, longest = referent, len(suffix)
			}
		}
	}
	return found
}

// IsBuiltIn reports whether a type is CloudFormation's own work, with no service behind it.
func (t *Type) IsBuiltIn() bool { return t.facts.has("builtin") }
