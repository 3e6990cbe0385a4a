//go:build e2e && linux

package codetest

import (
	"net/http"
	"strings"
	"testing"

	"formwork/internal/server/host"
)

func TestADenialPointsAtTheRole(t *testing.T) {
	t.Parallel()
	w, formwork := &world{TB: t}, commandLine(t)
	formwork(0, "deploy testdata/in-use.yaml")
	const store = `invoke in-use Front -d {"do":"store"}`
	wanted := []string{"testdata/in-use.yaml:14", "s3:PutObject", `!Sub "${Files.Arn}/*"`}
	w.contains(formwork(1, store), append(wanted, "asked to store", "(AccessDenied) when calling the PutObject operation")...)
	w.contains(formwork(0, "logs in-use Front"), wanted...)
	w.contains(formwork(0, "explain in-use"), wanted...)
	formwork(0, store+" --ignore iam/denied")
}

func TestALoopOfTriggersIsStopped(t *testing.T) {
	t.Parallel()
	w, formwork := &world{TB: t}, commandLine(t)
	formwork(0, "deploy testdata/in-use.yaml")
	formwork(0, `invoke in-use Front -d {"do":"loop"}`)
	log := formwork(0, "logs in-use Echo")
	if w.contains(log, "a loop was stopped"); strings.Count(log, "echoed") != 16 {
		t.Error(log)
	}
}

func TestAFailedEventIsRetriedAndThenHandedOn(t *testing.T) {
	t.Parallel()
	w, formwork := &world{TB: t}, commandLine(t)
	formwork(0, "deploy testdata/in-use.yaml")
	formwork(0, `invoke in-use Front -d {"do":"publish"}`)
	if log := formwork(0, "logs in-use Failing"); strings.Count(log, " tried\n") != 2 {
		t.Error(log)
	}
	w.contains(formwork(0, `invoke in-use Front -d {"do":"collect"}`), "RetriesExhausted", `approximateInvokeCount\":2`, `"ErrorMessage"`, "no news")
}

func TestAResultGoesThroughABusAndAStateMachine(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	w.create(fixture(t, "relay"), "CREATE_COMPLETE")
	w.request("lambda", http.MethodPost, "/2015-03-31/functions/Fn/invocations", `{"n": 41}`, "X-Amz-Invocation-Type", "Event")
	received := w.call("sqs", "AmazonSQS.ReceiveMessage", `{"WaitTimeSeconds": 20, "QueueUrl": "`+w.output("Done")+`"}`)
	w.equal(received.Get("Messages").Index(0).Get("Body").Text(), `"{\"n\":42}"`)
}

func TestACustomResourceIsHeldToItsRole(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	const source = `
import boto3, cfnresponse
def handler(event, context):
    try:
        event["RequestType"] == "Create" and boto3.client("sns").create_topic(Name="t")
        cfnresponse.send(event, context, cfnresponse.SUCCESS, {}, "p")
    except Exception as error:
        cfnresponse.send(event, context, cfnresponse.FAILED, {}, "p", reason=str(error))
`
	w.contains(w.create(role+inline("Fn", python, source)+thing, "ROLLBACK_COMPLETE"), "AuthorizationError", "no identity-based policy allows the sns:CreateTopic action")
}

func TestAnAcceptedEventSurvivesAKill(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	w.create(role+inline("Fn", python, `
import boto3, time
def handler(event, context):
    if boto3.client("ssm").put_parameter(Name="seen", Value=event["order"], Type="String", Overwrite=True)["Version"] == 1:
        time.sleep(30)
`), "CREATE_COMPLETE")
	server := w.serveElsewhere()
	if answer := w.request("lambda", http.MethodPost, "/2015-03-31/functions/Fn/invocations", `{"order": "7"}`, "X-Amz-Invocation-Type", "Event"); answer.Code != http.StatusAccepted {
		t.Fatal(answer.Body)
	}
	w.seen(1)
	w.must(server.Process.Kill())
	_ = server.Wait()
	w.serveElsewhere()
	w.equal(w.seen(2), "7")
}
