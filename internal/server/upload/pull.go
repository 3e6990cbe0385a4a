package upload

import (
	"context"

	"formwork/internal/cloud/service/s3"
	"formwork/internal/server/action"
	"formwork/internal/server/control"
	"formwork/internal/server/pull"
	"formwork/internal/server/view"
)

// Pull installs a stack, and puts its nested templates where their parents will look for them.
func Pull(ctx context.Context, c *control.Client, snapshot *pull.Snapshot) (view.Detail, error) {
	detail, err := control.Call(ctx, c, (*action.Service).Pull, *snapshot)
	for url, body := range snapshot.Templates {
		if at, valid := s3.ParseURL(url); valid && err == nil {
			err = bucket{c, snapshot.Scope, at.Bucket}.ensure(ctx, at.Key, func() ([]byte, error) { return []byte(body), nil })
		}
	}
	return detail, err
}
