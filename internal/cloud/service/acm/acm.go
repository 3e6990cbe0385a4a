// Package acm lets clients request and see the local cloud's certificates. No domain is validated, so each is issued at once.
package acm

import (
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	certificateType = "AWS::CertificateManager::Certificate"
	arnKey          = "CertificateArn"
	transparency    = "CertificateTransparencyLoggingPreference"
)

// API returns the served operations.
func API(c *cloud.Cloud) *wire.Service {
	a := toolkit.API{Cloud: c, Service: toolkit.NewService("acm"), Paging: toolkit.Paging{Size: "MaxItems", Token: "NextToken", Next: "NextToken"}}
	fields := toolkit.Same("DomainName", "SubjectAlternativeNames", "ValidationMethod", "KeyAlgorithm", "Tags").
		Move(toolkit.Path{"Options", transparency}, toolkit.Path{transparency})
	a.Serve("RequestCertificate", fields.Members("IdempotencyToken"), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		certificate, err := toolkit.CreateOnce(tx, certificateType, in.Get("IdempotencyToken").Text(), func() (cloud.Row, error) {
			return tx.Create(certificateType, fields.Read(in, value.Map()))
		})
		return value.Map(toolkit.Pair(arnKey, certificate.ID)), err
	})
	a.Serve("DescribeCertificate", []string{arnKey}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		certificate, err := tx.Find(certificateType, in.Get(arnKey).Text())
		return toolkit.One("Certificate", show(tx, certificate)), err
	})
	a.List(toolkit.Listing{
		Operation: "ListCertificates", Type: certificateType, Result: "CertificateSummaryList", Show: show,
		Narrow: toolkit.Rename("CertificateStatuses", "Status"),
	})
	a.Delete("DeleteCertificate", certificateType, arnKey)
	tags := func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		certificate, err := tx.Find(certificateType, in.Get(arnKey).Text())
		if err != nil {
			return value.Value{}, err
		}
		return toolkit.One("Tags", toolkit.ApplyTags(tx, certificate, aws.TagList(in.Get("Tags")), nil)), nil
	}
	a.Serve("AddTagsToCertificate", []string{arnKey, "Tags"}, tags)
	a.Serve("ListTagsForCertificate", []string{arnKey}, tags)
	return a.Service
}

func show(tx *cloud.Tx, certificate cloud.Row) value.Value {
	first, method := certificate.Text("DomainName"), certificate.Model.Get("ValidationMethod")
	names := append([]string{first}, slices.DeleteFunc(certificate.Model.Get("SubjectAlternativeNames").Texts(), func(name string) bool { return name == first })...)
	validations := toolkit.Each(names, func(name string) value.Value {
		validation := value.Map(toolkit.Pair("DomainName", name), toolkit.Pair("ValidationStatus", "SUCCESS"), value.Pair("ValidationMethod", method))
		if method.Text() != "DNS" {
			return validation
		}
		return validation.With("ResourceRecord", validationRecord(tx.Scope.Account, name))
	})
	return value.Map(toolkit.Pair(arnKey, certificate.ID), toolkit.Pair("DomainName", first), toolkit.Pair("Status", "ISSUED"),
		toolkit.Pair("Type", "AMAZON_ISSUED"), value.Pair("SubjectAlternativeNames", value.Strings(names...)),
		value.Pair("CreatedAt", wire.Time(certificate.Created)), value.Pair("DomainValidationOptions", validations))
}

// validationRecord is the same for all of an account's certificates for a domain, and for its wildcard.
func validationRecord(account, name string) value.Value {
	name = strings.TrimPrefix(name, "*.")
	return value.Map(toolkit.Pair("Name", catalog.Random("_${hex:32}.", account+name)+name+"."), toolkit.Pair("Type", "CNAME"),
		toolkit.Pair("Value", catalog.Random("_${hex:32}.acm-validations.aws.", name+account)))
}
