package lambda

import (
	"formwork/internal/aws"
	"formwork/internal/rule"
	"formwork/internal/value"
)

// DefaultTimeout is a function's, in seconds.
const DefaultTimeout = 3

const (
	queueType         = "AWS::SQS::Queue"
	defaultVisibility = 30
	source            = "EventSourceArn"
	window            = "MaximumBatchingWindowInSeconds"
)

func mappingRules() []rule.Rule {
	mapping := []string{mappingType}
	return []rule.Rule{{
		ID: "lambda/stream-needs-position", Types: mapping,
		Summary:  "a mapping from a Kinesis or DynamoDB stream, or from MSK, needs a StartingPosition",
		Fix:      "set StartingPosition to LATEST, or to TRIM_HORIZON for the oldest record",
		Evidence: rule.Lint("E3633"),
		Code:     invalid,
		Message:  "1 validation error detected: Value null at 'startingPosition' failed to satisfy constraint: Member must not be null.",
		Check: func(c *rule.Context) {
			if isFrom("kinesis", "dynamodb", "kafka")(c) && !c.Get("StartingPosition").Exists() {
				c.Fail(c.Get())
			}
		},
	}, {
		ID: "lambda/queue-has-position", Types: mapping,
		Summary:  "a mapping from a queue takes no StartingPosition",
		Fix:      "remove StartingPosition",
		Evidence: rule.Quoted("https://github.com/boto/boto3/issues/1613"),
		Code:     invalid, Message: "StartingPosition is not valid for SQS event sources.",
		Check: func(c *rule.Context) {
			if position := c.Get("StartingPosition"); position.Exists() && isFromQueue(c) {
				c.Fail(position)
			}
		},
	}, {
		ID: "lambda/batch-needs-window", Types: mapping,
		Summary:  "a mapping from a queue with a BatchSize over 10 needs a time in which to gather a batch",
		Fix:      "set MaximumBatchingWindowInSeconds to 1 or more",
		Evidence: rule.Quoted("https://github.com/serverless/serverless/issues/8989"),
		Code:     invalid, Message: "Maximum batch window in seconds must be greater than 0 if maximum batch size is greater than 10",
		Check: func(c *rule.Context) {
			if size := c.Get("BatchSize"); size.Int() > 10 && isFromQueue(c) && c.Get(window).Int() == 0 && !isFIFO(c.Get(source)) {
				c.Fail(size)
			}
		},
	}, {
		ID: "lambda/mapping-function-missing", Types: mapping,
		Summary:  "the function, version or alias that a mapping feeds must exist",
		Fix:      "name one that exists; if the template makes it, use !Ref, so that it is made first",
		Evidence: rule.Quoted("https://github.com/aws/aws-cdk/issues/2084"),
		Code:     invalid, Message: "Function does not exist",
		Check: func(c *rule.Context) {
			if _, isMissing := target(c, qualifier(c)); isMissing {
				c.Fail(c.Get("FunctionName")).Explain("%s does not exist", shown(c).ARN())
			}
		},
	}, {
		ID: "lambda/mapping-exists", Types: mapping,
		Summary:  "there can be only one mapping from a source to a function",
		Fix:      "keep one of the two; to rename or replace a mapping, remove the old one in a deployment of its own",
		Evidence: rule.Quoted("https://github.com/aws/aws-cdk/issues/7122"),
		Code:     "ResourceConflictException", Status: 409, Handler: "AlreadyExists",
		Message: `%s arn (" %s ") and function (" %s ") %salready exists. Please update or delete the existing mapping with UUID %s`,
		Check:   refuseTwin,
	}, {
		ID: "lambda/mapping-queue-deleted", Types: mapping,
		Summary:  "the queue that a mapping reads must exist",
		Fix:      "name a queue that exists, or declare it in the template and use !GetAtt QUEUE.Arn",
		Evidence: rule.Described("https://docs.amazonaws.cn/en_us/lambda/latest/dg/services-sqs-configure.html"),
		Code:     invalid,
		Message: "Error occurred while ReceiveMessage. SQS Error Code: AWS.SimpleQueueService.NonExistentQueue. " +
			"SQS Error Message: The specified queue does not exist.",
		Check: rule.When(isFromQueue, func(c *rule.Context) {
			if arn := c.Get(source); arn.Follow(queueType).IsGone() && (c.IsCreate() || c.Changed("FunctionName")) {
				c.Fail(arn).Explain("its queue %s has been deleted", arn)
			}
		}),
	}, {
		ID: "lambda/queue-visibility", Types: mapping,
		Summary:  "a queue must hide a message for at least as long as the function that it feeds may run",
		Fix:      "raise the queue's VisibilityTimeout; AWS recommends six times the function's Timeout",
		Evidence: rule.Quoted("https://github.com/mongodb/docs-worker-pool/pull/878"),
		Code:     invalid, Message: "Queue visibility timeout: %d seconds is less than Function timeout: %d seconds",
		Check: rule.When(isFromQueue, compareTimeouts),
	}}
}

func serviceOf(text string) string {
	arn, _ := aws.ParseARN(text)
	return arn.Service
}

// isFromQueue does not read the ARN of a queue that it can follow, since what that is called decides nothing.
func isFromQueue(c *rule.Context) bool {
	arn := c.Get(source)
	return serviceOf(arn.String()) == "sqs" && (arn.Follow(queueType).IsKnown() || serviceOf(arn.Text()) == "sqs")
}

func refuseTwin(c *rule.Context) {
	arn := c.Get(source)
	for other := range c.OthersLike(arn.Text(), mappingType, source) {
		isSame := func(key string) bool { return value.Equal(other.Get(key).Value(), c.Get(key).Value()) }
		address := func(r rule.Resource) Address { return ParseAddress(c.Scope(), r.Get("FunctionName").Text()) }
		if other.IsDeleting() || !arn.IsSet() || !isSame(source) || address(other) != address(c.Resource) || !isSame("Topics") || !isSame("Queues") {
			continue
		}
		subject, provided := "The event source", "provided mapping "
		if serviceOf(arn.Text()) == "sqs" {
			subject, provided = "An event source mapping with SQS", ""
		}
		c.Fail(arn, subject, arn, shown(c).Name, provided, other.ID())
		return
	}
}

func compareTimeouts(c *rule.Context) {
	queue := c.Get(source).Follow(queueType)
	function, isMissing := target(c, qualifier(c))
	if isMissing || !queue.IsKnown() || !function.IsKnown() {
		return
	}
	hidden, timeout := queue.Get("VisibilityTimeout").IntOr(defaultVisibility), settingsOf(function).Get("Timeout").IntOr(DefaultTimeout)
	if hidden < timeout {
		c.Fail(c.Get(source), hidden, timeout).
			Explain("the queue hides a message for %d seconds, and the function may run for %d", hidden, timeout)
	}
}
