//go:build e2e && linux

package codetest

import (
	"fmt"
	"strings"
	"testing"

	"formwork/internal/analysis/explain"
	"formwork/internal/server/host"
)

// trying returns a handler that creates by some statements, and can delete only what it has made.
func trying(statements string) string {
	return inline("Fn", python, `
import boto3, cfnresponse, contextlib, socket, urllib.request
def handler(event, context):
    try:
        if event["RequestType"] == "Delete":
            assert event["PhysicalResourceId"] == "made"
        else:
            `+strings.ReplaceAll(statements, "\n", "\n            ")+`
        cfnresponse.send(event, context, cfnresponse.SUCCESS, {}, "made")
    except Exception:
        cfnresponse.send(event, context, cfnresponse.FAILED, {}, "made")
`)
}

func (w *world) assumptions() string {
	explanation, err := (&explain.Explainer{System: w.System}).Assumed(w.Context(), w.describe().Get("StackId").Text())
	w.must(err)
	return fmt.Sprint(explanation)
}

// The names are reserved ones, and the sandbox has no route out.
const (
	download = `urllib.request.urlopen("https://downloads.invalid/a")`
	unserved = `boto3.client("athena").create_work_group(Name="reports")`
)

func TestWhatOnlyAWSCouldServeIsAssumed(t *testing.T) {
	t.Parallel()
	const readers = `
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: !GetAtt Thing.Name, DelaySeconds: !GetAtt Thing.Delay}}
  Namesake: {Type: AWS::SQS::Queue, DependsOn: Queue, Properties: {QueueName: !GetAtt Thing.Other, DelaySeconds: 1}}
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: a, VpcId: !Select [3, !Split [":", !Ref Thing]]}}
Outputs: {Names: {Value: !Join [",", !GetAtt Thing.Names]}}`
	for name, c := range map[string]struct {
		function, reason string
		code             host.CodeOptions
	}{
		"by the proxy":         {function: trying(download), reason: "it needs downloads.invalid"},
		"by a socket":          {function: trying(`socket.create_connection(("db.invalid", 5432))`), reason: "it needs the internet"},
		"dying of it":          {function: inline("Fn", node, `require("https").get("https://downloads.invalid"); exports.handler = () => new Promise(() => setTimeout(() => {}, 9e3))`), reason: "it needs the internet"},
		"swallowing it":        {function: inline("Fn", node, `exports.handler = () => fetch("https://downloads.invalid").catch(() => {})`), reason: "it needs the internet"},
		"an unserved call":     {function: trying(unserved), reason: "the operation CreateWorkGroup"},
		"a publisher's bucket": {function: trying(`boto3.client("s3").get_object(Bucket="theirs", Key="a")`), reason: "the bucket theirs"},
		"without a sandbox":    {function: trying(unserved), reason: "the operation CreateWorkGroup", code: host.CodeOptions{NoSandbox: true}},
		"in a function that it calls": {
			function: inline("Seed", python, "import boto3\ndef handler(e, c): "+unserved) + "    DependsOn: Role\n" +
				trying(`assert "FunctionError" not in boto3.client("lambda").invoke(FunctionName="Seed")`) + "    DependsOn: Seed\n",
			reason: "the operation CreateWorkGroup",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, template := open(t, host.Options{Dir: t.TempDir(), Code: c.code}), role+c.function+thing+readers
			w.create(template, "CREATE_COMPLETE")
			w.contains(w.assumptions(), "Thing was not run to its end", c.reason)
			w.equal(w.output("Names"), "assumed")

			w.reopen()
			w.contains(w.query("cloudformation", "UpdateStack", "StackName", "app", "TemplateBody", template, "Capabilities.member.1", "CAPABILITY_IAM"), "No updates")
			w.update(strings.Replace(template, "DelaySeconds: 1", "DelaySeconds: 2", 1), "UPDATE_COMPLETE")
			w.delete("DELETE_COMPLETE")
		})
	}
}

func TestCodeStillFailsByItself(t *testing.T) {
	t.Parallel()
	for _, statements := range []string{
		"1 / 0",
		"s3 = boto3.client('s3')\ns3.create_bucket(Bucket='gone')\ns3.delete_bucket(Bucket='gone')\ns3.list_objects(Bucket='gone')",
		"with contextlib.suppress(OSError): " + download + "\nboto3.client('ssm').get_parameter(Name='missing')",
	} {
		unattended(t, host.CodeOptions{}).create(role+trying(statements)+thing, "ROLLBACK_COMPLETE")
	}
}
