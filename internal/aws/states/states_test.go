package states

import (
	"fmt"
	"testing"
)

const (
	inJSONata = `"QueryLanguage": "JSONata", `
	pass      = `"Type": "Pass", "End": true, `
	task      = `"Type": "Task", "End": true, "Resource": "arn:aws:states:::`
	body      = `"StartAt": "B", "States": {"B": {"Type": "Succeed"}}`
)

func machine(state string) string {
	return fmt.Sprintf(`{"StartAt": "A", "States": {"A": {%s}}}`, state)
}
func output(query string) string {
	return machine(fmt.Sprintf(`%s%s"Output": %q`, inJSONata, pass, "{% "+query+" %}"))
}
func dynamic(text string) string {
	return machine(fmt.Sprintf(`%s"Parameters": {"a.$": %q}`, pass, text))
}
func choice(rule string) string {
	return `{"StartAt": "A", "States": {"A": {"Type": "Choice", "Choices": [{"Next": "B", ` + rule + `}]}, "B": {"Type": "Fail"}}}`
}

func TestValidDefinitions(t *testing.T) {
	for _, definition := range []string{
		machine(pass + `"Result": {"a.$": 1}, "ResultPath": null, "Assign": {"n.$": "$.n"}`),
		machine(task + `aws-sdk:rds:stopDBInstance", "Parameters": {"DbInstanceIdentifier.$": "$.id", "AddedLater": true}`),
		machine(task + `dynamodb:putItem", "Parameters": {"TableName": "t", "Item": {"tablename": {"S": "a"}}}`),
		machine(`"Type": "Wait", "SecondsPath": "$.s", "End": true`),
		machine(`"Type": "Fail", "CausePath": "States.Format('{}', $.a)", "Error": "E"`),
		machine(task + `states:startExecution.sync:2", "Parameters": {"StateMachineArn.$": "$.m"}`),
		machine(inJSONata + task + `lambda:invoke", "Arguments": "{% $states.input %}", "Output": "{% $states.result %}", "TimeoutSeconds": "{% $t %}"`),
		machine(`"Type": "Map", "End": true, "ItemReader": {}, "ItemProcessor": {"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"}, ` + body + `}`),
		choice(`"And": [{"Not": {"Variable": "$.a", "IsNull": true}}, {"Variable": "$.a", "NumericLessThanEqualsPath": "$$.b"}]`),
		dynamic(`States.Format('it\'s {}, (or) "{}', States.ArrayGetItem($.a[?(@.b == 'c')], 0), States.UUID())`),
		output(`$states.input.items[price > 1.5e3 and name in ['a', "b"]]^(>price, <name).{"n": -price, 'all': *}`),
		output(`($f := function($x) { $x ? [1..3] : {} }; /* note */ $f($replace($s, /[/)]+/i, '')) ~> $count();)`),
		output("$a.`b c`#$i.($i % 2 != 0) & $substring(?, 1)"),
	} {
		if _, problems := Parse(definition, false); problems != nil {
			t.Errorf("%s: %v", definition, problems)
		}
	}
}

func TestEachMistakeIsOneProblem(t *testing.T) {
	for kind, definitions := range map[Kind][]string{
		NotJSON:         {`{"StartAt": "A",}`, ""},
		MissingField:    {machine(`"Type": "Pass"`), machine(`"Type": "Wait", "End": true`), machine(`"End": true`), `{"StartAt": "A"}`},
		UnknownField:    {machine(`"Type": "Succeed", "End": true`), machine(pass + `"Retry": []`), choice(`"Variable": "$", "StringEqual": "a"`)},
		WrongType:       {machine(`"Type": "Wait", "Seconds": "1", "End": true`), choice(`"Variable": "$", "BooleanEquals": "true"`), "[]"},
		WrongValue:      {machine(`"Type": "pass"`), machine(`"Type": "Parallel", "Branches": [], "End": true`)},
		ExclusiveFields: {machine(pass + `"Next": "A"`), machine(`"Type": "Wait", "Seconds": 1, "SecondsPath": "$", "End": true`)},
		WrongLanguage:   {machine(pass + `"Output": 1`), machine(inJSONata + pass + `"Result": 1`), choice(`"Condition": true`)},
		DuplicateName:   {machine(`"Type": "Parallel", "End": true, "Branches": [{` + body + `}, {` + body + `}]`), machine(`"Type": "Fail"}, "A": {"Type": "Fail"`)},
		MissingTarget:   {machine(`"Type": "Pass", "Next": "B"`)},
		Unreachable:     {machine(`"Type": "Fail"}, "B": {"Type": "Fail"`)},
		NoEnd:           {machine(`"Type": "Pass", "Next": "A"`)},
		BadPath:         {machine(pass + `"ResultPath": "$.a[*]"`), machine(pass + `"InputPath": "a"`)},
		BadTemplate:     {dynamic("a"), dynamic("States.Join($.a)"), dynamic(`States.Format("a")`), dynamic("States.Format('it's')"), dynamic("States.UUID() a")},
		BadJSONata:      {output("1 +"), output("$a == 1"), output("$f(1"), output("'a"), output("$.a"), output("a.b"), output("$states.result"), output("$a $b")},
		BadChoice:       {choice(`"IsNull": true`), choice(`"Variable": "$"`)},
		BadErrors:       {machine(task + `aws-sdk:s3:listBuckets", "Retry": [{"ErrorEquals": ["States.ALL", "E"]}]`)},
		BadResource:     {machine(task + `dynamodb:query"`), machine(task + `aws-sdk:s3:GetObject"`)},
		BadPattern:      {machine(task + `lambda:invoke.sync"`)},
		UnknownArgument: {
			machine(task + `lambda:invoke", "Parameters": {"functionName": "f"}`),
			machine(task + `ecs:runTask", "Parameters": {"TaskDefinition": "t", "Overrides": {"ContainerOverrides": [{"name": "a"}]}}`),
			machine(task + `aws-sdk:s3:getObject", "Parameters": {"Buckett": "b", "Key": "k"}`),
		},
		MissingArgument: {machine(task + `lambda:invoke"`), machine(task + `aws-sdk:s3:getObject", "Parameters": {"Bucket": "b"}`)},
		BadMap:          {machine(`"Type": "Map", "End": true, "ItemReader": {}, "Iterator": {` + body + `}`)},
	} {
		for _, definition := range definitions {
			if _, problems := Parse(definition, false); len(problems) != 1 || problems[0].Kind != kind {
				t.Errorf("%s: %v, want one of kind %d", definition, problems, kind)
			}
		}
	}
}

func TestParseKeepsWhatARunNeeds(t *testing.T) {
	m, _ := Parse(machine(task+`sqs:sendMessage.waitForTaskToken", "Parameters": {"QueueUrl": "u", "MessageBody.$": "States.Array($$.Task.Token)"}`), false)
	s := m.States[0]
	if call := s.Arguments.Parts[1]; s.Resource.Pattern != Callback || s.Arguments.Keys[1] != "MessageBody" || call.Parts[0].Path.Root != "$$" {
		t.Errorf("%+v", s)
	}
}
