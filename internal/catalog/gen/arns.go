package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// arnTemplates holds the ARN templates of IAM's reference, by service and by the kind of resource.
type arnTemplates map[string]arnKinds

type arnKinds map[string]struct{ ARN string }

// of returns the template of the kind that is named like a type, or "".
func (all arnTemplates) of(service, typeName string) string {
	for _, kind := range slices.Sorted(maps.Keys(all[service])) {
		// A few kinds list several templates, or one with a wildcard.
		if template := all[service][kind].ARN; folded(kind) == folded(shortName(typeName)) && !strings.ContainsAny(template, ", *") {
			return template
		}
	}
	return ""
}

// arnServices returns each namespace's name in ARNs, for the types that have no ARN template.
func arnServices(spec *spec) map[string]string {
	services := map[string]string{}
	for _, r := range spec.Resource.Entities {
		if fields, key := strings.Split(r.ArnTemplate, ":"), namespace(r.CloudFormationType); len(fields) > 2 {
			services[key] = cmp.Or(services[key], fields[2])
		}
	}
	return services
}
