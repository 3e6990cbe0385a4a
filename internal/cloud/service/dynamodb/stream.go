package dynamodb

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"path"
	"strconv"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/lambda"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

const (
	streamInfix = "/stream/"
	labelLayout = "2006-01-02T15:04:05.000"
	retention   = 24 * time.Hour
	// A row of closedKind is a stream that was turned off, or whose table is gone. An open one is a part of its table.
	closedKind = "dynamodb/closed-stream"
	// The id of trimJob is a stream's ARN.
	trimJob = "dynamodb/trim"
)

// sequence is a record's place in its stream: the microsecond at which it was written.
type sequence int64

func sequenceAt(at time.Time) sequence { return sequence(at.UnixMicro()) }

func (n sequence) time() time.Time { return time.UnixMicro(int64(n)) }
func (n sequence) id() string      { return cloud.TimeKey(n.time()) }

// String has the 21 digits that a sequence number has at least.
func (n sequence) String() string { return fmt.Sprintf("1%020d", int64(n)) }

func parseSequence(text string) (sequence, bool) {
	n, err := strconv.ParseInt(strings.TrimPrefix(text, "1"), 10, 64)
	return sequence(n), err == nil && n >= 0 && sequence(n).String() == text
}

// stream has one shard, which closes with it.
type stream struct {
	arn, view string
	keySchema value.Value
	closed    time.Time
}

// streamOf takes the row of a table or of a closed stream. Without a stream, the ARN is "".
func streamOf(row cloud.Row) stream {
	st := stream{arn: row.Text("StreamArn"), view: row.Text(streamSetting, "StreamViewType"), keySchema: row.Model.Get("KeySchema")}
	if st.view == "" {
		return stream{}
	}
	if row.Type == closedKind {
		st.closed = row.Created
	}
	return st
}

func findStream(tx *cloud.Tx, arn string) (stream, error) {
	there, row, _ := locate(tx, arn)
	if streamOf(row).arn != arn {
		row = there.Get(closedKind, arn)
	}
	if st := streamOf(row); st.arn == arn && (st.closed.IsZero() || tx.Now().Sub(st.closed) < retention) {
		return st, nil
	}
	return stream{}, wire.Errorf(notFound, "Requested resource not found: Stream: %s not found", arn)
}

func (st stream) opened() time.Time {
	at, _ := time.Parse(labelLayout, strings.TrimSuffix(path.Base(st.arn), "Z")) // an earlier formwork wrote the zone
	return at
}

// settleStream keeps a table's stream for as long as its view type stays, and otherwise closes it and opens another.
func settleStream(tx *cloud.Tx, c *cloud.Change) {
	old, view := streamOf(c.Old), c.Text(streamSetting, "StreamViewType")
	if old.arn != "" && old.view == view {
		c.Set("StreamArn", old.arn)
		return
	}
	if closeStream(tx, c.Old); view == "" || c.Text("Arn") == "" {
		return
	}
	for at := tx.Now(); ; at = at.Add(time.Millisecond) {
		if arn := c.Text("Arn") + streamInfix + at.Format(labelLayout); !tx.Get(closedKind, arn).Exists() {
			c.Set("StreamArn", arn)
			return
		}
	}
}

func closeStream(tx *cloud.Tx, table cloud.Row) {
	if arn := streamOf(table).arn; arn != "" {
		row := tx.Put(cloud.Row{Type: closedKind, ID: arn, Model: toolkit.Pick(table.Model, "StreamArn", streamSetting, "KeySchema")})
		tx.Schedule(cloud.Job{Kind: trimJob, ID: arn, Due: row.Created.Add(retention)})
	}
}

// record is a change as a stream stores it.
type record struct {
	Sequence sequence    `json:"sequence"`
	Event    string      `json:"event"`
	Keys     image       `json:"keys"`
	Old      image       `json:"old,omitzero"`
	New      image       `json:"new,omitzero"`
	Size     int         `json:"size"`
	IsExpiry bool        `json:"expiry,omitempty"`
	Lineage  aws.Lineage `json:"lineage,omitempty"`
}

// image is an item in the API's shape. It is stored as plain JSON, since a value's own form gives some names a meaning.
type image struct{ value.Value }

func (i image) MarshalJSON() ([]byte, error) { return i.AppendJSON(nil), nil }

func (i *image) UnmarshalJSON(data []byte) (err error) {
	i.Value, err = value.ParseJSON(string(data))
	return err
}

func recordsBucket(streamARN string) string { return "dynamodb/records/" + streamARN }

// record adds a change to the table's stream, if it has one, and wakes those that it feeds.
func (t *table) record(c change) {
	tx, st := t.tx, streamOf(t.row)
	if st.arn == "" {
		return
	}
	t.state.LastRecord = max(sequenceAt(tx.Now()), t.state.LastRecord+1) // the clock may have been set back
	keys := c.either().Pick(t.primary.keys)
	r := record{Sequence: t.state.LastRecord, Event: "MODIFY", Keys: image{keys.Show()}, Size: keys.Size(), IsExpiry: c.isExpiry, Lineage: tx.Lineage()}
	if c.before == nil {
		r.Event = "INSERT"
	} else if c.after == nil {
		r.Event = "REMOVE"
	}
	if strings.Contains(st.view, "OLD") {
		r.Old, r.Size = image{c.before.Show()}, r.Size+c.before.Size()
	}
	if strings.Contains(st.view, "NEW") {
		r.New, r.Size = image{c.after.Show()}, r.Size+c.after.Size()
	}
	tx.Append(store.Put(store.Key{Bucket: recordsBucket(st.arn), ID: r.Sequence.id()}, r))
	if !tx.IsScheduled(trimJob, st.arn) {
		tx.Schedule(cloud.Job{Kind: trimJob, ID: st.arn, Due: r.Sequence.time().Add(retention)})
	}
	for _, mapping := range tx.Having(lambda.MappingType, "EventSourceArn", st.arn) {
		if lambda.IsEnabled(mapping) {
			tx.Schedule(cloud.Job{Kind: feedJob, ID: mapping.ID})
		}
	}
}

func (s *Service) records(streamARN string, from sequence) iter.Seq2[record, error] {
	return store.Each[record](s.cloud.Store(), recordsBucket(streamARN), store.Range{From: from.id()})
}

// show returns a record as a function gets it. The API's codec makes its own shape of that.
func (st stream) show(r record) value.Value {
	arn, _ := aws.ParseARN(st.arn)
	id := sha256.Sum256([]byte(st.arn + r.Sequence.String()))
	var identity value.Value
	if r.IsExpiry {
		identity = value.Map(toolkit.Pair("principalId", "dynamodb.amazonaws.com"), toolkit.Pair("type", "Service"))
	}
	return value.Map(
		toolkit.Pair("eventID", hex.EncodeToString(id[:16])), toolkit.Pair("eventName", r.Event), toolkit.Pair("eventVersion", "1.1"),
		toolkit.Pair("eventSource", "aws:dynamodb"), toolkit.Pair("awsRegion", arn.Scope.Region),
		value.Pair("dynamodb", value.Map(
			value.Pair("ApproximateCreationDateTime", value.Int(int(r.Sequence.time().Unix()))),
			value.Pair("Keys", r.Keys.Value), value.Pair("NewImage", r.New.Value), value.Pair("OldImage", r.Old.Value),
			toolkit.Pair("SequenceNumber", r.Sequence.String()), value.Pair("SizeBytes", value.Int(r.Size)), toolkit.Pair("StreamViewType", st.view))),
		value.Pair("userIdentity", identity), toolkit.Pair("eventSourceARN", st.arn))
}

// trim erases a stream's old records, and at last a closed stream itself.
func (s *Service) trim(ctx context.Context, job cloud.Job) error {
	const pause = time.Hour // readers pass over what is too old, so there is no hurry
	horizon := sequenceAt(time.Now().Add(-retention))
	if err := s.eraseRange(ctx, recordsBucket(job.ID), store.Range{To: horizon.id()}); err != nil || ctx.Err() != nil {
		return err
	}
	return s.cloud.Do(job.Scope, func(tx *cloud.Tx) error {
		again := cloud.Job{Kind: trimJob, ID: job.ID, Due: tx.Now().Add(pause)}
		for _, err := range s.records(job.ID, 0) {
			tx.Schedule(again)
			return err
		}
		if closed := tx.Get(closedKind, job.ID); closed.Exists() && sequenceAt(closed.Created) < horizon {
			tx.Remove(closedKind, job.ID)
		} else if closed.Exists() {
			tx.Schedule(again)
		}
		return nil
	})
}
