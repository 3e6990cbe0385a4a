package guard_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/server/host"
	"formwork/internal/value"
)

var scope = aws.Scope{Account: aws.DefaultAccount, Region: "us-east-1"}

// account has a bucket, a queue, a topic, a secret and a parameter, each called "one".
type account struct {
	*cloud.Cloud
	t *testing.T
}

func open(t *testing.T) account {
	h, err := host.Open(host.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	system, err := h.System()
	if err != nil {
		t.Fatal(err)
	}
	a := account{system.Cloud.Cloud, t}
	a.create("AWS::S3::Bucket", `{'BucketName':'one'}`)
	a.create("AWS::SQS::Queue", `{'QueueName':'one'}`)
	a.create("AWS::SNS::Topic", `{'TopicName':'one'}`)
	a.create("AWS::SecretsManager::Secret", `{'Name':'one','SecretString':'s'}`)
	a.create("AWS::SSM::Parameter", `{'Name':'/app/one','Type':'String','Value':'v'}`)
	a.create("AWS::Logs::LogGroup", `{'LogGroupName':'one'}`)
	return a
}

// parse reads JSON with single quotes, in which "@" is short for the region and the account of an ARN.
func (a account) parse(text string) value.Value {
	parsed, err := value.ParseJSON(strings.NewReplacer("'", `"`, "@", ":us-east-1:123456789012:").Replace(text))
	if err != nil {
		a.t.Fatal(text, err)
	}
	return parsed
}

func (a account) create(typeName, properties string) cloud.Row {
	a.t.Helper()
	row, err := cloud.Get(a.Cloud, scope, func(tx *cloud.Tx) (cloud.Row, error) { return tx.Create(typeName, a.parse(properties)) })
	if err != nil {
		a.t.Fatal(err)
	}
	return row
}

func (a account) role(statements string) cloud.Row {
	return a.create("AWS::IAM::Role", fmt.Sprintf(`{'Policies':[{'PolicyName':'p','PolicyDocument':{'Statement':[%s]}}],
		'AssumeRolePolicyDocument':{'Statement':[{'Effect':'Allow','Action':'sts:AssumeRole','Principal':{'Service':'lambda.amazonaws.com'}}]}}`, statements))
}

// denial makes a call such as "sqs SendMessage {…}", and returns its error if it is denied.
func (a account) denial(role cloud.Row, call string) *wire.Error {
	a.t.Helper()
	words := strings.SplitN(call, " ", 3)
	_, err := a.Call(a.t.Context(), cloud.APICall{
		Scope: scope, Role: role.Text("Arn"), Source: scope.ARN("lambda", "function:f"), Service: words[0], Operation: words[1], Input: a.parse(words[2]),
	})
	var refusal *wire.Error
	if err != nil && (!errors.As(err, &refusal) || !strings.Contains(refusal.Message, "not authorized")) {
		a.t.Fatalf("%s: %v", call, err)
	}
	return refusal
}

func allow(action, resource string) string {
	return fmt.Sprintf(`{'Effect':'Allow','Action':'%s','Resource':'%s'}`, action, resource)
}

const (
	send    = `sqs SendMessage {'QueueUrl':'https://sqs.us-east-1.amazonaws.com/123456789012/one','MessageBody':'m'}`
	put     = `s3 PutObject {'Bucket':'one','Key':'in/a'}`
	list    = `s3 ListObjectsV2 {'Bucket':'one','Prefix':'in/'}`
	secret  = `secretsmanager GetSecretValue {'SecretId':'one'}`
	publish = `sns Publish {'TopicArn':'arn:aws:sns@one','Message':'m'}`
)

func TestCallsAreHeldToTheRole(t *testing.T) {
	a := open(t)
	withPrefix := func(prefix string) string {
		return `{'Effect':'Allow','Action':'s3:ListBucket','Resource':'arn:aws:s3:::one','Condition':{'StringLike':{'s3:prefix':'` + prefix + `'}}}`
	}
	for _, c := range []struct{ call, statements, code string }{
		{send, allow("sqs:SendMessage", "arn:aws:sqs@one"), ""},
		{send, allow("sqs:SendMessage", "arn:aws:sqs@other"), "AccessDenied"},
		{send, allow("sqs:SendMessage", "arn:aws:sqs:us-east-1:111122223333:one"), ""}, // the default account stands in for it
		{send, allow("*", "*") + `,{'Effect':'Deny','Action':'sqs:Send*','Resource':'*'}`, "AccessDenied"},
		{send, `{'Effect':'Allow','Action':'*','Resource':'*','Condition':{'StringEquals':{'aws:RequestedRegion':'eu-west-1'}}}`, "AccessDenied"},
		{send, `{'Effect':'Allow','Action':'*','Resource':'*','Condition':{'StringEquals':{'aws:SourceVpc':'vpc-1'}}}`, ""}, // not known here
		{`sqs SendMessageBatch {'QueueUrl':'one','Entries':[{'Id':'1','MessageBody':'m'}]}`, allow("sqs:SendMessage", "arn:aws:sqs@one"), ""},
		{put, allow("s3:PutObject", "arn:aws:s3:::one/in/*"), ""},
		{put, allow("s3:PutObject", "arn:aws:s3:::one"), "AccessDenied"},
		{`s3 CopyObject {'Bucket':'one','Key':'b','CopySource':'one/in/a'}`, allow("s3:PutObject", "*"), "AccessDenied"},
		{list, allow("s3:*", "arn:aws:s3:::one/*"), "AccessDenied"},
		{list, withPrefix("in/*"), ""},
		{list, withPrefix("out/*"), "AccessDenied"},
		{secret, allow("secretsmanager:GetSecretValue", "arn:aws:secretsmanager@secret:one-??????"), ""},
		{secret, allow("secretsmanager:GetSecretValue", "arn:aws:secretsmanager@secret:one"), "AccessDeniedException"},
		{`ssm GetParameter {'Name':'/app/one:1'}`, allow("ssm:GetParameter", "arn:aws:ssm@parameter/app/one"), ""},
		{`ssm GetParameters {'Names':['/app/one']}`, allow("ssm:GetParameter", "*"), "AccessDeniedException"},
		{publish, allow("sns:Publish", "arn:aws:sns@one"), ""},
		{`sns CreateTopic {'Name':'new'}`, allow("sns:Publish", "*"), "AuthorizationError"},
		{publish, allow("sqs:*", "*"), "AuthorizationError"},
		{`logs DescribeLogStreams {'logGroupName':'one'}`, allow("logs:*", "arn:aws:logs@log-group:one:*"), ""},
		{`logs DescribeLogStreams {'logGroupName':'one'}`, allow("logs:*", "arn:aws:logs@log-group:two:*"), "AccessDeniedException"},
		{`ec2 DescribeVpcs {}`, allow("s3:*", "*"), "UnauthorizedOperation"},
		{`sts GetCallerIdentity {}`, allow("s3:*", "*"), ""},
	} {
		got := ""
		if denial := a.denial(a.role(c.statements), c.call); denial != nil {
			got = denial.Code
		}
		if got != c.code {
			t.Errorf("%s under %s: got %q, want %q", c.call, c.statements, got, c.code)
		}
	}
}

func TestAResourcesPolicyAllowsAndDenies(t *testing.T) {
	a := open(t)
	idle, mighty := a.role(allow("sts:GetSessionToken", "*")), a.role(allow("*", "*"))
	a.create("AWS::S3::BucketPolicy", fmt.Sprintf(`{'Bucket':'one','PolicyDocument':{'Statement':[
		{'Effect':'Allow','Principal':{'AWS':'%s'},'Action':'s3:PutObject','Resource':'arn:aws:s3:::one/*'},
		{'Effect':'Deny','Principal':'*','Action':'s3:*','Resource':'arn:aws:s3:::one/*','Condition':{'Bool':{'aws:SecureTransport':'false'}}},
		{'Effect':'Deny','Principal':{'AWS':'%s'},'Action':'s3:PutObject','Resource':'arn:aws:s3:::one/*'}]}}`, idle.Text("Arn"), mighty.Text("Arn")))
	if denial := a.denial(idle, put); denial != nil {
		t.Error(denial)
	}
	if denial := a.denial(mighty, put); denial == nil || !strings.HasSuffix(denial.Message, "with an explicit deny in a resource-based policy") {
		t.Error(denial)
	}
	if denial := a.denial(cloud.Row{}, put); denial != nil {
		t.Errorf("the account's own caller: %v", denial)
	}
}

func TestADenialHasAWSsWordsAndIsNotedOnce(t *testing.T) {
	a := open(t)
	role := a.role(allow("s3:*", "*"))
	want := "User: arn:aws:sts::123456789012:assumed-role/" + role.ID + "/f is not authorized to perform: sqs:SendMessage on resource: " +
		"arn:aws:sqs:us-east-1:123456789012:one because no identity-based policy allows the sqs:SendMessage action"
	for range 3 {
		if denial := a.denial(role, send); denial == nil || denial.Message != want {
			t.Fatal(denial)
		}
	}
	if notices, _ := a.Notices(scope.Account, time.Time{}); len(notices) != 1 || notices[0].Text != want {
		t.Error(notices)
	}
}

func TestADeliveryNeedsTheTargetsPolicy(t *testing.T) {
	const statement = `{'Effect':'Allow','Action':'sqs:SendMessage','Resource':'arn:aws:sqs@one','Principal':{'Service':'%s'},
		'Condition':{'ArnEquals':{'aws:SourceArn':'arn:aws:sns@%s'}}}`
	for policy, want := range map[string]int{
		"": 0,
		fmt.Sprintf(statement, "sns.amazonaws.com", "one"):    1,
		fmt.Sprintf(statement, "sns.amazonaws.com", "other"):  0,
		fmt.Sprintf(statement, "events.amazonaws.com", "one"): 0,
	} {
		a := open(t)
		const url = "https://sqs.us-east-1.amazonaws.com/123456789012/one"
		if policy != "" {
			a.create("AWS::SQS::QueuePolicy", `{'Queues':['`+url+`'],'PolicyDocument':{'Statement':[`+policy+`]}}`)
		}
		a.create("AWS::SNS::Subscription", `{'TopicArn':'arn:aws:sns@one','Protocol':'sqs','Endpoint':'arn:aws:sqs@one'}`)
		if denial := a.denial(cloud.Row{}, publish); denial != nil {
			t.Fatal(denial)
		}
		received, err := a.Call(t.Context(), cloud.APICall{Scope: scope, Service: "sqs", Operation: "ReceiveMessage", Input: a.parse(`{'QueueUrl':'` + url + `'}`)})
		notices, _ := a.Notices(scope.Account, time.Time{})
		if got := len(received.Get("Messages").Items()); err != nil || got != want || len(notices) != 1-want {
			t.Errorf("under %s: %d messages (%v), and the notices %v", policy, got, err, notices)
		}
	}
}
