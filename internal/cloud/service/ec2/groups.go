package ec2

import (
	"cmp"
	"slices"
	"strings"

	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	ec2rules "formwork/internal/rules/ec2"
	"formwork/internal/value"
)

// direction is one side of a security group. Its rules are in the group's own
// property, and in resources of the type with that name.
type direction struct {
	name string // Ingress or Egress
	peer string // Source or Destination
}

func ingress() direction { return direction{"Ingress", "Source"} }
func egress() direction  { return direction{"Egress", "Destination"} }

func (d direction) property() string { return "SecurityGroup" + d.name }
func (d direction) typeName() string { return "AWS::EC2::" + d.property() }

func (d direction) markEdited(n *cloud.Notes) {
	if d == egress() {
		n.EgressEdited = cloud.Edited
	} else {
		n.IngressEdited = cloud.Edited
	}
}

// peers lists the ways to name a rule's other end: the API's list, its field there, and the property.
func (d direction) peers() [][3]string {
	return [][3]string{
		{"IpRanges", "CidrIp", "CidrIp"}, {"Ipv6Ranges", "CidrIpv6", "CidrIpv6"},
		{"PrefixListIds", "PrefixListId", d.peer + "PrefixListId"}, {"UserIdGroupPairs", "GroupId", d.peer + "SecurityGroupId"},
		{"UserIdGroupPairs", "GroupName", d.peer + "SecurityGroupName"},
	}
}

var groupFields = toolkit.Same("GroupName").Rename("Description", "GroupDescription").Same("VpcId")

func (a api) securityGroups() {
	a.Cloud.Register(groupType, cloud.Hooks{
		Prepare: placeGroup,
		Finish: withParts(func(tx *cloud.Tx, id string) []cloud.Row {
			return users(tx, id, ingress().typeName(), egress().typeName())
		}),
		Facts:   facts{ec2rules.IsDefault: tellDefault},
		Locate:  func(tx *cloud.Tx, name string) (*cloud.Tx, string) { return tx, cmp.Or(namedGroup(tx, name).ID, name) },
		Missing: toolkit.Missing("InvalidGroup.NotFound", "The security group '%s' does not exist"),
		Taken: func(other cloud.Row) error {
			return cloud.Refuse("InvalidGroup.Duplicate", "The security group '%s' already exists for VPC '%s'",
				other.Text("GroupName"), other.Text("VpcId")).Because(other.Ref)
		},
	})
	a.create("CreateSecurityGroup", groupType, groupFields, "", showGroup)
	a.Serve("DeleteSecurityGroup", []string{"GroupId", "GroupName"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		group, err := calledGroup(tx, in)
		if err != nil {
			return value.Value{}, err
		}
		return value.Map(toolkit.Pair("Return", "true"), toolkit.Pair("GroupId", group.ID)), tx.Delete(groupType, group.ID)
	})
	a.List(toolkit.Listing{
		Operation: "DescribeSecurityGroups", Type: groupType, Result: "SecurityGroups", Show: showGroup,
		Select: toolkit.Rename("GroupIds", "GroupId").Rename("GroupNames", "GroupName"),
		Filters: toolkit.Filters{
			"group-id": {"GroupId"}, "group-name": {"GroupName"}, "vpc-id": {"VpcId"}, "description": {"Description"},
			"owner-id": {"OwnerId"}, "ip-permission.cidr": {"IpPermissions", "IpRanges", "CidrIp"},
			"ip-permission.from-port": {"IpPermissions", "FromPort"}, "ip-permission.to-port": {"IpPermissions", "ToPort"},
			"ip-permission.protocol": {"IpPermissions", "IpProtocol"},
			"ip-permission.group-id": {"IpPermissions", "UserIdGroupPairs", "GroupId"},
		}.WithTags(),
	})
	for _, d := range []direction{ingress(), egress()} {
		members := []string{"GroupId", "IpPermissions", "IpProtocol", "FromPort", "ToPort", "CidrIp"}
		if d == ingress() {
			members = append(members, "GroupName")
		}
		a.Serve("AuthorizeSecurityGroup"+d.name, members, d.editing(d.authorize))
		a.Serve("RevokeSecurityGroup"+d.name, members, d.editing(d.revoke))
	}
}

// placeGroup puts a group without a VPC in the default one. Ref then gives its name, as before there were VPCs.
func placeGroup(tx *cloud.Tx, c *cloud.Change) error {
	if c.Text("VpcId") != "" {
		return nil
	}
	vpc := defaultVPC(tx)
	if c.Set("VpcId", vpc.ID); !c.Old.Exists() {
		c.Ref, c.Uses = cmp.Or(c.Text("GroupName"), c.Name), append(c.Uses, vpc.ID)
	}
	return nil
}

// namedGroup returns the group with an id, or with a name in the default VPC.
func namedGroup(tx *cloud.Tx, idOrName string) cloud.Row {
	if catalog.TypeOfID(idOrName) == groupType {
		return tx.Get(groupType, idOrName)
	}
	vpc := defaultVPC(tx)
	return cloud.First(slices.DeleteFunc(tx.Having(groupType, "GroupName", idOrName), func(group cloud.Row) bool {
		return group.Text("VpcId") != vpc.ID || !vpc.Exists()
	}))
}

func calledGroup(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
	name := in.Get("GroupId").Or(in.Get("GroupName")).Text()
	if group := namedGroup(tx, name); group.Exists() {
		return group, nil
	}
	return cloud.Row{}, tx.Missing(groupType, name)
}

// groupOf returns the id or the name of a standalone rule's group.
func groupOf(rule cloud.Row) string { return cmp.Or(rule.Text("GroupId"), rule.Text("GroupName")) }

func (d direction) standalone(tx *cloud.Tx, group cloud.Row) []cloud.Row {
	rules := tx.Lookup(d.typeName(), byGroup, group.ID)
	if group.Ref != group.ID {
		rules = append(rules, tx.Lookup(d.typeName(), byGroup, group.Ref)...)
	}
	return rules
}

// inline returns the rules in the group itself. All traffic may leave until some rule says otherwise.
func (d direction) inline(tx *cloud.Tx, group cloud.Row) value.Value {
	rules := group.Model.Get(d.property()).Or(value.List())
	if d == egress() && rules.Len() == 0 && !group.Notes().EgressEdited.IsSet() && d.standalone(tx, group) == nil {
		return value.List(value.Map(toolkit.Pair("IpProtocol", "-1"), toolkit.Pair("CidrIp", "0.0.0.0/0")))
	}
	return rules
}

func (d direction) all(tx *cloud.Tx, group cloud.Row) []value.Value {
	return d.inline(tx, group).Append(toolkit.Each(d.standalone(tx, group), tx.View).Items()...).Items()
}

var protocolNames = map[string]string{"6": "tcp", "17": "udp", "1": "icmp", "all": "-1"}

// ports returns a rule's protocol and ports as EC2 keeps them.
func ports(rule value.Value) value.Value {
	protocol := strings.ToLower(rule.Get("IpProtocol").Text())
	protocol = cmp.Or(protocolNames[protocol], protocol)
	if protocol == "-1" {
		return value.Map(toolkit.Pair("IpProtocol", protocol))
	}
	return value.Map(toolkit.Pair("IpProtocol", protocol), toolkit.Pair("FromPort", rule.Get("FromPort").Text()),
		toolkit.Pair("ToPort", rule.Get("ToPort").Text()))
}

func (d direction) same(a, b value.Value) bool {
	return value.Equal(ports(a), ports(b)) && !slices.ContainsFunc(d.peers(), func(peer [3]string) bool {
		return a.Get(peer[2]).Text() != b.Get(peer[2]).Text()
	})
}

// asked splits a call's permissions into rules of one peer each.
func (d direction) asked(in value.Value) (rules []value.Value) {
	if in.Has("CidrIp") {
		rules = append(rules, ports(in).With("CidrIp", in.Get("CidrIp")))
	}
	for _, permission := range in.Get("IpPermissions").Items() {
		for _, peer := range d.peers() {
			for _, item := range permission.Get(peer[0]).Items() {
				if item.Has(peer[1]) && (peer[1] != "GroupName" || !item.Has("GroupId")) {
					rules = append(rules, ports(permission).With(peer[2], item.Get(peer[1])).With("Description", item.Get("Description")))
				}
			}
		}
	}
	return rules
}

// editing serves a call that applies edit to a group's inline rules, once for each rule that it names.
func (d direction) editing(edit func(tx *cloud.Tx, group cloud.Row, rule value.Value) (value.Value, error)) toolkit.Handler {
	return func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		group, err := calledGroup(tx, in)
		if err == nil && d.asked(in) == nil {
			err = cloud.Refuse("MissingParameter", "The request must contain the parameter ipPermissions")
		}
		if err != nil {
			return value.Value{}, err
		}
		for _, rule := range d.asked(in) {
			rules, err := edit(tx, group, rule)
			if err == nil {
				group, err = tx.Update(group.WithNotes(d.markEdited), group.Model.With(d.property(), rules))
			}
			if err != nil {
				return value.Value{}, err
			}
		}
		return toolkit.One("Return", value.Bool(true)), nil
	}
}

func (d direction) authorize(tx *cloud.Tx, group cloud.Row, rule value.Value) (value.Value, error) {
	if slices.ContainsFunc(d.all(tx, group), func(other value.Value) bool { return d.same(rule, other) }) {
		return value.Value{}, cloud.Refuse("InvalidPermission.Duplicate", "the specified rule %s already exists", rule)
	}
	return d.inline(tx, group).Append(rule), nil
}

func (d direction) revoke(tx *cloud.Tx, group cloud.Row, rule value.Value) (value.Value, error) {
	inline := d.inline(tx, group)
	for _, row := range d.standalone(tx, group) {
		if d.same(rule, row.Model) {
			return inline, tx.Delete(row.Type, row.ID)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(inline.Items()), func(other value.Value) bool { return d.same(rule, other) })
	if len(kept) == inline.Len() {
		return inline, cloud.Refuse("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")
	}
	return value.List(kept...), nil
}

// permissions gathers rules with the same ports, as the API shows them.
func (d direction) permissions(tx *cloud.Tx, group cloud.Row) value.Value {
	var gathered []value.Value
	for _, rule := range d.all(tx, group) {
		i := slices.IndexFunc(gathered, func(permission value.Value) bool { return value.Equal(ports(permission), ports(rule)) })
		if i < 0 {
			i, gathered = len(gathered), append(gathered, ports(rule))
		}
		for _, peer := range d.peers() {
			var item value.Value
			if rule.Has(peer[2]) {
				item = toolkit.One(peer[1], rule.Get(peer[2])).With("Description", rule.Get("Description"))
			}
			gathered[i] = gathered[i].With(peer[0], gathered[i].Get(peer[0]).Append(item))
		}
	}
	return value.List(gathered...)
}

func showGroup(tx *cloud.Tx, group cloud.Row) value.Value {
	arn := tx.Scope.ARN("ec2", "security-group/"+group.ID)
	return shown(tx, group, groupFields.Rename("GroupId", "Id"), toolkit.Pair("SecurityGroupArn", arn)).
		With("IpPermissions", ingress().permissions(tx, group)).With("IpPermissionsEgress", egress().permissions(tx, group))
}
