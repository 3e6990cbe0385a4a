package autoscaling

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/ec2"
	"formwork/internal/cloud/toolkit"
	rules "formwork/internal/rules/autoscaling"
	ec2rules "formwork/internal/rules/ec2"
	"formwork/internal/value"
)

// byGroup finds instances by their group, and by the [placeKey] of their subnet and their zone.
const byGroup cloud.Index = "auto scaling group"

func groupKeys(instance cloud.Row) []string {
	group := instance.Notes().Group
	if group == "" {
		return nil
	}
	return []string{group, placeKey(group, instance.Text("SubnetId")), placeKey(group, instance.Text("AvailabilityZone"))}
}

func placeKey(group, place string) string { return group + "\n" + place }

// Members returns a group's instances, oldest first.
func Members(tx *cloud.Tx, group cloud.Row) []cloud.Row { return slices.Collect(eachMember(tx, group)) }

func eachMember(tx *cloud.Tx, group cloud.Row) iter.Seq[cloud.Row] {
	return tx.Scan(ec2.Instance, byGroup, cloud.Under(group.ID))
}

func count(tx *cloud.Tx, key string) int { return tx.Count(ec2.Instance, byGroup, cloud.Under(key)) }

// take returns at most so many rows.
func take(rows iter.Seq[cloud.Row], most int) (taken []cloud.Row) {
	for row := range rows {
		if len(taken) == most {
			break
		}
		taken = append(taken, row)
	}
	return taken
}

// Replenish replaces a group's instance that someone else has terminated.
func Replenish(tx *cloud.Tx, terminated cloud.Row) error {
	if terminated.Notes().Group == "" {
		return nil
	}
	group := tx.Get(Group, terminated.Notes().Group)
	if !group.Exists() || group.Deleting() {
		return nil
	}
	// A group that cannot launch stays short, and the termination stands.
	err := tx.Try(func() error {
		_, err := scale(tx, group)
		return err
	})
	if cloud.AsRefusal(err) != nil {
		return nil
	}
	return err
}

func size(group cloud.Row, key string) int { return group.Model.Get(key).IntOr(0) }

func invalid(format string, args ...any) *cloud.Refusal {
	return cloud.Refuse("ValidationError", format, args...)
}

func statesCapacity(_ *cloud.Tx, c *cloud.Change) value.Value {
	return value.Bool(c.Request.Properties.Has("DesiredCapacity") || c.Changed("DesiredCapacity"))
}

// capacityAfter returns the size that a change leaves a group with. One that nobody asked for follows the bounds.
func capacityAfter(c *cloud.Change) int {
	desired := c.Model.Get("DesiredCapacity").IntOr(size(c.Old, "DesiredCapacity"))
	return max(min(max(desired, size(c.Row, "MinSize")), size(c.Row, "MaxSize")), 0)
}

func settleSize(_ *cloud.Tx, c *cloud.Change) error {
	c.Set("DesiredCapacity", strconv.Itoa(capacityAfter(c)))
	return nil
}

// source is what a group launches its instances from.
type source struct {
	// name is the launch configuration, or the launch template and version, as the API shows it.
	name       value.Value
	properties value.Value
}

// sourceOf returns false if a group names nothing that is there to launch from, which is for a rule to refuse.
func sourceOf(tx *cloud.Tx, group cloud.Row) (_ source, exists bool) {
	template := group.Model.Get("LaunchTemplate").Or(group.Model.Get(rules.MixedTemplate...))
	switch name, model := group.Text("LaunchConfigurationName"), group.Text("InstanceId"); {
	case !template.IsAbsent():
		version, err := ec2.TemplateVersion(tx, template)
		fields := toolkit.Same("LaunchTemplateId").Rename("VersionNumber", "Version")
		pinned := toolkit.One("LaunchTemplate", fields.Read(version, value.Map()))
		preferred := group.Model.Get("MixedInstancesPolicy", "LaunchTemplate", "Overrides").Index(0).Get("InstanceType")
		return source{pinned, pinned.With("InstanceType", preferred)}, err == nil
	case name != "":
		config := tx.Assume(configType, name)
		return source{value.Map(toolkit.Pair("LaunchConfigurationName", name)), launchProperties(config.Model)}, config.Exists()
	case model != "":
		copied := toolkit.Same("ImageId", "InstanceType", "KeyName", "UserData", "IamInstanceProfile", "SecurityGroupIds")
		instance := tx.Get(ec2.Instance, model)
		properties := madeUpImage(tx).Merge(copied.Show(instance.Model))
		return source{value.Map(toolkit.Pair("LaunchConfigurationName", group.ID)), properties}, true
	}
	return source{}, false
}

func madeUpImage(tx *cloud.Tx) value.Value {
	return value.Map(toolkit.Pair("ImageId", tx.Random("ami-${hex:17}")))
}

// launchProperties turns a launch configuration into an instance's properties.
func launchProperties(config value.Value) value.Value {
	ebs := toolkit.Same("VolumeSize", "VolumeType", "SnapshotId", "Encrypted", "DeleteOnTermination")
	device := func(mapping value.Value) value.Value {
		return toolkit.Pick(mapping, "DeviceName").With("Ebs", toolkit.NonEmpty(ebs.Show(mapping.Get("Ebs"))))
	}
	properties := value.Map(toolkit.Pair("IamInstanceProfile", ec2rules.ProfileName(config.Get("IamInstanceProfile").Text())))
	properties = toolkit.Same("ImageId", "InstanceType", "KeyName", "UserData").Rename("SecurityGroups", "SecurityGroupIds").
		Same("EbsOptimized").Read(config, properties).
		With("BlockDeviceMappings", config.Get("BlockDeviceMappings").MapChildren(device))
	if public := config.Get("AssociatePublicIpAddress"); !public.IsAbsent() {
		return properties.With("NetworkInterfaces",
			value.List(value.Map(toolkit.Pair("DeviceIndex", "0")).With("AssociatePublicIpAddress", public)))
	}
	return properties
}

// places returns where a group's instances may go, and the instance's property for that.
func places(group cloud.Row) (property string, names []string) {
	if names = rules.SubnetsIn(group.Model.Get("VPCZoneIdentifier")); names != nil {
		return "SubnetId", names
	}
	return "AvailabilityZone", group.Model.Get("AvailabilityZones").Texts()
}

// atOnce is how many instances a group launches or terminates in one transaction, which keeps all other callers waiting.
const atOnce = 2

// isScaled reports whether a group has its desired capacity, or can come no closer to it.
func isScaled(tx *cloud.Tx, group cloud.Row) bool {
	if lacking := size(group, "DesiredCapacity") - count(tx, group.ID); lacking <= 0 {
		return lacking == 0
	}
	_, canLaunch := sourceOf(tx, group)
	return !canLaunch
}

// scale takes a group some way towards its desired capacity, and returns the instances that it has launched.
func scale(tx *cloud.Tx, group cloud.Row) (launched []string, err error) {
	members, desired := count(tx, group.ID), size(group, "DesiredCapacity")
	if desired > ec2.MaxLaunch {
		return nil, cloud.Refuse("LimitExceeded", "formwork launches at most %d instances in a group", ec2.MaxLaunch)
	}
	from, canLaunch := sourceOf(tx, group)
	if excess := members - desired; excess > 0 {
		return nil, terminateInstances(tx, take(eachMember(tx, group), min(excess, atOnce)))
	}
	if !canLaunch {
		return nil, nil
	}
	property, names := places(group)
	instancesIn := map[string]int{}
	for _, name := range names {
		instancesIn[name] = count(tx, placeKey(group.ID, name))
	}
	for range min(desired-members, atOnce) {
		properties := from.properties.With("Tags", instanceTags(tx, group))
		if names != nil {
			emptiest := slices.MinFunc(names, func(a, b string) int { return cmp.Compare(instancesIn[a], instancesIn[b]) })
			instancesIn[emptiest]++
			properties = properties.With(property, value.String(emptiest))
		}
		instance, err := tx.Create(ec2.Instance, properties)
		if err != nil {
			return nil, err
		}
		instance = instance.WithNotes(func(n *cloud.Notes) { n.Group, n.Source = group.ID, from.name })
		launched = append(launched, tx.Put(instance).ID)
	}
	return launched, nil
}

func instanceTags(tx *cloud.Tx, group cloud.Row) value.Value {
	passed := tx.Type(Group).WithoutTags(group.Model, func(key string) bool { return key == groupTag }).Get("Tags").
		MapChildren(func(tag value.Value) value.Value {
			if !tag.Get("PropagateAtLaunch").IsTrue() && !catalog.IsSystemTag(tag.Get("Key").Text()) {
				return value.Value{}
			}
			return tag.Without("PropagateAtLaunch")
		})
	return tx.Type(ec2.Instance).WithTags(toolkit.One("Tags", passed), []aws.Tag{{Key: groupTag, Value: group.ID}}).Get("Tags")
}

const groupTag = "aws:autoscaling:groupName"

// terminateInstances terminates instances without having them replaced. Protection from termination does not hold against a group.
func terminateInstances(tx *cloud.Tx, instances []cloud.Row) error {
	for _, instance := range instances {
		instance = instance.WithNotes(func(n *cloud.Notes) { n.Group = "" })
		instance.Model = instance.Model.Without("DisableApiTermination")
		if err := tx.Delete(ec2.Instance, tx.Put(instance).ID); err != nil {
			return err
		}
	}
	return nil
}
