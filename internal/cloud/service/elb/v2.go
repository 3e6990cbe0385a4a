package elb

import (
	"cmp"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/ec2"
	"formwork/internal/cloud/toolkit"
	rules "formwork/internal/rules/elb"
	"formwork/internal/value"
)

const (
	balancerType    = "AWS::ElasticLoadBalancingV2::LoadBalancer"
	targetGroupType = "AWS::ElasticLoadBalancingV2::TargetGroup"
	listenerType    = "AWS::ElasticLoadBalancingV2::Listener"
	ruleType        = "AWS::ElasticLoadBalancingV2::ListenerRule"
)

// serve registers the Create, Delete and Describe calls that each v2 type has, named after noun.
func serve(a toolkit.API, noun string, fields toolkit.Fields, listing toolkit.Listing) {
	listing.Operation, listing.Result = "Describe"+noun+"s", noun+"s"
	a.List(listing)
	a.Serve("Create"+noun, fields.Members(), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := tx.Create(listing.Type, fields.Read(in, value.Map()))
		if err != nil {
			return value.Value{}, err
		}
		return toolkit.One(listing.Result, value.List(listing.Show(tx, row))), nil
	})
	a.Serve("Delete"+noun, []string{noun + "Arn"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		return value.Map(), toolkit.DeleteIfThere(tx, listing.Type, in.Get(noun+"Arn").Text())
	})
}

func duplicate(code, noun string) func(cloud.Row) error {
	return func(other cloud.Row) error {
		return cloud.Refuse(code, "A %s with the same name '%s' exists, but with different settings", noun,
			other.Text("Name")).Because(other.Ref)
	}
}

// deleteChildren returns a hook that deletes the resources of a type which belong to the one that goes.
func deleteChildren(typeName, parent string) cloud.Hook {
	return func(tx *cloud.Tx, c *cloud.Change) error {
		for _, child := range tx.Having(typeName, parent, c.ID) {
			if err := tx.Delete(typeName, child.ID); err != nil {
				return err
			}
		}
		return nil
	}
}

// viewBalancer gives an application load balancer that names no security group its VPC's default one.
func viewBalancer(tx *cloud.Tx, balancer cloud.Row) value.Value {
	if balancer.Text("Type") != "application" || balancer.Model.Get("SecurityGroups").Len() > 0 {
		return balancer.Model
	}
	vpc := tx.Get("AWS::EC2::VPC", cloud.First(subnetsOf(tx, balancer)).Text("VpcId"))
	return balancer.Model.With("SecurityGroups",
		value.Strings(cmp.Or(vpc.Text("DefaultSecurityGroup"), catalog.ExampleID("AWS::EC2::SecurityGroup", balancer.Seed))))
}

func registerBalancers(a toolkit.API) {
	a.Cloud.Register(balancerType, cloud.Hooks{
		Delete: deleteChildren(listenerType, "LoadBalancerArn"), View: viewBalancer,
		Missing: toolkit.Missing("LoadBalancerNotFound", "Load balancers '[%s]' not found"),
		Taken:   duplicate("DuplicateLoadBalancerName", "load balancer"),
	})
	fields := toolkit.Same("Name", "Type", "Scheme", "Subnets", "SubnetMappings", "SecurityGroups", "IpAddressType", "Tags")
	serve(a, "LoadBalancer", fields, toolkit.Listing{
		Type: balancerType, Select: toolkit.Rename("LoadBalancerArns", "LoadBalancerArn").Rename("Names", "LoadBalancerName"),
		Show: func(tx *cloud.Tx, balancer cloud.Row) value.Value {
			fields := toolkit.Same("LoadBalancerArn", "LoadBalancerName", "DNSName", "CanonicalHostedZoneID", "Scheme", "Type",
				"IpAddressType", "SecurityGroups")
			subnets := subnetsOf(tx, balancer)
			return fields.Show(viewBalancer(tx, balancer)).With("VpcId", cloud.First(subnets).Model.Get("VpcId")).
				With("State", value.Map(toolkit.Pair("Code", "active"))).With("CreatedTime", wire.Time(balancer.Created)).
				With("AvailabilityZones", toolkit.Each(subnets, func(subnet cloud.Row) value.Value {
					return value.Map(toolkit.Pair("ZoneName", subnet.Text("AvailabilityZone")), toolkit.Pair("SubnetId", subnet.ID))
				}))
		},
	})
	a.Serve("DescribeLoadBalancerAttributes", []string{"LoadBalancerArn"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		balancer, err := tx.Find(balancerType, in.Get("LoadBalancerArn").Text())
		return toolkit.One("Attributes", balancer.Model.Get("LoadBalancerAttributes").Or(value.List())), err
	})
	a.Serve("ModifyLoadBalancerAttributes", []string{"LoadBalancerArn", "Attributes"},
		func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			balancer, err := toolkit.Edit(tx, balancerType, in.Get("LoadBalancerArn").Text(), func(model value.Value) value.Value {
				kept := slices.DeleteFunc(slices.Clone(model.Get("LoadBalancerAttributes").Items()), func(attribute value.Value) bool {
					return slices.Contains(toolkit.Pluck(in, "Attributes", "Key"), attribute.Get("Key").Text())
				})
				return model.With("LoadBalancerAttributes", value.List(append(kept, in.Get("Attributes").Items()...)...))
			})
			return toolkit.One("Attributes", balancer.Model.Get("LoadBalancerAttributes")), err
		})
}

func registerTags(a toolkit.API) {
	apply := func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		var described []value.Value
		for _, arn := range in.Get("ResourceArns").Texts() {
			row, err := tx.Find(typeOfARN(arn), arn)
			if err != nil {
				return value.Value{}, err
			}
			tags := toolkit.ApplyTags(tx, row, in.Get("Tags"), in.Get("TagKeys").Texts())
			described = append(described, value.Map(toolkit.Pair("ResourceArn", arn), value.Pair("Tags", tags)))
		}
		return toolkit.One("TagDescriptions", value.List(described...)), nil
	}
	a.Serve("DescribeTags", []string{"ResourceArns"}, apply)
	a.Serve("AddTags", []string{"ResourceArns", "Tags"}, apply)
	a.Serve("RemoveTags", []string{"ResourceArns", "TagKeys"}, apply)
}

func typeOfARN(text string) string {
	arn, _ := aws.ParseARN(text)
	kind, _, _ := strings.Cut(arn.Resource, "/")
	return cmp.Or(map[string]string{"targetgroup": targetGroupType, "listener": listenerType, "listener-rule": ruleType}[kind], balancerType)
}

func registerTargetGroups(a toolkit.API) {
	a.Cloud.Register(targetGroupType, cloud.Hooks{
		View:    viewTargetGroup,
		Missing: toolkit.Missing("TargetGroupNotFound", "Target groups '%s' not found"),
		Taken:   duplicate("DuplicateTargetGroupName", "target group"),
	})
	health := toolkit.Same("HealthCheckEnabled", "HealthCheckProtocol", "HealthCheckPort", "HealthCheckPath",
		"HealthCheckIntervalSeconds", "HealthCheckTimeoutSeconds", "HealthyThresholdCount", "UnhealthyThresholdCount", "Matcher")
	serve(a, "TargetGroup", health.Same("Name", "Protocol", "ProtocolVersion", "Port", "VpcId", "TargetType", "Tags"), toolkit.Listing{
		Type: targetGroupType, Show: viewTargetGroup,
		Select: toolkit.Rename("TargetGroupArns", "TargetGroupArn").Rename("Names", "TargetGroupName"),
		Narrow: toolkit.Rename("LoadBalancerArn", "LoadBalancerArns"),
	})
	a.Serve("ModifyTargetGroup", health.Members("TargetGroupArn"), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		group, err := toolkit.Edit(tx, targetGroupType, in.Get("TargetGroupArn").Text(), func(model value.Value) value.Value {
			return health.Read(in, model)
		})
		return toolkit.One("TargetGroups", value.List(viewTargetGroup(tx, group))), err
	})
	a.Serve("RegisterTargets", []string{"TargetGroupArn", "Targets"}, registerTargets(true))
	a.Serve("DeregisterTargets", []string{"TargetGroupArn", "Targets"}, registerTargets(false))
	a.Serve("DescribeTargetHealth", []string{"TargetGroupArn", "Targets"}, targetHealth)
}

const byTargetGroup cloud.Index = "target group"

// forwarders returns the listeners and rules that send to a target group.
func forwarders(tx *cloud.Tx, arn string) []cloud.Row {
	return append(tx.Lookup(listenerType, byTargetGroup, arn), tx.Lookup(ruleType, byTargetGroup, arn)...)
}

func viewTargetGroup(tx *cloud.Tx, group cloud.Row) value.Value {
	var arns []string
	for _, row := range forwarders(tx, group.ID) {
		if arn := tx.Get(listenerType, row.Text("ListenerArn")).Text("LoadBalancerArn"); arn != "" && !slices.Contains(arns, arn) {
			arns = append(arns, arn)
		}
	}
	return group.Model.With("LoadBalancerArns", value.Strings(arns...))
}

func registerTargets(add bool) toolkit.Handler {
	return func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		for _, id := range toolkit.Pluck(in, "Targets", "Id") {
			if add && isDown(tx, id) {
				return value.Value{}, cloud.Refuse("InvalidTarget", "The following targets are not in a running state and cannot be registered: '%s'", id)
			}
		}
		_, err := toolkit.Edit(tx, targetGroupType, in.Get("TargetGroupArn").Text(), func(model value.Value) value.Value {
			// A target is the same with the group's own port as without one.
			named := in.Get("Targets")
			held := registering(registering(model.Get("Targets"), withPorts(named, model), false),
				named.MapChildren(func(target value.Value) value.Value {
					if value.Equal(target.Get("Port"), model.Get("Port")) {
						return target.Without("Port")
					}
					return target
				}), false)
			return model.With("Targets", registering(held, named, add))
		})
		return value.Map(), err
	}
}

func withPorts(targets, group value.Value) value.Value {
	return targets.MapChildren(func(target value.Value) value.Value {
		return target.With("Port", target.Get("Port").Or(group.Get("Port")))
	})
}

func targetHealth(tx *cloud.Tx, in value.Value) (value.Value, error) {
	group, err := tx.Find(targetGroupType, in.Get("TargetGroupArn").Text())
	all := group.Model.Get("Targets").Append(toolkit.Wrap("Id", groupMembers(tx, "TargetGroupARNs", group.ID)).Items()...)
	registered := withPorts(all, group.Model).MapChildren(func(target value.Value) value.Value {
		if tx.Gone(ec2.Instance, target.Get("Id").Text()) {
			return value.Value{}
		}
		return target
	})
	return toolkit.One("TargetHealthDescriptions", withPorts(in.Get("Targets"),
		group.Model).Or(registered).MapChildren(func(target value.Value) value.Value {
		health := value.Map(toolkit.Pair("State", "unused"))
		switch {
		case !isAmong(target, registered):
			health = health.With("Reason", value.String("Target.NotRegistered"))
		case forwarders(tx, group.ID) == nil:
			health = health.With("Reason", value.String("Target.NotInUse"))
		case isDown(tx, target.Get("Id").Text()):
			health = health.With("Reason", value.String("Target.InvalidState"))
		default:
			health = value.Map(toolkit.Pair("State", "healthy"))
		}
		return toolkit.One("Target", target).With("TargetHealth", health)
	})), err
}

func registerListeners(a toolkit.API) {
	a.Cloud.Register(listenerType, cloud.Hooks{
		Create: assumeTargetGroups, Update: assumeTargetGroups, Delete: deleteChildren(ruleType, "ListenerArn"),
		Refers:  []cloud.Referral{{Property: "LoadBalancerArn", Type: balancerType}},
		Missing: toolkit.Missing("ListenerNotFound", "Listener '%s' not found"),
	})
	a.Cloud.Register(ruleType, cloud.Hooks{
		Create: assumeTargetGroups, Update: assumeTargetGroups,
		Refers:  []cloud.Referral{{Property: "ListenerArn", Type: listenerType}},
		Missing: toolkit.Missing("RuleNotFound", "Rule '%s' not found"),
	})
	model := func(_ *cloud.Tx, row cloud.Row) value.Value { return row.Model }
	fields := toolkit.Same("LoadBalancerArn", "Protocol", "Port", "SslPolicy", "Certificates", "DefaultActions")
	serve(a, "Listener", fields, toolkit.Listing{
		Type: listenerType, Select: toolkit.Rename("ListenerArns", "ListenerArn"), Narrow: toolkit.Same("LoadBalancerArn"), Show: model,
	})
	serve(a, "Rule", toolkit.Same("ListenerArn", "Priority", "Conditions", "Actions"), toolkit.Listing{
		Type: ruleType, Select: toolkit.Rename("RuleArns", "RuleArn"), Narrow: toolkit.Same("ListenerArn"), Show: model,
	})
}

func assumeTargetGroups(tx *cloud.Tx, c *cloud.Change) error {
	for _, arn := range namesAt(c.Row, rules.TargetGroups) {
		tx.Assume(targetGroupType, arn)
	}
	return nil
}
