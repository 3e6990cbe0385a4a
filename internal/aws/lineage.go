package aws

import (
	"context"
	"slices"
)

// Lineage lists the ARNs of the functions, buses and state machines that have led to some work, each
// having set off the next. It travels with calls, messages, records and jobs, so that a loop can be stopped.
type Lineage []string

// MaxRounds is how often one resource may be in a lineage, as in Lambda's own detection of loops.
const MaxRounds = 16

// Through returns the lineage of what a resource does next, and false if that would go round once too often.
func (l Lineage) Through(arn string) (_ Lineage, isAllowed bool) {
	rounds := 0
	for _, earlier := range l {
		if earlier == arn {
			rounds++
		}
	}
	return append(slices.Clip(l), arn), rounds < MaxRounds
}

// Longer returns the longer of two lineages, which is that of a batch with both.
func (l Lineage) Longer(other Lineage) Lineage {
	if len(other) > len(l) {
		return other
	}
	return l
}

type lineageKey struct{}

// WithLineage returns the context of work that has a lineage.
func WithLineage(ctx context.Context, l Lineage) context.Context {
	return context.WithValue(ctx, lineageKey{}, l)
}

// LineageOf returns nil for work that a user asked for.
func LineageOf(ctx context.Context) Lineage {
	l, _ := ctx.Value(lineageKey{}).(Lineage)
	return l
}
