package check

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/plan/graph"
	"formwork/internal/stack"
)

// outcomes keeps what came of failing each step, and tells which failures need no rehearsal of their own.
//
// A failure that comes last matters only through the resources that it holds back. One of those is inert if it has been
// changed and rolled back without harm, and neither reads what another step writes nor writes what another reads.
// So an inert step's failure has the outcome of any other that holds back the same resources, inert ones aside.
type outcomes struct {
	// dependencies is nil if there are nested stacks, across which nothing is inferred.
	dependencies, dependents *graph.Graph
	above, below             map[string]map[string]bool

	rehearsed map[string]aftermath
	// A resource is inert if it is undone and not involved. One that never had an event takes no part either way.
	changed, undone, involved map[string]bool
	// alike holds the outcomes by the key of what was held back, as far as that is known now.
	alike map[string]aftermath
}

// aftermath is what a failure comes to.
type aftermath struct {
	failed bool
	harms  diag.Findings
}

func newOutcomes(proposal *engine.Proposal) *outcomes {
	o := &outcomes{
		above: map[string]map[string]bool{}, below: map[string]map[string]bool{}, rehearsed: map[string]aftermath{},
		changed: map[string]bool{}, undone: map[string]bool{}, involved: map[string]bool{},
	}
	if len(proposal.Nested) == 0 {
		o.dependencies, o.dependents = proposal.Target.Graph, proposal.Target.Graph.Reversed()
	}
	for _, change := range proposal.Plan.Changes {
		o.changed[change.LogicalID] = true
	}
	return o
}

func closure(g *graph.Graph, known map[string]map[string]bool, node string) map[string]bool {
	if known[node] == nil {
		known[node] = g.Closure(node)
	}
	return known[node]
}

func (o *outcomes) isInert(logicalID string) bool {
	return o.dependencies != nil && o.undone[logicalID] && !o.involved[logicalID] && !o.involved[""]
}

// heldBack returns the key of the resources that matter among those that a step's failure holds back:
// what depends on it never starts, and what it depends on may be rolled back later.
func (o *outcomes) heldBack(step string) string {
	var ids []string
	for side, related := range []map[string]bool{closure(o.dependents, o.below, step), closure(o.dependencies, o.above, step)} {
		for id := range related {
			if o.changed[id] && !o.isInert(id) {
				ids = append(ids, strconv.Itoa(side)+"/"+id)
			}
		}
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func (o *outcomes) lookUp(step string) (_ aftermath, isKnown bool) {
	known, isKnown := o.rehearsed[step]
	if !isKnown && o.isInert(step) {
		known, isKnown = o.alike[o.heldBack(step)]
	}
	return known, isKnown
}

func (o *outcomes) of(step string) aftermath {
	known, _ := o.lookUp(step)
	return known
}

// next returns a step whose outcome is not known yet, or "". It prefers one that is involved with something, since
// that must be rehearsed anyway, and then one that holds little back, since that shows the most about the others.
func (o *outcomes) next(steps []string) (best string) {
	for _, step := range steps {
		switch _, isKnown := o.lookUp(step); {
		case isKnown:
		case o.dependencies == nil || o.involved[step]:
			return step
		case best == "" || len(closure(o.dependents, o.below, step)) < len(o.below[best]):
			best = step
			closure(o.dependents, o.below, step)
		}
	}
	return best
}

func (o *outcomes) add(step string, r *rehearsal) {
	result := aftermath{failed: !r.succeeded()}
	if result.failed {
		result.harms = r.harms()
	}
	if o.rehearsed[step] = result; o.dependencies == nil {
		return
	}
	for _, harm := range result.harms {
		o.involved[harm.Resource] = true
	}
	for _, event := range r.events {
		id, isDone := event.LogicalID, event.Status == stack.CreateComplete || event.Status == stack.UpdateComplete
		switch o.changed[id] = true; {
		case id == "" || id == step:
		case event.Status.IsFailure():
			o.involved[id] = true
		case isDone && result.failed && !r.stack.Status.IsFailure() && r.trace.Has(id):
			o.undone[id] = true
		}
	}
	r.trace.EachInfluence(func(reader, writer string) {
		// What a resource depends on is changed whenever it is, so reading that tells no two failures apart.
		if !o.dependencies.Has(reader) || !closure(o.dependencies, o.above, reader)[writer] {
			o.involved[reader], o.involved[writer] = true, true
		}
	})
	o.alike = map[string]aftermath{}
	for _, id := range slices.Sorted(maps.Keys(o.rehearsed)) {
		if o.rehearsed[id].failed {
			o.alike[o.heldBack(id)] = o.rehearsed[id]
		}
	}
}
