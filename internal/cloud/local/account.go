package local

import (
	"context"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/iam"
	"formwork/internal/cloud/service/s3"
	"formwork/internal/diag"
	"formwork/internal/provider"
)

// translate turns a service's refusal into what [provider.Account] promises.
func translate(err error) error {
	switch refusal := cloud.AsRefusal(err); {
	case refusal == nil:
		return err
	case refusal.Code == "NoSuchBucket":
		return provider.ErrNoBucket
	case refusal.HandlerCode() == provider.NotFound:
		return provider.ErrNotFound
	default:
		return diag.Invalid("%s", refusal.Message)
	}
}

// Parameter reads an SSM parameter.
func (c *Cloud) Parameter(_ context.Context, scope aws.Scope, name string) (provider.Parameter, error) {
	p, err := c.SSM.Get(scope, name)
	return provider.Parameter{Type: p.Type, Value: p.Value}, translate(err)
}

// PutParameter makes an SSM parameter, or its next version.
func (c *Cloud) PutParameter(_ context.Context, scope aws.Scope, name string, p provider.Parameter) error {
	return translate(c.SSM.Put(scope, name, p.Type, p.Value))
}

// Secret reads a secret's text.
func (c *Cloud) Secret(_ context.Context, scope aws.Scope, id, stage, version string) (string, error) {
	text, err := c.Secrets.Text(scope, id, stage, version)
	return text, translate(err)
}

// Object reads at most limit bytes of the object that a URL names.
func (c *Cloud) Object(_ context.Context, scope aws.Scope, url string, limit int) ([]byte, error) {
	at, ok := s3.ParseURL(url)
	if !ok {
		return nil, diag.Invalid("TemplateURL must be a supported URL.")
	}
	data, err := c.S3.Read(scope, at, limit)
	return data, translate(err)
}

// ArtifactsBucket returns the name of the bucket that holds a scope's packaged code and templates.
func ArtifactsBucket(scope aws.Scope) string {
	return "formwork-artifacts-" + scope.Account + "-" + scope.Region
}

// Assume refuses a role that CloudFormation could not assume.
func (c *Cloud) Assume(_ context.Context, scope aws.Scope, roleARN string) error {
	return c.Do(scope, func(tx *cloud.Tx) error {
		if !iam.Trusts(tx, roleARN, "cloudformation.amazonaws.com") {
			return diag.Invalid("Role %s is invalid or cannot be assumed", roleARN)
		}
		return nil
	})
}

// Notify publishes a stack event to an SNS topic.
func (c *Cloud) Notify(_ context.Context, scope aws.Scope, topicARN, subject, message string) error {
	return translate(c.SNS.Notify(scope, topicARN, subject, message))
}
