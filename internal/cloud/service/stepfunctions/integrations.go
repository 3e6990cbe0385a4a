package stepfunctions

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"formwork/internal/aws/states"
	"formwork/internal/aws/wire"
	"formwork/internal/aws/wire/model"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// call is what a task asks of a service.
type call struct {
	caller
	resource  states.Resource
	arguments value.Value
}

func (c caller) call(service, operation string, input value.Value) cloud.APICall {
	return cloud.APICall{Scope: c.scope, Role: c.role, Source: c.machine, Service: service, Operation: operation, Input: input}
}

// thrown is a task's failure that is no service's refusal.
type thrown states.Failure

func (t thrown) Error() string { return t.Name + ": " + t.Cause }

// integration has the names of a service: botocore's, the one that starts its errors, that of its general error, and the one in their causes.
type integration struct{ model, prefix, general, title string }

func integrationOf(r states.Resource) integration {
	if !r.IsSDK {
		return map[string]integration{
			"":         {"lambda", "Lambda", "AWSLambdaException", "AWSLambda"},
			"lambda":   {"lambda", "Lambda", "AWSLambdaException", "AWSLambda"},
			"dynamodb": {"dynamodb", "DynamoDB", "AmazonDynamoDBException", "AmazonDynamoDBv2"},
			"events":   {"events", "EventBridge", "AmazonEventBridgeException", "AmazonEventBridge"},
			"sns":      {"sns", "SNS", "AmazonSNSException", "AmazonSNS"},
			"sqs":      {"sqs", "SQS", "AmazonSQSException", "AmazonSQS"},
			"states":   {"stepfunctions", "StepFunctions", "AWSStepFunctionsException", "AWSStepFunctions"},
		}[r.Service]
	}
	prefix := capitalised(r.Service)
	for name := range strings.FieldsSeq("ApiGateway ApiGatewayV2 AutoScaling CloudControl CloudFormation CloudFront CloudTrail CloudWatch CloudWatchLogs " +
		"CognitoIdentityProvider DynamoDb ElasticLoadBalancing ElasticLoadBalancingV2 EventBridge OpenSearch SecretsManager") {
		if strings.EqualFold(name, r.Service) {
			prefix = name
		}
	}
	name := map[string]string{
		"sfn": "stepfunctions", "eventbridge": "events", "cloudwatchlogs": "logs", "cognitoidentityprovider": "cognito-idp",
		"elasticloadbalancing": "elb", "elasticloadbalancingv2": "elbv2",
	}[r.Service]
	return integration{cmp.Or(name, r.Service), prefix, prefix + "Exception", prefix}
}

// failureOf words a call's error as the integration does.
func failureOf(r states.Resource, err error) *states.Failure {
	if err == nil {
		return nil
	} else if own, is := errors.AsType[thrown](err); is {
		return new(states.Failure(own))
	} else if reason := wire.WhyUnsupported(err); reason != "" {
		// No retrier or catcher may hide this, since AWS would have gone another way.
		return &states.Failure{Name: states.RuntimeError, Cause: reason}
	}
	refusal, isRefusal := errors.AsType[*wire.Error](err)
	if own := cloud.AsRefusal(err); !isRefusal && own != nil {
		refusal = &wire.Error{Code: own.Code, Message: own.Answer()}
	} else if !isRefusal {
		return &states.Failure{Name: states.TaskError, Cause: err.Error()}
	}
	in, name, status := integrationOf(r), strings.TrimSuffix(refusal.Code, "Exception"), cmp.Or(refusal.Status, http.StatusBadRequest)
	// The SDK has no class of their own for the errors that all services share.
	shared := []string{"Validation", "ValidationError", "AccessDenied", "MissingParameter", "Serialization", "InternalFailure"}
	if slices.Contains(shared, name) || in.model == "sqs" && name == "InvalidParameterValue" || in.model == "ec2" {
		name = in.general
	} else {
		name += "Exception"
	}
	cause := fmt.Sprintf("%s (Service: %s; Status Code: %d; Error Code: %s; Request ID: %s; Proxy: null)",
		refusal.Message, in.title, status, cmp.Or(refusal.QueryCode, refusal.Code), uuid.NewString())
	if r.IsSDK {
		cause = fmt.Sprintf("%s (Service: %s, Status Code: %d, Request ID: %s)", refusal.Message, in.title, status, uuid.NewString())
	}
	return &states.Failure{Name: in.prefix + "." + name, Cause: cause}
}

// perform makes a task's call, outside any transaction.
func (s *Service) perform(ctx context.Context, c call) (value.Value, error) {
	r := c.resource
	if r.Service == "" {
		if !strings.Contains(r.ARN, ":function:") {
			return value.Value{}, wire.Unsupported("a task whose Resource is only assumed")
		}
		r.Action, c.arguments = "invoke", value.Map(text("FunctionName", r.ARN), text("Payload", c.arguments.JSON()))
	}
	if r.Service == "apigateway" && r.Action == "invoke" && !r.IsSDK {
		return s.invokeAPI(ctx, c.arguments)
	}
	name := integrationOf(r).model
	operation := operationOf(name, r.Action)
	if operation == nil {
		return value.Value{}, wire.Unsupported("the integration %s", r.ARN)
	}
	form := conversion{isSDK: r.IsSDK, keepsBlobs: name == "dynamodb" || name == "kms", quotesBlobs: name == "s3"}
	input, err := form.input(operation.Input, c.arguments)
	if err == nil && name == "lambda" { // what a function does cannot be taken back
		err = s.cloud.Store().Sync()
	}
	if err != nil {
		return value.Value{}, err
	}
	if name == "events" && !r.IsSDK {
		input = input.With("Entries", input.Get("Entries").MapChildren(func(entry value.Value) value.Value {
			return entry.With("Resources", entry.Get("Resources").Append(value.String(c.machine), value.String(c.execution)))
		}))
	}
	answer, err := s.cloud.Call(ctx, c.call(name, operation.Name, input))
	if err != nil {
		return value.Value{}, err
	}
	switch output := form.output(operation.Output, answer); {
	case r.IsSDK:
		return output, nil
	case name == "lambda":
		return functionResult(r, output)
	case name != "events":
		return withMetadata(output), nil
	case output.Get("FailedEntryCount").IntOr(0) > 0:
		return value.Value{}, thrown{Name: "EventBridge.FailedEntry", Cause: output.JSON()}
	default:
		return output, nil
	}
}

func operationOf(service, action string) *model.Operation {
	api := model.Load(service)
	if api == nil {
		return nil
	}
	if operation := api.Operation(capitalised(action)); operation != nil {
		return operation
	}
	for _, name := range api.Operations() {
		if strings.EqualFold(name, action) {
			return api.Operation(name)
		}
	}
	return nil
}

func functionResult(r states.Resource, output value.Value) (value.Value, error) {
	body := output.Get("Payload").Text()
	result := parseOrText(body)
	switch {
	case output.Has("FunctionError"):
		return value.Value{}, thrown{Name: cmp.Or(result.Get("errorType").Text(), "Lambda.Unknown"), Cause: body}
	case r.Service == "":
		return parseOrText(cmp.Or(body, "null")), nil
	}
	return withMetadata(output.With("Payload", result)), nil
}

// withMetadata adds what an optimised integration tells of the HTTP exchange.
func withMetadata(output value.Value) value.Value {
	id, status := uuid.NewString(), output.Get("StatusCode").Or(value.Int(http.StatusOK))
	return output.With("SdkHttpMetadata", value.Map(
		value.Pair("AllHttpHeaders", value.Map(value.Pair("x-amzn-RequestId", value.Strings(id)))),
		value.Pair("HttpHeaders", value.Map(text("x-amzn-RequestId", id))), value.Pair("HttpStatusCode", status),
	)).With("SdkResponseMetadata", value.Map(text("RequestId", id)))
}

// conversion leads between a task's JSON and the shapes of an API.
type conversion struct {
	isSDK bool
	// keepsBlobs leaves them in base64, where others are text. quotesBlobs sends even a text as JSON.
	keepsBlobs, quotesBlobs bool
}

func (c conversion) input(shape *model.Shape, v value.Value) (_ value.Value, err error) {
	switch shape.Type {
	case model.Struct:
		var members value.MapBuilder
		for _, entry := range v.Entries() {
			member := shape.Member(entry.Key)
			if member == nil {
				return v, thrown{Name: states.RuntimeError, Cause: fmt.Sprintf(
					"The Parameters could not be used to start the Task: [The field %q is not supported by Step Functions]", entry.Key)}
			}
			if entry.Value.Kind() != value.KindNull {
				converted, memberErr := c.input(member, entry.Value)
				err = cmp.Or(err, memberErr)
				members.Add(value.Pair(member.Name, converted))
			}
		}
		if v.IsMap() {
			return members.Value(), err
		}
	case model.List, model.Map:
		if v.IsList() == (shape.Type == model.List) && !v.IsScalar() {
			v = v.MapChildren(func(item value.Value) value.Value {
				converted, itemErr := c.input(shape.Item, item)
				err = cmp.Or(err, itemErr)
				return converted
			})
			return v, err
		}
	case model.String:
		return value.String(asText(v)), nil
	case model.Blob:
		data := asText(v)
		if _, notJSON := value.ParseJSON(data); c.keepsBlobs {
			return value.String(data), nil
		} else if c.quotesBlobs || shape.Name == "Payload" && notJSON != nil {
			data = v.JSON()
		}
		return value.String(base64.StdEncoding.EncodeToString([]byte(data))), nil
	default:
		return v, nil
	}
	return v, thrown{Name: states.RuntimeError, Cause: fmt.Sprintf(
		"The Parameters could not be used to start the Task: [The value %.200s has the wrong type]", v.JSON())}
}

func (c conversion) output(shape *model.Shape, v value.Value) value.Value {
	switch shape.Type {
	case model.Struct:
		var members value.MapBuilder
		for _, entry := range v.Entries() {
			if member := shape.Member(entry.Key); member != nil {
				members.Add(value.Pair(c.memberName(member.Name), c.output(member, entry.Value)))
			}
		}
		return members.Value()
	case model.List, model.Map:
		return v.MapChildren(func(item value.Value) value.Value { return c.output(shape.Item, item) })
	case model.Blob:
		if data, err := base64.StdEncoding.DecodeString(v.Text()); err == nil && !c.keepsBlobs {
			return value.String(strings.ToValidUTF8(string(data), "\uFFFD"))
		}
	case model.Integer, model.Float, model.Boolean:
		return parseOrText(v.Text())
	default:
	}
	return v
}

// memberName follows Java's SDK, which writes an acronym as a word: Arn, DbInstance, Md5OfBody.
func (c conversion) memberName(name string) string {
	isUpper := func(i int) bool { return name[i] >= 'A' && name[i] <= 'Z' }
	letters := []byte(capitalised(name))
	for i := 1; i < len(name) && c.isSDK; i++ {
		if startsWord := i+1 < len(name) && name[i+1] >= 'a' && name[i+1] <= 'z'; isUpper(i) && isUpper(i-1) && !startsWord {
			letters[i] += 'a' - 'A'
		}
	}
	return string(letters)
}
