package scenario

import (
	"fmt"
	"strings"
	"testing"
)

const (
	getZones  = "route53 GET /2013-04-01/hostedzone"
	postZones = "route53 POST /2013-04-01/hostedzone"
)

func TestZonesAreListedByTheirReversedNames(t *testing.T) {
	w := newWorld(t)
	create := func(name, more string) answer {
		return w.rest(postZones, fmt.Sprintf("<R><Name>%s</Name><CallerReference>%[1]s</CallerReference>%s</R>", name, more))
	}
	create("a.org", "")
	create("b.com", "")
	private := create("A.b.com.", "<VPC><VPCId>vpc-0123456789abcdef0</VPCId><VPCRegion>us-east-1</VPCRegion></VPC>").get("HostedZone/Id")
	w.equal(create("a.org", "").get("ErrorResponse/Error/Code"), "HostedZoneAlreadyExists")

	w.equal(w.rest(getZones, "").get("IsTruncated"), "false")
	w.equal(w.rest(getZones+"sbyname", "").get("Name"), "b.com. a.b.com. a.org.")
	page := w.rest(getZones+"sbyname?dnsname=a.b.com&maxitems=1", "")
	w.equal(page.get("Name")+" "+page.get("PrivateZone")+" "+page.get("NextDNSName"), "a.b.com. true a.org.")
	w.equal(w.rest("route53 GET /2013-04-01"+private, "").get("VPCId"), "vpc-0123456789abcdef0")
	w.equal(w.rest(getZones+"/Z404", "").get("Code"), "NoSuchHostedZone")
}

func TestCallsAndStacksShareRecords(t *testing.T) {
	w := newWorld(t)
	w.create(`
Resources:
  Zone: {Type: AWS::Route53::HostedZone, Properties: {Name: example.com}}
  One: {Type: AWS::Route53::RecordSet, Properties: {HostedZoneId: !Ref Zone, Name: a.example.com, Type: A, TTL: 60, ResourceRecords: [10.0.0.1]}}
  Group:
    Type: AWS::Route53::RecordSetGroup
    DependsOn: Zone
    Properties: {HostedZoneName: example.com., RecordSets: [{Name: b.example.com., Type: A, TTL: 60, ResourceRecords: [10.0.0.2]}]}
Outputs: {Zone: {Value: !Ref Zone}}`)
	path := "/" + w.ends("CREATE_COMPLETE")["Zone"] + "/rrset"
	// Each change is an action, a label and an address.
	change := func(changes ...string) answer {
		var body strings.Builder
		for _, change := range changes {
			words := strings.Fields(change)
			fmt.Fprintf(&body, "<Change><Action>%s</Action><ResourceRecordSet><Name>%s.example.com.</Name><Type>A</Type><TTL>60</TTL>"+
				"<ResourceRecords><ResourceRecord><Value>%s</Value></ResourceRecord></ResourceRecords></ResourceRecordSet></Change>", words[0], words[1], words[2])
		}
		return w.rest(postZones+path+"/", "<R><ChangeBatch><Changes>"+body.String()+"</Changes></ChangeBatch></R>")
	}
	addresses := func() string { return w.rest(getZones+path+"?name=a.example.com", "").get("Value") }
	w.equal(w.rest(getZones+path, "").get("Type"), "NS SOA A A")

	w.equal(change("CREATE c 10.0.0.3", "CREATE a 10.0.0.9").get("Code"), "InvalidChangeBatch")
	w.equal(change("DELETE c 10.0.0.3").get("Code"), "InvalidChangeBatch")
	w.equal(addresses(), "10.0.0.1 10.0.0.2")

	id := change("UPSERT a 10.0.0.4", "UPSERT b 10.0.0.5", "UPSERT c 10.0.0.6").get("Id")
	w.equal(w.rest("route53 GET /2013-04-01"+id, "").get("Status"), "INSYNC")
	w.equal(addresses(), "10.0.0.4 10.0.0.5 10.0.0.6")
	change("DELETE a 10.0.0.4", "DELETE b 10.0.0.5")
	w.equal(addresses(), "10.0.0.6")
}
