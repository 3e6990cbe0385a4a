package remote

import (
	"slices"

	"formwork/internal/catalog"
	"formwork/internal/value"
)

// updatableWriteOnly returns the write-only properties that a model sets, and that an update may hold.
func updatableWriteOnly(registered registration, model value.Value) []value.Path {
	createOnly := registered.paths("createOnlyProperties")
	return slices.DeleteFunc(registered.paths("writeOnlyProperties"), func(path value.Path) bool {
		return valuesAt(model, path) == nil || slices.ContainsFunc(createOnly, func(fixed value.Path) bool { return startsWith(path, fixed) })
	})
}

// touchesCreateOnly reports whether setting a path would also set a create-only property.
func touchesCreateOnly(registered registration, model value.Value, path value.Path) bool {
	return slices.ContainsFunc(registered.paths("createOnlyProperties"), func(fixed value.Path) bool {
		return startsWith(fixed, path) && valuesAt(model, fixed) != nil
	})
}

// embedsCredential reports whether a model has a write-only credential inside another property, as
// LoginProfile has. A patch cannot leave that out without breaking the property around it.
func embedsCredential(registered registration, model value.Value) bool {
	return slices.ContainsFunc(updatableWriteOnly(registered, model), func(path value.Path) bool {
		name := path[len(path)-1]
		return slices.ContainsFunc(valuesAt(model, path), func(v value.Value) bool {
			return holdsCredential(name, v) && (len(path) > 1 || !catalog.IsCredential(name, v))
		})
	})
}

// holdsCredential reports whether a property is a credential, or has one at any depth.
func holdsCredential(name string, property value.Value) bool {
	return catalog.IsCredential(name, property) || property.Contains(func(part value.Value) bool {
		return slices.ContainsFunc(part.Entries(), func(entry value.Entry) bool { return catalog.IsCredential(entry.Key, entry.Value) })
	})
}

// valuesAt returns what a model has at a path, in which * stands for every item.
func valuesAt(model value.Value, path value.Path) (found []value.Value) {
	switch {
	case model.IsAbsent():
		return nil
	case len(path) == 0:
		return []value.Value{model}
	case path[0] != "*":
		return valuesAt(model.Get(path[0]), path[1:])
	}
	for _, item := range model.Items() {
		found = append(found, valuesAt(item, path[1:])...)
	}
	return found
}
