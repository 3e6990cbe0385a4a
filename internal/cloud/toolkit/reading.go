package toolkit

import (
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// Finder returns the resource that a call names, or its service's refusal.
type Finder func(tx *cloud.Tx, in value.Value) (cloud.Row, error)

// Named returns a Finder for a member that holds any name that [cloud.Tx.Locate] knows. It refuses as missing says.
func Named(typeName, member string, missing func(name string) error) Finder {
	return func(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
		name := in.Get(member).Text()
		if there, id := tx.Locate(typeName, name); there.Scope == tx.Scope && tx.Get(typeName, id).Exists() {
			return tx.Get(typeName, id), nil
		}
		return cloud.Row{}, missing(name)
	}
}

// Get registers a call that shows one resource, under result or else as the whole answer.
func (a API) Get(operation string, members []string, find Finder, result string, show func(*cloud.Tx, cloud.Row) value.Value) {
	a.Serve(operation, members, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := find(tx, in)
		if err != nil {
			return value.Value{}, err
		} else if result == "" {
			return show(tx, row), nil
		}
		return One(result, show(tx, row)), nil
	})
}

// Model shows a row as it is.
func Model(_ *cloud.Tx, row cloud.Row) value.Value { return row.Model }

// Tags shows a row's tags as a list.
func Tags(tx *cloud.Tx, row cloud.Row) value.Value { return ApplyTags(tx, row, value.Value{}, nil) }

// OwnTags returns a row's list of tags without CloudFormation's, which some services do not show.
func OwnTags(row cloud.Row) value.Value {
	return Keep(row.Model.Get("Tags"), func(tag value.Value) bool { return !catalog.IsSystemTag(tag.Get("Key").Text()) })
}

// Defaults lays a model over some defaults, which are JSON, and over those of the maps in it.
func Defaults(defaults string, model value.Value) value.Value {
	parsed, _ := value.ParseJSON(defaults)
	return overlay(parsed, model)
}

func overlay(defaults, v value.Value) value.Value {
	if !defaults.IsMap() || !v.IsMap() {
		return v.Or(defaults)
	}
	for _, entry := range defaults.Entries() {
		v = v.With(entry.Key, overlay(entry.Value, v.Get(entry.Key)))
	}
	return v
}

// Deleted returns the kind of row under which [KeepDeleted] has a type's resources.
func Deleted(typeName string) string { return typeName + "/deleted" }

// KeepDeleted is the Finish hook of a type whose service goes on showing a resource after its deletion.
func KeepDeleted(tx *cloud.Tx, c *cloud.Change) error {
	if c.IsDelete() {
		tx.Put(cloud.Row{Type: Deleted(c.Type), ID: c.ID, Ref: c.Ref, Model: c.Model, Region: c.Region, Created: c.Created, Seed: c.Seed})
	}
	return nil
}
