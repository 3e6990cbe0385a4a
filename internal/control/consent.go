package control

import (
	"errors"
	"slices"
	"strings"

	"formwork/internal/engine"
	"formwork/internal/eval"
	"formwork/internal/plan"
)

// Loss is a resource that holds data, and that an operation would not keep.
type Loss struct {
	// Resource is a logical id, after those of the nested stacks that it is in: Data/Table.
	Resource string `json:"resource"`
	Type     string `json:"type"`
	// Fate says what happens to it, such as "replaced".
	Fate string `json:"fate"`
}

func (l Loss) isUnder(logicalIDs []string) bool {
	outermost, _, _ := strings.Cut(l.Resource, "/")
	return slices.Contains(logicalIDs, outermost)
}

// Consent says which losses the caller has agreed to.
type Consent struct {
	All    bool   `json:"all,omitempty"`
	Losses []Loss `json:"losses,omitempty"`
	// RealChange is the [Outcome.RealChange] that the caller has agreed to.
	RealChange string `json:"realChange,omitempty"`
}

func (c Consent) covers(losses []Loss) bool {
	return c.All || !slices.ContainsFunc(losses, func(loss Loss) bool { return !slices.Contains(c.Losses, loss) })
}

// Outcome is the answer to a call that needs consent to lose data.
type Outcome struct {
	Losses []Loss `json:"losses,omitempty"`
	// RealChange is set if the resources are on AWS, where every change needs consent.
	RealChange string `json:"realChange,omitempty"`
	// Started is nil if nothing was done. The call may be repeated with consent to Losses.
	Started *engine.Started `json:"started,omitempty"`
}

func (s *Service) lossesOf(proposal *engine.Proposal, prefix string) (losses []Loss, err error) {
	for _, change := range proposal.Plan.Changes {
		var more []Loss
		switch path, nested := prefix+change.LogicalID, proposal.Nested[change.LogicalID]; {
		case change.Action == plan.Remove:
			more, err = s.lossesAt(path, change.Type, change.PhysicalID, change.Policy, "removed")
		case change.Replaces:
			more, err = s.lossesAt(path, change.Type, change.PhysicalID, change.Policy, "replaced")
		case nested != nil:
			more, err = s.lossesOf(nested, path+"/")
		case change.Type == plan.StackType && change.PhysicalID != "":
			more, err = s.lossesIn(change.PhysicalID, path+"/", "at risk, since its stack's template is not known yet")
		}
		if losses = append(losses, more...); err != nil {
			return nil, err
		}
	}
	return losses, nil
}

// lossesIn returns what goes with a whole stack.
func (s *Service) lossesIn(stackID, prefix, fate string) (losses []Loss, err error) {
	_, resources, err := s.Engine.Resources(engine.ByID(stackID))
	if err != nil && !errors.Is(err, engine.ErrNoStack) { // a nested stack may have been deleted by hand
		return nil, err
	}
	for _, resource := range resources {
		for _, instance := range resource.Instances {
			if instance.Resource.PhysicalID == "" {
				continue
			}
			policy := plan.Disposal(s.Engine.Catalog(), instance.Definition, instance.Definition.DeletionPolicy)
			more, err := s.lossesAt(prefix+resource.LogicalID, resource.Type, instance.Resource.PhysicalID, policy, fate)
			if err != nil {
				return nil, err
			}
			losses = append(losses, more...)
		}
	}
	return slices.Compact(losses), nil
}

func (s *Service) lossesAt(path, typeName, physicalID string, policy eval.Policy, fate string) ([]Loss, error) {
	switch facts, known := s.Engine.Catalog().Type(typeName); {
	case policy == eval.Retain:
		return nil, nil
	case typeName == plan.StackType:
		return s.lossesIn(physicalID, path+"/", fate)
	case !known || !facts.Stateful:
		return nil, nil
	case policy == eval.Snapshot:
		fate += ", leaving a snapshot"
	}
	return []Loss{{path, typeName, fate}}, nil
}
