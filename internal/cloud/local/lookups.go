package local

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/provider"
	"formwork/internal/value"
)

// lookup is a call with which CDK's CLI looks something up, and gives up if the answer is empty.
type lookup struct {
	service, operation string
	// missing returns what was asked for, and the arguments with which the AWS CLI makes it; or "" if the answer has it.
	missing func(in, out value.Value) (what, command string)
}

var lookups = []lookup{
	{"route53", "ListHostedZonesByName", func(in, out value.Value) (string, string) {
		name := strings.TrimSuffix(in.Get("DNSName").Text(), ".")
		if slices.Contains(toolkit.Pluck(out, "HostedZones", "Name"), strings.ToLower(name)+".") {
			return "", ""
		}
		return "hosted zone " + name, fmt.Sprintf("route53 create-hosted-zone --name %s --caller-reference %[1]s", name)
	}},
	{"ec2", "DescribeImages", ifEmpty("Images", "image", "ec2 register-image --name NAME")},
	{"ec2", "DescribeVpcs", ifEmpty("Vpcs", "VPC", "")},
	{"ec2", "DescribeSecurityGroups", ifEmpty("SecurityGroups", "security group", "ec2 create-security-group --group-name NAME --description TEXT --vpc-id ID")},
	{"elbv2", "DescribeLoadBalancers", ifEmpty("LoadBalancers", "load balancer", "elbv2 create-load-balancer --name NAME --subnets ID ID")},
}

func ifEmpty(result, noun, command string) func(in, out value.Value) (string, string) {
	return func(in, out value.Value) (string, string) {
		switch {
		case out.Get(result).Len() > 0:
			return "", ""
		case in.Len() == 0:
			return noun, command
		}
		return noun + " that matches " + in.JSON(), command
	}
}

// adviseOnLookups tells a user of CDK what to do about a lookup that finds nothing. CDK's own
// message leaves them to wonder, since the thing does exist in their account. Other callers get AWS's answer.
func adviseOnLookups(services []*wire.Service) {
	for _, l := range lookups {
		service := services[slices.IndexFunc(services, func(s *wire.Service) bool { return s.Name() == l.service })]
		service.Review(l.operation, func(call *wire.Call, in value.Value, out func() value.Value, err error) error {
			refusal := cloud.AsRefusal(err)
			if !strings.Contains(call.Request.UserAgent(), "aws-cdk") || err != nil && (refusal == nil || refusal.HandlerCode() != provider.NotFound) {
				return nil
			}
			what, command := l.missing(in, out())
			if what == "" {
				return nil
			}
			if command != "" {
				command = fmt.Sprintf(", make it with `formwork run -- aws %s`", command)
			}
			return wire.Errorf(cmp.Or(refusal, &cloud.Refusal{Code: "NotFound"}).Code,
				"formwork's local cloud has no %s in account %s. Deploy the stack that makes it first%s, or keep the cdk.context.json of your real account.",
				what, call.Scope.Account, command)
		})
	}
}
