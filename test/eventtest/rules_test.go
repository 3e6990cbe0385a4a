package eventtest

import (
	"fmt"
	"testing"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func TestAStacksRuleDeliversAndFollowsCalls(t *testing.T) {
	w := newWorld(t)
	w.deploy(`
Resources:
  Bus: {Type: AWS::Events::EventBus, Properties: {Name: shop}}
  Large: {Type: AWS::SQS::Queue, Properties: {QueueName: large.fifo, FifoQueue: true, ContentBasedDeduplication: true}}
  Admit:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Large]
      PolicyDocument:
        Statement:
          - {Effect: Allow, Principal: {Service: events.amazonaws.com}, Action: sqs:SendMessage, Resource: !GetAtt Large.Arn, Condition: {ArnEquals: {aws:SourceArn: !GetAtt Rule.Arn}}}
  Rule:
    Type: AWS::Events::Rule
    Properties:
      Name: large
      EventBusName: !GetAtt Bus.Arn
      EventPattern: {source: [web, app], detail: {total: [{numeric: ['>', 10]}]}}
      Targets:
        - Id: queue
          Arn: !GetAtt Large.Arn
          SqsParameters: {MessageGroupId: all}
          InputTransformer: {InputPathsMap: {ids: '$.detail.items[*].id', who: $.detail.full name}, InputTemplate: '{"ids": <ids>, "by": "<who>/<aws.events.rule-name>"}'}`)
	w.put("shop", "web", `{'total': 10}`)
	w.put("shop", "till", `{'total': 11}`)
	w.put("default", "web", `{'total': 11}`)
	w.put("shop", "app", `{'total': 11, 'full name': 'Ann', 'items': [{'id': 1}, {'id': 2}]}`)
	w.equal(w.bodies("large.fifo"), `{"ids": [1,2], "by": "Ann/large"}`)

	w.call("events.PutTargets", `{'EventBusName': 'shop', 'Rule': 'large', 'Targets': [{'Id': 'queue', 'Arn': '%s', 'InputPath': '$.detail.total'}]}`, w.queue("plain"))
	for i, call := range []string{"events.DisableRule", "events.EnableRule"} {
		w.call(call, `{'EventBusName': 'shop', 'Name': 'large'}`)
		w.put("shop", "web", fmt.Sprintf(`{'total': %d}`, 20+i))
	}
	w.call("events.PutRule", "{'EventBusName': 'shop', 'Name': 'large', 'EventPattern': `{'source': [{'prefix': 't'}]}`}")
	w.put("shop", "web", `{'total': 30}`)
	w.put("shop", "till", `{'total': 1}`)
	w.equal(w.bodies("plain"), "21 1")
	w.refused("ValidationException", "events.DeleteRule", `{'EventBusName': 'shop', 'Name': 'large'}`)
}

func TestWhatATargetRefusesGoesToItsDeadLetterQueue(t *testing.T) {
	w := newWorld(t)
	w.call("sqs.CreateQueue", `{'QueueName': 'closed'}`)
	dead := `'DeadLetterConfig': {'Arn': '` + w.queue("dead") + `'}`
	w.rule("default", "denied", `{'source': ['a']}`, `'Arn': '`+scope.ARN("sqs", "closed")+`', `+dead)
	w.rule("default", "garbled", `{'source': ['b']}`,
		`'Arn': '`+w.queue("open")+"', 'InputTransformer': {'InputPathsMap': {'d': '$.detail'}, 'InputTemplate': `{'d': '<d>'}`}, "+dead)
	w.rule("default", "unserved", `{'source': ['c']}`, `'Arn': '`+scope.ARN("kinesis", "stream/s")+`', 'RoleArn': '`+w.role("events")+`', `+dead)
	for _, source := range []string{"a", "b", "c"} {
		w.put("default", source, `{'n': 1}`)
	}
	w.equal(fmt.Sprint(toolkit.Pluck(w.receive("dead", 0), "MessageAttributes", "ERROR_CODE", "StringValue")), "[NO_PERMISSIONS INVALID_JSON]")
	w.equal(w.bodies("closed")+w.bodies("open"), "")
	w.noticed("not authorized to perform: sqs:SendMessage")
	w.noticed("does not give JSON")
	w.noticed("does not run this kind of target")
	w.put("nowhere", "a", `{}`)
	w.noticed("the bus does not exist")
}

func TestAnEventCrossesToOneOtherBusOnly(t *testing.T) {
	w := newWorld(t)
	role := w.role("events")
	w.call("events.CreateEventBus", `{'Name': 'other'}`)
	for from, to := range map[string]string{"default": "other", "other": "default"} {
		w.rule(from, "across", `{'source': ['a']}`, `'Arn': '`+scope.ARN("events", "event-bus/"+to)+`', 'RoleArn': '`+role+`'`)
		w.rule(from, "keep", `{'source': ['a']}`, `'Arn': '`+w.queue(from)+`'`)
	}
	w.put("default", "a", `{'n': 1}`)
	w.equal(w.bodies("default", "detail", "n")+" "+w.bodies("other", "detail", "n"), "1 1")
	w.noticed("not sent on to a third")
}

func TestABusOfAnotherAccountMustAdmitTheSender(t *testing.T) {
	w := newWorld(t)
	other := aws.Scope{Account: "210987654321", Region: scope.Region}
	there := func(operation, input string) value.Value {
		return must(w.cloud.Call(w.Context(), cloud.APICall{Scope: other, Service: "events", Operation: operation, Input: must(value.ParseJSON(input))}))
	}
	bus := there("CreateEventBus", `{"Name": "central"}`).Get("EventBusArn").Text()
	w.rule("default", "out", `{'source': ['a']}`, `'Arn': '`+bus+`', 'RoleArn': '`+w.role("events")+`', 'DeadLetterConfig': {'Arn': '`+w.queue("dead")+`'}`)
	w.put("default", "a", `{'n': 1}`)
	there("PutPermission", `{"EventBusName": "central", "StatementId": "in", "Action": "events:PutEvents", "Principal": "111122223333"}`)
	w.put("default", "a", `{'n': 2}`)
	there("RemovePermission", `{"EventBusName": "central", "StatementId": "in"}`)
	w.put("default", "a", `{'n': 3}`)
	w.equal(w.bodies("dead", "detail", "n"), "1 3")
}

func TestABusStopsALoop(t *testing.T) {
	w := newWorld(t)
	w.rule("default", "all", `{'source': ['a']}`, `'Arn': '`+w.queue("seen")+`'`)
	var lineage aws.Lineage
	for range aws.MaxRounds {
		lineage = append(lineage, scope.ARN("events", "event-bus/default"))
	}
	input := must(value.ParseJSON(`{"Entries": [{"Source": "a", "DetailType": "t", "Detail": "{}"}]}`))
	must(w.cloud.Call(aws.WithLineage(w.Context(), lineage), cloud.APICall{Scope: scope, Service: "events", Operation: "PutEvents", Input: input}))
	w.equal(w.bodies("seen"), "")
	w.noticed("a loop was stopped")
}

// BenchmarkPutEvents sends an event that one rule delivers to a queue, beside rules for other sources and other buses.
func BenchmarkPutEvents(b *testing.B) {
	for _, others := range []int{100, 1000} {
		b.Run(fmt.Sprint(others, " other rules"), func(b *testing.B) {
			w := newWorld(b)
			w.call("events.CreateEventBus", `{'Name': 'other'}`)
			for i := range others {
				w.call("events.PutRule", "{'EventBusName': '%s', 'Name': 'r%d', 'EventPattern': `{'source': ['s%[2]d']}`}", []string{"default", "other"}[i%2], i)
			}
			w.rule("default", "large", `{'source': ['shop'], 'detail': {'total': [{'numeric': ['>', 10]}]}}`, `'Arn': '`+w.queue("large")+`'`)
			for b.Loop() {
				w.put("default", "shop", `{'total': 11}`)
			}
		})
	}
}
