package main

import "slices"

// spec is the part of the CDK's database that the catalog uses.
type spec struct {
	Resource       struct{ Entities []resource }
	TypeDefinition struct{ Entities []definition }
}

type resource struct {
	CloudFormationType     string
	PrimaryIdentifier      []string
	CfnRefIdentifier       []string
	Properties, Attributes map[string]property
	ArnTemplate            string
	IsStateful             bool
	TagInformation         struct{ TagPropertyName string }
}

type definition struct {
	ID         string `json:"$id"`
	Name       string
	Properties map[string]property
}

type property struct {
	Type              specType
	Required          bool
	CausesReplacement string
}

type specType struct {
	Type          string
	AllowedValues []any
	Element       *specType
	Types         []specType
	Reference     struct {
		ID string `json:"$ref"`
	}
}

// jsonTypes returns the JSON Schema types that stand for t.
func (t specType) jsonTypes() []string {
	switch t.Type {
	case "ref", "map", "tag":
		return []string{"object"}
	case "json":
		return []string{"object", "string"}
	case "date-time":
		return []string{"string"}
	case "union":
		var types []string
		for _, member := range t.Types {
			types = append(types, member.jsonTypes()...)
		}
		slices.Sort(types)
		return slices.Compact(types)
	}
	return []string{t.Type}
}

// object is a JSON object of a schema.
type object = map[string]any

// child returns the object under key, which it makes if needed.
func child(parent object, key string) object {
	found, ok := parent[key].(object)
	if !ok {
		found = object{}
		parent[key] = found
	}
	return found
}

// list returns the items under key; a lone value counts as a list of one.
func list(parent object, key string) []any {
	switch found := parent[key].(type) {
	case nil:
		return nil
	case []any:
		return found
	default:
		return []any{found}
	}
}

func has(parent object, key string, item any) bool { return slices.Contains(list(parent, key), item) }

func add(parent object, key string, item any) {
	if !has(parent, key, item) {
		parent[key] = append(list(parent, key), item)
	}
}

func remove(parent object, key string, item any) {
	if has(parent, key, item) {
		parent[key] = slices.DeleteFunc(list(parent, key), func(other any) bool { return other == item })
	}
}
