package awstest

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"formwork/internal/provider/remote/remotetest"
)

const (
	onAWS = " --cloud aws --state real"
	// A queue has a name, a key only an id, and a queue's policy goes through an inner stack.
	app = `
Parameters:
  Name: {Type: String, Default: first}
Resources:
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: !Ref Name}}
  Key: {Type: AWS::KMS::Key}
  Policy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument: {Statement: [{Effect: Allow, Action: sqs:SendMessage, Principal: "*", Resource: !GetAtt Queue.Arn}]}
Outputs:
  Arn: {Value: !GetAtt Queue.Arn}
`
)

func (w *world) expectApps(count int) {
	w.Helper()
	w.expectCount("AWS::SQS::Queue", count)
	w.expectCount("AWS::KMS::Key", count)
	if stacks := w.aws.Stacks(); len(stacks) != count {
		w.Errorf("AWS has the stacks %v, want %d", stacks, count)
	}
}

func TestRealResourcesNeedTheFlagAStateAndConsent(t *testing.T) {
	w := newWorld(t, map[string]string{"app.yaml": app})
	w.expect(2, "deploy app.yaml --cloud aws", "needs a --state")
	w.expect(2, "deploy app.yaml --fail Key"+onAWS, "--fail is for the local cloud")
	w.expect(1, "deploy app.yaml"+onAWS, "AWS account 111122223333, region us-east-1", "Queue", "--yes")
	w.expectOnlyReads()

	w.expect(0, "deploy app.yaml --yes"+onAWS, "CREATE_COMPLETE", "arn:aws:sqs:us-east-1:111122223333:first")
	w.expectApps(1)
	w.aws.Calls()
	w.expect(0, "show app --state real", "CREATE_COMPLETE")
	w.expect(0, "explain app --state real")
	for _, line := range []string{"deploy app.yaml --yes", "delete app --yes", "repair app --yes", "drift app", "serve --listen 127.0.0.1:0", "run -- true"} {
		w.expect(1, "FORMWORK_STATE=real "+line, "belongs to the AWS account 111122223333")
	}
	if calls := w.aws.Calls(); calls != nil {
		t.Errorf("without --cloud aws, AWS was sent %v", calls)
	}
	w.expect(1, "AWS_ACCESS_KEY_ID=999999999999 delete app --yes"+onAWS, "the credentials are for 999999999999")
	w.expect(0, "plan app.yaml -p Name=second"+onAWS, "Queue")
	w.expect(0, "drift app"+onAWS)
	w.expect(1, "delete app"+onAWS, "--yes")
	w.expectOnlyReads()

	w.expect(0, "deploy app.yaml --state local")
	w.expect(1, "deploy app.yaml --yes --cloud aws --state local", "belongs to the local cloud")
	w.expect(0, "delete app --yes"+onAWS, "DELETE_COMPLETE")
	w.expectApps(0)
}

func TestARollbackReturnsToWhatWasReplaced(t *testing.T) {
	const record = `
Parameters: {Name: {Type: String}}
Resources:
  Record:
    Type: AWS::Route53::RecordSet
    Properties: {HostedZoneId: Z1, Name: !Ref Name, Type: A, TTL: 60, ResourceRecords: [10.0.0.1]}
`
	w := newWorld(t, map[string]string{
		"good.yaml": record,
		"bad.yaml":  record + "  Broken: {Type: AWS::SQS::Queue, DependsOn: Record, Properties: {QueueName: plain, FifoQueue: true}}\n",
	})
	w.expect(0, "deploy good.yaml --stack dns -p Name=a.example.com --yes"+onAWS)
	before := w.aws.Stacks()
	w.aws.Calls()
	w.expect(1, "deploy bad.yaml --stack dns -p Name=b.example.com --yes"+onAWS, "UPDATE_ROLLBACK_COMPLETE", "Broken")
	isReplaced := slices.ContainsFunc(w.aws.Calls(), func(call remotetest.Call) bool { return call.Operation == "CreateStack" })
	if after := w.aws.Stacks(); !isReplaced || !slices.Equal(before, after) {
		t.Errorf("AWS had %v and has %v; a new stack was made: %v", before, after, isReplaced)
	}
}

func TestWhatCannotWorkIsRefusedBeforeAnythingIsMade(t *testing.T) {
	w := newWorld(t, map[string]string{
		"bucket.yaml": "Resources: {Bucket: {Type: AWS::S3::Bucket, Properties: {BucketName: artifacts}}}",
		"parent.yaml": "Resources: {Key: {Type: AWS::KMS::Key}, Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: child.yaml}}}",
		"image.yaml":  "Transform: AWS::Serverless-2016-10-31\nResources: {Picture: {Type: AWS::Serverless::Function, Properties: {PackageType: Image}}}",
		"others.yaml": `
Transform: AWS::Serverless-2016-10-31
Resources:
  Cluster: {Type: Acme::Atlas::Cluster}
  Layer: {Type: AWS::Serverless::Application, Properties: {Location: {ApplicationId: layer, SemanticVersion: 1.0.0}}}`,
		"macro.yaml": "Transform: Mine\nResources: {Key: {Type: AWS::KMS::Key}}",
		"child.yaml": `
Resources:
  Custom: {Type: Custom::Thing, Properties: {ServiceToken: "arn:aws:lambda:us-east-1:111122223333:function:f"}}
  Handle: {Type: AWS::CloudFormation::WaitConditionHandle}
  Server: {Type: AWS::EC2::Instance, Properties: {ImageId: ami-12345678}, CreationPolicy: {ResourceSignal: {Count: 1}}}
  Group: {Type: AWS::AutoScaling::AutoScalingGroup, Properties: {MinSize: 0, MaxSize: 0}, UpdatePolicy: {AutoScalingReplacingUpdate: {WillReplace: true}}}
  Disk: {Type: AWS::EC2::Volume, Properties: {AvailabilityZone: us-east-1a, Size: 1}, DeletionPolicy: Snapshot}
  Database: {Type: AWS::RDS::DBCluster}
  Access: {Type: AWS::IAM::AccessKey, Properties: {UserName: someone}}
Outputs:
  Secret: {Value: !GetAtt Access.SecretAccessKey}
`})
	w.onCloudFormation(0, "deploy bucket.yaml")
	w.expect(1, "deploy parent.yaml --yes"+onAWS, "needs --s3-bucket")
	w.expect(1, "deploy image.yaml --yes"+onAWS, "the image of Picture is not built")
	w.expect(1, "deploy others.yaml --yes"+onAWS, "Cluster is of a type without a schema", "Layer is an application whose template only AWS has")
	w.expect(1, "deploy macro.yaml --yes"+onAWS, "Mine is a macro")
	w.expect(1, "deploy parent.yaml --yes --s3-bucket artifacts"+onAWS,
		"Custom is a custom resource", "Handle is an AWS::CloudFormation::WaitConditionHandle", "Server has a CreationPolicy", "Group has an UpdatePolicy",
		"Disk has the DeletionPolicy Snapshot", "Database has the implied DeletionPolicy Snapshot", "Access.SecretAccessKey is a credential")
	w.expectCount("AWS::KMS::Key", 0)
}

const shared = `
Resources:
  Bucket: {Type: AWS::S3::Bucket, Properties: {BucketName: artifacts}}
  Setting: {Type: AWS::SSM::Parameter, Properties: {Name: /setting, Type: String, Value: from-ssm}}
  Secret: {Type: AWS::SecretsManager::Secret, Properties: {Name: password, SecretString: hunter2}}
Outputs:
  Shared: {Value: from-export, Export: {Name: shared}}
`

func TestTemplatesReadTheRealAccount(t *testing.T) {
	w := newWorld(t, map[string]string{
		"shared.yaml": shared,
		"child.yaml":  "Resources: {Topic: {Type: AWS::SNS::Topic, Properties: {KmsMasterKeyId: '{{resolve:secretsmanager:password}}'}}}",
		"app.yaml": `
Parameters:
  Setting: {Type: AWS::SSM::Parameter::Value<String>, Default: /setting}
Resources:
  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: child.yaml}}
Outputs:
  All: {Value: !Join [" ", [!Ref Setting, !ImportValue shared, !Ref AWS::AccountId, !Select [1, !GetAZs ""]]]}
`})
	w.onCloudFormation(0, "deploy shared.yaml")
	w.expect(0, "deploy app.yaml --yes --s3-bucket artifacts"+onAWS, "from-ssm from-export 111122223333 us-east-1b")
	if !slices.ContainsFunc(w.aws.Calls(), func(call remotetest.Call) bool {
		return call.Operation == "CreateResource" && strings.Contains(call.Body, "hunter2")
	}) {
		t.Error("the topic was not given the secret")
	}
	w.expectNotSaved("real", "hunter2")
	w.expect(1, "deploy app.yaml --yes --s3-bucket artifacts -p Setting=/missing"+onAWS, "/missing")
}

func (w *world) expectNotSaved(state, secret string) {
	w.Helper()
	saved, err := os.ReadFile(filepath.Join(w.dir, state, "state.db"))
	if must(w.T, err); strings.Contains(string(saved), secret) {
		w.Errorf("the state holds %s", secret)
	}
}

func TestAKillBetweenACallAndItsAnswerDuplicatesNothing(t *testing.T) {
	for operation, template := range map[string]string{"CreateResource": "Resources: {Key: {Type: AWS::KMS::Key}}", "CreateStack": app} {
		t.Run(operation, func(t *testing.T) {
			w := newWorld(t, map[string]string{"app.yaml": template})
			held, deploy := w.holdAnswer(operation), w.command("deploy app.yaml --yes"+onAWS)
			must(t, deploy.Start())
			<-held
			must(t, deploy.Process.Kill())
			_ = deploy.Wait() // it was killed
			stacks := w.aws.Stacks()

			w.expect(1, "events app --follow --state real", "--cloud aws")
			w.expect(0, "events app --follow"+onAWS, "CREATE_COMPLETE")
			if w.expectCount("AWS::KMS::Key", 1); !slices.Equal(stacks, w.aws.Stacks()) {
				t.Errorf("AWS had the stacks %v, and has %v", stacks, w.aws.Stacks())
			}
			w.expect(0, "delete app --yes"+onAWS)
			w.expectApps(0)
		})
	}
}

func TestAnInnerStackGainsAnOutputWhenTheTemplateComesToReadIt(t *testing.T) {
	const api = `
Resources:
  Api: {Type: AWS::AppSync::GraphQLApi, Properties: {Name: api, AuthenticationType: API_KEY}}
  Key: {Type: AWS::AppSync::ApiKey, Properties: {ApiId: !GetAtt Api.ApiId}}
`
	w := newWorld(t, map[string]string{"app.yaml": api})
	hasOutputs := func() bool {
		account := w.connect()
		inner, err := account.DescribeStack(t.Context(), account.Home, w.aws.Stacks()[0])
		must(t, err)
		return len(inner.Outputs) > 0
	}
	if w.expect(0, "deploy app.yaml --yes"+onAWS); hasOutputs() {
		t.Error("the key's stack puts out what nothing reads")
	}
	w.write("app.yaml", api+"Outputs: {Arn: {Value: !GetAtt Key.Arn}}")
	if w.expect(0, "deploy app.yaml --yes"+onAWS, "UPDATE_COMPLETE", "arn:aws:appsync:"); !hasOutputs() {
		t.Error("the attribute did not come from the key's stack")
	}
}

func TestDeletingADatabaseTellsOfItsFinalSnapshot(t *testing.T) {
	w := newWorld(t, map[string]string{"app.yaml": `
Resources:
  Database:
    Type: AWS::RDS::DBInstance
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties: {Engine: postgres, DBInstanceClass: db.t3.micro, AllocatedStorage: 20, MasterUsername: app, ManageMasterUserPassword: true}
`})
	w.expect(0, "deploy app.yaml --yes"+onAWS)
	w.expect(0, "delete app --yes"+onAWS, "final snapshot")
}

func TestCleanupGivesAWSRealTimeBetweenItsTries(t *testing.T) {
	const queue = "Resources: {Queue: {Type: AWS::SQS::Queue}"
	w := newWorld(t, map[string]string{"app.yaml": queue + ", Old: {Type: AWS::KMS::Key}}", "other.yaml": app})
	s := w.serve("serve" + onAWS)
	w.expect(0, "deploy app.yaml --yes"+onAWS)
	w.aws.FailNext(remotetest.Failure{ErrorCode: "InvalidRequest", StatusMessage: "in use"})
	failed := make(chan struct{})
	w.aws.Intercept(func(_ remotetest.Call, answer *httptest.ResponseRecorder) {
		if strings.Contains(answer.Body.String(), "in use") {
			close(failed)
		}
	})
	_, err := w.client(s).UpdateStack(t.Context(), &cloudformation.UpdateStackInput{StackName: new("app"), TemplateBody: new(queue + "}")})
	must(t, err)
	<-failed
	w.expect(0, "deploy other.yaml --yes"+onAWS) // a simulated pause would be over long before this is
	w.expect(0, "show app"+onAWS, "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS")
	w.expectCount("AWS::KMS::Key", 2)
}
