package stack

import (
	"time"

	"formwork/internal/value"
)

// DriftStatus says how a stack or a resource compares with its template.
type DriftStatus string

// The drift statuses. Drifted is a stack's; Modified and Gone are a resource's.
const (
	NotChecked DriftStatus = "NOT_CHECKED"
	InSync     DriftStatus = "IN_SYNC"
	Drifted    DriftStatus = "DRIFTED"
	Modified   DriftStatus = "MODIFIED"
	Gone       DriftStatus = "DELETED"
)

// Drift is the result of comparing one resource with its definition.
type Drift struct {
	Status DriftStatus `json:"status"`
	Time   time.Time   `json:"time"`
	// Expected and Actual hold only the properties that were compared.
	Expected    value.Value        `json:"expected,omitzero"`
	Actual      value.Value        `json:"actual,omitzero"`
	Differences []value.Difference `json:"differences,omitempty"`
}

// Detection is the result of comparing a stack.
type Detection struct {
	ID      string      `json:"id"`
	StackID string      `json:"stackId"`
	Status  DriftStatus `json:"status"`
	Time    time.Time   `json:"time"`
	Drifted int         `json:"drifted"`
}
