package control

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"formwork/internal/packaging"
	"formwork/internal/provider"
	"formwork/internal/redact"
)

// Package packages a template into a scope's bucket of artifacts. Of the options it
// needs only Dir and Exclude.
func (c *Client) Package(ctx context.Context, scope provider.Scope, name string, options packaging.Options) (*packaging.Project, error) {
	b := bucket{c, scope, "formwork-artifacts-" + scope.Account + "-" + scope.Region}
	options.Scope, options.Bucket, options.Upload = scope, b.name, b.ensure
	if c.Upload != nil {
		options.Bucket = c.Bucket
		options.Upload = func(ctx context.Context, key string, data []byte) error { return c.Upload(ctx, scope, key, data) }
	}
	project, err := packaging.Package(ctx, name, options)
	return project, new(redact.Secrets).Refusal(err)
}

// bucket is reached through S3's API, like any client's.
type bucket struct {
	client *Client
	scope  provider.Scope
	name   string
}

// ensure stores an object unless it is there, and makes the bucket on first use.
func (b bucket) ensure(ctx context.Context, key string, data []byte) error {
	if found, err := b.request(ctx, http.MethodHead, key, nil); found || err != nil {
		return err
	}
	found, err := b.request(ctx, http.MethodHead, "", nil)
	if err == nil && !found {
		configuration := ""
		if b.scope.Region != DefaultRegion {
			configuration = "<CreateBucketConfiguration><LocationConstraint>" + b.scope.Region + "</LocationConstraint></CreateBucketConfiguration>"
		}
		_, err = b.request(ctx, http.MethodPut, "", []byte(configuration))
	}
	if err == nil {
		_, err = b.request(ctx, http.MethodPut, key, data)
	}
	return err
}

func (b bucket) request(ctx context.Context, method, key string, body []byte) (found bool, err error) {
	// Signatures are not verified; this one only names the scope.
	signature := "AWS4-HMAC-SHA256 Credential=" + b.scope.Account + "/20000101/" + b.scope.Region + "/s3/aws4_request"
	header := http.Header{"Authorization": {signature}, "User-Agent": {userAgent}}
	status, answer, err := b.client.do(ctx, method, "/"+b.name+"/"+url.PathEscape(key), header, body)
	madeMeanwhile := key == "" && status == http.StatusConflict
	if err == nil && status != http.StatusOK && method != http.MethodHead && !madeMeanwhile {
		err = fmt.Errorf("cannot upload to s3://%s/%s: %s", b.name, key, answer)
	}
	return status == http.StatusOK, err
}
