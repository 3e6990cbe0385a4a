package engine

import "formwork/internal/stack"

// work is what a phase does.
type work int

const (
	converge work = iota + 1 // bring each resource to the stack's revision, then commit
	cleanUp                  // delete the unbound instances; a failure only abandons one
	tearDown                 // delete every instance
)

// phase is what a status in progress means.
type phase struct {
	work work
	// undoing marks the phases of a rollback.
	undoing bool
	success stack.Status
	// failure follows a failure when there is no rollback; rollback follows it otherwise.
	failure, rollback stack.Status
}

// phaseOf is the whole life cycle of a stack. A status at rest has the zero phase.
func phaseOf(status stack.Status) phase {
	switch status {
	case stack.CreateInProgress:
		return phase{converge, false, stack.CreateComplete, stack.CreateFailed, stack.RollbackInProgress}
	case stack.RollbackInProgress:
		return phase{tearDown, true, stack.RollbackComplete, stack.RollbackFailed, ""}

	case stack.UpdateInProgress:
		return phase{converge, false, stack.UpdateCleanup, stack.UpdateFailed, stack.UpdateRollbackInProgress}
	case stack.UpdateCleanup:
		return phase{cleanUp, false, stack.UpdateComplete, stack.UpdateComplete, ""}
	case stack.UpdateRollbackInProgress:
		return phase{converge, true, stack.UpdateRollbackCleanup, stack.UpdateRollbackFailed, ""}
	case stack.UpdateRollbackCleanup:
		return phase{cleanUp, true, stack.UpdateRollbackComplete, stack.UpdateRollbackComplete, ""}

	case stack.ImportInProgress:
		return phase{converge, false, stack.ImportComplete, stack.ImportRollbackInProgress, stack.ImportRollbackInProgress}
	case stack.ImportRollbackInProgress:
		return phase{cleanUp, true, stack.ImportRollbackComplete, stack.ImportRollbackFailed, ""}

	case stack.DeleteInProgress:
		return phase{tearDown, false, stack.DeleteComplete, stack.DeleteFailed, ""}
	}
	return phase{}
}

// isForward reports whether the phase deploys something new.
func (p phase) isForward() bool { return p.work == converge && !p.undoing }

// afterFailure returns the status that follows a failure in the phase.
func (p phase) afterFailure(operation stack.Operation) stack.Status {
	creating := p.success == stack.CreateComplete
	switch {
	case p.rollback == "" || operation.OnFailure == stack.DoNothing:
		return p.failure
	case creating && operation.Nested:
		return p.failure // the parent's rollback deletes it
	case creating && operation.OnFailure == stack.DeleteAfter:
		return stack.DeleteInProgress
	}
	return p.rollback
}
