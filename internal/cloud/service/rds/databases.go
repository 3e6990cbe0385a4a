package rds

import (
	"cmp"
	"slices"
	"strings"

	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const secretType = "AWS::SecretsManager::Secret"

// portOf returns the port that an engine listens on unless told otherwise.
func portOf(engine string) string {
	switch has := func(part string) bool { return strings.Contains(strings.ToLower(engine), part) }; {
	case has("postgres"):
		return "5432"
	case has("oracle"):
		return "1521"
	case has("sqlserver"):
		return "1433"
	case has("db2"):
		return "50000"
	}
	return "3306"
}

func (k kind) referrals() []cloud.Referral {
	referrals := []cloud.Referral{{Property: "DBSubnetGroupName", Type: subnetGroupType}, {Property: k.restoredFrom, Type: k.snapshotKind}}
	if k.typeName == instanceType {
		referrals = append(referrals, cloud.Referral{Property: "DBClusterIdentifier", Type: clusterType})
	}
	return referrals
}

// prepare settles a database's port, which its snapshot or its cluster may decide, and its managed secret.
func (k kind) prepare(tx *cloud.Tx, c *cloud.Change) error {
	origin := value.Map()
	for _, referral := range k.referrals() {
		if row := tx.Get(referral.Type, c.Text(referral.Property)); row.Exists() {
			origin = origin.Merge(row.Model)
		}
	}
	port := cmp.Or(c.Text("Port"), c.Old.Text("Endpoint", "Port"), origin.Get("Endpoint", "Port").Text(),
		portOf(cmp.Or(c.Text("Engine"), origin.Get("Engine").Text())))
	c.Model = c.Model.WithPath([]string{"Endpoint", "Port"}, value.String(port))
	return k.managePassword(tx, c)
}

// view adds the properties that a database has even if nobody gave them. CDK's lookups fail without them.
func (k kind) view(_ *cloud.Tx, database cloud.Row) value.Value {
	always := []value.Entry{value.Pair("DBSecurityGroups", value.List()), value.Pair("VPCSecurityGroups", value.List())}
	if k.typeName == clusterType {
		always = []value.Entry{value.Pair("VpcSecurityGroupIds", value.List()), value.Pair("EnableHttpEndpoint", value.Bool(false))}
	}
	model := database.Model
	for _, entry := range always {
		model = model.With(entry.Key, model.Get(entry.Key).Or(entry.Value))
	}
	return model
}

// managePassword keeps a secret in Secrets Manager for as long as ManageMasterUserPassword asks for one.
func (k kind) managePassword(tx *cloud.Tx, c *cloud.Change) error {
	arn := c.Notes().MasterSecret
	switch wanted := c.Model.Get("ManageMasterUserPassword").IsTrue() && !c.IsDelete(); {
	case wanted && arn == "":
		login := value.Map(toolkit.Pair("username", c.Text("MasterUsername"))).JSON()
		secret, err := tx.Create(secretType, value.Map(toolkit.Pair("Name", tx.Random("rds!"+k.short+"-${uuid}"))).
			With("GenerateSecretString", value.Map(toolkit.Pair("SecretStringTemplate", login),
				toolkit.Pair("GenerateStringKey", "password"), toolkit.Pair("ExcludeCharacters", `/@" `))))
		if err != nil {
			return err
		}
		arn = secret.ID
	case !wanted && arn != "":
		if tx.Get(secretType, arn).Exists() {
			if err := tx.Delete(secretType, arn); err != nil {
				return err
			}
		}
		arn = ""
	}
	c.Row = c.WithNotes(func(n *cloud.Notes) { n.MasterSecret = arn })
	c.Model = c.Model.WithPath([]string{"MasterUserSecret", "SecretArn"}, toolkit.Text(arn))
	return nil
}

func (k kind) delete(tx *cloud.Tx, c *cloud.Change) error {
	// The data of a cluster's instance is the cluster's.
	if c.Request.Snapshot && (k.typeName == clusterType || c.Text("DBClusterIdentifier") == "") {
		name := strings.ToLower(c.Request.StackName + "-snapshot-" + c.Request.LogicalID + tx.Random("-${lower:12}"))
		if _, err := k.snapshot(tx, c.Row, name); err != nil {
			return err
		}
	}
	return k.managePassword(tx, c)
}

func membersOf(tx *cloud.Tx, cluster cloud.Row) []cloud.Row {
	return slices.DeleteFunc(tx.Mentioning(instanceType, []string{"DBClusterIdentifier"}, cluster.ID), func(instance cloud.Row) bool {
		return instance.Deleting() || !strings.EqualFold(instance.Text("DBClusterIdentifier"), cluster.ID)
	})
}

func (k kind) snapshot(tx *cloud.Tx, database cloud.Row, name string) (cloud.Row, error) {
	name = strings.ToLower(name)
	if other := tx.Get(k.snapshotKind, name); other.Exists() && !other.Assumed {
		return other, cloud.Refuse(k.snapshotNoun+"AlreadyExists"+k.fault,
			"Cannot create the snapshot because a snapshot with the identifier %s already exists.", name)
	}
	kept := toolkit.Same(k.identifier(), "Engine", "EngineVersion", "AllocatedStorage", "MasterUsername", "StorageType", "OptionGroupName").
		Move(toolkit.Path{"Endpoint", "Port"}, toolkit.Path{"Endpoint", "Port"})
	return tx.Put(cloud.Row{Type: k.snapshotKind, ID: name, Model: kept.Show(database.Model)}), nil
}
