package dynamodb

import (
	"cmp"
	"path"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud/service/kms"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func (t *table) describe(status string) value.Value {
	model, arn, own := regional(t.row), t.row.Text("Arn"), *t.stateOf(t.primary)
	describeIndex := func(definition value.Value) value.Value {
		name := definition.Get("IndexName").Text()
		s, indexStatus, isFilling := *t.stateOf(t.named(name)), "ACTIVE", value.Value{}
		if s.IsFilling {
			indexStatus, isFilling = "CREATING", value.Bool(status != "CREATING")
		}
		return definition.Merge(describeCapacity(definition, isOnDemand(model))).Merge(value.Map(
			toolkit.Pair("IndexArn", arn+"/index/"+name), toolkit.Pair("IndexStatus", indexStatus), value.Pair("Backfilling", isFilling),
			value.Pair("ItemCount", value.Int(s.Items)), value.Pair("IndexSizeBytes", value.Int(s.Bytes))))
	}
	shown := toolkit.Pick(model, definitions, "KeySchema", "OnDemandThroughput").Merge(describeCapacity(model, isOnDemand(model))).Merge(value.Map(
		toolkit.Pair("TableName", t.row.ID), toolkit.Pair("TableArn", arn), toolkit.Pair("TableId", t.row.Seed), toolkit.Pair("TableStatus", status),
		value.Pair("CreationDateTime", wire.Time(t.row.Created)),
		value.Pair("ItemCount", value.Int(own.Items)), value.Pair("TableSizeBytes", value.Int(own.Bytes)),
		value.Pair("DeletionProtectionEnabled", value.Bool(model.Get("DeletionProtectionEnabled").IsTrue())),
		value.Pair("TableClassSummary", toolkit.NonEmpty(toolkit.Pick(model, "TableClass"))),
		value.Pair("SSEDescription", t.describeEncryption()),
		value.Pair(globalIndexes, toolkit.NonEmpty(model.Get(globalIndexes).MapChildren(describeIndex))),
		value.Pair(localIndexes, toolkit.NonEmpty(model.Get(localIndexes).MapChildren(describeIndex)))))
	if isOnDemand(model) {
		shown = shown.With("BillingModeSummary", toolkit.Pick(model, "BillingMode").With("LastUpdateToPayPerRequestDateTime", wire.Time(t.row.Created)))
	}
	if stream := streamOf(t.row); stream.arn != "" {
		shown = shown.Merge(value.Map(toolkit.Pair("LatestStreamArn", stream.arn), toolkit.Pair("LatestStreamLabel", path.Base(stream.arn)),
			value.Pair(streamSetting, value.Map(value.Pair("StreamEnabled", value.Bool(true)), toolkit.Pair("StreamViewType", stream.view)))))
	}
	return shown
}

// describeCapacity returns the provisioned and the warm throughput of a table or a global index.
func describeCapacity(owner value.Value, isOnDemand bool) value.Value {
	const warmReads, warmWrites = 12000, 4000 // of a new table on demand
	units := func(kind string) int {
		settings := owner.Get(kind + "ProvisionedThroughputSettings") // a global table's
		return cmp.Or(owner.Get(throughput, kind+"CapacityUnits").IntOr(0), settings.Get(kind+"CapacityUnits").IntOr(0),
			settings.Get(kind+"CapacityAutoScalingSettings", "MinCapacity").IntOr(0))
	}
	reads, writes := units("Read"), units("Write")
	provisioned := value.Map(value.Pair("ReadCapacityUnits", value.Int(reads)), value.Pair("WriteCapacityUnits", value.Int(writes)),
		value.Pair("NumberOfDecreasesToday", value.Int(0)))
	if isOnDemand {
		reads, writes = warmReads, warmWrites
	}
	warm := value.Map(value.Pair("ReadUnitsPerSecond", value.Int(reads)), value.Pair("WriteUnitsPerSecond", value.Int(writes)), toolkit.Pair("Status", "ACTIVE"))
	return value.Map(value.Pair(throughput, provisioned), value.Pair("WarmThroughput", warm.Merge(owner.Get("WarmThroughput").Or(value.Map()))))
}

func (t *table) describeEncryption() value.Value {
	if !t.row.Model.Get("SSESpecification", "SSEEnabled").IsTrue() {
		return value.Value{}
	}
	key := cmp.Or(regional(t.row).Get("SSESpecification", "KMSMasterKeyId").Text(), "alias/aws/dynamodb")
	return value.Map(toolkit.Pair("Status", "ENABLED"), toolkit.Pair("SSEType", "KMS"), toolkit.Pair("KMSMasterKeyArn", kms.KeyARN(t.tx, key)))
}
