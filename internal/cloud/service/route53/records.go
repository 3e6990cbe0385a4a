package route53

import (
	"slices"

	"formwork/internal/aws/dns"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const recordPage = 300

// record is a record set, and the row that holds it: its own, a group's, or none for the two that every zone starts with.
type record struct {
	properties value.Value
	holder     cloud.Row
}

func (r record) key() []string {
	return []string{sortKey(r.properties.Get("Name").Text()), r.properties.Get("Type").Text(), r.properties.Get("SetIdentifier").Text()}
}

func (r record) is(other record) bool { return slices.Equal(r.key(), other.key()) }

func (r record) show() value.Value {
	return r.properties.Without("HostedZoneId").With("Name", value.String(absolute(r.properties.Get("Name").Text()))).
		With("ResourceRecords", toolkit.NonEmpty(toolkit.Wrap("Value", r.properties.Get("ResourceRecords").Texts())))
}

func recordsOf(tx *cloud.Tx, zone cloud.Row) []record {
	byID, byName := tx.Mentioning(recordType, []string{"HostedZoneId"}, zone.ID), tx.Mentioning(recordType, []string{"HostedZoneName"}, zone.Text("Name"))
	byName = slices.DeleteFunc(byName, func(row cloud.Row) bool { return zoneID(row.Model.Get("HostedZoneId")) == zone.ID })
	return recordsIn(zone, append(byID, byName...), tx.List(groupType))
}

// recordsLike returns at least those of a zone's records that have a name.
func recordsLike(tx *cloud.Tx, zone cloud.Row, name string) []record {
	name = string(dns.ParseName(name))
	return recordsIn(zone, tx.Mentioning(recordType, []string{"Name"}, name), tx.Mentioning(groupType, []string{"RecordSets", "Name"}, name))
}

// recordsIn returns the records that a zone starts with, and those of its own that some rows hold.
func recordsIn(zone cloud.Row, singles, groups []cloud.Row) (records []record) {
	isInZone := func(properties value.Value) bool {
		name := properties.Get("HostedZoneName").Text()
		return zoneID(properties.Get("HostedZoneId")) == zone.ID || name != "" && absolute(name) == absolute(zone.Text("Name"))
	}
	for _, row := range singles {
		if isInZone(row.Model) {
			records = append(records, record{row.Model, row})
		}
	}
	for _, group := range groups {
		for _, properties := range group.Model.Get("RecordSets").Items() {
			if isInZone(group.Model) || isInZone(properties) {
				records = append(records, record{properties, group})
			}
		}
	}
	for _, initial := range initialRecords(zone) {
		if !slices.ContainsFunc(records, initial.is) {
			records = append(records, initial)
		}
	}
	return records
}

func initialRecords(zone cloud.Row) []record {
	servers := zone.Model.Get("NameServers").Texts()
	if len(servers) == 0 {
		return nil
	}
	apex := func(kind, ttl string, values ...string) record {
		return record{properties: value.Map(toolkit.Pair("Name", zone.Text("Name")), toolkit.Pair("Type", kind), toolkit.Pair("TTL", ttl),
			value.Pair("ResourceRecords", value.Strings(values...)))}
	}
	return []record{apex("NS", "172800", servers...), apex("SOA", "900", servers[0]+". awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400")}
}

func listRecords(tx *cloud.Tx, in value.Value) (value.Value, error) {
	zone, err := tx.Need(zoneType, zoneID(in.Get("HostedZoneId")))
	start := []string{sortKey(in.Get("StartRecordName").Text()), in.Get("StartRecordType").Text(), in.Get("StartRecordIdentifier").Text()}
	size := in.Get("MaxItems").IntOr(recordPage)
	page, rest := pageFrom(recordsOf(tx, zone), record.key, start, size)
	out := value.Map(value.Pair("ResourceRecordSets", toolkit.Each(page, record.show)),
		value.Pair("IsTruncated", value.Bool(len(rest) > 0)), value.Pair("MaxItems", value.Int(size)))
	if len(rest) > 0 {
		next := toolkit.Rename("NextRecordName", "Name").Rename("NextRecordType", "Type").Rename("NextRecordIdentifier", "SetIdentifier")
		out = out.Merge(next.Show(rest[0].show()))
	}
	return out, err
}

// changeRecords takes a zone that was never made here to exist, as a template's record does.
func changeRecords(tx *cloud.Tx, in value.Value) (value.Value, error) {
	zone, err := tx.Need(zoneType, zoneID(in.Get("HostedZoneId")))
	for _, change := range in.Get("ChangeBatch", "Changes").Items() {
		if err == nil {
			err = changeRecord(tx, zone, change.Get("Action").Text(), change.Get("ResourceRecordSet"))
		}
	}
	return newChange(tx), err
}

func changeRecord(tx *cloud.Tx, zone cloud.Row, action string, members value.Value) error {
	wanted := record{properties: members.With("ResourceRecords", toolkit.NonEmpty(value.Strings(toolkit.Pluck(members, "ResourceRecords", "Value")...)))}
	records := recordsLike(tx, zone, members.Get("Name").Text())
	i := slices.IndexFunc(records, wanted.is)
	refuse := func(verb, why string) error {
		return cloud.Refuse("InvalidChangeBatch", "[Tried to %s resource record set [name='%s', type='%s'] but %s]",
			verb, absolute(members.Get("Name").Text()), members.Get("Type").Text(), why)
	}
	switch {
	case action != "CREATE" && action != "UPSERT" && action != "DELETE":
		return wire.Errorf("InvalidInput", "The action %q is none of CREATE, DELETE and UPSERT", action)
	case action == "CREATE" && i >= 0:
		return refuse("create", "it already exists")
	case action == "DELETE" && i < 0:
		return refuse("delete", "it was not found")
	case action == "DELETE" && !records[i].holder.Exists():
		return refuse("delete", "a hosted zone must keep it")
	case action == "DELETE":
		return records[i].replace(tx, value.Value{})
	case i >= 0 && records[i].holder.Exists():
		// The name keeps its spelling, and the row its identity.
		return records[i].replace(tx, wanted.properties.Merge(toolkit.Pick(records[i].properties, "Name", "HostedZoneId", "HostedZoneName")))
	}
	_, err := tx.Create(recordType, wanted.properties.With("HostedZoneId", value.String(zone.ID)))
	return err
}

// replace gives a record other properties, or with none deletes it.
func (r record) replace(tx *cloud.Tx, properties value.Value) error {
	switch {
	case r.holder.Type == groupType:
		properties = r.holder.Model.With("RecordSets", r.holder.Model.Get("RecordSets").MapChildren(func(other value.Value) value.Value {
			if r.is(record{properties: other}) {
				return properties
			}
			return other
		}))
	case properties.IsAbsent():
		return tx.Delete(recordType, r.holder.ID)
	}
	_, err := tx.Update(r.holder, properties)
	return err
}
