package control

import (
	"context"
	"sync"

	"formwork/internal/diag"
	"formwork/internal/redact"
	"formwork/internal/stack"
	"formwork/internal/value"
)

// knownSecrets keeps the state's secrets ready to search for, since spelling them all out is slow.
type knownSecrets struct {
	mu    sync.Mutex
	texts []string
	set   *redact.Secrets
}

// addSecrets takes in a stack's secret parameters, and what was made of them.
//
// A secret outlives its revision in the events. Reading them all is slow, so a stack
// that has no secret now is searched only in those that the caller is about to show.
func (s *Service) addSecrets(secrets *redact.Secrets, st stack.Stack, shown ...stack.Event) {
	// A record that cannot be read was dropped a moment ago, or fails the caller's own read.
	for _, number := range st.Revisions {
		revision, _ := s.Engine.Revision(st.ID, number)
		for _, parameter := range revision.Settings.Parameters {
			secrets.Collect(parameter.Given, parameter.Resolved)
		}
	}
	if !secrets.IsEmpty() {
		all, _ := s.Engine.Events(st, 0, st.EventCount)
		shown = append(all, shown...)
	}
	for _, event := range shown {
		secrets.Collect(event.Properties)
	}
}

// maskOf returns a function that hides a stack's secrets in ids and reasons. Views that quote more need a [veil].
func (s *Service) maskOf(st stack.Stack, shown ...stack.Event) func(string) string {
	var secrets redact.Secrets
	s.addSecrets(&secrets, st, shown...)
	return secrets.Text
}

// redact hides in a refusal the secrets of a request, those that SSM gives it and those
// that its stack keeps. Any other error passes.
func (s *Service) redact(ctx context.Context, request DeployRequest, err error) error {
	if diag.AsError(err) == nil {
		return err
	}
	st, _ := s.locate(request.Stack) // a stack that cannot be found keeps nothing
	kept, stored := map[string]value.Value{}, map[string]value.Value{}
	for _, parameter := range st.Settings.Parameters {
		kept[parameter.Key] = parameter.Given
	}
	for key, name := range request.SSM {
		parameter, _ := s.Account.Parameter(ctx, st.Scope, name) // what cannot be read was not quoted
		stored[key] = value.String(parameter.Value)
	}
	var secrets redact.Secrets
	outline := outlineOf(request.Template)
	for _, given := range []map[string]value.Value{kept, stored, request.Given()} {
		secrets.AddParameters(outline, given)
	}
	return secrets.Refusal(err)
}
