package elb

import (
	"cmp"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/ec2"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const classicType = "AWS::ElasticLoadBalancing::LoadBalancer"

func registerClassic(a toolkit.API) {
	a.Cloud.Register(classicType, cloud.Hooks{
		Refers:  []cloud.Referral{{Property: "Instances", Type: ec2.Instance}},
		Missing: toolkit.Missing("LoadBalancerNotFound", "There is no ACTIVE Load Balancer named '%s'"),
		Taken: func(other cloud.Row) error {
			return cloud.Refuse("DuplicateLoadBalancerName", "Load Balancer named %s already exists", other.ID).Because(other.Ref)
		},
	})
	fields := toolkit.Same("LoadBalancerName", "Listeners", "AvailabilityZones", "Subnets", "SecurityGroups", "Scheme", "Tags")
	a.Serve("CreateLoadBalancer", fields.Members(), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		balancer, err := tx.Create(classicType, fields.Read(in, value.Map()))
		return value.Map(toolkit.Pair("DNSName", balancer.Text("DNSName"))), err
	})
	a.Serve("DeleteLoadBalancer", []string{"LoadBalancerName"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		return value.Map(), toolkit.DeleteIfThere(tx, classicType, in.Get("LoadBalancerName").Text())
	})
	a.Serve("ConfigureHealthCheck", []string{"LoadBalancerName", "HealthCheck"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		_, err := toolkit.Edit(tx, classicType, in.Get("LoadBalancerName").Text(), func(model value.Value) value.Value {
			return model.Merge(in)
		})
		return in, err
	})
	a.Serve("RegisterInstancesWithLoadBalancer", []string{"LoadBalancerName", "Instances"}, registerInstances(true))
	a.Serve("DeregisterInstancesFromLoadBalancer", []string{"LoadBalancerName", "Instances"}, registerInstances(false))
	a.Serve("DescribeInstanceHealth", []string{"LoadBalancerName", "Instances"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		balancer, err := tx.Find(classicType, in.Get("LoadBalancerName").Text())
		registered := instancesOf(tx, balancer)
		return toolkit.One("InstanceStates", toolkit.Each(in.Get("Instances").Or(registered).Items(), func(instance value.Value) value.Value {
			state := "InService"
			if isDown(tx, instance.Get("InstanceId").Text()) || !isAmong(instance, registered) {
				state = "OutOfService"
			}
			return instance.With("State", value.String(state))
		})), err
	})
	a.List(toolkit.Listing{
		Operation: "DescribeLoadBalancers", Type: classicType, Result: "LoadBalancerDescriptions",
		Select: toolkit.Rename("LoadBalancerNames", "LoadBalancerName"), Show: showClassic,
	})
}

func isAmong(target, targets value.Value) bool {
	return registering(targets, value.List(target), false).Len() < targets.Len()
}

func registerInstances(add bool) toolkit.Handler {
	return func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		balancer, err := toolkit.Edit(tx, classicType, in.Get("LoadBalancerName").Text(), func(model value.Value) value.Value {
			return model.With("Instances", registering(model.Get("Instances"),
				value.Strings(toolkit.Pluck(in, "Instances", "InstanceId")...), add))
		})
		return toolkit.One("Instances", instancesOf(tx, balancer)), err
	}
}

func instancesOf(tx *cloud.Tx, balancer cloud.Row) value.Value {
	return toolkit.Wrap("InstanceId", append(balancer.Model.Get("Instances").Texts(), groupMembers(tx, "LoadBalancerNames", balancer.ID)...))
}

func showClassic(tx *cloud.Tx, balancer cloud.Row) value.Value {
	fields := toolkit.Same("LoadBalancerName", "DNSName", "CanonicalHostedZoneName", "CanonicalHostedZoneNameID", "AvailabilityZones",
		"Subnets", "SecurityGroups", "SourceSecurityGroup", "HealthCheck")
	out := fields.Show(balancer.Model)
	subnets := subnetsOf(tx, balancer)
	if subnets != nil {
		out = out.With("AvailabilityZones", toolkit.Each(subnets, func(subnet cloud.Row) value.Value {
			return subnet.Model.Get("AvailabilityZone")
		}))
	}
	return out.Merge(value.Map(toolkit.Pair("Scheme", cmp.Or(balancer.Text("Scheme"), "internet-facing")),
		toolkit.Pair("VPCId", cloud.First(subnets).Text("VpcId")))).
		With("CreatedTime", wire.Time(balancer.Created)).With("Instances", instancesOf(tx, balancer)).
		With("ListenerDescriptions", balancer.Model.Get("Listeners").MapChildren(func(listener value.Value) value.Value {
			return toolkit.One("Listener", listener).With("PolicyNames", listener.Get("PolicyNames"))
		}))
}
