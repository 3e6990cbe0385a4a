package dynamodb

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/eventpattern"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/lambda"
	"formwork/internal/value"
)

const (
	// maxPayload leaves room in Lambda's 6 MB for what is around the records.
	maxPayload = 6<<20 - 32<<10
	// maxPassedOver bounds the records that filters drop in one run, so that the checkpoint keeps up.
	maxPassedOver = 10000
)

// batch is the next records of a stream that pass a mapping's filters.
type batch struct {
	records []record
	// through is the last record that was read, be it dropped, or 0.
	through sequence
	// isStale says that the records are too old to be handed over.
	isStale bool
	// due is set while the batch waits for more records.
	due time.Time
}

func (b batch) String() string {
	if len(b.records) == 1 {
		return "the record " + b.records[0].Sequence.String()
	}
	return fmt.Sprintf("%d records from %s", len(b.records), b.records[0].Sequence)
}

// lineage is the shortest of the records'. With the longest, a steady flow of new records would look like a loop.
func (b batch) lineage() aws.Lineage {
	if len(b.records) == 0 {
		return nil
	}
	return slices.MinFunc(b.records, func(a, b record) int { return cmp.Compare(len(a.Lineage), len(b.Lineage)) }).Lineage
}

func (f *feeding) gather() (b batch, _ error) {
	now, age := time.Now(), retention
	if seconds, isLimited := f.limit("MaximumRecordAgeInSeconds"); isLimited {
		age = min(age, time.Duration(seconds)*time.Second)
	}
	filters, most, bytes, passedOver := f.filters(), max(lambda.BatchSize(f.mapping), 1), 0, 0
	for r, err := range f.records(f.stream.arn, f.From) {
		if err != nil {
			return b, err
		}
		shown, isStale := f.stream.show(r), now.Sub(r.Sequence.time()) > age
		if f.passes(filters, shown) {
			if bytes += len(shown.AppendJSON(nil)) + 1; len(b.records) > 0 && (bytes > maxPayload || isStale != b.isStale) {
				return b, nil
			}
			b.records, b.isStale = append(b.records, r), isStale
		} else {
			passedOver++
		}
		b.through, f.newest = r.Sequence, r.Sequence
		if len(b.records) == most || passedOver == maxPassedOver || len(f.Ends) > 0 && r.Sequence >= f.Ends[len(f.Ends)-1] {
			return b, nil
		}
	}
	if window, _ := f.limit("MaximumBatchingWindowInSeconds"); len(b.records) > 0 && !b.isStale {
		if due := b.records[0].Sequence.time().Add(time.Duration(window) * time.Second); window > 0 && due.After(now) {
			b.due = due
		}
	}
	return b, nil
}

// hasNewer reports whether the stream has a record after those that were gathered.
func (f *feeding) hasNewer() bool {
	for range f.records(f.stream.arn, f.newest+1) {
		return true
	}
	return false
}

// filters returns the mapping's patterns. One that is broken, which only an ignored rule lets through, is reported and left out.
func (f *feeding) filters() (patterns []eventpattern.Pattern) {
	for _, filter := range f.mapping.Model.Get("FilterCriteria", "Filters").Items() {
		if pattern, err := eventpattern.Parse(aws.Document(filter.Get("Pattern"))); err == nil {
			patterns = append(patterns, pattern)
		} else {
			f.reportFilter(err)
		}
	}
	return patterns
}

// passes lets a record through that a filter cannot decide on.
func (f *feeding) passes(filters []eventpattern.Pattern, shown value.Value) bool {
	return filters == nil || slices.ContainsFunc(filters, func(filter eventpattern.Pattern) bool {
		matches, err := filter.Matches(shown)
		if err != nil {
			f.reportFilter(err)
		}
		return matches || err != nil
	})
}

func (f *feeding) reportFilter(problem error) {
	_ = f.cloud.Do(f.scope, func(tx *cloud.Tx) error { // if the store has failed, so does the job
		f.report(tx, "a filter of its mapping from %s was not applied: %v", f.stream.arn, problem)
		return nil
	})
}
