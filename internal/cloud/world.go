package cloud

import (
	"cmp"
	"iter"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/rule"
	"formwork/internal/store"
	"formwork/internal/value"
)

// world shows rules the table.
type world struct {
	tx     *Tx
	change *Change
}

func (tx *Tx) record(row Row) rule.Record {
	record := rule.Record{Scope: tx.Scope, Type: row.Type, ID: row.ID, Ref: row.Ref, Model: row.Model, State: rule.Live}
	switch {
	// What hooks have derived from an unknown property is made up.
	case row.Assumed || tx.cloud.vague[row.Type] && row.Model.HasUnknown():
		record.State = rule.Assumed
	case row.Deleting():
		record.State = rule.Deleting
	}
	return record
}

// Locate is the [Locator] of any type. Unless the type has its own, a resource goes by
// its identifier, its physical id, its name and its ARN.
func (tx *Tx) Locate(typeName, name string) (*Tx, string) {
	if locate := tx.cloud.hooks[typeName].Locate; locate != nil {
		return locate(tx, name)
	}
	arn, isARN := aws.ParseARN(name)
	if isARN {
		tx = tx.In(aws.Scope{Account: arn.Scope.Account, Region: cmp.Or(arn.Scope.Region, tx.Scope.Region)})
	}
	if tx.Type(typeName) == nil || name == "" || tx.Get(typeName, name).Exists() {
		return tx, name
	}
	return tx, cmp.Or(tx.Oldest(typeName, byName, name).ID, name)
}

func (w world) Find(scope aws.Scope, typeName, name string) rule.Record {
	there, id := w.tx.In(scope).Locate(typeName, name)
	if row := there.Get(typeName, id); row.Exists() {
		return there.record(row)
	}
	record := rule.Record{Scope: there.Scope, Type: typeName, ID: id, Ref: id}
	// A resource that a rehearsal could not name may have taken the name again.
	if there.Gone(typeName, id) && !w.tx.cloud.vague[typeName] {
		record.State = rule.Gone
	}
	return record
}

func (w world) Search(search rule.Search) (found iter.Seq[rule.Record], isComplete bool) {
	tx, named := w.tx.In(search.Scope), search.Naming
	isComplete = !tx.cloud.vague[search.Type]
	rows := slices.Values([]Row{})
	switch {
	case search.Like != "":
		rows = slices.Values(tx.Mentioning(search.Type, search.Property, search.Like))
	case named.Type == "":
		rows = tx.Scan(search.Type, ByAge, store.Range{})
	case named.ID == "":
	case len(search.Property) == 0:
		rows = tx.Scan(search.Type, byUse, Under(named.ID))
	default:
		known, names := tx.namesOf(named)
		rows = slices.Values(slices.DeleteFunc(tx.Mentioning(search.Type, search.Property, known...), func(row Row) bool {
			held := row.Model.Get(search.Property...)
			isComplete = isComplete && !held.Contains(rule.IsOpaque)
			return !names(held) && !slices.ContainsFunc(held.Items(), names)
		}))
	}
	return func(yield func(rule.Record) bool) {
		rows(func(row Row) bool { return yield(tx.record(row)) })
	}, isComplete
}

// namesOf returns what a resource is known to go by, and a test of whether a value stands for it.
func (tx *Tx) namesOf(named rule.Record) ([]string, func(value.Value) bool) {
	locate, known := tx.cloud.hooks[named.Type].Locate, []string{named.ID, named.Ref}
	if row := tx.Get(named.Type, named.ID); tx.Type(named.Type) != nil && row.Exists() {
		known = append(known, tx.names(row)...)
	}
	return known, func(v value.Value) bool {
		if v.Text() == "" || locate == nil {
			return v.Text() != "" && slices.Contains(known, v.Text())
		}
		there, id := locate(tx, v.Text())
		return id == named.ID && there.Scope == tx.Scope
	}
}

func (w world) Fact(of rule.Record, name rule.Fact) value.Value {
	if tell := w.tx.cloud.hooks[of.Type].ChangeFacts[name]; tell != nil && of.Type == w.change.Type && of.ID == w.change.ID {
		return tell(w.tx, w.change)
	}
	tx := w.tx.In(of.Scope)
	row := tx.Get(of.Type, of.ID)
	if tell := tx.cloud.hooks[of.Type].Facts[name]; tell != nil && row.Exists() {
		return tell(tx, row)
	}
	return value.Unknown("the local cloud cannot tell")
}

func (w world) IsComplete(typeName string) bool { return !w.tx.cloud.vague[typeName] }

func (w world) Policy(scope aws.Scope, arn string) value.Value {
	return w.tx.cloud.config.Policy(w.tx.In(scope), arn)
}
