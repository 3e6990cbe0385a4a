package dynamodb

import (
	"cmp"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/aws/item"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	definitions  = "AttributeDefinitions"
	indexUpdates = "GlobalSecondaryIndexUpdates"
)

// tableHandler serves a call about one table.
type tableHandler func(t *table, in value.Value) (value.Value, error)

// serveTable registers a call about the table that its TableName or ResourceArn names.
func (s *Service) serveTable(api *wire.Service, operation string, handler tableHandler, options ...wire.Option) {
	s.serve(api, operation, func(ts *tables, in value.Value) (value.Value, error) {
		name := in.Get("TableName").Or(in.Get("ResourceArn")).Text()
		tx, row, err := locate(ts.tx, name)
		if err = cmp.Or(checkTableName(name), err); err != nil {
			return value.Value{}, err
		}
		t, err := s.open(tx, row)
		if err != nil {
			return value.Value{}, err
		}
		return handler(t, in)
	}, options...)
}

func (s *Service) serveTables(api *wire.Service) {
	s.serve(api, "CreateTable", func(ts *tables, in value.Value) (value.Value, error) {
		row, err := ts.tx.Create(tableType, apply(value.Map(), in))
		if err != nil {
			return value.Value{}, err
		}
		return s.describeChanged(ts.tx, row, schema{}, "CREATING")
	}, wire.Refusing("GlobalTableSettingsReplicationMode", "GlobalTableSourceArn"))
	s.serveTable(api, "UpdateTable", s.updateTable, wire.Accepting("TableName", definitions, "BillingMode", throughput, "OnDemandThroughput",
		"WarmThroughput", indexUpdates, "DeletionProtectionEnabled", streamSetting, "SSESpecification", "TableClass"))
	s.serveTable(api, "DescribeTable", func(t *table, _ value.Value) (value.Value, error) {
		return toolkit.One("Table", t.describe("ACTIVE")), nil
	})
	s.serveTable(api, "DeleteTable", func(t *table, _ value.Value) (value.Value, error) {
		return toolkit.One("TableDescription", t.describe("DELETING")), t.tx.Delete(t.row.Type, t.row.ID)
	})
	cloud.Handle(s.cloud, api, "ListTables", listTables)
}

// describeChanged returns a table that this transaction has made or updated, whose new indexes the store does not know of yet.
func (s *Service) describeChanged(tx *cloud.Tx, row cloud.Row, old schema, status string) (value.Value, error) {
	t, err := s.open(tx, row)
	for _, x := range t.secondary {
		if old.named(x.name) == nil {
			t.stateOf(x).IsFilling = true
		}
	}
	return toolkit.One("TableDescription", t.describe(status)), err
}

func listTables(tx *cloud.Tx, in struct {
	ExclusiveStartTableName string
	Limit                   int
},
) (value.Value, error) {
	rows, next, err := toolkit.Query{Type: tableType, Also: globalType}.Page(tx, toolkit.Token(in.ExclusiveStartTableName), cmp.Or(in.Limit, 100))
	out := toolkit.One("TableNames", toolkit.Each(rows, func(row cloud.Row) value.Value { return value.String(row.ID) }))
	if next != "" {
		out = out.With("LastEvaluatedTableName", value.String(rows[len(rows)-1].ID))
	}
	return out, err
}

// apply lays a call's members over a table's properties.
func apply(model, in value.Value) value.Value {
	encryption := toolkit.Move(toolkit.Path{"SSESpecification", "Enabled"}, toolkit.Path{"SSESpecification", "SSEEnabled"})
	model = model.Merge(encryption.ToSchema(in))
	if in.Has("ResourcePolicy") {
		model = model.With("ResourcePolicy", toolkit.One("PolicyDocument", aws.Document(in.Get("ResourcePolicy"))))
	}
	if stream := in.Get(streamSetting); stream.Get("StreamEnabled").IsTrue() {
		model = model.With(streamSetting, stream.Without("StreamEnabled"))
	} else if !stream.IsAbsent() {
		model = model.Without(streamSetting)
	}
	return model
}

func (s *Service) updateTable(t *table, in value.Value) (value.Value, error) {
	model := t.row.Model
	switch stream := in.Get(streamSetting); {
	case in.Without("TableName", definitions).Len() == 0:
		return value.Value{}, item.Invalid("At least one of ProvisionedThroughput, BillingMode, UpdateStreamEnabled, " +
			"GlobalSecondaryIndexUpdates or SSESpecification or ReplicaUpdates is required")
	case stream.Get("StreamEnabled").IsTrue() && model.Has(streamSetting):
		return value.Value{}, item.Invalidf("Table already has an enabled stream: TableName: %s", t.row.ID)
	case !stream.IsAbsent() && !stream.Get("StreamEnabled").IsTrue() && !model.Has(streamSetting):
		return value.Value{}, item.Invalidf("Table has no stream to disable: TableName: %s", t.row.ID)
	}
	if isOnDemand(in) {
		withoutCapacity := func(owner value.Value) value.Value { return owner.Without(throughput) }
		model = withoutCapacity(model).With(globalIndexes, model.Get(globalIndexes).MapChildren(withoutCapacity))
	}
	if protection := in.Get("DeletionProtectionEnabled"); !protection.IsAbsent() {
		model = t.withRegional("DeletionProtectionEnabled", protection, model)
	}
	model, err := changeIndexes(apply(model, in.Without("TableName", definitions, indexUpdates, "DeletionProtectionEnabled")), in)
	if err != nil {
		return value.Value{}, err
	}
	row, err := t.tx.Update(t.row, model)
	if err != nil {
		return value.Value{}, err
	}
	return s.describeChanged(t.tx, row, t.schema, "UPDATING")
}

func changeIndexes(model, in value.Value) (value.Value, error) {
	if in.Get(indexUpdates).Len() == 0 {
		return model, nil
	}
	indexes := slices.Clone(model.Get(globalIndexes).Items())
	for _, update := range in.Get(indexUpdates).Items() {
		for _, entry := range update.Entries() {
			name := entry.Value.Get("IndexName").Text()
			switch i := slices.IndexFunc(indexes, func(x value.Value) bool { return x.Get("IndexName").Text() == name }); {
			case entry.Key == "Create" && i >= 0:
				return model, item.Invalid("Attempting to create an index which already exists")
			case entry.Key == "Create":
				indexes = append(indexes, entry.Value)
			case i < 0:
				return model, indexNotFound(name)
			case entry.Key == "Delete":
				indexes = slices.Delete(indexes, i, i+1)
			default:
				indexes[i] = indexes[i].Merge(entry.Value)
			}
		}
	}
	model = model.With(globalIndexes, toolkit.NonEmpty(value.List(indexes...)))
	return model.With(definitions, keyDefinitions(model, in.Get(definitions))), nil
}

// keyDefinitions returns the definitions of just the attributes in a table's keys, from its own and from some more.
func keyDefinitions(model, more value.Value) value.Value {
	undefined := toolkit.Pluck(value.List(model, model.Get(globalIndexes), model.Get(localIndexes)), "KeySchema", "AttributeName")
	var kept []value.Value
	for _, definition := range slices.Concat(model.Get(definitions).Items(), more.Items()) {
		if name := definition.Get("AttributeName").Text(); slices.Contains(undefined, name) {
			kept, undefined = append(kept, definition), slices.DeleteFunc(undefined, func(other string) bool { return other == name })
		}
	}
	return value.List(kept...)
}
