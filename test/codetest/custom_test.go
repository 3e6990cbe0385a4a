//go:build e2e && linux

package codetest

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"formwork/internal/analysis/explain"
	"formwork/internal/engine"
	"formwork/internal/sandbox/toolbox"
	"formwork/internal/server/host"
	"formwork/internal/value"
)

// scripted does what its properties say, and logs each request.
const scripted = `
import cfnresponse
def handler(event, context):
    kind, now = event["RequestType"], event["ResourceProperties"]
    print("SEEN", kind, event.get("PhysicalResourceId", "-"), now["Size"], event.get("OldResourceProperties", {}).get("Size", "-"))
    status = cfnresponse.FAILED if now["Size"] == "0" and kind != "Delete" else cfnresponse.SUCCESS
    cfnresponse.send(event, context, status, {"Twice": now["Size"] * 2}, now["Id"], now["Size"] == "7777", "too small")
`

func TestLifecycle(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	template := func(id string, size int) string {
		return role + inline("Fn", python, scripted) + fmt.Sprintf(`  Thing: {Type: Custom::Thing, Properties: {ServiceToken: !GetAtt Fn.Arn, Id: %s, Size: %d}}
Outputs: {Id: {Value: !Ref Thing}, Twice: {Value: !GetAtt Thing.Twice}}`, id, size)
	}
	w.contains(w.create(template("a", 0), "ROLLBACK_COMPLETE"), "Received response status [FAILED] from custom resource. Message returned: too small")
	w.delete("DELETE_COMPLETE")
	w.create(template("a", 1), "CREATE_COMPLETE")
	w.equal(w.output("Id")+w.output("Twice"), "a11")
	w.update(template("b", 2), "UPDATE_COMPLETE")
	w.update(template("b", 0), "UPDATE_ROLLBACK_COMPLETE")
	w.update(template("c", 0), "UPDATE_ROLLBACK_COMPLETE")
	w.equal(w.output("Id")+w.output("Twice"), "b22")
	w.update(template("b", 7777), "UPDATE_COMPLETE")
	w.delete("DELETE_COMPLETE")
	w.equal(strings.ReplaceAll(w.functionLog("SEEN"), "SEEN ", ""), `Create - 0 -
Delete a 0 -
Create - 1 -
Update a 2 1
Delete a 1 -
Update b 0 2
Update b 2 0
Update b 0 2
Delete c 0 -
Update b 7777 2
Delete b 7777 -
`)
	w.equal(w.functionLog("77777777"), "")
}

func TestTheOldSDKTerminatesAnInstance(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	w.create(fixture(t, "terminate-on-delete-node"), "CREATE_COMPLETE")
	w.delete("DELETE_COMPLETE")
	events := w.call("cloudtrail", "CloudTrail_20131101.LookupEvents", `{"LookupAttributes": [{"AttributeKey": "EventName", "AttributeValue": "TerminateInstances"}]}`)
	w.contains(events.JSON(), "assumed-role/app-Role-")
}

func TestBoto3TerminatesAnInstance(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	w.scope.Region = "eu-west-1"
	w.create(fixture(t, "userdata-instance"), "CREATE_COMPLETE")
	id := w.start("CreateStack", "terminator", fixture(t, "terminate-on-delete-python"), "Instance="+w.output("Id"))
	w.ends(id, "CREATE_COMPLETE")
	w.contains(w.query("ec2", "DescribeInstances", "InstanceId.1", w.output("Id")), "running")
	w.cloudFormation("DeleteStack", "StackName", id)
	w.ends(id, "DELETE_COMPLETE")
	w.contains(w.query("ec2", "DescribeInstances", "InstanceId.1", w.output("Id")), "terminated")
}

// This is how CDK's provider framework works: one function calls another, and answers by https on port 443.
func TestZippedCodeCallsAFunctionAndForcesHTTPS(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	w.upload("code", "layer.zip", "nodejs/node_modules/answer/index.js", `module.exports = (event, Data) => new Promise((resolve) => {
		const { hostname, pathname } = new URL(event.ResponseURL);
		require("https").request({ hostname, path: pathname, method: "PUT" }, resolve)
			.end(JSON.stringify({ ...event, Status: "SUCCESS", PhysicalResourceId: "p", Data }));
	})`)
	w.upload("code", "outer.zip", "main.js", `const { Lambda } = require("@aws-sdk/client-lambda");
		exports.run = async (event) => require("answer")(event, JSON.parse((await new Lambda().invoke({ FunctionName: "Inner" })).Payload.transformToString()))`)
	w.create(role+inline("Inner", "nodejs16.x", `const AWS = require("aws-sdk");
		exports.handler = async () => ({ ...await new AWS.STS().getCallerIdentity().promise(),
			Key: (await new AWS.S3().listObjectsV2({ Bucket: "code" }).promise()).Contents[0].Key })`)+`
  Layer: {Type: AWS::Lambda::LayerVersion, Properties: {Content: {S3Bucket: code, S3Key: layer.zip}}}
  Outer:
    Type: AWS::Lambda::Function
    DependsOn: Inner
    Properties: {Runtime: nodejs22.x, Handler: main.run, Timeout: 30, Role: !GetAtt Role.Arn, Layers: [!Ref Layer], Code: {S3Bucket: code, S3Key: outer.zip}}
  Thing: {Type: Custom::Thing, Properties: {ServiceToken: !GetAtt Outer.Arn}}
Outputs: {Got: {Value: !Sub "${Thing.Account} ${Thing.Key}"}}`, "CREATE_COMPLETE")
	w.equal(w.output("Got"), w.scope.Account+" layer.zip")
}

const thing = "  Thing: {Type: Custom::Thing, Properties: {ServiceToken: !GetAtt Fn.Arn}}\n"

func TestAHandlerThatDiesIsReportedAtOnce(t *testing.T) {
	t.Parallel()
	w := open(t, host.Options{})
	id := w.start("CreateStack", "app", role+inline("Fn", node, `console.log("about to load"); require("left-pad")`)+thing)
	w.contains(w.ends(id, "ROLLBACK_FAILED"), "without answering: Runtime.ImportModuleError", "Cannot find module 'left-pad'", "Thing DELETE_FAILED")
	w.contains(w.functionLog(""), "about to load")
}

func TestSilence(t *testing.T) {
	t.Parallel()
	silent := role + inline("Fn", python, "def handler(e, c): pass")
	w := open(t, host.Options{})
	w.contains(w.create(silent+strings.Replace(thing, "}}", ", ServiceTimeout: 1}, DeletionPolicy: Retain}", 1), "ROLLBACK_COMPLETE"), "did not receive a response")
	w = unattended(t, host.CodeOptions{})
	w.contains(w.create(silent+thing, "ROLLBACK_FAILED"), "did not receive a response")
}

// slow answers Create only when it has been sent before. It remembers in SSM.
const slow = `
import boto3, cfnresponse, time
def handler(event, context):
    ssm = boto3.client("ssm")
    seen = "%s %s" % (event["RequestType"], event.get("PhysicalResourceId") or event["RequestId"] + event["ResponseURL"])
    if ssm.put_parameter(Name="seen", Value=seen, Type="String", Overwrite=True)["Version"] == 1:
        time.sleep(30)
    cfnresponse.send(event, context, cfnresponse.SUCCESS, {}, "p")
`

func (w *world) seen(version int) (text string) {
	w.eventually("the request", func() bool {
		found := w.call("ssm", "AmazonSSM.GetParameters", fmt.Sprintf(`{"Names": ["seen:%d"]}`, version))
		text = found.Get("Parameters").Index(0).Get("Value").Text()
		return text != ""
	})
	return text
}

func TestARequestIsRepeatedAfterARestart(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		w := unattended(t, host.CodeOptions{})
		var server *exec.Cmd
		if killed {
			server = w.serveElsewhere()
		}
		id := w.start("CreateStack", "app", role+inline("Fn", python, slow)+thing)
		first := w.seen(1)
		if killed {
			w.must(server.Process.Kill())
			_ = server.Wait()
		}
		w.reopen()
		w.ends(id, "CREATE_COMPLETE")
		w.equal(w.seen(2), first)
	}
}

// serveElsewhere hands the state to a server in another process.
func (w *world) serveElsewhere() *exec.Cmd {
	w.must(w.host.Close())
	server := exec.CommandContext(w.Context(), os.Args[0])
	server.Env = append(os.Environ(), "TMPDIR="+w.TempDir(), "COMMAND_LINE=serve\n--listen=127.0.0.1:0\n--state="+w.options.Dir)
	output, err := server.StdoutPipe()
	w.must(cmp.Or(err, server.Start()))
	line, err := bufio.NewReader(output).ReadString('\n')
	w.must(err)
	_, address, _ := strings.Cut(strings.TrimSpace(line), "http://")
	w.api = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	return server
}

func TestACancelledCreateGetsADelete(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	functions := role + inline("Fn", python, slow)
	w.create(functions, "CREATE_COMPLETE")
	id := w.start("UpdateStack", "app", functions+thing)
	w.seen(1)
	w.cloudFormation("CancelUpdateStack", "StackName", id)
	w.contains(w.ends(id, "UPDATE_ROLLBACK_COMPLETE"), "Resource creation cancelled")
	w.contains(w.seen(2), "Delete app-Thing-")
}

func TestByTopic(t *testing.T) {
	t.Parallel()
	const handler = `
import cfnresponse, json
def handler(event, context):
    record = event["Records"][0]
    request = json.loads((record.get("Sns") or json.loads(record["body"]))["Message"])
    cfnresponse.send(request, context, cfnresponse.SUCCESS, {}, record.get("EventSource") or record["eventSource"])
`
	w := unattended(t, host.CodeOptions{})
	w.create(role+inline("Fn", python, handler)+`
  Direct: {Type: AWS::SNS::Topic, Properties: {Subscription: [{Protocol: lambda, Endpoint: !GetAtt Fn.Arn}]}}
  Queued: {Type: AWS::SNS::Topic, Properties: {Subscription: [{Protocol: sqs, Endpoint: !GetAtt Queue.Arn}]}}
  Queue: {Type: AWS::SQS::Queue}
  Mapping: {Type: AWS::Lambda::EventSourceMapping, Properties: {EventSourceArn: !GetAtt Queue.Arn, FunctionName: !Ref Fn}}
  MayInvoke: {Type: AWS::Lambda::Permission, Properties: {FunctionName: !Ref Fn, Action: "lambda:InvokeFunction", Principal: sns.amazonaws.com}}
  MaySend:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: sns.amazonaws.com}, Action: "sqs:SendMessage", Resource: !GetAtt Queue.Arn}]}
  A: {Type: Custom::Thing, DependsOn: MayInvoke, Properties: {ServiceToken: !Ref Direct}}
  B: {Type: Custom::Thing, DependsOn: [Mapping, MaySend], Properties: {ServiceToken: !Ref Queued}}
Outputs: {Got: {Value: !Sub "${A} ${B}"}}`, "CREATE_COMPLETE")
	w.equal(w.output("Got"), "aws:sns aws:sqs")
	w.delete("DELETE_COMPLETE")
}

func TestWhatCannotRun(t *testing.T) {
	t.Setenv("NODE_PATH", "")
	t.Setenv("FORMWORK_CACHE", t.TempDir())
	const uses = `  Twin: {Type: Custom::Thing, Properties: {ServiceToken: !GetAtt Fn.Arn}}
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: !GetAtt Thing.Name, DelaySeconds: !GetAtt Thing.Delay}}
  Next: {Type: Custom::Thing, Properties: {ServiceToken: !GetAtt Fn.Arn, In: !GetAtt Thing.Name}}
Outputs: {Name: {Value: !GetAtt Thing.Name}}`
	packaged := func(runtime, layers string) string {
		return role + "  Fn: {Type: AWS::Lambda::Function, Properties: {Runtime: " + runtime + ", Layers: [" + layers +
			"], Handler: a.b, Role: !GetAtt Role.Arn, Code: {S3Bucket: code, S3Key: code.zip}}}\n"
	}
	const layer = "arn:aws:lambda:us-east-1:111111111111:layer:theirs:1"
	for want, template := range map[string]string{
		"npm install --prefix":      role + inline("Fn", node, `require("@aws-sdk/client-s3")`) + thing + uses,
		layer:                       packaged(node, `"`+layer+`"`) + thing + uses,
		"the runtime java21":        packaged("java21", "") + thing + uses,
		"is not in the local cloud": "Resources:\n  Thing: {Type: Custom::Thing, Properties: {ServiceToken: 'arn:aws:lambda:us-east-1:210987654321:function:f'}}",
	} {
		w := unattended(t, host.CodeOptions{})
		w.upload("code", "code.zip", "a.js", "")
		w.contains(w.create(template, "ROLLBACK_COMPLETE"), "formwork cannot run this resource's code", want)
		unattended(t, host.CodeOptions{Rehearsal: true}).create(template, "CREATE_COMPLETE")
	}
}

func TestMacros(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	w.ends(w.start("CreateStack", "macros", role+inline("Fn", node, `exports.handler = async ({ requestId, fragment, params, templateParameterValues }) => {
		if (params.Fail) throw new Error("no good");
		if (params.Spoil) return { requestId, status: "success", fragment: { Ref: "Nothing" } };
		if (fragment.Resources) fragment.Outputs.Whole = { Value: templateParameterValues.Word };
		return { requestId, status: "success", fragment: fragment.Resources ? fragment : params.Text.toUpperCase() } }`)+
		"  Macro: {Type: AWS::CloudFormation::Macro, Properties: {Name: Shout, FunctionName: !GetAtt Fn.Arn}}"), "CREATE_COMPLETE")
	const template = `
Transform: Shout
Parameters: {Word: {Type: String, Default: hello}}
Resources: {Topic: {Type: AWS::SNS::Topic}}
Outputs: {Part: {Value: {Fn::Transform: {Name: Shout, Parameters: {Text: !Ref Word}}}}}`
	w.create(template, "CREATE_COMPLETE")
	w.equal(w.output("Whole")+w.output("Part"), "helloHELLO")
	failed := w.start("CreateStack", "other", strings.Replace(template, "Text:", "Fail:", 1))
	w.contains(w.ends(failed, "ROLLBACK_COMPLETE"), "Received malformed response from transform")
	explanation, err := (&explain.Explainer{System: w.System}).Stack(t.Context(), failed)
	w.must(err)
	w.contains(fmt.Sprint(explanation.Findings), "Error: no good")
	w.contains(w.ends(w.start("CreateStack", "third", strings.Replace(template, "Text:", "Spoil:", 1)), "ROLLBACK_COMPLETE"), "Unresolved resource dependencies [Nothing]")
}

func TestInvoke(t *testing.T) {
	t.Parallel()
	w := open(t, host.Options{})
	w.create(role+inline("Fn", python, "def handler(e, c):\n  print('got', e)\n  return e['n'], c.function_version")+`
  Version: {Type: AWS::Lambda::Version, Properties: {FunctionName: !Ref Fn}}
  Alias: {Type: AWS::Lambda::Alias, Properties: {FunctionName: !Ref Fn, Name: live, FunctionVersion: !GetAtt Version.Version}}`, "CREATE_COMPLETE")
	invoke := func(name, payload string, headers ...string) string {
		answer := w.request("lambda", http.MethodPost, "/2015-03-31/functions/"+name+"/invocations", payload, headers...)
		return fmt.Sprint(answer.Code, " ", answer.Header().Get("X-Amz-Function-Error"), answer.Header().Get("X-Amzn-Errortype"), answer.Body)
	}
	w.equal(invoke("Fn", `{"n": 1}`), `200 [1, "$LATEST"]`)
	w.equal(invoke("Fn:live", `{"n": 2}`), `200 [2, "1"]`)
	w.contains(invoke("Fn", ""), "200 Unhandled", "KeyError")
	w.contains(invoke("Fn", "{"), "400 InvalidRequestContentException")
	w.contains(invoke("Other", "{}"), "404 ResourceNotFoundException")
	w.equal(invoke("Fn", `{"n": "later"}`, "X-Amz-Invocation-Type", "Event"), "202 ")
	w.eventually("the event", func() bool { return w.functionLog("later") != "" })
}

// This client sends a call to the host of the queue's URL, whatever AWS_ENDPOINT_URL says.
func TestTheSQSClientReachesFormwork(t *testing.T) {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	w.create(role+inline("Fn", node, `const { SQS } = require("@aws-sdk/client-sqs");
		exports.handler = (QueueUrl) => new SQS().sendMessage({ QueueUrl, MessageBody: "from inside" })`)+
		"  Queue: {Type: AWS::SQS::Queue}\nOutputs: {URL: {Value: !Ref Queue}}", "CREATE_COMPLETE")
	queue := value.String(w.output("URL")).JSON()
	w.contains(w.request("lambda", http.MethodPost, "/2015-03-31/functions/Fn/invocations", queue).Body.String(), "MessageId")
	w.contains(w.call("sqs", "AmazonSQS.ReceiveMessage", `{"QueueUrl": `+queue+"}").JSON(), "from inside")
}

func TestAQueueDeliversBatches(t *testing.T) {
	t.Parallel()
	const handler = `
def handler(event, context):
    print("batch", [r["body"] + r["attributes"]["ApproximateReceiveCount"] for r in event["Records"]])
    failed = [r for r in event["Records"] if r["body"] == "b" and r["attributes"]["ApproximateReceiveCount"] == "1"]
    return {"batchItemFailures": [{"itemIdentifier": r["messageId"]} for r in failed]}
`
	w := open(t, host.Options{Dir: t.TempDir(), URL: "http://127.0.0.1:4566"})
	template := strings.Replace(role+inline("Fn", python, handler), "Timeout: 30", "Timeout: 1", 1) + `
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: q, VisibilityTimeout: 1}}
  Mapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      {EventSourceArn: !GetAtt Queue.Arn, FunctionName: !Ref Fn, BatchSize: 2, FunctionResponseTypes: [ReportBatchItemFailures], Enabled: false,
       FilterCriteria: {Filters: [{Pattern: '{"body": [{"anything-but": "x"}]}'}]}}
Outputs: {URL: {Value: !Ref Queue}}`
	w.create(template, "CREATE_COMPLETE")
	for _, body := range []string{"a", "b", "c", "x"} {
		w.call("sqs", "AmazonSQS.SendMessage", fmt.Sprintf(`{"QueueUrl": %q, "MessageBody": %q}`, w.output("URL"), body))
	}
	w.reopen()
	w.update(strings.Replace(template, "Enabled: false", "Enabled: true", 1), "UPDATE_COMPLETE")
	w.eventually("an empty queue", func() bool {
		counts := w.call("sqs", "AmazonSQS.GetQueueAttributes", fmt.Sprintf(
			`{"QueueUrl": %q, "AttributeNames": ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]}`, w.output("URL")))
		return !counts.Contains(func(v value.Value) bool { return v.IntOr(0) > 0 })
	})
	w.contains(regexp.MustCompile(`[^a-z0-9\n]|batch`).ReplaceAllString(w.functionLog("batch"), ""), "a1b1\n", "c1", "b2")
	w.equal(w.functionLog("x1"), "")
}

// BenchmarkCustomResource times an update of a stack that changes one custom resource,
// with a new process (cold) and without (warm), beside the runtime's own start.
func BenchmarkCustomResource(b *testing.B) {
	tools := &toolbox.Toolbox{}
	nodeTool, _ := tools.Node()
	pythonTool, _ := tools.Python("3.13")
	for _, r := range []struct {
		runtime, source string
		empty           []string
	}{
		{node, `const r = require("cfn-response"); exports.handler = (e, c) => { r.send(e, c, r.SUCCESS, {}, "p") }`, []string{nodeTool.Path, "-e", "0"}},
		{python, "import cfnresponse\ndef handler(e, c): cfnresponse.send(e, c, cfnresponse.SUCCESS, {}, 'p')", []string{pythonTool.Path, "-c", "0"}},
	} {
		b.Run(r.runtime+"/start", func(b *testing.B) {
			for b.Loop() {
				start := exec.Command(r.empty[0], r.empty[1:]...)
				start.Env = []string{} // a function gets none of the host's, and some variables slow Node.js down
				if err := start.Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
		for _, temperature := range []string{"cold", "warm"} {
			b.Run(r.runtime+"/"+temperature, func(b *testing.B) {
				w := open(b, host.Options{Code: host.CodeOptions{Tools: tools}, Engine: engine.Config{Unattended: true}})
				template := func(n int) string {
					source := r.source
					if temperature == "cold" {
						source += strings.Repeat("\n", n)
					}
					return role + inline("Fn", r.runtime, source) + strings.Replace(thing, "}}", fmt.Sprint(", N: ", n, "}}"), 1)
				}
				w.create(template(0), "CREATE_COMPLETE")
				for n := 1; b.Loop(); n++ {
					if s, err := w.Engine.Wait(b.Context(), w.start("UpdateStack", "app", template(n))); s.Status != "UPDATE_COMPLETE" {
						b.Fatal(s.Status, err)
					}
				}
			})
		}
	}
}
