package ec2

import (
	"cmp"
	"net/netip"
	"sort"
	"strings"

	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	ec2rules "formwork/internal/rules/ec2"
	"formwork/internal/store"
	"formwork/internal/value"
)

func (a api) interfaces() {
	a.Cloud.Register(interfaceType, cloud.Hooks{
		Prepare: prepareInterface,
		Delete: func(tx *cloud.Tx, c *cloud.Change) error {
			for _, link := range addressesOn(tx, c.ID) {
				tx.Bury(link)
			}
			return nil
		},
		Facts: facts{ec2rules.IsPublic: func(tx *cloud.Tx, nic cloud.Row) value.Value { return value.Bool(publicIP(tx, nic) != "") }},
		Assume: func(tx *cloud.Tx, row *cloud.Row) {
			row.Set("PrimaryPrivateIpAddress", tx.Random("10.${octet}.${octet}.${octet}"))
		},
		Missing: toolkit.Missing("InvalidNetworkInterfaceID.NotFound", "The networkInterface ID '%s' does not exist"),
	})
	a.Cloud.Register(interfaceLinkType, cloud.Hooks{
		Missing: toolkit.Missing("InvalidAttachmentID.NotFound", "Interface attachment '%s' does not exist."),
	})
	a.create("CreateNetworkInterface", interfaceType,
		toolkit.Same("SubnetId", "Description").Rename("Groups", "GroupSet").
			Same("PrivateIpAddress", "PrivateIpAddresses", "SecondaryPrivateIpAddressCount"),
		"NetworkInterface", showInterface)
	a.Modify("ModifyNetworkInterfaceAttribute", interfaceType, "NetworkInterfaceId",
		attributeFields("Description").Rename("Groups", "GroupSet").Plus(attributeFields("SourceDestCheck")))
	a.Delete("DeleteNetworkInterface", interfaceType, "NetworkInterfaceId")
	a.Serve("AttachNetworkInterface", []string{"NetworkInterfaceId", "InstanceId", "DeviceIndex"},
		func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			link, err := tx.Create(interfaceLinkType, in.Without("DryRun").With("DeleteOnTermination", value.Bool(false)))
			return value.Map(toolkit.Pair("AttachmentId", link.ID)), err
		})
	a.Serve("DetachNetworkInterface", []string{"AttachmentId", "Force"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		return value.Map(), tx.Delete(interfaceLinkType, in.Get("AttachmentId").Text())
	})
	a.List(toolkit.Listing{
		Operation: "DescribeNetworkInterfaces", Type: interfaceType, Result: "NetworkInterfaces", Show: showInterface,
		Select: toolkit.Rename("NetworkInterfaceIds", "NetworkInterfaceId"),
		Filters: toolkit.Filters{
			"network-interface-id": {"NetworkInterfaceId"}, "subnet-id": {"SubnetId"}, "vpc-id": {"VpcId"}, "status": {"Status"},
			"description": {"Description"}, "availability-zone": {"AvailabilityZone"}, "group-id": {"Groups", "GroupId"},
			"group-name": {"Groups", "GroupName"}, "private-ip-address": {"PrivateIpAddress"},
			"addresses.private-ip-address": {"PrivateIpAddresses", "PrivateIpAddress"},
			"attachment.instance-id":       {"Attachment", "InstanceId"}, "attachment.device-index": {"Attachment", "DeviceIndex"},
			"association.public-ip": {"Association", "PublicIp"}, "tag-key": {"TagSet", "Key"}, "interface-type": {"InterfaceType"},
		},
	})
}

func prepareInterface(tx *cloud.Tx, c *cloud.Change) error {
	if c.Assumed {
		return nil
	}
	subnet := tx.Assume(Subnet, c.Text("SubnetId"))
	c.Set("VpcId", subnet.Text("VpcId"))
	joinGroups(tx, c)
	if !c.Old.Exists() || c.Changed("PrivateIpAddresses", "SecondaryPrivateIpAddressCount") {
		assignAddresses(tx, c, subnet)
	}
	return nil
}

// joinGroups has an interface use its security groups. With none, it gets its VPC's default one.
func joinGroups(tx *cloud.Tx, c *cloud.Change) {
	if own := tx.Get(vpcType, c.Text("VpcId")).Text("DefaultSecurityGroup"); c.Model.Get("GroupSet").Len() == 0 && own != "" {
		c.Model = c.Model.With("GroupSet", value.Strings(own))
	}
	for _, name := range c.Model.Get("GroupSet").Texts() {
		if group := namedGroup(tx, name); group.Exists() {
			c.Uses = append(c.Uses, group.ID)
		} else {
			tx.Assuming("The security group %s is assumed to exist.", name)
		}
	}
}

func privateIPs(nic cloud.Row) []string {
	return append([]string{nic.Text("PrimaryPrivateIpAddress")}, nic.Model.Get("SecondaryPrivateIpAddresses").Texts()...)
}

func assignAddresses(tx *cloud.Tx, c *cloud.Change, subnet cloud.Row) {
	block := blockOf(subnet)
	if !block.IsValid() {
		return // an IPv6-only subnet
	}
	// An empty text asks for any free address.
	wanted := []string{cmp.Or(c.Text("PrivateIpAddress"), c.Old.Text("PrimaryPrivateIpAddress"))}
	for _, item := range c.Model.Get("PrivateIpAddresses").Items() {
		if address := item.Get("PrivateIpAddress").Text(); item.Get("Primary").IsTrue() {
			wanted[0] = address
		} else {
			wanted = append(wanted, address)
		}
	}
	const largestSubnet = 1 << 16
	had := c.Old.Model.Get("SecondaryPrivateIpAddresses")
	for i := range min(c.Model.Get("SecondaryPrivateIpAddressCount").IntOr(0), ec2rules.Usable(block), largestSubnet) {
		wanted = append(wanted, had.Index(i).Text())
	}
	fillAddresses(tx, subnet.ID, block, wanted)
	c.Set("PrimaryPrivateIpAddress", wanted[0])
	c.Model = c.Model.With("SecondaryPrivateIpAddresses", value.Strings(wanted[1:]...))
}

// fillAddresses gives each empty text a free address, or once there is none, one that is taken. AWS
// picks at random; this starts well inside the range, away from the addresses that templates choose.
func fillAddresses(tx *cloud.Tx, subnetID string, block netip.Prefix, wanted []string) {
	size, chosen := max(ec2rules.Usable(block), 1), map[string]bool{}
	for _, address := range wanted {
		chosen[address] = true
	}
	first, tried := size*2/3, 0
	for i := range wanted {
		for wanted[i] == "" {
			from := (first + tried) % size
			skipped := takenFrom(tx, subnetID, block, from)
			if tried >= size {
				skipped = 0
			}
			if tried += skipped; from+skipped == size {
				continue // the search goes on at the start of the range
			}
			if address := ec2rules.UsableAddress(block, from+skipped).String(); !chosen[address] || tried >= size {
				wanted[i] = address
			}
			tried++
		}
	}
}

// takenFrom returns how many of a subnet's usable addresses are taken in a row, from one on.
func takenFrom(tx *cloud.Tx, subnetID string, block netip.Prefix, from int) int {
	key := func(i int) string { return addressKey(subnetID, ec2rules.UsableAddress(block, i)) }
	return sort.Search(ec2rules.Usable(block)-from, func(i int) bool {
		return tx.Count(interfaceType, byAddress, store.Range{From: key(from), To: key(from + i + 1)}) <= i
	})
}

func interfaceAt(tx *cloud.Tx, instanceID, index string) cloud.Row {
	for _, link := range users(tx, instanceID, interfaceLinkType) {
		if link.Text("DeviceIndex") == index {
			return tx.Get(interfaceType, link.Text("NetworkInterfaceId"))
		}
	}
	return cloud.Row{}
}

func privateDNS(tx *cloud.Tx, address string) string {
	if tx.Scope.Region == "us-east-1" {
		return "ip-" + strings.ReplaceAll(address, ".", "-") + ".ec2.internal"
	}
	return "ip-" + strings.ReplaceAll(address, ".", "-") + "." + tx.Scope.Region + ".compute.internal"
}

func showGroups(tx *cloud.Tx, nic cloud.Row) value.Value {
	return toolkit.Each(nic.Model.Get("GroupSet").Texts(), func(name string) value.Value {
		group := namedGroup(tx, name)
		return value.Map(toolkit.Pair("GroupId", group.ID), toolkit.Pair("GroupName", cmp.Or(group.Text("GroupName"), name)))
	})
}

func showInterface(tx *cloud.Tx, nic cloud.Row) value.Value {
	primary := nic.Text("PrimaryPrivateIpAddress")
	fields := toolkit.Rename("NetworkInterfaceId", "Id").Same("SubnetId", "VpcId", "Description").Rename("TagSet", "Tags")
	out := shown(tx, nic, fields, toolkit.Pair("Status", "available"), toolkit.Pair("InterfaceType", "interface"),
		toolkit.Pair("PrivateIpAddress", primary), toolkit.Pair("PrivateDnsName", privateDNS(tx, primary)),
		toolkit.Pair("SourceDestCheck", cmp.Or(nic.Text("SourceDestCheck"), "true")),
		toolkit.Pair("AvailabilityZone", tx.Get(Subnet, nic.Text("SubnetId")).Text("AvailabilityZone"))).
		With("Groups", showGroups(tx, nic)).
		With("PrivateIpAddresses", toolkit.Each(privateIPs(nic), func(address string) value.Value {
			return value.Map(toolkit.Pair("PrivateIpAddress", address)).With("Primary", value.Bool(address == primary))
		}))
	if link := cloud.First(users(tx, nic.ID, interfaceLinkType)); link.Exists() {
		out = out.With("Status", value.String("in-use")).With("Attachment",
			shown(tx, link, toolkit.Same("AttachmentId", "InstanceId", "DeviceIndex", "DeleteOnTermination"),
				toolkit.Pair("Status", "attached")))
	}
	if nic.Notes().Endpoint != "" {
		out = out.Merge(value.Map(toolkit.Pair("Status", "in-use"), toolkit.Pair("InterfaceType", "vpc_endpoint"), toolkit.Pair("RequesterManaged", "true")))
	}
	if public := publicIP(tx, nic); public != "" {
		out = out.With("Association", value.Map(toolkit.Pair("PublicIp", public)))
	}
	return out
}
