package cloud

import (
	"maps"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/store"
)

type tableKey struct {
	scope    aws.Scope
	typeName string
}

// table caches the rows of one type in one scope.
type table struct {
	scope   aws.Scope
	bucket  string
	rows    map[string]*Row // nil for a row known not to exist
	listed  bool            // rows is complete, and ordered is kept
	ordered []*Row          // oldest first
	// aged holds the rows that have not been used since the cache last aged. Those in rows win.
	aged      map[string]*Row
	wasListed bool
	// indexes holds those that the store has, and any that have been asked for.
	indexes []*index
}

func (c *Cloud) table(scope aws.Scope, typeName string) *table {
	key := tableKey{scope, typeName}
	if t := c.tables[key]; t != nil {
		return t
	}
	if t := c.global[key]; t != nil {
		return t
	}
	if scope.Region != "" && catalog.IsGlobal(typeName) {
		c.global[key] = c.table(aws.Scope{Account: scope.Account}, typeName)
		return c.global[key]
	}
	t := &table{scope: scope, bucket: "cloud/" + scope.Account + "/" + scope.Region + "/" + typeName, rows: map[string]*Row{}}
	for _, name := range c.saved[t.bucket] {
		c.addIndex(t, name).isSaved = true
	}
	c.tables[key] = t
	return t
}

func (c *Cloud) addIndex(t *table, name Index) *index {
	x := &index{name: name, table: t, keys: c.keysIn(name, t.scope), bucket: t.bucket}
	if !x.isPrimary() {
		x.bucket = savedIndex{Table: t.bucket, Name: name}.bucket()
	}
	t.indexes = append(t.indexes, x)
	return x
}

func (t *table) index(name Index) *index {
	for _, x := range t.indexes {
		if x.name == name {
			return x
		}
	}
	return nil
}

// dropIndexes forgets what some indexes hold. One that the store has must still hear of every write.
func (t *table) dropIndexes(drops func(*index) bool) {
	t.indexes = slices.DeleteFunc(t.indexes, func(x *index) bool {
		if !drops(x) {
			return false
		}
		x.ids.Clear()
		x.known.Clear()
		return !x.isSaved || x.isPrimary()
	})
}

// ageTables forgets the rows and indexes that have not been used since it last ran.
func (c *Cloud) ageTables() {
	clear(c.global)
	maps.DeleteFunc(c.tables, func(_ tableKey, t *table) bool {
		isInUse := slices.ContainsFunc(t.indexes, func(x *index) bool { return x.isUsed })
		t.dropIndexes(func(x *index) (isIdle bool) {
			isIdle, x.isUsed = !x.isUsed, false
			return isIdle
		})
		if t.listed && t.wasListed {
			t.wasListed = false
			return false
		}
		*t = table{scope: t.scope, bucket: t.bucket, indexes: t.indexes, rows: make(map[string]*Row, len(t.rows)), aged: t.rows}
		return len(t.aged) == 0 && !isInUse
	})
}

func (t *table) get(s *store.Store, id string) (*Row, error) {
	row, cached := t.rows[id]
	if cached || t.listed {
		return row, nil
	}
	if row, cached = t.aged[id]; cached {
		t.rows[id] = row
		return row, nil
	}
	write, err := s.Read(store.Key{Bucket: t.bucket, ID: id})
	if err == nil && !write.IsDelete() {
		row, err = store.Share[*Row](write)
	}
	if err == nil {
		t.rows[id] = row
	}
	return row, err
}

func (t *table) list(s *store.Store) ([]*Row, error) {
	if t.wasListed = true; t.listed {
		return t.ordered, nil
	}
	stored, err := s.ReadAll(t.bucket)
	if err != nil {
		return nil, err
	}
	for _, write := range stored {
		if _, cached := t.rows[write.Key.ID]; cached {
			continue
		}
		row, err := store.Share[*Row](write)
		if err != nil {
			return nil, err
		}
		t.rows[write.Key.ID] = row
	}
	for _, row := range t.rows {
		if row != nil {
			t.ordered = append(t.ordered, row)
		}
	}
	slices.SortFunc(t.ordered, older)
	t.listed, t.aged = true, nil
	return t.ordered, nil
}

func older(a, b *Row) int {
	if order := a.Created.Compare(b.Created); order != 0 {
		return order
	}
	return strings.Compare(a.ID, b.ID)
}

// undo puts a row's place in the cache back as it was.
type undo struct {
	table    *table
	id       string
	old      *Row
	wasKnown bool
}

func (t *table) undoOf(id string) undo {
	old, cached := t.rows[id]
	return undo{t, id, old, cached || t.listed}
}

func (u undo) apply() {
	if u.wasKnown {
		u.table.set(u.id, u.old, nil)
		return
	}
	// The store has the old row, if there is one, and a listing since then has hidden it.
	delete(u.table.rows, u.id)
	u.table.listed, u.table.ordered = false, nil
	u.table.dropIndexes(func(*index) bool { return true })
}

// set caches a row, or with nil its absence. It adds to writes those of the indexes.
func (t *table) set(id string, row *Row, writes []store.Write) []store.Write {
	if t.listed || len(t.indexes) > 0 {
		old := t.rows[id]
		for _, x := range t.indexes {
			writes = x.move(old, row, writes)
		}
		t.reorder(old, row)
	}
	if row == nil && t.listed {
		delete(t.rows, id)
	} else {
		t.rows[id] = row
	}
	return writes
}

func (t *table) reorder(old, row *Row) {
	if t.listed && old != nil {
		i, _ := slices.BinarySearchFunc(t.ordered, old, older)
		if row != nil && older(old, row) == 0 {
			t.ordered[i] = row
			return
		}
		t.ordered = slices.Delete(t.ordered, i, i+1)
	}
	if t.listed && row != nil {
		i, _ := slices.BinarySearchFunc(t.ordered, row, older)
		t.ordered = slices.Insert(t.ordered, i, row)
	}
}
