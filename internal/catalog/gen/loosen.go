package main

import (
	"encoding/json"
	"maps"
	"slices"
)

// narrowerThanAPI has the properties of which CloudFormation is documented to take less than the API's shape allows.
var narrowerThanAPI = map[string][]string{
	"AWS::DynamoDB::GlobalTable": {"SSEType"},
	"AWS::DynamoDB::Table":       {"SSEType"},
	"AWS::KMS::Alias":            {"AliasName"},
	"AWS::KMS::Key":              {"Origin"},
	"AWS::SSM::Parameter":        {"Type"},
}

// loosener widens a schema's limits to those of the service's API, which is newer. It never narrows one.
type loosener struct {
	root object
	api  *api
	kept []string        // the names of the properties to leave alone
	seen map[string]bool // pairs of a definition and a shape, since both may be recursive
}

// loosen pairs a type's properties with the members of the call that makes it, and
// its definitions with the structures of the same name.
func loosen(schema object, typeName string, a *api) {
	l := loosener{root: schema, api: a, kept: slices.Clone(narrowerThanAPI[typeName]), seen: map[string]bool{}}
	l.keepDiscriminators(schema)
	input, _ := a.call(typeName, makes)
	l.members(schema, input)
	definitions, _ := schema["definitions"].(object)
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		if definition, ok := definitions[name].(object); ok {
			l.members(definition, a.Shapes[name])
		}
	}
}

// keepDiscriminators keeps the properties whose values tell alternatives apart.
func (l *loosener) keepDiscriminators(schema object) {
	for _, branch := range branches(schema) {
		target, _ := follow(l.root, branch)
		properties, _ := target["properties"].(object)
		for name, property := range properties {
			if property, ok := property.(object); ok && property["enum"] != nil {
				l.kept = append(l.kept, name)
			}
		}
	}
	for _, part := range schema {
		if part, ok := part.(object); ok {
			l.keepDiscriminators(part)
		}
	}
}

func (l *loosener) members(schema object, structure apiShape) {
	properties, _ := schema["properties"].(object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if found, ok := lookUp(structure.Members, name); ok && !slices.Contains(l.kept, name) {
			l.part(properties, name, found)
		}
	}
	for _, branch := range branches(schema) {
		target, _ := follow(l.root, branch)
		l.members(target, structure)
	}
}

// part loosens the schema under a key.
func (l *loosener) part(parent object, key string, m member) {
	written, _ := parent[key].(object)
	schema, reference := follow(l.root, written)
	shape, pair := l.api.Shapes[m.Shape], reference+" "+m.Shape
	switch {
	case schema == nil || shape.Type == "" || l.seen[pair]:
	case shape.Type == "structure":
		l.seen[pair] = reference != ""
		l.members(schema, shape)
	case shape.Type == "map":
		patterns, _ := schema["patternProperties"].(object)
		for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
			l.part(patterns, pattern, shape.Value)
		}
	case shape.Type == "list":
		widen(schema, "minItems", "maxItems", shape)
		l.part(schema, "items", shape.Member)
	default:
		// Other properties may share the definition, and keep its limits.
		if own := maps.Clone(schema); loosenScalar(own, shape) {
			parent[key] = own
		}
	}
}

func loosenScalar(schema object, shape apiShape) (changed bool) {
	if shape.Type != "string" {
		return widen(schema, "minimum", "maximum", shape)
	}
	changed = widen(schema, "minLength", "maxLength", shape)
	if old, ok := schema["pattern"].(string); ok && shape.wholePattern() != "" && unanchored(old) != unanchored(shape.Pattern) {
		notes := maps.Clone(child(schema, notesKey))
		notes["pattern"] = shape.wholePattern()
		schema[notesKey], changed = notes, true
	}
	// Lists with nothing in common are different vocabularies, which a handler translates.
	if slices.ContainsFunc(shape.Enum, func(e string) bool { return has(schema, "enum", e) }) {
		known := len(list(schema, "enum"))
		schema["enum"] = slices.Clone(list(schema, "enum"))
		for _, allowed := range shape.Enum {
			add(schema, "enum", allowed)
		}
		changed = changed || len(list(schema, "enum")) > known
	}
	return changed
}

// widen moves each bound that both sources state to the farther of the two.
func widen(schema object, minKey, maxKey string, shape apiShape) (changed bool) {
	move := func(key string, to json.Number, direction float64) {
		stated, _ := schema[key].(json.Number)
		old, errOld := stated.Float64()
		if bound, err := to.Float64(); err == nil && errOld == nil && bound*direction > old*direction {
			schema[key], changed = to, true
		}
	}
	move(minKey, shape.Min, -1)
	move(maxKey, shape.Max, 1)
	return changed
}
