// Package kinesis lets clients read the settings of the local cloud's data streams. They take no records.
package kinesis

import (
	"fmt"
	"math/big"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	streamType   = "AWS::Kinesis::Stream"
	consumerType = "AWS::Kinesis::StreamConsumer"

	// onDemandShards is how many a stream without a ShardCount starts with. No more than mostShards are listed.
	onDemandShards = 4
	mostShards     = 10_000
)

// API returns the served operations.
func API(c *cloud.Cloud) *wire.Service {
	a := toolkit.API{Cloud: c, Service: toolkit.NewService("kinesis")}
	naming := []string{"StreamName", "StreamARN"}
	a.Get("DescribeStream", naming, findStream, "StreamDescription", func(tx *cloud.Tx, row cloud.Row) value.Value {
		return showStream(tx, row).With("Shards", showShards(tx, row)).With("HasMoreShards", value.Bool(false))
	})
	a.Get("DescribeStreamSummary", naming, findStream, "StreamDescriptionSummary", func(tx *cloud.Tx, row cloud.Row) value.Value {
		return showStream(tx, row).With("ConsumerCount", value.Int(len(consumersOf(tx, row))))
	})
	a.Get("ListShards", naming, findStream, "Shards", showShards)
	a.Get("ListTagsForStream", naming, findStream, "", func(tx *cloud.Tx, row cloud.Row) value.Value {
		return value.Map(value.Pair("Tags", toolkit.Tags(tx, row)), value.Pair("HasMoreTags", value.Bool(false)))
	})
	a.Serve("ListStreams", []string{"Limit", "NextToken"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		rows, next, err := toolkit.Query{Type: streamType}.Page(tx, in.Get("NextToken").Text(), in.Get("Limit").IntOr(100))
		return value.Map(value.Pair("StreamNames", value.Strings(toolkit.Refs(rows)...)), value.Pair("HasMoreStreams", value.Bool(next != "")), toolkit.Pair("NextToken", next),
			value.Pair("StreamSummaries", toolkit.Each(rows, func(row cloud.Row) value.Value { return showStream(tx, row) }))), err
	})
	a.Get("DescribeStreamConsumer", []string{"ConsumerARN", "StreamARN", "ConsumerName"}, findConsumer, "ConsumerDescription",
		func(_ *cloud.Tx, row cloud.Row) value.Value { return showConsumer(row) })
	a.Get("ListStreamConsumers", []string{"StreamARN"}, findStream, "Consumers", func(tx *cloud.Tx, row cloud.Row) value.Value {
		return toolkit.Each(consumersOf(tx, row), showConsumer)
	})
	return a.Service
}

func missing(tx *cloud.Tx, kind string) func(string) error {
	return toolkit.Missing("ResourceNotFoundException", kind+" %s under account "+tx.Scope.Account+" not found.")
}

func findStream(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
	return toolkit.Named(streamType, "StreamName", missing(tx, "Stream"))(tx, in.With("StreamName", in.Get("StreamName").Or(in.Get("StreamARN"))))
}

func findConsumer(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
	for _, row := range tx.Having(consumerType, "StreamARN", in.Get("StreamARN").Text()) {
		if row.Text("ConsumerName") == in.Get("ConsumerName").Text() {
			return row, nil
		}
	}
	return toolkit.Named(consumerType, "ConsumerARN", missing(tx, "Consumer"))(tx, in)
}

func consumersOf(tx *cloud.Tx, stream cloud.Row) []cloud.Row {
	return tx.Having(consumerType, "StreamARN", tx.ARN(stream))
}

func showConsumer(row cloud.Row) value.Value {
	return row.Model.With("ConsumerStatus", value.String("ACTIVE")).With("ConsumerCreationTimestamp", wire.Time(row.Created))
}

func shardCount(stream cloud.Row) int {
	if stream.Text("StreamModeDetails", "StreamMode") == "ON_DEMAND" {
		return onDemandShards
	}
	return stream.Model.Get("ShardCount").IntOr(1)
}

func showStream(tx *cloud.Tx, row cloud.Row) value.Value {
	monitoring := toolkit.One("ShardLevelMetrics", row.Model.Get("DesiredShardLevelMetrics").Or(value.List()))
	return toolkit.Defaults(`{"RetentionPeriodHours": 24, "EncryptionType": "NONE", "StreamModeDetails": {"StreamMode": "PROVISIONED"}}`, row.Model).
		Merge(row.Model.Get("StreamEncryption")).Merge(value.Map(
		toolkit.Pair("StreamName", row.ID), toolkit.Pair("StreamARN", tx.ARN(row)), toolkit.Pair("StreamStatus", "ACTIVE"),
		value.Pair("StreamCreationTimestamp", wire.Time(row.Created)), value.Pair("EnhancedMonitoring", value.List(monitoring)),
		value.Pair("OpenShardCount", value.Int(shardCount(row)))))
}

// showShards divides the 128-bit hash keys evenly.
func showShards(_ *cloud.Tx, stream cloud.Row) value.Value {
	count := shardCount(stream)
	bound := func(shard, offset int) string {
		n := new(big.Int).Lsh(big.NewInt(int64(shard)), 128)
		return n.Div(n, big.NewInt(int64(count))).Add(n, big.NewInt(int64(offset))).String()
	}
	var shards []value.Value
	for i := range min(count, mostShards) {
		shards = append(shards, value.Map(toolkit.Pair("ShardId", fmt.Sprintf("shardId-%012d", i)),
			value.Pair("HashKeyRange", value.Map(toolkit.Pair("StartingHashKey", bound(i, 0)), toolkit.Pair("EndingHashKey", bound(i+1, -1)))),
			value.Pair("SequenceNumberRange", value.Map(toolkit.Pair("StartingSequenceNumber", fmt.Sprintf("49%018d%036d", stream.Created.UnixMicro(), i))))))
	}
	return value.List(shards...)
}
