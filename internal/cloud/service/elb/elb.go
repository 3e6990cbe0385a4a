// Package elb gives the local cloud load balancers, classic and v2, with their
// registered targets. No traffic flows, and a running target counts as healthy.
package elb

import (
	"slices"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/autoscaling"
	"formwork/internal/cloud/service/ec2"
	"formwork/internal/cloud/toolkit"
	rules "formwork/internal/rules/elb"
	"formwork/internal/value"
)

// Register adds both generations to a cloud and returns their APIs.
func Register(c *cloud.Cloud) []*wire.Service {
	c.DefineIndex(byTargetGroup, func(row cloud.Row) []string { return namesAt(row, rules.TargetGroups) })
	api := func(model string) toolkit.API {
		return toolkit.API{
			Cloud: c, Service: toolkit.NewService(model),
			Paging: toolkit.Paging{Size: "PageSize", Token: "Marker", Next: "NextMarker"},
		}
	}
	classic, v2 := api("elb"), api("elbv2")
	registerClassic(classic)
	registerBalancers(v2)
	registerTargetGroups(v2)
	registerListeners(v2)
	registerTags(v2)
	return []*wire.Service{classic.Service, v2.Service}
}

func namesAt(row cloud.Row, paths rules.Paths) (names []string) {
	for _, path := range paths {
		names = append(names, toolkit.Pluck(row.Model, path...)...)
	}
	return names
}

// subnetsOf returns the subnets that a load balancer is in.
func subnetsOf(tx *cloud.Tx, balancer cloud.Row) (subnets []cloud.Row) {
	for _, id := range namesAt(balancer, rules.Subnets) {
		if subnet := tx.Get(ec2.Subnet, id); subnet.Exists() {
			subnets = append(subnets, subnet)
		}
	}
	return subnets
}

// groupMembers returns the instances of the Auto Scaling groups in whose list a name stands.
func groupMembers(tx *cloud.Tx, list, name string) (ids []string) {
	for _, group := range tx.Having(autoscaling.Group, list, name) {
		ids = append(ids, toolkit.Refs(autoscaling.Members(tx, group))...)
	}
	return ids
}

// isDown reports whether a target is an instance that is known not to be running.
func isDown(tx *cloud.Tx, id string) bool {
	instance := tx.Get(ec2.Instance, id)
	return instance.Exists() && ec2.State(instance) != "running" || tx.Gone(ec2.Instance, id)
}

// registering returns a list of targets with some added or removed.
func registering(held, named value.Value, add bool) value.Value {
	kept := slices.DeleteFunc(slices.Clone(held.Items()), func(target value.Value) bool {
		return slices.ContainsFunc(named.Items(), func(other value.Value) bool { return value.Equal(target, other) })
	})
	if add {
		kept = append(kept, named.Items()...)
	}
	return value.List(kept...)
}
