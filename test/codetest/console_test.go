//go:build e2e && linux

package codetest

import (
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"formwork/internal/console"
	"formwork/internal/engine"
	"formwork/internal/server/host"
)

func withConsole(t *testing.T, code host.CodeOptions) *world {
	t.Parallel()
	return open(t, host.Options{Dir: t.TempDir(), Code: code, Engine: engine.Config{Unattended: true}, Mount: console.Handler})
}

// page returns the text of one of the console's pages.
func (w *world) page(address string) string {
	w.Helper()
	answer := httptest.NewRecorder()
	if w.host.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://127.0.0.1/console/"+address, nil)); answer.Code != http.StatusOK {
		w.Fatalf("%s: %s", address, answer.Body)
	}
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(answer.Body.String(), ""))
}

// seeder prints its request, and fails it if asked to.
const seeder = `const response = require("cfn-response");
exports.handler = (message, context) => {
  const event = message.Records ? JSON.parse(message.Records[0].Sns.Message) : message;
  const fails = event.RequestType != "Delete" && event.ResourceProperties.Fail;
  console.log(JSON.stringify(event));
  console.log(fails ? "no table\nnamed users" : "seeded\nall tables");
  response.send(event, context, fails ? response.FAILED : response.SUCCESS, {}, "seed");
};`

const exportsFn = "Outputs:\n  Arn: {Value: !GetAtt Fn.Arn, Export: {Name: seeder}}\n"

func TestTheLogOfACustomResourceThatWasRolledBack(t *testing.T) {
	const seed = "  Seed: {Type: Custom::Seed, Properties: {ServiceToken: !GetAtt Fn.Arn, Fail: yes}}\n"
	const group = "  Group: {Type: AWS::Logs::LogGroup, Properties: {LogGroupName: /aws/lambda/Fn}}\n"
	w := withConsole(t, host.CodeOptions{})
	w.create(role, "CREATE_COMPLETE")
	w.update(role+inline("Fn", node, seeder)+seed, "UPDATE_ROLLBACK_COMPLETE")
	w.contains(w.page("logs?stack=app"), "no table\nnamed users", "seeded\nall tables")

	w.update(role+inline("Fn", node, seeder)+group+strings.Replace(seed, "Properties", "DependsOn: Group, Properties", 1), "UPDATE_ROLLBACK_COMPLETE")
	w.contains(w.page("logs?stack=app"), "when it failed", "no table\nnamed users", "/aws/lambda/Fn was deleted")
}

func TestTheLogOfAFunctionInAnotherStack(t *testing.T) {
	const topic = "  Topic: {Type: AWS::SNS::Topic, Properties: {Subscription: [{Protocol: lambda, Endpoint: !GetAtt Fn.Arn}]}}\n" +
		"  MayInvoke: {Type: AWS::Lambda::Permission, Properties: {FunctionName: !Ref Fn, Action: 'lambda:InvokeFunction', Principal: sns.amazonaws.com}}\n"
	w := withConsole(t, host.CodeOptions{})
	w.ends(w.start("CreateStack", "provider", role+inline("Fn", node, seeder)+topic+exportsFn+"  Topic: {Value: !Ref Topic, Export: {Name: topic}}"), "CREATE_COMPLETE")
	for _, export := range []string{"seeder", "topic"} {
		w.ends(w.start("CreateStack", export, "Resources:\n  Seed: {Type: Custom::Seed, Properties: {ServiceToken: !ImportValue "+export+"}}"), "CREATE_COMPLETE")
		w.contains(w.page("logs?stack="+export), "the requests of Seed", "seeded\nall tables")
	}
}

func (w *world) hides(text, secret string) {
	if w.Helper(); strings.Contains(text, secret) {
		w.Errorf("%s shows in:\n%s", secret, text)
	}
}

func TestAFunctionsLogHidesTheSecretsOfItsCallers(t *testing.T) {
	w := withConsole(t, host.CodeOptions{})
	w.ends(w.start("CreateStack", "provider", role+inline("Fn", node, seeder)+exportsFn), "CREATE_COMPLETE")
	w.ends(w.start("CreateStack", "app", `Parameters: {Password: {Type: String, NoEcho: true}}
Resources:
  Seed: {Type: Custom::Seed, Properties: {ServiceToken: !ImportValue seeder, Password: !Ref Password}}`, `Password=it's "swordfish"`), "CREATE_COMPLETE")
	for _, name := range []string{"provider", "app"} {
		w.contains(w.page("logs?stack="+name), `"Password":"****"`)
		w.hides(w.page("logs?stack="+name), "swordfish")
	}
}

func TestAFunctionsLogHidesWhatResourcesMade(t *testing.T) {
	const generator = `const response = require("cfn-response");
exports.handler = (event, context) => response.send(event, context, response.SUCCESS, { Password: "sword" + "fish" }, "made", true);`
	w := withConsole(t, host.CodeOptions{})
	w.ends(w.start("CreateStack", "provider", role+inline("Fn", node, seeder)+exportsFn), "CREATE_COMPLETE")
	w.create(role+inline("Generator", node, generator)+`  Made: {Type: Custom::Password, Properties: {ServiceToken: !GetAtt Generator.Arn}}
  User: {Type: AWS::IAM::User}
  Key: {Type: AWS::IAM::AccessKey, Properties: {UserName: !Ref User}}
  Seed: {Type: Custom::Seed, Properties: {ServiceToken: !ImportValue seeder, Password: !GetAtt Made.Password, Key: !GetAtt Key.SecretAccessKey}}`, "CREATE_COMPLETE")
	w.contains(w.page("logs?stack=provider"), `"Password":"****"`, `"Key":"****"`)
	w.hides(w.page("logs?stack=app"), "swordfish")
}

func TestATracedScriptHidesAQuotedSecret(t *testing.T) {
	w := withConsole(t, host.CodeOptions{Boot: true})
	w.ends(w.start("CreateStack", "app", `Parameters: {Password: {Type: String, NoEcho: true}}
Resources:
  Server:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: ami-0a1b2c3d4e5f60001
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash -x
          PASSWORD="${Password}"
          printf '%q\n' "$PASSWORD"
          true "$(echo -n "$PASSWORD" | base64)"`, "Password=it's ä swordfish"), "CREATE_COMPLETE")
	page := w.page("logs?stack=app")
	w.contains(page, "+ PASSWORD=", "+ true ****")
	w.hides(page, "swordfish")
}
