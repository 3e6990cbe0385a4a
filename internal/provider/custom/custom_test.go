package custom_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"formwork/internal/aws"
	"formwork/internal/provider"
	"formwork/internal/provider/custom"
	"formwork/internal/value"
)

// courier hands each request to a function of the test.
type courier func(request value.Value) custom.Report

func (courier) URL(string) (string, error) { return "http://formwork", nil }

func (courier) IsPassedOn(aws.Scope, string) bool { return false }

func (courier) Quiet(ctx context.Context) {
	select {
	case <-time.After(time.Millisecond):
	case <-ctx.Done():
	}
}

func (c courier) Send(_ context.Context, _ aws.Scope, _, _, request string) (<-chan custom.Report, error) {
	reports := make(chan custom.Report, 1)
	parsed, err := value.ParseJSON(request)
	reports <- c(parsed)
	return reports, err
}

func parse(text string) value.Value {
	v, _ := value.ParseJSON(text)
	return v
}

func creation(properties string) provider.Request {
	return provider.Request{
		Action: provider.Create, Scope: aws.Scope{Region: "us-east-1"}, Type: "Custom::X", Token: "a-b", StackID: "id", StackName: "s", LogicalID: "C",
		Properties: parse(`{"ServiceToken": "arn:aws:lambda:us-east-1:123456789012:function:f"}`).Merge(parse(properties)),
	}
}

func put(p *custom.Provider, url, body string) int {
	w := httptest.NewRecorder()
	p.ServeHTTP(w, httptest.NewRequest(http.MethodPut, url, strings.NewReader(body)))
	return w.Code
}

func drive(t *testing.T, p *custom.Provider, request provider.Request) provider.Progress {
	progress, err := p.Start(t.Context(), request)
	if err == nil && progress.Status == provider.InProgress {
		progress, err = p.Poll(t.Context(), request, progress)
	}
	if err != nil {
		t.Fatal(err)
	}
	return progress
}

func TestAnswers(t *testing.T) {
	const echoed = `{"StackId": "id", "RequestId": "a-b", "LogicalResourceId": "C", `
	const success = echoed + `"Status": "SUCCESS", "PhysicalResourceId": "p"`
	padded := func(size int) string { return success + strings.Repeat(" ", size-len(success)-1) + "}" }
	for _, c := range []struct{ body, id, failure, attributes string }{
		{success + `, "Data": {"N": 1, "L": [true]}}`, "p", "", `{"N":"1","L":["true"]}`},
		{success + `, "Data": {"N": 1}, "NoEcho": true}`, "p", "", value.Mask},
		{success + `, "Data": null}`, "p", "", "{}"},
		{padded(4096), "p", "", "{}"},
		{padded(4097), "s-C-B", "Response object is too long.", ""},
		{success + `, "Data": "text"}`, "p", "must be an object", ""},
		{echoed + `"Status": "FAILED", "Reason": "why", "PhysicalResourceId": "p"}`, "p", "[FAILED] from custom resource. Message returned: why", ""},
		{echoed + `"Status": "FAILED", "Reason": "why"}`, "s-C-B", "Invalid PhysicalResourceId", ""},
		{echoed + `"Status": "OK", "PhysicalResourceId": "p"}`, "p", "Invalid Status", ""},
		{strings.Replace(success, "a-b", "other", 1) + "}", "p", "Invalid RequestId", ""},
		{"", "s-C-B", "not valid JSON", ""},
	} {
		var p *custom.Provider
		p = custom.New(custom.Config{Courier: courier(func(request value.Value) custom.Report {
			if got := request.Get("ResourceProperties").Without("ServiceToken").JSON(); got != `{"Size":"3","Flag":"false"}` {
				t.Errorf("the properties arrived as %s", got)
			}
			url := request.Get("ResponseURL").Text()
			if strings.Contains(url, "a-b") || put(p, url+"x", success+"}") != http.StatusForbidden || put(p, url, c.body) != http.StatusOK {
				t.Errorf("only exactly %s should take an answer", url)
			}
			return custom.Report{}
		})})
		got := drive(t, p, creation(`{"Size": 3, "Flag": false}`))
		if got.Resource.PhysicalID != c.id || (got.Status == provider.Failed) != (c.failure != "") ||
			!strings.Contains(got.Failure.Message, c.failure) || !strings.Contains(got.Resource.Attributes.String(), c.attributes) {
			t.Errorf("%.150s: got %+v", c.body, got)
		}
	}
}

func TestWithoutAnAnswer(t *testing.T) {
	const silence = "did not receive a response"
	for name, c := range map[string]struct {
		config      custom.Config
		report      custom.Report
		takes       time.Duration
		id, outcome string
	}{
		"it times out":          {takes: 90 * time.Second, id: "s-C-B", outcome: silence},
		"nobody could answer":   {config: custom.Config{Unattended: true}, takes: time.Millisecond, id: "s-C-B", outcome: silence},
		"the handler dies":      {report: custom.Report{Failure: "boom"}, id: "s-C-B", outcome: "without answering: boom"},
		"the code cannot start": {report: custom.Report{Failure: "x", Lacks: "no node"}, outcome: "cannot run this resource's code: no node"},
		"it makes a call that is not served": {
			config: custom.Config{Rehearsal: true}, report: custom.Report{Failure: "x", Obstacle: "no PutItem"}, id: "s-C-B",
		},
		"it is rehearsed": {config: custom.Config{Rehearsal: true}, report: custom.Report{Failure: "x", Lacks: "no node"}, id: "s-C-B"},
	} {
		synctest.Test(t, func(t *testing.T) {
			c.config.Courier = courier(func(value.Value) custom.Report { return c.report })
			began := time.Now()
			got := drive(t, custom.New(c.config), creation(`{"ServiceTimeout": "90"}`))
			if time.Since(began) != c.takes || got.Resource.PhysicalID != c.id || !strings.Contains(got.Failure.Message, c.outcome) {
				t.Errorf("%s: after %v got %+v", name, time.Since(began), got)
			}
			if c.config.Rehearsal && (got.Status != provider.Succeeded || !got.Resource.Attribute("A").IsUnknown() || !strings.Contains(got.Assumptions[0], "was not run")) {
				t.Errorf("%s: got %+v", name, got)
			}
		})
	}
}

func TestFailuresThatSayNothingOfAWS(t *testing.T) {
	const echoed = `{"StackId": "id", "RequestId": "a-b", "LogicalResourceId": "C", "PhysicalResourceId": "p", `
	const failed, succeeded = echoed + `"Status": "FAILED"}`, echoed + `"Status": "SUCCESS"}`
	plain, deletion, dependent := creation(`{}`), creation(`{}`), creation(`{}`)
	deletion.Action, deletion.Current = provider.Delete, provider.Assumed("earlier")
	dependent.Properties = dependent.Properties.With("In", provider.Assumed("other").Attribute("Out"))
	for name, c := range map[string]struct {
		request            provider.Request
		answer, obstacle   string
		status             provider.Status
		id, assumedBecause string
	}{
		"it fails on an obstacle":      {plain, failed, "no network", provider.Succeeded, "s-C-B", "no network"},
		"it swallows the error":        {plain, "", "no network", provider.Succeeded, "s-C-B", "no network"},
		"it gets round the obstacle":   {plain, succeeded, "no network", provider.Succeeded, "p", ""},
		"its answer is malformed":      {plain, echoed + `"Status": "OK"}`, "no network", provider.Failed, "p", ""},
		"it fails by itself":           {plain, failed, "", provider.Failed, "p", ""},
		"it deletes what was assumed":  {deletion, failed, "", provider.Succeeded, "earlier", "itself only assumed"},
		"it is given what was assumed": {dependent, failed, "", provider.Succeeded, "s-C-B", "properties are only assumed"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var p *custom.Provider
			p = custom.New(custom.Config{Courier: courier(func(request value.Value) custom.Report {
				if c.answer != "" {
					put(p, request.Get("ResponseURL").Text(), c.answer)
				}
				return custom.Report{Obstacle: c.obstacle}
			})})
			began := time.Now()
			got := drive(t, p, c.request)
			if got.Status != c.status || got.Resource.PhysicalID != c.id || got.Resource.IsAssumed() != (c.assumedBecause != "") ||
				!strings.Contains(strings.Join(got.Assumptions, ""), c.assumedBecause) || time.Since(began) > time.Second {
				t.Errorf("%s: after %v got %+v", name, time.Since(began), got)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	changed := creation(`{}`)
	changed.Action, changed.Previous = provider.Update, parse(`{"ServiceToken": "other"}`)
	for want, request := range map[string]provider.Request{
		"cannot be empty": creation(`{"ServiceToken": ""}`), "must be the ARN": creation(`{"ServiceToken": "f"}`),
		"stack's region": creation(`{"ServiceToken": "arn:aws:sns:eu-west-1:123456789012:t"}`),
		"from 1 to 3600": creation(`{"ServiceTimeout": 3601}`), "Modifying service token": changed,
	} {
		if got := drive(t, custom.New(custom.Config{}), request); !strings.Contains(got.Failure.Message, want) || got.Resource.PhysicalID != "" {
			t.Errorf("want %q, got %+v", want, got)
		}
	}
}
