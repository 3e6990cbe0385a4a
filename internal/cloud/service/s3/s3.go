// Package s3 is the local cloud's S3: buckets as rows of the one table, and objects
// as records in the store whose data is in files.
//
// A bucket belongs to one account and is found from any region. Lifecycle rules
// and locks are kept but not acted on.
package s3

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/blob"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/provider"
	"formwork/internal/rule"
	rules "formwork/internal/rules/s3"
	"formwork/internal/value"
)

const (
	bucketType = "AWS::S3::Bucket"
	policyType = "AWS::S3::BucketPolicy"
)

// Service is S3.
type Service struct {
	cloud *cloud.Cloud
	files *blob.Files
}

// New gives a cloud S3's hooks.
func New(c *cloud.Cloud, files *blob.Files) *Service {
	s := &Service{c, files}
	c.Register(bucketType, cloud.Hooks{
		Create: func(tx *cloud.Tx, c *cloud.Change) error {
			if old := tx.Get(bucketType, c.ID); old.Exists() { // it was assumed, and may have been given objects
				if _, err := s.inOrder(tx, old); err != nil {
					return err
				}
			}
			c.Row = withPlainKeys(c.Row)
			return testNewDestinations(tx, c)
		},
		Update: testNewDestinations, Finish: s.finishBucket, Locate: locate, Missing: noSuchBucket,
		Facts: map[rule.Fact]func(*cloud.Tx, cloud.Row) value.Value{rules.Contents: s.contents},
		Taken: func(other cloud.Row) error {
			return cloud.Refuse("BucketAlreadyOwnedByYou", "%s already exists", other.ID).WithStatus(http.StatusConflict).
				WithHandler(provider.AlreadyExists).Because(other.Ref).Worded(rule.FromHandler)
		},
	})
	c.Register(policyType, cloud.Hooks{
		Refers: []cloud.Referral{{Property: "Bucket", Type: bucketType}},
		Taken: func(other cloud.Row) error {
			return cloud.Refuse("BucketPolicyExists", "The bucket policy already exists on bucket %s.", other.ID).
				Because(other.Ref).Worded(rule.FromHandler)
		},
	})
	return s
}

// API returns the served operations.
func (s *Service) API() *wire.Service {
	api := toolkit.NewService("s3")
	s.serveBuckets(api)
	s.serveSettings(api)
	s.serveObjects(api)
	s.serveListings(api)
	s.serveUploads(api)
	return api
}

func notFound(code, message, detail, name string) error {
	return &wire.Error{Status: http.StatusNotFound, Code: code, Message: message, Details: toolkit.One(detail, value.String(name))}
}

func noSuchBucket(name string) error {
	return notFound("NoSuchBucket", "The specified bucket does not exist", "BucketName", name)
}

// locate is a [cloud.Locator] for a bucket's name or ARN.
func locate(tx *cloud.Tx, name string) (*cloud.Tx, string) {
	if _, rest, isARN := strings.Cut(name, ":s3:::"); isARN {
		name = rest
	}
	return tx, name
}

func (s *Service) contents(tx *cloud.Tx, bucket cloud.Row) value.Value {
	switch isEmpty, err := s.bucketStore(tx, bucket).isEmpty(); {
	case err != nil: // a deletion meets it again when it finishes
		return value.Unknown(err.Error())
	case isEmpty:
		return value.String("")
	case bucket.Model.Has("VersioningConfiguration"):
		return value.String(rules.Versions)
	}
	return value.String(rules.Objects)
}

func (s *Service) finishBucket(tx *cloud.Tx, c *cloud.Change) error {
	if c.Action != provider.Delete {
		return nil
	}
	// There are objects only if the rule against that is turned off.
	bs := s.bucketStore(tx, c.Row)
	objects, err := bs.all()
	if err != nil {
		return err
	}
	for _, o := range objects {
		bs.erase(tx, o)
	}
	if policy := tx.Get(policyType, c.ID); policy.Exists() {
		tx.Bury(policy)
	}
	return bs.abortAll(tx)
}

// inBucket is the part of an input that names a bucket.
type inBucket struct{ Bucket, ExpectedBucketOwner string }

func (in inBucket) find(tx *cloud.Tx) (cloud.Row, error) {
	if cmp.Or(in.ExpectedBucketOwner, tx.Scope.Account) != tx.Scope.Account {
		return cloud.Row{}, wire.Errorf("AccessDenied", "Access Denied")
	}
	return findBucket(tx, in.Bucket)
}

// findBucket tells a bucket that was deleted from one that may be somebody's on AWS, such as a publisher's.
func findBucket(tx *cloud.Tx, name string) (cloud.Row, error) {
	bucket, err := tx.Find(bucketType, name)
	if missing, is := errors.AsType[*wire.Error](err); is && !tx.Gone(bucketType, name) {
		missing.Unsupported = "it needs the bucket " + name + ", which was never made here"
	}
	return bucket, err
}

// tolerated are members that need no action: checksums of a small body, and grants.
type tolerated struct {
	ChecksumAlgorithm, ContentMD5, RequestPayer                               string
	ACL, GrantFullControl, GrantRead, GrantReadACP, GrantWrite, GrantWriteACP string
}
