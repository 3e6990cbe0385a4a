package main

import "slices"

// spec is the part of the CDK's database that the catalog uses.
type spec struct {
	Resource       struct{ Entities []resource }
	TypeDefinition struct{ Entities []definition }
}

func (s *spec) definitions() map[string]definition {
	byID := map[string]definition{}
	for _, d := range s.TypeDefinition.Entities {
		byID[d.ID] = d
	}
	return byID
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
	RelationshipRefs  []struct{ CloudFormationType, PropertyName string }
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
