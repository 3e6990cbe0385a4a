// Package ec2 gives the local cloud EC2's networks, instances and volumes.
//
// Every attachment is a row of CloudFormation's type for it, whoever made it: a
// stack, an API call or an instance's launch. So each has one set of rules, and
// "what holds this?" is one question to the table.
package ec2

import (
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/rule"
	"formwork/internal/value"
)

// The types that other services use.
const (
	Instance = "AWS::EC2::Instance"
	Subnet   = "AWS::EC2::Subnet"
)

const (
	vpcType            = "AWS::EC2::VPC"
	cidrBlockType      = "AWS::EC2::VPCCidrBlock"
	gatewayType        = "AWS::EC2::InternetGateway"
	gatewayLinkType    = "AWS::EC2::VPCGatewayAttachment"
	natType            = "AWS::EC2::NatGateway"
	endpointType       = "AWS::EC2::VPCEndpoint"
	serviceType        = "AWS::EC2::VPCEndpointService"
	routeTableType     = "AWS::EC2::RouteTable"
	routeType          = "AWS::EC2::Route"
	routeTableLinkType = "AWS::EC2::SubnetRouteTableAssociation"
	aclType            = "AWS::EC2::NetworkAcl"
	aclEntryType       = "AWS::EC2::NetworkAclEntry"
	aclLinkType        = "AWS::EC2::SubnetNetworkAclAssociation"
	dhcpType           = "AWS::EC2::DHCPOptions"
	prefixListType     = "AWS::EC2::PrefixList"
	groupType          = "AWS::EC2::SecurityGroup"
	interfaceType      = "AWS::EC2::NetworkInterface"
	interfaceLinkType  = "AWS::EC2::NetworkInterfaceAttachment"
	addressType        = "AWS::EC2::EIP"
	addressLinkType    = "AWS::EC2::EIPAssociation"
	volumeType         = "AWS::EC2::Volume"
	volumeLinkType     = "AWS::EC2::VolumeAttachment"
	templateType       = "AWS::EC2::LaunchTemplate"
	keyPairType        = "AWS::EC2::KeyPair"

	// CloudFormation has no types for these.
	snapshotKind   = "AWS::EC2::Snapshot"
	imageKind      = "AWS::EC2::Image"
	terminatedKind = "AWS::EC2::TerminatedInstance"
)

// Register adds EC2's hooks to a cloud and returns its API. Terminated hears of
// each instance as it goes, in the same transaction.
func Register(c *cloud.Cloud, terminated func(tx *cloud.Tx, instance cloud.Row) error) *wire.Service {
	defineIndexes(c)
	a := api{toolkit.API{
		Cloud: c, Service: toolkit.NewService("ec2"), DryRun: true,
		Paging: toolkit.Paging{Size: "MaxResults", Token: "NextToken", Next: "NextToken"},
	}}
	a.account()
	a.vpcs()
	a.subnets()
	a.gateways()
	a.routes()
	a.securityGroups()
	a.interfaces()
	a.endpoints()
	a.transitGateways()
	a.images()
	a.addresses()
	a.volumes()
	a.launchTemplates()
	a.keyPairs()
	a.instances(terminated)
	a.instanceCalls()
	a.tags()
	return a.Service
}

type api struct{ toolkit.API }

// withoutDryRun is for the few calls that lack the member.
func (a api) withoutDryRun() api {
	a.DryRun = false
	return a
}

type showFunc func(tx *cloud.Tx, row cloud.Row) value.Value

// create registers a call that makes a resource, with the tags meant for it. The
// answer holds it under result, or is the resource itself if result is "".
func (a api) create(operation, typeName string, fields toolkit.Fields, result string, show showFunc) {
	a.Serve(operation, fields.Members("TagSpecifications"), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		if err := checkTagged(in, typeName); err != nil {
			return value.Value{}, err
		}
		row, err := toolkit.CreateOnce(tx, typeName, in.Get("ClientToken").Text(), func() (cloud.Row, error) {
			return tx.Create(typeName, fields.Read(in, toolkit.One("Tags", tagsFor(in, typeName))))
		})
		if err != nil {
			return value.Value{}, err
		}
		if result == "" {
			return show(tx, row), nil
		}
		return toolkit.One(result, show(tx, row)), nil
	})
}

// isDefault reports whether AWS made a row itself: a default VPC or subnet, or a
// VPC's own security group, network ACL or main route table.
func isDefault(row cloud.Row) bool { return row.Notes().Default.IsSet() }

// facts are what the rules may ask about the rows of a type.
type facts = map[rule.Fact]func(tx *cloud.Tx, row cloud.Row) value.Value

func tellDefault(_ *cloud.Tx, row cloud.Row) value.Value { return value.Bool(isDefault(row)) }

// madeUp returns the fact [ec2rules.MadeUp] for a property that may be.
func madeUp(property string, isMadeUp bool) value.Value {
	if isMadeUp {
		return value.String(property)
	}
	return value.Value{}
}

func markDefault(n *cloud.Notes) { n.Default = cloud.True }

// shown returns a row's fields with its tags and owner, and some more members.
func shown(tx *cloud.Tx, row cloud.Row, fields toolkit.Fields, more ...value.Entry) value.Value {
	return fields.Show(row.Model).With("Tags", row.Model.Get("Tags")).Merge(value.Map(more...)).
		With("OwnerId", value.String(tx.Scope.Account))
}

// attributeFields returns the members of a call that modifies attributes. Each holds its property under Value.
func attributeFields(names ...string) toolkit.Fields {
	fields := make(toolkit.Fields, len(names))
	for i, name := range names {
		fields[i] = toolkit.Field{Member: toolkit.Path{name, "Value"}, Property: toolkit.Path{name}}
	}
	return fields
}

// users returns the rows of some types that refer to an id.
func users(tx *cloud.Tx, id string, typeNames ...string) (found []cloud.Row) {
	for _, typeName := range typeNames {
		found = append(found, tx.Using(typeName, id)...)
	}
	return found
}

// withParts returns a Finish hook for a deletion that takes the rows which belong to it along.
func withParts(parts func(tx *cloud.Tx, id string) []cloud.Row) cloud.Hook {
	return func(tx *cloud.Tx, c *cloud.Change) error {
		if c.IsDelete() {
			for _, part := range parts(tx, c.ID) {
				tx.Bury(part)
			}
		}
		return nil
	}
}
