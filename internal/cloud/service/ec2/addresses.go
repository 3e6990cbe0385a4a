package ec2

import (
	"cmp"

	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func (a api) addresses() {
	a.Cloud.Register(addressType, cloud.Hooks{
		Create: followInstance, Update: followInstance, Finish: withParts(addressParts),
		Locate: locateAddress,
		Assume: func(tx *cloud.Tx, row *cloud.Row) {
			row.Model = value.Map(toolkit.Pair("AllocationId", row.ID), toolkit.Pair("PublicIp", tx.Random(publicAddress)))
		},
		Missing: toolkit.Missing("InvalidAllocationID.NotFound", "The allocation ID '%s' does not exist"),
	})
	a.Cloud.Register(addressLinkType, cloud.Hooks{
		Create:  associateAddress,
		Refers:  []cloud.Referral{{Property: "AllocationId", Type: addressType}, {Property: "EIP", Type: addressType}},
		Missing: toolkit.Missing("InvalidAssociationID.NotFound", "The association ID '%s' does not exist"),
	})
	a.create("AllocateAddress", addressType, toolkit.Same("Domain"), "", showAddress)
	a.Serve("ReleaseAddress", []string{"AllocationId"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		id := in.Get("AllocationId").Text()
		return value.Map(), tx.Delete(addressType, cmp.Or(cloud.First(tx.Having(addressType, "AllocationId", id)).ID, id))
	})
	link := toolkit.Same("AllocationId").Rename("PublicIp", "EIP").Same("InstanceId", "NetworkInterfaceId", "PrivateIpAddress")
	a.Serve("AssociateAddress", link.Members("AllowReassociation"), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		if in.Get("AllowReassociation").Text() != "false" {
			address := tx.Assume(addressType, in.Get("AllocationId").Or(in.Get("PublicIp")).Text())
			for _, old := range addressLinks(tx, address) {
				tx.Bury(old)
			}
		}
		made, err := tx.Create(addressLinkType, link.Read(in, value.Map()))
		return value.Map(toolkit.Pair("AssociationId", made.ID)), err
	})
	a.Delete("DisassociateAddress", addressLinkType, "AssociationId")
	a.List(toolkit.Listing{
		Operation: "DescribeAddresses", Type: addressType, Result: "Addresses", Show: showAddress, Unpaged: true,
		Select: toolkit.Rename("AllocationIds", "AllocationId").Rename("PublicIps", "PublicIp"),
		Filters: toolkit.Filters{
			"allocation-id": {"AllocationId"}, "association-id": {"AssociationId"}, "public-ip": {"PublicIp"},
			"instance-id": {"InstanceId"}, "domain": {"Domain"}, "network-interface-id": {"NetworkInterfaceId"},
			"private-ip-address": {"PrivateIpAddress"},
		}.WithTags(),
	})
}

const publicAddress = "54.${octet}.${octet}.${octet}"

// locateAddress finds an Elastic IP by its allocation id or its address.
func locateAddress(tx *cloud.Tx, name string) (*cloud.Tx, string) {
	found := append(tx.Having(addressType, "AllocationId", name), tx.Having(addressType, "PublicIp", name)...)
	return tx, cmp.Or(cloud.First(found).ID, name)
}

func addressLinks(tx *cloud.Tx, address cloud.Row) []cloud.Row {
	id := address.Text("AllocationId")
	if id == "" {
		return nil
	}
	return tx.Lookup(addressLinkType, byAllocation, id)
}

// addressesOn returns the associations of Elastic IPs with a network interface.
func addressesOn(tx *cloud.Tx, interfaceID string) []cloud.Row {
	if interfaceID == "" {
		return nil
	}
	return tx.Lookup(addressLinkType, byInterface, interfaceID)
}

// followInstance keeps an address on the instance that its own InstanceId names.
func followInstance(tx *cloud.Tx, c *cloud.Change) error {
	if !c.Changed("InstanceId") {
		return nil
	}
	for _, link := range addressLinks(tx, c.Row) {
		tx.Bury(link)
	}
	if c.Text("InstanceId") == "" {
		return nil
	}
	tx.Put(c.Row)
	_, err := tx.Create(addressLinkType, toolkit.Same("AllocationId", "InstanceId").Show(c.Model))
	return err
}

// addressParts includes a row for the allocation id alone, by which others know an address.
func addressParts(tx *cloud.Tx, id string) []cloud.Row {
	address := tx.Get(addressType, id)
	return append(addressLinks(tx, address), cloud.Row{Type: addressType, ID: address.Text("AllocationId")})
}

func associateAddress(tx *cloud.Tx, c *cloud.Change) error {
	address := tx.Assume(addressType, cmp.Or(c.Text("AllocationId"), c.Text("EIP")))
	nic := tx.Get(interfaceType, c.Text("NetworkInterfaceId"))
	if !nic.Exists() {
		nic = interfaceAt(tx, c.Text("InstanceId"), "0")
	}
	private := cmp.Or(c.Text("PrivateIpAddress"), nic.Text("PrimaryPrivateIpAddress"))
	for _, displaced := range addressesOn(tx, nic.ID) {
		if displaced.Notes().Private == private {
			tx.Bury(displaced)
		}
	}
	c.Row = c.WithNotes(func(n *cloud.Notes) {
		n.Allocation, n.Public, n.Interface, n.Private = address.Text("AllocationId"), address.Text("PublicIp"), nic.ID, private
	})
	return nil
}

// publicIP returns an interface's Elastic IP, or else the address that it was lent, or "".
func publicIP(tx *cloud.Tx, nic cloud.Row) string {
	return cmp.Or(cloud.First(addressesOn(tx, nic.ID)).Notes().Public, nic.Notes().Public)
}

func showAddress(tx *cloud.Tx, address cloud.Row) value.Value {
	link := cloud.First(addressLinks(tx, address))
	nic := link.Notes().Interface
	return shown(tx, address, toolkit.Same("AllocationId", "PublicIp"), toolkit.Pair("Domain", "vpc"),
		toolkit.Pair("PublicIpv4Pool", "amazon"), toolkit.Pair("NetworkBorderGroup", tx.Scope.Region),
		toolkit.Pair("AssociationId", link.ID), toolkit.Pair("NetworkInterfaceId", nic),
		toolkit.Pair("PrivateIpAddress", link.Notes().Private),
		toolkit.Pair("InstanceId", cmp.Or(link.Text("InstanceId"), cloud.First(users(tx, nic, interfaceLinkType)).Text("InstanceId"))))
}
