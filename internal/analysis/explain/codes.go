package explain

import "formwork/internal/diag"

// The codes of findings about an update.
const (
	CodeCustomName    diag.Code = "custom-name"
	CodeDenied        diag.Code = "denied"
	CodeUndelivered   diag.Code = "undelivered"
	CodeDataLoss      diag.Code = "data-loss"
	CodeNoEffect      diag.Code = "no-effect"
	CodeNotAdded      diag.Code = "replaced-not-added"
	CodeNotRerun      diag.Code = "script-not-rerun"
	CodeNotRolled     diag.Code = "instances-not-replaced"
	CodeRenamed       diag.Code = "renamed-resource"
	CodeImmutable     diag.Code = "immutable"
	CodeStillAttached diag.Code = "still-attached"
)

// The codes of findings about what has happened to a stack.
const (
	CodeDeletedOutside   diag.Code = "deleted-outside"
	CodeHiddenDependency diag.Code = "hidden-dependency"
	CodeLog              diag.Code = "code-log"
	CodeObsolete         diag.Code = "obsolete-change-set"
	CodeStuck            diag.Code = "stuck"
	CodeWaiting          diag.Code = "waiting"
)
