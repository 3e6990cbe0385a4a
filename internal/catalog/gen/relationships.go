package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// relationships lists which property takes which value of another type, for the catalog's tests.
// A line has a type, the path of its property, the other type and its property.
func relationships(spec *spec) []byte {
	definitions := spec.definitions()
	var lines []string
	var visit func(typeName, prefix string, properties map[string]property, within []string)
	visit = func(typeName, prefix string, properties map[string]property, within []string) {
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			path, t := prefix+name, properties[name].Type
			for ; t.Type == "array"; t = *t.Element {
				path += ".*"
			}
			for _, r := range properties[name].RelationshipRefs {
				lines = append(lines, fmt.Sprintln(typeName, path, r.CloudFormationType, strings.ReplaceAll(r.PropertyName, "/", ".")))
			}
			if id := t.Reference.ID; t.Type == "ref" && !slices.Contains(within, id) && len(within) < deepestRelationship {
				visit(typeName, path+".", definitions[id].Properties, append(slices.Clip(within), id))
			}
		}
	}
	for _, r := range spec.Resource.Entities {
		visit(r.CloudFormationType, "", r.Properties, nil)
	}
	slices.Sort(lines)
	return []byte(strings.ReplaceAll(strings.Join(slices.Compact(lines), ""), "AWS::", ""))
}

// deepestRelationship bounds the walk, since a dashboard's definitions combine into millions of paths.
const deepestRelationship = 5
