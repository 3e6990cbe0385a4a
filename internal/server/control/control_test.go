package control_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"formwork/internal/aws"
	"formwork/internal/engine"
	"formwork/internal/server/action"
	"formwork/internal/server/control"
	"formwork/internal/server/deployment"
	"formwork/internal/server/host"
	"formwork/internal/server/lookup"
	"formwork/internal/server/upload"
	"formwork/internal/server/view"
	"formwork/internal/stack"
	"formwork/internal/template/packaging"
)

func open(t *testing.T, pace time.Duration) *host.Host {
	t.Helper()
	h, err := host.Open(host.Options{Mount: control.Handler, Engine: engine.Config{Pace: pace}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	return h
}

func call[Service, In, Out any](t *testing.T, h *host.Host, method control.Method[Service, In, Out], in In) Out {
	t.Helper()
	out, err := control.Call(t.Context(), control.Local(h), method, in)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// deploy returns a deployment with the events that watching it gave.
func deploy(t *testing.T, h *host.Host, body string, consent action.Consent) (d action.Deployment, events []view.Event) {
	t.Helper()
	d = call(t, h, (*action.Service).Deploy, action.DeployRequest{Stack: lookup.StackRef{Name: "app"}, Settings: deployment.Settings{Template: engine.Source{Body: body}}, Consent: consent})
	if d.Started == nil {
		return d, nil
	}
	progress := view.Progress{Status: stack.CreateInProgress, Cursors: []view.Cursor{{StackID: d.Started.StackID, Next: d.Started.FirstEvent}}}
	for progress.Status.IsBusy() {
		progress = call(t, h, (*view.Service).Watch, progress.Cursors)
		events = append(events, progress.Events...)
	}
	return d, events
}

func TestConsentCoversOnlyWhatWasShown(t *testing.T) {
	h := open(t, 0)
	const queues = "Resources: {A: {Type: AWS::SQS::Queue, Properties: {QueueName: %s}}, B: {Type: AWS::SQS::Queue, Properties: {QueueName: %s}}}"
	deploy(t, h, fmt.Sprintf(queues, "a", "b"), action.Consent{})
	shown, _ := deploy(t, h, fmt.Sprintf(queues, "a2", "b"), action.Consent{})
	consent := action.Consent{Losses: shown.Losses}
	if wider, _ := deploy(t, h, fmt.Sprintf(queues, "a2", "b2"), consent); shown.Started != nil || wider.Started != nil {
		t.Errorf("a deployment started without consent: %+v, %+v", shown, wider)
	}
	system, _ := h.System()
	if st, err := system.Engine.Stack(engine.ByID(call(t, h, (*view.Service).Locate, lookup.StackRef{Name: "app"}).ID)); err != nil || len(st.ChangeSets) != 1 {
		t.Errorf("beside the creation's, the stack has the change sets %+v (%v)", st.ChangeSets, err)
	}
	if agreed, _ := deploy(t, h, fmt.Sprintf(queues, "a2", "b"), consent); agreed.Started == nil {
		t.Errorf("consent was not enough: %+v", agreed)
	}
}

func TestWatchingGivesEachNestedEventOnce(t *testing.T) {
	h := open(t, 60*time.Millisecond) // so that an operation takes several calls
	const nesting = "Resources: {Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: %s}}}"
	for _, leaves := range []string{"{A: {Type: AWS::SNS::Topic}}", "{B: {Type: AWS::SNS::Topic}, C: {Type: AWS::SNS::Topic, DependsOn: B}}"} {
		dir := t.TempDir()
		err := os.CopyFS(dir, fstest.MapFS{
			"root": {Data: fmt.Appendf(nil, nesting, "middle")}, "middle": {Data: fmt.Appendf(nil, nesting, "leaf")}, "leaf": {Data: []byte("Resources: " + leaves)},
		})
		if err != nil {
			t.Fatal(err)
		}
		scope := aws.Scope{Account: aws.DefaultAccount, Region: lookup.DefaultRegion}
		project, err := upload.Target{Client: control.Local(h)}.Package(t.Context(), scope, "root", "", packaging.Surroundings{Dir: dir})
		if err == nil {
			err = project.Upload(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		_, watched := deploy(t, h, project.File.Text, action.Consent{})
		history := call(t, h, (*view.Service).Events, view.EventsRequest{Stack: lookup.StackRef{Name: "app"}, Last: true}).Events
		slices.SortFunc(watched, func(a, b view.Event) int { return a.Time.Compare(b.Time) })
		if !slices.Equal(watched, history) || !slices.ContainsFunc(history, func(e view.Event) bool { return e.Resource == "Child/Child/A" }) {
			t.Errorf("watching gave\n%+v\nbut the history is\n%+v", watched, history)
		}
	}
}

func TestBadCallsAreRefused(t *testing.T) {
	h := open(t, 0)
	for _, c := range [][2]string{
		{"Deploy", `{`}, {"Deploy", `{}`}, {"Deploy", `{"newer": true}`}, {"Delete", `{}`}, {"Inspect", `{}`},
		{"Deploy", `{"stack": {"name": "a", "within": {"region": "../x"}}, "template": {"body": "Resources: {T: {Type: AWS::SNS::Topic}}"}}`},
		{"Show", `{"name": "arn:aws:cloudformation:::stack//"}`}, {"Watch", `[]`}, {"Watch", `[{"stackId": "x", "next": -1}]`},
	} {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, host.OwnPrefix+"call/"+c[0], strings.NewReader(c[1])))
		if w.Code != http.StatusBadRequest {
			t.Errorf("%s %s: status %d, %s", c[0], c[1], w.Code, w.Body)
		}
	}
}
