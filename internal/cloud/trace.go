package cloud

import (
	"slices"

	"formwork/internal/store"
)

// Trace is what the steps of stacks have read and written, by their logical ids. It tells which of them can affect each other.
// Whatever else uses the cloud once the first step has begun, such as a function's code, goes by the name "".
type Trace struct {
	steps  map[string]bool
	reads  map[read]*index
	writes map[string][]tracedWrite // by their table's bucket
}

// read is of one row, of a range of an index, or with neither of a whole table.
type read struct {
	step, bucket, id string
	index            Index
	within           store.Range
}

type tracedWrite struct {
	step, id string
	old, row *Row
}

// StartTrace returns a trace of all that follows. It may be read while no operation runs.
func (c *Cloud) StartTrace() *Trace {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trace = &Trace{steps: map[string]bool{}, reads: map[read]*index{}, writes: map[string][]tracedWrite{}}
	return c.trace
}

// tracing returns the trace, if there is one and it has begun.
func (tx *Tx) tracing() *Trace {
	t, step := tx.cloud.trace, tx.log.request.LogicalID
	if t == nil || step == "" && len(t.steps) == 0 {
		return nil
	}
	t.steps[step] = true
	return t
}

func (tx *Tx) traceRead(of *table, id string, x *index, within store.Range) {
	if t := tx.tracing(); t != nil {
		r := read{step: tx.log.request.LogicalID, bucket: of.bucket, id: id, within: within}
		if x != nil {
			r.index = x.name
		}
		t.reads[r] = x
	}
}

func (tx *Tx) traceWrite(to *table, typeName, id string, row *Row) {
	// A resource is assumed in the same way by whichever step names it first.
	if t := tx.tracing(); t != nil && (row == nil || !row.Assumed) {
		tx.Get(typeName, id) // so two that write the same row affect each other
		t.writes[to.bucket] = append(t.writes[to.bucket], tracedWrite{tx.log.request.LogicalID, id, to.rows[id], row})
	}
}

// Has reports whether the cloud served a step.
func (t *Trace) Has(logicalID string) bool { return t.steps[logicalID] }

// EachInfluence visits the steps that read what another wrote, with that other. It may visit a pair many times.
func (t *Trace) EachInfluence(visit func(reader, writer string)) {
	type change struct {
		step     string
		position string
	}
	changes := map[read][]change{} // by the table, and the row or the index
	for r, x := range t.reads {
		of := read{bucket: r.bucket, id: r.id, index: r.index}
		if _, isKnown := changes[of]; !isKnown {
			changes[of] = nil
			for _, w := range t.writes[r.bucket] {
				if x == nil && (r.id == "" || r.id == w.id) {
					changes[of] = append(changes[of], change{step: w.step})
				} else if x != nil {
					for _, position := range slices.Concat(x.difference(w.old, w.row)) {
						changes[of] = append(changes[of], change{w.step, position})
					}
				}
			}
		}
		for _, c := range changes[of] {
			if c.step != r.step && r.within.Holds(c.position) {
				visit(r.step, c.step)
			}
		}
	}
}
