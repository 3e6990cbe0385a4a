// Package rds gives the local cloud database instances and clusters: their
// endpoints, snapshots and deletion protection. No database runs.
package rds

import (
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/provider"
	rules "formwork/internal/rules/rds"
	"formwork/internal/value"
)

const (
	instanceType    = "AWS::RDS::DBInstance"
	clusterType     = "AWS::RDS::DBCluster"
	subnetGroupType = "AWS::RDS::DBSubnetGroup"
)

// kind is what tells an instance from a cluster, which the API treats alike.
type kind struct {
	typeName, snapshotKind string
	noun, snapshotNoun     string // as in the names of calls
	short                  string // as in ARNs
	fault                  string // the end of its error codes
	restoredFrom           string // the property that names a snapshot
	fixed, settings        toolkit.Fields
	filters                toolkit.Filters
	show                   func(*cloud.Tx, cloud.Row) value.Value
}

func (k kind) identifier() string { return k.noun + "Identifier" }

var commonSettings = toolkit.Same("AllocatedStorage", "EngineVersion", "MasterUserPassword", "ManageMasterUserPassword",
	"DeletionProtection", "BackupRetentionPeriod", "PreferredBackupWindow", "PreferredMaintenanceWindow", "StorageType", "Iops",
	"CopyTagsToSnapshot")

// Register adds RDS to a cloud and returns its API.
func Register(c *cloud.Cloud) *wire.Service {
	a := toolkit.API{
		Cloud: c, Service: toolkit.NewService("rds"),
		Paging: toolkit.Paging{Size: "MaxRecords", Token: "Marker", Next: "Marker"},
	}
	kind{
		typeName: instanceType, snapshotKind: "AWS::RDS::DBSnapshot", noun: "DBInstance", snapshotNoun: "DBSnapshot",
		short: "db", restoredFrom: "DBSnapshotIdentifier", show: showInstance,
		fixed: toolkit.Same("DBInstanceIdentifier", "Engine", "DBName", "MasterUsername", "DBClusterIdentifier", "DBSubnetGroupName",
			"AvailabilityZone", "Port", "StorageEncrypted", "Tags"),
		settings: toolkit.Same("DBInstanceClass", "MultiAZ", "PubliclyAccessible", "DBParameterGroupName", "AutoMinorVersionUpgrade").
			Rename("VpcSecurityGroupIds", "VPCSecurityGroups").Plus(commonSettings),
		filters: toolkit.Filters{
			"db-instance-id": {"Ids"}, "db-cluster-id": {"DBClusterIdentifier"}, "dbi-resource-id": {"DbiResourceId"},
			"engine": {"Engine"},
		},
	}.register(a)
	kind{
		typeName: clusterType, snapshotKind: "AWS::RDS::DBClusterSnapshot", noun: "DBCluster", snapshotNoun: "DBClusterSnapshot",
		short: "cluster", fault: "Fault", restoredFrom: "SnapshotIdentifier", show: showCluster,
		fixed: toolkit.Same("DBClusterIdentifier", "Engine", "EngineMode", "DatabaseName", "MasterUsername", "DBSubnetGroupName",
			"Port", "StorageEncrypted", "Tags"),
		settings: toolkit.Same("DBClusterParameterGroupName", "ServerlessV2ScalingConfiguration", "VpcSecurityGroupIds").
			Plus(commonSettings),
		filters: toolkit.Filters{
			"db-cluster-id": {"Ids"}, "db-cluster-resource-id": {"DBClusterResourceId"}, "engine": {"Engine"},
		},
	}.register(a)
	registerSubnetGroups(a)
	return a.Service
}

func (k kind) register(a toolkit.API) {
	a.Cloud.Register(k.typeName, cloud.Hooks{
		Prepare: k.prepare, Delete: k.delete, View: k.view, Refers: k.referrals(),
		Missing: toolkit.Missing(k.noun+"NotFound"+k.fault, k.noun+" %s not found."),
		Taken: func(other cloud.Row) error {
			return cloud.Refuse(k.noun+"AlreadyExists"+k.fault, "%s %s already exists", rules.Noun(k.typeName), other.ID).Because(other.Ref)
		},
	})
	answer := func(tx *cloud.Tx, row cloud.Row, err error) (value.Value, error) {
		return toolkit.One(k.noun, k.show(tx, row)), err
	}
	id, fields := k.identifier(), k.fixed.Plus(k.settings)
	a.Serve("Create"+k.noun, fields.Members(), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := tx.Create(k.typeName, fields.Read(in, value.Map()))
		return answer(tx, row, err)
	})
	a.Serve("Modify"+k.noun, k.settings.Members(id, "ApplyImmediately"), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := toolkit.Edit(tx, k.typeName, named(in, k.identifier()), func(model value.Value) value.Value {
			return k.settings.Read(in, model)
		})
		return answer(tx, row, err)
	})
	a.Serve("Delete"+k.noun, []string{id, "SkipFinalSnapshot", "FinalDBSnapshotIdentifier", "DeleteAutomatedBackups"},
		func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			row, err := k.deleteByHand(tx, in)
			return answer(tx, row, err)
		})
	a.List(toolkit.Listing{
		Operation: "Describe" + k.noun + "s", Type: k.typeName, Result: k.noun + "s", Select: toolkit.Rename(id, "Ids"), AnyCase: true,
		Filters: k.filters, Show: k.show,
	})
	k.registerSnapshots(a)
}

// named returns the identifier in a member, in lower case and out of its ARN.
func named(in value.Value, member string) string {
	text := in.Get(member).Text()
	return strings.ToLower(text[strings.LastIndex(text, ":")+1:])
}

func (k kind) deleteByHand(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
	row, err := tx.Find(k.typeName, named(in, k.identifier()))
	if err == nil {
		err = tx.Delete(k.typeName, row.ID)
	}
	switch final := in.Get("FinalDBSnapshotIdentifier").Text(); {
	case err != nil || k.typeName == instanceType && row.Text("DBClusterIdentifier") != "":
	case (final == "") != in.Get("SkipFinalSnapshot").IsTrue():
		err = cloud.Refuse("InvalidParameterCombination", "FinalDBSnapshotIdentifier is required unless SkipFinalSnapshot is specified, and cannot go with it.")
	case final != "":
		_, err = k.snapshot(tx, row, final)
	}
	row.Step.Action = provider.Delete // as the answer shows it
	return row, err
}

func (k kind) registerSnapshots(a toolkit.API) {
	name := k.snapshotNoun + "Identifier"
	a.Cloud.Register(k.snapshotKind, cloud.Hooks{Missing: toolkit.Missing(k.snapshotNoun+"NotFound"+k.fault,
		k.snapshotNoun+" not found: %s")})
	show := func(tx *cloud.Tx, row cloud.Row) value.Value {
		arn := tx.Scope.ARN("rds", strings.TrimPrefix(k.short+"-snapshot:", "db-")+row.ID)
		return row.Model.With("SnapshotCreateTime", wire.Time(row.Created)).
			Merge(value.Map(toolkit.Pair(name, row.ID), toolkit.Pair(k.snapshotNoun+"Arn", arn), toolkit.Pair("Status", "available"),
				toolkit.Pair("SnapshotType", "manual"), toolkit.Pair("PercentProgress", "100"),
				toolkit.Pair("Port", row.Text("Endpoint", "Port"))))
	}
	a.Serve("Create"+k.snapshotNoun, []string{name, k.identifier()}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := tx.Find(k.typeName, named(in, k.identifier()))
		if err == nil {
			row, err = k.snapshot(tx, row, in.Get(name).Text())
		}
		return toolkit.One(k.snapshotNoun, show(tx, row)), err
	})
	a.Serve("Delete"+k.snapshotNoun, []string{name}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := tx.Find(k.snapshotKind, named(in, name))
		if err == nil {
			tx.Bury(row)
		}
		return toolkit.One(k.snapshotNoun, show(tx, row).With("Status", value.String("deleted"))), err
	})
	a.List(toolkit.Listing{
		Operation: "Describe" + k.snapshotNoun + "s", Type: k.snapshotKind, Result: k.snapshotNoun + "s", Show: show, AnyCase: true,
		Select: toolkit.Same(name), Narrow: toolkit.Same("SnapshotType", k.identifier()),
		Filters: toolkit.Filters{"engine": {"Engine"}, "snapshot-type": {"SnapshotType"}},
	})
}

func registerSubnetGroups(a toolkit.API) {
	a.Cloud.Register(subnetGroupType, cloud.Hooks{
		Missing: toolkit.Missing("DBSubnetGroupNotFoundFault", "DB subnet group '%s' does not exist."),
		Taken: func(other cloud.Row) error {
			return cloud.Refuse("DBSubnetGroupAlreadyExists", "The DB subnet group '%s' already exists.", other.ID).Because(other.Ref)
		},
	})
	fields := toolkit.Same("DBSubnetGroupName", "DBSubnetGroupDescription", "SubnetIds", "Tags")
	a.Serve("CreateDBSubnetGroup", fields.Members(), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := tx.Create(subnetGroupType, fields.Read(in, value.Map()))
		return toolkit.One("DBSubnetGroup", showSubnetGroup(tx, row)), err
	})
	a.Delete("DeleteDBSubnetGroup", subnetGroupType, "DBSubnetGroupName")
	a.List(toolkit.Listing{
		Operation: "DescribeDBSubnetGroups", Type: subnetGroupType, Result: "DBSubnetGroups", AnyCase: true,
		Select: toolkit.Same("DBSubnetGroupName"), Show: showSubnetGroup,
	})
}

func showSubnetGroup(_ *cloud.Tx, row cloud.Row) value.Value {
	if !row.Exists() {
		return value.Value{}
	}
	return row.Model.With("SubnetGroupStatus", value.String("Complete")).
		With("Subnets", toolkit.Wrap("SubnetIdentifier", row.Model.Get("SubnetIds").Texts()))
}

// showDatabase returns the members that instances and clusters share. Ids holds both ways to name one.
func showDatabase(row cloud.Row, fields toolkit.Fields, arn, groups, status string) value.Value {
	state := "available"
	if row.Deleting() {
		state = "deleting"
	}
	shared := toolkit.Same("Engine", "EngineVersion", "AllocatedStorage", "MasterUsername", "MasterUserSecret", "StorageType",
		"StorageEncrypted", "BackupRetentionPeriod", "PreferredBackupWindow", "PreferredMaintenanceWindow", "CopyTagsToSnapshot", "Iops").
		Rename("TagList", "Tags")
	return fields.Plus(shared).Show(row.Model).With(status, value.String(state)).With(arn, row.Model.Get(arn)).
		With("Ids", value.Strings(row.ID, row.Text(arn))).With("DeletionProtection",
		value.Bool(row.Model.Get("DeletionProtection").IsTrue())).
		With("VpcSecurityGroups", toolkit.Wrap("VpcSecurityGroupId", row.Model.Get(groups).Texts()))
}

func showInstance(tx *cloud.Tx, row cloud.Row) value.Value {
	return showDatabase(row, toolkit.Same("DBInstanceIdentifier", "DBInstanceClass", "DBName", "DBClusterIdentifier", "DbiResourceId",
		"Endpoint", "AvailabilityZone", "MultiAZ", "PubliclyAccessible", "AutoMinorVersionUpgrade", "InstanceCreateTime"),
		"DBInstanceArn", "VPCSecurityGroups", "DBInstanceStatus").
		With("DBSubnetGroup", showSubnetGroup(tx, tx.Get(subnetGroupType, named(row.Model, "DBSubnetGroupName"))))
}

func showCluster(tx *cloud.Tx, row cloud.Row) value.Value {
	members := membersOf(tx, row)
	return showDatabase(row, toolkit.Same("DBClusterIdentifier", "DatabaseName", "EngineMode", "DBClusterResourceId").
		Move(toolkit.Path{"Endpoint"}, toolkit.Path{"Endpoint", "Address"}).Move(toolkit.Path{"Port"}, toolkit.Path{"Endpoint", "Port"}).
		Move(toolkit.Path{"ReaderEndpoint"}, toolkit.Path{"ReadEndpoint", "Address"}).Rename("DBSubnetGroup", "DBSubnetGroupName").
		Same("ServerlessV2ScalingConfiguration"),
		"DBClusterArn", "VpcSecurityGroupIds", "Status").With("ClusterCreateTime", wire.Time(row.Created)).
		With("DBClusterMembers", toolkit.Each(members, func(member cloud.Row) value.Value {
			return value.Map(toolkit.Pair("DBInstanceIdentifier", member.ID)).
				With("IsClusterWriter", value.Bool(member.ID == members[0].ID))
		}))
}
