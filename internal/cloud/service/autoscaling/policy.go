package autoscaling

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/provider"
	"formwork/internal/rule"
	"formwork/internal/value"
)

// This file is CloudFormation's UpdatePolicy.

// launchSettings are the properties whose change calls for new instances.
var launchSettings = []string{"LaunchConfigurationName", "LaunchTemplate", "MixedInstancesPolicy", "VPCZoneIdentifier"}

// outdated visits the instances that a group would not launch as they are, leaving out so
// many of its oldest. One that cannot launch keeps what it has.
func outdated(tx *cloud.Tx, group cloud.Row, leaving int) iter.Seq[cloud.Row] {
	current, canLaunch := sourceOf(tx, group)
	property, names := places(group)
	return func(yield func(cloud.Row) bool) {
		for instance := range eachMember(tx, group) {
			isCurrent := value.Equal(instance.Notes().Source, current.name) && (property != "SubnetId" || slices.Contains(names, instance.Text(property)))
			if leaving--; !canLaunch || leaving < 0 && !isCurrent && !yield(instance) {
				return
			}
		}
	}
}

// outdatesInstances reports whether an update leaves any to be rolled, once the group has its new size.
func outdatesInstances(tx *cloud.Tx, c *cloud.Change) value.Value {
	if toolkit.Pick(c.Model, launchSettings...).Contains(rule.IsOpaque) {
		return value.Unknown("what the group launches is not known")
	}
	return value.Bool(take(outdated(tx, c.Row, count(tx, c.ID)-capacityAfter(c)), 1) != nil)
}

// willReplace reports whether an update makes a whole new group beside the old one.
func willReplace(_ *cloud.Tx, c *cloud.Change) bool {
	return c.Request.UpdatePolicy.Get("AutoScalingReplacingUpdate", "WillReplace").IsTrue() && c.Changed(launchSettings...)
}

// resize takes a group some way to its desired capacity. No time passes until it is there, and reports so.
func resize(tx *cloud.Tx, c *cloud.Change) (isThere bool, err error) {
	launched, err := scale(tx, c.Row)
	if c.Machines, c.Takes = slices.Concat(c.Machines, launched), 0; err != nil || !isScaled(tx, c.Row) {
		return false, err
	}
	c.Takes = tx.Type(Group).Takes
	return true, nil
}

func createGroup(tx *cloud.Tx, c *cloud.Change) error {
	isThere, err := resize(tx, c)
	// The engine waits for the signals of a first creation; a replacement's are the group's own affair.
	if policy := c.Request.CreationPolicy; isThere && c.Request.Action == provider.Update && policy.Has("ResourceSignal") {
		c.Await = signals(policy.Get("ResourceSignal", "Count").IntOr(1), policy.Get("AutoScalingCreationPolicy"),
			policy.Get("ResourceSignal", "Timeout"))
	}
	return err
}

func signals(count int, policy, timeout value.Value) *provider.Signals {
	wait, valid := provider.ParseDuration(timeout.Text())
	if !valid {
		wait = 5 * time.Minute
	}
	return &provider.Signals{Count: count, Needed: (count*policy.Get("MinSuccessfulInstancesPercent").IntOr(100) + 50) / 100,
		Timeout: wait}
}

// rolling is an AutoScalingRollingUpdate. An instance refresh counts as one with a single batch.
type rolling struct{ value.Value }

func rollingPolicy(c *cloud.Change) rolling {
	policy := c.Request.UpdatePolicy
	if policy.Has("AutoScalingInstanceRefresh") {
		return rolling{toolkit.One("MaxBatchSize", c.Model.Get("MaxSize"))}
	}
	return rolling{policy.Get("AutoScalingRollingUpdate")}
}

func (r rolling) batchSize() int { return max(r.Get("MaxBatchSize").IntOr(1), 1) }
func (r rolling) inService() int { return r.Get("MinInstancesInService").IntOr(0) }

// wait has a step wait for the instances that it launched, as the policy says.
func (r rolling) wait(c *cloud.Change) {
	if r.Get("WaitOnResourceSignals").IsTrue() && len(c.Machines) > 0 {
		c.Await = signals(len(c.Machines), r.Value, r.Get("PauseTime"))
		c.Messages = append(c.Messages, fmt.Sprintf("New instance(s) added to autoscaling group - Waiting on %d resource signal(s) with a timeout of %s.",
			len(c.Machines), r.Get("PauseTime").Or(value.String("PT5M")).Text()))
	}
}

func updateGroup(tx *cloud.Tx, c *cloud.Change) error {
	isThere, err := resize(tx, c)
	policy := rollingPolicy(c)
	if err != nil || policy.IsAbsent() {
		return err
	}
	if isThere {
		policy.wait(c)
	}
	if old := slices.Collect(outdated(tx, c.Row, count(tx, c.ID)-size(c.Row, "DesiredCapacity"))); old != nil {
		c.Messages = append(c.Messages, fmt.Sprintf("Rolling update initiated. Terminating %d obsolete instance(s) in batches of %d, "+
			"while keeping at least %d instance(s) in service.", len(old), policy.batchSize(), policy.inService()))
	}
	return nil
}

// finishGroup goes on with a deletion or a change of size, or rolls the next batch of an update. What is
// left to do follows from the instances alone, so a rollback rolls just those that had changed.
func finishGroup(tx *cloud.Tx, c *cloud.Change) error {
	policy := rollingPolicy(c)
	switch {
	case c.IsDelete():
		c.Again, c.Takes = count(tx, c.ID) > atOnce, 0
		return terminateInstances(tx, take(eachMember(tx, c.Row), atOnce))
	case c.Request.Cancelled:
		return nil
	case !isScaled(tx, c.Row):
		if c.Again = true; c.Action == provider.Create {
			return createGroup(tx, c)
		}
	case c.Action != provider.Update || policy.IsAbsent():
		return nil
	default:
		batch := take(outdated(tx, c.Row, 0), min(policy.batchSize(), max(size(c.Row, "DesiredCapacity")-policy.inService(), 1)))
		if batch == nil {
			return nil
		}
		if err := terminateInstances(tx, batch); err != nil {
			return err
		}
		c.Again, c.Machines = true, nil
		c.Messages = []string{fmt.Sprintf("Terminating instance(s) [%s]; replacing with %d new instance(s).", strings.Join(toolkit.Refs(batch), ","), len(batch))}
	}
	isThere, err := resize(tx, c)
	if isThere {
		policy.wait(c)
	}
	return err
}
