package check

import (
	"slices"
	"time"

	"formwork/internal/analysis/explain"
	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/stack"
)

// Delays on the simulated clock. They add up along a chain, so each outlasts any chain of the one before.
const (
	moment = time.Minute
	slow   = time.Hour
	late   = 100 * time.Hour
	latest = 2000 * time.Hour
)

// hostile returns the order that is most likely to show a race: whatever others may
// need without naming it comes as late as the template allows.
func hostile(proposal *engine.Proposal) schedule {
	order := schedule{}
	proposal.Walk(func(p *engine.Proposal) {
		for _, resource := range p.Target.Resources {
			if resource.Facts.IsPrerequisite() {
				order[resource.LogicalID] = slow
			}
		}
	})
	return order
}

// suspects returns the resources that a service refused, and that have not been tried last yet.
func (s schedule) suspects(failures []explain.Failure) (logicalIDs []string) {
	for _, failure := range failures {
		event := failure.Event
		mayDependOnOrder := failure.Violation == nil || failure.Violation.Consulted != nil
		if event.Trouble.Failure.Code != "" && event.Status != stack.DeleteFailed && mayDependOnOrder &&
			s[event.LogicalID] < late && failure.Target.Resource(event.LogicalID) != nil {
			logicalIDs = append(logicalIDs, event.LogicalID)
		}
	}
	return logicalIDs
}

func (r *rehearsal) failed(logicalID string) bool {
	return slices.ContainsFunc(r.failures, func(failure explain.Failure) bool { return failure.Event.LogicalID == logicalID })
}

func (r *rehearsal) completed(logicalID string) bool {
	return !r.failed(logicalID) && slices.ContainsFunc(r.events, func(event stack.Event) bool {
		return event.LogicalID == logicalID && (event.Status == stack.CreateComplete || event.Status == stack.UpdateComplete)
	})
}

// settleRaces tries each failed resource again after all others. If it then succeeds, it
// was a race. It returns the last rehearsal, whose failures do not depend on the order.
func (t *trial) settleRaces(r *rehearsal, order schedule) (*rehearsal, schedule, error) {
	for suspects := order.suspects(r.failures); suspects != nil; suspects = order.suspects(r.failures) {
		order = order.with(late, suspects...)
		again, err := attempt(t.begin, order, stack.Options{})
		if err != nil {
			return r, order, err
		}
		failures := slices.Clone(r.failures)
		r.close()
		r = again
		lost := slices.DeleteFunc(failures, func(failure explain.Failure) bool {
			id := failure.Event.LogicalID
			return !slices.Contains(suspects, id) || !r.completed(id) || failure.Finding.Severity != diag.SeverityError
		})
		if err := t.reportRaces(lost, order); err != nil {
			return r, order, err
		}
	}
	return r, order, nil
}
