package events

import (
	"errors"
	"fmt"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/inputtemplate"
	"formwork/internal/aws/jsonpath"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/provider"
	"formwork/internal/value"
)

type target struct {
	id, arn, role, groupID, deadLetters string
	// At most one of input, path and template is set.
	input    string
	path     *jsonpath.Path
	template inputtemplate.Template
	paths    map[string]jsonpath.Path
	// fault is that of a path, which only a rule that is turned off lets by.
	fault error
}

func compileTarget(given value.Value) target {
	t := target{
		id: idOf(given), arn: given.Get("Arn").Text(), role: given.Get("RoleArn").Text(), input: given.Get("Input").Text(),
		groupID: given.Get("SqsParameters", "MessageGroupId").Text(), deadLetters: given.Get("DeadLetterConfig", "Arn").Text(),
	}
	parse := func(text string) jsonpath.Path {
		path, err := jsonpath.Parse(strings.ReplaceAll(strings.TrimSpace(text), " ", `\ `))
		for i, step := range path.Steps { // a key may have spaces without brackets
			path.Steps[i].Text = strings.ReplaceAll(step.Text, `\ `, " ")
		}
		if err != nil {
			t.fault = fmt.Errorf("the path %s is not valid: %w", text, err)
		}
		return path
	}
	if text := given.Get("InputPath").Text(); text != "" {
		t.path = new(parse(text))
	}
	if transformer := given.Get("InputTransformer"); transformer.Has("InputTemplate") {
		t.template, t.paths = inputtemplate.Parse(transformer.Get("InputTemplate").Text()), map[string]jsonpath.Path{}
		for _, entry := range transformer.Get("InputPathsMap").Entries() {
			t.paths[entry.Key] = parse(entry.Value.Text())
		}
	}
	return t
}

func (r *compiledRule) deliver(tx *cloud.Tx, a arrival) {
	for _, t := range r.targets {
		if a.isForwarded && isBus(t.arn) {
			tx.Report(r.arn, "nothing was delivered to %s: an event that came from one bus is not sent on to a third", t.arn)
			continue
		}
		payload, err := t.payload(tx, r, a.event)
		if err != nil {
			tx.Report(r.arn, "nothing was delivered to %s: %v", t.arn, err)
			t.bury(tx, r, a.event, "INVALID_JSON", "Invalid input for target.")
			continue
		}
		err = tx.Deliver(cloud.Delivery{Service: principal, Source: r.arn, Role: t.role, To: t.arn, Payload: payload, GroupID: t.groupID})
		if code := errorCode(err); code != "" {
			t.bury(tx, r, a.event, code, err.Error())
		}
	}
}

// errorCode returns what a dead letter says of a failure. It is "" if there is none, or none that AWS would have had.
func errorCode(err error) string {
	denial, isDenial := errors.AsType[*cloud.Denial](err)
	switch refusal := cloud.AsRefusal(err); {
	case isDenial && denial.Action == "sts:AssumeRole":
		return "FAILED_TO_ASSUME_ROLE"
	case isDenial:
		return "NO_PERMISSIONS"
	case refusal == nil:
		return ""
	case refusal.HandlerCode() == provider.NotFound || refusal.Code == "QueueDoesNotExist":
		return "NO_RESOURCE"
	}
	return "ERROR_FROM_TARGET"
}

// bury sends an event to the target's dead-letter queue, if it has one.
func (t target) bury(tx *cloud.Tx, r *compiledRule, event value.Value, code, message string) {
	if t.deadLetters == "" {
		return
	}
	attributes := value.Map(toolkit.Pair("RULE_ARN", r.arn), toolkit.Pair("TARGET_ARN", t.arn), toolkit.Pair("ERROR_CODE", code), toolkit.Pair("ERROR_MESSAGE", message))
	_ = tx.Deliver(cloud.Delivery{ // a failure is reported
		Service: principal, Source: r.arn, To: t.deadLetters, Payload: event.JSON(), Attributes: TextAttributes(attributes),
	})
}

// TextAttributes turns a map of texts into the attributes of a message.
func TextAttributes(texts value.Value) value.Value {
	return texts.MapChildren(func(text value.Value) value.Value {
		return value.Map(toolkit.Pair("DataType", "String"), value.Pair("StringValue", text))
	})
}

func (t target) payload(tx *cloud.Tx, r *compiledRule, event value.Value) (string, error) {
	switch {
	case t.fault != nil:
		return "", t.fault
	case t.input != "":
		return t.input, nil
	case t.path != nil:
		return pick(event, *t.path).Or(value.Map()).JSON(), nil
	case t.template == nil:
		return event.JSON(), nil
	}
	text, err := t.template.Fill(func(name string) value.Value {
		if path, isMapped := t.paths[name]; isMapped {
			return pick(event, path)
		}
		return r.predefined(tx, name, event)
	})
	if serviceOf(t.arn) == "logs" { // its template gives a timestamp and a message
		if message := aws.Document(value.String(text)).Get("message"); message.IsString() {
			return message.Text(), err
		}
	}
	return text, err
}

func (r *compiledRule) predefined(tx *cloud.Tx, name string, event value.Value) value.Value {
	switch name {
	case "aws.events.rule-arn":
		return value.String(r.arn)
	case "aws.events.rule-name":
		return value.String(r.name)
	case "aws.events.event.ingestion-time":
		return value.String(tx.Now().Format("2006-01-02T15:04:05.000Z"))
	case "aws.events.event.json":
		return event
	case "aws.events.event":
		return event.Without("detail", "detail-type").With("detailType", event.Get("detail-type"))
	}
	return value.String("<" + name + ">")
}

// pick returns what a path leads to in an event, which is too small to use up a selection's steps.
func pick(event value.Value, path jsonpath.Path) value.Value {
	selected, _ := path.Select(func(string) value.Value { return event })
	return selected
}
