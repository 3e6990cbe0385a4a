package wire_test

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"formwork/internal/aws/wire"
	"formwork/internal/diag"
	"formwork/internal/value"
)

const formType = "application/x-www-form-urlencoded"

// request is an HTTP request in brief. The signing name may be empty.
type request struct {
	signed, method, target, body string
	headers                      []string
}

func post(signed, body string) request {
	return request{signed, "POST", "/", body, []string{"Content-Type", formType}}
}

func target(name, body string) request {
	return request{"", "POST", "/", body, []string{"X-Amz-Target", name}}
}

func (r request) send(handler http.Handler) *httptest.ResponseRecorder {
	req := httptest.NewRequest(r.method, r.target, strings.NewReader(r.body))
	if r.signed != "" {
		req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/eu-west-1/"+r.signed+"/aws4_request, Signature=0")
	}
	for i := 0; i < len(r.headers); i += 2 {
		req.Header.Set(r.headers[i], r.headers[i+1])
	}
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, req)
	return recorder
}

// echo serves a few operations of each protocol. It keeps the last call and answers with output.
type echo struct {
	http.Handler
	call          wire.Call
	input, output value.Value
	err           error
}

func newEcho(options wire.Options) *echo {
	e := &echo{}
	var services []*wire.Service
	for _, line := range []string{
		"cloudformation CreateStack DescribeStacks DeleteChangeSet", "ec2 RunInstances DescribeVpcs DeleteVpc",
		"sns Publish GetTopicAttributes", "elb DescribeLoadBalancers", "elbv2 DescribeLoadBalancers", "rds AddTagsToResource",
		"ssm PutParameter GetParameter", "sqs GetQueueUrl", "dynamodb PutItem", "lambda GetFunction Invoke CreateFunction",
		"s3 CreateBucket PutObject CopyObject HeadObject ListObjectsV2 DeleteObjects GetBucketLocation " +
			"GetBucketLifecycleConfiguration PutBucketPolicy",
	} {
		words := strings.Fields(line)
		service := wire.NewService(words[0])
		service.Validate = words[0] != "cloudformation"
		for _, operation := range words[1:] {
			wire.Handle(service, operation, func(_ context.Context, call *wire.Call, in value.Value) (value.Value, error) {
				e.call, e.input = *call, in
				return e.output, e.err
			})
		}
		services = append(services, service)
	}
	e.Handler = wire.NewMux(options, services...)
	return e
}

var decodings = []struct {
	request request
	want    string
}{
	{
		post("cloudformation", "Action=CreateStack&Version=2010-05-15&StackName=a+b%26&Tags=&Capabilities.member.10=Z"+
			"&Capabilities.member.2=Y&Parameters.member.1.ParameterKey=K&Parameters.member.1.UsePreviousValue=true"),
		`cloudformation CreateStack {"StackName":"a b&","Tags":[],"Capabilities":["Y","Z"],` +
			`"Parameters":[{"ParameterKey":"K","UsePreviousValue":true}]}`,
	},
	{request{"", "GET", "/?Action=DescribeStacks&StackName=s&Signature=x", "", nil}, `cloudformation DescribeStacks {"StackName":"s"}`},
	{
		post("ec2", "Action=RunInstances&MinCount=1&MaxCount=2&SecurityGroupId.1=sg&TagSpecification.1.Tag.1.Key=k"),
		`ec2 RunInstances {"MinCount":1,"MaxCount":2,"SecurityGroupIds":["sg"],"TagSpecifications":[{"Tags":[{"Key":"k"}]}]}`,
	},
	{
		post("sns", "Action=Publish&Message=m&MessageAttributes.entry.1.Name=a&MessageAttributes.entry.1.Value.DataType=String"),
		`sns Publish {"Message":"m","MessageAttributes":{"a":{"DataType":"String"}}}`,
	},
	{post("rds", "Action=AddTagsToResource&ResourceName=r&Tags.Tag.1.Key=k"), `rds AddTagsToResource {"ResourceName":"r","Tags":[{"Key":"k"}]}`},
	{post("elasticloadbalancing", "Action=DescribeLoadBalancers&Version=2012-06-01"), `elb DescribeLoadBalancers {}`},
	{post("elasticloadbalancing", "Action=DescribeLoadBalancers&Version=2015-12-01"), `elbv2 DescribeLoadBalancers {}`},
	{target("AmazonSSM.PutParameter", `{"Name":"n","Value":"hush","Type":null}`), `ssm PutParameter {"Name":"n","Value":"****"}`},
	{
		target("DynamoDB_20120810.PutItem", `{"TableName":"t","Item":{"a":{"L":[{"B":"AAE="}]}}}`),
		`dynamodb PutItem {"TableName":"t","Item":{"a":{"L":[{"B":"AAE="}]}}}`,
	},
	{request{"", "GET", "/2015-03-31/functions/a%3Ab?Qualifier=1", "", nil}, `lambda GetFunction {"FunctionName":"a:b","Qualifier":"1"}`},
	{request{"lambda", "POST", "/2015-03-31/functions/f/invocations", "{}", nil}, `lambda Invoke {"FunctionName":"f","Payload":"****"}`},
	{request{"s3", "PUT", "/b/", "", nil}, `s3 CreateBucket {"Bucket":"b"}`},
	{
		request{"s3", "PUT", "/b/../a//b%2B+?x-id=PutObject", "data", []string{"X-Amz-Meta-Sum", "1", "Content-Type", formType}},
		`s3 PutObject {"Bucket":"b","ContentType":"` + formType + `","Key":"../a//b++","Metadata":{"sum":"1"}}`,
	},
	{request{"s3", "PUT", "/b/k", "", []string{"X-Amz-Copy-Source", "a/b"}}, `s3 CopyObject {"Bucket":"b","CopySource":"a/b","Key":"k"}`},
	{request{"", "GET", "http://a.b.localhost:1/?list-type=2&max-keys=1", "", nil}, `s3 ListObjectsV2 {"Bucket":"a.b","MaxKeys":1}`},
	{request{"s3", "GET", "/b?lifecycle", "", nil}, `s3 GetBucketLifecycleConfiguration {"Bucket":"b"}`},
	{request{"s3", "PUT", "/b?policy", "{}", nil}, `s3 PutBucketPolicy {"Bucket":"b","Policy":"{}"}`},
	{
		request{"s3", "POST", "/b?delete", `<Delete><Object><Key> a</Key></Object><Object><Key>b</Key></Object></Delete>`, nil},
		`s3 DeleteObjects {"Bucket":"b","Delete":{"Objects":[{"Key":" a"},{"Key":"b"}]}}`,
	},
}

func TestRequestsAreRoutedAndDecoded(t *testing.T) {
	for _, test := range decodings {
		e := newEcho(wire.Options{})
		answer := test.request.send(e)
		if got := e.call.Service + " " + e.call.Operation + " " + e.input.String(); got != test.want {
			t.Errorf("got %s\nwant %s\nanswer %s", got, test.want, answer.Body)
		}
	}
}

func TestAnswersAreEncoded(t *testing.T) {
	for _, test := range []struct {
		request      request
		output, want string
	}{
		{
			post("cloudformation", "Action=DescribeStacks"),
			`{"Stacks":[{"StackName":"<\u0000\r>","Tags":[],"Other":1,"creationtime":"2026-01-02T03:04:05.0000067Z"}]}`,
			"<DescribeStacksResult><Stacks><member><StackName>&lt;\uFFFD&#xD;&gt;</StackName><Tags></Tags>" +
				"<CreationTime>2026-01-02T03:04:05.000006Z</CreationTime></member></Stacks></DescribeStacksResult>",
		},
		{post("cloudformation", "Action=DeleteChangeSet"), `{}`, `<DeleteChangeSetResult></DeleteChangeSetResult>`},
		{
			post("", "Action=DescribeStacks&ContentType=JSON"), `{"Stacks":[{"CreationTime":"1970-01-01T00:00:01.5Z"}]}`,
			`"DescribeStacksResult":{"Stacks":[{"CreationTime":1.5}]}`,
		},
		{post("ec2", "Action=DescribeVpcs"), `{"Vpcs":[{"IsDefault":"True"}]}`, `<vpcSet><item><isDefault>true</isDefault></item></vpcSet>`},
		{
			post("sns", "Action=GetTopicAttributes&TopicArn=t"), `{"Attributes":{"Policy":{"a":1}}}`,
			`<entry><key>Policy</key><value>{&quot;a&quot;:1}</value></entry>`,
		},
		{target("AmazonSSM.GetParameter", `{"Name":"n"}`), `{"Parameter":{"Version":"3","Value":4}}`, `{"Parameter":{"Version":3,"Value":"4"}}`},
		{request{"s3", "GET", "/b?location", "", nil}, `{"LocationConstraint":"EU"}`, `2006-03-01/">EU</LocationConstraint>`},
		{
			request{"s3", "GET", "/b?list-type=2", "", nil}, `{"Contents":[{"Key":"a"},{"Key":"b"}]}`,
			`<Contents><Key>a</Key></Contents><Contents><Key>b</Key></Contents></ListBucketResult>`,
		},
		{request{"lambda", "POST", "/2015-03-31/functions/f/invocations", "", nil}, `{"Payload":"aGk="}`, `hi`},
	} {
		e := newEcho(wire.Options{})
		e.output, _ = value.ParseJSON(test.output)
		if answer := test.request.send(e); answer.Code != http.StatusOK || !strings.Contains(answer.Body.String(), test.want) {
			t.Errorf("got %d %s\nwant %s", answer.Code, answer.Body, test.want)
		}
	}
}

var refusals = []struct {
	request request
	want    string
}{
	{post("cloudformation", "Action=Fly"), `<Code>InvalidAction</Code>`},
	{post("cloudformation", "Action=ListStackSets"), `formwork does not implement the cloudformation operation ListStackSets`},
	{post("cloudformation", "Action=CreateStack&Tags.member.x.Key=1"), `Tags.member.x.Key is not recognized`},
	{post("cloudformation", "Action=CreateStack&Tags=x"), `must be a list or a structure`},
	{post("cloudformation", "Action=CreateStack&StackName=%zz"), `percent-encoded`},
	{post("cloudformation", "Action=CreateStack&StackName=%ff"), `UTF-8`},
	{post("cloudformation", "Action=CreateStack&TemplateBody="+strings.Repeat("x", 5<<20)), `larger than`},
	{post("monitoring", "Action=ListMetrics"), `<Code>NotImplemented</Code>`},
	{post("ec2", "Action=DescribeVpcs&Colour=red"), `<Errors><Error><Code>UnknownParameter</Code>`},
	{post("ec2", "Action=DeleteVpc"), `<Code>MissingParameter</Code>`},
	{target("AmazonSSM.GetParameter", `{}`), `Value null at 'name' failed to satisfy constraint: Member must not be null`},
	{target("AmazonSSM.GetParameter", `{"Name":""}`), `length greater than or equal to 1`},
	{target("AmazonSSM.GetParameter", `{"Name":[]}`), `"__type":"SerializationException"`},
	{target("AmazonSSM.Fly", `{}`), `"__type":"UnknownOperationException"`},
	{target("TrentService.ListKeys", `{}`), `"__type":"NotImplemented"`},
	{request{"s3", "PUT", "/b?unheardOf", "", nil}, `<Error><Code>InvalidArgument</Code>`},
	{request{"s3", "POST", "/b?delete", "<Delete>", nil}, `<Code>MalformedXML</Code>`},
	{request{"s3", "PATCH", "/b", "", nil}, `<Code>InvalidRequest</Code>`},
	{request{"route53", "GET", "/2013-04-01/hostedzone", "", nil}, `does not implement the service route53`},
	{request{"", "GET", "/?Action=DescribeStacks&X-Amz-Credential=k/1/../cloudformation/aws4_request", "", nil}, `where a region belongs`},
}

func TestBadRequestsAreRefusedInTheirProtocol(t *testing.T) {
	for _, test := range refusals {
		answer := test.request.send(newEcho(wire.Options{}))
		if answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), test.want) {
			t.Errorf("got %d %s\nwant %s", answer.Code, answer.Body, test.want)
		}
	}
}

func TestErrorsOfHandlers(t *testing.T) {
	e := newEcho(wire.Options{})
	for err, want := range map[error]int{
		diag.Invalid("no"): 400, diag.Refuse("ChangeSetNotFound", "no"): 404,
		&wire.Error{Status: 409, Code: "Busy", Message: "no"}: 409, errors.New("no"): 500,
	} {
		e.err = err
		if answer := post("", "Action=DescribeStacks").send(e); answer.Code != want || !strings.Contains(answer.Body.String(), "no</Message>") {
			t.Errorf("%#v: got %d %s", err, answer.Code, answer.Body)
		}
	}
	e.err = &wire.Error{Code: "QueueDoesNotExist", QueryCode: "Old"}
	if got := target("AmazonSQS.GetQueueUrl", `{"QueueName":"q"}`).send(e).Header().Get("X-Amzn-Query-Error"); got != "Old;Sender" {
		t.Errorf("the query error is %q", got)
	}
}

func TestScope(t *testing.T) {
	e := newEcho(wire.Options{Account: func(key string) string { return map[string]string{"ASIA1": "222222222222"}[key] }})
	for key, want := range map[string]string{"111111111111": "111111111111", "ASIA1": "222222222222", "a/b": "123456789012"} {
		request{"", "GET", "/?Action=DescribeStacks&X-Amz-Credential=" + key + "/1/ap-south-1/cloudformation/aws4_request", "", nil}.send(e)
		if e.call.Scope.Account != want || e.call.Scope.Region != "ap-south-1" || e.call.AccessKey != key {
			t.Errorf("%s: got %+v", key, e.call)
		}
	}
}

func TestNothingIsAcknowledgedBeforeSync(t *testing.T) {
	var order []string
	e := newEcho(wire.Options{
		Observe: func(wire.Outcome) { order = append(order, "observe") },
		Sync:    func() error { order = append(order, "sync"); return errors.New("disk full") },
	})
	answer := post("", "Action=CreateStack").send(e)
	if answer.Code != http.StatusInternalServerError || !strings.Contains(answer.Body.String(), "disk full") ||
		strings.Join(order, " ") != "observe sync" {
		t.Errorf("got %d %s after %v", answer.Code, answer.Body, order)
	}
}

func TestStructs(t *testing.T) {
	type status string
	type tag struct{ Key, Value string }
	type named struct{ StackName string }
	type input struct {
		named
		Tags             []tag
		RoleARN          *string
		TimeoutInMinutes int32
	}
	type stack struct {
		StackID, Description       string
		StackStatus                status
		RoleARN                    *string
		CreationTime, DeletionTime time.Time
		Tags, Outputs              []tag
		DisableRollback            bool
	}
	var got input
	service := wire.NewService("cloudformation")
	service.Strict = true
	wire.Handle(service, "CreateStack", func(_ context.Context, _ *wire.Call, in input) (struct{}, error) {
		got = in
		return struct{}{}, nil
	}, wire.Accepting("OnFailure"))
	wire.Handle(service, "DescribeStacks", func(context.Context, *wire.Call, named) (out struct{ Stacks []stack }, _ error) {
		out.Stacks = []stack{{StackID: "id", StackStatus: "OK", RoleARN: new(""), CreationTime: time.Unix(1, 0), Tags: []tag{}}}
		return out, nil
	})
	wire.Handle(service, "DeleteStack", func(context.Context, *wire.Call, named) (struct{}, error) { panic("oops") })
	if err := service.Check(); err != nil {
		t.Fatal(err)
	}
	mux := wire.NewMux(wire.Options{}, service)

	post("", "Action=CreateStack&StackName=s&Tags=&RoleARN=&TimeoutInMinutes=5&OnFailure=DELETE&Capabilities=").send(mux)
	if got.StackName != "s" || got.Tags == nil || got.RoleARN == nil || got.TimeoutInMinutes != 5 {
		t.Errorf("got %+v", got)
	}
	for body, want := range map[string]string{
		"Action=DescribeStacks": "<member><StackId>id</StackId><StackStatus>OK</StackStatus><RoleARN></RoleARN>" +
			"<CreationTime>1970-01-01T00:00:01.000Z</CreationTime><Tags></Tags><DisableRollback>false</DisableRollback></member>",
		"Action=DescribeStacks&NextToken=1":              "does not implement the parameter NextToken of DescribeStacks",
		"Action=CreateStack&TimeoutInMinutes=9999999999": "out of range",
		"Action=DeleteStack":                             "internal error: oops",
	} {
		if answer := post("", body).send(mux).Body.String(); !strings.Contains(answer, want) {
			t.Errorf("got %s\nwant %s", answer, want)
		}
	}
}

// FuzzRequests holds that no request causes a failure, and that every XML answer is well-formed.
func FuzzRequests(f *testing.F) {
	add := func(r request) {
		header := slices.Concat(r.headers, []string{"Accept", ""})
		f.Add(r.signed, r.method, r.target, r.body[:min(len(r.body), 1000)], header[0], header[1])
	}
	for _, test := range decodings {
		add(test.request)
	}
	for _, test := range refusals {
		add(test.request)
	}
	e := newEcho(wire.Options{})
	f.Fuzz(func(t *testing.T, signed, method, address, body, name, text string) {
		req, err := http.NewRequest(method, address, strings.NewReader(body))
		if err != nil {
			return
		}
		req.Header.Set("Authorization", "Credential=k/1/us-east-1/"+signed+"/aws4_request")
		req.Header.Set(name, text)
		answer := httptest.NewRecorder()
		e.ServeHTTP(answer, req)
		if answer.Code >= http.StatusInternalServerError {
			t.Fatalf("got %d %s", answer.Code, answer.Body)
		}
		for decoder := xml.NewDecoder(answer.Body); strings.HasSuffix(answer.Header().Get("Content-Type"), "xml"); {
			if _, err := decoder.Token(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
		}
	})
}

// BenchmarkFirstAnswer includes loading the model of the largest service.
func BenchmarkFirstAnswer(b *testing.B) {
	for b.Loop() {
		post("ec2", "Action=RunInstances&MinCount=1&MaxCount=1").send(newEcho(wire.Options{}))
	}
}

func BenchmarkDescribeStacks(b *testing.B) {
	e := newEcho(wire.Options{})
	e.output, _ = value.ParseJSON(`{"Stacks":[{"StackName":"s","StackStatus":"OK","CreationTime":"2026-01-02T03:04:05Z"}]}`)
	for b.Loop() {
		post("cloudformation", "Action=DescribeStacks&Version=2010-05-15&StackName=s").send(e)
	}
}
