package upload

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"formwork/internal/aws"
	"formwork/internal/server/action"
	"formwork/internal/server/control"
	"formwork/internal/server/lookup"
)

// bucket is reached through S3's API, like any client's.
type bucket struct {
	client *control.Client
	scope  aws.Scope
	name   string
}

// ensure stores an object unless it is there, and makes the bucket on first use.
func (b bucket) ensure(ctx context.Context, key string, read func() ([]byte, error)) error {
	if found, err := b.request(ctx, http.MethodHead, key, nil); found || err != nil {
		return err
	}
	data, err := read()
	if err != nil {
		return err
	}
	found, err := b.request(ctx, http.MethodHead, "", nil)
	if err == nil && !found {
		configuration := ""
		if b.scope.Region != lookup.DefaultRegion {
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
	header := http.Header{"Authorization": {signature}, "User-Agent": {action.UserAgent}}
	status, answer, err := b.client.Do(ctx, method, "/"+b.name+"/"+url.PathEscape(key), header, body)
	madeMeanwhile := key == "" && status == http.StatusConflict
	if err == nil && status != http.StatusOK && method != http.MethodHead && !madeMeanwhile {
		err = fmt.Errorf("cannot upload to s3://%s/%s: %s", b.name, key, answer)
	}
	return status == http.StatusOK, err
}
