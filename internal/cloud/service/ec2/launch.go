package ec2

import (
	"cmp"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	ec2rules "formwork/internal/rules/ec2"
	"formwork/internal/value"
)

// rootDevice stands in for the image's own, which is unknown here.
const rootDevice = "/dev/xvda"

// launch is the one way in which an instance comes to be. It leaves in the model
// everything that the instance runs with, whether from a launch template or not.
func launch(tx *cloud.Tx, c *cloud.Change) error {
	tx.Maintain(Instance, cloud.ByAge)
	applyTemplate(tx, c)
	tx.Assume(keyPairType, c.Text("KeyName"))
	tx.Assume(imageKind, c.Text("ImageId"))
	place(tx, c)
	if err := connect(tx, c); err != nil {
		return err
	}
	if err := addVolumes(tx, c); err != nil {
		return err
	}
	setState(&c.Row, pending)
	c.Machines = []string{c.ID}
	return nil
}

func applyTemplate(tx *cloud.Tx, c *cloud.Change) {
	if c.Model.Has("LaunchTemplate") {
		version, _ := TemplateVersion(tx, c.Model.Get("LaunchTemplate")) // that it exists is for a rule to demand
		inherited := toolkit.Same("ImageId", "InstanceType", "KeyName", "UserData", "SecurityGroupIds", "SecurityGroups",
			"NetworkInterfaces", "BlockDeviceMappings", "DisableApiTermination", "EbsOptimized").
			Move(toolkit.Path{"Placement", "AvailabilityZone"}, toolkit.Path{"AvailabilityZone"})
		data := version.Get("LaunchTemplateData")
		c.Model = inherited.Read(data, profileProperty(data)).Merge(c.Model)
		c.Model = c.Model.With("Tags", mergeTags(tagsFor(data, Instance), c.Model.Get("Tags")))
	}
	c.Set("InstanceType", cmp.Or(c.Text("InstanceType"), "m1.small"))
}

// profileProperty returns, as properties, the instance profile that a call or a launch template names.
func profileProperty(in value.Value) value.Value {
	profile := in.Get("IamInstanceProfile")
	return value.Map(toolkit.Pair("IamInstanceProfile", ec2rules.ProfileName(profile.Get("Name").Or(profile.Get("Arn")).Text())))
}

// wantedInterfaces returns an instance's interfaces, the primary one first, with
// what the instance itself says about that one.
func wantedInterfaces(instance cloud.Row) []value.Value {
	wanted := slices.Clone(instance.Model.Get("NetworkInterfaces").Items())
	slices.SortStableFunc(wanted, func(a, b value.Value) int { return a.Get("DeviceIndex").IntOr(0) - b.Get("DeviceIndex").IntOr(0) })
	if len(wanted) == 0 || wanted[0].Get("DeviceIndex").IntOr(0) != 0 {
		wanted = slices.Insert(wanted, 0, value.Map())
	}
	own := value.Map(toolkit.Pair("SubnetId", instance.Text("SubnetId")),
		toolkit.Pair("PrivateIpAddress", instance.Text("PrivateIpAddress")))
	wanted[0] = own.With("GroupSet", groupsOf(instance)).Merge(wanted[0])
	return wanted
}

func groupsOf(instance cloud.Row) value.Value {
	return instance.Model.Get("SecurityGroupIds").Append(instance.Model.Get("SecurityGroups").Items()...)
}

// place settles an instance's subnet and zone.
func place(tx *cloud.Tx, c *cloud.Change) {
	zone := c.Text("AvailabilityZone")
	subnet := primarySubnet(tx, wantedInterfaces(c.Row)[0], zone)
	if zone == "" {
		// The subnet's own value keeps what is guessed or unknown in it.
		c.Model = c.Model.With("AvailabilityZone", subnet.Model.Get("AvailabilityZone").Or(value.String(aws.Zones(tx.Scope.Region)[0])))
		if subnet.Assumed || !subnet.Exists() {
			c.Row = c.WithNotes(func(n *cloud.Notes) { n.ZoneAssumed = cloud.True })
		}
	}
	c.Model = c.Model.Merge(value.Map(toolkit.Pair("SubnetId", subnet.ID), toolkit.Pair("VpcId", subnet.Text("VpcId"))))
	// Attachments look the instance up.
	tx.Put(c.Row)
}

// primarySubnet returns the zero Row if the subnet is gone, or is that of an assumed interface.
func primarySubnet(tx *cloud.Tx, primary value.Value, zone string) cloud.Row {
	if id := primary.Get("NetworkInterfaceId").Text(); id != "" {
		return tx.Assume(Subnet, tx.Assume(interfaceType, id).Text("SubnetId"))
	}
	if id := primary.Get("SubnetId").Text(); id != "" {
		return tx.Assume(Subnet, id)
	}
	return defaultSubnet(tx, zone)
}

// connect makes and attaches an instance's network interfaces.
func connect(tx *cloud.Tx, c *cloud.Change) error {
	settings := toolkit.Same("SubnetId", "Description", "GroupSet").Rename("Groups", "GroupSet").
		Same("PrivateIpAddress", "PrivateIpAddresses", "SecondaryPrivateIpAddressCount")
	all := wantedInterfaces(c.Row)
	for i, wanted := range all {
		id := wanted.Get("NetworkInterfaceId").Text()
		fresh := id == ""
		if fresh {
			nic, err := tx.Create(interfaceType, settings.Read(wanted, value.Map(toolkit.Pair("SubnetId", c.Text("SubnetId")))))
			if err != nil {
				return err
			}
			id = nic.ID
		}
		if _, err := tx.Create(interfaceLinkType, value.Map(toolkit.Pair("NetworkInterfaceId", id), toolkit.Pair("InstanceId", c.ID)).
			With("DeviceIndex", value.Int(wanted.Get("DeviceIndex").IntOr(i))).
			With("DeleteOnTermination", wanted.Get("DeleteOnTermination").Or(value.Bool(fresh)))); err != nil {
			return err
		}
		if i > 0 {
			continue
		}
		private := tx.Get(interfaceType, id).Text("PrimaryPrivateIpAddress")
		c.Model = c.Model.Merge(value.Map(toolkit.Pair("PrivateIp", private), toolkit.Pair("PrivateDnsName", privateDNS(tx, private))))
		c.Row = c.WithNotes(func(n *cloud.Notes) { n.Interface = id })
		public := wanted.Get("AssociatePublicIpAddress").Or(tx.Get(Subnet, c.Text("SubnetId")).Model.Get("MapPublicIpOnLaunch"))
		if fresh && len(all) == 1 && public.IsTrue() {
			c.Row = c.WithNotes(func(n *cloud.Notes) { n.Public = "true" })
			setPublicAddress(tx, c.Row, true)
		}
	}
	return nil
}

// setPublicAddress gives an instance that was launched with a public address a new one, or takes it away.
func setPublicAddress(tx *cloud.Tx, instance cloud.Row, lend bool) {
	if nic, address := primaryInterface(tx, instance), ""; instance.Notes().Public != "" && nic.Exists() {
		if lend {
			address = tx.Random(publicAddress)
		}
		tx.Put(nic.WithNotes(func(n *cloud.Notes) { n.Public = address }))
	}
}

func primaryInterface(tx *cloud.Tx, instance cloud.Row) cloud.Row {
	return tx.Get(interfaceType, instance.Notes().Interface)
}

// addVolumes makes the root volume and those of the block device mappings, and attaches the ones named.
func addVolumes(tx *cloud.Tx, c *cloud.Change) error {
	mappings := c.Model.Get("BlockDeviceMappings").Items()
	if !slices.ContainsFunc(mappings, func(m value.Value) bool {
		return slices.Contains([]string{rootDevice, "/dev/sda1"}, m.Get("DeviceName").Text())
	}) {
		mappings = slices.Concat([]value.Value{value.Map(toolkit.Pair("DeviceName", rootDevice)).With("Ebs", value.Map())}, mappings)
	}
	for _, mapping := range mappings {
		ebs := mapping.Get("Ebs")
		if ebs.IsAbsent() {
			continue
		}
		properties := value.Map(value.Pair("AvailabilityZone", c.Model.Get("AvailabilityZone")),
			toolkit.Pair("SnapshotId", ebs.Get("SnapshotId").Text()))
		if !properties.Has("SnapshotId") {
			properties = properties.With("Size", value.Int(usualSize))
		}
		fields := toolkit.Rename("VolumeSize", "Size").Same("VolumeType", "Iops", "Encrypted")
		volume, err := tx.Create(volumeType, fields.Read(ebs, properties))
		if err != nil {
			return err
		}
		link, err := tx.Create(volumeLinkType,
			value.Map(toolkit.Pair("VolumeId", volume.ID), toolkit.Pair("InstanceId", c.ID),
				toolkit.Pair("Device", mapping.Get("DeviceName").Text())))
		if err != nil {
			return err
		}
		if ebs.Get("DeleteOnTermination").Text() != "false" {
			tx.Put(link.WithNotes(func(n *cloud.Notes) { n.DeleteOnTermination = cloud.True }))
		}
	}
	return followVolumes(tx, c)
}

// followVolumes attaches and detaches as the Volumes property has changed.
func followVolumes(tx *cloud.Tx, c *cloud.Change) error {
	was, is := c.Old.Model.Get("Volumes").Items(), c.Model.Get("Volumes").Items()
	among := func(all []value.Value, one value.Value) bool {
		return slices.ContainsFunc(all, func(other value.Value) bool { return value.Equal(one, other) })
	}
	for _, volume := range was {
		if link := tx.Get(volumeLinkType, volume.Get("VolumeId").Text()+"|"+c.ID); link.Exists() && !among(is, volume) {
			tx.Bury(link)
		}
	}
	for _, volume := range is {
		if among(was, volume) {
			continue
		}
		if _, err := tx.Create(volumeLinkType, volume.With("InstanceId", value.String(c.ID))); err != nil {
			return err
		}
	}
	return nil
}
