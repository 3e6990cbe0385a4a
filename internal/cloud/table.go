package cloud

import (
	"slices"
	"strings"
	"time"

	"formwork/internal/catalog"
	"formwork/internal/provider"
	"formwork/internal/store"
	"formwork/internal/value"
)

// Row is a resource.
type Row struct {
	Type string `json:"type"`
	// ID is the primary identifier, and Ref the physical id.
	ID  string `json:"id"`
	Ref string `json:"ref,omitempty"`
	// Model holds the properties, read-only and write-only ones too.
	Model value.Value `json:"model,omitzero"`
	// Notes are for the row's service alone.
	Notes value.Value `json:"notes,omitzero"`
	// Uses are the ids of the networks, images and so on that the properties name.
	Uses []string `json:"uses,omitempty"`
	// Region is where the resource was made, which matters if its type is global.
	Region   string    `json:"region,omitempty"`
	Created  time.Time `json:"created"`
	Modified time.Time `json:"modified"`
	// Assumed marks a resource that was never made here, only named.
	Assumed bool `json:"assumed,omitempty"`
	// Seed is the token that its generated values follow from.
	Seed string `json:"seed,omitempty"`
	// Step is the provider's last request for the resource.
	Step Step `json:"step,omitzero"`
}

// Step is how far a request has come. It makes a repeated call harmless.
type Step struct {
	Token string `json:"token"`
	// Action is "" once the request has finished.
	Action provider.Action `json:"action,omitempty"`
	// Unsettled are the properties that an update changed, until it has succeeded.
	Unsettled []string `json:"unsettled,omitempty"`

	Polls    int               `json:"polls,omitempty"`
	Takes    time.Duration     `json:"takes,omitempty"`
	Await    *provider.Signals `json:"await,omitempty"`
	Machines []string          `json:"machines,omitempty"`
}

// Exists reports whether r is a row and not the zero value.
func (r Row) Exists() bool { return r.Type != "" }

// Text returns the text at a path in the model.
func (r Row) Text(keys ...string) string { return r.Model.Get(keys...).Text() }

// Set gives a top-level property a text.
func (r *Row) Set(key, text string) { r.Model = r.Model.With(key, value.String(text)) }

// Deleting reports whether the resource's deletion has begun.
func (r Row) Deleting() bool { return r.Step.Action == provider.Delete }

type tableKey struct {
	scope    provider.Scope
	typeName string
}

// table caches the rows of one type in one scope.
type table struct {
	bucket  string
	rows    map[string]*Row // nil for a row known not to exist
	listed  bool            // rows is complete, and ordered is kept
	ordered []*Row          // oldest first
}

func (c *Cloud) table(scope provider.Scope, typeName string) *table {
	key := tableKey{scope, typeName}
	if t := c.tables[key]; t != nil {
		return t
	}
	t := &table{bucket: "cloud/" + scope.Account + "/" + scope.Region + "/" + typeName, rows: map[string]*Row{}}
	if scope.Region != "" && catalog.IsGlobal(typeName) {
		t = c.table(provider.Scope{Account: scope.Account}, typeName)
	}
	c.tables[key] = t
	return t
}

func (t *table) get(s *store.Store, id string) (*Row, error) {
	row, cached := t.rows[id]
	if cached || t.listed {
		return row, nil
	}
	row, _, err := store.Get[*Row](s, store.Key{Bucket: t.bucket, ID: id})
	if err == nil {
		t.rows[id] = row
	}
	return row, err
}

func (t *table) list(s *store.Store) ([]*Row, error) {
	if t.listed {
		return t.ordered, nil
	}
	stored, err := store.List[*Row](s, t.bucket)
	if err != nil {
		return nil, err
	}
	for _, row := range stored {
		if _, cached := t.rows[row.ID]; !cached {
			t.rows[row.ID] = row
		}
	}
	for _, row := range t.rows {
		if row != nil {
			t.ordered = append(t.ordered, row)
		}
	}
	slices.SortFunc(t.ordered, older)
	t.listed = true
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
		u.table.set(u.id, u.old)
		return
	}
	// The store has the old row, if there is one, and a listing since then has hidden it.
	delete(u.table.rows, u.id)
	u.table.listed, u.table.ordered = false, nil
}

// set caches a row, or with nil its absence.
func (t *table) set(id string, row *Row) {
	if !t.listed {
		t.rows[id] = row
		return
	}
	old := t.rows[id]
	t.rows[id] = row
	if old != nil {
		i, _ := slices.BinarySearchFunc(t.ordered, old, older)
		t.ordered = slices.Delete(t.ordered, i, i+1)
	}
	if row == nil {
		delete(t.rows, id)
		return
	}
	i, _ := slices.BinarySearchFunc(t.ordered, row, older)
	t.ordered = slices.Insert(t.ordered, i, row)
}
