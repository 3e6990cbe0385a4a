// Package kms lets clients make and find the local cloud's keys and their aliases. Keys encrypt nothing.
package kms

import (
	"slices"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	keyType   = "AWS::KMS::Key"
	aliasType = "AWS::KMS::Alias"
	// managedPrefix begins the aliases of the keys that AWS keeps for its services, such as those of managedFor.
	managedPrefix = "alias/aws/"
	managedFor    = "acm backup dynamodb ebs elasticfilesystem es kinesis lambda rds redshift s3 secretsmanager sns sqs ssm xray"
)

// API returns the served operations.
func API(c *cloud.Cloud) *wire.Service {
	c.Register(aliasType, cloud.Hooks{Missing: toolkit.Missing("NotFoundException", "Alias %s is not found.")})
	c.Register(keyType, cloud.Hooks{Finish: toolkit.KeepDeleted})
	a := toolkit.API{Cloud: c, Service: toolkit.NewService("kms"), Paging: toolkit.Paging{Size: "Limit", Token: "Marker", Next: "NextMarker"}}
	fields := toolkit.Same("Description", "KeyUsage", "KeySpec", "MultiRegion").Rename("Policy", "KeyPolicy").
		Nest("Tags", "Tags", toolkit.Rename("TagKey", "Key").Rename("TagValue", "Value"))
	a.Serve("CreateKey", fields.Members(), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		key, err := tx.Create(keyType, fields.Read(in, value.Map()))
		return toolkit.One("KeyMetadata", showKey(tx, key)), err
	})
	a.Serve("DescribeKey", []string{"KeyId", "GrantTokens"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		key, err := findKey(tx, in.Get("KeyId").Text())
		return toolkit.One("KeyMetadata", showKey(tx, key)), err
	})
	a.Serve("CreateAlias", []string{"AliasName", "TargetKeyId"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		key, err := findKey(tx, in.Get("TargetKeyId").Text())
		if key.Type == toolkit.Deleted(keyType) {
			err = cloud.Refuse("KMSInvalidStateException", "%s is pending deletion.", key.Text("Arn"))
		} else if err == nil {
			_, err = tx.Create(aliasType, in)
		}
		return value.Map(), err
	})
	a.Delete("DeleteAlias", aliasType, "AliasName")
	a.Serve("ListAliases", []string{"KeyId", "Limit", "Marker"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		key := keyID(in.Get("KeyId").Text())
		out, err := a.Answer(tx, toolkit.Listing{Rows: aliases, Result: "Aliases", Show: showAlias}, in,
			func(alias value.Value) bool { return key == "" || alias.Get("TargetKeyId").Text() == key })
		return out.With("Truncated", value.Bool(out.Has("NextMarker"))), err
	})
	serveReading(a)
	return a.Service
}

// aliases returns the account's own, and those of AWS's keys.
func aliases(tx *cloud.Tx) []cloud.Row {
	rows := tx.List(aliasType)
	for service := range strings.FieldsSeq(managedFor) {
		key := catalog.Random("${uuid}", tx.Scope.Account+tx.Scope.Region+service)
		rows = append(rows, cloud.Row{ID: managedPrefix + service, Model: value.Map(toolkit.Pair("TargetKeyId", key))})
	}
	return rows
}

// keyID returns the id in a key's ARN, or the id itself.
func keyID(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

// findKey takes an id, an alias, or the ARN of either.
func findKey(tx *cloud.Tx, name string) (cloud.Row, error) {
	id, all := keyID(name), aliases(tx)
	if i := slices.IndexFunc(all, func(alias cloud.Row) bool {
		return alias.ID == name || tx.Scope.ARN("kms", alias.ID) == name || alias.Text("TargetKeyId") == id
	}); i >= 0 {
		if id = keyID(all[i].Text("TargetKeyId")); strings.HasPrefix(all[i].ID, managedPrefix) {
			return cloud.Row{ID: id, Model: value.Map(toolkit.Pair("KeyManager", "AWS"))}, nil
		}
	}
	for _, kind := range []string{keyType, toolkit.Deleted(keyType)} {
		if key := tx.Get(kind, id); key.Exists() {
			return key, nil
		}
	}
	return cloud.Row{}, cloud.Refuse("NotFoundException", "Key '%s' does not exist", name)
}

// KeyARN returns the ARN of the key that an id, an alias or an ARN names. One that is not here is taken at its word.
func KeyARN(tx *cloud.Tx, name string) string {
	switch key, err := findKey(tx, name); {
	case err == nil:
		return tx.Scope.ARN("kms", "key/"+key.ID)
	case strings.HasPrefix(name, "arn:"):
		return name
	case strings.HasPrefix(name, "alias/"):
		return tx.Scope.ARN("kms", name)
	}
	return tx.Scope.ARN("kms", "key/"+name)
}

func showKey(tx *cloud.Tx, key cloud.Row) value.Value {
	state := "Enabled"
	if key.Type == toolkit.Deleted(keyType) {
		date := key.Modified.AddDate(0, 0, key.Model.Get("PendingWindowInDays").IntOr(30))
		state, key.Model = "PendingDeletion", key.Model.With("Enabled", value.Bool(false)).With("DeletionDate", wire.Time(date))
	} else if key.Text("Enabled") == "false" {
		state = "Disabled"
	}
	return value.Map(toolkit.Pair("AWSAccountId", tx.Scope.Account), toolkit.Pair("KeyId", key.ID), toolkit.Pair("KeyState", state),
		toolkit.Pair("Arn", tx.Scope.ARN("kms", "key/"+key.ID)), toolkit.Pair("Enabled", "true"), toolkit.Pair("KeyManager", "CUSTOMER"),
		toolkit.Pair("KeySpec", "SYMMETRIC_DEFAULT"), toolkit.Pair("KeyUsage", "ENCRYPT_DECRYPT")).Merge(key.Model)
}

func showAlias(tx *cloud.Tx, alias cloud.Row) value.Value {
	return value.Map(toolkit.Pair("AliasName", alias.ID), toolkit.Pair("AliasArn", tx.Scope.ARN("kms", alias.ID)),
		toolkit.Pair("TargetKeyId", keyID(alias.Text("TargetKeyId"))))
}
