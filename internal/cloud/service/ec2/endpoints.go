package ec2

import (
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func (a api) endpoints() {
	a.Cloud.Register(endpointType, cloud.Hooks{
		Create: placeEndpoint, Update: placeEndpoint, Finish: withParts(endpointInterfaces),
		Missing: toolkit.Missing("InvalidVpcEndpointId.NotFound", "The Vpc Endpoint Id '%s' does not exist"),
	})
	a.List(toolkit.Listing{
		Operation: "DescribeVpcEndpoints", Type: endpointType, Result: "VpcEndpoints", Show: showEndpoint,
		Select: toolkit.Rename("VpcEndpointIds", "VpcEndpointId"),
		Filters: toolkit.Filters{
			"vpc-endpoint-id": {"VpcEndpointId"}, "vpc-id": {"VpcId"}, "service-name": {"ServiceName"},
			"vpc-endpoint-type": {"VpcEndpointType"}, "vpc-endpoint-state": {"State"},
		}.WithTags(),
	})
	a.Serve("DescribeVpcEndpointServices", []string{"ServiceNames"}, describeEndpointServices)
}

func endpointInterfaces(tx *cloud.Tx, id string) []cloud.Row {
	return tx.Lookup(interfaceType, byEndpoint, id)
}

// placeEndpoint gives an interface endpoint a network interface in each of its subnets, and in no other.
func placeEndpoint(tx *cloud.Tx, c *cloud.Change) error {
	if c.Text("VpcEndpointType") != "Interface" {
		return nil
	}
	subnets, had := c.Model.Get("SubnetIds").Texts(), map[string]cloud.Row{}
	for _, nic := range endpointInterfaces(tx, c.ID) {
		if had[nic.Text("SubnetId")] = nic; !slices.Contains(subnets, nic.Text("SubnetId")) {
			tx.Bury(nic)
		}
	}
	ids := make([]string, len(subnets))
	for i, subnet := range subnets {
		properties := value.Map(toolkit.Pair("SubnetId", subnet), toolkit.Pair("Description", "VPC Endpoint Interface "+c.ID),
			value.Pair("GroupSet", c.Model.Get("SecurityGroupIds")))
		nic, err := had[subnet], error(nil)
		if nic.Exists() {
			nic, err = tx.Update(nic, properties)
		} else {
			nic, err = tx.Create(interfaceType, properties)
		}
		if err != nil {
			return err
		}
		ids[i] = tx.Put(nic.WithNotes(func(n *cloud.Notes) { n.Endpoint = c.ID })).ID
	}
	c.Model = c.Model.With("NetworkInterfaceIds", value.Strings(ids...))
	return nil
}

func showEndpoint(tx *cloud.Tx, endpoint cloud.Row) value.Value {
	fields := toolkit.Rename("VpcEndpointId", "Id").
		Same("VpcId", "ServiceName", "PolicyDocument", "PrivateDnsEnabled", "RouteTableIds", "SubnetIds", "NetworkInterfaceIds")
	return shown(tx, endpoint, fields, toolkit.Pair("State", "available"), value.Pair("CreationTimestamp", wire.Time(endpoint.Created)),
		value.Pair("VpcEndpointType", endpoint.Model.Get("VpcEndpointType").Or(value.String("Gateway"))),
		value.Pair("Groups", showGroups(tx, cloud.First(endpointInterfaces(tx, endpoint.ID)))),
		value.Pair("DnsEntries", toolkit.Each(endpoint.Model.Get("DnsEntries").Texts(), func(entry string) value.Value {
			zone, name, _ := strings.Cut(entry, ":")
			return value.Map(toolkit.Pair("HostedZoneId", zone), toolkit.Pair("DnsName", name))
		})))
}

// describeEndpointServices knows the account's own services. Any other that is asked for, such as AWS's, is taken to be in every zone.
func describeEndpointServices(tx *cloud.Tx, in value.Value) (value.Value, error) {
	prefix, names := "com.amazonaws.vpce."+tx.Scope.Region+".", in.Get("ServiceNames").Texts()
	if len(names) == 0 {
		for _, service := range tx.List(serviceType) {
			names = append(names, prefix+service.ID)
		}
	}
	var details []value.Value
	for _, name := range names {
		id := strings.TrimPrefix(name, prefix)
		if tx.Gone(serviceType, id) {
			return value.Value{}, cloud.Refuse("InvalidServiceName", "The Vpc Endpoint Service '%s' does not exist", name)
		}
		service := tx.Get(serviceType, id)
		details = append(details, toolkit.Pick(service.Model, "ServiceId", "AcceptanceRequired", "Tags").
			With("ServiceName", value.String(name)).With("AvailabilityZones", value.Strings(serviceZones(tx, service)...)))
	}
	return value.Map(value.Pair("ServiceNames", value.Strings(names...)), value.Pair("ServiceDetails", value.List(details...))), nil
}

// serviceZones returns those of a service's load balancers, or all if they are not known.
func serviceZones(tx *cloud.Tx, service cloud.Row) (zones []string) {
	for _, arn := range slices.Concat(service.Model.Get("NetworkLoadBalancerArns").Texts(), service.Model.Get("GatewayLoadBalancerArns").Texts()) {
		balancer := tx.Get("AWS::ElasticLoadBalancingV2::LoadBalancer", arn).Model
		for _, subnet := range append(toolkit.Pluck(balancer, "Subnets"), toolkit.Pluck(balancer, "SubnetMappings", "SubnetId")...) {
			zones = append(zones, toolkit.Pluck(tx.Get(Subnet, subnet).Model, "AvailabilityZone")...)
		}
	}
	if zones == nil {
		return aws.Zones(tx.Scope.Region)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}
