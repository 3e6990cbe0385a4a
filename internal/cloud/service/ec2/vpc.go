package ec2

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	ec2rules "formwork/internal/rules/ec2"
	"formwork/internal/store"
	"formwork/internal/value"
)

func (a api) vpcs() {
	a.Cloud.Register(vpcType, cloud.Hooks{
		Create:  createVPC,
		Finish:  withParts(vpcParts),
		Facts:   facts{ec2rules.IsDefault: tellDefault, ec2rules.MadeUp: tellPooled},
		Missing: toolkit.Missing("InvalidVpcID.NotFound", "The vpc ID '%s' does not exist"),
	})
	a.create("CreateVpc", vpcType, toolkit.Same("CidrBlock", "InstanceTenancy"), "Vpc", showVPC)
	a.withoutDryRun().Modify("ModifyVpcAttribute", vpcType, "VpcId",
		attributeFields("EnableDnsSupport", "EnableDnsHostnames"))
	a.Delete("DeleteVpc", vpcType, "VpcId")
	a.List(toolkit.Listing{
		Operation: "DescribeVpcs", Type: vpcType, Result: "Vpcs", Select: toolkit.Rename("VpcIds", "VpcId"), Show: showVPC,
		Filters: toolkit.Filters{
			"vpc-id": {"VpcId"}, "cidr": {"CidrBlock"}, "cidr-block": {"CidrBlock"}, "state": {"State"}, "is-default": {"IsDefault"},
			"isDefault": {"IsDefault"}, "owner-id": {"OwnerId"},
			"cidr-block-association.cidr-block": {"CidrBlockAssociationSet", "CidrBlock"},
		}.WithTags(),
	})
	a.Serve("DescribeVpcAttribute", []string{"VpcId", "Attribute"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		return attribute(tx, vpcType, "VpcId", in, "EnableDnsSupport", "EnableDnsHostnames")
	})

	a.Cloud.Register(dhcpType, cloud.Hooks{Missing: toolkit.Missing("InvalidDhcpOptionID.NotFound",
		"The dhcpOption ID '%s' does not exist")})
	a.List(toolkit.Listing{
		Operation: "DescribeDhcpOptions", Type: dhcpType, Result: "DhcpOptions",
		Select: toolkit.Rename("DhcpOptionsIds", "DhcpOptionsId"), Show: showDHCP,
		Filters: toolkit.Filters{
			"dhcp-options-id": {"DhcpOptionsId"}, "key": {"DhcpConfigurations", "Key"},
			"value": {"DhcpConfigurations", "Values", "Value"},
		}.WithTags(),
	})
}

// drawRange makes up the IPv4 range of a new VPC or subnet that takes it from an IPAM pool.
func drawRange(tx *cloud.Tx, c *cloud.Change) {
	if c.Text("CidrBlock") == "" && c.Model.Has("Ipv4IpamPoolId") {
		tx.Assuming("The IPAM pool %s is assumed to have room; the range is made up.", c.Text("Ipv4IpamPoolId"))
		c.Set("CidrBlock", fmt.Sprintf("10.%s.0.0/%d", tx.Random("${octet}"), c.Model.Get("Ipv4NetmaskLength").IntOr(16)))
		c.Row = c.WithNotes(func(n *cloud.Notes) { n.Pooled = cloud.True })
	}
}

func tellPooled(_ *cloud.Tx, row cloud.Row) value.Value {
	return madeUp("CidrBlock", row.Notes().Pooled.IsSet())
}

// blockOf returns a row's IPv4 range, which is not valid if it has none.
func blockOf(row cloud.Row) netip.Prefix { return ec2rules.Block(row.Text("CidrBlock")) }

// blocksOf returns the rows that hold a VPC's ranges: itself, and those added later.
func blocksOf(tx *cloud.Tx, vpc cloud.Row) []cloud.Row {
	return slices.DeleteFunc(append([]cloud.Row{vpc}, tx.Having(cidrBlockType, "VpcId", vpc.ID)...),
		func(row cloud.Row) bool { return !blockOf(row).IsValid() })
}

func createVPC(tx *cloud.Tx, c *cloud.Change) error {
	drawRange(tx, c)
	own := func(typeName, id string, model value.Value) {
		model = model.With(tx.Type(typeName).PrimaryIdentifier[0], value.String(id)).With("VpcId", value.String(c.ID))
		tx.Put(cloud.Row{Type: typeName, ID: id, Model: model, Uses: []string{c.ID}}.WithNotes(markDefault))
	}
	group := c.Text("DefaultSecurityGroup")
	own(groupType, group, value.Map(toolkit.Pair("GroupId", group), toolkit.Pair("GroupName", "default"),
		toolkit.Pair("GroupDescription", "default VPC security group")).
		With("SecurityGroupIngress", value.List(value.Map(toolkit.Pair("IpProtocol", "-1"),
			toolkit.Pair("SourceSecurityGroupId", group)))))
	own(aclType, c.Text("DefaultNetworkAcl"), value.Map())
	own(routeTableType, tx.Random("rtb-${hex:17}"), value.Map())
	return nil
}

func vpcParts(tx *cloud.Tx, id string) []cloud.Row {
	parts := users(tx, id, groupType, routeTableType, aclType, cidrBlockType)
	for _, part := range parts {
		parts = append(parts, users(tx, part.ID, routeType, aclEntryType)...)
	}
	return parts
}

func showVPC(tx *cloud.Tx, vpc cloud.Row) value.Value {
	return shown(tx, vpc, toolkit.Same("VpcId", "CidrBlock", "InstanceTenancy"), toolkit.Pair("State", "available"),
		toolkit.Pair("IsDefault", strconv.FormatBool(isDefault(vpc)))).
		With("CidrBlockAssociationSet", toolkit.Each(blocksOf(tx, vpc), func(row cloud.Row) value.Value {
			id := row.Model.Get("CidrBlockAssociations").Index(0).Or(row.Model.Get("Id"))
			return value.Map(toolkit.Pair("AssociationId", id.Text()), toolkit.Pair("CidrBlock", row.Text("CidrBlock"))).
				With("CidrBlockState", value.Map(toolkit.Pair("State", "associated")))
		}))
}

func showDHCP(tx *cloud.Tx, row cloud.Row) value.Value {
	keys := toolkit.Rename("domain-name", "DomainName").Rename("domain-name-servers", "DomainNameServers").
		Rename("netbios-name-servers", "NetbiosNameServers").Rename("netbios-node-type", "NetbiosNodeType").
		Rename("ntp-servers", "NtpServers")
	return shown(tx, row, toolkit.Same("DhcpOptionsId")).With("DhcpConfigurations",
		toolkit.Each(keys.Show(row.Model).Entries(), func(option value.Entry) value.Value {
			return value.Map(toolkit.Pair("Key", option.Key)).With("Values", toolkit.Wrap("Value", toolkit.Pluck(option.Value)))
		}))
}

func (a api) subnets() {
	a.Cloud.Register(Subnet, cloud.Hooks{
		Create: createSubnet,
		Finish: withParts(func(tx *cloud.Tx, id string) []cloud.Row { return users(tx, id, routeTableLinkType, aclLinkType) }),
		Facts:  facts{ec2rules.IsDefault: tellDefault, ec2rules.MadeUp: tellPooled, ec2rules.FreeAddresses: freeAddresses},
		Assume: func(tx *cloud.Tx, row *cloud.Row) {
			row.Model = row.Model.Merge(value.Map(toolkit.Pair("VpcId", tx.Random("vpc-${hex:17}")),
				toolkit.Pair("CidrBlock", tx.Random("10.${octet}.0.0/20")),
				toolkit.Pair("AvailabilityZone", aws.Zones(tx.Scope.Region)[0])))
		},
		Missing: toolkit.Missing("InvalidSubnetID.NotFound", "The subnet ID '%s' does not exist"),
	})
	a.create("CreateSubnet", Subnet, toolkit.Same("VpcId", "CidrBlock", "AvailabilityZone", "AvailabilityZoneId", "Ipv6CidrBlock"),
		"Subnet", showSubnet)
	a.withoutDryRun().Modify("ModifySubnetAttribute", Subnet, "SubnetId",
		attributeFields("MapPublicIpOnLaunch", "AssignIpv6AddressOnCreation"))
	a.Delete("DeleteSubnet", Subnet, "SubnetId")
	a.List(toolkit.Listing{
		Operation: "DescribeSubnets", Type: Subnet, Result: "Subnets", Select: toolkit.Rename("SubnetIds", "SubnetId"), Show: showSubnet,
		Filters: toolkit.Filters{
			"subnet-id": {"SubnetId"}, "vpc-id": {"VpcId"}, "cidr-block": {"CidrBlock"}, "cidr": {"CidrBlock"}, "state": {"State"},
			"default-for-az": {"DefaultForAz"}, "defaultForAz": {"DefaultForAz"}, "availability-zone": {"AvailabilityZone"},
			"availability-zone-id": {"AvailabilityZoneId"}, "map-public-ip-on-launch": {"MapPublicIpOnLaunch"},
			"owner-id": {"OwnerId"},
		}.WithTags(),
	})
}

func createSubnet(tx *cloud.Tx, c *cloud.Change) error {
	tx.Assume(vpcType, c.Text("VpcId"))
	chooseZone(tx, c, len(tx.Having(Subnet, "VpcId", c.Text("VpcId"))))
	if !c.Model.Get("Ipv6Native").IsTrue() {
		drawRange(tx, c)
	}
	return nil
}

func freeAddresses(tx *cloud.Tx, subnet cloud.Row) value.Value {
	if block := blockOf(subnet); block.IsValid() {
		return value.Int(max(ec2rules.Usable(block)-tx.Count(interfaceType, byAddress, store.Prefix(subnet.ID+" ")), 0))
	}
	return value.Int(0)
}

func showSubnet(tx *cloud.Tx, subnet cloud.Row) value.Value {
	return shown(tx, subnet, toolkit.Same("SubnetId", "VpcId", "CidrBlock", "AvailabilityZone", "AvailabilityZoneId"),
		toolkit.Pair("State", "available"), toolkit.Pair("SubnetArn", tx.ARN(subnet)),
		toolkit.Pair("DefaultForAz", strconv.FormatBool(isDefault(subnet))),
		toolkit.Pair("AvailableIpAddressCount", freeAddresses(tx, subnet).Text()),
		toolkit.Pair("MapPublicIpOnLaunch", flag(subnet, "MapPublicIpOnLaunch")),
		toolkit.Pair("AssignIpv6AddressOnCreation", flag(subnet, "AssignIpv6AddressOnCreation")))
}

// flag returns a boolean property's text, false if it is not set.
func flag(row cloud.Row, key string) string { return strconv.FormatBool(row.Model.Get(key).IsTrue()) }
