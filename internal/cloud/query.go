package cloud

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"formwork/internal/store"
)

// List returns a type's rows, oldest first.
func (tx *Tx) List(typeName string) []Row { return tx.Where(typeName, func(Row) bool { return true }) }

// Where returns the rows that pass a test, oldest first. The test must not write to the type.
// It reads every row, so it is for an answer that may hold them all; otherwise see [Tx.Scan].
func (tx *Tx) Where(typeName string, test func(Row) bool) (found []Row) {
	t := tx.table(typeName)
	tx.traceRead(t, "", nil, store.Range{})
	rows, err := t.list(tx.cloud.store)
	tx.fail(err)
	for _, row := range rows {
		if test(*row) {
			found = append(found, *row)
		}
	}
	return found
}

// Scan visits the rows in a range of an index's positions, in order. It costs what is taken from it.
// The loop may write; a row that moves ahead is then met again.
func (tx *Tx) Scan(typeName string, by Index, within store.Range) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for from := within.From; ; {
			position, id, err := tx.indexToRead(typeName, by, within).first(tx.cloud.store, from, cmp.Or(within.To, beyond))
			if tx.fail(err); position == "" || !yield(tx.Get(typeName, id)) {
				return
			}
			from = store.Successor(position)
		}
	}
}

// Lookup returns the rows under a key of an index, oldest first.
func (tx *Tx) Lookup(typeName string, by Index, key string) []Row {
	return slices.Collect(tx.Scan(typeName, by, Under(key)))
}

// Oldest returns the first row under a key of an index, or the zero Row.
func (tx *Tx) Oldest(typeName string, by Index, key string) Row {
	for row := range tx.Scan(typeName, by, Under(key)) {
		return row
	}
	return Row{}
}

// Count returns how many positions of an index are in a range. It reads no row.
func (tx *Tx) Count(typeName string, by Index, within store.Range) int {
	count, err := tx.indexToRead(typeName, by, within).count(tx.cloud.store, within.From, cmp.Or(within.To, beyond))
	tx.fail(err)
	return count
}

// Maintain starts some indexes of a type that is growing, so that their first reader does not have to make them from all its rows.
func (tx *Tx) Maintain(typeName string, indexes ...Index) {
	for _, by := range indexes {
		tx.index(typeName, by)
	}
}

func (tx *Tx) indexToRead(typeName string, by Index, within store.Range) *index {
	x := tx.index(typeName, by)
	tx.traceRead(x.table, "", x, within)
	return x
}

func (tx *Tx) index(typeName string, by Index) *index {
	c, t := tx.cloud, tx.table(typeName)
	x := t.index(by)
	if x == nil {
		x = c.addIndex(t, by)
		if x.isSaved = x.isPrimary(); !x.isSaved {
			_, err := t.list(c.store)
			tx.fail(err)
			x.known.Set("", beyond)
		}
		// These are all the rows, or else all that the store may not know of yet.
		for _, row := range t.rows {
			x.move(nil, row, nil)
		}
	}
	if x.isUsed = true; !x.isSaved && max(x.ids.Len(), len(t.ordered)) >= largeTable && !c.config.Rehearsal && !c.config.ReadOnly {
		c.large[x] = true
	}
	return x
}

// Mentioning returns, oldest first, the rows in which a property may name something: those that have the
// last word of one of its names there, in any case, or a value that cannot be read. The caller picks among them.
func (tx *Tx) Mentioning(typeName string, path []string, names ...string) []Row {
	by, words := Index(wordsPrefix+strings.Join(path, ".")), []string{unreadable}
	rows := tx.Lookup(typeName, by, unreadable)
	for _, name := range names {
		if word := lastWord(name); name != "" && !slices.Contains(words, word) {
			words, rows = append(words, word), append(rows, tx.Lookup(typeName, by, word)...)
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return older(&a, &b) })
	return slices.CompactFunc(rows, func(a, b Row) bool { return a.ID == b.ID })
}

// Having returns the rows in which a top-level property is a text, or lists it.
func (tx *Tx) Having(typeName, key, text string) []Row {
	return slices.DeleteFunc(tx.Mentioning(typeName, []string{key}, text), func(row Row) bool {
		return text == "" || row.Text(key) != text && !slices.Contains(row.Model.Get(key).Texts(), text)
	})
}

// Using returns the rows that refer to an id; see [Row.Uses].
func (tx *Tx) Using(typeName, id string) []Row { return tx.Lookup(typeName, byUse, id) }

// First returns the first of some rows, or the zero Row.
func First(rows []Row) Row {
	if len(rows) == 0 {
		return Row{}
	}
	return rows[0]
}
