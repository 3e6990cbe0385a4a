package ec2

import "formwork/internal/rule"

const (
	peeringType          = "AWS::EC2::VPCPeeringConnection"
	transitType          = "AWS::EC2::TransitGateway"
	transitLinkType      = "AWS::EC2::TransitGatewayAttachment"
	transitVPCLinkType   = "AWS::EC2::TransitGatewayVpcAttachment"
	transitTableType     = "AWS::EC2::TransitGatewayRouteTable"
	transitTableLinkType = "AWS::EC2::TransitGatewayRouteTableAssociation"
)

func transitRules() []rule.Rule {
	return rule.For(transitTableLinkType, invalidValue, []rule.Rule{{
		ID: "ec2/peers-overlap", Types: []string{peeringType}, On: rule.Create,
		Summary:  "two VPCs whose ranges overlap cannot be peers",
		Fix:      "give one of them another range",
		Evidence: rule.Reference("EC2::VPCPeeringConnection", ""),
		Check: func(c *rule.Context) {
			if peer := c.Get("PeerVpcId"); rangeOf(vpcOf(c.Resource)).Overlaps(rangeOf(peer.Follow(vpcType))) {
				c.Fail(peer)
			}
		},
	}, {
		ID: "ec2/amazon-side-asn", Types: []string{transitType, vpnGatewayType},
		Summary:  "an AmazonSideAsn is a private one: from 64512 to 65534, or from 4200000000 to 4294967294",
		Fix:      "choose one in those ranges, or leave it out",
		Evidence: rule.Model("ec2", "TransitGatewayRequestOptions.AmazonSideAsn"),
		Check: rule.Every("AmazonSideAsn", func(asn rule.Cursor) bool {
			n := asn.Float()
			// Virtual private gateways once had one of the four public numbers, and can still be given it.
			return n >= 64512 && n <= 65534 || n >= 4200000000 && n <= 4294967294 || asn.Is("7224", "9059", "10124", "17493")
		}),
	}, {
		ID: "ec2/transit-switch", Types: []string{transitType},
		Summary:  "the switches of a transit gateway are enable or disable",
		Fix:      "write one of those, and not true or enabled",
		Evidence: rule.Model("ec2", "TransitGatewayRequestOptions.DnsSupport"),
		Check: func(c *rule.Context) {
			for _, property := range []string{
				"AutoAcceptSharedAttachments", "DefaultRouteTableAssociation", "DefaultRouteTablePropagation", "DnsSupport", "MulticastSupport", "VpnEcmpSupport",
			} {
				rule.Among(property, "enable", "disable")(c)
			}
		},
	}, {
		ID: "ec2/transit-attached-twice", Types: []string{transitLinkType, transitVPCLinkType}, On: rule.Create, Code: "DuplicateTransitGatewayAttachment",
		Summary:  "a VPC can have only one attachment to a transit gateway",
		Fix:      "list all the subnets in one attachment; to replace one, remove it in an update of its own",
		Evidence: rule.Quoted("https://github.com/hashicorp/terraform-provider-aws/issues/10852"),
		Message:  "%s has non-deleted Transit Gateway Attachments with same VPC ID.",
		Check: func(c *rule.Context) {
			id := c.Get("TransitGatewayId")
			joins := func(link rule.Resource) bool { return link.Get("TransitGatewayId").Is(id.Text()) }
			if c.Holders(rule.Where(vpcOf(c.Resource).Users(transitLinkType, transitVPCLinkType), joins)) != nil {
				c.Fail(id, id)
			}
		},
	}, {
		ID: "ec2/transit-default-association", On: rule.Create, Code: alreadyAssociated,
		Summary:  "an attachment has only one route table, and gets the default one unless its transit gateway turns that off",
		Fix:      "set DefaultRouteTableAssociation: disable on the transit gateway",
		Evidence: rule.Quoted("https://github.com/cisagov/cool-assessment-terraform/issues/57"),
		Message:  "Transit Gateway Attachment %s is already associated to a route table.",
		Check: func(c *rule.Context) {
			id := c.Get("TransitGatewayAttachmentId")
			gateway := c.Get("TransitGatewayRouteTableId").Follow(transitTableType).Get("TransitGatewayId").Follow(transitType)
			if gateway.IsKnown() && gateway.Get("DefaultRouteTableAssociation").Is("", "enable") &&
				(id.Follow(transitLinkType).IsKnown() || id.Follow(transitVPCLinkType).IsKnown()) {
				c.Fail(id, id)
			}
		},
	}, {
		ID: "ec2/transit-associated-twice", On: rule.Create, Code: alreadyAssociated,
		Summary:  "an attachment can be associated with only one route table",
		Fix:      "propagate to the other tables; to move an attachment, remove its association in an update of its own",
		Evidence: rule.Reference("EC2::TransitGatewayRouteTableAssociation", ""),
		Message:  "Transit Gateway Attachment %s is already associated to a route table.",
		Check: func(c *rule.Context) {
			id := c.Get("TransitGatewayAttachmentId")
			holds := func(other rule.Resource) bool { return other.Get("TransitGatewayAttachmentId").Is(id.Text()) }
			if c.Holders(rule.Where(c.OthersLike(id.Text(), transitTableLinkType, "TransitGatewayAttachmentId"), holds)) != nil {
				c.Fail(id, id)
			}
		},
	}, {
		ID: "ec2/transit-route-target", Types: []string{"AWS::EC2::TransitGatewayRoute"},
		Summary:  "a transit gateway's route leads to an attachment, or is a Blackhole",
		Fix:      "give it one of the two",
		Evidence: rule.Model("ec2", "CreateTransitGatewayRoute.Blackhole"),
		Check:    rule.When(rule.Not(rule.IsTrue("Blackhole")), rule.Needs("TransitGatewayAttachmentId")),
	}, {
		ID: "ec2/transit-gateway-in-use", Types: []string{transitType}, On: rule.Delete, When: rule.AtEnd, Code: "IncorrectState",
		Summary:  "a transit gateway cannot be deleted while it has attachments",
		Fix:      "delete them first",
		Evidence: rule.Described("https://docs.aws.amazon.com/vpc/latest/tgw/delete-tgw.html"),
		Check: rule.NotInUse(func(c *rule.Context) resources {
			return rule.Concat(c, c.NamedBy(transitLinkType, "TransitGatewayId"), c.NamedBy(transitVPCLinkType, "TransitGatewayId"))
		}),
	}})
}
