package ec2

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/rule"
	ec2rules "formwork/internal/rules/ec2"
	"formwork/internal/store"
	"formwork/internal/value"
)

// An instance's states.
const (
	pending      = "pending"
	running      = "running"
	shuttingDown = "shutting-down"
	terminated   = "terminated"
	stopped      = "stopped"
)

// State returns the name of an instance's state.
func State(instance cloud.Row) string { return instance.Text("State", "Name") }

func setState(instance *cloud.Row, name string) {
	code := 16 * slices.Index([]string{pending, running, shuttingDown, terminated, "stopping", stopped}, name)
	instance.Model = instance.Model.With("State", value.Map(toolkit.Pair("Code", strconv.Itoa(code)), toolkit.Pair("Name", name)))
}

func (a api) instances(onTermination func(*cloud.Tx, cloud.Row) error) {
	a.Cloud.Register(Instance, cloud.Hooks{
		Create: launch,
		Update: modifyInstance,
		Delete: func(_ *cloud.Tx, c *cloud.Change) error {
			setState(&c.Row, shuttingDown)
			return nil
		},
		Finish: func(tx *cloud.Tx, c *cloud.Change) error {
			if c.IsDelete() {
				terminate(tx, c.Row)
				return onTermination(tx, c.Row)
			}
			if State(c.Row) == pending {
				setState(&c.Row, running)
			}
			return nil
		},
		View: viewInstance,
		Facts: facts{
			ec2rules.MadeUp: func(_ *cloud.Tx, row cloud.Row) value.Value {
				return madeUp("AvailabilityZone", row.Notes().ZoneAssumed.IsSet())
			},
			ec2rules.PrimaryInterface: func(_ *cloud.Tx, row cloud.Row) value.Value { return value.String(row.Notes().Interface) },
		},
		ChangeFacts: map[rule.Fact]func(*cloud.Tx, *cloud.Change) value.Value{ec2rules.Architecture: tellArchitecture},
		Assume:      func(_ *cloud.Tx, row *cloud.Row) { setState(row, running) },
		Missing:     toolkit.Missing("InvalidInstanceID.NotFound", "The instance ID '%s' does not exist"),
	})
}

func viewInstance(tx *cloud.Tx, instance cloud.Row) value.Value {
	public, name := publicIP(tx, primaryInterface(tx, instance)), ""
	if public != "" && tx.Get(vpcType, instance.Text("VpcId")).Text("EnableDnsHostnames") != "false" {
		domain := tx.Scope.Region + ".compute."
		if tx.Scope.Region == "us-east-1" {
			domain = "compute-1."
		}
		name = "ec2-" + strings.ReplaceAll(public, ".", "-") + "." + domain + tx.Scope.URLSuffix()
	}
	model := instance.Model.Without("PublicIp", "PublicDnsName").
		Merge(value.Map(toolkit.Pair("PublicIp", public), toolkit.Pair("PublicDnsName", name)))
	return model.With("Volumes", model.Get("Volumes").MapChildren(func(volume value.Value) value.Value {
		if !tx.Get(volumeLinkType, volume.Get("VolumeId").Text()+"|"+instance.ID).Exists() {
			return value.Value{}
		}
		return volume
	}))
}

func modifyInstance(tx *cloud.Tx, c *cloud.Change) error {
	if nic := primaryInterface(tx, c.Row); nic.Exists() && c.Changed("SecurityGroupIds") {
		if _, err := tx.Update(nic, nic.Model.With("GroupSet", groupsOf(c.Row))); err != nil {
			return err
		}
	}
	// A stack stops and starts the instance. Its user data does not run again.
	restarts := slices.ContainsFunc(slices.Concat(c.Model.Keys(), c.Old.Model.Keys()), func(key string) bool {
		return tx.Type(Instance).Interrupts(key) && c.Changed(key)
	})
	if restarts && c.ByStack() {
		setState(&c.Row, pending)
		setPublicAddress(tx, c.Row, true)
	}
	return followVolumes(tx, c)
}

// terminate is the one way in which an instance ends. It releases what the instance
// held, and leaves a record that is described for an hour, as on AWS.
func terminate(tx *cloud.Tx, instance cloud.Row) {
	for _, link := range users(tx, instance.ID, volumeLinkType) {
		if tx.Bury(link); link.Notes().DeleteOnTermination.IsSet() {
			tx.Bury(cloud.Row{Type: volumeType, ID: link.Text("VolumeId")})
		}
	}
	setPublicAddress(tx, instance, false)
	for _, link := range users(tx, instance.ID, interfaceLinkType) {
		tx.Bury(link)
		if nic := tx.Get(interfaceType, link.Text("NetworkInterfaceId")); nic.Exists() && link.Model.Get("DeleteOnTermination").IsTrue() {
			for _, part := range append(addressesOn(tx, nic.ID), nic) {
				tx.Bury(part)
			}
		}
	}
	for old := range tx.Scan(terminatedKind, byTermination, store.Range{To: cloud.TimeKey(tx.Now().Add(-time.Hour))}) {
		tx.Remove(terminatedKind, old.ID)
	}
	tx.Bury(instance)
	setState(&instance, terminated)
	instance.Type, instance.Uses = terminatedKind, nil
	instance.Model = instance.Model.Without("SubnetId", "VpcId", "PrivateIp", "PrivateDnsName", "UserData")
	tx.Put(instance)
}
