package route53

import (
	"iter"

	"formwork/internal/aws/dns"
	"formwork/internal/rule"
)

const keyType = "AWS::Route53::KeySigningKey"

func zoneRules() []rule.Rule {
	const logGroup = "QueryLoggingConfig.CloudWatchLogsLogGroupArn"
	return rule.For(zoneType, invalidInput, []rule.Rule{{
		ID: "route53/zone-name-form", Code: "InvalidDomainName",
		Summary:  "a zone's name has labels of 1 to 63 characters, with single dots between them",
		Fix:      "look for an empty part, or a dot too many",
		Evidence: rule.CDK("aws-route53/lib/util"),
		Check:    rule.Every("Name", func(name rule.Cursor) bool { return name.Is(".") || isName(name) }),
	}, {
		ID: "route53/zone-changes-kind", On: rule.Update, Code: "PublicZoneVPCAssociation",
		Summary:  "a public zone cannot become private, nor a private one public",
		Fix:      "make a new zone under another logical id",
		Evidence: rule.Reference("Route53::HostedZone", ""),
		Check: func(c *rule.Context) {
			if vpcs := c.Get("VPCs"); vpcs.IsSet() != vpcs.Before().IsSet() {
				c.Fail(vpcs)
			}
		},
	}, {
		ID: "route53/private-zone-twice", Code: "ConflictingDomainExists",
		Summary:  "a VPC can have only one private zone of a name",
		Fix:      "use the zone that it has",
		Evidence: rule.Model("route53", "ConflictingDomainExists"),
		Check: rule.When(rule.Has("VPCs"), func(c *rule.Context) {
			for other := range c.OthersLike(c.Get("Name").Text(), zoneType, "Name") {
				if dns.ParseName(other.Get("Name").Text()) == dns.ParseName(c.Get("Name").Text()) {
					rule.Never("VPCs.*.VPCId", other.Get("VPCs").Pluck("VPCId")...)(c)
				}
			}
		}),
	}, {
		ID:       "route53/query-log-region",
		Summary:  "the log group for a zone's queries must be in us-east-1, whatever the stack's region",
		Fix:      "make the log group in a stack in us-east-1",
		Evidence: rule.Reference("Route53::HostedZone", "QueryLoggingConfig"),
		Check:    rule.Every(logGroup, isInVirginia),
	}, {
		ID:       "route53/query-log-of-private-zone",
		Summary:  "only a public zone can log its queries",
		Fix:      "log the VPC's queries with AWS::Route53Resolver::ResolverQueryLoggingConfig",
		Evidence: rule.Model("route53", "CreateQueryLoggingConfig.HostedZoneId"),
		Check:    rule.Excludes("VPCs", "QueryLoggingConfig"),
	}, {
		ID: "route53/zone-not-empty", On: rule.Delete, Code: "HostedZoneNotEmpty",
		Summary:  "a zone cannot be deleted while it has records other than its own NS and SOA",
		Fix:      "delete the records first; in a template, have them name the zone with !Ref",
		Evidence: rule.Model("route53", "HostedZoneNotEmpty"),
		Check: rule.NotInUse(func(c *rule.Context) iter.Seq[rule.Resource] {
			singles := rule.Where(c.NamedBy(recordType, "HostedZoneId"), func(single rule.Resource) bool {
				r := record{single.Get(), single}
				return !r.Get("Type").Is("NS", "SOA") || r.name() != r.apex()
			})
			return rule.Concat(c, singles, c.NamedBy(groupType, "HostedZoneId"))
		}),
	}, {
		ID: "route53/signing-key-spec", Types: []string{keyType}, Code: "InvalidKMSArn",
		Summary:  "the KMS key of a key-signing key must have the KeySpec ECC_NIST_P256 and the KeyUsage SIGN_VERIFY",
		Fix:      "make such a key, in us-east-1",
		Evidence: rule.Model("route53", "CreateKeySigningKey.KeyManagementServiceArn"),
		Check: rule.Every("KeyManagementServiceArn", func(arn rule.Cursor) bool {
			key := arn.Follow("AWS::KMS::Key")
			return !key.IsKnown() || key.Get("KeySpec").Is("ECC_NIST_P256") && key.Get("KeyUsage").Is("SIGN_VERIFY")
		}),
	}, {
		ID: "route53/signing-without-key", Types: []string{"AWS::Route53::DNSSEC"}, Code: "KeySigningKeyWithActiveStatusNotFound",
		Summary:  "a zone can be signed only once it has an active key-signing key",
		Fix:      "add an AWS::Route53::KeySigningKey with Status: ACTIVE, and make this resource depend on it",
		Evidence: rule.Model("route53", "KeySigningKeyWithActiveStatusNotFound"),
		Check: rule.Every("HostedZoneId", func(id rule.Cursor) bool {
			zone := id.Follow(zoneType)
			for key := range zone.NamedBy(keyType, "HostedZoneId") {
				if key.Get("Status").Is("ACTIVE") {
					return true
				}
			}
			return !zone.IsKnown()
		}),
	}})
}

func isInVirginia(arn rule.Cursor) bool {
	return arn.ARNRegion() == "" || arn.ARNRegion() == "us-east-1" || arn.ARNRegion() == "us-gov-west-1"
}
