package toolkit

import (
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// Refs returns the rows' physical ids.
func Refs(rows []cloud.Row) (refs []string) {
	for _, row := range rows {
		refs = append(refs, row.Ref)
	}
	return refs
}

// Missing returns a [cloud.Hooks] Missing whose message has the id at %s.
func Missing(code, format string) func(id string) error {
	return func(id string) error { return cloud.Refuse(code, format, id) }
}

// Edit changes the properties of a resource by its type's rules.
func Edit(tx *cloud.Tx, typeName, id string, change func(model value.Value) value.Value) (cloud.Row, error) {
	row, err := tx.Find(typeName, id)
	if err != nil {
		return row, err
	}
	return tx.Update(row, change(row.Model))
}

// CreateOnce returns the resource that an earlier call with the same client token made, or makes it.
func CreateOnce(tx *cloud.Tx, typeName, token string, create func() (cloud.Row, error)) (cloud.Row, error) {
	if earlier := MadeWith(tx, typeName, token); earlier != nil {
		return earlier[0], nil
	}
	row, err := create()
	if err == nil && token != "" {
		row = tx.Put(row.WithNotes(func(n *cloud.Notes) { n.ClientToken = token }))
	}
	return row, err
}

// MadeWith returns the rows that a call with a client token made.
func MadeWith(tx *cloud.Tx, typeName, token string) []cloud.Row {
	if token == "" {
		return nil
	}
	return tx.Lookup(typeName, cloud.ByClientToken, token)
}

// DeleteIfThere is for the calls that succeed when there is nothing to delete.
func DeleteIfThere(tx *cloud.Tx, typeName, id string) error {
	if !tx.Get(typeName, id).Exists() {
		return nil
	}
	return tx.Delete(typeName, id)
}
