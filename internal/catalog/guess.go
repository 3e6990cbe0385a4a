package catalog

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

// guesses returns the formats of a read-only text. One inside a description of the
// whole resource, such as Workgroup.NamespaceName, repeats the property of its name.
func (t *Type) guesses(path value.Path, s *shape) []format {
	name := path[len(path)-1]
	guessed := format{text: t.guess(name, s), guess: true}
	switch isOwn := len(path) == 2 && path[0] == t.shortName(); {
	case guessed.text == "1" && slices.Contains(t.PrimaryIdentifier, name):
		guessed.text = "${Serial}"
	case isOwn && t.isOwnARN(name):
		return []format{{text: "${" + formatARN + "}", guess: true}}
	case isOwn && t.root.properties[name] != nil:
		return []format{{text: "${" + name + "}", guard: name}, guessed}
	}
	return []format{guessed}
}

// guess returns the format of a read-only text for which no fact gives one, going by its name.
func (t *Type) guess(name string, s *shape) string {
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool {
			end := name[max(len(name)-len(suffix), 0):]
			return strings.EqualFold(end, suffix) && (end == suffix || end == name || len(suffix) > 6 || end == strings.ToUpper(suffix))
		})
	}
	host := "${lower:12}." + t.arnService + ".${Region}.${URLSuffix}"
	for _, referent := range referents() {
		// An FSx volume's own VolumeId is not that of an EC2 volume.
		isForeign := t.Name != referent.Type && strings.EqualFold(name, t.shortName()+"Id")
		if !isForeign && (ends(referent.Suffixes[0]) || demands()[name+"s"].Type == referent.Type) {
			return referent.Prefix + "${hex:17}"
		}
	}
	switch {
	case ends("Reason", "Message", "Description", "StateDetails", "StatusDetails"):
		return ""
	case ends("RoleArn"):
		return "arn:${Partition}:iam::${Account}:role/${mixed:12}"
	case ends("SecretArn"):
		return "arn:${Partition}:secretsmanager:${Region}:${Account}:secret:${lower:12}-${mixed:6}"
	case ends("KeyArn", "KmsKeyId"):
		return "arn:${Partition}:kms:${Region}:${Account}:key/${uuid}"
	case ends("TopicArn"):
		return "arn:${Partition}:sns:${Region}:${Account}:${mixed:12}"
	case ends("StackArn"):
		return "arn:${Partition}:cloudformation:${Region}:${Account}:stack/${Generated}/${uuid}"
	case ends("Arn"):
		return t.arnPrefix() + kebab(name[:len(name)-len("Arn")]) + "/${uuid}"
	case s != nil && s.format == "date-time" || ends("Time", "At", "Date", "Timestamp", "Created", "Modified", "On") ||
		strings.HasPrefix(kebab(name), "time-") && !ends("Zone") || strings.HasPrefix(kebab(name), "date-"):
		return "${Now}"
	case ends("AccountId", "OwnerId", "Owner", "Account"):
		return "${Account}"
	case ends("Region", "RegionName"):
		return "${Region}"
	case ends("AvailabilityZone", "AvailabilityZoneName"):
		return "${Region}a"
	case ends("HostedZoneId"):
		return "Z${upper:13}"
	case ends("VpcEndpointId"):
		return "vpce-${hex:17}"
	case ends("Url", "Uri", "EndpointPrefix"):
		return "https://" + host
	case ends("Ipv6Address"):
		return "2600:1f18:${hex:4}::${hex:4}"
	case ends("PublicIp", "PublicIpAddress"):
		return "52.${octet}.${octet}.${octet}"
	case ends("Ip", "IpAddress", "Ipv4Address"):
		return "10.0.${octet}.${octet}"
	case ends("Endpoint", "DnsName", "DomainName", "Dns", "Address", "Hostname", "Domain"):
		return host
	case ends("Port"):
		return "443"
	case ends("Status", "State"):
		return "ACTIVE"
	case ends("Version", "VersionNumber", "Revision", "Count"):
		return "1"
	case name == "ResourceType":
		return t.shortName()
	case ends("Name") && t.NameProperty != "":
		return "${" + t.NameProperty + "}"
	case ends("Name"):
		return "${Generated}"
	case ends("Id") && t.Service() == "EC2":
		return initials(t.shortName()) + "-${hex:17}"
	}
	return "${uuid}"
}

// initials turns TrafficMirrorFilter into tmf, as EC2 does for most of its ids.
func initials(name string) (letters string) {
	for word := range strings.SplitSeq(kebab(name), "-") {
		letters += word[:1]
	}
	return letters
}
