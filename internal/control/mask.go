package control

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"formwork/internal/diag"
	"formwork/internal/redact"
	"formwork/internal/value"
)

// knownSecrets keeps the state's secrets ready to search for, since spelling them all out is slow.
type knownSecrets struct {
	mu    sync.Mutex
	texts []string
	set   *redact.Secrets
}

// secrets returns all that the state has ever known, which every view is masked from. A view
// asks once it has read its records, since a running operation may add a secret with a record.
func (s *Service) secrets() (redact.Secrets, error) {
	texts, err := s.Engine.KnownSecrets()
	if err != nil {
		return redact.Secrets{}, err
	}
	known := &s.known
	known.mu.Lock()
	defer known.mu.Unlock()
	if !slices.Equal(texts, known.texts) {
		known.texts, known.set = texts, cmp.Or(known.set, &redact.Secrets{}).Clone() // other views are reading the old one
		known.set.Add(texts...)
	}
	return redact.Over(known.set), nil
}

// redact hides in a refusal the secrets of a request, those that SSM gives it and those
// that the state knows. Any other error passes.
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
	secrets, readErr := s.secrets()
	if readErr != nil {
		return readErr
	}
	outline := outlineOf(request.Template)
	for _, given := range []map[string]value.Value{kept, stored, request.Given()} {
		secrets.AddParameters(outline, given)
	}
	return secrets.Refusal(err)
}
