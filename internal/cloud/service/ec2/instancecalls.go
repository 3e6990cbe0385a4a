package ec2

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// MaxLaunch is the most instances that one call or one group may launch.
const MaxLaunch = 1000

var runFields = toolkit.Same("ImageId", "InstanceType", "KeyName", "UserData", "SubnetId", "SecurityGroupIds", "SecurityGroups",
	"PrivateIpAddress", "BlockDeviceMappings", "EbsOptimized", "DisableApiTermination", "InstanceInitiatedShutdownBehavior").
	Move(toolkit.Path{"Monitoring", "Enabled"}, toolkit.Path{"Monitoring"}).
	Move(toolkit.Path{"Placement", "AvailabilityZone"}, toolkit.Path{"AvailabilityZone"}).
	Move(toolkit.Path{"Placement", "Tenancy"}, toolkit.Path{"Tenancy"}).
	Move(toolkit.Path{"Placement", "GroupName"}, toolkit.Path{"PlacementGroupName"})

func (a api) instanceCalls() {
	a.Serve("RunInstances", runFields.Members("MinCount", "MaxCount", "NetworkInterfaces", "IamInstanceProfile", "LaunchTemplate",
		"TagSpecifications"), runInstances)
	a.transition("TerminateInstances", "TerminatingInstances", terminated)
	a.transition("StopInstances", "StoppingInstances", stopped, "Force")
	a.transition("StartInstances", "StartingInstances", running)
	a.transition("RebootInstances", "", "")
	a.Serve("ModifyInstanceAttribute", instanceSettings.Members("InstanceId", "Attribute", "Value"), modifyAttribute)
	a.Serve("DescribeInstanceAttribute", []string{"InstanceId", "Attribute"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		return attribute(tx, Instance, "InstanceId", in, "UserData", "InstanceType", "DisableApiTermination", "SourceDestCheck",
			"EbsOptimized")
	})
	a.List(toolkit.Listing{
		Operation: "DescribeInstances", Type: Instance, Also: terminatedKind, Result: "Reservations", Show: showInstance,
		Select: toolkit.Rename("InstanceIds", "InstanceId"),
		Wrap:   func(tx *cloud.Tx, instance value.Value) value.Value { return reservation(tx, value.List(instance)) },
		Filters: toolkit.Filters{
			"instance-id": {"InstanceId"}, "instance-type": {"InstanceType"}, "image-id": {"ImageId"},
			"instance-state-name": {"State", "Name"}, "instance-state-code": {"State", "Code"},
			"availability-zone": {"Placement", "AvailabilityZone"}, "subnet-id": {"SubnetId"}, "vpc-id": {"VpcId"},
			"key-name": {"KeyName"}, "private-ip-address": {"PrivateIpAddress"}, "private-dns-name": {"PrivateDnsName"},
			"ip-address": {"PublicIpAddress"}, "dns-name": {"PublicDnsName"}, "instance.group-id": {"SecurityGroups", "GroupId"},
			"instance.group-name": {"SecurityGroups", "GroupName"}, "client-token": {"ClientToken"},
			"block-device-mapping.volume-id":         {"BlockDeviceMappings", "Ebs", "VolumeId"},
			"iam-instance-profile.arn":               {"IamInstanceProfile", "Arn"},
			"network-interface.network-interface-id": {"NetworkInterfaces", "NetworkInterfaceId"},
		}.WithTags(),
	})
	a.List(toolkit.Listing{
		Operation: "DescribeInstanceStatus", Type: Instance, Result: "InstanceStatuses",
		Narrow: toolkit.Rename("InstanceIds", "InstanceId"),
		Filters: toolkit.Filters{
			"instance-state-name": {"InstanceState", "Name"}, "availability-zone": {"AvailabilityZone"},
		},
		Keep: func(row cloud.Row) bool { return State(row) == running },
		Show: func(tx *cloud.Tx, row cloud.Row) value.Value {
			ok := value.Map(toolkit.Pair("Status", "ok"))
			return shown(tx, row, toolkit.Same("InstanceId", "AvailabilityZone").Rename("InstanceState", "State")).
				With("InstanceStatus", ok).With("SystemStatus", ok)
		},
	})
}

func runInstances(tx *cloud.Tx, in value.Value) (value.Value, error) {
	count, token := in.Get("MaxCount").IntOr(0), in.Get("ClientToken").Text()
	if least := in.Get("MinCount").IntOr(0); least < 1 || count < least {
		return value.Value{}, cloud.Refuse("InvalidParameterValue", "MinCount must be at least 1, and MaxCount at least MinCount")
	}
	if count > MaxLaunch {
		return value.Value{}, cloud.Refuse("InstanceLimitExceeded", "formwork launches at most %d instances at once", MaxLaunch)
	}
	if err := checkTagged(in, Instance, volumeType, interfaceType); err != nil {
		return value.Value{}, err
	}
	properties := runFields.Read(in, profileProperty(in)).
		With("Tags", tagsFor(in, Instance)).
		With("NetworkInterfaces", in.Get("NetworkInterfaces").MapChildren(func(nic value.Value) value.Value {
			return nic.With("GroupSet", nic.Get("Groups")).Without("Groups")
		}))
	if in.Has("LaunchTemplate") {
		properties = properties.With("LaunchTemplate", value.Map(toolkit.Pair("Version", "$Default")).Merge(in.Get("LaunchTemplate")))
	}
	launched := toolkit.MadeWith(tx, Instance, token)
	for repeated := launched != nil; !repeated && len(launched) < count; {
		instance, err := tx.Create(Instance, properties)
		if err != nil {
			return value.Value{}, err
		}
		tagParts(tx, instance, in)
		launched = append(launched, tx.Put(instance.WithNotes(func(n *cloud.Notes) { n.ClientToken = token })))
	}
	return reservation(tx, toolkit.Each(launched, func(row cloud.Row) value.Value { return showInstance(tx, row) })), nil
}

func reservation(tx *cloud.Tx, instances value.Value) value.Value {
	id := "r" + strings.TrimPrefix(instances.Index(0).Get("InstanceId").Text(), "i")
	return value.Map(toolkit.Pair("ReservationId", id), toolkit.Pair("OwnerId", tx.Scope.Account)).With("Groups", value.List()).
		With("Instances", instances)
}

// transition registers a call that takes instances to a state, or with "" leaves them in theirs.
func (a api) transition(operation, result, state string, more ...string) {
	a.Serve(operation, append(more, "InstanceIds"), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		var changes []value.Value
		for _, id := range in.Get("InstanceIds").Texts() {
			before := tx.Get(Instance, id)
			if !before.Exists() {
				before = tx.Get(terminatedKind, id)
			}
			after := before
			setState(&after, cmp.Or(state, State(before)))
			switch ended := State(before) == terminated || State(before) == shuttingDown; {
			case !before.Exists():
				return value.Value{}, tx.Missing(Instance, id)
			case ended && state != terminated:
				return value.Value{}, cloud.Refuse("IncorrectInstanceState", "The instance '%s' is %s.", id, State(before))
			case State(before) == State(after):
			case state == terminated:
				if err := tx.Delete(Instance, id); err != nil {
					return value.Value{}, err
				}
			default:
				setPublicAddress(tx, tx.Put(after), state == running)
			}
			changes = append(changes, value.Map(toolkit.Pair("InstanceId", id)).
				With("PreviousState", before.Model.Get("State")).With("CurrentState", after.Model.Get("State")))
		}
		return toolkit.One(result, value.List(changes...)), nil
	})
}

var instanceSettings = attributeFields("InstanceType", "UserData", "EbsOptimized", "DisableApiTermination", "SourceDestCheck").
	Rename("Groups", "SecurityGroupIds")

func modifyAttribute(tx *cloud.Tx, in value.Value) (value.Value, error) {
	if name := in.Get("Attribute").Text(); name != "" {
		member, err := attributeNamed(name, "InstanceType", "UserData", "EbsOptimized", "DisableApiTermination", "SourceDestCheck")
		if err != nil {
			return value.Value{}, err
		}
		in = in.With(member, toolkit.One("Value", in.Get("Value")))
	}
	instance, err := tx.Find(Instance, in.Get("InstanceId").Text())
	if err != nil {
		return value.Value{}, err
	}
	if slices.ContainsFunc(in.Keys(), tx.Type(Instance).Interrupts) && State(instance) != stopped {
		return value.Value{}, cloud.Refuse("IncorrectInstanceState", "The instance '%s' is not in the 'stopped' state.", instance.ID)
	}
	_, err = tx.Update(instance, instanceSettings.Read(in, instance.Model))
	return value.Map(), err
}

// attributeNamed returns the one of some properties that a call's Attribute means.
func attributeNamed(name string, properties ...string) (string, error) {
	for _, property := range properties {
		if strings.EqualFold(property, name) {
			return property, nil
		}
	}
	return "", wire.Unsupported("the attribute %s", name)
}

// attribute serves a call that describes one property.
func attribute(tx *cloud.Tx, typeName, member string, in value.Value, properties ...string) (value.Value, error) {
	property, err := attributeNamed(in.Get("Attribute").Text(), properties...)
	if err != nil {
		return value.Value{}, err
	}
	row, err := tx.Find(typeName, in.Get(member).Text())
	settings := value.Map(toolkit.Pair("SourceDestCheck", "true"), toolkit.Pair("DisableApiTermination", "false"),
		toolkit.Pair("EbsOptimized", "false")).Merge(row.Model)
	return value.Map(toolkit.Pair(member, row.ID)).With(property, toolkit.One("Value", settings.Get(property))), err
}

var instanceFields = toolkit.Same("InstanceId", "ImageId", "InstanceType", "KeyName", "State", "SubnetId", "VpcId").
	Rename("PrivateIpAddress", "PrivateIp").Same("PrivateDnsName").Rename("PublicIpAddress", "PublicIp").Same("PublicDnsName").
	Move(toolkit.Path{"Placement", "AvailabilityZone"}, toolkit.Path{"AvailabilityZone"})

func showInstance(tx *cloud.Tx, instance cloud.Row) value.Value {
	instance.Model = viewInstance(tx, instance)
	out := shown(tx, instance, instanceFields, toolkit.Pair("RootDeviceType", "ebs"),
		toolkit.Pair("RootDeviceName", rootDevice), toolkit.Pair("EbsOptimized", flag(instance, "EbsOptimized")),
		toolkit.Pair("ClientToken", instance.Notes().ClientToken),
		toolkit.Pair("SourceDestCheck", strconv.FormatBool(instance.Text("SourceDestCheck") != "false")))
	if name := instance.Text("IamInstanceProfile"); name != "" {
		arn := "arn:" + tx.Scope.Partition() + ":iam::" + tx.Scope.Account + ":instance-profile/" + name
		arn = cmp.Or(tx.Get("AWS::IAM::InstanceProfile", name).Text("Arn"), arn)
		out = out.With("IamInstanceProfile", toolkit.One("Arn", value.String(arn)))
	}
	return out.With("LaunchTime", wire.Time(instance.Created)).With("SecurityGroups", showGroups(tx, primaryInterface(tx, instance))).
		With("NetworkInterfaces", toolkit.Each(users(tx, instance.ID, interfaceLinkType), func(link cloud.Row) value.Value {
			return showInterface(tx, tx.Get(interfaceType, link.Text("NetworkInterfaceId")))
		})).
		With("BlockDeviceMappings", toolkit.Each(users(tx, instance.ID, volumeLinkType), func(link cloud.Row) value.Value {
			return value.Map(toolkit.Pair("DeviceName", link.Text("Device"))).With("Ebs", showAttachment(link))
		}))
}
