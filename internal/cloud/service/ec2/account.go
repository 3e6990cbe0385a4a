package ec2

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// account registers what every account has: zones, a default VPC and AWS's prefix lists.
func (a api) account() {
	a.Cloud.Seed(seedDefaultVPC, vpcType, Subnet, groupType, gatewayType, gatewayLinkType, routeTableType, routeType, aclType)
	a.Cloud.Seed(seedPrefixLists, prefixListType)
	a.Cloud.Register(prefixListType, cloud.Hooks{
		Missing: toolkit.Missing("InvalidPrefixListID.NotFound", "The prefix list ID '%s' does not exist"),
	})
	a.List(toolkit.Listing{
		Operation: "DescribeAvailabilityZones", Result: "AvailabilityZones", Unpaged: true,
		Select:  toolkit.Rename("ZoneNames", "ZoneName").Rename("ZoneIds", "ZoneId"),
		Missing: toolkit.Missing("InvalidParameterValue", "Invalid availability zone: [%s]"),
		Filters: toolkit.Filters{
			"zone-name": {"ZoneName"}, "zone-id": {"ZoneId"}, "zone-type": {"ZoneType"}, "state": {"State"},
			"region-name": {"RegionName"}, "opt-in-status": {"OptInStatus"},
		},
		Rows: func(tx *cloud.Tx) (rows []cloud.Row) {
			for _, zone := range aws.Zones(tx.Scope.Region) {
				rows = append(rows, cloud.Row{ID: zone})
			}
			return rows
		},
		Show: func(tx *cloud.Tx, zone cloud.Row) value.Value {
			region := tx.Scope.Region
			return value.Map(toolkit.Pair("ZoneName", zone.ID), toolkit.Pair("ZoneId", zoneID(region, zone.ID)),
				toolkit.Pair("ZoneType", "availability-zone"), toolkit.Pair("State", "available"), toolkit.Pair("RegionName", region),
				toolkit.Pair("NetworkBorderGroup", region), toolkit.Pair("OptInStatus", "opt-in-not-required"))
		},
	})
	a.List(toolkit.Listing{
		Operation: "DescribeManagedPrefixLists", Type: prefixListType, Result: "PrefixLists",
		Select: toolkit.Rename("PrefixListIds", "PrefixListId"),
		Filters: toolkit.Filters{
			"prefix-list-id": {"PrefixListId"}, "prefix-list-name": {"PrefixListName"}, "owner-id": {"OwnerId"},
		}.WithTags(),
		Show: func(_ *cloud.Tx, row cloud.Row) value.Value {
			fields := toolkit.Same("PrefixListId", "PrefixListName", "AddressFamily", "MaxEntries", "OwnerId", "Version").
				Rename("PrefixListArn", "Arn").Same("Tags")
			return fields.Show(row.Model).With("State", value.String("create-complete"))
		},
	})
}

// zoneID turns us-east-1a into use1-az1. AWS shuffles the numbers for each account.
func zoneID(region, zone string) string {
	return fmt.Sprintf("%s-az%d", compassPoints.Replace(region), max(slices.Index(aws.Zones(region), zone), 0)+1)
}

var compassPoints = strings.NewReplacer("north", "n", "south", "s", "east", "e", "west", "w", "central", "c", "gov", "g", "-", "")

// chooseZone gives a model both its zone's name and id. If it has neither, turn picks one.
func chooseZone(tx *cloud.Tx, c *cloud.Change, turn int) {
	region, zones := tx.Scope.Region, aws.Zones(tx.Scope.Region)
	if i := slices.IndexFunc(zones, func(zone string) bool { return zoneID(region, zone) == c.Text("AvailabilityZoneId") }); i >= 0 {
		turn = i
	}
	if c.Text("AvailabilityZone") == "" {
		c.Set("AvailabilityZone", zones[turn%len(zones)])
	}
	if c.Text("AvailabilityZoneId") == "" {
		c.Set("AvailabilityZoneId", zoneID(region, c.Text("AvailabilityZone")))
	}
}

func seedDefaultVPC(tx *cloud.Tx) error {
	var failure error
	create := func(typeName string, properties ...value.Entry) cloud.Row {
		row, err := tx.Create(typeName, value.Map(properties...))
		failure = errors.Join(failure, err)
		return row
	}
	vpc := create(vpcType, toolkit.Pair("CidrBlock", "172.31.0.0/16"), toolkit.Pair("EnableDnsHostnames", "true"))
	tx.Put(vpc.WithNotes(markDefault))
	for i, zone := range aws.Zones(tx.Scope.Region) {
		subnet := create(Subnet, toolkit.Pair("VpcId", vpc.ID), toolkit.Pair("AvailabilityZone", zone),
			toolkit.Pair("MapPublicIpOnLaunch", "true"), toolkit.Pair("CidrBlock", fmt.Sprintf("172.31.%d.0/20", 16*i)))
		tx.Put(subnet.WithNotes(markDefault))
	}
	gateway := create(gatewayType)
	create(gatewayLinkType, toolkit.Pair("VpcId", vpc.ID), toolkit.Pair("InternetGatewayId", gateway.ID))
	create(routeType, toolkit.Pair("RouteTableId", cloud.First(tx.Having(routeTableType, "VpcId", vpc.ID)).ID),
		toolkit.Pair("DestinationCidrBlock", "0.0.0.0/0"), toolkit.Pair("GatewayId", gateway.ID))
	return failure
}

// defaultVPC returns the zero Row if it has been deleted.
func defaultVPC(tx *cloud.Tx) cloud.Row { return tx.Oldest(vpcType, byDefault, string(cloud.True)) }

// defaultSubnet returns the default VPC's subnet in a zone, or with "" its first. If there is none, one is assumed.
func defaultSubnet(tx *cloud.Tx, zone string) cloud.Row {
	found := slices.DeleteFunc(tx.Lookup(Subnet, byDefault, string(cloud.True)), func(row cloud.Row) bool {
		return zone != "" && row.Text("AvailabilityZone") != zone
	})
	if len(found) == 0 {
		return tx.Assume(Subnet, tx.Random("subnet-${hex:17}"))
	}
	return found[0]
}

func seedPrefixLists(tx *cloud.Tx) error {
	region := tx.Scope.Region
	for _, name := range []string{"global.cloudfront.origin-facing", region + ".s3", region + ".dynamodb"} {
		id := tx.Random("pl-${hex:8}")
		tx.Put(cloud.Row{Type: prefixListType, ID: id, Model: value.Map(
			toolkit.Pair("PrefixListId", id), toolkit.Pair("PrefixListName", "com.amazonaws."+name),
			toolkit.Pair("AddressFamily", "IPv4"), toolkit.Pair("OwnerId", "AWS"),
			toolkit.Pair("Arn", "arn:"+tx.Scope.Partition()+":ec2:"+region+":aws:prefix-list/"+id))})
	}
	return nil
}
