package cloud

import (
	"formwork/internal/rule"
	"formwork/internal/value"
)

// Hook does a service's part of a change. It may edit the change and other rows, and if it
// returns an error all that is undone. Any rule can be turned off, so a hook must cope
// with properties that a rule would have refused.
type Hook func(tx *Tx, c *Change) error

func (h Hook) run(tx *Tx, c *Change) error {
	if h == nil {
		return nil
	}
	return h(tx, c)
}

// Hooks are what a service adds to a type. Each may be left out.
type Hooks struct {
	// Prepare runs in a create or an update that the rules have passed, when the model has
	// only what was asked for. Whatever it sets is not generated: a name, an id, any attribute.
	Prepare Hook
	// Create, Update and Delete run at the start of the step. The row is complete,
	// but not yet written.
	Create, Update, Delete Hook
	// Finish runs when the step's time has passed. After it, a deleted row is gone.
	Finish Hook

	// Replaces has a stack's update make a new resource, with [Change.Old] set.
	Replaces func(tx *Tx, c *Change) bool
	// View returns the live model, where part of it follows from other rows.
	View func(tx *Tx, row Row) value.Value
	// Facts tell rules what the model does not.
	Facts map[rule.Fact]func(tx *Tx, row Row) value.Value
	// ChangeFacts are facts about the resource being changed that follow from the change itself, such as from its UpdatePolicy.
	ChangeFacts map[rule.Fact]func(tx *Tx, c *Change) value.Value

	// Refers lists the properties that name other resources, beyond those that the catalog knows by their ids.
	Refers []Referral
	// Locate is for a type whose resources go by other names than their identifiers.
	Locate Locator
	// Assume completes the row of a resource that is assumed to exist.
	Assume func(tx *Tx, row *Row)
	// Missing and Taken word the refusals of an unknown id and of a name in use.
	Missing func(id string) error
	Taken   func(other Row) error
}

// Referral is a top-level property that names a resource of a type, or lists some. One that is
// gone is refused, and one that was never seen is assumed to exist.
type Referral struct{ Property, Type string }

// Locator finds a resource by what a template calls it. It returns the transaction
// as seen from the resource's scope, and the row's id there. Whatever it takes for a resource
// must hold the last word of its id, physical id or name, or [Tx.Mentioning] would miss it.
type Locator func(tx *Tx, name string) (*Tx, string)
