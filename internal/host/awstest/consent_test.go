package awstest

import (
	"bytes"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"formwork/internal/catalog"
	"formwork/internal/control"
	"formwork/internal/engine"
	"formwork/internal/host"
	"formwork/internal/provider"
	"formwork/internal/provider/remote"
	"formwork/internal/provider/remote/remotetest"
)

func TestConsentIsToTheChangesThatWereShown(t *testing.T) {
	w := newWorld(t, nil)
	h, err := host.Open(host.Options{Mount: control.Handler, Connect: func(*catalog.Catalog) (*remote.Cloud, error) {
		return w.aws.Connect(t.Context(), remotetest.Account)
	}})
	must(t, err)
	defer h.Close()
	deploy := func(template, agreed string) control.Outcome {
		d, err := control.Call(t.Context(), control.Local(h), (*control.Service).Deploy, control.DeployRequest{
			Stack:    control.StackRef{Name: "app", Within: provider.Scope{Account: remotetest.Account}},
			Template: engine.Source{Body: template}, Consent: control.Consent{RealChange: agreed},
		})
		must(t, err)
		return d.Outcome
	}
	// A new stack's id differs each time that it is planned, which must not void the consent.
	const shown = "Resources: {Key: {Type: AWS::KMS::Key, Properties: {Description: !Ref AWS::StackId}}}"
	asked := deploy(shown, "")
	if other := deploy(app, asked.RealChange); asked.Started != nil || other.Started != nil {
		t.Errorf("without consent: %+v; with consent to another change: %+v", asked, other)
	}
	if w.expectOnlyReads(); deploy(shown, asked.RealChange).Started == nil {
		t.Error("the change that was agreed to did not start")
	}
}

func TestConsentDoesNotCoverWhatChangesWhileADeploymentIsPrepared(t *testing.T) {
	w := newWorld(t, map[string]string{"shared.yaml": shared})
	w.onCloudFormation(0, "deploy shared.yaml")
	h, err := host.Open(host.Options{Mount: control.Handler, Connect: func(*catalog.Catalog) (*remote.Cloud, error) {
		return w.aws.Connect(t.Context(), remotetest.Account)
	}})
	must(t, err)
	defer h.Close()
	const template = `
Parameters: {Setting: {Type: AWS::SSM::Parameter::Value<String>, Default: /setting}}
Conditions: {Newer: !Equals [!Ref Setting, changed!]}
Resources: {Key: {Type: AWS::KMS::Key}, Surprise: {Type: AWS::SNS::Topic, Condition: Newer}}`
	request := control.DeployRequest{
		Stack: control.StackRef{Name: "app", Within: provider.Scope{Account: remotetest.Account}}, Template: engine.Source{Body: template},
	}
	asked, err := control.Call(t.Context(), control.Local(h), (*control.Service).Deploy, request)
	must(t, err)
	var reads atomic.Int32
	w.aws.Intercept(func(call remotetest.Call, answer *httptest.ResponseRecorder) {
		if call.Operation == "GetParameter" && reads.Add(1) > 1 {
			answer.Body = bytes.NewBufferString(strings.Replace(answer.Body.String(), "from-ssm", "changed!", 1))
		}
	})
	request.Consent.RealChange = asked.RealChange
	if d, err := control.Call(t.Context(), control.Local(h), (*control.Service).Deploy, request); err == nil || !strings.Contains(err.Error(), "run it again") {
		t.Errorf("got %+v, %v", d.Outcome, err)
	}
}
