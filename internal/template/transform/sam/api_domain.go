package sam

import (
	"strings"

	"formwork/internal/aws"
	"formwork/internal/value"
)

// cloudFrontZone is the hosted zone of every CloudFront distribution, and so of every edge domain.
const cloudFrontZone = "Z2FDTNDATAQYW2"

var domainProperties = []property{
	{"Domain.DomainName", required},
	{"Domain.CertificateArn", required},
	{"Domain.BasePath", anything},
	{"Domain.BasePath.*", aString},
	{"Domain.MutualTlsAuthentication", aMap | closed | unlessEmpty},
	{"Domain.MutualTlsAuthentication.TruststoreUri", anything},
	{"Domain.MutualTlsAuthentication.TruststoreVersion", anything},
	{"Domain.EndpointAccessMode", unlessEmpty},
	{"Domain.IpAddressType", unlessEmpty},
	{"Domain.OwnershipVerificationCertificateArn", unlessEmpty},
	{"Domain.SecurityPolicy", unlessEmpty},
	{"Domain.Route53", aMap},
	{"Domain.Route53.SeparateRecordSetGroup", aBool | unlessEmpty},
}

// endpointType returns the domain's kind of endpoint, which must be among choices.
func (s *source) endpointType(choices ...string) value.Value {
	endpoint := s.get("Domain", "EndpointConfiguration").Or(str("REGIONAL"))
	s.oneOf(endpoint, "Domain.EndpointConfiguration", choices...)
	return endpoint
}

func (s *source) mutualTLS() value.Value {
	return nonEmpty(s.get("Domain", "MutualTlsAuthentication").MapChildren(nonEmpty))
}

// basePaths returns the paths at which the domain serves the API. The only one is absent if none is named.
func (s *source) basePaths() []value.Value {
	paths := nonEmpty(s.get("Domain", "BasePath"))
	if isGiven(paths) && !paths.IsString() && !paths.IsList() {
		s.warn(paths.Range(), "SAM ignores a BasePath that is not text, a list or a Ref to a parameter")
		paths = value.Value{}
	}
	if paths.IsList() {
		return paths.Items()
	}
	return []value.Value{paths}
}

func (s *source) addRestDomain(stage *resource) {
	settings := withoutNulls(s.get("Domain"))
	if settings.IsAbsent() {
		return
	}
	endpoint := s.endpointType("EDGE", "REGIONAL", "PRIVATE")
	generation, certificateKey, domainKey := "", "CertificateArn", "DomainName"
	own := pick(settings, "OwnershipVerificationCertificateArn").With("MutualTlsAuthentication", s.mutualTLS())
	switch endpoint.Text() {
	case "REGIONAL":
		certificateKey = "RegionalCertificateArn"
	case "PRIVATE":
		generation, domainKey, own = "V2", "DomainNameArn", pick(settings, "Policy")
	}
	domain := s.add("ApiGatewayDomainName"+generation+hash(settings.Get("DomainName")),
		"AWS::ApiGateway::DomainName"+generation, fields{
			certificateKey:          settings.Get("CertificateArn"),
			"EndpointConfiguration": pick(settings, "IpAddressType").With("Types", list(endpoint)),
		}).include(pick(settings, "DomainName", "SecurityPolicy", "EndpointAccessMode")).include(own)
	s.expose("DomainName"+generation, domain)

	for _, path := range s.basePaths() {
		name := alphanumeric(path.Text())
		written := !path.IsAbsent()
		if !isOff(settings.Get("NormalizeBasePath")) {
			path = path.WithText(name)
		}
		s.add(s.id+name+"BasePathMapping", "AWS::ApiGateway::BasePathMapping"+generation, fields{
			"BasePath":  when(written, path),
			domainKey:   domain.ref(),
			"RestApiId": ref(s.id),
			"Stage":     stage.ref(),
		})
	}
	if source := given(settings.Get("AccessAssociation", "VpcEndpointId")); generation == "V2" && isGiven(source) {
		s.add("DomainNameAccessAssociation"+hash(list(source, str(domain.id))),
			"AWS::ApiGateway::DomainNameAccessAssociation", fields{
				"DomainNameArn":               domain.ref(),
				"AccessAssociationSourceType": str("VPCE"),
				"AccessAssociationSource":     source,
			})
	}
	s.addRecordSets(domain, endpoint.Text())
}

// addDomainV2 adds the domain of an HTTP or WebSocket API.
func (s *source) addDomainV2(stage *resource, tags value.Value) {
	settings := withoutNulls(s.get("Domain"))
	if settings.IsAbsent() {
		return
	}
	configuration := pick(settings, "CertificateArn", "OwnershipVerificationCertificateArn", "SecurityPolicy").
		With("EndpointType", s.endpointType("REGIONAL"))
	domain := s.add("ApiGatewayDomainNameV2"+hash(settings.Get("DomainName")), "AWS::ApiGatewayV2::DomainName", fields{
		"DomainName":               settings.Get("DomainName"),
		"DomainNameConfigurations": list(configuration),
		"MutualTlsAuthentication":  s.mutualTLS(),
		"Tags":                     tags,
	})
	s.expose("DomainName", domain)
	for _, path := range s.basePaths() {
		if path.Text() != "" && !aws.OnlyOf(path.Text(), "/-_") {
			s.fail(path, "Invalid Basepath name provided.").explain("a BasePath may hold only letters, digits, /, - and _")
		}
		s.add(s.id+alphanumeric(path.Text())+"ApiMapping", "AWS::ApiGatewayV2::ApiMapping", fields{
			"ApiMappingKey": when(!path.IsAbsent(), path.WithText(strings.Trim(path.Text(), "/"))),
			"ApiId":         ref(s.id),
			"DomainName":    domain.ref(),
			"Stage":         stage.ref(),
		})
	}
	s.addRecordSets(domain, "REGIONAL")
}

// addRecordSets points the domain's name at it. APIs in the same hosted zone share one group of
// records, in which SAM repeats a record for each API on the domain.
func (s *source) addRecordSets(domain *resource, endpoint string) {
	settings, name := withoutNulls(s.get("Domain", "Route53")), s.get("Domain", "DomainName")
	if settings.IsAbsent() {
		return
	}
	zone := nonEmpty(settings.Get("HostedZoneId")).Or(settings.Get("HostedZoneName"))
	if zone.IsAbsent() {
		s.fail(settings, "HostedZoneId or HostedZoneName is required to enable Route53 support on Custom Domains.")
	}
	zoneKeys, isREST := pick(settings, "HostedZoneId", "HostedZoneName"), s.kind.name == restAPIType
	if !isREST && zoneKeys.Has("HostedZoneId") {
		zoneKeys = zoneKeys.Without("HostedZoneName")
	}
	separate := isREST && settings.Has("SeparateRecordSetGroup")
	if separate {
		zone = list(zone, name)
	}
	id := "RecordSetGroup" + hash(zone)
	group := s.resources[id]
	if group != nil && group.generated && s.kind.name == webSocketType {
		s.warn(settings.Range(), "SAM replaces the records of the other APIs in this hosted zone with those of a WebSocketApi")
	}
	if group == nil || !group.generated || separate || s.kind.name == webSocketType {
		group = s.add(id, "AWS::Route53::RecordSetGroup", nil).include(zoneKeys)
	}

	alias := fields{"EvaluateTargetHealth": settings.Get("EvaluateTargetHealth")}
	switch endpoint {
	case "REGIONAL":
		alias["HostedZoneId"] = getAtt(domain.id, "RegionalHostedZoneId")
		alias["DNSName"] = getAtt(domain.id, "RegionalDomainName")
	case "PRIVATE":
		alias["HostedZoneId"] = settings.Get("VpcEndpointHostedZoneId")
		alias["DNSName"] = settings.Get("VpcEndpointDomainName")
	default:
		alias["HostedZoneId"] = str(cloudFrontZone)
		alias["DNSName"] = settings.Get("DistributionDomainName").Or(getAtt(domain.id, "DistributionDomainName"))
	}
	record := pick(settings, "Region", "SetIdentifier").With("Name", name).With("AliasTarget", object(alias))
	records := []value.Value{record.With("Type", str("A"))}
	if isTrue(settings.Get("IpV6")) {
		records = append(records, record.With("Type", str("AAAA")))
	}
	existing := group.get("Properties", "RecordSets")
	s.limits.step(existing.Len())
	group.set(existing.Append(records...), "Properties", "RecordSets")
}
