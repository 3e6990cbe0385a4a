package template

import (
	"formwork/internal/diag"
	"formwork/internal/value"
)

// What transforms may make of a template, which itself has at most [MaxBytes].
const (
	MaxExpandedValues = 500_000
	MaxExpandedBytes  = 8 << 20
)

// Budget bounds what a transform makes. Values share their parts, so one that
// is small in memory can be far too large to walk or to write out.
type Budget struct{ values, bytes int }

// NewBudget returns room for a number of templates of the largest expanded size.
func NewBudget(templates int) *Budget {
	return &Budget{templates * MaxExpandedValues, templates * MaxExpandedBytes}
}

// Exhausted reports whether more was spent than there was room for.
func (b *Budget) Exhausted() bool { return b.values < 0 || b.bytes < 0 }

// Spend reports whether there is room for more values, and bytes of text.
func (b *Budget) Spend(values, bytes int) bool {
	b.values, b.bytes = b.values-values, b.bytes-bytes
	return !b.Exhausted()
}

// SpendOn reports whether there is room for all of v. It looks no further than the room lasts.
func (b *Budget) SpendOn(v value.Value) bool {
	return v.Walk(func(part value.Value) bool {
		bytes := len(part.Text())
		for _, entry := range part.Entries() {
			bytes += len(entry.Key)
		}
		return b.Spend(1, bytes)
	})
}

// ExpandsTooFar is the finding for an exhausted budget.
func ExpandsTooFar(at diag.Range) diag.Finding {
	return diag.Errorf(CodeQuota, at, "the template expands to more than %d values or %d MB", MaxExpandedValues, MaxExpandedBytes>>20)
}
