package console_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"formwork/internal/console"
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
	"formwork/internal/template/parameters"
)

// world is a host with the console, and the means to give it something to show.
type world struct {
	*testing.T
	host *host.Host
	*view.Service
	actions *action.Service
}

func newWorld(t *testing.T, config engine.Config) world {
	t.Helper()
	return openWorld(t, host.Options{Engine: config})
}

func openWorld(t *testing.T, options host.Options) world {
	t.Helper()
	options.Mount = console.Handler
	h, err := host.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	system, err := h.System()
	if err != nil {
		t.Fatal(err)
	}
	views := view.New(system)
	return world{t, h, views, action.New(views)}
}

func (w world) check(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

// requestFor takes parameters as KEY=VALUE.
func requestFor(name, body string, settings ...string) action.DeployRequest {
	request := action.DeployRequest{Stack: lookup.StackRef{Name: name}, Settings: deployment.Settings{Template: engine.Source{FileName: "app.yaml", Body: body}}, Consent: action.Consent{All: true}}
	for _, setting := range settings {
		key, text, _ := strings.Cut(setting, "=")
		request.Parameters = append(request.Parameters, parameters.Parameter{Key: key, Value: text})
	}
	return request
}

// nesting returns the deployment of a stack with a nested stack for each template, by logical id.
func (w world) nesting(name string, templates map[string]string) action.DeployRequest {
	w.Helper()
	files, body := map[string]string{}, "Resources:\n"
	for logicalID, text := range templates {
		files[logicalID+".yaml"] = text
		body += fmt.Sprintf("  %s: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: %[1]s.yaml}}\n", logicalID)
	}
	return requestFor(name, w.packaged(body, files))
}

// packaged uploads the files that a template names, and returns it with their URLs.
func (w world) packaged(body string, files map[string]string) string {
	w.Helper()
	dir := w.TempDir()
	w.check(os.WriteFile(filepath.Join(dir, "app.yaml"), []byte(body), 0o600))
	for name, text := range files {
		w.check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	project, err := upload.Target{Client: control.Local(w.host)}.Package(w.Context(), home(), "app.yaml", "", packaging.Surroundings{Dir: dir})
	w.check(err)
	w.check(project.Upload(w.Context()))
	return project.File.Text
}

func (w world) start(request action.DeployRequest) (stackID string) {
	w.Helper()
	d, err := w.actions.Deploy(w.Context(), request)
	w.check(err)
	return d.Started.StackID
}

func (w world) deploy(request action.DeployRequest, want stack.Status) {
	w.Helper()
	st, err := w.Engine.Wait(w.Context(), w.start(request))
	if w.check(err); st.Status != want {
		w.Fatalf("%s is %s, want %s: %s", st.Name, st.Status, want, st.Reason)
	}
}

func (w world) serve(request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	w.host.ServeHTTP(response, request)
	return response
}

func (w world) aws(service, body string, header http.Header, want int) {
	w.Helper()
	request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	request.Header = header
	header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=123456789012/20000101/us-east-1/"+service+"/aws4_request")
	if response := w.serve(request); response.Code != want {
		w.Fatalf("%s answered %d: %s", service, response.Code, response.Body)
	}
}

// cloudFormation takes a call's members as names and values.
func (w world) cloudFormation(want int, action string, members ...string) {
	w.Helper()
	form := url.Values{"Action": {action}, "Version": {"2010-05-15"}}
	for i := 0; i < len(members); i += 2 {
		form.Set(members[i], members[i+1])
	}
	w.aws("cloudformation", form.Encode(), http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, want)
}

func (w world) callJSON(service, target, format string, texts ...string) {
	w.Helper()
	var quoted []any
	for _, text := range texts {
		encoded, _ := json.Marshal(text)
		quoted = append(quoted, encoded)
	}
	w.aws(service, fmt.Sprintf(format, quoted...), http.Header{"Content-Type": {"application/x-amz-json-1.1"}, "X-Amz-Target": {target}}, http.StatusOK)
}

func (w world) get(address string) string {
	w.Helper()
	response := w.serve(httptest.NewRequest(http.MethodGet, "/console/"+strings.TrimPrefix(address, "./"), nil))
	if response.Code != http.StatusOK {
		w.Fatalf("%s has status %d: %s", address, response.Code, textOf(response.Body.String()))
	}
	return response.Body.String()
}

// crawl returns every page that links lead to, by address.
func (w world) crawl() map[string]string {
	w.Helper()
	pages, links := map[string]string{}, regexp.MustCompile(`(?:href|src|action)="([^"]*)"`)
	for queue := []string{"./"}; len(queue) > 0; queue = queue[1:] {
		if _, seen := pages[queue[0]]; seen {
			continue
		}
		pages[queue[0]] = w.get(queue[0])
		for _, match := range links.FindAllStringSubmatch(pages[queue[0]], -1) {
			switch address := html.UnescapeString(match[1]); {
			case strings.HasPrefix(address, "/") || strings.Contains(address, ":"):
				w.Errorf("%s has the address %s, which is not relative", queue[0], address)
			case strings.HasPrefix(address, "./") && !strings.HasPrefix(match[0], "action"):
				queue = append(queue, address)
			}
		}
	}
	return pages
}

func textOf(page string) string {
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " "))), " ")
}

// shows checks that a page has some texts, in order.
func (w world) shows(address string, texts ...string) {
	w.Helper()
	whole := textOf(w.get(address))
	rest := whole
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			w.Errorf("%s lacks %q, or has it too early:\n%s", address, text, whole)
			return
		}
	}
}

func (w world) lacks(address, text string) {
	if w.Helper(); strings.Contains(textOf(w.get(address)), text) {
		w.Errorf("%s has %q", address, text)
	}
}

const network = `Description: A network
Parameters:
  Range: {Type: String, Default: 10.1.0.0/16}
  Part: {Type: String, Default: 10.1.0.0/24}
Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: !Ref Range
  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: !Ref Part
  Note:
    Type: AWS::SSM::Parameter
    Properties: {Type: String, Value: aside}
`

const cycle = `Resources:
  Hen: {Type: AWS::SNS::Topic, DependsOn: Egg}
  Egg: {Type: AWS::SNS::Topic, Properties: {DisplayName: !GetAtt Hen.TopicName}}
  Fox: {Type: AWS::SNS::Topic, DependsOn: Hen}
`

func (w world) proposeNewRange() {
	w.Helper()
	w.cloudFormation(http.StatusOK, "CreateChangeSet", "StackName", "app", "ChangeSetName", "move", "UsePreviousTemplate", "true",
		"Parameters.member.1.ParameterKey", "Range", "Parameters.member.1.ParameterValue", "10.1.0.0/17")
}

func chain(length int) string {
	body := "Resources:\n  Link0: {Type: AWS::SNS::Topic}\n"
	for i := 1; i < length; i++ {
		body += fmt.Sprintf("  Link%d: {Type: AWS::SNS::Topic, DependsOn: Link%d}\n", i, i/2)
	}
	return body
}

// markup tries to leave an attribute, a title and an element.
const markup = `"'></title></pre></svg><img id=injected src=x onerror=alert(1)><script>alert(2)</script>`

// spread puts a text into every field that takes one. With noEcho it is only ever given as a secret parameter.
// It returns the pages that show the text or its mask, with how often at least.
func (w world) spread(text string, noEcho bool) map[string]int {
	w.Helper()
	label := text
	if noEcho {
		label = "label"
	}
	quotedText, _ := json.Marshal(text)
	body := fmt.Sprintf(`Description: '%[1]s'
# %[1]s
Parameters:
  Text:
    Type: String
    NoEcho: %[2]t
    Default: %[3]s
  Suffix: {Type: String, Default: a}
Resources:
  Note:
    Type: AWS::SSM::Parameter
    Metadata: {'%[1]s': !Ref Suffix}
    Properties: {Name: note, Type: String, Value: !Sub '${Text} ${Suffix}'}
  Code:
    Type: AWS::Lambda::Function
    DependsOn: Note
    Properties:
      FunctionName: code
      Role: arn:aws:iam::123456789012:role/code
      Runtime: python3.13
      Handler: index.handler
      Code: {ZipFile: !Ref Text}
`, strings.ReplaceAll(label, "'", "''"), noEcho, quotedText)
	const outputs = "Outputs:\n  Text: {Value: !GetAtt Note.Value}\n"
	request := requestFor("app", body+outputs)
	request.Template.FileName, request.Tags = label, map[string]string{label: label}
	w.deploy(request, stack.CreateComplete)

	w.callJSON("logs", "Logs_20140328.CreateLogGroup", `{"logGroupName": "/aws/lambda/code"}`)
	w.callJSON("logs", "Logs_20140328.CreateLogStream", `{"logGroupName": "/aws/lambda/code", "logStreamName": "s"}`)
	w.callJSON("logs", "Logs_20140328.PutLogEvents", `{"logGroupName": "/aws/lambda/code", "logStreamName": "s", "logEvents": [{"timestamp": `+
		fmt.Sprint(time.Now().UnixMilli())+`, "message": %s}]}`, text)
	w.callJSON("ssm", "AmazonSSM.PutParameter", `{"Name": "note", "Overwrite": true, "Value": %s}`, text+" by hand")
	_, err := w.actions.Drift(w.Context(), request.Stack)
	w.check(err)
	w.cloudFormation(http.StatusOK, "CreateChangeSet", "StackName", "app", "ChangeSetName", "next", "Description", label, "TemplateBody", body+outputs,
		"Parameters.member.1.ParameterKey", "Text", "Parameters.member.1.ParameterValue", text+text,
		"Parameters.member.2.ParameterKey", "Suffix", "Parameters.member.2.ParameterValue", "b")

	unnamed := strings.NewReplacer("Name: note, ", "", "      FunctionName: code\n", "").Replace(body)
	w.deploy(requestFor("failed", unnamed+"  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: !Ref Text}}\n"), stack.RollbackComplete)
	if _, err := w.actions.Deploy(w.Context(), requestFor(label, strings.Replace(unnamed, "    Metadata:", "    DependsOn: Code\n    Metadata:", 1))); err == nil {
		w.Fatal("a cycle was deployed")
	}
	w.cloudFormation(http.StatusBadRequest, "CreateStack", "StackName", "loop", "TemplateBody", strings.Replace(unnamed, "    Metadata:", "    DependsOn: Code\n    Metadata:", 1))
	return map[string]int{
		"graph?stack=app&resource=Note": 2, "values?stack=app": 2, "changes?stack=app": 2, "drift?stack=app": 2, "logs?stack=app": 1,
		"template?stack=app": 1, "graph?stack=failed&resource=Vpc": 2, "events?stack=failed": 1, "cycles?resource=Note": 1,
	}
}
