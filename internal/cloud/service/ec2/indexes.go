package ec2

import (
	"encoding/hex"
	"net/netip"

	"formwork/internal/cloud"
)

const (
	// byAllocation, byInterface and byEndpoint find rows by their notes of those names.
	byAllocation cloud.Index = "allocation"
	byInterface  cloud.Index = "interface"
	byEndpoint   cloud.Index = "endpoint"
	// byGroup finds a security group's standalone rules by what they call it.
	byGroup cloud.Index = "security group"
	// byDefault has what AWS made itself under the key "true".
	byDefault cloud.Index = "default"
	// byAddress has an interface under the [addressKey] of each of its private addresses.
	byAddress cloud.Index = "private address"
	// byTermination has the key of a terminated instance's time.
	byTermination cloud.Index = "termination"
)

func defineIndexes(c *cloud.Cloud) {
	c.DefineIndex(byAllocation, func(row cloud.Row) []string { return cloud.Keyed(row.Notes().Allocation) })
	c.DefineIndex(byInterface, func(row cloud.Row) []string { return cloud.Keyed(row.Notes().Interface) })
	c.DefineIndex(byEndpoint, func(row cloud.Row) []string { return cloud.Keyed(row.Notes().Endpoint) })
	c.DefineIndex(byGroup, func(rule cloud.Row) []string { return cloud.Keyed(groupOf(rule)) })
	c.DefineIndex(byDefault, func(row cloud.Row) []string {
		if isDefault(row) {
			return []string{string(cloud.True)}
		}
		return nil
	})
	c.DefineIndex(byTermination, func(row cloud.Row) []string { return []string{cloud.TimeKey(row.Modified)} })
	c.DefineIndex(byAddress, func(nic cloud.Row) (keys []string) {
		for _, text := range privateIPs(nic) {
			if address, err := netip.ParseAddr(text); err == nil {
				keys = append(keys, addressKey(nic.Text("SubnetId"), address))
			}
		}
		return keys
	})
}

// addressKey sorts the addresses of a subnet by their numbers.
func addressKey(subnetID string, address netip.Addr) string {
	return subnetID + " " + hex.EncodeToString(address.AsSlice())
}
