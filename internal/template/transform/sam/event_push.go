package sam

import (
	"slices"

	"formwork/internal/value"
)

// The events here are those where a service invokes the function itself.
var (
	alexaProperties   = []property{{"SkillId", anything}}
	cognitoProperties = []property{
		{"UserPool", text | required}, {"Trigger", aString | aList | required}, {"Trigger.*", aString},
	}
	iotProperties  = []property{{"Sql", text | required | copied}, {"AwsIotSqlVersion", text | copied}}
	logsProperties = []property{{"LogGroupName", text | required | copied}, {"FilterPattern", text | required | copied}}
	s3Properties   = []property{
		{"Bucket", text | required}, {"Events", aString | aList | required}, {"Events.*", aString}, {"Filter", aMap},
	}
	snsProperties = []property{
		{"Topic", text | required},
		{"Region", text | copied},
		{"FilterPolicy", copied},
		{"FilterPolicyScope", copied},
		{"RedrivePolicy", aMap | copied},
		{"SqsSubscription", aBool | aMap},
		{"SqsSubscription.QueuePolicyLogicalId", aString},
	}
)

func expandAlexa(e *source, to target) {
	e.permit(e.id+"Permission", to, "alexa-appkit.amazon.com", fields{"EventSourceToken": e.get("SkillId")})
}

func expandLogs(e *source, to target) {
	permission := e.permit(e.id+"Permission", to, "logs.amazonaws.com", fields{
		"SourceArn": subWith("arn:"+e.Partition+":logs:${AWS::Region}:${AWS::AccountId}:log-group:${__LogGroupName__}:*",
			fields{"__LogGroupName__": e.get("LogGroupName")}),
	})
	e.add(e.id, "AWS::Logs::SubscriptionFilter", fields{"DestinationArn": to.arn}).
		include(e.copied(logsProperties)).dependOn(permission.id)
}

func expandIoT(e *source, to target) {
	rule := e.add(e.id, "AWS::IoT::TopicRule", fields{
		"TopicRulePayload": e.copied(iotProperties).Merge(object(fields{
			"RuleDisabled": value.Bool(false),
			"Actions":      list(single("Lambda", single("FunctionArn", to.arn))),
		})),
	})
	e.permit(e.id+"Permission", to, "iot.amazonaws.com", fields{
		"SourceAccount": sub("${AWS::AccountId}"),
		"SourceArn": subWith("arn:"+e.Partition+":iot:${AWS::Region}:${AWS::AccountId}:rule/${RuleName}",
			fields{"RuleName": rule.ref()}),
	})
}

// edited returns the template's own resource that a property refers to, for the event to
// write into. If there is none, it fails with the complaint and returns a stand-in.
func (s *source) edited(name, complaint string) *resource {
	r := s.resources[s.get(name, "Ref").Text()]
	if r == nil || r.generated {
		s.fail(s.get(name), "%s", complaint).advise("set %s to a Ref of a resource in this template", name)
		return &resource{limits: s.limits}
	}
	if properties := r.get("Properties"); isGiven(properties) && !properties.IsMap() {
		s.fail(properties, "Properties should be a map.").introduce(resourceInvalid(r.id))
	}
	return r
}

// expectIn checks the kind of a property that the event is about to add to.
func (s *source) expectIn(r *resource, rules rule, keys ...string) value.Value {
	v := r.get("Properties").Get(keys...)
	if isGiven(v) && !rules.accepts(v) {
		s.fail(v, "Property '%s' should be %s.", keys[len(keys)-1], rules.allowed()[0]).introduce(resourceInvalid(r.id))
	}
	return given(v)
}

func expandCognito(e *source, to target) {
	pool := e.edited("UserPool", "Cognito events must reference a Cognito UserPool in the same template.")
	e.permit(to.id+"CognitoPermission", to, "cognito-idp.amazonaws.com", fields{"SourceArn": pool.arn()})
	for _, trigger := range asList(e.get("Trigger")) {
		if e.expectIn(pool, aMap, "LambdaConfig").Has(trigger.Text()) {
			e.fail(trigger, "Cognito trigger %q defined multiple times.", trigger)
		}
		pool.set(to.arn, "Properties", "LambdaConfig", trigger.Text())
	}
}

func expandS3(e *source, to target) {
	bucket := e.edited("Bucket", "S3 events must reference an S3 bucket in the same template.")
	// The permission names no bucket, since the bucket has to wait for it.
	permission := e.permit(e.id+"Permission", to, "s3.amazonaws.com", fields{"SourceAccount": ref("AWS::AccountId")})
	if e.condition().IsAbsent() {
		bucket.dependOn(permission.id)
	} else {
		// DependsOn cannot be conditional, but a reference in a tag can.
		e.tagBucket(bucket, object(fields{
			"Key":   str("sam:ConditionalDependsOn:" + permission.id),
			"Value": ifElse(e.condition(), permission.ref(), str("no dependency")),
		}))
	}
	if tags := e.owner.propagatedTags(); isGiven(tags) {
		if isOn(e.declared[bucket.id].Get("Properties", "Tags")) {
			e.warn(e.owner.get("PropagateTags").Range(), "SAM replaces the Tags of the bucket %s with the function's", bucket.id)
		}
		bucket.set(tagList(tags), "Properties", "Tags")
	}

	e.expectIn(bucket, aMap, "NotificationConfiguration")
	e.expectIn(bucket, aList, "NotificationConfiguration", "LambdaConfigurations")
	var notifications []value.Value
	for _, name := range asList(e.get("Events")) {
		notification := object(fields{"Event": name, "Filter": e.get("Filter"), "Function": to.arn})
		notifications = append(notifications, onlyIf(e.condition(), notification).At(e.at))
	}
	bucket.extend(notifications, "Properties", "NotificationConfiguration", "LambdaConfigurations")
}

// tagBucket adds a tag, unless the bucket has one with its key.
func (s *source) tagBucket(bucket *resource, tag value.Value) {
	tags := s.expectIn(bucket, aList|aCall, "Tags")
	if len(branches(tags)) == 0 {
		tags = value.Value{}
	}
	bucket.set(eachBranch(tags, func(outcome value.Value) value.Value {
		if isCall(outcome) {
			s.fail(outcome, "Property 'Tags' should be a list.").introduce(resourceInvalid(bucket.id))
		}
		sameKey := func(other value.Value) bool { return value.Equal(other.Get("Key"), tag.Get("Key")) }
		if slices.ContainsFunc(outcome.Items(), sameKey) {
			return outcome
		}
		return outcome.Append(tag)
	}), "Properties", "Tags")
}

func expandSNS(e *source, to target) {
	topic := e.get("Topic")
	protocol, endpoint := "lambda", to.arn
	if isOn(e.get("SqsSubscription")) {
		protocol, endpoint = "sqs", e.bufferInQueue(to)
	} else {
		e.permit(e.id+"Permission", to, "sns.amazonaws.com", fields{"SourceArn": topic})
	}
	e.add(e.id, "AWS::SNS::Subscription", fields{"Protocol": str(protocol), "Endpoint": endpoint, "TopicArn": topic}).
		include(e.copied(snsProperties))
}

// bufferInQueue puts a queue between a topic and the function, and returns its ARN.
func (s *source) bufferInQueue(to target) value.Value {
	settings := withoutNulls(s.get("SqsSubscription"))
	url, arn := settings.Get("QueueUrl"), settings.Get("QueueArn")
	if !settings.IsMap() {
		fifo := s.resolve(s.declared[referent(s.get("Topic"))].Get("Properties", "FifoTopic"))
		queue := s.add(s.id+"Queue", "AWS::SQS::Queue", fields{"FifoQueue": nonEmpty(fifo)})
		url, arn = queue.ref(), queue.arn()
	} else if url.IsAbsent() || arn.IsAbsent() {
		s.fail(settings, "No QueueARN or QueueURL provided.").
			explain("SqsSubscription must be true, false or a map with QueueArn and QueueUrl")
	}
	policyID := nonEmpty(settings.Get("QueuePolicyLogicalId")).Or(str(s.id + "QueuePolicy"))
	s.addQueuePolicy(policyID.Text(), url, arn, str("*"), s.get("Topic"))
	s.add(s.id+"EventSourceMapping", mappingType, fields{
		"FunctionName":   to.name,
		"EventSourceArn": arn,
		"BatchSize":      nonEmpty(settings.Get("BatchSize")).Or(value.Int(10)),
		"Enabled":        value.Bool(true), // whatever SqsSubscription says
	})
	to.role.attach(s.managedPolicy("service-role/" + queuePolicyName))
	return arn
}
