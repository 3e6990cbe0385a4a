package control

import (
	"slices"

	"formwork/internal/engine"
	"formwork/internal/explain"
)

// Consent says which losses the caller has agreed to.
type Consent struct {
	All    bool           `json:"all,omitempty"`
	Losses []explain.Loss `json:"losses,omitempty"`
	// RealChange is the [Outcome.RealChange] that the caller has agreed to.
	RealChange string `json:"realChange,omitempty"`
}

func (c Consent) covers(losses []explain.Loss) bool {
	return c.All || !slices.ContainsFunc(losses, func(loss explain.Loss) bool { return !slices.Contains(c.Losses, loss) })
}

// Outcome is the answer to a call that needs consent to lose data.
type Outcome struct {
	Losses []explain.Loss `json:"losses,omitempty"`
	// RealChange is set if the resources are on AWS, where every change needs consent.
	RealChange string `json:"realChange,omitempty"`
	// Started is nil if nothing was done. The call may be repeated with consent to Losses.
	Started *engine.Started `json:"started,omitempty"`
}
