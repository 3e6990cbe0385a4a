package engine

import (
	"cmp"
	"slices"

	"formwork/internal/diag"
	"formwork/internal/provider"
	"formwork/internal/stack"
)

const invalidChangeSetStatus = "InvalidChangeSetStatus"

// Execution asks for a change set to be executed.
type Execution struct {
	Stack     Ref    `json:"stack"`
	ChangeSet string `json:"changeSet"`
	Token     string `json:"token,omitempty"`
	// DisableRollback is nil if the caller did not say.
	DisableRollback      *bool `json:"disableRollback,omitempty"`
	RetainExceptOnCreate bool  `json:"retainExceptOnCreate,omitempty"`
}

// ExecuteChangeSet starts the operation that a change set describes, and deletes the stack's other ones.
func (e *Engine) ExecuteChangeSet(execution Execution) (Started, error) {
	e.mu.Lock()
	defer e.unlock()
	c, err := e.findChangeSet(execution.Stack, execution.ChangeSet)
	if err != nil {
		return Started{}, err
	}
	if c.RootID != "" {
		return Started{}, diag.Refuse(invalidChangeSetStatus, "Nested change set [%s] must be executed from its root change set", c.ID)
	}
	s, err := e.openStack(c.StackID)
	if err != nil {
		return Started{}, err
	}
	status, operation := stack.UpdateInProgress, stack.Operation{Options: c.Options, Imports: c.Imports, Restore: c.Actual}
	operation.Type, operation.Token, operation.RetainExceptOnCreate = stack.UpdateStack, execution.Token, execution.RetainExceptOnCreate
	switch c.Type {
	case stack.CreateType:
		status, operation.Type = stack.CreateInProgress, stack.CreateStack
	case stack.ImportType:
		status = stack.ImportInProgress
	}
	if earlier, seen, err := replayed(s.Stack, execution.Token, operation.Type); seen {
		return earlier, err
	}
	if disable := execution.DisableRollback; disable != nil {
		if c.Options.OnFailure != "" && c.Options.Mode == "" {
			return Started{}, diag.Invalid("You cannot specify both DisableRollback and OnStackFailure")
		}
		if *disable {
			operation.OnFailure = stack.DoNothing
		}
	}
	if err := e.checkExecutable(s, c, operation.Options); err != nil {
		return Started{}, err
	}
	revision, err := e.revisionOf(s, c)
	if err != nil {
		return Started{}, err
	}
	e.dropChangeSets(s, func(other stack.ChangeSetSummary) bool { return other.ID != c.ID })
	s.ChangeSets[0].Execution = stack.ExecuteInProgress
	s.ChangeSetID, s.Updated, s.RoleARN = c.ID, e.now(), cmp.Or(c.RoleARN, s.RoleARN)
	e.acceptDrift(s, c)
	return e.start(s, status, operation, revision), nil
}

func (e *Engine) checkExecutable(s *liveStack, c stack.ChangeSet, options stack.Options) error {
	switch {
	case c.Failure != "":
		return diag.Refuse(invalidChangeSetStatus, "ChangeSet [%s] cannot be executed in its current status of [FAILED]", c.ID)
	case c.Execution != stack.Available:
		return diag.Refuse(invalidChangeSetStatus, "ChangeSet [%s] cannot be executed in its current execution status of [%s]", c.ID, c.Execution)
	case s.Status == stack.ReviewInProgress:
		return nil
	}
	return cmp.Or(checkUpdatable(s.Stack, options), e.checkIdle(s))
}

func (e *Engine) revisionOf(s *liveStack, c stack.ChangeSet) (*compiled, error) {
	if s.proposed != nil && s.proposed.changeSet.ID == c.ID {
		return s.proposed.revision, nil
	}
	return e.compile(s.Stack, c.Revision)
}

// acceptDrift makes the record say what a drift-aware change set found, so that
// converging on the template undoes it.
func (e *Engine) acceptDrift(s *liveStack, c stack.ChangeSet) {
	for logicalID, drift := range c.Drifts {
		resource := s.resources[logicalID]
		if drift.Status == stack.Gone {
			resource.Current().Resource = provider.Resource{}
			resource.Current().Broken = true
		} else {
			resource.Current().Actual = c.Actual[logicalID]
		}
		resource.Drift = nil
		e.saveResource(s, logicalID)
	}
}

// obsoleteChangeSets retires the change sets that were made for the stack as it was.
func (e *Engine) obsoleteChangeSets(s *liveStack) {
	s.proposed = nil
	s.setExecution(stack.Available, stack.Obsolete)
}

func (e *Engine) finishChangeSet(s *liveStack, status stack.Status) {
	if status.IsSuccess() && status != stack.DeleteComplete {
		s.setExecution(stack.ExecuteInProgress, stack.ExecuteComplete)
	} else {
		s.setExecution(stack.ExecuteInProgress, stack.ExecuteFailed)
	}
}

func (s *liveStack) setExecution(from, to stack.ExecutionStatus) {
	s.ChangeSets = slices.Clone(s.ChangeSets)
	for i := range s.ChangeSets {
		if s.ChangeSets[i].Execution == from {
			s.ChangeSets[i].Execution = to
		}
	}
}
