package guard

import (
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/policy"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/dynamodb"
	"formwork/internal/cloud/service/events"
	"formwork/internal/cloud/service/iam"
	"formwork/internal/cloud/service/lambda"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// ResourcePolicy fills [cloud.Config.Policy].
func ResourcePolicy(tx *cloud.Tx, arn string) value.Value {
	fields, _ := aws.SplitARN(arn)
	find := func(typeName, name string) (cloud.Row, bool) {
		there, id := tx.Locate(typeName, name)
		row := there.Get(typeName, id)
		return row, row.Exists() && !row.Assumed
	}
	var document value.Value
	var row cloud.Row
	isKnown := true
	switch fields.Service {
	case "dynamodb":
		document, isKnown = dynamodb.Policy(tx, arn)
	case "kinesis":
		_, isKnown = find("AWS::Kinesis::Stream", arn)
		document = tx.Get("AWS::Kinesis::ResourcePolicy", arn).Model.Get("ResourcePolicy")
	case "kms":
		row, isKnown = find("AWS::KMS::Key", arn)
		document = row.Model.Get("KeyPolicy").Or(accountOnly(tx.Scope))
	case "lambda":
		document, isKnown = lambda.Policy(tx, arn)
	case "s3":
		bucket, _, _ := strings.Cut(fields.Resource, "/")
		row, isKnown = find("AWS::S3::Bucket", bucket)
		isKnown = isKnown && (row.Text("AccessControl") == "" || row.Text("AccessControl") == "Private") // an ACL may grant it too
		document = tx.Get("AWS::S3::BucketPolicy", bucket).Model.Get("PolicyDocument")
	case "secretsmanager":
		row, isKnown = find("AWS::SecretsManager::Secret", arn)
		document = toolkit.Policy(row)
	case "sns":
		row, isKnown = find("AWS::SNS::Topic", arn)
		document = toolkit.Policy(row)
	case "sqs":
		row, isKnown = find("AWS::SQS::Queue", arn)
		document = toolkit.Policy(row)
	case "events":
		if strings.HasPrefix(fields.Resource, "event-bus/") {
			document = events.Policy(tx, arn)
			_, isMade := find("AWS::Events::EventBus", arn)
			isKnown = isMade || fields.Account == tx.Scope.Account || !document.IsAbsent()
		}
	}
	if !isKnown {
		return value.Unknown("the resource was not made here")
	}
	return document
}

// accountOnly is the policy of a key that was given none: it leaves all to the account's own policies.
func accountOnly(scope aws.Scope) value.Value {
	return toolkit.One("Statement", value.Map(toolkit.Pair("Effect", "Allow"), toolkit.Pair("Action", "kms:*"),
		value.Pair("Principal", value.Map(toolkit.Pair("AWS", scope.Account)))))
}

// policyOf is ResourcePolicy for an access, which may also turn on a role's trust or on the account's policies for logs.
func policyOf(tx *cloud.Tx, access cloud.Access) value.Value {
	switch fields, _ := aws.SplitARN(access.Resource); {
	case access.Action == assumeRole:
		role, isKnown := iam.Role(tx, access.Resource)
		if !isKnown {
			return value.Unknown("the role was not made here")
		}
		return role.Model.Get("AssumeRolePolicyDocument")
	case fields.Service == "logs" && access.Role == "":
		var statements []value.Value
		for _, row := range tx.List("AWS::Logs::ResourcePolicy") {
			statements = append(statements, aws.OneOrMore(aws.Document(row.Model.Get("PolicyDocument")).Get("Statement"))...)
		}
		return toolkit.One("Statement", value.List(statements...))
	case strings.Contains(access.Resource, policy.Hole):
		return value.Value{}
	}
	document := ResourcePolicy(tx, access.Resource)
	if _, name, _ := strings.Cut(access.Action, ":"); document.IsUnknown() && strings.HasPrefix(name, "Create") {
		return value.Value{} // what is yet to be made has no policy
	}
	return document
}
