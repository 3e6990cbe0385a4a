//go:build e2e && linux

package codetest

import (
	"testing"

	"formwork/internal/server/host"
	"formwork/internal/stack"
)

// waiter is shaped as CDK's provider framework is: a machine calls a function again for as long as that throws.
var waiter = `
Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: [lambda.amazonaws.com, states.amazonaws.com]}}]}
      Policies: [{PolicyName: work, PolicyDocument: {Statement: [{Effect: Allow, Action: [lambda:InvokeFunction, states:StartExecution], Resource: "*"}]}}]
  Waiter:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      RoleArn: !GetAtt Role.Arn
      DefinitionSubstitutions: {IsComplete: !GetAtt IsComplete.Arn}
      Definition:
        StartAt: Ask
        States:
          Ask:
            Type: Task
            Resource: ${IsComplete}
            Parameters: {request.$: $, tries.$: $$.State.RetryCount}
            Retry: [{ErrorEquals: [States.ALL], IntervalSeconds: 1, BackoffRate: 1, MaxAttempts: 1}]
            End: true
` + inline("Fn", python, `
import boto3, json
def handler(event, context):
    boto3.client("stepfunctions").start_execution(stateMachineArn=event["ResourceProperties"]["Waiter"], input=json.dumps(event))
`) + inline("IsComplete", python, `
import cfnresponse
def handler(event, context):
    request = event["request"]
    if request["RequestType"] == "Create" and event["tries"] < int(request["ResourceProperties"]["Needs"]):
        raise Exception("not yet")
    cfnresponse.send(request, context, cfnresponse.SUCCESS, {"Tries": event["tries"]}, "made")
`) + `
  Thing: {Type: Custom::Thing, Properties: {ServiceToken: !GetAtt Fn.Arn, Waiter: !Ref Waiter, Needs: !Ref Needs}}
Parameters: {Needs: {Type: Number, Default: 1}}
Outputs: {Tries: {Value: !GetAtt Thing.Tries}}`

func TestAStateMachineAnswersForACustomResource(t *testing.T) {
	t.Parallel()
	for _, code := range []host.CodeOptions{{}, {Rehearsal: true}} {
		w := unattended(t, code)
		if w.create(waiter, stack.CreateComplete); w.output("Tries") != "1" {
			t.Errorf("it answered after %s retries, want 1", w.output("Tries"))
		}
		w.delete(stack.DeleteComplete)
	}
}

func TestAStateMachineThatGivesUpEndsTheWait(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	w.ends(w.start("CreateStack", "app", waiter, "Needs=9"), stack.RollbackComplete)
}
