package eventtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/local"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/server/host"
	"formwork/internal/value"
)

var scope = aws.Scope{Account: "111122223333", Region: "us-east-1"}

// world is a server of its own.
type world struct {
	testing.TB
	host  *host.Host
	cloud *local.Cloud
}

func newWorld(t testing.TB) *world {
	h := must(host.Open(host.Options{}))
	t.Cleanup(func() { h.Close() })
	return &world{t, h, must(h.System()).Cloud}
}

func must[T any](answer T, err error) T {
	if err != nil {
		panic(err)
	}
	return answer
}

// try makes a call such as "events.PutRule". Its input is JSON with single quotes, in which a text may stand between backticks.
func (w *world) try(call, format string, args ...any) (value.Value, error) {
	parts := strings.Split(strings.ReplaceAll(fmt.Sprintf(format, args...), "'", `"`), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = value.String(parts[i]).JSON()
	}
	service, operation, _ := strings.Cut(call, ".")
	return w.cloud.Call(w.Context(), cloud.APICall{Scope: scope, Service: service, Operation: operation, Input: must(value.ParseJSON(strings.Join(parts, "")))})
}

func (w *world) call(call, format string, args ...any) value.Value {
	w.Helper()
	out, err := w.try(call, format, args...)
	if err != nil {
		w.Fatalf("%s: %v", call, err)
	}
	return out
}

func (w *world) refused(code, call, format string, args ...any) {
	w.Helper()
	if _, err := w.try(call, format, args...); err == nil || cloud.AsRefusal(err).Code != code {
		w.Errorf("%s: got %v, want %s", call, err, code)
	}
}

func (w *world) equal(got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("got %s, want %s", got, want)
	}
}

func (w *world) deploy(template string) {
	w.Helper()
	input := value.Map(toolkit.Pair("StackName", "app"), toolkit.Pair("TemplateBody", template), value.Pair("Capabilities", value.Strings("CAPABILITY_NAMED_IAM")))
	must(w.cloud.Call(w.Context(), cloud.APICall{Scope: scope, Service: "cloudformation", Operation: "CreateStack", Input: input}))
	for status := "IN_PROGRESS"; status != "CREATE_COMPLETE"; {
		if !strings.HasSuffix(status, "IN_PROGRESS") {
			w.Fatal(toolkit.Pluck(w.call("cloudformation.DescribeStackEvents", `{'StackName': 'app'}`), "StackEvents", "ResourceStatusReason"))
		}
		status = w.call("cloudformation.DescribeStacks", `{'StackName': 'app'}`).Get("Stacks").Index(0).Get("StackStatus").Text()
	}
}

// s3 makes a request, and returns its status.
func (w *world) s3(method, path, body string, header ...string) int {
	request, answer := httptest.NewRequestWithContext(w.Context(), method, "http://127.0.0.1"+path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=111122223333/20260101/us-east-1/s3/aws4_request, Signature=0")
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	if w.host.ServeHTTP(answer, request); answer.Code >= http.StatusInternalServerError {
		w.Fatal(answer.Body)
	}
	return answer.Code
}

// queue makes one that admits everybody, and returns its ARN.
func (w *world) queue(name string) string {
	w.call("sqs.CreateQueue", "{'QueueName': '%s', 'Attributes': {'Policy': `%s`}}", name,
		`{'Statement': [{'Effect': 'Allow', 'Principal': '*', 'Action': 'sqs:SendMessage', 'Resource': '*'}]}`)
	return scope.ARN("sqs", name)
}

// receive takes a queue's messages, having waited some seconds for the first.
func (w *world) receive(name string, seconds int) value.Value {
	url := w.call("sqs.GetQueueUrl", `{'QueueName': '%s'}`, name).Get("QueueUrl").Text()
	return w.call("sqs.ReceiveMessage", `{'QueueUrl': '%s', 'MaxNumberOfMessages': 10, 'MessageAttributeNames': ['All'], 'WaitTimeSeconds': %d}`, url, seconds).Get("Messages")
}

// bodies takes a queue's messages, and returns the texts at a path in them, or else the whole of each.
func (w *world) bodies(name string, path ...string) string {
	var texts []string
	for _, body := range toolkit.Pluck(w.receive(name, 0), "Body") {
		if path == nil {
			texts = append(texts, body)
		} else {
			texts = append(texts, toolkit.Pluck(must(value.ParseJSON(body)), path...)...)
		}
	}
	return strings.Join(texts, " ")
}

func (w *world) noticed(text string) {
	w.Helper()
	notices := must(w.cloud.Notices(scope.Account, time.Time{}))
	if !slices.ContainsFunc(notices, func(n cloud.Notice) bool { return strings.Contains(n.Text, text) }) {
		w.Errorf("no %q among %v", text, notices)
	}
}

func (w *world) put(bus, source, detail string) {
	w.Helper()
	out := w.call("events.PutEvents", "{'Entries': [{'EventBusName': '%s', 'Source': '%s', 'DetailType': 'order', 'Detail': `%s`}]}", bus, source, detail)
	w.equal(out.Get("FailedEntryCount").Text(), "0")
}

func (w *world) rule(bus, name, pattern, target string) {
	w.Helper()
	w.call("events.PutRule", "{'EventBusName': '%s', 'Name': '%s', 'EventPattern': `%s`}", bus, name, pattern)
	w.call("events.PutTargets", `{'EventBusName': '%s', 'Rule': '%s', 'Targets': [{'Id': 'one', %s}]}`, bus, name, target)
}

// role makes one that a service can assume to do anything.
func (w *world) role(service string) string {
	arn := w.call("iam.CreateRole", "{'RoleName': '%s', 'AssumeRolePolicyDocument': `{'Statement': [{'Effect': 'Allow', "+
		"'Principal': {'Service': '%[1]s.amazonaws.com'}, 'Action': 'sts:AssumeRole'}]}`}", service).Get("Role", "Arn").Text()
	w.call("iam.AttachRolePolicy", `{'RoleName': '%s', 'PolicyArn': 'arn:aws:iam::aws:policy/AdministratorAccess'}`, service)
	return arn
}
