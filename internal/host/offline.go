package host

import (
	"context"

	"formwork/internal/provider"
	"formwork/internal/store"
	"formwork/internal/value"
)

// readOnly is the state of an AWS account that may not be reached.
type readOnly struct {
	store.Backend
	account string
}

func (r readOnly) Commit([]store.Write) error { return NeedsAWS(r.account) }

// offline is an AWS account that may not be reached.
type offline struct{ account string }

func (o offline) Start(context.Context, provider.Request) (provider.Progress, error) {
	return provider.Progress{}, NeedsAWS(o.account)
}

func (o offline) Poll(context.Context, provider.Request, provider.Progress) (provider.Progress, error) {
	return provider.Progress{}, NeedsAWS(o.account)
}

func (o offline) Read(context.Context, provider.Scope, string, string) (provider.Resource, value.Value, error) {
	return provider.Resource{}, value.Value{}, NeedsAWS(o.account)
}

func (o offline) Zones(context.Context, provider.Scope) ([]string, error) {
	return nil, NeedsAWS(o.account)
}

func (o offline) Parameter(context.Context, provider.Scope, string) (provider.Parameter, error) {
	return provider.Parameter{}, NeedsAWS(o.account)
}

func (o offline) Secret(context.Context, provider.Scope, string, string, string) (string, error) {
	return "", NeedsAWS(o.account)
}

func (o offline) Object(context.Context, provider.Scope, string, int) ([]byte, error) {
	return nil, NeedsAWS(o.account)
}

func (o offline) Exists(context.Context, provider.Scope, string, string) (bool, error) {
	return false, NeedsAWS(o.account)
}

func (o offline) Assume(context.Context, provider.Scope, string) error { return NeedsAWS(o.account) }

func (o offline) Notify(context.Context, provider.Scope, string, string, string) error {
	return NeedsAWS(o.account)
}

func (o offline) Identify(context.Context, provider.Scope, string, value.Value) (string, error) {
	return "", NeedsAWS(o.account)
}

func (o offline) Obstacle(context.Context, provider.Scope, string, string) (string, error) {
	return "", NeedsAWS(o.account)
}
