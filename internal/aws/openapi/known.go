package openapi

import (
	"iter"

	"formwork/internal/value"
)

// Known is the [Node] of a definition that is all at hand.
type Known struct{ at *value.Value }

// Read returns the document in a value.
func Read(definition value.Value) Document[Known] { return Document[Known]{Known{&definition}} }

// Value returns what is at the place.
func (k Known) Value() value.Value { return *k.at }

// Get implements [Node].
func (k Known) Get(keys ...string) Known { return Known{new(k.at.Get(keys...))} }

// Exists implements [Node].
func (k Known) Exists() bool { return !k.at.IsAbsent() }

// Text implements [Node].
func (k Known) Text() string { return k.at.Text() }

// Entries implements [Node].
func (k Known) Entries() iter.Seq2[string, Known] {
	return func(yield func(string, Known) bool) {
		for _, entry := range k.at.Entries() {
			if !yield(entry.Key, Known{&entry.Value}) {
				return
			}
		}
	}
}

// Each implements [Node].
func (k Known) Each() iter.Seq[Known] {
	return func(yield func(Known) bool) {
		for _, item := range k.at.Items() {
			if !yield(Known{&item}) {
				return
			}
		}
	}
}
