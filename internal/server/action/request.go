package action

import (
	"context"

	"formwork/internal/diag"
	"formwork/internal/server/deployment"
	"formwork/internal/server/lookup"
	"formwork/internal/value"
)

// DeployRequest asks for a stack to be brought to a template.
type DeployRequest struct {
	// AssetBuckets are those to which the CDK will publish. A plan takes their objects to exist.
	AssetBuckets []string        `json:"assetBuckets,omitempty"`
	Stack        lookup.StackRef `json:"stack"`
	deployment.Settings
	// Uploads are the keys of packaged files that the caller has yet to upload. While there are any, the deployment does not start.
	Uploads []string `json:"uploads,omitempty"`
	// NameIsDerived says that the stack's name only follows from the template's.
	NameIsDerived bool `json:"nameIsDerived,omitempty"`
	// WrittenOut says that the user keeps the template as it is sent, so its packaged files must stay.
	WrittenOut bool    `json:"writtenOut,omitempty"`
	Consent    Consent `json:"consent,omitzero"`
}

// maskRefusal hides in a refusal the secrets of a request, those that SSM gives it and those
// that the state knows. Any other error passes.
func (s *Service) maskRefusal(ctx context.Context, request DeployRequest, err error) error {
	if diag.AsError(err) == nil {
		return err
	}
	st, _ := lookup.Locate(s.Engine, request.Stack) // a stack that cannot be found keeps nothing
	kept, stored := map[string]value.Value{}, map[string]value.Value{}
	for _, parameter := range st.Settings.Parameters {
		kept[parameter.Key] = parameter.Given
	}
	for key, name := range request.SSM {
		parameter, _ := s.Account.Parameter(ctx, st.Scope, name) // what cannot be read was not quoted
		stored[key] = value.String(parameter.Value)
	}
	secrets, readErr := s.mask.Secrets()
	if readErr != nil {
		return readErr
	}
	outline := deployment.Outline(s.Engine.Parser(), request.Template)
	for _, given := range []map[string]value.Value{kept, stored, request.Given()} {
		secrets.AddParameters(outline, given)
	}
	return secrets.Refusal(err)
}
