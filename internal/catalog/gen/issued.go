package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// limits are those of a text, as a schema spells them.
type limits struct {
	Pattern   string      `json:"pattern,omitempty"`
	MinLength json.Number `json:"minLength,omitempty"`
	MaxLength json.Number `json:"maxLength,omitempty"`
}

// issuedLimits returns what the API says of the texts that may be made up for a resource: its
// read-only values and its names. They shape what is generated, and never refuse what a template gives.
func issuedLimits(schema object, typeName string, a *api) map[string]limits {
	issued := map[string]limits{}
	properties := child(schema, "properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		isName := strings.HasSuffix(name, "Name") || strings.HasSuffix(name, "Identifier") || has(schema, "primaryIdentifier", pointer(name))
		isReadOnly := has(schema, "readOnlyProperties", pointer(name))
		if !isReadOnly && (!isName || has(schema, "required", name)) {
			continue
		}
		written, _ := properties[name].(object)
		own, _ := follow(schema, written)
		shape := a.textNamed(typeName, name)
		found := limits{shape.wholePattern(), shape.Min, shape.Max}
		// Nothing holds a service to the pattern of what it returns, so where two disagree the schema's counts.
		old, _ := own["pattern"].(string)
		if agree := unanchored(old) == unanchored(shape.Pattern); old != "" && !agree && isReadOnly {
			continue
		} else if agree && old != unanchored(old) {
			found.Pattern = ""
		}
		if found.MinLength == own["minLength"] || found.MinLength == "0" || found.MinLength == "1" {
			found.MinLength = ""
		}
		// Nothing that is generated has more than 255 characters.
		if longest, _ := found.MaxLength.Int64(); found.MaxLength == own["maxLength"] || longest >= 255 {
			found.MaxLength = ""
		}
		if found != (limits{}) {
			issued[name] = found
		}
	}
	return issued
}

// textNamed finds a property's member in the calls that make and read a resource, or in what they return.
// There, a Bucket's Id may be called BucketId, or the other way round.
func (a *api) textNamed(typeName, property string) apiShape {
	made, answer := a.call(typeName, makes)
	asked, described := a.call(typeName, reads)
	structures := []apiShape{answer, described}
	for _, result := range []apiShape{answer, described} {
		if wrapped := a.member(result, shortName(typeName)); wrapped.Type != "" {
			structures = append(structures, wrapped)
		} else if len(result.Members) == 1 {
			structures = append(structures, a.member(result, slices.Collect(maps.Keys(result.Members))[0]))
		}
	}
	var bounded apiShape
	for _, structure := range append(structures, made, asked) {
		for _, name := range []string{property, shortName(typeName) + property, strings.TrimPrefix(property, shortName(typeName))} {
			switch shape := a.member(structure, name); {
			case shape.Type != "string":
			case shape.wholePattern() != "":
				return shape
			case bounded.Max == "":
				bounded = shape
			}
		}
	}
	return bounded
}
