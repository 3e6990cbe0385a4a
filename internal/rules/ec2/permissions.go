package ec2

import (
	"net/netip"
	"slices"
	"strings"

	"formwork/internal/rule"
)

// inPermissions runs checks at each rule of a security group, be it inline or a resource of its own.
func inPermissions(checks ...rule.Check) rule.Check {
	own, inline := rule.Each(checks...), rule.Each(rule.In("SecurityGroupIngress.*", checks...), rule.In("SecurityGroupEgress.*", checks...))
	return func(c *rule.Context) {
		if c.Type() == groupType {
			inline(c)
		} else {
			own(c)
		}
	}
}

func forPermissions(rules []rule.Rule) []rule.Rule {
	for i := range rules {
		rules[i].Types, rules[i].Check = []string{groupType, ingressType, egressType}, inPermissions(rules[i].Check)
	}
	return rule.For(groupType, invalidValue, rules)
}

func speaks(protocols ...string) rule.Condition {
	return func(c *rule.Context) bool {
		return slices.Contains(protocols, strings.ToLower(c.Property("IpProtocol").Text()))
	}
}

const groupText = `[a-zA-Z0-9. _\-:/()#,@\[\]+=&;{}!$*]{1,255}`

func permissionRules() []rule.Rule {
	hasPorts, isICMP := speaks("tcp", "udp", "6", "17"), speaks("icmp", "1")
	return forPermissions([]rule.Rule{{
		ID:       "ec2/rule-description",
		Summary:  "a rule's Description has at most 255 letters, digits, spaces and ._-:/()#,@[]+=&;{}!$*",
		Fix:      "take out the other characters, such as apostrophes, arrows and line breaks",
		Evidence: rule.Quoted("https://github.com/aws-cloudformation/cfn-lint/issues/173"),
		Message:  "Invalid rule description. Valid descriptions are strings less than 256 characters from the following set: a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*",
		Check:    rule.Matches("Description", groupText),
	}, {
		ID:       "ec2/rule-range",
		Summary:  "CidrIp takes a range of IPv4 addresses and CidrIpv6 one of IPv6 addresses, each with its prefix length",
		Fix:      "add /32 to a single address; a security group goes in SourceSecurityGroupId or DestinationSecurityGroupId",
		Evidence: rule.Quoted("https://github.com/aws/aws-cdk/issues/22407"),
		Message:  "CIDR block %[2]s is malformed",
		Check:    rule.Each(rule.Every("CidrIp", isIPv4Range), rule.Every("CidrIpv6", isIPv6Range)),
	}, {
		ID:       "ec2/rule-with-several-peers",
		Summary:  "a rule names only one of an IPv4 range, an IPv6 range, a prefix list and a security group",
		Fix:      "make a rule for each",
		Evidence: rule.Reference("EC2::SecurityGroupIngress", "CidrIp"),
		Check:    rule.AtMostOne("CidrIp", "CidrIpv6", "SourcePrefixListId", "SourceSecurityGroupId", "DestinationPrefixListId", "DestinationSecurityGroupId"),
	}, {
		ID:       "ec2/rule-protocol",
		Summary:  "an IpProtocol is tcp, udp, icmp, icmpv6, a protocol's number, or -1 for all",
		Fix:      "use tcp with the port for a protocol such as HTTP or SSH",
		Evidence: rule.Model("ec2", "IpPermission.IpProtocol"),
		Check: rule.When(rule.Not(speaks("tcp", "udp", "icmp", "icmpv6", "all")), rule.Every("IpProtocol", func(protocol rule.Cursor) bool {
			return protocol.IntOr(-2) >= -1 && protocol.Int() <= 255
		})),
	}, {
		ID:       "ec2/rule-without-ports",
		Summary:  "a rule for TCP, UDP or ICMP needs a FromPort and a ToPort",
		Fix:      "add both; 0 to 65535 is all ports, and -1 is all of ICMP",
		Evidence: rule.Lint("E3687"),
		Check:    rule.When(rule.Or(hasPorts, isICMP), rule.Needs("FromPort", "ToPort")),
	}, {
		ID:       "ec2/rule-ports",
		Summary:  "a rule's ports are from 0 to 65535, and ICMP's types and codes from -1 to 255",
		Fix:      "write all ports as 0 to 65535, and all of ICMP as -1 and -1",
		Evidence: rule.Model("ec2", "IpPermission.FromPort"),
		Check: rule.Each(rule.When(hasPorts, rule.Between("FromPort", 0, 65535), rule.Between("ToPort", 0, 65535)),
			rule.When(isICMP, rule.Between("FromPort", -1, 255), rule.Between("ToPort", -1, 255))),
	}, {
		ID:       "ec2/rule-ports-reversed",
		Summary:  "FromPort and ToPort are the two ends of one range, so FromPort cannot be the greater",
		Fix:      "swap them; a rule does not forward one port to another",
		Evidence: rule.Described("AWS's cloudformation-validate, rule E9002"),
		Check:    rule.When(rule.And(hasPorts, rule.Not(rule.Is("ToPort", "-1"))), rule.NotAbove("FromPort", "ToPort")),
	}, {
		ID:       "ec2/rule-icmp-code",
		Summary:  "a rule for all ICMP types must be for all codes too",
		Fix:      "set ToPort: -1",
		Evidence: rule.Lint("E3688"),
		Check:    rule.When(rule.And(isICMP, rule.Is("FromPort", "-1")), rule.Among("ToPort", "-1")),
	}, {
		ID: "ec2/rule-group-id-as-name", Code: "InvalidGroup.NotFound",
		Summary:  "GroupName and SourceSecurityGroupName take the name of a group in the default VPC, and not an id",
		Fix:      "use GroupId or SourceSecurityGroupId",
		Evidence: rule.Reference("EC2::SecurityGroupIngress", "SourceSecurityGroupName"),
		Check:    rule.Each(rule.Every("SourceSecurityGroupName", isNoGroupID), rule.Every("GroupName", isNoGroupID)),
	}, {
		ID: "ec2/rule-name-outside-default-vpc", Code: "InvalidGroup.NotFound",
		Summary:  "a rule can give a group by its name only if that is in the default VPC",
		Fix:      "use GroupId or SourceSecurityGroupId, with !Ref GROUP",
		Evidence: rule.Reference("EC2::SecurityGroupIngress", "GroupName"),
		Check: rule.Each(rule.When(rule.Not(rule.Has("GroupId")), rule.In("GroupName", checkGroupName)),
			rule.When(rule.Not(rule.Has("SourceSecurityGroupId")), rule.In("SourceSecurityGroupName", checkGroupName))),
	}, {
		ID: "ec2/rule-group-name-as-id", Code: "InvalidGroupId.Malformed",
		Summary:  "a rule takes the id of a group, and the Ref of a group without a VpcId is its name",
		Fix:      "use !GetAtt GROUP.GroupId",
		Evidence: rule.Reference("EC2::SecurityGroupIngress", "SourceSecurityGroupId"),
		Check: rule.When((*rule.Context).ByStack, rule.Every("GroupId", isGroupID), rule.Every("SourceSecurityGroupId", isGroupID),
			rule.Every("DestinationSecurityGroupId", isGroupID)),
	}, {
		ID: "ec2/rule-across-vpcs", Code: "InvalidGroup.NotFound",
		Summary:  "a rule can name a group of another VPC only if the two VPCs are connected",
		Fix:      "give both groups the same VpcId, or make the rule depend on the peering connection",
		Evidence: rule.Quoted("https://github.com/ansible/ansible/issues/12052"),
		Message:  "You have specified two resources that belong to different networks.",
		Check:    rule.Each(rule.In("SourceSecurityGroupId", checkPeerGroup), rule.In("DestinationSecurityGroupId", checkPeerGroup)),
	}})
}

func isIPv4Range(given rule.Cursor) bool { return Block(strings.TrimSpace(given.Text())).IsValid() }

func isIPv6Range(given rule.Cursor) bool {
	block, _ := netip.ParsePrefix(given.Text())
	return block.Addr().Is6()
}

func isNoGroupID(given rule.Cursor) bool { return !strings.HasPrefix(given.Text(), "sg-") }

// checkGroupName refuses the name of a group that the stack has made in another VPC. Every VPC has a group that is named default.
func checkGroupName(c *rule.Context) {
	name := c.Here()
	if name.Is("default") || name.Follow(groupType).IsKnown() { // a name is looked up in the default VPC
		return
	}
	for group := range c.OthersLike(name.Text(), groupType, "GroupName") {
		if group.IsNew() && group.Get("GroupName").Is(name.Text()) && vpcOf(group).IsNew() {
			c.Fail(name)
		}
	}
}

// isGroupID leaves to the rules for references what is neither the id nor the name of a group.
func isGroupID(given rule.Cursor) bool {
	group := given.Follow(groupType)
	return !group.IsKnown() || !isNoGroupID(given)
}

func checkPeerGroup(c *rule.Context) {
	own, peer := c.Resource, c.Here().Follow(groupType)
	if c.Type() != groupType {
		if own = c.Get("GroupId").Follow(groupType); !own.IsKnown() {
			return
		}
	}
	vpc := vpcOf(peer)
	if !vpc.IsKnown() || inSameVPC(own, peer) || !own.Get("VpcId").IsSet() && isDefault(vpc) {
		return
	}
	if !rule.Exists(vpc.Users(peeringType, transitLinkType, transitVPCLinkType, "AWS::EC2::SecurityGroupVpcAssociation")) {
		c.Fail(c.Here())
	}
}
