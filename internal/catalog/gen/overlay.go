package main

import (
	"maps"
	"slices"
	"strings"
)

// overlay brings the schemas up to date with the CDK's database, which is newer
// but less exact. So it adds types and properties and loosens rules, and never
// tightens what a schema already says.
func overlay(schemas map[string]object, spec *spec) {
	definitions := spec.definitions()
	for _, r := range spec.Resource.Entities {
		name := r.CloudFormationType
		if schemas[name] == nil {
			schemas[name] = object{"typeName": name, "additionalProperties": false}
		}
		m := merger{root: schemas[name], definitions: definitions, named: map[string]string{}, seen: map[string]bool{}}
		m.resource(r)
	}
}

// merger lays one resource over its schema.
type merger struct {
	root        object
	definitions map[string]definition
	named       map[string]string // the name in root of each definition added
	seen        map[string]bool   // pairs of definitions already merged, since both may be recursive
}

func pointer(name string) string { return "/properties/" + strings.ReplaceAll(name, ".", "/") }

func (m merger) resource(r resource) {
	known := maps.Clone(child(m.root, "properties"))
	m.properties(m.root, r.Properties)
	for _, name := range slices.Sorted(maps.Keys(r.Properties)) {
		if _, readable := r.Attributes[name]; !readable {
			remove(m.root, "readOnlyProperties", pointer(name))
		}
		// Where the schema knows a property, the database's "yes" is often stale.
		switch causes := r.Properties[name].CausesReplacement; {
		case causes == "yes" && known[name] == nil:
			add(m.root, "createOnlyProperties", pointer(name))
		case causes == "maybe" && !has(m.root, "createOnlyProperties", pointer(name)):
			add(m.root, "conditionalCreateOnlyProperties", pointer(name))
		}
	}
	properties := child(m.root, "properties")
	for _, name := range slices.Sorted(maps.Keys(r.Attributes)) {
		top, _, nested := strings.Cut(name, ".")
		_, writable := r.Properties[top]
		switch {
		case nested && properties[top] == nil:
			add(m.root, "readOnlyProperties", pointer(name))
		case properties[top] == nil:
			properties[name] = m.convert(r.Attributes[name].Type)
			add(m.root, "readOnlyProperties", pointer(name))
		case writable && !nested && r.Attributes[name].Type.Type == "string" &&
			!has(m.root, "primaryIdentifier", pointer(name)):
			remove(m.root, "readOnlyProperties", pointer(name))
		}
	}
	m.identifier(r)
}

// identifier takes the database's identifier only in place of the opaque Id of a
// type's first schema. It cuts others short.
func (m merger) identifier(r resource) {
	current := list(m.root, "primaryIdentifier")
	opaque := len(current) == 1 && current[0] == pointer("Id") && has(m.root, "readOnlyProperties", current[0])
	if len(r.PrimaryIdentifier) == 0 || len(current) > 0 && !opaque {
		return
	}
	delete(m.root, "primaryIdentifier")
	for _, name := range r.PrimaryIdentifier {
		add(m.root, "primaryIdentifier", pointer(name))
	}
}

func (m merger) properties(schema object, properties map[string]property) {
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		p := properties[name]
		found := m.find(schema, name)
		for _, existing := range found {
			m.merge(existing, p.Type)
		}
		if len(found) == 0 {
			child(schema, "properties")[name] = m.convert(p.Type)
			noteNewer(schema, name)
		}
		if !p.Required {
			remove(schema, "required", name)
		} else if len(found) == 0 && schema["oneOf"] == nil && schema["anyOf"] == nil {
			add(schema, "required", name)
		}
	}
}

// find returns the schemas of a property, in an object and in its alternatives.
func (m merger) find(schema object, name string) (found []object) {
	properties, _ := schema["properties"].(object)
	if own, ok := properties[name].(object); ok {
		return []object{own}
	}
	for _, branch := range branches(schema) {
		target, _ := follow(m.root, branch)
		found = append(found, m.find(target, name)...)
	}
	return found
}

func (m merger) merge(schema object, t specType) {
	schema, reference := follow(m.root, schema)
	if schema == nil {
		return
	}
	if schema["type"] != nil && t.Type != "json" && t.Type != "tag" {
		for _, name := range t.jsonTypes() {
			add(schema, "type", name)
		}
	}
	if schema["enum"] != nil {
		for _, allowed := range t.AllowedValues {
			if _, isText := allowed.(string); isText {
				add(schema, "enum", allowed)
			}
		}
	}
	switch t.Type {
	case "array":
		if items, ok := schema["items"].(object); ok {
			m.merge(items, *t.Element)
		}
	case "map":
		patterns, _ := schema["patternProperties"].(object)
		for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
			if values, ok := patterns[pattern].(object); ok {
				m.merge(values, *t.Element)
			}
		}
	case "ref":
		pair := reference + " " + t.Reference.ID
		declared := schema["properties"] != nil || schema["oneOf"] != nil || schema["anyOf"] != nil
		if declared && (reference == "" || !m.seen[pair]) {
			m.seen[pair] = true
			m.properties(schema, m.definitions[t.Reference.ID].Properties)
		}
	}
}

// convert returns the schema of a type that only the database knows.
func (m merger) convert(t specType) object {
	text := object{"type": "string"}
	switch t.Type {
	case "ref":
		return object{"$ref": "#/definitions/" + m.define(m.definitions[t.Reference.ID])}
	case "array":
		return object{"type": "array", "items": m.convert(*t.Element)}
	case "map":
		return object{"type": "object", "patternProperties": object{".*": m.convert(*t.Element)}}
	case "tag":
		return object{"type": "object", "properties": object{"Key": text, "Value": text}}
	case "json":
		return object{}
	case "date-time":
		return object{"type": "string", "format": "date-time"}
	case "union":
		var members []any
		for _, member := range t.Types {
			members = append(members, m.convert(member))
		}
		return object{"anyOf": members}
	}
	schema := object{"type": t.Type}
	if len(t.AllowedValues) > 0 {
		schema["enum"] = slices.Clone(t.AllowedValues)
	}
	return schema
}

func (m merger) define(d definition) string {
	if name, ok := m.named[d.ID]; ok {
		return name
	}
	name, definitions := d.Name, child(m.root, "definitions")
	for definitions[name] != nil {
		name += "2"
	}
	schema := object{"type": "object", "additionalProperties": false}
	m.named[d.ID], definitions[name] = name, schema
	m.properties(schema, d.Properties)
	return name
}
