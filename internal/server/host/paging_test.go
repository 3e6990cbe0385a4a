package host_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// elements returns the text of every XML element with a name.
func elements(answer, name string) (texts []string) {
	for _, match := range regexp.MustCompile("<"+name+">([^<]*)<").FindAllStringSubmatch(answer, -1) {
		texts = append(texts, match[1])
	}
	return texts
}

// listObjects returns the keys and common prefixes of all pages, in order.
func (c caller) listObjects(bucket string, query url.Values) (names []string) {
	for query.Set("list-type", "2"); ; {
		var page struct {
			Keys                  []string `xml:"Contents>Key"`
			Prefixes              []string `xml:"CommonPrefixes>Prefix"`
			NextContinuationToken string
		}
		if err := xml.Unmarshal([]byte(c.send("s3", http.MethodGet, "/"+bucket+"?"+query.Encode(), "")), &page); err != nil {
			c.Fatal(err)
		}
		if names = append(names, slices.Sorted(slices.Values(append(page.Keys, page.Prefixes...)))...); page.NextContinuationToken == "" {
			return names
		}
		query.Set("continuation-token", page.NextContinuationToken)
	}
}

func TestObjectListingsAgreeWithASortedList(t *testing.T) {
	c, random := openCaller(t, ""), rand.New(rand.NewPCG(1, 2))
	text := func(most int) (text string) {
		for range random.IntN(most + 1) {
			text += []string{"a", "b", "/", "-", "%", "é"}[random.IntN(6)]
		}
		return text
	}
	c.send("s3", http.MethodPut, "/objects", "")
	var keys []string
	for range 80 {
		keys = append(keys, "k"+text(4))
		c.send("s3", http.MethodPut, "/objects/"+url.PathEscape(keys[len(keys)-1]), "")
	}
	slices.Sort(keys)
	for range 200 {
		prefix, delimiter := "k"+text(1), text(2)
		var want []string
		for _, key := range keys {
			rest, inside := strings.CutPrefix(key, prefix)
			if folder, _, grouped := strings.Cut(rest, delimiter); grouped && delimiter != "" {
				key = prefix + folder + delimiter
			}
			if inside {
				want = append(want, key)
			}
		}
		query := url.Values{"prefix": {prefix}, "delimiter": {delimiter}, "max-keys": {fmt.Sprint(1 + random.IntN(30))}}
		if got := c.listObjects("objects", query); !slices.Equal(got, slices.Compact(want)) {
			t.Fatalf("%v lists %q, want %q", query, got, want)
		}
	}
}

func TestObjectsOfFormat2AreListedInOrder(t *testing.T) {
	dir := t.TempDir()
	data, err := os.ReadFile(filepath.Join("testdata", "objects-of-format-2.db"))
	if err != nil || os.WriteFile(filepath.Join(dir, "state.db"), data, 0o600) != nil {
		t.Fatal("cannot copy the state", err)
	}
	want := []string{"a b", "a%2Fb", "a%b", "a-b", "a/b", "new key", "z", "é"}
	for range 2 {
		c := openCaller(t, dir)
		c.send("s3", http.MethodPut, "/old/new%20key", "")
		for _, key := range want {
			c.send("s3", http.MethodGet, "/old/"+url.PathEscape(key)+"?tagging", "")
		}
		if got := c.listObjects("old", url.Values{"max-keys": {"3"}}); !slices.Equal(got, want) {
			t.Errorf("the bucket lists %q", got)
		}
		_ = c.host.Close()
	}
}

// pages returns an element's texts from every page of a call.
func (c caller) pages(name, action, stack string, members ...string) (texts []string) {
	for more := []string{}; ; {
		answer := c.call(action, stack, append(more, members...)...)
		texts = append(texts, elements(answer, name)...)
		if more = []string{"NextToken", element(answer, "NextToken")}; more[1] == "" {
			return texts
		}
	}
}

func TestStacksExportsAndEventsArePagedWhole(t *testing.T) {
	c := openCaller(t, "")
	var live, all []string
	for i := range 260 {
		name := fmt.Sprintf("s%03d", i)
		id := c.operate("CREATE_COMPLETE", "CreateStack", name, "TemplateBody", exportTemplate)
		if i == 130 {
			c.call("ListStacks", "") // the rest must join what this has read
		}
		if all = append(all, name); i%5 == 0 {
			c.operate("DELETE_COMPLETE", "DeleteStack", id)
		} else {
			live = append(live, name)
		}
	}
	if got := c.pages("Name", "ListExports", ""); !slices.Equal(got, live) {
		t.Errorf("the exports are %q", got)
	}
	slices.Reverse(live)
	slices.Reverse(all)
	if got := c.pages("StackName", "DescribeStacks", ""); !slices.Equal(got, live) {
		t.Errorf("DescribeStacks has %q", got)
	}
	if got := c.pages("StackName", "ListStacks", ""); !slices.Equal(got, all) {
		t.Errorf("ListStacks has %q", got)
	}

	c.operate("CREATE_COMPLETE", "CreateStack", "s", "TemplateBody", resources(70, false))
	c.update(0)
	c.update(1)
	want := c.pages("EventId", "DescribeStackEvents", "s")
	if got := c.pages("EventId", "DescribeEvents", "s"); !slices.Equal(got, want) || len(want) < 400 {
		t.Errorf("DescribeEvents has %d events, and DescribeStackEvents %d", len(got), len(want))
	}
	operations := slices.Compact(c.pages("OperationId", "DescribeEvents", "s"))
	starts := slices.Compact(c.pages("StartTime", "DescribeEvents", "s"))
	if got := c.pages("EventId", "DescribeEvents", "", "OperationId", operations[1]); len(got) != 2*70+3 || len(starts) != 3 {
		t.Errorf("the first update has %d events, and the operations start at %q", len(got), starts)
	}
}

func TestAFIFOQueueAgreesWithAList(t *testing.T) {
	type message struct{ Body, ReceiptHandle string }
	dir, random := t.TempDir(), rand.New(rand.NewPCG(5, 6))
	c := openCaller(t, dir)
	sqs := func(action, members string, args ...any) string {
		return c.rpc("sqs", "AmazonSQS."+action, `{"QueueUrl": "http://localhost/123456789012/q.fifo", `+members+"}", args...)
	}
	c.rpc("sqs", "AmazonSQS.CreateQueue", `{"QueueName": "q.fifo", "Attributes": {"FifoQueue": "true", "ContentBasedDeduplication": "true"}}`)
	groups, sent := map[string][]string{}, 0
	var received []message
	isReceived := func(body string) bool {
		return slices.ContainsFunc(received, func(m message) bool { return m.Body == body })
	}
	for step := range 700 {
		switch choice := random.IntN(10); {
		case step%250 == 249:
			_ = c.host.Close()
			c = openCaller(t, dir)
		case choice < 4 || step < 150: // enough for the indexes to be saved
			group := fmt.Sprint(random.IntN(6))
			groups[group], sent = append(groups[group], fmt.Sprint(group, "/", step)), sent+1
			sqs("SendMessage", `"MessageBody": "%s/%d", "MessageGroupId": %[1]q`, group, step)
		case choice < 6:
			var answer struct{ Messages []message }
			_ = json.Unmarshal([]byte(sqs("ReceiveMessage", `"MaxNumberOfMessages": 3, "VisibilityTimeout": 600`)), &answer)
			open := map[string][]string{}
			for group, bodies := range groups {
				if hidden := slices.IndexFunc(bodies, isReceived); hidden >= 0 {
					bodies = bodies[:hidden]
				}
				open[group] = bodies
			}
			if most := min(len(slices.Concat(slices.Collect(maps.Values(open))...)), 3); len(answer.Messages) != most {
				t.Fatalf("step %d: received %v of %v", step, answer.Messages, open)
			}
			for _, m := range answer.Messages {
				if group := m.Body[:1]; len(open[group]) == 0 || open[group][0] != m.Body {
					t.Fatalf("step %d: received %s, when %v were open", step, m.Body, open)
				}
				open[m.Body[:1]], received = open[m.Body[:1]][1:], append(received, m)
			}
		case len(received) > 0:
			i := random.IntN(len(received))
			m := received[i]
			if received = slices.Delete(received, i, i+1); choice == 6 {
				sqs("ChangeMessageVisibility", `"ReceiptHandle": %q, "VisibilityTimeout": 0`, m.ReceiptHandle)
				continue
			}
			sqs("DeleteMessage", `"ReceiptHandle": %q`, m.ReceiptHandle)
			groups[m.Body[:1]], sent = slices.DeleteFunc(groups[m.Body[:1]], func(body string) bool { return body == m.Body }), sent-1
		}
	}
	var counts struct{ Attributes map[string]string }
	_ = json.Unmarshal([]byte(sqs("GetQueueAttributes", `"AttributeNames": ["All"]`)), &counts)
	got := counts.Attributes["ApproximateNumberOfMessages"] + " " + counts.Attributes["ApproximateNumberOfMessagesNotVisible"]
	if want := fmt.Sprint(sent-len(received), len(received)); got != want {
		t.Errorf("the queue counts %s, want %s", got, want)
	}
}

func TestALargeGroupIsLaunchedRolledAndDeletedWhole(t *testing.T) {
	c := openCaller(t, "")
	running := func() string {
		return c.ec2("DescribeInstances&Filter.1.Name=instance-state-name&Filter.1.Value.1=running")
	}
	distinct := func(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
	id := c.operate("CREATE_COMPLETE", "CreateStack", "s", "TemplateBody", strings.Replace(groupTemplate(31), "MaxBatchSize: 1", "MaxBatchSize: 7", 1))
	before := running()
	c.update(0)
	after := running()
	ids := distinct(elements(before+after, "instanceId"))
	addresses := distinct(elements(after, "privateIpAddress"))
	if inFirstZone := strings.Count(after, "<availabilityZone>us-east-1a<"); len(ids) != 62 || len(addresses) != 31 || inFirstZone != 16 {
		t.Errorf("there were %d instances, which now have %d addresses, and %d are in the first zone", len(ids), len(addresses), inFirstZone)
	}
	if c.operate("DELETE_COMPLETE", "DeleteStack", id); strings.Contains(running(), "instanceId") {
		t.Error("instances have outlived their group")
	}
}
