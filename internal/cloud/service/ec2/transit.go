package ec2

import (
	"slices"

	"formwork/internal/aws/wire"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	transitType        = "AWS::EC2::TransitGateway"
	transitLinkType    = "AWS::EC2::TransitGatewayAttachment"
	transitVPCLinkType = "AWS::EC2::TransitGatewayVpcAttachment"
)

func (a api) transitGateways() {
	for _, typeName := range []string{transitType, transitLinkType, transitVPCLinkType} {
		a.Cloud.Register(typeName, cloud.Hooks{Finish: toolkit.KeepDeleted})
	}
	a.List(toolkit.Listing{
		Operation: "DescribeTransitGateways", Type: transitType, Also: toolkit.Deleted(transitType), Result: "TransitGateways", Show: showTransitGateway,
		Select: toolkit.Rename("TransitGatewayIds", "TransitGatewayId"), Missing: toolkit.Missing("InvalidTransitGatewayID.NotFound", "Transit Gateway %s was deleted or does not exist."),
		Filters: toolkit.Filters{"transit-gateway-id": {"TransitGatewayId"}, "state": {"State"}, "owner-id": {"OwnerId"}}.WithTags(),
	})
	for _, result := range []string{"TransitGatewayAttachments", "TransitGatewayVpcAttachments"} {
		a.List(toolkit.Listing{
			Operation: "Describe" + result, Rows: transitLinks, Result: result, Show: showTransitLink,
			Select:  toolkit.Rename("TransitGatewayAttachmentIds", "TransitGatewayAttachmentId"),
			Missing: toolkit.Missing("InvalidTransitGatewayAttachmentID.NotFound", "Transit Gateway Attachment %s was deleted or does not exist."),
			Filters: toolkit.Filters{
				"transit-gateway-attachment-id": {"TransitGatewayAttachmentId"}, "transit-gateway-id": {"TransitGatewayId"}, "state": {"State"},
				"resource-id": {"ResourceId"}, "resource-type": {"ResourceType"}, "vpc-id": {"VpcId"},
			}.WithTags(),
		})
	}
}

func transitLinks(tx *cloud.Tx) []cloud.Row {
	return slices.Concat(tx.List(transitLinkType), tx.List(transitVPCLinkType), tx.List(toolkit.Deleted(transitLinkType)), tx.List(toolkit.Deleted(transitVPCLinkType)))
}

// transitParts returns what gateways and attachments show alike.
func transitParts(tx *cloud.Tx, row cloud.Row) value.Value {
	state := "available"
	if tx.Type(row.Type) == nil {
		state = "deleted"
	}
	return value.Map(toolkit.Pair("State", state), value.Pair("Tags", toolkit.OwnTags(row)), value.Pair("CreationTime", wire.Time(row.Created)))
}

func transitOptions(gateway cloud.Row) value.Value {
	options := toolkit.Defaults(`{"AmazonSideAsn": 64512, "AutoAcceptSharedAttachments": "disable", "DefaultRouteTableAssociation": "enable", "DnsSupport": "enable",
		"DefaultRouteTablePropagation": "enable", "MulticastSupport": "disable", "SecurityGroupReferencingSupport": "disable", "VpnEcmpSupport": "enable"}`,
		gateway.Model.Without("EncryptionSupport"))
	for _, use := range []string{"Association", "Propagation"} {
		if key := use + "DefaultRouteTableId"; options.Get("DefaultRouteTable"+use).Text() == "enable" && !options.Has(key) {
			options = options.With(key, value.String(catalog.Random("tgw-rtb-${hex:17}", gateway.ID)))
		}
	}
	return options
}

func showTransitGateway(tx *cloud.Tx, row cloud.Row) value.Value {
	return shown(tx, row, toolkit.Same("Description"), toolkit.Pair("TransitGatewayId", row.ID), value.Pair("Options", transitOptions(row)),
		toolkit.Pair("TransitGatewayArn", tx.Scope.ARN("ec2", "transit-gateway/"+row.ID))).Merge(transitParts(tx, row))
}

func showTransitLink(tx *cloud.Tx, row cloud.Row) value.Value {
	var association value.Value
	if table := transitOptions(tx.Get(transitType, row.Text("TransitGatewayId"))).Get("AssociationDefaultRouteTableId"); !table.IsAbsent() {
		association = value.Map(toolkit.Pair("State", "associated"), value.Pair("TransitGatewayRouteTableId", table))
	}
	owner := tx.Scope.Account
	return shown(tx, row, toolkit.Same("TransitGatewayId", "VpcId", "SubnetIds", "Options").Rename("ResourceId", "VpcId"),
		toolkit.Pair("TransitGatewayAttachmentId", row.ID), toolkit.Pair("ResourceType", "vpc"), value.Pair("Association", association),
		toolkit.Pair("ResourceOwnerId", owner), toolkit.Pair("VpcOwnerId", owner), toolkit.Pair("TransitGatewayOwnerId", owner)).Merge(transitParts(tx, row))
}
