package dynamodb

import (
	"cmp"
	"path"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

type onTable struct{ TableName string }

// find takes a table's name or its ARN.
func (in onTable) find(tx *cloud.Tx) (cloud.Row, error) {
	if global := tx.Get(globalType, path.Base(in.TableName)); global.Exists() {
		return global, nil
	}
	return tx.Find(tableType, path.Base(in.TableName))
}

// API returns the served operations.
func API(c *cloud.Cloud) *wire.Service {
	api := toolkit.NewService("dynamodb")
	cloud.Handle(c, api, "CreateTable", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		table, err := tx.Create(tableType, apply(value.Map(), in))
		return describe(table, "ACTIVE"), err
	}, wire.Refusing("GlobalTableSettingsReplicationMode", "GlobalTableSourceArn", "ResourcePolicy"))
	cloud.Handle(c, api, "UpdateTable", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		table, err := onTable{in.Get("TableName").Text()}.find(tx)
		if err == nil {
			table, err = tx.Update(table, apply(table.Model, in.Without("TableName")))
		}
		return describe(table, "ACTIVE"), err
	}, wire.Accepting("TableName", "BillingMode", throughput, "DeletionProtectionEnabled", "StreamSpecification", "TableClass"))
	cloud.Handle(c, api, "DescribeTable", func(tx *cloud.Tx, in onTable) (value.Value, error) {
		table, err := in.find(tx)
		return describe(table, "ACTIVE"), err
	})
	cloud.Handle(c, api, "DeleteTable", func(tx *cloud.Tx, in onTable) (value.Value, error) {
		table, err := in.find(tx)
		return describe(table, "DELETING"), cmp.Or(err, tx.Delete(cmp.Or(table.Type, tableType), table.ID))
	})
	cloud.Handle(c, api, "ListTables", func(tx *cloud.Tx, in struct {
		ExclusiveStartTableName string
		Limit                   int
	},
	) (value.Value, error) {
		tables, next, err := toolkit.Query{Type: tableType, Also: globalType}.Page(tx, toolkit.Token(in.ExclusiveStartTableName), cmp.Or(in.Limit, 100))
		out := toolkit.One("TableNames", toolkit.Each(tables, func(table cloud.Row) value.Value { return value.String(table.ID) }))
		if next != "" {
			out = out.With("LastEvaluatedTableName", value.String(tables[len(tables)-1].ID))
		}
		return out, err
	})
	return api
}

// apply lays a call's members over a table's properties.
func apply(table, in value.Value) value.Value {
	encryption := toolkit.Move(toolkit.Path{"SSESpecification", "Enabled"}, toolkit.Path{"SSESpecification", "SSEEnabled"})
	table = table.Merge(encryption.ToSchema(in))
	if isOnDemand(in) && !in.Has(throughput) {
		table = table.Without(throughput)
	}
	if stream := in.Get("StreamSpecification"); stream.Get("StreamEnabled").IsTrue() {
		table = table.With("StreamSpecification", stream.Without("StreamEnabled"))
	} else if !stream.IsAbsent() {
		table = table.Without("StreamSpecification")
	}
	return table
}

// describe returns a table under both of the names that answers have for it.
func describe(table cloud.Row, status string) value.Value {
	zero := value.Int(0)
	capacity := value.Map(value.Pair("ReadCapacityUnits", zero), value.Pair("WriteCapacityUnits", zero))
	complete := func(index value.Value) value.Value {
		return index.Merge(value.Map(toolkit.Pair("IndexStatus", status), value.Pair("ItemCount", zero),
			toolkit.Pair("IndexArn", table.Text("Arn")+"/index/"+index.Get("IndexName").Text())))
	}
	shown := value.Map(value.Pair(throughput, capacity), value.Pair("DeletionProtectionEnabled", value.Bool(false))).
		Merge(table.Model.Without("Replicas")).Merge(value.Map(
		toolkit.Pair("TableArn", table.Text("Arn")), toolkit.Pair("TableId", table.Seed), toolkit.Pair("TableStatus", status),
		value.Pair("CreationDateTime", wire.Time(table.Created)), value.Pair("ItemCount", zero), value.Pair("TableSizeBytes", zero),
		value.Pair("BillingModeSummary", toolkit.NonEmpty(toolkit.Pick(table.Model, "BillingMode"))),
		value.Pair("TableClassSummary", toolkit.NonEmpty(toolkit.Pick(table.Model, "TableClass"))),
		value.Pair(globalIndexes, table.Model.Get(globalIndexes).MapChildren(complete)),
		value.Pair(localIndexes, table.Model.Get(localIndexes).MapChildren(complete)),
		toolkit.Pair("LatestStreamArn", table.Text("StreamArn")),
	))
	if shown.Has("StreamSpecification") {
		shown = shown.WithPath([]string{"StreamSpecification", "StreamEnabled"}, value.Bool(true))
	}
	return value.Map(value.Pair("Table", shown), value.Pair("TableDescription", shown))
}
