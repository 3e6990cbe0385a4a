package awstest

import (
	"bytes"
	"errors"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/engine"
	"formwork/internal/provider"
	"formwork/internal/provider/providertest"
	"formwork/internal/provider/remote"
	"formwork/internal/provider/remote/remotetest"
	"formwork/internal/server/host"
	"formwork/internal/server/pull"
	"formwork/internal/stack"
	"formwork/internal/value"
)

const production = `
Parameters:
  Setting: {Type: AWS::SSM::Parameter::Value<String>, Default: /setting}
  Password: {Type: String, NoEcho: true, MinLength: 6, AllowedPattern: "[a-z0-9]+"}
  Delay: {Type: Number, Default: 1}
Resources:
  Queue: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Delay}}
  Policy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument: {Statement: [{Effect: Allow, Action: sqs:SendMessage, Principal: "*", Resource: !GetAtt Queue.Arn}]}
  Api: {Type: AWS::ApiGateway::RestApi, Properties: {Name: !ImportValue shared, Description: "{{resolve:ssm:/setting:1}}"}}
  Path: {Type: AWS::ApiGateway::Resource, Properties: {RestApiId: !Ref Api, ParentId: !GetAtt Api.RootResourceId, PathPart: !Ref Setting}}
  Given: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !Sub "is-${Password}"}}
  Own: {Type: AWS::SecretsManager::Secret, Properties: {GenerateSecretString: {}}}
  Resolved:
    Type: AWS::SNS::Topic
    Properties: {KmsMasterKeyId: !Sub "{{resolve:secretsmanager:${Own}}}", DisplayName: !Ref Delay}
  Rule: {Type: AWS::Events::Rule, Properties: {ScheduleExpression: rate(1 day)}}
  Network: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: network.yaml}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !GetAtt Network.Outputs.Vpc, CidrBlock: 10.0.0.0/24}}
`

func TestAPulledStackIsExplainedAndRehearsed(t *testing.T) {
	w := newWorld(t, map[string]string{
		"shared.yaml": shared, "prod.yaml": production,
		"network.yaml": "Resources: {Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}}\nOutputs: {Vpc: {Value: !Ref Vpc}}",
		"broken.yaml":  production + "  Broken: {Type: AWS::SQS::Queue, Properties: {QueueName: plain, FifoQueue: true}}\n",
	})
	w.onCloudFormation(0, "deploy shared.yaml")
	w.onCloudFormation(0, "deploy prod.yaml -p Password=hunter2")
	w.onCloudFormation(1, "deploy broken.yaml --stack prod")
	w.write("shared.yaml", strings.Replace(shared, "from-ssm", "newer", 1))
	w.onCloudFormation(0, "deploy shared.yaml")
	w.aws.Calls()

	w.expect(1, "pull missing", "no stack named missing")
	notes := w.expect(0, "pull prod", "UPDATE_ROLLBACK_COMPLETE", "NoEcho parameter Password", "Given may hold a secret", "Resolved may hold a secret", "cannot read Policy")
	if strings.Contains(notes, "Rule") || strings.Contains(notes, "Path") {
		t.Errorf("a resource whose identifier is not its Ref was not found:\n%s", notes)
	}
	if operations := w.expectOnlyReads(); slices.Contains(operations, "GetSecretValue") || !slices.Contains(operations, "GetResource") {
		t.Errorf("pull called %v", operations)
	}
	w.expectNotSaved(".formwork", "hunter2")

	w.expect(0, "show prod", w.aws.Identifiers("AWS::SQS::Queue")[0])
	w.expect(0, "explain prod", "Broken", "FIFO")
	w.expect(0, "drift prod --exit-code")
	if plan := w.expect(0, "plan prod.yaml", "Path", "from-ssm", "newer"); strings.Contains(plan, "Subnet") || strings.Contains(plan, "Queue") {
		t.Errorf("only the SSM value has changed, but the plan is:\n%s", plan)
	}
	w.expect(0, "deploy prod.yaml -p Delay=2", "UPDATE_COMPLETE")
	w.expect(0, "delete prod --yes", "DELETE_COMPLETE")
	if calls := w.aws.Calls(); calls != nil {
		t.Errorf("the rehearsal sent AWS %v", calls)
	}
	w.expect(1, "pull prod", "use a new --state")
}

func TestACopyHasTheAttributesOfWhatWasNotRead(t *testing.T) {
	w := newWorld(t, map[string]string{"app.yaml": `
Parameters: {Password: {Type: String, NoEcho: true}, Size: {Type: String, Default: t3.micro}}
Resources:
  Address: {Type: AWS::EC2::EIP}
  Gateway: {Type: AWS::EC2::NatGateway, Properties: {AllocationId: !GetAtt Address.AllocationId, SubnetId: subnet-12345678}}
  Database: {Type: AWS::RDS::DBCluster, Properties: {Engine: aurora-postgresql, MasterUsername: app, MasterUserPassword: !Ref Password}}
  Port: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !GetAtt Database.Endpoint.Port}}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties: {LaunchTemplateData: {ImageId: ami-12345678, InstanceType: !Ref Size, UserData: {Fn::Base64: !Sub "#!/bin/sh\necho ${Password}"}}}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingRollingUpdate: {}}
    Properties: {MinSize: 1, MaxSize: 1, AvailabilityZones: [us-east-1a], LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}}
Outputs:
  Allocation: {Value: !GetAtt Address.AllocationId}
  Host: {Value: !GetAtt Database.Endpoint.Address}
`})
	w.onCloudFormation(0, "deploy app.yaml -p Password=hunter2hunter2")
	w.onCloudFormation(0, "deploy app.yaml -p Size=t3.small")
	w.aws.Calls()
	if notes := w.expect(0, "pull app", "Launch may hold a secret"); strings.Contains(notes, "Address") {
		t.Errorf("a resource whose identifier has a second part was not found:\n%s", notes)
	}
	w.expectOnlyReads()
	w.expect(0, "drift app --exit-code")
	w.expect(0, "plan app.yaml", "No updates")
	w.expect(0, "deploy app.yaml -p Size=t3.large", "Group", "UPDATE_COMPLETE")
	w.expect(0, "show app", "eipalloc-")
}

// connect returns a provider for the stand-in's account, with which a test acts by hand or pulls without pauses.
func (w *world) connect() *remote.Cloud {
	account, err := w.aws.Connect(w.Context(), remotetest.Account)
	must(w.T, err)
	return account
}

func (w *world) changeByHand(typeName, changes string) {
	account := w.connect()
	d := providertest.Driver{T: w.T, Provider: account, Scope: account.Home}
	properties, err := value.ParseJSON(changes)
	must(w.T, err)
	update := d.Request(provider.Update, typeName, properties)
	update.Previous, update.Current.Identifier = value.Map(), w.aws.Identifiers(typeName)[0]
	d.Must(update)
}

func TestACopyHoldsNoTextThatWasSetByHand(t *testing.T) {
	w := newWorld(t, map[string]string{"app.yaml": `
Parameters: {Password: {Type: String, NoEcho: true}}
Resources:
  Database: {Type: AWS::RDS::DBCluster, Properties: {Engine: aurora-postgresql, MasterUsername: app, MasterUserPassword: !Ref Password}}
  Function:
    Type: AWS::Lambda::Function
    Properties:
      Role: arn:aws:iam::111122223333:role/r
      Runtime: python3.12
      Handler: index.handler
      Code: {ZipFile: pass}
      Environment: {Variables: {Stage: prod, Key: fill-me-in, Host: !GetAtt Database.Endpoint.Address}}
  Setting: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: fill-me-in}}
  Reader: {Type: AWS::SNS::Topic, Properties: {DisplayName: !GetAtt Setting.Value}}
`})
	w.onCloudFormation(0, "deploy app.yaml -p Password=long-enough")
	w.changeByHand("AWS::Lambda::Function", `{"Runtime": "python3.13", "Description": "hunter2",
		"Environment": {"Variables": {"Stage": "prod", "Key": "hunter2", "TokenType": "hunter2", "Host": "postgres://app:hunter2@db"}}}`)
	w.changeByHand("AWS::SSM::Parameter", `{"Value": "hunter2"}`)
	if notes := w.expect(0, "pull app", "Function has text in", "Setting has text in Value"); strings.Contains(notes, "Reader") {
		t.Errorf("a reader of the deployed value was taken for changed:\n%s", notes)
	}
	w.expectNotSaved(".formwork", "hunter2")
	if drift := w.expect(0, "drift app", "TokenType", "(not copied)", "python3.13"); strings.Contains(drift, "Stage") {
		t.Errorf("what the template gives has drifted:\n%s", drift)
	}
}

func TestPullGoesOnPastWhatItCannotReadOrDoesNotKnow(t *testing.T) {
	w := newWorld(t, map[string]string{"app.yaml": `{"Resources": {"Queue": {"Type": "AWS::SQS::Queue"}, ` +
		`"First": {"Type": "AWS::Logs::LogGroup"}, "Second": {"Type": "AWS::Logs::LogGroup", "Properties": {"RetentionInDays": 7}}, ` +
		`"Topic": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": {"Fn::GetAtt": ["First", "Arn"]}}}, ` +
		`"Job": {"Type": "AWS::Scheduler::Schedule", "Properties": {"GroupName": "jobs", "ScheduleExpression": "rate(1 day)", "FlexibleTimeWindow": {"Mode": "OFF"}, ` +
		`"Target": {"Arn": {"Fn::GetAtt": ["Queue", "Arn"]}, "RoleArn": "arn:aws:iam::111122223333:role/r"}}}}}`})
	w.onCloudFormation(0, "deploy app.yaml")
	w.aws.Intercept(func(_ remotetest.Call, answer *httptest.ResponseRecorder) {
		answer.Body = bytes.NewBufferString(strings.ReplaceAll(answer.Body.String(), "AWS::Logs::LogGroup", "AWS::Future::Dashboard"))
	})
	w.expect(0, "pull app", "does not know the type AWS::Future::Dashboard", "cannot address Job")
	w.expect(0, "show app", w.aws.Identifiers("AWS::Logs::LogGroup")...)
	w.expect(0, "delete app --yes", "DELETE_COMPLETE")

	w.aws.Break("GetResource", "AWS::SQS::Queue")
	snapshot, err := pull.Fetch(t.Context(), w.connect(), catalog.New(), "app")
	if must(t, err); !strings.Contains(strings.Join(snapshot.Notes, "\n"), "cannot read Queue (AWS keeps failing") {
		t.Errorf("the notes are %q", snapshot.Notes)
	}
}

func TestAPulledEndpointLeavesNoInterfaceBehind(t *testing.T) {
	w := newWorld(t, map[string]string{"app.yaml": `
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24}}
  Endpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties: {VpcId: !Ref Vpc, VpcEndpointType: Interface, SubnetIds: [!Ref Subnet], ServiceName: !Sub "com.amazonaws.${AWS::Region}.sqs"}`})
	w.onCloudFormation(0, "deploy app.yaml")
	w.expect(0, "pull app")
	w.expect(0, "delete app --yes", "app: DELETE_COMPLETE")
}

func TestARefusedPullLeavesNothing(t *testing.T) {
	h, err := host.Open(host.Options{})
	must(t, err)
	defer h.Close()
	system, err := h.System()
	must(t, err)
	scope := aws.Scope{Account: remotetest.Account, Region: remotetest.Region}
	snapshot := pull.Snapshot{
		Scope:      scope,
		Parameters: []pull.Parameter{{Parameter: provider.Parameter{Type: "String", Value: "v"}, Name: "/copied", Deployed: "v"}},
		Stacks: []engine.Copy{{
			Stack:   stack.Stack{Name: "app", Scope: scope, Status: stack.CreateComplete},
			Request: engine.Request{Template: engine.Source{Body: "Resources: {A: {Type: AWS::No::Such}}"}},
		}},
	}
	refusal := snapshot.Install(t.Context(), system)
	if _, err := system.Account.Parameter(t.Context(), scope, "/copied"); refusal == nil || !errors.Is(err, provider.ErrNotFound) {
		t.Errorf("after %v, reading the parameter gave %v", refusal, err)
	}
}
