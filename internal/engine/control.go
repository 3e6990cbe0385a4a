package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/stack"
)

// Control is a request that needs no template: to delete, roll back or continue.
type Control struct {
	Stack   Ref           `json:"stack"`
	RoleARN string        `json:"roleArn,omitempty"`
	Token   string        `json:"token,omitempty"`
	Options stack.Options `json:"options,omitzero"`
	// Skip is ContinueUpdateRollback's ResourcesToSkip.
	Skip []string `json:"skip,omitempty"`
}

// control runs act on an opened stack, unless the call is the retry of an earlier one.
func (e *Engine) control(ctx context.Context, c Control, kind stack.OperationType, act func(*liveStack, stack.Operation) error) (Started, error) {
	e.mu.Lock()
	defer e.unlock()
	s, err := e.open(c.Stack)
	if err != nil {
		return Started{}, err
	}
	if earlier, seen, err := replayed(s.Stack, c.Token, kind); seen {
		return earlier, err
	}
	e.saveStack(s)
	if s.Status != stack.DeleteComplete {
		if err := e.checkRole(ctx, s.Stack, c.RoleARN); err != nil {
			return Started{}, err
		}
	}
	if err := act(s, stack.Operation{OperationEntry: stack.OperationEntry{Type: kind, Token: c.Token}, Options: c.Options}); err != nil {
		return Started{}, err
	}
	s.RoleARN = cmp.Or(c.RoleARN, s.RoleARN)
	return s.started(), nil
}

// DeleteStack starts to delete a stack. A creation that is under way is cancelled first.
func (e *Engine) DeleteStack(ctx context.Context, c Control) (Started, error) {
	return e.control(ctx, c, stack.DeleteStack, func(s *liveStack, operation stack.Operation) error {
		if s.Status == stack.DeleteInProgress || s.Status == stack.DeleteComplete {
			return nil
		}
		if err := e.checkDeletable(s, c); err != nil {
			return err
		}
		switch busy, err := e.atWork(s); {
		case err != nil:
			return err
		case busy == nil:
			e.start(s, stack.DeleteInProgress, operation, nil)
		case busy == s && s.Status == stack.CreateInProgress:
			s.Operation.OnFailure = stack.DeleteAfter
			e.cancel(s)
		default:
			return diag.Invalid("Stack [%s] cannot be deleted while in status %s", s.Name, busy.Status)
		}
		return nil
	})
}

func (e *Engine) checkDeletable(s *liveStack, c Control) error {
	root, err := e.loadStack(s.TreeID())
	if err != nil {
		root = s // the root has expired, and retained this stack
	}
	switch {
	case root.Protected:
		return diag.Invalid("Stack [%s] cannot be deleted while TerminationProtection is enabled", c.Stack.NameOrID)
	case len(c.Options.Retain) > 0 && s.Status != stack.DeleteFailed:
		return diag.Invalid("Invalid operation on stack [%s]. When you delete a stack, specify which resources to retain "+
			"only when the stack is in the DELETE_FAILED state.", s.ID)
	case c.Options.Force && s.Status != stack.DeleteFailed:
		return diag.Invalid("Invalid operation on stack [%s]. You can activate DeletionMode FORCE_DELETE_STACK in a delete stack "+
			"operation only when the stack is in the DELETE_FAILED state.", s.ID)
	}
	for _, logicalID := range c.Options.Retain {
		switch resource := s.resources[logicalID]; {
		case resource == nil:
			return diag.Invalid("The specified resources to retain must be valid resources belonging to the stack [%s].", s.Name)
		case resource.Status == stack.DeleteComplete:
			return diag.Invalid("The specified resources to retain must be in a valid state. Do not specify resources that are in the DELETE_COMPLETE state.")
		}
	}
	return nil
}

// cancel stops the phase that a stack is in. It is on record at once, and acted on in turn.
func (e *Engine) cancel(s *liveStack) {
	s.Operation.Cancelled = userInitiated
	e.saveStack(s)
	if r := e.runs[s.TreeID()]; r != nil {
		r.enqueue(func() {
			if p := r.passes[s.ID]; p != nil {
				p.cancel(userInitiated)
			}
		})
	}
}

// CancelUpdate stops an update and rolls it back. A call that repeats a token does nothing.
func (e *Engine) CancelUpdate(ref Ref, token string) error {
	e.mu.Lock()
	defer e.unlock()
	s, err := e.open(ref)
	if err != nil {
		return err
	}
	if slices.Contains(s.CancelTokens, token) {
		return nil
	}
	if _, seen, _ := replayed(s.Stack, token, ""); seen {
		return tokenTaken(s.Stack, token)
	}
	if s.Status != stack.UpdateInProgress || s.Operation.Nested {
		return diag.Invalid("CancelUpdateStack cannot be called from current stack status")
	}
	if s.Stable > 0 {
		s.Operation.OnFailure = ""
	}
	if token != "" {
		s.Operation.CancelToken = token
		s.CancelTokens = withLatest(s.CancelTokens, token)
	}
	e.cancel(s)
	return nil
}

// RollbackStack rolls back a stack that failed with rollback disabled.
func (e *Engine) RollbackStack(ctx context.Context, c Control) (Started, error) {
	return e.control(ctx, c, stack.Rollback, func(s *liveStack, operation stack.Operation) error {
		if !isPaused(s.Status) || e.checkIdle(s) != nil {
			return diag.Invalid("RollbackStack cannot be called from current stack status")
		}
		if s.Stable == 0 {
			e.start(s, stack.RollbackInProgress, operation, nil)
			return nil
		}
		return e.startRollback(s, operation)
	})
}

// ContinueUpdateRollback takes up a rollback that has failed.
func (e *Engine) ContinueUpdateRollback(ctx context.Context, c Control) (Started, error) {
	return e.control(ctx, c, stack.ContinueRollback, func(s *liveStack, operation stack.Operation) error {
		if s.Status != stack.UpdateRollbackFailed || e.checkIdle(s) != nil {
			return diag.Invalid("Stack %s cannot be rolled back: ContinueUpdateRollback cannot be called from current stack status", s.Name)
		}
		if s.Operation.Nested {
			return diag.Invalid("RollbackUpdatedStack cannot be invoked on child stacks")
		}
		skipped := make([]resourceOf, len(c.Skip))
		for i, name := range c.Skip {
			var err error
			if skipped[i], err = e.skippable(s, name); err != nil {
				return err
			}
		}
		for _, skip := range skipped {
			skip.stack.resources[skip.logicalID].Skip = true
			e.saveResource(skip.stack, skip.logicalID)
		}
		return e.startRollback(s, operation)
	})
}

func (e *Engine) startRollback(s *liveStack, operation stack.Operation) error {
	if err := e.returnToStable(s); err != nil {
		return err
	}
	operation.Restore = s.Operation.Restore
	e.start(s, stack.UpdateRollbackInProgress, operation, nil)
	return nil
}

// skippable finds a resource whose rollback has failed: LogicalId, or NestedStackName.LogicalId.
func (e *Engine) skippable(root *liveStack, name string) (resourceOf, error) {
	s, logicalID := root, name
	if i := strings.LastIndex(name, "."); i >= 0 {
		child, err := e.open(Ref{root.Scope, name[:i]})
		if err != nil || child.TreeID() != root.TreeID() {
			return resourceOf{}, diag.Invalid("Stack [%s] does not exist", name[:i])
		}
		s, logicalID = child, name[i+1:]
	}
	resource := s.resources[logicalID]
	switch {
	case resource == nil:
		return resourceOf{}, diag.Invalid("Resource %s does not exist for stack %s", logicalID, s.Name)
	case !resource.Status.IsFailure() || resource.Pass != s.Pass-1:
		return resourceOf{}, diag.Invalid("Only the resources in UPDATE_FAILED state can be skipped")
	case resource.Type == stackType:
		child, err := e.loadStack(resource.PhysicalID)
		if err == nil && !slices.Contains([]stack.Status{stack.DeleteInProgress, stack.DeleteComplete, stack.DeleteFailed}, child.Status) {
			return resourceOf{}, diag.Invalid("Nested stacks could not be skipped")
		}
	}
	return resourceOf{s, logicalID}, nil
}

// SetPolicy sets a stack's policy.
func (e *Engine) SetPolicy(ref Ref, body string) error {
	if _, err := stack.ParsePolicy(body); err != nil {
		return err
	}
	_, err := e.edit(ref, func(s *liveStack) error {
		s.Policy = body
		return nil
	})
	return err
}

// Protect turns a stack's termination protection on or off, and returns its id.
func (e *Engine) Protect(ref Ref, protected bool) (string, error) {
	return e.edit(ref, func(s *liveStack) error {
		switch {
		case s.ParentID != "":
			return diag.Invalid("Termination protection cannot be updated on nested stack [%s]. Update it on the root stack.", s.Name)
		case s.Status == stack.DeleteInProgress || s.Status == stack.DeleteComplete:
			return diag.Invalid("Termination protection cannot be updated when stack [%s] is in status [%s]", s.Name, s.Status)
		}
		s.Protected = protected
		return nil
	})
}

func (e *Engine) edit(ref Ref, change func(*liveStack) error) (stackID string, err error) {
	e.mu.Lock()
	defer e.unlock()
	s, err := e.find(ref)
	if err == nil {
		err = change(s)
	}
	if err != nil {
		return "", err
	}
	e.saveStack(s)
	return s.ID, nil
}
