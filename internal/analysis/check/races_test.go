package check_test

import (
	"fmt"
	"strings"
	"testing"

	"formwork/internal/diag"
)

// More races than are searched for one by one must each name their own DependsOn.
func TestManyRacesEachNameWhatTheyNeed(t *testing.T) {
	const races = 24
	text := "Resources:\n"
	for i := range races {
		text += strings.ReplaceAll(`  Failed#: {Type: AWS::SQS::Queue}
  Role#:
    Type: AWS::IAM::Role
    Properties: {AssumeRolePolicyDocument: {Statement: {Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: 'sts:AssumeRole'}}}
  Policy#:
    Type: AWS::IAM::Policy
    Properties: {PolicyName: send, Roles: [!Ref Role#], PolicyDocument: {Statement: {Effect: Allow, Action: 'sqs:*', Resource: '*'}}}
  Worker#:
    Type: AWS::Lambda::Function
    Properties: {Runtime: python3.13, Handler: index.handler, Code: {ZipFile: pass}, Role: !GetAtt Role#.Arn, DeadLetterConfig: {TargetArn: !GetAtt Failed#.Arn}}
`, "#", fmt.Sprint(i))
	}
	report := run(t, "app.yaml", text)
	if len(report.Findings) != races {
		t.Fatal(rendered(report))
	}
	for _, finding := range report.Findings {
		own := "before " + strings.Replace(finding.Resource, "Worker", "Policy", 1) + " is finished"
		if finding.Severity != diag.SeverityWarning || !strings.Contains(finding.Message, own) {
			t.Errorf("%s: %s", finding.Severity, finding.Message)
		}
	}
}

func TestARaceThatIsLostByMinutesIsAnError(t *testing.T) {
	report := run(t, "app.yaml", `Resources:
  Balancer: {Type: AWS::ElasticLoadBalancingV2::LoadBalancer, Properties: {Scheme: internal, Subnets: [subnet-1, subnet-2]}}
  Targets: {Type: AWS::ElasticLoadBalancingV2::TargetGroup, Properties: {VpcId: vpc-1, Port: 80, Protocol: HTTP}}
  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties: {LoadBalancerArn: !Ref Balancer, Port: 80, Protocol: HTTP, DefaultActions: [{Type: forward, TargetGroupArn: !Ref Targets}]}
  Service:
    Type: AWS::ECS::Service
    Properties: {TaskDefinition: 'web:1', LoadBalancers: [{TargetGroupArn: !Ref Targets, ContainerName: web, ContainerPort: 80}]}
`)
	if !report.Findings.HasErrors() || !strings.Contains(rendered(report), "DependsOn: Listener") {
		t.Error(rendered(report))
	}
}

func TestWhatTheSameDeploymentMadeIsEmptyUnlessCodeMayHaveFilledIt(t *testing.T) {
	const body = `Resources:
  Code: {Type: AWS::S3::Bucket}
  Copier: {Type: Custom::Copier, Properties: {ServiceToken: 'arn:aws:lambda:eu-west-1:123456789012:function:copy', To: !Ref Code}}
  Worker:
    Type: AWS::Lambda::Function
    Properties: {Runtime: python3.13, Handler: index.handler, Role: 'arn:aws:iam::123456789012:role/worker', Code: {S3Bucket: !Ref Code, S3Key: app.zip}}
`
	if report := run(t, "app.yaml", body); !strings.Contains(rendered(report), "NoSuchKey") {
		t.Error(rendered(report))
	}
	if report := run(t, "app.yaml", body+"    DependsOn: Copier\n"); len(report.Findings) > 0 {
		t.Error(rendered(report))
	}
}

func TestOneMistakeMadeManyTimesIsNamedEachTime(t *testing.T) {
	const routes = 20
	text := `Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Gateway: {Type: AWS::EC2::InternetGateway}
  Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}}
`
	for i := range routes {
		text += strings.ReplaceAll(`  Table#: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref Vpc}}
  Route#: {Type: AWS::EC2::Route, Properties: {RouteTableId: !Ref Table#, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway}}
`, "#", fmt.Sprint(i))
	}
	if report := run(t, "app.yaml", text); strings.Count(rendered(report), "before Attachment is finished") != routes {
		t.Error(rendered(report))
	}
}
