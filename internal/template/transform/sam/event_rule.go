package sam

import (
	"slices"

	"formwork/internal/value"
)

// The events here are EventBridge's: rules, and schedules of both generations.

var deliveryProperties = []property{
	{"DeadLetterConfig", aMap},
	{"Input", text},
	{"RetryPolicy", aMap},
	{"State", text | copied | unlessEmpty},
}

var ruleProperties = slices.Concat(deliveryProperties, []property{
	{"Enabled", aBool | aCall},
	{"EventBusName", text | copied},
	{"InputPath", text},
	{"InputTransformer", anything},
	{"Pattern", aMap},
	{"RuleName", text},
	{"Target", aMap},
})

var scheduleProperties = slices.Concat(deliveryProperties, []property{
	{"Description", text | copied},
	{"Enabled", aBool | aCall},
	{"Name", text | copied},
	{"RuleName", text}, // SAM takes it, but names a schedule only by Name
	{"Schedule", text | required},
})

var machineScheduleProperties = slices.Concat(scheduleProperties, []property{{"RoleArn", anything}, {"Target", aMap}})

var schedulerProperties = slices.Concat(deliveryProperties, []property{
	{"Description", text | copied},
	{"EndDate", copied},
	{"FlexibleTimeWindow", aMap | unlessEmpty},
	{"GroupName", text | copied},
	{"KmsKeyArn", text | copied},
	{"Name", text | unlessEmpty},
	{"OmitName", aBool},
	{"PermissionsBoundary", text},
	{"RoleArn", text | unlessEmpty},
	{"ScheduleExpression", text | required | copied},
	{"ScheduleExpressionTimezone", text | copied},
	{"StartDate", copied},
})

// maxTargetID is how long the id of a rule's target may be.
const maxTargetID = 64

func expandRule(e *source, to target) {
	rule := e.add(e.id, "AWS::Events::Rule", fields{
		"EventPattern":       e.get("Pattern"),
		"Name":               when(!e.has("Schedule"), e.get("RuleName")),
		"ScheduleExpression": e.get("Schedule"),
	}).include(e.copied(e.event.properties))
	if enabled := e.get("Enabled"); isGiven(enabled) {
		if e.has("State") {
			e.fail(enabled, "State and Enabled Properties cannot both be specified.")
		}
		// SAM does not evaluate a call here, so any call enables the rule.
		rule.set(when(isOn(enabled), str("ENABLED")).Or(str("DISABLED")), "Properties", "State")
	}

	suffix, role := "LambdaTarget", value.Value{}
	if e.startsStateMachine() {
		suffix, role = "StepFunctionsTarget", e.get("RoleArn")
		if role.IsAbsent() {
			role = e.addEventRole("events", startPolicy(e.id+"Role", to)).arn()
		}
	} else {
		e.permit(e.id+"Permission", to, "events.amazonaws.com", fields{"SourceArn": rule.arn()})
	}
	id := e.id[:min(len(e.id), maxTargetID-len(suffix))] + suffix
	delivery := object(fields{
		"Arn":              to.arn,
		"DeadLetterConfig": e.deadLetterConfig(rule),
		"Id":               e.get("Target", "Id").Or(str(id)),
		"RoleArn":          role,
	}).Merge(pick(e.properties, "Input", "InputPath", "InputTransformer", "RetryPolicy"))
	rule.set(list(delivery), "Properties", "Targets")
}

func expandScheduler(e *source, to target) {
	if e.get("OmitName").IsTrue() && e.has("Name") {
		e.fail(e.get("Name"), "Name cannot be set if OmitName is True")
	}
	schedule := e.add(e.id, "AWS::Scheduler::Schedule", fields{
		"FlexibleTimeWindow": e.get("FlexibleTimeWindow").Or(single("Mode", str("OFF"))),
		"Name":               when(!e.get("OmitName").IsTrue(), e.get("Name").Or(str(e.id))),
	}).include(e.copied(schedulerProperties))

	deadLetters, role := e.deadLetterConfig(nil), e.get("RoleArn")
	if role.IsAbsent() {
		invoke := inlinePolicy(e.id+"LambdaPolicy", allow(str("lambda:InvokeFunction"), to.arn))
		if e.startsStateMachine() {
			invoke = startPolicy(e.id, to)
		}
		send := inlinePolicy(e.id+"SQSPolicy", allow(str("sqs:SendMessage"), deadLetters.Get("Arn")))
		role = e.addEventRole("scheduler", invoke, when(isGiven(deadLetters), send)).arn()
	}
	schedule.set(object(fields{"Arn": to.arn, "RoleArn": role, "DeadLetterConfig": deadLetters}).
		Merge(pick(e.properties, "Input", "RetryPolicy")), "Properties", "Target")
}

// deadLetterConfig returns where a rule sends what it cannot deliver, after adding the queue if asked to.
// The rule is nil for a schedule, which sends under its role and so needs no queue policy.
func (s *source) deadLetterConfig(rule *resource) value.Value {
	config := s.get("DeadLetterConfig")
	queueID := nonEmpty(config.Get("QueueLogicalId")).Or(str(s.id + "Queue"))
	switch {
	case config.IsAbsent():
		return config
	case config.Has("Arn") && config.Has("Type"):
		s.failByID(config, "You can either define 'Arn' or 'Type' property of DeadLetterConfig.")
	case config.Has("Arn"):
		return pick(config, "Arn")
	case !config.Has("Type"):
		s.failByID(config, "No 'Arn' or 'Type' property provided for DeadLetterConfig.")
	case config.Get("Type").Text() != "SQS":
		s.failByID(config.Get("Type"), "The only valid value for 'Type' property of DeadLetterConfig is 'SQS'.")
	case !queueID.IsString():
		s.failByID(queueID, "QueueLogicalId must be a string")
	}
	queue := s.add(queueID.Text(), "AWS::SQS::Queue", nil)
	if rule != nil {
		sender := single("Service", str("events.amazonaws.com"))
		s.addQueuePolicy(s.id+"QueuePolicy", queue.ref(), queue.arn(), sender, rule.arn())
	}
	return single("Arn", queue.arn())
}
