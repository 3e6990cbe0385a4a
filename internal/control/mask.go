package control

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/explain"
	"formwork/internal/stack"
	"formwork/internal/value"
)

// maskOf returns a function that hides a stack's secrets in text that has lost its
// marks: a name that was made of one, or a service's error that quotes one.
//
// A secret outlives its revision in the events. Reading them all is slow, so a stack
// that has no secret now is searched only in those that the caller is about to show.
func (s *Service) maskOf(st stack.Stack, shown ...stack.Event) func(string) string {
	secrets := map[string]bool{}
	collect := func(part value.Value) bool {
		const shortest = 4 // less would turn up by chance, and give itself away
		if part.IsSecret() && len(part.Text()) >= shortest {
			secrets[part.Text()] = true
		}
		return true
	}
	// A record that cannot be read was dropped a moment ago, or fails the caller's own read.
	for _, number := range st.Revisions {
		revision, _ := s.Engine.Revision(st.ID, number)
		for _, parameter := range revision.Settings.Parameters {
			collect(parameter.Resolved.Or(parameter.Given))
		}
	}
	if len(secrets) > 0 {
		all, _ := s.Engine.Events(st, 0, st.EventCount)
		shown = append(all, shown...)
	}
	for _, event := range shown {
		event.Properties.Walk(collect)
	}
	var pairs []string
	for _, secret := range slices.SortedFunc(maps.Keys(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		// Some services turn names to lower case.
		pairs = append(pairs, secret, value.Mask, strings.ToLower(secret), value.Mask)
	}
	return strings.NewReplacer(pairs...).Replace
}

// redact hides a request's secrets, and those that its stack keeps, in a refusal. Any other error passes.
func (s *Service) redact(request DeployRequest, err error) error {
	if diag.AsError(err) == nil {
		return err
	}
	given := map[string]value.Value{}
	st, _ := s.locate(request.Stack) // a stack that cannot be found keeps nothing
	for _, kept := range st.Settings.Parameters {
		given[kept.Key] = kept.Given
	}
	for _, parameter := range request.Parameters {
		if !parameter.UsePrevious {
			given[parameter.Key] = value.String(parameter.Value)
		}
	}
	return explain.RedactRefusal(err, explain.SecretsOf(outlineOf(request.Template), given)...)
}
