//go:build e2e && linux

package codetest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cli"
	"formwork/internal/engine"
	"formwork/internal/sandbox/guest"
	"formwork/internal/server/host"
	"formwork/internal/stack"
	"formwork/internal/value"
)

func TestMain(m *testing.M) {
	guest.Main()
	if line := os.Getenv("COMMAND_LINE"); line != "" {
		os.Exit(cli.Run(context.Background(), cli.Process{Args: strings.Split(line, "\n"), Stdout: os.Stdout, Stderr: io.Discard}))
	}
	os.Exit(m.Run())
}

// world is a host, used from an account and a region that are not the default ones
// unless a template needs that, so that a call which loses its scope is noticed.
type world struct {
	testing.TB
	*host.System
	host    *host.Host
	api     http.Handler
	options host.Options
	scope   aws.Scope
}

func open(t testing.TB, options host.Options) *world {
	w := &world{TB: t, options: options, scope: aws.Scope{Account: "210987654321", Region: "us-east-1"}}
	w.reopen()
	t.Cleanup(func() { w.host.Close() })
	return w
}

func unattended(t testing.TB, code host.CodeOptions) *world {
	return open(t, host.Options{Dir: t.TempDir(), Code: code, Engine: engine.Config{Unattended: true}})
}

// reopen stops everything where it is, and goes on from what is on disk.
func (w *world) reopen() {
	var err error
	if w.host != nil {
		w.must(w.host.Close())
	}
	w.host, err = host.Open(w.options)
	w.must(err)
	w.api = w.host
	w.System, err = w.host.System()
	w.must(err)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) request(service, method, path, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, "http://127.0.0.1"+path, strings.NewReader(body))
	r.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/20260101/%s/%s/aws4_request", w.scope.Account, w.scope.Region, service))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	answer := httptest.NewRecorder()
	w.api.ServeHTTP(answer, r)
	return answer
}

func (w *world) query(service, action string, fields ...string) string {
	form := url.Values{"Action": {action}}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return w.request(service, http.MethodPost, "/", form.Encode(), "Content-Type", "application/x-www-form-urlencoded").Body.String()
}

func (w *world) call(service, target, body string) value.Value {
	w.Helper()
	answer := w.request(service, http.MethodPost, "/", body, "X-Amz-Target", target)
	parsed, err := value.ParseJSON(cmp.Or(answer.Body.String(), "{}"))
	if err != nil || answer.Code != http.StatusOK {
		w.Fatalf("%s: %s", target, answer.Body)
	}
	return parsed
}

func (w *world) cloudFormation(action string, fields ...string) value.Value {
	answer, err := value.ParseJSON(w.query("cloudformation", action, append(fields, "ContentType", "JSON")...))
	w.must(err)
	return answer.Get(action+"Response", action+"Result").Or(answer)
}

// start begins CreateStack or UpdateStack, and returns the stack's id. Parameters are KEY=VALUE.
func (w *world) start(action, name, template string, parameters ...string) string {
	w.Helper()
	fields := []string{"StackName", name, "TemplateBody", template, "Capabilities.member.1", "CAPABILITY_NAMED_IAM", "Capabilities.member.2", "CAPABILITY_AUTO_EXPAND"}
	for i, parameter := range parameters {
		key, text, _ := strings.Cut(parameter, "=")
		member := fmt.Sprintf("Parameters.member.%d.Parameter", i+1)
		fields = append(fields, member+"Key", key, member+"Value", text)
	}
	answer := w.cloudFormation(action, fields...)
	if !answer.Has("StackId") {
		w.Fatal(answer)
	}
	return answer.Get("StackId").Text()
}

// ends waits for a stack to reach a status, and returns the reasons of its events.
func (w *world) ends(id string, want stack.Status) string {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	defer cancel()
	s, err := w.Engine.Wait(ctx, id)
	w.Machines.Settle(ctx)
	var reasons strings.Builder
	for _, event := range w.cloudFormation("DescribeStackEvents", "StackName", id).Get("StackEvents").Items() {
		fmt.Fprintln(&reasons, event.Get("LogicalResourceId"), event.Get("ResourceStatus"), event.Get("ResourceStatusReason"))
	}
	if err != nil || s.Status != want {
		w.Fatalf("the stack is %s (%v), not %s:\n%s\n%s", s.Status, err, want, &reasons, w.bootLog("Server"))
	}
	return reasons.String()
}

func (w *world) create(template string, want stack.Status) string {
	w.Helper()
	return w.ends(w.start("CreateStack", "app", template), want)
}

func (w *world) update(template string, want stack.Status, parameters ...string) string {
	w.Helper()
	return w.ends(w.start("UpdateStack", "app", template, parameters...), want)
}

func (w *world) describe() value.Value {
	return w.cloudFormation("DescribeStacks", "StackName", "app").Get("Stacks").Index(0)
}

func (w *world) delete(want stack.Status) string {
	w.Helper()
	id := w.describe().Get("StackId").Text()
	w.cloudFormation("DeleteStack", "StackName", id)
	return w.ends(id, want)
}

func (w *world) output(key string) string {
	for _, output := range w.describe().Get("Outputs").Items() {
		if output.Get("OutputKey").Text() == key {
			return output.Get("OutputValue").Text()
		}
	}
	return ""
}

// functionLog reads the messages of the function Fn through CloudWatch Logs.
func (w *world) functionLog(pattern string) (log string) {
	request := value.Map(value.Pair("logGroupName", value.String("/aws/lambda/Fn")), value.Pair("filterPattern", value.String(pattern)))
	for _, event := range w.call("logs", "Logs_20140328.FilterLogEvents", request.JSON()).Get("events").Items() {
		log += event.Get("message").Text()
	}
	return log
}

func (w *world) bootLog(logicalID string) (log string) {
	machines, _ := w.Machines.Find(w.scope, "app", logicalID)
	for _, m := range machines {
		text, _ := w.Machines.Log(m.ID)
		log += text
	}
	return log
}

// cat returns a file of each of a resource's machines, or why it cannot.
func (w *world) cat(logicalID, path string) (text string) {
	machines, err := w.Machines.Find(w.scope, "app", logicalID)
	w.must(err)
	for _, m := range machines {
		data, err := w.Machines.ReadFile(m, path)
		if text += string(data); err != nil {
			text += err.Error()
		}
	}
	return text
}

func (w *world) upload(bucket, key string, namesAndTexts ...string) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(namesAndTexts); i += 2 {
		file, _ := archive.Create(namesAndTexts[i])
		_, _ = file.Write([]byte(namesAndTexts[i+1]))
	}
	archive.Close()
	w.request("s3", http.MethodPut, "/"+bucket, "")
	if answer := w.request("s3", http.MethodPut, "/"+bucket+"/"+key, data.String()); answer.Code != http.StatusOK {
		w.Fatal(answer.Body)
	}
}

func (w *world) contains(text string, wanted ...string) {
	w.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			w.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func (w *world) equal(got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("got %q, want %q", got, want)
	}
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("this never happened: ", what)
		}
	}
}

func fixture(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// role begins the Resources of a template with functions.
const role = `
Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]}
      ManagedPolicyArns: [arn:aws:iam::aws:policy/service-role/AWSLambdaSQSQueueExecutionRole]
      Policies: [{PolicyName: p, PolicyDocument: {Statement: [{Effect: Allow, Action: ["ssm:*", "s3:*", "sqs:*", "lambda:InvokeFunction"], Resource: "*"}]}}]
`

// inline returns a function whose name is its logical id.
func inline(name, runtime, source string) string {
	return fmt.Sprintf(`  %[1]s:
    Type: AWS::Lambda::Function
    Properties: {FunctionName: %[1]s, Runtime: %s, Handler: index.handler, Timeout: 30, Role: !GetAtt Role.Arn, Code: {ZipFile: %s}}
`, name, runtime, value.String(source).JSON())
}

const (
	node   = "nodejs22.x"
	python = "python3.13"
)
