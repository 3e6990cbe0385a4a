package main

import (
	"slices"
	"strings"
)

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

// follow resolves $ref, and returns the last reference followed.
func follow(root, schema object) (target object, reference string) {
	for {
		next, ok := schema["$ref"].(string)
		if !ok {
			return schema, reference
		}
		schema, reference = root, next
		for _, step := range strings.Split(next, "/")[1:] {
			schema, _ = schema[step].(object)
		}
	}
}

// branches returns a schema's alternatives.
func branches(schema object) (found []object) {
	for _, branch := range slices.Concat(list(schema, "oneOf"), list(schema, "anyOf"), list(schema, "allOf")) {
		if branch, ok := branch.(object); ok {
			found = append(found, branch)
		}
	}
	return found
}
