package dynamodb

import (
	"cmp"
	"context"
	"encoding/base64"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/lambda"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

const (
	// The id of feedJob is that of an event source mapping. Each run hands its function one batch, so they stay in order.
	feedJob           = "dynamodb/feed"
	checkpointsBucket = "dynamodb/checkpoints"
)

// checkpoint is how far a mapping has come in its stream.
type checkpoint struct {
	// From is the first record that is still to be handled.
	From sequence `json:"from"`
	// Ends are the last records of a batch that has failed, and then of ever smaller first halves of it.
	Ends []sequence `json:"ends,omitempty"`
	// Failures counts the function's with this batch, and Pauses also the times that it could not be called.
	Failures int       `json:"failures,omitempty"`
	Pauses   int       `json:"pauses,omitempty"`
	RetryAt  time.Time `json:"retryAt,omitzero"`
}

// feeding is one run of a feedJob.
type feeding struct {
	*Service
	checkpoint
	scope    aws.Scope
	mapping  cloud.Row
	stream   stream
	function lambda.Function
	// newest is the last record that was gathered.
	newest sequence
}

func checkpointKey(tx *cloud.Tx, mappingID string) store.Key {
	return store.Key{Bucket: checkpointsBucket, ID: tx.Scope.Account + "/" + tx.Scope.Region + "/" + mappingID}
}

// mapped hears of a change to a mapping from a table's stream.
func (s *Service) mapped(tx *cloud.Tx, c *cloud.Change) error {
	key := checkpointKey(tx, c.ID)
	if c.IsDelete() {
		tx.Unschedule(feedJob, c.ID)
		tx.Append(store.Delete(key))
		return nil
	}
	if c.Changed("TumblingWindowInSeconds") && c.Model.Get("TumblingWindowInSeconds").IntOr(0) > 0 {
		tx.Report(lambda.FunctionARN(tx, c.Row), "formwork does not run tumbling windows, so batches come without a window and a state")
	}
	saved, isSaved, err := store.Get[checkpoint](s.cloud.Store(), key)
	if isSaved {
		saved.Pauses, saved.RetryAt = 0, time.Time{}
		tx.Append(store.Put(key, saved))
	}
	for range s.records(c.Text("EventSourceArn"), saved.From) {
		tx.Schedule(cloud.Job{Kind: feedJob, ID: c.ID})
		break
	}
	return err
}

func (s *Service) feed(ctx context.Context, job cloud.Job) error {
	f := &feeding{Service: s, scope: job.Scope}
	isReady, err := cloud.Get(s.cloud, job.Scope, func(tx *cloud.Tx) (bool, error) { return f.begin(tx, job.ID) })
	if !isReady || err != nil {
		return err
	}
	b, err := f.gather()
	if err != nil || b.through == 0 {
		return err
	}
	var answer value.Value
	var failure error
	if len(b.records) > 0 && !b.isStale && b.due.IsZero() {
		// A record that a crash could still take back must not reach a function.
		if err := s.cloud.Store().Sync(); err != nil {
			return err
		}
		answer, failure = f.invoke(ctx, b)
	}
	if ctx.Err() != nil {
		return nil
	}
	return s.cloud.Do(job.Scope, func(tx *cloud.Tx) error {
		if tx.Get(lambda.MappingType, job.ID).Exists() {
			f.settle(tx.Following(b.lineage()), b, answer, failure)
			f.goOn(tx, b.due)
		}
		return nil
	})
}

// begin reports whether the function may have a batch now.
func (f *feeding) begin(tx *cloud.Tx, mappingID string) (isReady bool, err error) {
	if f.mapping = tx.Get(lambda.MappingType, mappingID); !f.mapping.Exists() || !lambda.IsEnabled(f.mapping) {
		return false, nil
	}
	if f.checkpoint, _, err = store.Get[checkpoint](f.cloud.Store(), checkpointKey(tx, mappingID)); err != nil {
		return false, err
	}
	if f.From == 0 && f.mapping.Text("StartingPosition") == "LATEST" {
		f.From = sequenceAt(f.mapping.Created)
	}
	f.From = cmp.Or(f.From, sequenceAt(f.mapping.Created.Add(-retention)))
	if f.RetryAt.After(tx.Now()) {
		tx.Schedule(cloud.Job{Kind: feedJob, ID: mappingID, Due: f.RetryAt})
		return false, nil
	}
	if f.stream, err = findStream(tx, f.mapping.Text("EventSourceArn")); err != nil {
		f.report(tx, "its stream is gone, and with it any records that were waiting")
		return false, nil
	}
	if f.function, err = lambda.Resolve(tx, f.mapping.Text("FunctionName")); err == nil {
		err = f.authorize(tx)
	}
	if err != nil {
		f.stall(tx, err)
		f.goOn(tx, time.Time{})
	}
	return err == nil, nil
}

func (f *feeding) authorize(tx *cloud.Tx) error {
	for _, action := range []string{"dynamodb:DescribeStream", "dynamodb:GetShardIterator", "dynamodb:GetRecords"} {
		if denial := tx.Authorize(cloud.Access{Role: f.role(), Source: f.function.ARN, Action: action, Resource: f.stream.arn}); denial != nil {
			return denial
		}
	}
	return nil
}

func (f *feeding) role() string { return f.function.Model.Get("Role").Text() }

// limit returns a setting of the mapping that is -1, or absent, for no limit.
func (f *feeding) limit(name string) (limit int, isSet bool) {
	limit = f.mapping.Model.Get(name).IntOr(-1)
	return limit, limit >= 0
}

func (f *feeding) report(tx *cloud.Tx, format string, args ...any) {
	tx.Report(lambda.FunctionARN(tx, f.mapping), format, args...)
}

func (f *feeding) invoke(ctx context.Context, b batch) (value.Value, error) {
	payload := toolkit.One("Records", toolkit.Each(b.records, f.stream.show)).AppendJSON(nil)
	return f.cloud.Call(aws.WithLineage(ctx, b.lineage()), cloud.APICall{
		Scope: f.function.Scope, Service: "lambda", Operation: "Invoke",
		Input: value.Map(toolkit.Pair("FunctionName", f.function.ARN), toolkit.Pair("Payload", base64.StdEncoding.EncodeToString(payload))),
	})
}

// goOn saves the checkpoint, and has the next batch looked for.
func (f *feeding) goOn(tx *cloud.Tx, due time.Time) {
	tx.Append(store.Put(checkpointKey(tx, f.mapping.ID), f.checkpoint))
	if due.IsZero() || f.hasNewer() { // a batch that waits for its window may have been filled meanwhile
		due = f.RetryAt
	}
	tx.Schedule(cloud.Job{Kind: feedJob, ID: f.mapping.ID, Due: due})
}
