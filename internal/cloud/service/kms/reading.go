package kms

import (
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// serveReading serves the calls that read a key's settings.
func serveReading(a toolkit.API) {
	find := func(tx *cloud.Tx, in value.Value) (cloud.Row, error) { return findKey(tx, in.Get("KeyId").Text()) }
	a.Get("GetKeyPolicy", []string{"KeyId", "PolicyName"}, find, "", func(tx *cloud.Tx, key cloud.Row) value.Value {
		root := "arn:" + tx.Scope.Partition() + ":iam::" + tx.Scope.Account + ":root"
		standard := value.Map(toolkit.Pair("Version", "2012-10-17"), toolkit.Pair("Id", "key-default-1"), value.Pair("Statement", value.List(value.Map(
			toolkit.Pair("Sid", "Enable IAM User Permissions"), toolkit.Pair("Effect", "Allow"), value.Pair("Principal", value.Map(toolkit.Pair("AWS", root))),
			toolkit.Pair("Action", "kms:*"), toolkit.Pair("Resource", "*")))))
		return value.Map(toolkit.Pair("PolicyName", "default"), value.Pair("Policy", key.Model.Get("KeyPolicy").Or(standard)))
	})
	a.Get("GetKeyRotationStatus", []string{"KeyId"}, find, "", func(tx *cloud.Tx, key cloud.Row) value.Value {
		shown, rotates := value.Map(toolkit.Pair("KeyId", tx.Scope.ARN("kms", "key/"+key.ID))), key.Model.Get("EnableKeyRotation").IsTrue()
		if rotates {
			shown = shown.With("RotationPeriodInDays", key.Model.Get("RotationPeriodInDays").Or(value.Int(365)))
		}
		return shown.With("KeyRotationEnabled", value.Bool(rotates))
	})
	a.Get("ListResourceTags", []string{"KeyId"}, find, "", func(tx *cloud.Tx, key cloud.Row) value.Value {
		tags := toolkit.Rename("TagKey", "Key").Rename("TagValue", "Value").ToAPI(toolkit.Tags(tx, key))
		return value.Map(value.Pair("Tags", tags), value.Pair("Truncated", value.Bool(false)))
	})
	a.Serve("ListKeys", []string{"Limit", "Marker"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		out, err := a.Answer(tx, toolkit.Listing{Type: keyType, Also: toolkit.Deleted(keyType), Result: "Keys", Show: func(tx *cloud.Tx, key cloud.Row) value.Value {
			return toolkit.Same("KeyId").Rename("KeyArn", "Arn").Show(showKey(tx, key))
		}}, in)
		return out.With("Truncated", value.Bool(out.Has("NextMarker"))), err
	})
}
