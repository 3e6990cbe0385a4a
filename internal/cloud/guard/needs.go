package guard

import (
	"cmp"
	"net/url"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/policy"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	rules "formwork/internal/rules/lambda"
	"formwork/internal/value"
)

// SetNeeds says, for the services that do not say it themselves, which actions and resources their calls are about.
func SetNeeds(services ...*wire.Service) {
	needs := map[string]func(*wire.Call, value.Value) []wire.Need{
		"kms": keyNeeds, "lambda": functionNeeds, "logs": logNeeds, "s3": objectNeeds, "secretsmanager": secretNeeds,
		"sns": topicNeeds, "sqs": queueNeeds, "ssm": parameterNeeds, "sts": sessionNeeds,
	}
	for _, service := range services {
		if service.Needs == nil {
			service.Needs = needs[service.Name()]
		}
	}
}

func on(action string, resources ...string) (needs []wire.Need) {
	for _, resource := range resources {
		needs = append(needs, wire.Need{Action: action, Resource: resource})
	}
	return needs
}

// arnOf returns a name that is an ARN already, or else the ARN of a kind of resource. No name gives "".
func arnOf(scope aws.Scope, service, kind, name string) string {
	if name == "" || strings.HasPrefix(name, "arn:") {
		return name
	}
	return scope.ARN(service, kind+name)
}

// complete gives an access the ARN of a resource that its call names in another way, which only the table can tell.
func complete(tx *cloud.Tx, access cloud.Access) cloud.Access {
	if name, isSecret := strings.CutPrefix(access.Resource, secretMark); isSecret {
		_, access.Resource = tx.Locate("AWS::SecretsManager::Secret", name)
		if access.Resource == name && !tx.Get("AWS::SecretsManager::Secret", name).Exists() {
			access.Resource = arnOf(tx.Scope, "secretsmanager", "secret:", name) + policy.Hole
		}
	}
	return access
}

const secretMark = "secret "

func secretNeeds(call *wire.Call, in value.Value) []wire.Need {
	if name := in.Get("SecretId").Or(in.Get("Name")).Text(); name != "" {
		return on("secretsmanager:"+call.Operation, secretMark+name)
	}
	return nil
}

func sessionNeeds(call *wire.Call, in value.Value) []wire.Need {
	if call.Operation == "AssumeRole" {
		return on(assumeRole, in.Get("RoleArn").Text())
	}
	return []wire.Need{}
}

// keyNeeds leaves out the key, whose own policy may grant what the role's do not.
func keyNeeds(call *wire.Call, in value.Value) []wire.Need {
	if in.Has("KeyId") {
		return []wire.Need{}
	}
	return on("kms:"+call.Operation, "")
}

func functionNeeds(call *wire.Call, in value.Value) []wire.Need {
	action, name := "lambda:"+call.Operation, in.Get("FunctionName").Text()
	if call.Operation == "Invoke" {
		action = "lambda:InvokeFunction"
	}
	if name == "" || strings.Contains(call.Operation, "EventSourceMapping") {
		return on(action, in.Get("Resource").Text())
	}
	address := rules.ParseAddress(call.Scope, name)
	address.Qualifier = cmp.Or(address.Qualifier, in.Get("Qualifier").Text())
	return on(action, address.ARN())
}

func logNeeds(call *wire.Call, in value.Value) []wire.Need {
	group := in.Get("logGroupName").Text()
	if group == "" {
		return nil
	}
	end := policy.Hole // policies name a group with and without ":*"
	if stream := in.Get("logStreamName").Text(); stream != "" {
		end = ":log-stream:" + stream
	}
	return on("logs:"+call.Operation, call.Scope.ARN("logs", "log-group:"+group+end))
}

func topicNeeds(call *wire.Call, in value.Value) []wire.Need {
	topic := in.Get("TopicArn").Or(in.Get("TargetArn")).Or(in.Get("ResourceArn")).Or(in.Get("Name")).Text()
	return on("sns:"+strings.TrimSuffix(call.Operation, "Batch"), arnOf(call.Scope, "sns", "", topic))
}

func queueNeeds(call *wire.Call, in value.Value) []wire.Need {
	scope, steps := call.Scope, strings.Split(in.Get("QueueUrl").Or(in.Get("QueueName")).Text(), "/")
	if len(steps) > 1 && aws.IsAccount(steps[len(steps)-2]) {
		scope.Account = steps[len(steps)-2]
	}
	return on("sqs:"+strings.TrimSuffix(call.Operation, "Batch"), arnOf(scope, "sqs", "", steps[len(steps)-1]))
}

func parameterNeeds(call *wire.Call, in value.Value) (needs []wire.Need) {
	for _, name := range append(in.Get("Names").Texts(), in.Get("Name").Or(in.Get("Path")).Or(in.Get("ResourceId")).Text()) {
		if !strings.HasPrefix(name, "arn:") {
			name, _, _ = strings.Cut(name, ":") // a version or a label
		}
		arn := arnOf(call.Scope, "ssm", "parameter/", strings.TrimPrefix(name, "/"))
		if strings.HasPrefix(name, "/aws/") {
			arn = strings.Replace(arn, call.Scope.Account, policy.Hole, 1)
		}
		if arn != "" {
			needs = append(needs, on("ssm:"+call.Operation, arn)...)
		}
	}
	return needs
}

// s3Actions has the calls whose actions go by other names.
var s3Actions = map[string]string{
	"HeadObject": "GetObject", "HeadBucket": "ListBucket", "ListObjects": "ListBucket", "ListObjectsV2": "ListBucket",
	"ListObjectVersions": "ListBucketVersions", "ListBuckets": "ListAllMyBuckets", "DeleteObjects": "DeleteObject",
	"CopyObject": "PutObject", "CreateMultipartUpload": "PutObject", "UploadPart": "PutObject", "UploadPartCopy": "PutObject",
	"CompleteMultipartUpload": "PutObject", "ListParts": "ListMultipartUploadParts", "ListMultipartUploads": "ListBucketMultipartUploads",
	"GetBucketNotificationConfiguration": "GetBucketNotification", "PutBucketNotificationConfiguration": "PutBucketNotification",
	"GetBucketLifecycleConfiguration": "GetLifecycleConfiguration", "PutBucketLifecycleConfiguration": "PutLifecycleConfiguration",
	"DeleteBucketLifecycle": "PutLifecycleConfiguration", "GetBucketEncryption": "GetEncryptionConfiguration",
	"PutBucketEncryption": "PutEncryptionConfiguration", "DeleteBucketEncryption": "PutEncryptionConfiguration",
	"DeleteBucketCors": "PutBucketCORS", "DeleteBucketTagging": "PutBucketTagging", "GetPublicAccessBlock": "GetBucketPublicAccessBlock",
	"PutPublicAccessBlock": "PutBucketPublicAccessBlock", "DeletePublicAccessBlock": "PutBucketPublicAccessBlock",
}

func objectNeeds(call *wire.Call, in value.Value) (needs []wire.Need) {
	action, start := "s3:"+cmp.Or(s3Actions[call.Operation], call.Operation), "arn:"+call.Scope.Partition()+":s3:::"
	bucket := start + in.Get("Bucket").Text()
	onObject := func(action, arn, version string) {
		if version != "" {
			action = strings.Replace(action, "Object", "ObjectVersion", 1)
		}
		needs = append(needs, on(action, arn)...)
	}
	objects := in.Get("Delete", "Objects").Items()
	if in.Has("Key") {
		objects = []value.Value{in}
	}
	for _, object := range objects {
		onObject(action, bucket+"/"+object.Get("Key").Text(), object.Get("VersionId").Text())
	}
	if source := in.Get("CopySource").Text(); source != "" {
		source, version, _ := strings.Cut(source, "?versionId=")
		source, _ = url.PathUnescape(source)
		onObject("s3:GetObject", start+strings.TrimPrefix(source, "/"), version)
	}
	switch {
	case !in.Has("Bucket"):
		return on(action, "")
	case needs == nil:
		return []wire.Need{{Action: action, Resource: bucket, Context: map[string][]string{"s3:prefix": {in.Get("Prefix").Text()}}}}
	}
	return needs
}
