package sam

import "formwork/internal/value"

// destinationType is a kind of place that Lambda sends the outcome of an invocation to.
type destinationType struct {
	name string
	// action lets the function send there. SAM writes sns:publish in lower case.
	action string
	// generated is the type that SAM makes if the destination is left out, and suffix its name.
	generated, suffix string
}

var destinationTypes = []destinationType{
	{"SQS", "sqs:SendMessage", "AWS::SQS::Queue", "Queue"},
	{"SNS", "sns:publish", "AWS::SNS::Topic", "Topic"},
	{"EventBridge", "events:PutEvents", "", ""},
	{"Lambda", "lambda:InvokeFunction", "", ""},
	{"S3Bucket", "", "", ""},
}

// policy lets a function send to a destination of this type.
func (d destinationType) policy(prefix string, arn value.Value) value.Value {
	if d.action == "" {
		return bucketPolicy(prefix, arn)
	}
	return inlinePolicy(prefix+d.name+"Policy", allow(str(d.action), arn))
}

// bucketPolicy lets a function write records of failures to a bucket.
func bucketPolicy(prefix string, arn value.Value) value.Value {
	objects := single("Fn::Join", list(str("/"), list(arn, str("*"))))
	return inlinePolicy(prefix+"S3Policy", allow(str("s3:PutObject"), objects), allow(str("s3:ListBucket"), arn))
}

func findDestinationType(name string) (found destinationType, names []string) {
	for _, d := range destinationTypes {
		if names = append(names, d.name); d.name == name {
			found = d
		}
	}
	return found, names
}

func (s *source) addEventInvokeConfig(alias, role *resource) {
	settings := s.get("EventInvokeConfig")
	if !isOn(settings) {
		return
	}
	config := s.addCompanion(s.id+"EventInvokeConfig", "AWS::Lambda::EventInvokeConfig", fields{
		"DestinationConfig": value.Map(), "FunctionName": ref(s.id), "Qualifier": str("$LATEST"),
	}).include(withoutNulls(pick(settings, "MaximumEventAgeInSeconds", "MaximumRetryAttempts")))
	config.body = config.body.Without("DependsOn")
	if alias != nil {
		config.set(alias.get("Properties", "Name"), "Properties", "Qualifier")
		config.dependOn(alias.id)
	}
	for _, outcome := range withoutNulls(pick(settings.Get("DestinationConfig"), "OnSuccess", "OnFailure")).Entries() {
		kind, names := findDestinationType(outcome.Value.Get("Type").Text())
		s.oneOf(outcome.Value.Get("Type"), "Type", names...)
		arn := s.destination(config.id, outcome, kind)
		config.set(arn, "Properties", "DestinationConfig", outcome.Key, "Destination")
		role.grant(kind.policy(config.id+outcome.Key, arn))
	}
}

// destination returns the ARN for an outcome, after adding a queue or topic if none is named.
func (s *source) destination(configID string, outcome value.Entry, kind destinationType) value.Value {
	named := given(outcome.Value.Get("Destination"))
	condition, whenTrue, lacking := s.whenLacking(named, "Destination")
	if !lacking || isGiven(named) && condition.IsAbsent() {
		return named
	}
	if kind.generated == "" {
		s.fail(named.Or(outcome.Value), "Destination is required if Type is not ['SQS', 'SNS']")
		return named
	}
	made := s.add(configID+outcome.Key+kind.suffix, kind.generated, nil)
	s.expose("Destination"+kind.suffix, made)
	arn := made.arn()
	if kind.name == "SNS" {
		arn = made.ref()
	}
	if condition.IsAbsent() {
		return arn
	}

	otherwise := named.Get("Fn::If").Index(2)
	if !whenTrue {
		otherwise = named.Get("Fn::If").Index(1)
		condition = s.negate("NOT"+condition.Text()+hash(str(configID)), condition)
	}
	made.set(condition, "Condition")
	if own := s.condition(); !own.IsAbsent() {
		// SAM nests each operand in Condition twice.
		both := single("Fn::And", list(holds(holds(own)), holds(holds(condition))))
		made.set(s.defineCondition(own.Text()+"AND"+condition.Text()+hash(str(s.id)), both), "Condition")
	}
	return ifElse(condition, arn, otherwise)
}
