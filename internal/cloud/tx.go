package cloud

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/provider"
	"formwork/internal/rule"
	"formwork/internal/store"
	"formwork/internal/value"
)

// Tx is a transaction, seen from one scope. Its reads return no errors: if the
// store fails, so does the whole transaction.
type Tx struct {
	Scope aws.Scope
	cloud *Cloud
	log   *log
	rng   *rng
	// isSeed says that AWS itself is making what an account starts with, which no rule judges.
	isSeed  bool
	lineage aws.Lineage
}

type log struct {
	writes      []store.Write
	undo        []undo
	assumptions []string
	warnings    []rule.Violation
	notices     []pendingNotice
	broken      error
	// request is the stack's, if the transaction serves one.
	request provider.Request
	// forecast is set if the transaction will be undone.
	forecast *Forecast
	// A transaction asks for the same table again and again.
	lastKey   tableKey
	lastTable *table
}

func (l *log) reset() {
	*l = log{writes: slices.Delete(l.writes, 0, len(l.writes)), undo: slices.Delete(l.undo, 0, len(l.undo))}
}

// An rng without a seed is truly random.
type rng struct {
	seed  string
	draws int
}

// Kinds of row that the cloud keeps for itself.
const (
	seededKind = "seeded"
	goneSuffix = "/gone"
)

// In returns the same transaction, seen from another scope.
func (tx *Tx) In(scope aws.Scope) *Tx {
	return &Tx{scope, tx.cloud, tx.log, tx.rng, tx.isSeed, tx.lineage}
}

// Try runs work, and undoes what it did unless it returns nil.
func (tx *Tx) Try(work func() error) error {
	l := tx.log
	writes, undo, assumptions, warnings, kept := len(l.writes), len(l.undo), len(l.assumptions), len(l.warnings), false
	defer func() {
		if kept {
			return
		}
		for _, step := range slices.Backward(l.undo[undo:]) {
			step.apply()
		}
		l.writes, l.undo, l.assumptions, l.warnings = l.writes[:writes], l.undo[:undo], l.assumptions[:assumptions], l.warnings[:warnings]
		l.lastTable = nil // its seed may have been undone
	}()
	err := work()
	err = cmp.Or(l.broken, err)
	kept = err == nil
	return err
}

// Now returns the real time, later at each call.
func (tx *Tx) Now() time.Time {
	c, now := tx.cloud, time.Now().UTC().Truncate(time.Microsecond)
	if !now.After(c.clock) {
		now = c.clock.Add(time.Microsecond)
	}
	c.clock = now
	return now
}

// Random fills a format such as "snap-${hex:17}"; see [catalog.Random].
func (tx *Tx) Random(format string) string {
	if tx.rng.draws++; tx.rng.seed == "" {
		tx.rng.seed = rand.Text()
	}
	return catalog.Random(format, tx.rng.seed+"#"+strconv.Itoa(tx.rng.draws))
}

// Type returns a type that the caller knows to be in the catalog, or else nil.
func (tx *Tx) Type(name string) *catalog.Type {
	if c := tx.cloud; c.lastType == nil || c.lastType.Name != name {
		c.lastType, _ = c.config.Catalog.Type(name)
	}
	return tx.cloud.lastType
}

func (tx *Tx) table(typeName string) *table {
	key, l := tableKey{tx.Scope, typeName}, tx.log
	if l.lastTable == nil || l.lastKey != key {
		if s := tx.cloud.seeds[typeName]; s != nil {
			tx.runSeed(s)
		}
		l.lastKey, l.lastTable = key, tx.cloud.table(tx.Scope, typeName)
	}
	return l.lastTable
}

func (tx *Tx) runSeed(s *seed) {
	home := tx.Scope
	if catalog.IsGlobal(s.name) {
		home.Region = ""
	}
	if marks := tx.In(home); !marks.Get(seededKind, s.name).Exists() {
		marks.Put(Row{Type: seededKind, ID: s.name})
		if err := s.fill(&Tx{tx.Scope, tx.cloud, tx.log, &rng{seed: home.Account + home.Region + s.name}, true, nil}); err != nil {
			tx.fail(fmt.Errorf("setting up %s for a new account: %s", s.name, err.Error()))
		}
	}
}

func (tx *Tx) fail(err error) { tx.log.broken = cmp.Or(tx.log.broken, err) }

// Get returns a row, or the zero Row.
func (tx *Tx) Get(typeName, id string) Row {
	t := tx.table(typeName)
	if id != "" {
		tx.traceRead(t, id, nil, store.Range{})
	}
	row, err := t.get(tx.cloud.store, id)
	if tx.fail(err); row == nil {
		return Row{}
	}
	return *row
}

// Put writes a row as it is, without any rule, and returns it with its times.
func (tx *Tx) Put(row Row) Row {
	if row.Modified = tx.Now(); row.Created.IsZero() {
		row.Created, row.Region, row.Ref = row.Modified, tx.Scope.Region, cmp.Or(row.Ref, row.ID)
	}
	tx.write(row.Type, row.ID, &row)
	return row
}

// Remove erases a row without any rule, and without a trace. See also [Tx.Bury].
func (tx *Tx) Remove(typeName, id string) { tx.write(typeName, id, nil) }

// Bury erases a row without any rule, and remembers that it is gone.
func (tx *Tx) Bury(row Row) {
	tx.Remove(row.Type, row.ID)
	tx.write(row.Type+goneSuffix, row.ID, &Row{Type: row.Type, ID: row.ID, Created: tx.Now(), Step: Step{Token: row.Step.Token}})
}

func (tx *Tx) write(typeName, id string, row *Row) {
	t := tx.table(typeName)
	if tx.traceWrite(t, typeName, id, row); len(t.indexes) > 0 {
		tx.Get(typeName, id) // they need to know where the row stood
	}
	tx.log.undo = append(tx.log.undo, t.undoOf(id))
	tx.log.writes = t.set(id, row, tx.log.writes)
	if key := (store.Key{Bucket: t.bucket, ID: id}); row == nil {
		tx.Append(store.Delete(key))
	} else {
		tx.Append(store.Put(key, row))
	}
}

// Append adds a service's own records to the transaction. Reads see them once it has ended.
func (tx *Tx) Append(writes ...store.Write) { tx.log.writes = append(tx.log.writes, writes...) }

// Gone reports whether a resource is known to have been deleted, rather than never seen.
func (tx *Tx) Gone(typeName, id string) bool {
	return !tx.Get(typeName, id).Exists() && tx.Get(typeName+goneSuffix, id).Exists()
}

// Find returns a row, or the type's refusal for a missing one.
func (tx *Tx) Find(typeName, id string) (Row, error) {
	if row := tx.Get(typeName, id); row.Exists() {
		return row, nil
	}
	return Row{}, tx.Missing(typeName, id)
}

// Need is Find for a resource that another refers to. One that was never seen is
// assumed to exist, and becomes a row; only one that is gone is refused.
func (tx *Tx) Need(typeName, id string) (Row, error) {
	row := tx.Get(typeName, id)
	if !row.Exists() {
		if id == "" || tx.Gone(typeName, id) {
			return Row{}, tx.Missing(typeName, id)
		}
		row = Row{Type: typeName, ID: id, Model: value.Map(), Assumed: true}
		if t := tx.Type(typeName); t != nil && len(t.PrimaryIdentifier) == 1 {
			row.Set(t.PrimaryIdentifier[0], id)
		}
		if assume := tx.cloud.hooks[typeName].Assume; assume != nil {
			assume(tx, &row)
		}
		row = tx.Put(row)
	}
	if row.Assumed {
		tx.Assuming("The %s %s is assumed to exist.", strings.TrimPrefix(typeName, "AWS::"), id)
	}
	return row, nil
}

// Assume is Need for a hook, by any name that [Tx.Locate] knows. It returns the zero Row for
// a resource that is gone, which is for a rule to refuse.
func (tx *Tx) Assume(typeName, name string) Row {
	there, id := tx.Locate(typeName, name)
	row, _ := there.Need(typeName, id)
	return row
}

// Assuming records, in a sentence, something that was taken on trust.
func (tx *Tx) Assuming(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(tx.log.assumptions, sentence) {
		tx.log.assumptions = append(tx.log.assumptions, sentence)
	}
}

// View returns a row's model as it is now, with what its hooks derive from other rows.
func (tx *Tx) View(row Row) value.Value {
	if view := tx.cloud.hooks[row.Type].View; view != nil {
		return view(tx, row)
	}
	return row.Model
}

// ARN returns the ARN of a row whose type is in the catalog.
func (tx *Tx) ARN(row Row) string { return tx.Type(row.Type).ARN(row.Model, tx.birth(row)) }

func (tx *Tx) birth(row Row) catalog.Birth {
	scope := aws.Scope{Account: tx.Scope.Account, Region: cmp.Or(row.Region, tx.Scope.Region)}
	return catalog.Birth{Scope: scope, Token: row.Seed, Time: row.Created}
}
