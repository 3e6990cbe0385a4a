package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// isOwnARN reports whether a read-only property holds the ARN of the resource itself.
func (t *Type) isOwnARN(name string) bool {
	stem, ok := strings.CutSuffix(strings.ToLower(name), "arn")
	short := strings.ToLower(t.shortName())
	return ok && (strings.HasSuffix(short, stem) || strings.HasSuffix(stem, short) || stem == "resource" ||
		slices.Equal(t.PrimaryIdentifier, []string{name}))
}

// own returns a variable for the resource's own name or id, whichever is preferred and exists.
func (t *Type) own(preferName bool) string {
	id := ""
	for _, name := range slices.Concat([]string{t.shortName() + "Id", "Id"}, t.PrimaryIdentifier) {
		if t.isReadOnly(name) && !t.isOwnARN(name) && !t.isLegacyID(name) && !t.mentions(name, formatARN) {
			id = name
			break
		}
	}
	if preferName {
		return "${" + cmp.Or(t.NameProperty, id, "uuid") + "}"
	}
	return "${" + cmp.Or(id, "uuid") + "}"
}

// arnFormat turns the variables of an ARN template, which are IAM's, into the type's own.
func (t *Type) arnFormat(template string) format {
	if template == "" {
		return format{text: t.arnPrefix() + kebab(t.shortName()) + "/" + t.own(len(t.key) > 0), guess: true}
	}
	left := strings.Count(template, "${")
	hasName := false
	text := expand(template, func(variable string) string {
		left--
		part := t.arnPart(variable, left == 0, hasName)
		hasName = hasName || part == "${"+t.NameProperty+"}"
		return part
	})
	return format{text: text, guess: strings.Contains(text, "${uuid}") || strings.Contains(text, unknownARNPart)}
}

const unknownARNPart = "${lower:10}"

// arnPart returns the format of one of IAM's variables.
func (t *Type) arnPart(variable string, isLast, followsName bool) string {
	known := func(name string) bool {
		return name != "" && !t.isLegacyID(name) &&
			(name == t.NameProperty || !t.isOwnARN(name) && (t.isReadOnly(name) || slices.Contains(t.root.required, name)))
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(variable, "Identifier"), "Id"), "Name")
	unprefixed := strings.TrimPrefix(variable, t.shortName())
	switch {
	case isScopeVariable(variable) || known(variable):
		return "${" + variable + "}"
	case variable == "AccountId":
		return "${Account}"
	case strings.HasSuffix(variable, "WithPath"):
		return "${Path|relative}" + t.own(true)
	case !isLast && known(unprefixed), unprefixed == "Version" && known(unprefixed):
		return "${" + unprefixed + "}"
	case endsWithAny(variable, "CreationTime", "Timestamp", "Epoch"):
		return "${digits:13}"
	case followsName && isLast:
		return t.own(false)
	case isLast:
		return t.own(strings.Contains(variable, "Name") || len(t.key) > 0)
	}
	for _, suffix := range []string{"Id", "Name", "Identifier", "Arn", "ARN", ""} {
		if known(stem + suffix) {
			return "${" + stem + suffix + "|last}"
		}
	}
	return unknownARNPart
}

func (t *Type) arnPrefix() string {
	return "arn:${Partition}:" + t.arnService + ":${Region}:${Account}:"
}
