package states

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"formwork/internal/aws"
	"formwork/internal/value"
)

// Resource is what a Task calls.
type Resource struct {
	ARN string
	// Service and Action are those of an integration. A function or an activity that is named by its own ARN has neither.
	Service, Action string
	// Pattern is "", [Sync], [SyncJSON] or [Callback].
	Pattern           string
	IsSDK, IsActivity bool
}

// The patterns of an integration, besides request and response.
const (
	Callback = "waitForTaskToken"
	Sync     = "sync"
	SyncJSON = "sync:2"
)

// integration is what is known of an optimised integration. The lists have spaces between their words.
type integration struct {
	service, action string
	// required are arguments, and optional are all the others, if those are known.
	required, optional string
}

var integrations = []integration{
	{"apigateway", "invoke", "ApiEndpoint Method", ""},
	{"athena", "startQueryExecution", "QueryString", ""},
	{"batch", "submitJob", "JobDefinition JobName JobQueue", ""},
	{"codebuild", "startBuild", "ProjectName", ""},
	{"dynamodb", "deleteItem", "TableName Key", ""},
	{"dynamodb", "getItem", "TableName Key", ""},
	{"dynamodb", "putItem", "TableName Item", ""},
	{"dynamodb", "updateItem", "TableName Key", ""},
	{"ecs", "runTask", "TaskDefinition", ""},
	{"events", "putEvents", "Entries", "EndpointId"},
	{"glue", "startJobRun", "JobName", ""},
	{"http", "invoke", "ApiEndpoint Method", ""},
	{"lambda", "invoke", "FunctionName", "ClientContext DurableExecutionName InvocationType LogType Payload Qualifier TenantId"},
	{"sns", "publish", "Message", "MessageAttributes MessageDeduplicationId MessageGroupId MessageStructure PhoneNumber Subject TargetArn TopicArn"},
	{"sqs", "sendMessage", "MessageBody QueueUrl", "DelaySeconds MessageAttributes MessageDeduplicationId MessageGroupId MessageSystemAttributes"},
	{"states", "startExecution", "StateMachineArn", "Input Name TraceHeader"},
}

var (
	// completeServices have no optimised actions but those in integrations.
	completeServices = []string{"batch", "dynamodb", "ecs", "events", "glue", "lambda", "sns", "sqs", "states"}
	// sdkOnlyServices are often taken for optimised ones.
	sdkOnlyServices  = []string{"cloudformation", "ec2", "kinesis", "rds", "s3", "secretsmanager", "ses", "ssm"}
	neverSync        = []string{"apigateway", "dynamodb", "events", "http", "lambda", "sns", "sqs"}
	neverCallingBack = []string{"athena", "batch", "codebuild", "databrew", "dynamodb", "elasticmapreduce", "glue", "http"}
	// sdkMisnomers are the names that services have in IAM or the CLI, but not in an SDK integration.
	sdkMisnomers = []string{"elbv2", "events", "logs", "states", "stepfunctions"}
)

func (r Resource) integration() integration {
	for _, known := range integrations {
		if known.service == r.Service && known.action == r.Action {
			return known
		}
	}
	return integration{}
}

// ParseResource reads the Resource of a Task.
func ParseResource(text string) (Resource, error) {
	r := Resource{ARN: text}
	arn, isARN := aws.SplitARN(text)
	switch kind, _, _ := strings.Cut(arn.Resource, ":"); {
	case strings.Contains(text, "${"):
		return r, errors.New("neither Fn::Sub nor DefinitionSubstitutions replaces its ${…}")
	case !isARN:
		return r, errors.New("it is not an ARN; Ref gives only the name of a function")
	case !strings.HasPrefix(text, "arn:aws"):
		return r, errors.New("its partition is not one of AWS's")
	case arn.Service == "lambda" && kind == "function":
		return r, nil
	case arn.Service != "states" || kind == "stateMachine":
		return r, errors.New("it must be a function, an activity, or an integration such as arn:aws:states:::sns:publish")
	case kind == "activity":
		r.IsActivity = true
		return r, nil
	}
	call, isSDK := strings.CutPrefix(arn.Resource, "aws-sdk:")
	call, r.Pattern, _ = strings.Cut(call, ".")
	r.Service, r.Action, _ = strings.Cut(call, ":")
	r.IsSDK = isSDK
	switch {
	case r.Action == "" || !unicode.IsLower(rune(r.Action[0])) || strings.Contains(r.Action, "_") || r.Service != strings.ToLower(r.Service):
		return r, errors.New("an integration is written service:actionName, each with a small first letter")
	case isSDK && (slices.Contains(sdkMisnomers, r.Service) || strings.Contains(r.Service, "-")):
		return r, fmt.Errorf("SDK integrations have another name for %s, as they have sfn, eventbridge and cloudwatchlogs", r.Service)
	case !isSDK && (slices.Contains(sdkOnlyServices, r.Service) || slices.Contains(completeServices, r.Service) && r.integration() == integration{}):
		return r, fmt.Errorf("%s is no optimised integration; those of the SDK start with arn:aws:states:::aws-sdk", call)
	}
	return r, nil
}

func (r Resource) hasItsPattern() bool {
	switch r.Pattern {
	case "":
		return true
	case Sync:
		return !r.IsSDK && !slices.Contains(neverSync, r.Service)
	case SyncJSON:
		return !r.IsSDK && r.Service == "states"
	}
	return r.Pattern == Callback && (r.IsSDK || !slices.Contains(neverCallingBack, r.Service))
}

func (o *object) readTask(s *State) {
	arguments, resource := o.arguments(), o.required("Resource")
	s.Arguments, s.Credentials = arguments.template(0), o.field("Credentials").template(0)
	s.TimeoutSeconds = o.orPath("TimeoutSeconds", whole(1, maxSeconds), node.selection)
	s.HeartbeatSeconds = o.orPath("HeartbeatSeconds", whole(1, maxSeconds), node.selection)
	if !resource.is(value.KindString, "an ARN") || strings.Contains(resource.Text(), value.Placeholder) {
		return
	}
	var err error
	s.Resource, err = ParseResource(resource.Text())
	switch r := s.Resource; {
	case err != nil:
		resource.report(BadResource, "%v", err)
		resource.quote(0, "The resource provided %s is not recognized. The value is not a valid resource ARN, or the resource is not available in this region.", r.ARN)
	case !r.hasItsPattern():
		resource.report(BadPattern, "%s:%s cannot be called with .%s", r.Service, r.Action, r.Pattern)
	case o.isExpress && r.Pattern != "":
		resource.report(NotInExpress, "an express workflow cannot use .%s", r.Pattern)
	case o.isExpress && r.IsActivity:
		resource.report(NotInExpress, "an express workflow cannot use an activity")
	case r.Service != "" && (s.Arguments.Form == Object || !o.Has("Parameters") && !o.Has("Arguments")):
		arguments.checkArguments(r, s.Arguments)
	}
}

func (n node) checkArguments(r Resource, given Expression) {
	known, before := r.integration(), len(n.problems)
	for _, name := range given.Keys {
		switch {
		case name == "" || unicode.IsLower(rune(name[0])) || strings.HasSuffix(name, ".$"):
			n.report(UnknownArgument, "%s:%s takes no %s: each name starts with a capital, and only JSONPath ends one with .$", r.Service, r.Action, name)
		case known.optional != "" && !r.IsSDK && !slices.Contains(strings.Fields(known.required+" "+known.optional), name):
			n.report(UnknownArgument, "%s:%s takes no %s", r.Service, r.Action, name)
		}
	}
	if len(n.problems) == before {
		n.checkSpelling(r, r.call(), given)
	}
	if missing := r.missingArguments(given.Keys); missing != nil && len(n.problems) == before {
		n.report(MissingArgument, "%s:%s needs the argument %s", r.Service, r.Action, missing[0])
	}
}
