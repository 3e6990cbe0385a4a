package s3

import (
	"cmp"
	"context"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func (s *Service) serveBuckets(api *wire.Service) {
	cloud.Handle(s.cloud, api, "CreateBucket", createBucket)
	cloud.Handle(s.cloud, api, "ListBuckets", listBuckets)
	wire.Handle(api, "DeleteBucket", func(_ context.Context, call *wire.Call, in inBucket) (toolkit.None, error) {
		return toolkit.None{}, s.change(call.Scope, in, func(tx *cloud.Tx, _ bucketStore) error { return tx.Delete(bucketType, in.Bucket) })
	})
	cloud.Handle(s.cloud, api, "HeadBucket", func(tx *cloud.Tx, in inBucket) (value.Value, error) {
		bucket, err := in.find(tx)
		return value.Map(toolkit.Pair("BucketRegion", bucket.Region), toolkit.Pair("BucketArn", bucket.Text("Arn"))), err
	})
	cloud.Handle(s.cloud, api, "GetBucketLocation", func(tx *cloud.Tx, in inBucket) (value.Value, error) {
		bucket, err := in.find(tx)
		// S3's first region has no name here.
		return value.Map(toolkit.Pair("LocationConstraint", strings.TrimSuffix(bucket.Region, "us-east-1"))), err
	})
	cloud.Handle(s.cloud, api, "PutBucketPolicy", putBucketPolicy, wire.Accepting("ConfirmRemoveSelfBucketAccess"))
	cloud.Handle(s.cloud, api, "GetBucketPolicy", func(tx *cloud.Tx, in inBucket) (value.Value, error) {
		_, err := in.find(tx)
		policy := tx.Get(policyType, in.Bucket)
		if err == nil && !policy.Exists() {
			err = notFound("NoSuchBucketPolicy", "The bucket policy does not exist", "BucketName", in.Bucket)
		}
		return toolkit.One("Policy", policy.Model.Get("PolicyDocument")), err
	})
	cloud.Handle(s.cloud, api, "DeleteBucketPolicy", func(tx *cloud.Tx, in inBucket) (toolkit.None, error) {
		_, err := in.find(tx)
		if err == nil && tx.Get(policyType, in.Bucket).Exists() {
			err = tx.Delete(policyType, in.Bucket)
		}
		return toolkit.None{}, err
	})
}

type newBucket struct {
	tolerated
	Bucket, ObjectOwnership    string
	ObjectLockEnabledForBucket bool
	CreateBucketConfiguration  value.Value
}

func createBucket(tx *cloud.Tx, in newBucket) (value.Value, error) {
	configuration := in.CreateBucketConfiguration
	region := cmp.Or(configuration.Get("LocationConstraint").Text(), tx.Scope.Region)
	if region == "EU" {
		region = "eu-west-1"
	}
	location := value.Map(toolkit.Pair("Location", "/"+in.Bucket))
	switch existing := tx.Get(bucketType, in.Bucket); {
	case configuration.Has("Bucket") || configuration.Has("Location"):
		return location, wire.Unsupported("directory buckets")
	case !aws.IsRegion(region):
		return location, wire.Errorf("InvalidLocationConstraint", "The specified location-constraint is not valid")
	case !existing.Exists() || existing.Assumed:
	case region == "us-east-1" && existing.Region == region:
		// Only in S3's first region is making one's own bucket again no error.
		return location, nil
	default:
		return location, wire.Errorf("BucketAlreadyOwnedByYou",
			"Your previous request to create the named bucket succeeded and you already own it.")
	}
	properties := value.Map(toolkit.Pair("BucketName", in.Bucket), value.Pair("Tags", configuration.Get("Tags")))
	if in.ObjectOwnership != "" {
		rule := value.Map(toolkit.Pair("ObjectOwnership", in.ObjectOwnership))
		properties = properties.With("OwnershipControls", toolkit.One("Rules", value.List(rule)))
	}
	if in.ObjectLockEnabledForBucket {
		properties = properties.With("ObjectLockEnabled", value.Bool(true)).
			With("VersioningConfiguration", value.Map(toolkit.Pair("Status", "Enabled")))
	}
	home := tx.Scope
	home.Region = region
	_, err := tx.In(home).Create(bucketType, properties)
	return location, err
}

func listBuckets(tx *cloud.Tx, in struct {
	BucketRegion, ContinuationToken, Prefix string
	MaxBuckets                              int
},
) (value.Value, error) {
	buckets, next, err := toolkit.Query{Type: bucketType, Prefix: in.Prefix, Keep: func(bucket cloud.Row) bool {
		return cmp.Or(in.BucketRegion, bucket.Region) == bucket.Region
	}}.Page(tx, in.ContinuationToken, cmp.Or(in.MaxBuckets, 10_000))
	listed := toolkit.Each(buckets, func(bucket cloud.Row) value.Value {
		return value.Map(toolkit.Pair("Name", bucket.ID), value.Pair("CreationDate", wire.Time(bucket.Created)),
			toolkit.Pair("BucketRegion", bucket.Region), toolkit.Pair("BucketArn", bucket.Text("Arn")))
	})
	return value.Map(value.Pair("Buckets", listed), value.Pair("Owner", value.Map(toolkit.Pair("ID", tx.Scope.Account))),
		toolkit.Pair("ContinuationToken", next), toolkit.Pair("Prefix", in.Prefix)), err
}

func putBucketPolicy(tx *cloud.Tx, in struct {
	inBucket
	tolerated
	Policy value.Value
},
) (_ toolkit.None, err error) {
	if _, err := in.find(tx); err != nil {
		return toolkit.None{}, err
	}
	document := aws.Document(in.Policy)
	if document.IsAbsent() {
		return toolkit.None{}, wire.Errorf("MalformedPolicy", "Policies must be valid JSON and the first byte must be '{'")
	}
	properties := value.Map(toolkit.Pair("Bucket", in.Bucket), value.Pair("PolicyDocument", document))
	if policy := tx.Get(policyType, in.Bucket); policy.Exists() {
		_, err = tx.Update(policy, properties)
	} else {
		_, err = tx.Create(policyType, properties)
	}
	return toolkit.None{}, err
}
