package host_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// atSizes runs a benchmark at two sizes, each in a new durable state that fill has filled.
func atSizes(b *testing.B, small int, fill func(c caller, size int) (works map[string]func(c caller, n int))) {
	for _, size := range []int{small, 10 * small} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			c := openCaller(b, b.TempDir())
			works := fill(c, size)
			for _, name := range slices.Sorted(maps.Keys(works)) {
				b.Run(name, func(b *testing.B) {
					c.TB = b
					for n := 0; b.Loop(); n++ {
						works[name](c, n)
					}
				})
			}
		})
	}
}

// rpc calls a service that speaks JSON, by the target that its SDK sends.
func (c caller) rpc(service, target, format string, args ...any) string {
	request := c.request(service, http.MethodPost, "/", fmt.Sprintf(format, args...))
	request.Header.Set("Content-Type", "application/x-amz-json-1.0")
	request.Header.Set("X-Amz-Target", target)
	return c.answer(request)
}

func (c caller) ec2(call string) string {
	return c.send("ec2", http.MethodPost, "/", "Version=2016-11-15&Action="+call)
}

// inParallel does so many pieces of work, which then share their syncs.
func inParallel(count int, work func(i int)) {
	const workers = 32
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < count; i += workers {
				work(i)
			}
		})
	}
	group.Wait()
}

func BenchmarkListObjects(b *testing.B) {
	atSizes(b, 2000, func(c caller, size int) map[string]func(caller, int) {
		c.send("s3", http.MethodPut, "/objects", "")
		inParallel(size, func(i int) { c.send("s3", http.MethodPut, fmt.Sprintf("/objects/%02d/%d", i%20, i), "x") })
		return map[string]func(caller, int){
			"page": func(c caller, n int) {
				c.send("s3", http.MethodGet, fmt.Sprintf("/objects?list-type=2&max-keys=100&start-after=%02d", n%19), "")
			},
			"folders": func(c caller, _ int) { c.send("s3", http.MethodGet, "/objects?list-type=2&delimiter=/", "") },
		}
	})
}

func BenchmarkDescribeInstances(b *testing.B) {
	atSizes(b, 200, func(c caller, size int) map[string]func(caller, int) {
		id := ""
		for range size / 100 {
			id = element(c.ec2("RunInstances&ImageId=ami-12345678&MinCount=100&MaxCount=100"), "instanceId")
		}
		return map[string]func(caller, int){
			"page": func(c caller, _ int) { c.ec2("DescribeInstances&MaxResults=20") },
			"one":  func(c caller, _ int) { c.ec2("DescribeInstances&InstanceId.1=" + id) },
		}
	})
}

func BenchmarkGetParametersByPath(b *testing.B) {
	atSizes(b, 1000, func(c caller, size int) map[string]func(caller, int) {
		inParallel(size, func(i int) {
			c.rpc("ssm", "AmazonSSM.PutParameter", `{"Name": "/app%d/p%d", "Type": "String", "Value": "v"}`, i%5, i)
		})
		return map[string]func(caller, int){
			"page": func(c caller, n int) { c.rpc("ssm", "AmazonSSM.GetParametersByPath", `{"Path": "/app%d"}`, n%5) },
		}
	})
}

func BenchmarkDescribeEvents(b *testing.B) {
	atSizes(b, 50, func(c caller, size int) map[string]func(caller, int) {
		c.operate("CREATE_COMPLETE", "CreateStack", "s", "TemplateURL", c.upload("t", resources(size, false)))
		return map[string]func(caller, int){"page": func(c caller, _ int) { c.call("DescribeEvents", "s") }}
	})
}

func BenchmarkDeepQueue(b *testing.B) {
	for _, kind := range []struct {
		name, queue, attributes string
		groups                  int
	}{{"standard", "q", "", 0}, {"one group", "q.fifo", `"FifoQueue": "true"`, 1}, {"many groups", "q.fifo", `"FifoQueue": "true"`, 500}} {
		b.Run(kind.name, func(b *testing.B) {
			atSizes(b, 2000, func(c caller, size int) map[string]func(caller, int) {
				c.rpc("sqs", "AmazonSQS.CreateQueue", `{"QueueName": %q, "Attributes": {%s}}`, kind.queue, kind.attributes)
				sqs := func(c caller, action, members string) string {
					return c.rpc("sqs", "AmazonSQS."+action, `{"QueueUrl": "http://localhost/%s/%s"%s}`, c.account, kind.queue, members)
				}
				send := func(c caller, n int) {
					members := `, "MessageBody": "hello"`
					if kind.groups > 0 {
						members += fmt.Sprintf(`, "MessageGroupId": "g%d", "MessageDeduplicationId": %q`, n%kind.groups, rand.Text())
					}
					sqs(c, "SendMessage", members)
				}
				inParallel(size, func(i int) { send(c, i) })
				return map[string]func(caller, int){
					"send, receive and delete": func(c caller, n int) {
						send(c, n)
						var answer struct {
							Messages []struct{ ReceiptHandle string }
						}
						if err := json.Unmarshal([]byte(sqs(c, "ReceiveMessage", "")), &answer); err != nil || len(answer.Messages) != 1 {
							c.Fatal(answer, err)
						}
						sqs(c, "DeleteMessage", fmt.Sprintf(`, "ReceiptHandle": %q`, answer.Messages[0].ReceiptHandle))
					},
					"count": func(c caller, _ int) { sqs(c, "GetQueueAttributes", `, "AttributeNames": ["All"]`) },
				}
			})
		})
	}
}

const (
	instanceTemplate = "Resources: {I: {Type: AWS::EC2::Instance, Properties: {ImageId: ami-12345678}}}"
	exportTemplate   = "Resources: {Q: {Type: AWS::SQS::Queue}}\nOutputs: {O: {Value: !Ref Q, Export: {Name: !Ref AWS::StackName}}}"
)

// BenchmarkOneMoreStack creates and deletes a stack among others like it, in a server and as a command does.
func BenchmarkOneMoreStack(b *testing.B) {
	for _, kind := range [][2]string{{"instance", instanceTemplate}, {"export", exportTemplate}} {
		b.Run(kind[0], func(b *testing.B) {
			atSizes(b, 200, func(c caller, size int) map[string]func(caller, int) {
				inParallel(size, func(i int) { c.operate("CREATE_COMPLETE", "CreateStack", fmt.Sprint("s", i), "TemplateBody", kind[1]) })
				oneMore := func(c caller, _ int) {
					c.operate("DELETE_COMPLETE", "DeleteStack", c.operate("CREATE_COMPLETE", "CreateStack", "more", "TemplateBody", kind[1]))
				}
				return map[string]func(caller, int){
					"a page of stacks": func(c caller, _ int) { c.call("ListStacks", "") },
					"in a server":      oneMore,
					"opening the state": func(c caller, n int) {
						c.TB.(*testing.B).StopTimer()
						_ = c.host.Close()
						c.TB.(*testing.B).StartTimer()
						c = openCaller(c.TB, c.dir)
						defer c.host.Close()
						oneMore(c, n)
					},
				}
			})
		})
	}
}

func groupTemplate(size int) string {
	return fmt.Sprintf(`Parameters: {V: {Type: String, Default: 1}}
Resources:
  T: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: ami-12345678, InstanceType: t3.micro, UserData: {Fn::Base64: !Ref V}}}}
  G:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingRollingUpdate: {MaxBatchSize: 1}}
    Properties:
      MinSize: %d
      MaxSize: %[1]d
      AvailabilityZones: [us-east-1a, us-east-1b]
      LaunchTemplate: {LaunchTemplateId: !Ref T, Version: !GetAtt T.LatestVersionNumber}
`, size)
}

func (c caller) update(n int) {
	c.operate("UPDATE_COMPLETE", "UpdateStack", "s", "UsePreviousTemplate", "true",
		"Parameters.member.1.ParameterKey", "V", "Parameters.member.1.ParameterValue", fmt.Sprint(2+n%1000))
}

func BenchmarkRollingUpdate(b *testing.B) {
	atSizes(b, 100, func(c caller, size int) map[string]func(caller, int) {
		c.operate("CREATE_COMPLETE", "CreateStack", "s", "TemplateBody", groupTemplate(size))
		return map[string]func(caller, int){"one at a time": caller.update}
	})
}

func BenchmarkDeepNesting(b *testing.B) {
	atSizes(b, 2, func(c caller, levels int) map[string]func(caller, int) {
		address := c.upload("0", resources(3, false))
		for level := 1; level < levels; level++ {
			child := fmt.Sprintf(`"Resources": {"C": {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": %q, "Parameters": {"V": {"Ref": "V"}}}},`, address)
			address = c.upload(fmt.Sprint(level), strings.Replace(resources(3, false), `"Resources": {`, child, 1))
		}
		c.operate("CREATE_COMPLETE", "CreateStack", "s", "TemplateURL", address)
		return map[string]func(caller, int){"update": caller.update}
	})
}

// BenchmarkBesideAGroup creates small stacks, alone and while a group of 1,000 instances is being made.
func BenchmarkBesideAGroup(b *testing.B) {
	c := openCaller(b, b.TempDir())
	var alone, beside []time.Duration
	small := func(times *[]time.Duration) {
		began := time.Now()
		c.operate("CREATE_COMPLETE", "CreateStack", fmt.Sprint("s", len(alone)+len(beside)), "TemplateBody", resources(3, false))
		*times = append(*times, time.Since(began))
	}
	for b.Loop() {
		for range 20 {
			small(&alone)
		}
		c.call("CreateStack", "group", "TemplateBody", groupTemplate(1000))
		for small(&beside); strings.Contains(c.call("DescribeStackResources", "group"), "CREATE_IN_PROGRESS"); {
			small(&beside)
		}
		c.operate("DELETE_COMPLETE", "DeleteStack", element(c.call("DescribeStacks", "group"), "StackId"))
	}
	slices.Sort(alone)
	slices.Sort(beside)
	b.ReportMetric(alone[len(alone)/2].Seconds()*1000, "ms-alone")
	b.ReportMetric(beside[len(beside)/2].Seconds()*1000, "ms-beside")
	b.ReportMetric(slices.Max(beside).Seconds()*1000, "ms-beside-at-worst")
}
