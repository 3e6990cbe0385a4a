package iam

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	certificateType = "AWS::IAM::ServerCertificate"
	additionType    = "AWS::IAM::UserToGroupAddition"
	// linkedSuffix makes the kind of row that shows a service-linked role as a role. It is not one, since its policies are not at hand.
	linkedSuffix = "/linked"
)

// serveReading serves the calls that read what only stacks make.
func (s *Service) serveReading(api *wire.Service) {
	s.cloud.Register("AWS::IAM::ServiceLinkedRole", cloud.Hooks{Finish: showLinkedRole})
	a := toolkit.API{Cloud: s.cloud, Service: api}
	a.Get("GetRole", []string{"RoleName"}, func(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
		if linked := tx.Get(roleType+linkedSuffix, in.Get("RoleName").Text()); linked.Exists() {
			return linked, nil
		}
		return tx.Find(roleType, in.Get("RoleName").Text())
	}, "Role", func(tx *cloud.Tx, row cloud.Row) value.Value {
		return toolkit.Defaults(`{"Description": "", "RoleLastUsed": {}}`, showPrincipal(tx, row))
	})
	s.on(api, user, "GetUser", func(tx *cloud.Tx, row cloud.Row, _ value.Value) (value.Value, error) {
		return toolkit.One("User", showPrincipal(tx, row)), nil
	})
	s.on(api, user, "ListAccessKeys", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		return page(in, "AccessKeyMetadata", tx.Having("AWS::IAM::AccessKey", "UserName", row.ID), toolkit.ByAge, func(key cloud.Row) value.Value {
			return value.Map(toolkit.Pair("UserName", row.ID), toolkit.Pair("AccessKeyId", key.ID), value.Pair("CreateDate", wire.Time(key.Created)),
				value.Pair("Status", key.Model.Get("Status").Or(value.String("Active"))))
		})
	})
	s.on(api, user, "ListGroupsForUser", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		names := row.Model.Get("Groups").Texts()
		for _, addition := range tx.Having(additionType, "Users", row.ID) {
			names = append(names, addition.Text("GroupName"))
		}
		return pagePrincipals(tx, in, group, names)
	})
	s.on(api, group, "GetGroup", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		names := toolkit.Refs(tx.Having(user.typeName(), "Groups", row.ID))
		for _, addition := range tx.Having(additionType, "GroupName", row.ID) {
			names = append(names, addition.Model.Get("Users").Texts()...)
		}
		out, err := pagePrincipals(tx, in, user, names)
		return out.With("Group", showPrincipal(tx, row)), err
	})
	find := toolkit.Named(certificateType, "ServerCertificateName", func(name string) error {
		return noSuchEntity("The Server Certificate with name %s cannot be found.", name)
	})
	a.Get("GetServerCertificate", []string{"ServerCertificateName"}, find, "ServerCertificate", func(tx *cloud.Tx, row cloud.Row) value.Value {
		return value.Map(value.Pair("ServerCertificateMetadata", showCertificate(tx, row)), value.Pair("Tags", toolkit.Tags(tx, row)),
			toolkit.Pair("CertificateBody", strings.TrimSpace(row.Text("CertificateBody"))), toolkit.Pair("CertificateChain", strings.TrimSpace(row.Text("CertificateChain"))))
	})
	cloud.Handle(s.cloud, api, "ListServerCertificates", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		return pageRows(tx, in, "ServerCertificateMetadataList", certificateType, nil, showCertificate)
	})
}

func pagePrincipals(tx *cloud.Tx, in value.Value, k kind, names []string) (value.Value, error) {
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return !tx.Get(k.typeName(), name).Exists() })
	age := func(name string) string { return toolkit.ByAge(tx.Get(k.typeName(), name)) }
	return page(in, string(k)+"s", names, age, func(name string) value.Value { return showPrincipal(tx, tx.Get(k.typeName(), name)) })
}

func showCertificate(tx *cloud.Tx, row cloud.Row) value.Value {
	shown := toolkit.Defaults(`{"Path": "/"}`, toolkit.Pick(row.Model, "Path", "Arn", "ServerCertificateName")).
		With("ServerCertificateId", value.String(uniqueID(tx, "ASCA", row))).With("UploadDate", wire.Time(row.Created))
	if block, _ := pem.Decode([]byte(row.Text("CertificateBody"))); block != nil {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			shown = shown.With("Expiration", wire.Time(certificate.NotAfter))
		}
	}
	return shown
}

func showLinkedRole(tx *cloud.Tx, c *cloud.Change) error {
	if c.IsDelete() {
		tx.Remove(roleType+linkedSuffix, c.ID)
		return nil
	}
	service := c.Text("AWSServiceName")
	path := "/aws-service-role/" + service + "/"
	statement := value.Map(toolkit.Pair("Effect", "Allow"), value.Pair("Principal", value.Map(toolkit.Pair("Service", service))), toolkit.Pair("Action", "sts:AssumeRole"))
	tx.Put(cloud.Row{Type: roleType + linkedSuffix, ID: c.ID, Created: c.Created, Model: c.Model.Merge(value.Map(
		toolkit.Pair("Path", path), toolkit.Pair("Arn", globalARN(tx, "role"+path+c.ID)),
		value.Pair("AssumeRolePolicyDocument", value.Map(toolkit.Pair("Version", "2012-10-17"), value.Pair("Statement", value.List(statement))))))})
	return nil
}
