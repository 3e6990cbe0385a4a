package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"formwork/internal/aws"
	locations "formwork/internal/cloud/service/s3"
	"formwork/internal/diag"
	"formwork/internal/provider"
	"formwork/internal/template/eval"
	"formwork/internal/value"
)

// Zones returns, as Fn::GetAZs does, the zones that have a default subnet, or all if none has.
func (c *Cloud) Zones(ctx context.Context, scope aws.Scope) ([]string, error) {
	type zones struct {
		Items []struct {
			Name string `xml:"zoneName"`
			Type string `xml:"zoneType"`
		} `xml:"availabilityZoneInfo>item"`
	}
	type subnets struct {
		Zones []string `xml:"subnetSet>item>availabilityZone"`
	}
	all, err := ec2[zones](ctx, c, scope, "DescribeAvailabilityZones", nil)
	if err != nil {
		return nil, lookupError(err)
	}
	defaults, err := ec2[subnets](ctx, c, scope, "DescribeSubnets", url.Values{"Filter.1.Name": {"default-for-az"}, "Filter.1.Value.1": {"true"}})
	var names []string
	for _, zone := range all.Items {
		if cmp.Or(zone.Type, "availability-zone") == "availability-zone" && (defaults.Zones == nil || slices.Contains(defaults.Zones, zone.Name)) {
			names = append(names, zone.Name)
		}
	}
	slices.Sort(names)
	return names, lookupError(err)
}

// Parameter implements [provider.Account].
func (c *Cloud) Parameter(ctx context.Context, scope aws.Scope, name string) (provider.Parameter, error) {
	return c.parameter(ctx, scope, name, true)
}

// PlainParameter is Parameter without decryption: a secure string comes without its value.
func (c *Cloud) PlainParameter(ctx context.Context, scope aws.Scope, name string) (provider.Parameter, error) {
	parameter, err := c.parameter(ctx, scope, name, false)
	if parameter.Type == "SecureString" {
		parameter.Value = ""
	}
	return parameter, err
}

func (c *Cloud) parameter(ctx context.Context, scope aws.Scope, name string, decrypt bool) (provider.Parameter, error) {
	got, err := call(ctx, c, ssm.NewFromConfig(c.in(scope.Region)).GetParameter, &ssm.GetParameterInput{Name: &name, WithDecryption: &decrypt})
	if err != nil || got.Parameter == nil {
		return provider.Parameter{}, cmp.Or(lookupError(err, "ParameterNotFound", "ParameterVersionNotFound"), provider.ErrNotFound)
	}
	return provider.Parameter{Type: string(got.Parameter.Type), Value: sdk.ToString(got.Parameter.Value)}, nil
}

// Secret implements [provider.Account].
func (c *Cloud) Secret(ctx context.Context, scope aws.Scope, id, stage, version string) (string, error) {
	named, _ := arn.Parse(id) // a plain name has no region
	client := secretsmanager.NewFromConfig(c.in(cmp.Or(named.Region, scope.Region)))
	got, err := call(ctx, c, client.GetSecretValue, &secretsmanager.GetSecretValueInput{SecretId: &id, VersionStage: optional(stage), VersionId: optional(version)})
	if err != nil {
		return "", lookupError(err, "ResourceNotFoundException")
	}
	if got.SecretString == nil {
		return "", diag.Invalid("The secret %s is binary, and a template can read only text.", id)
	}
	return *got.SecretString, nil
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (c *Cloud) objects(region string) *s3.Client {
	return s3.NewFromConfig(c.in(region), func(options *s3.Options) {
		options.UsePathStyle = options.BaseEndpoint != nil // only AWS has a host for each bucket
		options.DisableLogOutputChecksumValidationSkipped = true
	})
}

// Object implements [provider.Account].
func (c *Cloud) Object(ctx context.Context, scope aws.Scope, address string, limit int) ([]byte, error) {
	at, valid := locations.ParseURL(address)
	if !valid {
		return nil, diag.Invalid("TemplateURL must be a supported URL.")
	}
	read := func(ctx context.Context, region string, _ ...struct{}) ([]byte, error) {
		got, err := c.objects(region).GetObject(ctx, &s3.GetObjectInput{Bucket: &at.Bucket, Key: &at.Key, VersionId: optional(at.Version)})
		if err != nil {
			return nil, err
		}
		defer got.Body.Close()
		return io.ReadAll(io.LimitReader(got.Body, int64(limit)))
	}
	data, err := call(ctx, c, read, scope.Region)
	if moved, answered := errors.AsType[*smithyhttp.ResponseError](err); answered && refusalOf(err) != nil {
		if region := moved.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != scope.Region {
			data, err = call(ctx, c, read, region)
		}
	}
	if isRefusal(err, "NoSuchBucket") {
		return nil, provider.ErrNoBucket
	}
	return data, lookupError(err, "NoSuchKey", "NoSuchVersion")
}

// Upload stores an object in a bucket of this account, unless it is there. Its key must follow from its data.
func (c *Cloud) Upload(ctx context.Context, scope aws.Scope, bucket, key string, read func() ([]byte, error)) error {
	client := c.objects(scope.Region)
	if _, err := call(ctx, c, client.HeadObject, &s3.HeadObjectInput{Bucket: &bucket, Key: &key, ExpectedBucketOwner: &scope.Account}); err == nil {
		return nil
	}
	data, err := read()
	if err != nil {
		return err
	}
	// An archive may take longer than call allows, so the SDK repeats this one.
	_, err = client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: bytes.NewReader(data), ExpectedBucketOwner: &scope.Account},
		func(options *s3.Options) { options.Retryer = retry.NewStandard() })
	return err
}

// Exists implements [provider.Account]. It only fails a stack sooner than a resource would, so
// a value that the credentials may not look up is left for that resource's service to judge.
func (c *Cloud) Exists(ctx context.Context, scope aws.Scope, parameterType, id string) (bool, error) {
	lookup, isEC2 := map[string]struct{ action, member string }{
		"AWS::EC2::AvailabilityZone::Name":   {"DescribeAvailabilityZones", "ZoneName.1"},
		"AWS::EC2::Image::Id":                {"DescribeImages", "ImageId.1"},
		"AWS::EC2::Instance::Id":             {"DescribeInstances", "InstanceId.1"},
		"AWS::EC2::KeyPair::KeyName":         {"DescribeKeyPairs", "KeyName.1"},
		"AWS::EC2::SecurityGroup::GroupName": {"DescribeSecurityGroups", "GroupName.1"},
		"AWS::EC2::SecurityGroup::Id":        {"DescribeSecurityGroups", "GroupId.1"},
		"AWS::EC2::Subnet::Id":               {"DescribeSubnets", "SubnetId.1"},
		"AWS::EC2::VPC::Id":                  {"DescribeVpcs", "VpcId.1"},
		"AWS::EC2::Volume::Id":               {"DescribeVolumes", "VolumeId.1"},
	}[parameterType]
	var err error
	switch {
	case id == "":
		return false, nil
	case isEC2:
		_, err = ec2[struct{}](ctx, c, scope, lookup.action, url.Values{lookup.member: {id}})
	default:
		_, err = c.get(ctx, scope, strings.TrimSuffix(parameterType, "::Id"), id)
	}
	refused := refusalOf(err)
	isMissing := refused != nil && (strings.HasSuffix(refused.code, ".NotFound") || strings.HasSuffix(refused.code, ".Malformed") || isNotFound(err))
	return !isMissing, ctx.Err()
}

// Identify returns the identifier of a resource that has the name which properties ask for. Where it
// cannot be looked up, the creation is left to find the conflict.
func (c *Cloud) Identify(ctx context.Context, scope aws.Scope, typeName string, properties value.Value) (string, error) {
	facts, known := c.config.Catalog.Type(typeName)
	if !known || facts.CustomName(properties) == "" || facts.Unaddressable(properties) != "" {
		return "", nil
	}
	identifier := predictedIdentifier(facts, scope, properties)
	if identifier == "" {
		return "", nil
	}
	if _, err := c.get(ctx, scope, typeName, identifier); err != nil {
		return "", ctx.Err()
	}
	return identifier, nil
}

// Obstacle finds none: on AWS, only the deletion tells.
func (c *Cloud) Obstacle(context.Context, aws.Scope, string, string) (string, error) {
	return "", nil
}

// Assume refuses every role, rather than act with other rights than the caller meant.
func (c *Cloud) Assume(_ context.Context, _ aws.Scope, roleARN string) error {
	return diag.Invalid("formwork does not support a service role (%s) with --cloud aws; it acts with its own credentials", roleARN)
}

// Notify is never needed, since [Cloud.Refuse] refuses a stack that has topics.
func (c *Cloud) Notify(context.Context, aws.Scope, string, string, string) error {
	return errors.ErrUnsupported
}

// Fallback finds exports and outputs in the stacks of AWS's own CloudFormation. It fits the engine's Config.
func (c *Cloud) Fallback(ctx context.Context, scope aws.Scope, lookup eval.Lookup) (value.Value, error) {
	switch lookup.Kind {
	case eval.LookupExport:
		export, err := c.Export(ctx, scope, lookup.Name)
		return export.Value, err
	case eval.LookupOutput:
		scope.Region = cmp.Or(lookup.Region, scope.Region)
		producer, err := c.DescribeStack(ctx, scope, lookup.Stack)
		for _, output := range producer.Outputs {
			if sdk.ToString(output.OutputKey) == lookup.Name {
				return value.String(sdk.ToString(output.OutputValue)), nil
			}
		}
		return value.Value{}, cmp.Or(err, provider.ErrNotFound)
	}
	return value.Value{}, provider.ErrNotFound
}
