// Package firehose lets clients read the settings of the local cloud's delivery streams. They take no records.
package firehose

import (
	"cmp"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const streamType = "AWS::KinesisFirehose::DeliveryStream"

// API returns the served operations.
func API(c *cloud.Cloud) *wire.Service {
	a := toolkit.API{Cloud: c, Service: toolkit.NewService("firehose")}
	find := func(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
		return toolkit.Named(streamType, "DeliveryStreamName", toolkit.Missing("ResourceNotFoundException", "Firehose %s under account "+tx.Scope.Account+" not found."))(tx, in)
	}
	a.Get("DescribeDeliveryStream", []string{"DeliveryStreamName"}, find, "DeliveryStreamDescription", showStream)
	a.Get("ListTagsForDeliveryStream", []string{"DeliveryStreamName"}, find, "", func(tx *cloud.Tx, row cloud.Row) value.Value {
		return value.Map(value.Pair("Tags", toolkit.Tags(tx, row)), value.Pair("HasMoreTags", value.Bool(false)))
	})
	a.Serve("ListDeliveryStreams", []string{"DeliveryStreamType", "ExclusiveStartDeliveryStreamName", "Limit"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		rows, next, err := toolkit.Query{Type: streamType, Keep: func(row cloud.Row) bool {
			return cmp.Or(in.Get("DeliveryStreamType").Text(), typeOf(row)) == typeOf(row)
		}}.Page(tx, toolkit.Token(in.Get("ExclusiveStartDeliveryStreamName").Text()), in.Get("Limit").IntOr(10))
		return value.Map(value.Pair("DeliveryStreamNames", value.Strings(toolkit.Refs(rows)...)), value.Pair("HasMoreDeliveryStreams", value.Bool(next != ""))), err
	})
	return a.Service
}

func typeOf(stream cloud.Row) string { return cmp.Or(stream.Text("DeliveryStreamType"), "DirectPut") }

const s3Defaults = `{"BufferingHints": {"SizeInMBs": 5, "IntervalInSeconds": 300}, "CompressionFormat": "UNCOMPRESSED", "CloudWatchLoggingOptions": {"Enabled": false},
	"S3BackupMode": "Disabled", "DataFormatConversionConfiguration": {"Enabled": false}}`

// showStream describes each configuration under the name that it has in an answer.
func showStream(tx *cloud.Tx, row cloud.Row) value.Value {
	destination, source := value.Map(toolkit.Pair("DestinationId", "destinationId-000000000001")), value.Map()
	for _, entry := range row.Model.Entries() {
		switch name, _ := strings.CutSuffix(entry.Key, "Configuration"); {
		case strings.HasSuffix(name, "S3Destination"): // either is shown as both
			destination = destination.With("S3DestinationDescription", showBucket(entry.Value)).With("ExtendedS3DestinationDescription", showBucket(entry.Value))
		case strings.HasSuffix(name, "Destination"):
			destination = destination.With(name+"Description", entry.Value.With("S3DestinationDescription", showBucket(entry.Value.Get("S3Configuration"))))
		case strings.HasSuffix(name, "Source"):
			source = source.With(name+"Description", entry.Value)
		}
	}
	encryption := value.Map(toolkit.Pair("Status", "DISABLED"))
	if given := row.Model.Get("DeliveryStreamEncryptionConfigurationInput"); given.Len() > 0 {
		encryption = given.With("Status", value.String("ENABLED"))
	}
	return value.Map(
		toolkit.Pair("DeliveryStreamName", row.ID), toolkit.Pair("DeliveryStreamARN", tx.ARN(row)), toolkit.Pair("DeliveryStreamStatus", "ACTIVE"),
		toolkit.Pair("DeliveryStreamType", typeOf(row)), toolkit.Pair("VersionId", "1"), value.Pair("CreateTimestamp", wire.Time(row.Created)),
		value.Pair("DeliveryStreamEncryptionConfiguration", encryption), value.Pair("Source", toolkit.NonEmpty(source)),
		value.Pair("Destinations", value.List(destination)), value.Pair("HasMoreDestinations", value.Bool(false)))
}

func showBucket(configuration value.Value) value.Value {
	if configuration.IsAbsent() {
		return configuration
	}
	if configuration.Has("DynamicPartitioningConfiguration") {
		configuration = toolkit.Defaults(`{"DynamicPartitioningConfiguration": {"RetryOptions": {"DurationInSeconds": 300}}}`, configuration)
	}
	unencrypted := value.Map(toolkit.Pair("NoEncryptionConfig", "NoEncryption"))
	return toolkit.Defaults(s3Defaults, configuration).With("EncryptionConfiguration", configuration.Get("EncryptionConfiguration").Or(unencrypted))
}
