package host_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"formwork/internal/server/host"
	"formwork/internal/value"
)

const statesARN = "arn:aws:states:us-east-1:123456789012:"

// workflows calls Step Functions on a server.
type workflows struct{ caller }

func openWorkflows(t testing.TB, dir string) workflows {
	h, err := host.Open(host.Options{Dir: dir, URL: "http://127.0.0.1:1"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return workflows{caller{t, h, dir, "123456789012"}}
}

// try returns an answer or a refusal. The members are names and texts in turn.
func (w workflows) try(operation string, members ...string) value.Value {
	input := value.Map()
	for i := 0; i < len(members); i += 2 {
		input = input.With(members[i], value.String(members[i+1]))
	}
	return w.post(operation, input.JSON())
}

func (w workflows) post(operation, body string) value.Value {
	request, answer := w.request("states", http.MethodPost, "/", body), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-amz-json-1.0")
	request.Header.Set("X-Amz-Target", "AWSStepFunctions."+operation)
	w.host.ServeHTTP(answer, request)
	parsed, _ := value.ParseJSON(cmp.Or(answer.Body.String(), "{}"))
	return parsed
}

func (w workflows) do(operation string, members ...string) value.Value {
	w.Helper()
	answer := w.try(operation, members...)
	if answer.Has("__type") {
		w.Fatalf("%s: %s", operation, answer)
	}
	return answer
}

// create makes a machine that starts at the state A.
func (w workflows) create(name, states string, more ...string) string {
	w.Helper()
	return w.do("CreateStateMachine", append([]string{"name", name, "roleArn", "arn:aws:iam::123456789012:role/flow",
		"definition", `{"StartAt": "A", "States": {` + states + `}}`}, more...)...).Get("stateMachineArn").Text()
}

func (w workflows) start(machine, input string) string {
	w.Helper()
	return w.do("StartExecution", "stateMachineArn", machine, "input", input).Get("executionArn").Text()
}

// ends waits for an execution, and checks that its status, output, error and cause hold a text.
func (w workflows) ends(execution, want string) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); ; {
		x := w.do("DescribeExecution", "executionArn", execution)
		if x.Get("status").Text() == "RUNNING" && time.Now().Before(deadline) {
			continue
		}
		w.holds(x.Get("status").Text()+" "+x.Get("output").Text()+x.Get("error").Text()+" "+x.Get("cause").Text(), want)
		return
	}
}

func (w workflows) holds(got, want string) {
	w.Helper()
	if !strings.Contains(got, want) {
		w.Errorf("got %.2000s, want %s", got, want)
	}
}

func (w workflows) takeTask() (token, input string) {
	task := w.do("GetActivityTask", "activityArn", statesARN+"activity:work")
	return task.Get("taskToken").Text(), task.Get("input").Text()
}

const (
	activityTask = `{"Type": "Task", "Resource": "` + statesARN + `activity:work", "End": true`
	distributed  = `"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"}, `
)

func TestAnExecutionGoesOnInAReopenedState(t *testing.T) {
	t.Parallel()
	w := openWorkflows(t, t.TempDir())
	w.do("CreateActivity", "name", "work")
	machine := w.create("flow", `"A": {"Type": "Pass", "Assign": {"kept": "yes"}, "Next": "B"},
		"B": {"Type": "Map", "End": true, "ResultSelector": {"all.$": "$", "kept.$": "$kept"}, "ItemProcessor": {"StartAt": "C", "States": {"C": `+activityTask+`}}}}`)
	execution := w.start(machine, `[1, 2]`)
	first, firstInput := w.takeTask()
	second, secondInput := w.takeTask() // both are under way at once
	w.do("SendTaskSuccess", "taskToken", first, "output", firstInput+"0")
	w.do("UpdateStateMachine", "stateMachineArn", machine, "definition", `{"StartAt": "Z", "States": {"Z": {"Type": "Fail"}}}`)
	if err := w.host.Close(); err != nil {
		t.Fatal(err)
	}
	w = openWorkflows(t, w.dir)
	w.holds(w.try("SendTaskSuccess", "taskToken", first, "output", "0").JSON(), "TaskTimedOut")
	w.do("SendTaskSuccess", "taskToken", second, "output", secondInput+"0")
	w.ends(execution, `SUCCEEDED {"all":[10,20],"kept":"yes"}`)
}

func TestHistoryHasEachEventOnce(t *testing.T) {
	t.Parallel()
	w := openWorkflows(t, "")
	w.do("CreateActivity", "name", "work")
	execution := w.start(w.create("flow", `"A": {"Type": "Parallel", "End": true, "Catch": [{"ErrorEquals": ["Mine"], "Next": "C"}],
		"Branches": [{"StartAt": "B", "States": {"B": `+activityTask+`}}}]}, "C": {"Type": "Succeed"}`), "{}")
	token, _ := w.takeTask()
	w.do("SendTaskFailure", "taskToken", token, "error", "Mine", "cause", "why")
	w.ends(execution, `SUCCEEDED {"Error":"Mine","Cause":"why"}`)
	got := ""
	for next := ""; got == "" || next != ""; {
		page := w.post("GetExecutionHistory", fmt.Sprintf(`{"executionArn": %q, "maxResults": 5%s}`, execution, next))
		for _, event := range page.Get("events").Items() {
			got += event.Get("previousEventId").Text() + ">" + event.Get("type").Text() + " "
		}
		if got, next = cmp.Or(got, page.JSON()), ""; page.Has("nextToken") {
			next = `, "nextToken": ` + page.Get("nextToken").JSON()
		}
	}
	w.holds(got, "0>ExecutionStarted 0>ParallelStateEntered 2>ParallelStateStarted 3>TaskStateEntered 4>ActivityScheduled 5>ActivityStarted "+
		"6>ActivityFailed 7>ParallelStateFailed 8>ParallelStateExited 9>SucceedStateEntered 10>SucceedStateExited 11>ExecutionSucceeded ")
}

func TestStoppingAnExecutionStopsThoseThatItAwaits(t *testing.T) {
	t.Parallel()
	w := openWorkflows(t, "")
	w.do("CreateActivity", "name", "work")
	inner := w.create("inner", `"A": `+activityTask+`}`)
	outer := w.start(w.create("outer", `"A": {"Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "End": true,
		"Parameters": {"StateMachineArn": "`+inner+`", "Name": "child"}}`), "{}")
	w.takeTask()
	w.do("StopExecution", "executionArn", outer, "error", "Enough")
	w.ends(outer, "ABORTED Enough")
	w.ends(statesARN+"execution:inner:child", "ABORTED")
	w.do("DeleteStateMachine", "stateMachineArn", inner)
	w.holds(w.try("DescribeExecution", "executionArn", statesARN+"execution:inner:child").JSON(), "ExecutionDoesNotExist")
}

func TestHowExecutionsEnd(t *testing.T) {
	t.Parallel()
	const integration = `"A": {"Type": "Task", "End": true, "Resource": "arn:aws:states:::`
	const failsOnTwo = `"ItemProcessor": {` + distributed + `"StartAt": "B", "States": {"B": {"QueryLanguage": "JSONata", "Type": "Pass", "End": true,
		"Output": "{% $states.input.n = '2' ? $error('two') : $states.input.n %}"}}}`
	const fromCSV = `"A": {"Type": "Map", "End": true, ` + failsOnTwo + `, "ItemReader": {"Resource": "arn:aws:states:::s3:getObject",
		"ReaderConfig": {"InputType": "CSV"}, "Parameters": {"Bucket": "data", "Key": "in.csv"}}`
	w := openWorkflows(t, "")
	w.do("CreateActivity", "name", "work")
	w.send("s3", http.MethodPut, "/data", "")
	w.send("s3", http.MethodPut, "/data/in.csv", "n\n1\n2\n3\n")
	for i, c := range [][2]string{
		{integration + `aws-sdk:s3:getObject", "Parameters": {"Bucket": "data", "Key": "in.csv"}, "OutputPath": "$.Body"}`, `SUCCEEDED "n\n1\n2\n3\n"`},
		{integration + `aws-sdk:s3:getObject", "Parameters": {"Bucket": "data", "Key": "none"}}`, "FAILED S3.NoSuchKeyException"},
		{integration + `aws-sdk:s3:listBuckets.waitForTaskToken", "Parameters": {}, "HeartbeatSeconds": 1}`, "FAILED States.Timeout"},
		{integration + `glue:startJobRun", "Parameters": {"JobName": "j"}}`, "does not implement the integration arn:aws:states:::glue:startJobRun"},
		{integration + `states:startExecution.sync", "Parameters": {"StateMachineArn.$": "$$.StateMachine.Id"}}`, "FAILED States.TaskFailed"},
		{`"A": {"Type": "Choice", "Choices": [{"Variable": "$", "IsNull": true, "Next": "B"}], "Default": "A"}, "B": {"Type": "Fail"}`, "history events (25000)"},
		{`"A": {"Type": "Pass", "Parameters": {"l.$": "$", "r.$": "$"}, "Next": "B"},
			"B": {"Type": "Choice", "Choices": [{"Variable": "$", "IsNull": true, "Next": "C"}], "Default": "A"}, "C": {"Type": "Fail"}`, "States.DataLimitExceeded"},
		{fromCSV + `}`, "FAILED States.ExceedToleratedFailureThreshold"},
		{fromCSV + `, "ToleratedFailureCount": 1, "ResultSelector": {"a.$": "$[0]", "b.$": "$[1].Status"}}`, `SUCCEEDED {"a":"1","b":"FAILED"}`},
		{fromCSV + `, "ToleratedFailurePercentage": 50, "ResultWriter": {"Resource": "arn:aws:states:::s3:putObject", "Parameters": {"Bucket": "data"}}}`, "/manifest.json"},
		{`"A": {"Type": "Pass", "Result": [1, 2, 3], "Next": "B"}, "B": {"Type": "Map", "End": true, "ItemBatcher": {"MaxItemsPerBatch": 2},
			"ItemProcessor": {` + distributed + `"StartAt": "C", "States": {"C": {"Type": "Succeed"}}}}`, `SUCCEEDED [{"Items":[1,2]},{"Items":[3]}]`},
	} {
		w.ends(w.start(w.create(fmt.Sprint("flow", i), c[0]), "{}"), c[1])
	}
}

func TestAMachineIsHeldToItsRole(t *testing.T) {
	t.Parallel()
	w := openWorkflows(t, "")
	w.ends(w.start(w.create("setup", `"A": {"Type": "Task", "End": true, "Resource": "arn:aws:states:::aws-sdk:dynamodb:createTable",
		"Parameters": {"TableName": "orders", "BillingMode": "PAY_PER_REQUEST", "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
		"AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}]}}`), "{}"), "SUCCEEDED")
	w.send("iam", http.MethodPost, "/", `Action=CreateRole&Version=2010-05-08&RoleName=flow&AssumeRolePolicyDocument={"Version":"2012-10-17",`+
		`"Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"states.amazonaws.com"}}]}`)
	machine := w.create("flow", `"A": {"Type": "Task", "End": true, "Resource": "arn:aws:states:::dynamodb:getItem",
		"Parameters": {"TableName": "orders", "Key": {"id": {"S": "1"}}}}`)
	w.ends(w.start(machine, "{}"), "FAILED DynamoDB.AmazonDynamoDBException User: arn:aws:sts::123456789012:assumed-role/flow/flow is not authorized to perform: dynamodb:GetItem")
}

func TestVersionsAliasesAndListings(t *testing.T) {
	t.Parallel()
	w := openWorkflows(t, "")
	machine := w.create("flow", `"A": {"Type": "Pass", "Result": "old", "End": true}`)
	version := w.do("PublishStateMachineVersion", "stateMachineArn", machine).Get("stateMachineVersionArn").Text()
	w.holds(w.post("CreateStateMachineAlias", `{"name": "live", "routingConfiguration": [{"stateMachineVersionArn": "`+version+`", "weight": 100}]}`).JSON(), machine+":live")
	w.do("UpdateStateMachine", "stateMachineArn", machine, "definition", `{"StartAt": "A", "States": {"A": {"Type": "Fail"}}}`)
	first, second, third := w.start(machine+":live", "{}"), w.start(machine, "{}"), w.start(machine+":1", "{}")
	w.ends(first, `SUCCEEDED "old"`)
	w.ends(second, "FAILED")
	w.ends(third, `SUCCEEDED "old"`)
	page := w.post("ListExecutions", `{"stateMachineArn": "`+machine+`", "maxResults": 2}`)
	rest := w.do("ListExecutions", "stateMachineArn", machine, "nextToken", page.Get("nextToken").Text())
	failures := w.do("ListExecutions", "stateMachineArn", machine, "statusFilter", "FAILED")
	got := ""
	for _, listing := range []value.Value{page, rest, failures} {
		for _, x := range listing.Get("executions").Items() {
			got += x.Get("executionArn").Text()
		}
	}
	w.holds(got, third+second+first+second)
	w.holds(w.try("DeleteStateMachineVersion", "stateMachineVersionArn", version).JSON(), "ConflictException")
	w.holds(w.try("StartSyncExecution", "stateMachineArn", machine).JSON(), "StateMachineTypeNotSupported")
	quick := w.create("quick", `"A": {"Type": "Succeed"}`, "type", "EXPRESS")
	w.holds(w.do("StartSyncExecution", "stateMachineArn", quick, "input", "[7]").Get("output").Text(), "[7]")
}

func BenchmarkMapState(b *testing.B) {
	for _, items := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			w := openWorkflows(b, b.TempDir())
			machine := w.create("flow", `"A": {"Type": "Map", "End": true, "ItemProcessor": {"StartAt": "B", "States": {"B": {"Type": "Succeed"}}}}`, "type", "EXPRESS")
			for b.Loop() {
				w.holds(w.do("StartSyncExecution", "stateMachineArn", machine, "input", "["+strings.Repeat("1,", items-1)+"1]").Get("status").Text(), "SUCCEEDED")
			}
		})
	}
}
