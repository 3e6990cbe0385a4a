package events

import (
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/rule"
)

const (
	bus            = "events:event-bus"
	apiDestination = "events:api-destination"
	document       = "ssm:document"
	automation     = "ssm:automation-definition"
	cluster        = "ecs:cluster"
)

// kindOf returns the service in a target's ARN, and for a service with several kinds of resource also the kind.
func kindOf(arn rule.Cursor) string {
	service := arn.ARNService()
	if service != "events" && service != "ssm" && service != "ecs" {
		return service
	}
	fields, _ := aws.SplitARN(arn.Text())
	kind, _, _ := strings.Cut(fields.Resource, "/")
	return service + ":" + kind
}

// targetIs holds for a target of one of some kinds.
func targetIs(kinds ...string) rule.Condition {
	return func(c *rule.Context) bool { return slices.Contains(kinds, kindOf(c.Property("Arn"))) }
}

// inTargets runs checks in each target for which a condition holds.
func inTargets(condition rule.Condition, checks ...rule.Check) rule.Check {
	return rule.In("Targets.*", rule.When(condition, checks...))
}

// failWith returns a check that refuses a property of a target, with another for the message's argument.
func failWith(property, argument string) rule.Check {
	return func(c *rule.Context) { c.Fail(c.Property(property), c.Property(argument)) }
}

func lacks(property string) rule.Condition { return rule.Not(rule.Has(property)) }

// IsFIFOQueue reports whether a value is the ARN of a FIFO queue.
func IsFIFOQueue(arn rule.Cursor) bool {
	return arn.ARNService() == "sqs" && strings.HasSuffix(arn.Text(), ".fifo")
}

func targetRules() []rule.Rule {
	needsRole := rule.Or(isOwnOrRemoteBus, targetIs(apiDestination, automation, cluster, document,
		"appsync", "batch", "codebuild", "codepipeline", "firehose", "glue", "kinesis", "redshift", "redshift-serverless", "sagemaker", "states"))
	return rule.For(ruleType, validation, []rule.Rule{{
		ID: "events/too-many-targets", Code: "LimitExceededException",
		Summary:  "a rule has five targets at most",
		Fix:      "add a second rule with the same pattern, or send to a topic",
		Evidence: rule.Reference("Events::Rule", "Targets"),
		Message:  "The requested resource exceeds the maximum number allowed.",
		Check:    rule.MaxItems("Targets", 5),
	}, {
		ID:      "events/target-id-twice",
		Summary: "each target of a rule needs an Id of its own",
		Fix:     "change one of them",
		// The API tells targets apart by their ids, but does not say that it refuses a repeated one.
		MayPass:  true,
		Evidence: rule.Model("events", "Target.Id"),
		Check:    rule.UniqueAmong("Id", "Targets"),
	}, {
		ID:       "events/target-arn",
		Summary:  "a target is named by its ARN, and Ref gives only the name or the URL of most resources",
		Fix:      "use !GetAtt RESOURCE.Arn",
		Evidence: rule.Model("events", "Target.Arn"),
		Check:    rule.ARNOf("Targets.*.Arn"),
	}, {
		ID:       "events/target-kind",
		Summary:  "EventBridge cannot send to a bucket, a table, a role, a connection or a rule, and the target of an ECS task is its cluster",
		Fix:      "name a target that EventBridge supports, such as a function, a queue or a state machine",
		Evidence: rule.Described("https://github.com/awslabs/rds-snapshot-tool/issues/8"),
		Check: inTargets(
			targetIs("s3", "dynamodb", "iam", "rds", "ses", "events:connection", "events:rule", "ecs:task-definition", "ecs:service"), failWith("Arn", "Id")),
	}, {
		ID:       "events/target-region",
		Summary:  "a target that is not a bus must be in the rule's region",
		Fix:      "send to a bus in that region, and give it a rule for the target",
		Evidence: rule.Described("https://dev.to/aws-builders/eventbridge-to-sqs-when-cross-region-and-cross-account-1jgd"),
		Check:    inTargets(rule.Not(targetIs(bus)), rule.InOwnRegion("Arn")),
	}, {
		ID:      "events/target-is-own-bus",
		Summary: "a rule cannot send to the bus that it is on",
		Fix:     "send to another bus",
		Check: inTargets(targetIs(bus), func(c *rule.Context) {
			own := c.Get("EventBusName")
			if arn := c.Property("Arn"); arn.Is(own.Text()) || own.ARNService() == "" && arn.Is(c.Scope().ARN("events", "event-bus/"+busName(own))) {
				c.Fail(arn)
			}
		}),
	}, {
		ID:       "events/target-needs-role",
		Summary:  "a target such as a state machine, a stream, a task, a build or a bus needs a RoleArn of its own",
		Fix:      "give the target a RoleArn; the rule's own does not count",
		Evidence: rule.Quoted("https://github.com/awsdocs/aws-cloudformation-user-guide/pull/1178"),
		Message:  "RoleArn is required for target %s.",
		Check:    inTargets(rule.And(lacks("RoleArn"), needsRole), failWith("RoleArn", "Arn")),
	}, {
		ID:       "events/log-target-with-role",
		Summary:  "a log group as a target takes no RoleArn",
		Fix:      "remove it, and let EventBridge in with an AWS::Logs::ResourcePolicy",
		Evidence: rule.Quoted("https://github.com/terraform-aws-modules/terraform-aws-eventbridge/issues/136"),
		Message:  "RoleArn is not supported for target %s.",
		Check:    inTargets(rule.And(rule.Has("RoleArn"), targetIs("logs")), failWith("RoleArn", "Arn")),
	}, {
		ID:       "events/dead-letter-arn",
		Summary:  "a DeadLetterConfig takes the ARN of a queue, and Ref gives its URL",
		Fix:      "use !GetAtt QUEUE.Arn",
		Evidence: rule.Model("events", "DeadLetterConfig.Arn"),
		Check:    rule.ARNOf("Targets.*.DeadLetterConfig.Arn", "sqs"),
	}, {
		ID:       "events/dead-letter-region",
		Summary:  "a target's dead-letter queue must be in the rule's region",
		Fix:      "use a queue in this region",
		Evidence: rule.CDK("aws-events-targets/lib/util"),
		Check:    rule.InOwnRegion("Targets.*.DeadLetterConfig.Arn"),
	}, {
		ID:       "events/dead-letter-fifo",
		Summary:  "a target's dead-letter queue cannot be a FIFO queue",
		Fix:      "use a standard queue",
		Evidence: rule.Quoted("https://dev.classmethod.jp/articles/tsnote-eventbridge-can-a-fifo-queue-be-specified-as-the-dead-letter-queue-for-an-eventbridge-rule"),
		Message:  "SQS FIFO is not supported by Dead Letter Queues.",
		Check:    rule.Every("Targets.*.DeadLetterConfig.Arn", func(arn rule.Cursor) bool { return !IsFIFOQueue(arn) }),
	}})
}

// isOwnOrRemoteBus leaves out a bus of another account in this region, which may admit the account itself.
func isOwnOrRemoteBus(c *rule.Context) bool {
	arn := c.Property("Arn")
	return kindOf(arn) == bus && (arn.ARNRegion() != c.Scope().Region || strings.HasPrefix(arn.Text(), c.Scope().ARN("events", "")))
}
