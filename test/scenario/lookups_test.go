package scenario

import (
	"net/http"
	"strings"
	"testing"

	"formwork/internal/cloud/toolkit"
)

func TestImagesAreRegisteredOrMadeUp(t *testing.T) {
	w := newWorld(t)
	const search = "ec2 DescribeImages Filter.1.Name=name Filter.1.Value.1=web-* "
	w.equal(w.call(search+"Owner.1=self").get("imageId"), "")
	public := w.call(search + "Owner.1=amazon")
	w.equal(public.get("description"), "Made up by formwork")
	w.equal(w.call(search+"Owner.1=amazon").get("imageId"), public.get("imageId"))

	own := w.call("ec2 RegisterImage Name=web-1").get("imageId")
	w.refused("InvalidAMIName.Duplicate", "ec2 RegisterImage Name=web-1")
	w.equal(w.call(search+"Owner.1=self").get("imageId"), own)
	w.equal(w.call(search).get("imageId"), own)
	w.call("ec2 DeregisterImage ImageId=" + own)
	w.refused("InvalidAMIID.NotFound", "ec2 DescribeImages ImageId.1="+own)
}

func TestOnlyCDKIsAdvisedOnAnEmptyLookup(t *testing.T) {
	w := newWorld(t)
	ask := func(agent, query string) string {
		request := must(http.NewRequestWithContext(w.Context(), http.MethodGet, *w.config.BaseEndpoint+"/?Action=DescribeSecurityGroups&"+query, nil))
		request.Header.Set("User-Agent", agent)
		return readXML(w.send("ec2", request)).get("Message")
	}
	const byName = "Filter.1.Name=group-name&Filter.1.Value.1="
	w.equal(ask("aws-cli/2", byName+"web")+ask("aws-cdk/2", byName+"default"), "")
	for _, query := range []string{byName + "web", "GroupId.1=sg-0123456789abcdef0"} {
		if advice := ask("aws-cdk/2", query); !strings.Contains(advice, "aws ec2 create-security-group") {
			t.Errorf("%s: got %q", query, advice)
		}
	}
}

func TestAnEndpointHasAnInterfaceInEachSubnet(t *testing.T) {
	w := newWorld(t)
	const template = `
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  A: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24, AvailabilityZone: us-east-1a}}
  B: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.1.0/24, AvailabilityZone: us-east-1c}}
  Balancer: {Type: AWS::ElasticLoadBalancingV2::LoadBalancer, Properties: {Type: network, Scheme: internal, Subnets: [!Ref B]}}
  Service: {Type: AWS::EC2::VPCEndpointService, Properties: {NetworkLoadBalancerArns: [!Ref Balancer]}}
  Endpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties: {VpcId: !Ref Vpc, VpcEndpointType: Interface, ServiceName: com.amazonaws.us-east-1.sqs, SubnetIds: [!Ref A, !Ref B]}
Outputs:
  Interfaces: {Value: !Join [" ", !GetAtt Endpoint.NetworkInterfaceIds]}
  Balancer: {Value: !Ref Balancer}`
	interfaces := func() string {
		return w.call("ec2 DescribeNetworkInterfaces Filter.1.Name=interface-type Filter.1.Value.1=vpc_endpoint").get("networkInterfaceId")
	}
	w.create(template)
	outputs := w.ends("CREATE_COMPLETE")
	both := outputs["Interfaces"]
	w.equal(interfaces(), both)
	w.equal(w.call("ec2 DescribeVpcEndpoints").get("networkInterfaceIdSet/item"), both)
	w.equal(w.call("ec2 DescribeVpcEndpointServices").get("availabilityZoneSet/item"), "us-east-1c")

	balancer := " ResourceArns.member.1=" + outputs["Balancer"]
	w.call("elasticloadbalancing@2 AddTags Tags.member.1.Key=team Tags.member.1.Value=shop" + balancer)
	w.call("elasticloadbalancing@2 RemoveTags TagKeys.member.1=aws:cloudformation:stack-id" + balancer)
	if tags := w.call("elasticloadbalancing@2 DescribeTags" + balancer).get("Key"); !strings.Contains(tags, "team") || strings.Contains(tags, "stack-id") {
		t.Errorf("the tags are %s", tags)
	}

	w.update(strings.Replace(template, "[!Ref A, !Ref B]", "[!Ref B]", 1))
	w.equal(w.ends("UPDATE_COMPLETE")["Interfaces"], strings.Fields(both)[1])
	w.equal(interfaces(), strings.Fields(both)[1])
	w.delete()
	w.ends("DELETE_COMPLETE")
	w.equal(interfaces(), "")
}

func TestKeysAreFoundByTheirAliases(t *testing.T) {
	w := newWorld(t)
	const kms = "TrentService."
	key := w.target(kms+"CreateKey", `{"Description": "mine", "Tags": [{"TagKey": "a", "TagValue": "b"}]}`).Get("KeyMetadata")
	w.target(kms+"CreateAlias", `{"AliasName": "alias/mine", "TargetKeyId": `+key.Get("Arn").JSON()+`}`)
	listed := w.target(kms+"ListAliases", `{"KeyId": `+key.Get("KeyId").JSON()+`}`)
	w.equal(strings.Join(toolkit.Pluck(listed, "Aliases", "AliasName"), " "), "alias/mine")
	w.equal(w.target(kms+"ListAliases", `{"Limit": 1}`).Get("Truncated").Text(), "true")
	w.equal(w.target(kms+"DescribeKey", `{"KeyId": "alias/mine"}`).Get("KeyMetadata").JSON(), key.JSON())
	w.equal(w.target(kms+"DescribeKey", `{"KeyId": "alias/aws/s3"}`).Get("KeyMetadata", "KeyManager").Text(), "AWS")
	w.target(kms+"DeleteAlias", `{"AliasName": "alias/mine"}`)
	w.equal(w.target(kms+"DescribeKey", `{"KeyId": "alias/mine"}`).Get("__type").Text(), "NotFoundException")
}
