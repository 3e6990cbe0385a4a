package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// extras are the facts for which a registry schema has no place.
type extras struct {
	Attributes []string          `json:"attributes,omitempty"`
	Ref        []string          `json:"ref,omitempty"`
	ARN        string            `json:"arn,omitempty"`
	Service    string            `json:"service,omitempty"`
	Stateful   bool              `json:"stateful,omitempty"`
	Tags       string            `json:"tags,omitempty"`
	Issued     map[string]limits `json:"issued,omitempty"`
}

// addExtras gives each schema its extras, and loosens it by its service's API.
func addExtras(schemas map[string]object, spec *spec, apis map[string]*api, arns arnTemplates) {
	services := arnServices(spec)
	for _, r := range spec.Resource.Entities {
		name := r.CloudFormationType
		e := extras{
			Attributes: slices.Sorted(maps.Keys(r.Attributes)),
			Ref:        r.CfnRefIdentifier,
			Service:    services[namespace(name)],
			Stateful:   r.IsStateful,
			Tags:       r.TagInformation.TagPropertyName,
		}
		if a := apiOf(apis, name); a != nil {
			loosen(schemas[name], name, a)
			e.Issued = issuedLimits(schemas[name], name, a)
			e.Service = cmp.Or(e.Service, a.Metadata.SigningName, a.Metadata.EndpointPrefix)
		}
		e.ARN = cmp.Or(r.ArnTemplate, arns.of(cmp.Or(e.Service, folded(namespace(name))), name))
		schemas[name]["formwork"] = e
	}
}

func namespace(typeName string) string { return strings.Split(typeName, "::")[1] }

func shortName(typeName string) string { return strings.Split(typeName, "::")[2] }
