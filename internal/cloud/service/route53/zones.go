// Package route53 serves the local cloud's hosted zones and their records. It answers no DNS queries, so a change is in sync at once.
package route53

import (
	"cmp"
	"slices"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	zoneType   = "AWS::Route53::HostedZone"
	recordType = "AWS::Route53::RecordSet"
	groupType  = "AWS::Route53::RecordSetGroup"
	zonePrefix = "/hostedzone/"
	zonePage   = 100
)

// API returns the served operations.
func API(c *cloud.Cloud) *wire.Service {
	c.Register(zoneType, cloud.Hooks{Missing: toolkit.Missing("NoSuchHostedZone", "No hosted zone found with ID: %s")})
	a := toolkit.API{Cloud: c, Service: toolkit.NewService("route53")}
	a.Serve("CreateHostedZone", []string{"Name", "CallerReference", "HostedZoneConfig", "VPC"}, createZone)
	a.Serve("GetHostedZone", []string{"Id"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		zone, err := tx.Find(zoneType, zoneID(in.Get("Id")))
		return describeZone(tx, zone), err
	})
	a.Serve("ListHostedZones", []string{"Marker", "MaxItems"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		page, next, err := toolkit.Query{Type: zoneType, Keep: isNamed}.Page(tx, in.Get("Marker").Text(), in.Get("MaxItems").IntOr(zonePage))
		return listZones(tx, in, page, next != "").With("NextMarker", toolkit.Text(next)), err
	})
	a.Serve("ListHostedZonesByName", []string{"DNSName", "HostedZoneId", "MaxItems"}, listZonesByName)
	a.Serve("ListResourceRecordSets", []string{"HostedZoneId", "StartRecordName", "StartRecordType", "StartRecordIdentifier", "MaxItems"}, listRecords)
	a.Serve("ChangeResourceRecordSets", []string{"HostedZoneId", "ChangeBatch"}, changeRecords)
	a.Serve("GetChange", []string{"Id"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		return changeInfo(tx, strings.TrimPrefix(in.Get("Id").Text(), "/change/")), nil
	})
	serveHealthChecks(a)
	return a.Service
}

func createZone(tx *cloud.Tx, in value.Value) (value.Value, error) {
	reference := in.Get("CallerReference").Text()
	if toolkit.MadeWith(tx, zoneType, reference) != nil {
		return value.Value{}, cloud.Refuse("HostedZoneAlreadyExists", "A hosted zone has already been created with the specified caller reference.")
	}
	zone, err := toolkit.CreateOnce(tx, zoneType, reference, func() (cloud.Row, error) {
		comment := toolkit.Path{"HostedZoneConfig", "Comment"}
		return tx.Create(zoneType, toolkit.Same("Name").Move(comment, comment).Read(in, toolkit.One("VPCs", toolkit.NonEmpty(value.List(in.Get("VPC"))))))
	})
	return describeZone(tx, zone).With("VPC", in.Get("VPC")).Merge(newChange(tx)), err
}

func zoneID(given value.Value) string { return strings.TrimPrefix(given.Text(), zonePrefix) }

// isNamed is false of a zone that is only assumed, which is not listed.
func isNamed(zone cloud.Row) bool { return !zone.Assumed }

// absolute returns a domain name as Route 53 keeps it.
func absolute(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSuffix(name, ".")), "*", `\052`) + "."
}

// sortKey orders names as Route 53 does: with their labels reversed.
func sortKey(name string) string {
	if name == "" {
		return ""
	}
	labels := strings.Split(strings.TrimSuffix(absolute(name), "."), ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".") + "."
}

// pageFrom sorts items by key, and returns up to size of those from a key on, and the rest.
func pageFrom[T any](items []T, key func(T) []string, start []string, size int) (page, rest []T) {
	items = slices.DeleteFunc(items, func(item T) bool { return slices.Compare(key(item), start) < 0 })
	slices.SortFunc(items, func(a, b T) int { return slices.Compare(key(a), key(b)) })
	size = min(max(size, 1), len(items))
	return items[:size], items[size:]
}

func listZonesByName(tx *cloud.Tx, in value.Value) (value.Value, error) {
	page, rest := pageFrom(tx.Where(zoneType, isNamed), func(zone cloud.Row) []string { return []string{sortKey(zone.Text("Name")), zone.ID} },
		[]string{sortKey(in.Get("DNSName").Text()), zoneID(in.Get("HostedZoneId"))}, in.Get("MaxItems").IntOr(zonePage))
	out := listZones(tx, in, page, len(rest) > 0)
	if len(rest) > 0 {
		out = out.Merge(value.Map(toolkit.Pair("NextDNSName", absolute(rest[0].Text("Name"))), toolkit.Pair("NextHostedZoneId", rest[0].ID)))
	}
	return out, nil
}

// listZones returns a page, which also repeats what was asked.
func listZones(tx *cloud.Tx, in value.Value, page []cloud.Row, isTruncated bool) value.Value {
	return in.With("MaxItems", value.Int(in.Get("MaxItems").IntOr(zonePage))).With("IsTruncated", value.Bool(isTruncated)).
		With("HostedZones", toolkit.Each(page, func(zone cloud.Row) value.Value { return showZone(tx, zone) }))
}

func isPrivate(zone cloud.Row) bool { return zone.Model.Get("VPCs").Len() > 0 }

func showZone(tx *cloud.Tx, zone cloud.Row) value.Value {
	return value.Map(toolkit.Pair("Id", zonePrefix+zone.ID), toolkit.Pair("Name", absolute(zone.Text("Name"))),
		toolkit.Pair("CallerReference", cmp.Or(zone.Notes().ClientToken, zone.Seed)),
		value.Pair("ResourceRecordSetCount", value.Int(len(recordsOf(tx, zone)))),
		value.Pair("Config", value.Map(toolkit.Pair("Comment", zone.Text("HostedZoneConfig", "Comment")), value.Pair("PrivateZone", value.Bool(isPrivate(zone))))))
}

func describeZone(tx *cloud.Tx, zone cloud.Row) value.Value {
	out := toolkit.One("HostedZone", showZone(tx, zone))
	if isPrivate(zone) {
		return out.With("VPCs", zone.Model.Get("VPCs"))
	}
	return out.With("DelegationSet", toolkit.One("NameServers", zone.Model.Get("NameServers")))
}

func newChange(tx *cloud.Tx) value.Value { return changeInfo(tx, tx.Random("C${upper:20}")) }

func changeInfo(tx *cloud.Tx, id string) value.Value {
	return toolkit.One("ChangeInfo", value.Map(toolkit.Pair("Id", "/change/"+id), toolkit.Pair("Status", "INSYNC"), value.Pair("SubmittedAt", wire.Time(tx.Now()))))
}
