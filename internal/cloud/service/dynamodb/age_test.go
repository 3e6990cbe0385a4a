package dynamodb

import (
	"fmt"
	"testing"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/store"
	"formwork/internal/value"
)

// No call can make a record that is old, so these tests write their own.

const agedStream = "arn:aws:dynamodb:us-east-1:123456789012:table/things/stream/2026-01-01T00:00:00.000"

func withRecordsAged(t *testing.T, ages ...time.Duration) *Service {
	s := &Service{cloud.New(cloud.Config{Store: store.New(&store.Memory{})})}
	s.cloud.Employ(trimJob, cloud.Worker{Do: s.trim, NeedsServer: true})
	t.Cleanup(s.cloud.StopJobs)
	for _, age := range ages {
		r := record{Sequence: sequenceAt(time.Now().Add(-age))}
		s.cloud.Store().Append(store.Put(store.Key{Bucket: recordsBucket(agedStream), ID: r.Sequence.id()}, r))
	}
	return s
}

func TestAStreamIsTrimmedUntilItIsEmpty(t *testing.T) {
	job := cloud.Job{Kind: trimJob, ID: agedStream, Scope: aws.Scope{Account: "123456789012", Region: "us-east-1"}}
	for want, ages := range [][]time.Duration{{25 * time.Hour}, {48 * time.Hour, 25 * time.Hour, 23 * time.Hour}} {
		s := withRecordsAged(t, ages...)
		err := s.trim(t.Context(), job)
		left, _ := s.cloud.Store().ReadAll(recordsBucket(agedStream))
		goesOn, _ := cloud.Get(s.cloud, job.Scope, func(tx *cloud.Tx) (bool, error) { return tx.IsScheduled(trimJob, agedStream), nil })
		if err != nil || len(left) != want || goesOn != (want > 0) {
			t.Errorf("of %v, %d are left, and trimming goes on: %t, %v", ages, len(left), goesOn, err)
		}
	}
}

func TestABatchFollowsTheAgeOfItsRecords(t *testing.T) {
	s := withRecordsAged(t, 3*time.Minute, 2*time.Minute, 10*time.Second)
	for settings, want := range map[string]string{
		`{"MaximumRecordAgeInSeconds": -1}`:                       "3 records, stale false, waits false",
		`{"MaximumRecordAgeInSeconds": 60}`:                       "2 records, stale true, waits false",
		`{"MaximumBatchingWindowInSeconds": 100}`:                 "3 records, stale false, waits false",
		`{"MaximumBatchingWindowInSeconds": 300}`:                 "3 records, stale false, waits true",
		`{"MaximumBatchingWindowInSeconds": 300, "BatchSize": 3}`: "3 records, stale false, waits false",
	} {
		model, _ := value.ParseJSON(settings)
		b, err := (&feeding{Service: s, mapping: cloud.Row{Model: model}, stream: stream{arn: agedStream}}).gather()
		if got := fmt.Sprintf("%d records, stale %t, waits %t", len(b.records), b.isStale, !b.due.IsZero()); got != want || err != nil {
			t.Errorf("with %s: %s, %v; want %s", settings, got, err, want)
		}
	}
}
