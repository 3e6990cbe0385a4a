package host_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"

	"formwork/internal/server/host"
)

// caller makes calls through a host's handler, so a benchmark counts everything but the socket.
type caller struct {
	testing.TB
	host         *host.Host
	dir, account string
}

func openCaller(b testing.TB, dir string) caller {
	h, err := host.Open(host.Options{Dir: dir})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = h.Close() })
	return caller{b, h, dir, "123456789012"}
}

func (c caller) send(service, method, target, body string) string {
	return c.answer(c.request(service, method, target, body))
}

func (c caller) request(service, method, target, body string) *http.Request {
	request := httptest.NewRequestWithContext(c.Context(), method, "http://127.0.0.1"+target, strings.NewReader(body))
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+c.account+"/20260101/us-east-1/"+service+"/aws4_request")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

func (c caller) answer(request *http.Request) string {
	answer := httptest.NewRecorder()
	if c.host.ServeHTTP(answer, request); answer.Code != http.StatusOK {
		c.Fatal(answer.Body)
	}
	return answer.Body.String()
}

func (c caller) call(action, stack string, members ...string) string {
	form := url.Values{"Action": {action}, "Version": {"2010-05-15"}}
	if stack != "" {
		form.Set("StackName", stack)
	}
	for i := 0; i < len(members); i += 2 {
		form.Set(members[i], members[i+1])
	}
	return c.send("cloudformation", http.MethodPost, "/", form.Encode())
}

// operate starts an operation, and waits for it to end in a status.
func (c caller) operate(status, action, stack string, members ...string) (id string) {
	c.call(action, stack, members...)
	answer := c.call("DescribeStacks", stack)
	for strings.Contains(answer, "_IN_PROGRESS</StackStatus>") {
		answer = c.call("DescribeStacks", stack)
	}
	if !strings.Contains(answer, "<StackStatus>"+status) {
		c.Fatal(answer)
	}
	return element(answer, "StackId")
}

// element returns the text of the first XML element with a name.
func element(answer, name string) string {
	_, text, _ := strings.Cut(answer, "<"+name+">")
	text, _, _ = strings.Cut(text, "<")
	return text
}

func (c caller) upload(key, body string) string {
	c.send("s3", http.MethodPut, "/templates", "")
	c.send("s3", http.MethodPut, "/templates/"+key, body)
	return "https://templates.s3.amazonaws.com/" + key
}

// resources returns a template of queues, topics and parameters that all read the parameter V.
func resources(count int, chained bool) string {
	kinds := []string{
		`"AWS::SQS::Queue", "Properties": {"VisibilityTimeout": {"Ref": "V"}}`,
		`"AWS::SNS::Topic", "Properties": {"DisplayName": {"Ref": "V"}}`,
		`"AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": {"Ref": "V"}}`,
	}
	lines := make([]string, count)
	for i := range lines {
		after := ""
		if chained && i > 0 {
			after = fmt.Sprintf(`, "DependsOn": "R%d"`, i-1)
		}
		lines[i] = fmt.Sprintf(`"R%d": {"Type": %s%s}`, i, kinds[i%len(kinds)], after)
	}
	return `{"Parameters": {"V": {"Type": "String", "Default": "1"}}, "Resources": {` + strings.Join(lines, ",\n") + "}}"
}

// lifeCycle creates a stack, updates every resource, and deletes it.
func (c caller) lifeCycle(b *testing.B, templateURL string) {
	b.ReportAllocs()
	for b.Loop() {
		id := c.operate("CREATE_COMPLETE", "CreateStack", "s", "TemplateURL", templateURL)
		c.operate("UPDATE_COMPLETE", "UpdateStack", id, "TemplateURL", templateURL,
			"Parameters.member.1.ParameterKey", "V", "Parameters.member.1.ParameterValue", "2")
		c.operate("DELETE_COMPLETE", "DeleteStack", id)
	}
}

func BenchmarkLifeCycle(b *testing.B) {
	for _, keep := range []string{"durable", "memory"} {
		for _, shape := range []string{"wide", "chain"} {
			for _, count := range []int{3, 50, 500} {
				b.Run(fmt.Sprint(keep, "/", shape, "/", count), func(b *testing.B) {
					dir := ""
					if keep == "durable" {
						dir = b.TempDir()
					}
					c := openCaller(b, dir)
					c.lifeCycle(b, c.upload("t", resources(count, shape == "chain")))
				})
			}
		}
	}
}

func BenchmarkNested(b *testing.B) {
	for _, children := range []int{1, 10} {
		b.Run(fmt.Sprint(250*children), func(b *testing.B) {
			c := openCaller(b, b.TempDir())
			child, parent := c.upload("child", resources(249, false)), "Parameters: {V: {Type: String, Default: 1}}\nResources:\n"
			for i := range children {
				parent += fmt.Sprintf("  C%d: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: '%s', Parameters: {V: !Ref V}}}\n", i, child)
			}
			c.lifeCycle(b, c.upload("parent", parent))
		})
	}
}

// BenchmarkStored measures what a command pays among many stacks: opening the state, and reading one.
func BenchmarkStored(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			dir, template := b.TempDir(), resources(3, false)
			filler, began := openCaller(b, dir), time.Now()
			for i := range count {
				filler.account = fmt.Sprint(100_000_000_000 + i%5)
				filler.operate("CREATE_COMPLETE", "CreateStack", fmt.Sprint("s", i), "TemplateBody", template)
			}
			var memory runtime.MemStats
			filling := time.Since(began)
			runtime.GC()
			runtime.ReadMemStats(&memory)
			if err := filler.host.Close(); err != nil {
				b.Fatal(err)
			}
			read := func(c caller, n int) {
				c.account = fmt.Sprint(100_000_000_000 + n%5)
				for _, action := range []string{"DescribeStacks", "DescribeStackEvents", "ListStackResources"} {
					c.call(action, fmt.Sprint("s", n%count))
				}
			}
			b.Run("open and read", func(b *testing.B) {
				b.ReportAllocs()
				for n := 0; b.Loop(); n += 7 {
					c := openCaller(b, dir)
					read(c, n)
					_ = c.host.Close()
				}
			})
			b.Run("read", func(b *testing.B) {
				b.ReportAllocs()
				c := openCaller(b, dir)
				for n := 0; b.Loop(); n += 7 {
					read(c, n)
				}
				b.ReportMetric(filling.Seconds(), "s-to-fill")
				b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB-live")
			})
		})
	}
}
