package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"formwork/internal/server/host"
	"formwork/internal/value"
)

const account = "210987654321"

// world is a server with testdata/apis.yaml, in an account and a region that are not the default ones.
type world struct {
	*testing.T
	options host.Options
	system  *host.System
	stop    func()
	// outputs replaces {Key} by the stack's output.
	outputs *strings.Replacer
}

func deployed(t *testing.T, access host.Access) *world {
	t.Parallel()
	w := &world{T: t, options: host.Options{Dir: t.TempDir(), Access: access}, outputs: strings.NewReplacer()}
	w.start()
	t.Cleanup(func() { w.stop() })
	w.call("s3", "PUT /definitions", "")
	w.call("s3", "PUT /definitions/guarded.yaml", `
swagger: "2.0"
paths:
  /{any+}:
    x-amazon-apigateway-any-method:
      x-amazon-apigateway-integration: {type: mock, requestTemplates: {application/json: '{"statusCode": 200}'}, responses: {default: {statusCode: "200"}}}`)
	w.deploy("Create", "hello")
	return w
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *world) start() {
	listener, address, err := w.options.Access.Listen("127.0.0.1:0")
	w.must(err)
	w.options.URL = address
	h, err := host.Open(w.options)
	w.must(err)
	w.system, err = h.System()
	w.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- h.Serve(ctx, listener) }()
	w.stop = func() {
		cancel()
		w.must(<-served)
		w.must(h.Close())
	}
}

func (w *world) deploy(action, greeting string) {
	template, err := os.ReadFile("testdata/apis.yaml")
	w.must(err)
	form := url.Values{
		"Action": {action + "Stack"}, "StackName": {"app"}, "TemplateBody": {string(template)}, "ContentType": {"JSON"},
		"Parameters.member.1.ParameterKey": {"Greeting"}, "Parameters.member.1.ParameterValue": {greeting},
	}
	started := w.call("cloudformation", "POST /", form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	stack, err := w.system.Engine.Wait(w.Context(), started.Get(action+"StackResponse", action+"StackResult", "StackId").Text())
	if w.must(err); string(stack.Status) != strings.ToUpper(action)+"_COMPLETE" {
		w.Fatal(stack.Status, stack.Reason)
	}
	var pairs []string
	for _, output := range stack.Outputs {
		pairs = append(pairs, "{"+output.Key+"}", output.Value.Text())
	}
	w.outputs = strings.NewReplacer(pairs...)
}

// answer has its status before its body.
type answer struct {
	*world
	text   string
	header http.Header
}

// send makes a request such as "GET /path", which may also have a whole URL.
func (w *world) send(line, body string, headers ...string) answer {
	w.Helper()
	method, target, _ := strings.Cut(w.outputs.Replace(line), " ")
	if strings.HasPrefix(target, "/") {
		target = w.options.URL + target
	}
	request, err := http.NewRequestWithContext(w.Context(), method, target, strings.NewReader(body))
	w.must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], w.outputs.Replace(headers[i+1]))
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	w.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	w.must(err)
	return answer{w, fmt.Sprint(response.StatusCode, " ", string(text)), response.Header}
}

func (w *world) signed(service, line, body string, headers ...string) answer {
	return w.send(line, body, append(headers, "Authorization", "AWS4-HMAC-SHA256 Credential="+account+"/20260101/eu-west-1/"+service+"/aws4_request")...)
}

// call makes a call that must succeed.
func (w *world) call(service, line, body string, headers ...string) value.Value {
	w.Helper()
	text := w.signed(service, line, body, headers...).text
	if text[0] != '2' {
		w.Fatal(text)
	}
	parsed, _ := value.ParseJSON(text[4:])
	return parsed
}

func (a answer) has(texts ...string) answer {
	a.Helper()
	for _, text := range texts {
		if !strings.Contains(a.text, a.outputs.Replace(text)) {
			a.Errorf("want %q in %q", text, a.text)
		}
	}
	return a
}

func (a answer) with(header, want string) answer {
	if a.Helper(); a.header.Get(header) != want {
		a.Errorf("%s is %q, want %q", header, a.header.Get(header), want)
	}
	return a
}

func (w *world) reported(text string) {
	w.Helper()
	notices, err := w.system.Cloud.Notices(account, time.Time{})
	if w.must(err); !strings.Contains(fmt.Sprint(notices), text) {
		w.Errorf("want %q in %v", text, notices)
	}
}
