package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	"formwork/internal/engine"
	"formwork/internal/plan"
	"formwork/internal/stack"
)

// RecordedDrift is what still holds of the last detections in a stack and those nested in it,
// with what has drifted first. Without a detection, it has no status.
type RecordedDrift struct {
	Drift
	Checked time.Time
	// Outdated says that an operation has followed the detection.
	Outdated bool
}

// LastDrift returns what the last detection found, and detects nothing.
func (s *Service) LastDrift(ctx context.Context, ref StackRef) (RecordedDrift, error) {
	st, v, err := s.open(ctx, ref)
	if err != nil {
		return RecordedDrift{}, err
	}
	return s.recordedDrift(st, v)
}

// recordedDrift takes the status from the resources. The stack's own is AWS's, which
// leaves out nested stacks, and stays when an update has overwritten the drift.
func (s *Service) recordedDrift(st stack.Stack, v *veil) (drift RecordedDrift, err error) {
	allChecked, err := s.recall(&drift, v, st, "")
	order := []stack.DriftStatus{stack.Gone, stack.Modified, stack.InSync, stack.NotChecked}
	slices.SortStableFunc(drift.Resources, func(a, b ResourceDrift) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) })
	switch {
	case drift.Checked.IsZero():
	case slices.ContainsFunc(drift.Resources, func(r ResourceDrift) bool { return r.Status == stack.Gone || r.Status == stack.Modified }):
		drift.Status = stack.Drifted
	case drift.Outdated || !allChecked:
		drift.Status = stack.NotChecked
	default:
		drift.Status = stack.InSync
	}
	return drift, err
}

// recall adds the records of a stack and of those nested in it, and reports whether each has had a detection.
func (s *Service) recall(drift *RecordedDrift, v *veil, st stack.Stack, prefix string) (allChecked bool, err error) {
	st, resources, err := s.Engine.Resources(engine.ByID(st.ID))
	if err != nil {
		return false, err
	}
	checked := st.Drift.Time
	if allChecked = !checked.IsZero(); allChecked {
		drift.Checked = cmp.Or(drift.Checked, checked)
		drift.Outdated = drift.Outdated || cmp.Or(st.Deleted, st.Updated).After(checked)
	}
	for _, resource := range resources {
		if resource.Current() == nil {
			continue
		}
		view := v.driftOf(prefix, resource)
		if resource.Type == plan.StackType {
			child, err := s.Engine.Stack(engine.ByID(resource.PhysicalID))
			switch {
			case unlessGone(err) != nil:
				return false, err
			case err == nil && child.Status != stack.DeleteComplete:
				childChecked, err := s.recall(drift, v, child, view.Resource+"/")
				if allChecked = allChecked && childChecked; err != nil {
					return false, err
				}
				continue
			case child.Deleted.Before(checked):
				view.Status = stack.Gone
			}
		}
		drift.Resources = append(drift.Resources, view)
	}
	return allChecked, nil
}
