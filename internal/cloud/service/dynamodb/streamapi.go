package dynamodb

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"path"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws/item"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	iteratorLife = 15 * time.Minute
	maxRecords   = 1000
)

// StreamsAPI returns the served operations of DynamoDB Streams.
func (s *Service) StreamsAPI() *wire.Service {
	api := toolkit.NewService("dynamodbstreams")
	api.Needs = streamNeeds
	s.serve(api, "ListStreams", listStreams)
	s.serve(api, "DescribeStream", describeStream)
	s.serve(api, "GetShardIterator", getShardIterator)
	s.serve(api, "GetRecords", getRecords)
	return api
}

func (st stream) shardID() string {
	return fmt.Sprintf("shardId-%020d-%08x", st.opened().UnixMilli(), crc32.ChecksumIEEE([]byte(st.arn)))
}

func (st stream) summary() value.Value {
	table, _, _ := strings.Cut(st.arn, streamInfix)
	return value.Map(toolkit.Pair("StreamArn", st.arn), toolkit.Pair("StreamLabel", path.Base(st.arn)), toolkit.Pair("TableName", path.Base(table)))
}

func listStreams(ts *tables, in value.Value) (value.Value, error) {
	tx, name := ts.tx, in.Get("TableName").Text()
	var streams []stream
	for _, row := range slices.Concat(tx.List(tableType), tx.List(globalType), tx.List(closedKind)) {
		if st, err := findStream(tx, streamOf(row).arn); err == nil && st.arn != "" && (name == "" || st.summary().Get("TableName").Text() == name) {
			streams = append(streams, st)
		}
	}
	if _, _, err := locate(tx, name); name != "" && streams == nil && err != nil {
		return value.Value{}, err
	}
	page, next, err := toolkit.Page(streams, func(st stream) string { return st.arn },
		toolkit.Token(in.Get("ExclusiveStartStreamArn").Text()), in.Get("Limit").IntOr(100))
	out := toolkit.One("Streams", toolkit.Each(page, stream.summary))
	if next != "" {
		out = out.With("LastEvaluatedStreamArn", value.String(page[len(page)-1].arn))
	}
	return out, err
}

func describeStream(ts *tables, in value.Value) (value.Value, error) {
	st, err := findStream(ts.tx, in.Get("StreamArn").Text())
	if err != nil {
		return value.Value{}, err
	}
	status, numbers := "ENABLED", value.Map(toolkit.Pair("StartingSequenceNumber", sequenceAt(st.opened()).String()))
	if !st.closed.IsZero() {
		status, numbers = "DISABLED", numbers.With("EndingSequenceNumber", value.String(sequenceAt(st.closed).String()))
	}
	shards := value.List()
	// The only filter asks for a shard's children.
	if in.Get("ExclusiveStartShardId").Text() < st.shardID() && !in.Has("ShardFilter") {
		shards = value.List(value.Map(toolkit.Pair("ShardId", st.shardID()), value.Pair("SequenceNumberRange", numbers)))
	}
	return toolkit.One("StreamDescription", st.summary().Merge(value.Map(
		toolkit.Pair("StreamStatus", status), toolkit.Pair("StreamViewType", st.view), value.Pair("KeySchema", st.keySchema),
		value.Pair("CreationRequestDateTime", wire.Time(st.opened())), value.Pair("Shards", shards)))), nil
}

// iterator is a place in a stream. From is 0 for whatever is oldest.
type iterator struct {
	arn          string
	from, issued sequence
}

func (it iterator) show() value.Value {
	return value.String(it.arn + "|1|" + base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%d %d", it.from, it.issued)))
}

func parseIterator(text string) (it iterator, err error) {
	it.arn, text, _ = strings.Cut(text, "|1|")
	numbers, _ := base64.StdEncoding.DecodeString(text)
	if _, err := fmt.Sscan(string(numbers), &it.from, &it.issued); err != nil || it.arn == "" {
		return it, item.Invalid("Invalid ShardIterator")
	}
	return it, nil
}

func getShardIterator(ts *tables, in value.Value) (value.Value, error) {
	st, err := findStream(ts.tx, in.Get("StreamArn").Text())
	if err = cmp.Or(checkChoices(in), err); err != nil {
		return value.Value{}, err
	}
	now, kind := ts.tx.Now(), in.Get("ShardIteratorType").Text()
	it := iterator{arn: st.arn, issued: sequenceAt(now)}
	switch n, isSequence := parseSequence(in.Get("SequenceNumber").Text()); {
	case in.Get("ShardId").Text() != st.shardID():
		err = wire.Errorf(notFound, "Requested resource not found: Shard does not exist")
	case kind == "LATEST":
		it.from = it.issued
	case kind == "TRIM_HORIZON" || n == sequenceAt(st.opened()):
	case !isSequence || n < sequenceAt(st.opened()):
		err = item.Invalidf("Invalid SequenceNumber for shard %s: %s", st.shardID(), in.Get("SequenceNumber").Text())
	case n.time().Before(now.Add(-retention)):
		err = wire.Errorf("TrimmedDataAccessException", "The operation attempted to read past the oldest stream record in a shard.")
	case kind == "AT_SEQUENCE_NUMBER":
		it.from = n
	default:
		it.from = n + 1
	}
	return toolkit.One("ShardIterator", it.show()), err
}

func getRecords(ts *tables, in value.Value) (value.Value, error) {
	now, limit := ts.tx.Now(), in.Get("Limit").IntOr(maxRecords)
	it, err := parseIterator(in.Get("ShardIterator").Text())
	st, missing := findStream(ts.tx, it.arn)
	switch err = cmp.Or(err, missing); {
	case err != nil:
		return value.Value{}, err
	case limit > maxRecords:
		return value.Value{}, brokenConstraint("Limit", in.Get("Limit").Text(), "have value less than or equal to 1000")
	case now.Sub(it.issued.time()) > iteratorLife:
		return value.Value{}, wire.Errorf("ExpiredIteratorException", "Iterator expired. The iterator was created at time %s", it.issued.time().UTC())
	}
	var records []value.Value
	bytes, isAtEnd := 0, true
	for r, err := range ts.records(st.arn, max(it.from, sequenceAt(now.Add(-retention)))) {
		if err != nil {
			return value.Value{}, err
		}
		if bytes += r.Size; len(records) == limit || bytes > maxPage {
			isAtEnd = false
			break
		}
		records, it.from = append(records, st.show(r)), r.Sequence+1
	}
	out := toolkit.One("Records", value.List(records...))
	if it.issued = sequenceAt(now); st.closed.IsZero() || !isAtEnd {
		out = out.With("NextShardIterator", it.show())
	}
	return out, nil
}
