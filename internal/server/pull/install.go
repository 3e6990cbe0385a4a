package pull

import (
	"context"
	"errors"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/server/host"
	"formwork/internal/template/eval"
	"formwork/internal/value"
)

// Install puts a snapshot into a system's local cloud and engine. It tries that on a
// throwaway system first, so that a snapshot which is refused leaves nothing behind.
func (s *Snapshot) Install(ctx context.Context, system *host.System) error {
	if system.Cloud == nil || len(s.Stacks) == 0 {
		return diag.Invalid("a pull needs a stack, and a state of the local cloud")
	}
	for _, copied := range s.Stacks {
		switch _, err := system.Engine.Stack(engine.Ref{Scope: s.Scope, NameOrID: copied.Stack.Name}); {
		case err == nil:
			return diag.Invalid("this state already has %s; for a fresh copy, use a new --state", copied.Stack.Name)
		case !errors.Is(err, engine.ErrNoStack):
			return err
		}
		if _, err := system.Engine.Stack(engine.ByID(copied.Stack.ID)); err == nil {
			return diag.Invalid("this state has the history of an earlier copy of %s; for a fresh copy, use a new --state", copied.Stack.Name)
		}
	}
	elsewhere := func(context.Context, aws.Scope, eval.Lookup) (value.Value, error) {
		return value.Unknown("only the real state may have it"), nil
	}
	trial, err := host.Open(host.Options{Catalog: system.Engine.Catalog(), Engine: engine.Config{Fallback: elsewhere}})
	if err != nil {
		return err
	}
	defer trial.Close()
	throwaway, err := trial.System()
	if err == nil {
		err = s.install(ctx, throwaway)
	}
	if err != nil {
		return err
	}
	return s.install(ctx, system)
}

func (s *Snapshot) install(ctx context.Context, system *host.System) error {
	err := system.Cloud.Do(s.Scope, func(tx *cloud.Tx) error {
		for _, resource := range s.Resources {
			if tx.Type(resource.Type) == nil {
				return diag.Invalid("this formwork does not know the type %s", resource.Type)
			}
			resource.put(tx)
		}
		return nil
	})
	for _, p := range s.Parameters {
		if err == nil {
			err = system.Cloud.SSM.Copy(s.Scope, p.Name, p.Type, p.Deployed)
		}
	}
	if err != nil {
		return err
	}
	system.Engine.InstallExports(s.Scope, s.Exports)
	for _, copied := range s.Stacks {
		if err == nil {
			err = system.Engine.Install(ctx, copied)
		}
	}
	// Now the next update sees what it would on AWS, such as a newer image.
	for _, p := range s.Parameters {
		if err == nil {
			err = system.Cloud.SSM.Copy(s.Scope, p.Name, p.Type, p.Value)
		}
	}
	return err
}

// isMovable reports whether a row can be given another id, since no other row that is made with it holds that id.
func isMovable(facts *catalog.Type, identifier string) bool {
	return facts.Name != secretType && facts.Name != "AWS::EC2::VPCEndpoint" && slices.Equal(facts.PrimaryIdentifier, []string{"Id"}) && catalog.TypeOfID(identifier) == ""
}

var errOtherID = errors.New("the local cloud would give it another id")

// put lets the resource's service make it where it can have the real id, since a service
// keeps more than the properties. Any other row is written as it is.
func (r Resource) put(tx *cloud.Tx) {
	facts, row := tx.Type(r.Type), cloud.Row{Type: r.Type}
	_ = tx.Try(func() error { // a refusal leaves the plain row
		made, err := tx.Create(r.Type, facts.Writable(r.Model))
		switch {
		case err != nil:
			return err
		case made.ID != r.Identifier && !isMovable(facts, r.Identifier):
			return errOtherID
		}
		tx.Remove(made.Type, made.ID)
		row = made
		return nil
	})
	row.ID, row.Ref, row.Model, row.Uses = r.Identifier, r.PhysicalID, r.Model, nil
	for _, reference := range facts.References(r.Model) {
		if reference.ID != row.ID && !reference.IsWrong {
			row.Uses = append(row.Uses, reference.ID)
		}
	}
	if r.Type == secretType && row.Created.IsZero() {
		// Given its write-only properties as a change, the service makes up a value as the template says.
		row.Model = facts.Readable(r.Model)
		_, _ = tx.Update(tx.Put(row), r.Model) // a refusal leaves a secret without a value
		return
	}
	tx.Put(row)
}
