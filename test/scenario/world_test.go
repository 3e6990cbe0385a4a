package scenario

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"formwork/internal/engine"
	"formwork/internal/server/host"
	"formwork/internal/value"
)

// world is a server of its own with one stack, and the clients to reach it.
type world struct {
	*testing.T
	config sdk.Config
	cfn    *cloudformation.Client
	stack  *string
}

func newWorld(t *testing.T) *world { return newWorldWith(t, engine.Config{}) }

func newWorldWith(t *testing.T, settings engine.Config) *world {
	t.Parallel()
	h, err := host.Open(host.Options{Engine: settings})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(h)
	t.Cleanup(func() {
		server.Close()
		h.Close()
	})
	config := sdk.Config{
		Region: "us-east-1", BaseEndpoint: &server.URL, HTTPClient: server.Client(), RetryMaxAttempts: 1,
		Credentials: sdk.CredentialsProviderFunc(dummyCredentials),
	}
	return &world{t, config, cloudformation.NewFromConfig(config), sdk.String("story")}
}

// must returns a call's answer. A failure ends the test with a trace.
func must[T any](answer T, err error) T {
	if err != nil {
		panic(err)
	}
	return answer
}

func fixture(name string) string {
	return string(must(os.ReadFile(filepath.Join("testdata", name+".yaml"))))
}

func parameters(pairs []string) (list []types.Parameter) {
	for _, pair := range pairs {
		key, text, _ := strings.Cut(pair, "=")
		list = append(list, types.Parameter{ParameterKey: &key, ParameterValue: &text})
	}
	return list
}

var everyCapability = types.Capability("").Values()

func (w *world) create(template string, pairs ...string) {
	w.stack = must(w.cfn.CreateStack(w.Context(), &cloudformation.CreateStackInput{
		StackName: sdk.String("story"), TemplateBody: &template, Parameters: parameters(pairs), Capabilities: everyCapability,
	})).StackId
}

func (w *world) update(template string, pairs ...string) {
	must(w.cfn.UpdateStack(w.Context(), &cloudformation.UpdateStackInput{
		StackName: w.stack, TemplateBody: &template, Parameters: parameters(pairs), Capabilities: everyCapability,
	}))
}

func (w *world) delete() {
	must(w.cfn.DeleteStack(w.Context(), &cloudformation.DeleteStackInput{StackName: w.stack}))
}

// until polls, as a client has to.
func (w *world) until(done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); {
		if time.Now().After(deadline) {
			w.Fatalf("still waiting, after:\n%s", strings.Join(w.events(""), "\n"))
		}
	}
}

// ends waits for the stack to come to rest in a status, and returns its outputs.
func (w *world) ends(want types.StackStatus) map[string]string {
	w.Helper()
	var stack types.Stack
	w.until(func() bool {
		stack = must(w.cfn.DescribeStacks(w.Context(), &cloudformation.DescribeStacksInput{StackName: w.stack})).Stacks[0]
		return !strings.HasSuffix(string(stack.StackStatus), "IN_PROGRESS")
	})
	if stack.StackStatus != want {
		w.Fatalf("the stack is %s, want %s, after:\n%s", stack.StackStatus, want, strings.Join(w.events(""), "\n"))
	}
	outputs := map[string]string{}
	for _, output := range stack.Outputs {
		outputs[*output.OutputKey] = *output.OutputValue
	}
	return outputs
}

// events returns a resource's events, or with "" all, oldest first, as "logical physical STATUS reason".
func (w *world) events(logicalID string) (lines []string) {
	pages := cloudformation.NewDescribeStackEventsPaginator(w.cfn, &cloudformation.DescribeStackEventsInput{StackName: w.stack})
	for pages.HasMorePages() {
		for _, event := range must(pages.NextPage(w.Context())).StackEvents {
			if logicalID == "" || *event.LogicalResourceId == logicalID {
				lines = append(lines, strings.Join([]string{*event.LogicalResourceId, sdk.ToString(event.PhysicalResourceId),
					string(event.ResourceStatus), sdk.ToString(event.ResourceStatusReason)}, " "))
			}
		}
	}
	slices.Reverse(lines)
	return lines
}

// saw checks that the events hold some texts, in order.
func (w *world) saw(texts ...string) {
	w.Helper()
	all := strings.Join(w.events(""), "\n")
	for rest, i := all, 0; i < len(texts); i++ {
		var found bool
		if _, rest, found = strings.Cut(rest, texts[i]); !found {
			w.Fatalf("no %q in its place among:\n%s", texts[i], all)
		}
	}
}

func (w *world) equal(got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("got %q, want %q", got, want)
	}
}

// answer holds the texts of an XML answer by the path to each, such as /volumeSet/item/status.
type answer [][2]string

// all returns the texts whose paths end in a suffix.
func (a answer) all(suffix string) (texts []string) {
	for _, leaf := range a {
		if strings.HasSuffix(leaf[0], "/"+suffix) {
			texts = append(texts, leaf[1])
		}
	}
	return texts
}

func (a answer) get(suffix string) string { return strings.Join(a.all(suffix), " ") }

// try makes a query call such as "ec2 CreateVpc CidrBlock=10.0.0.0/16". EC2's own client takes too long to build.
func (w *world) try(call string) answer {
	words := strings.Fields(call)
	service, _, _ := strings.Cut(words[0], "@")
	form := url.Values{"Action": {words[1]}, "Version": {map[string]string{
		"ec2": "2016-11-15", "autoscaling": "2011-01-01", "rds": "2014-10-31",
		"elasticloadbalancing@1": "2012-06-01", "elasticloadbalancing@2": "2015-12-01",
	}[words[0]]}}
	for _, pair := range words[2:] {
		key, text, _ := strings.Cut(pair, "=")
		form.Set(key, text)
	}
	request := must(http.NewRequestWithContext(w.Context(), http.MethodPost, *w.config.BaseEndpoint, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return readXML(w.send(service, request))
}

// send signs a request for a service, and returns the body of its answer.
func (w *world) send(service string, request *http.Request) string {
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/"+service+"/aws4_request, Signature=0")
	response := must(w.config.HTTPClient.Do(request))
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

// rest makes a call such as "route53 GET /2013-04-01/hostedzone".
func (w *world) rest(call, body string) answer {
	words := strings.Fields(call)
	return readXML(w.send(words[0], must(http.NewRequestWithContext(w.Context(), words[1], *w.config.BaseEndpoint+words[2], strings.NewReader(body)))))
}

// target makes a JSON call such as "TrentService.ListAliases".
func (w *world) target(target, body string) value.Value {
	request := must(http.NewRequestWithContext(w.Context(), http.MethodPost, *w.config.BaseEndpoint, strings.NewReader(body)))
	request.Header.Set("X-Amz-Target", target)
	return must(value.ParseJSON(cmp.Or(w.send("any", request), "{}")))
}

func readXML(document string) (leaves answer) {
	for decoder, path := xml.NewDecoder(strings.NewReader(document)), ""; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return leaves
		}
		switch token := must(token, err).(type) {
		case xml.StartElement:
			path += "/" + token.Name.Local
		case xml.EndElement:
			path = path[:strings.LastIndex(path, "/")]
		case xml.CharData:
			leaves = append(leaves, [2]string{path, string(token)})
		}
	}
}

// call is try for a call that has to succeed.
func (w *world) call(call string) answer {
	w.Helper()
	a := w.try(call)
	if a.get("Error/Code") != "" {
		w.Fatalf("%s: %s: %s", call, a.get("Error/Code"), a.get("Error/Message"))
	}
	return a
}

func (w *world) refused(code, call string) {
	w.Helper()
	if a := w.try(call); a.get("Error/Code") != code {
		w.Errorf("%s: got %q (%s), want %s", call, a.get("Error/Code"), a.get("Error/Message"), code)
	}
}

func dummyCredentials(context.Context) (sdk.Credentials, error) {
	return sdk.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
}
