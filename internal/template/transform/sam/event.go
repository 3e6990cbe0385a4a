package sam

import (
	"cmp"
	"slices"

	"formwork/internal/value"
)

// eventType is a kind of entry in Events.
type eventType struct {
	name       string
	properties []property
	expand     func(e *source, to target)
}

// eventTypes returns the events that a SAM type can have.
func eventTypes(resourceType string) []eventType {
	common := []eventType{
		{"CloudWatchEvent", ruleProperties, expandRule},
		{"EventBridgeRule", ruleProperties, expandRule},
		{"ScheduleV2", schedulerProperties, expandScheduler},
	}
	if resourceType == stateMachineType {
		return append(common,
			eventType{"Api", restMachineProperties, expandRestEvent},
			eventType{"Schedule", machineScheduleProperties, expandRule},
		)
	}
	return append(common,
		eventType{"AlexaSkill", alexaProperties, expandAlexa},
		eventType{"Api", restFunctionProperties, expandRestEvent},
		eventType{"CloudWatchLogs", logsProperties, expandLogs},
		eventType{"Cognito", cognitoProperties, expandCognito},
		eventType{"HttpApi", httpEventProperties, expandHTTPEvent},
		eventType{"IoTRule", iotProperties, expandIoT},
		eventType{"S3", s3Properties, expandS3},
		eventType{"Schedule", scheduleProperties, expandRule},
		eventType{"SNS", snsProperties, expandSNS},
		polled("DocumentDB", "Cluster", "", documentDBProperties, configureDocumentDB),
		polled("DynamoDB", "Stream", "AWSLambdaDynamoDBExecutionRole", streamProperties, nil),
		polled("Kinesis", "Stream", "AWSLambdaKinesisExecutionRole", streamProperties, nil),
		polled("MQ", "Broker", "", mqProperties, configureMQ),
		polled("MSK", "Stream", "AWSLambdaMSKExecutionRole", mskProperties, configureMSK),
		polled("SelfManagedKafka", "", "", kafkaProperties, configureKafka),
		polled("SQS", "Queue", queuePolicyName, sqsProperties, nil),
	)
}

// target is what events invoke: a function or state machine, or its alias.
type target struct {
	id        string
	name, arn value.Value
	// variable stands for the ARN inside a Fn::Sub.
	variable string
	// role is the function's generated role, nil if the template supplies one.
	role *resource
}

// readEvents reads and checks the entries of Events.
func (s *source) readEvents() {
	types := eventTypes(s.kind.name)
	var names []string
	for _, t := range types {
		names = append(names, t.name)
	}
	for _, entry := range s.get("Events").Entries() {
		e := &source{transformer: s.transformer, owner: s, id: s.id + entry.Key, name: entry.Key, at: entry.KeyAt}
		s.limits.countSource(e.at)
		typeName, properties := entry.Value.Get("Type"), entry.Value.Get("Properties")
		i := slices.Index(names, typeName.Text())
		switch {
		case i < 0:
			e.fail(typeName, "Resource dict has missing or invalid value for key Type. Event Type is: %s.",
				given(typeName).Or(str("None"))).
				explain("its Type must be one of %s", quoted(names)).suggest(typeName.Text(), names)
		case alphanumeric(e.name) != e.name:
			e.fail(value.Value{}, "Logical ids must be alphanumeric.").introduce(resourceInvalid(e.id))
		case isGiven(properties) && !properties.IsMap():
			e.fail(properties, "Properties should be a map.")
		default:
			e.event, e.properties = types[i], withoutNulls(properties)
			e.check(e.event.name, e.event.properties)
			s.events = append(s.events, e)
		}
	}
}

// expandEvents goes in the order of paths, so that an HTTP API's $default route
// is known before the routes that its permission covers.
func (s *source) expandEvents(to target) {
	for _, e := range slices.SortedStableFunc(slices.Values(s.events), func(a, b *source) int {
		return cmp.Compare(a.get("Path").Text(), b.get("Path").Text())
	}) {
		e.event.expand(e, to)
	}
}

func (s *source) startsStateMachine() bool { return s.root().kind.name == stateMachineType }

// permit lets a principal invoke a function. The details may name another action.
func (s *source) permit(id string, to target, principal string, details fields) *resource {
	return s.add(id, "AWS::Lambda::Permission", fields{
		"Action": str("lambda:InvokeFunction"), "FunctionName": to.name, "Principal": str(principal),
	}).include(object(details))
}

// addEventRole adds the role under which a service delivers the event.
// A schedule has a boundary of its own; other events take their state machine's.
func (s *source) addEventRole(service string, policies ...value.Value) *resource {
	bounded := s.owner
	if s.event.name == "ScheduleV2" {
		bounded = s
	}
	return s.add(s.id+"Role", "AWS::IAM::Role", fields{
		"AssumeRolePolicyDocument": trustPolicy(service),
		"Policies":                 list(policies...),
		"PermissionsBoundary":      nonEmpty(bounded.get("PermissionsBoundary")),
	})
}

func startPolicy(prefix string, to target) value.Value {
	return inlinePolicy(prefix+"StartExecutionPolicy", allow(str("states:StartExecution"), to.arn))
}

// addQueuePolicy lets a principal send to a queue on behalf of sourceARN.
func (s *source) addQueuePolicy(id string, url, arn, principal, sourceARN value.Value) {
	statement := allow(str("sqs:SendMessage"), arn).With("Principal", principal).
		With("Condition", single("ArnEquals", single("aws:SourceArn", sourceARN)))
	s.add(id, "AWS::SQS::QueuePolicy", fields{"Queues": list(url), "PolicyDocument": policyDocument(statement)})
}
