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
	"formwork/internal/host"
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
	const topic = "  Topic: {Type: AWS::SNS::Topic, Properties: {Subscription: [{Protocol: lambda, Endpoint: !GetAtt Fn.Arn}]}}\n"
	w := withConsole(t, host.CodeOptions{})
	w.ends(w.start("CreateStack", "provider", role+inline("Fn", node, seeder)+topic+exportsFn+"  Topic: {Value: !Ref Topic, Export: {Name: topic}}"), "CREATE_COMPLETE")
	for _, export := range []string{"seeder", "topic"} {
		w.ends(w.start("CreateStack", export, "Resources:\n  Seed: {Type: Custom::Seed, Properties: {ServiceToken: !ImportValue "+export+"}}"), "CREATE_COMPLETE")
		w.contains(w.page("logs?stack="+export), "the requests of Seed", "seeded\nall tables")
	}
}
