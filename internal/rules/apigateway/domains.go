package apigateway

import (
	"iter"

	"formwork/internal/rule"
)

// certificateIn holds that a certificate is of a region, or with "" of the domain name's own.
func certificateIn(path, region string) rule.Check {
	return rule.In(path, func(c *rule.Context) {
		wanted := region
		if wanted == "" {
			wanted = c.Scope().Region
		}
		if at := c.Here(); at.ARNRegion() != "" && at.ARNRegion() != wanted {
			c.Fail(at, at, wanted).Explain("this certificate must be in %s, and is in %s", wanted, at.ARNRegion())
		}
	})
}

func isEmptyPath(mapping rule.Resource) bool { return mapping.Get("BasePath").Is("", "(none)") }

func mappingsOf(c *rule.Context, api rule.Resource) iter.Seq[rule.Resource] {
	return rule.Concat(c, api.NamedBy(mappingType, "RestApiId"), api.NamedBy(v2MappingType, "ApiId"))
}

func domainRules() []rule.Rule {
	both := []string{domainType, v2DomainType}
	return rule.For(domainType, badRequest, []rule.Rule{{
		ID: "apigateway/domain-name", Types: both,
		Summary:  "a domain name is a host's name in lower case, without underscores",
		Fix:      "write only the host, as in api.example.com",
		Evidence: rule.Reference("ApiGatewayV2::DomainName", "DomainName"),
		Check:    rule.Matches("DomainName", `[^A-Z_/: ]+`),
	}, {
		ID: "apigateway/certificate-of-other-endpoint", On: rule.Create,
		Summary:  "a REGIONAL domain name takes RegionalCertificateArn, and an EDGE one, which is the default, CertificateArn",
		Fix:      "use the property that goes with EndpointConfiguration.Types",
		Evidence: rule.Described("https://github.com/DylanAllen/noiiice/issues/6"),
		Check: rule.Each(rule.When(endpointIs("REGIONAL"), rule.Forbids("CertificateArn")),
			rule.When(endpointIs("EDGE"), rule.Forbids("RegionalCertificateArn"))),
	}, {
		ID: "apigateway/certificate-region", Types: both,
		Summary:  "an EDGE domain name's certificate must be in us-east-1, and a REGIONAL one's in its own region",
		Fix:      "request the certificate in that region",
		Evidence: rule.Quoted("https://github.com/DylanAllen/noiiice/issues/6"),
		Message:  "Invalid certificate ARN: %s. Certificate must be in '%s'.",
		Check: rule.Each(rule.When(endpointIs("EDGE"), certificateIn("CertificateArn", "us-east-1")), certificateIn("RegionalCertificateArn", ""),
			rule.In("DomainNameConfigurations.*", rule.When(rule.Is("EndpointType", "", "REGIONAL"), certificateIn("CertificateArn", "")))),
	}, {
		ID: "apigateway/certificate-not-arn", Types: both,
		Summary:  "a domain name's certificate is one of Certificate Manager, by its ARN",
		Fix:      "use the !Ref of an AWS::CertificateManager::Certificate",
		Evidence: rule.Reference("ApiGateway::DomainName", "CertificateArn"),
		Check: rule.Each(rule.Every("CertificateArn", mayBeManaged), rule.Every("RegionalCertificateArn", mayBeManaged),
			rule.Every("DomainNameConfigurations.*.CertificateArn", mayBeManaged)),
	}, {
		ID: "apigateway/base-path", Types: []string{mappingType, v2MappingType},
		Summary:  "a base path has only letters, digits and $-_.+!*'(), and only an ApiMappingKey may have slashes between its parts",
		Fix:      "remove the first and the last slash; for several parts, use an AWS::ApiGatewayV2::ApiMapping",
		Evidence: rule.CDK("aws-apigateway/lib/base-path-mapping"),
		Check:    rule.Each(rule.Matches("BasePath", `[\w$.+!*'(),-]+`), rule.Matches("ApiMappingKey", `[\w$.+!*'(),-]+(/[\w$.+!*'(),-]+)*`)),
	}, {
		ID: "apigateway/empty-base-path-not-alone", Types: []string{mappingType}, On: rule.Create, Code: conflict, MayPass: true,
		Summary:  "a domain name with a mapping that has no BasePath may refuse any other",
		Fix:      "give each mapping a BasePath",
		Evidence: rule.Quoted("https://github.com/aws/aws-cdk/issues/9581"),
		Message:  "Only one base path mapping is allowed if the base path is empty.",
		Check: func(c *rule.Context) {
			for other := range c.OthersLike(c.Get("DomainName").Text(), mappingType, "DomainName") {
				if other.Get("DomainName").Is(c.Get("DomainName").Text()) && isEmptyPath(other) != isEmptyPath(c.Resource) {
					c.Fail(c.Get())
				}
			}
		},
	}, {
		ID: "apigateway/base-path-to-v2-api", Types: []string{mappingType},
		Summary:  "a base path mapping can lead only to a REST API",
		Fix:      "use an AWS::ApiGatewayV2::ApiMapping for an HTTP or WebSocket API",
		Evidence: rule.Quoted("https://github.com/CodeGenieApp/serverless-express/issues/596"),
		Message:  "Mixing of REST APIs and HTTP APIs on the same domain name can only be accomplished through API Gateway's V2 DomainName interface.",
		Check:    rule.Every("RestApiId", func(at rule.Cursor) bool { return !at.Follow(v2APIType).IsKnown() }),
	}, {
		ID: "apigateway/v2-api-on-edge-domain", Types: []string{v2MappingType},
		Summary:  "an HTTP or WebSocket API can be mapped only to a REGIONAL domain name",
		Fix:      "declare the domain name as an AWS::ApiGatewayV2::DomainName",
		Evidence: rule.Described("https://github.com/amplify-education/serverless-domain-manager/pull/319"),
		Check: func(c *rule.Context) {
			if domain := c.Get("DomainName").Follow(domainType); domain.IsKnown() && endpointOf(domain) == "EDGE" && v2API.Of(c).IsKnown() {
				c.Fail(c.Get("DomainName"))
			}
		},
	}, {
		ID: "apigateway/still-mapped", Types: []string{apiType, v2APIType, stageType}, On: rule.Delete, When: rule.AtEnd,
		Summary:  "an API or a stage cannot be deleted while a domain name is mapped to it",
		Fix:      "delete the mapping first",
		Evidence: rule.Described("https://github.com/amplify-education/serverless-domain-manager/issues/406"),
		Check: rule.NotInUse(func(c *rule.Context) iter.Seq[rule.Resource] {
			if c.Type() != stageType {
				return mappingsOf(c, c.Resource)
			}
			return rule.Where(mappingsOf(c, restAPI.Of(c)), func(mapping rule.Resource) bool {
				return mapping.Get("Stage").Is(c.Get("StageName").Text())
			})
		}),
	}})
}

// mayBeManaged lets the ARNs of most other services pass, since only a parameter's assumed value has one.
func mayBeManaged(certificate rule.Cursor) bool {
	service := certificate.ARNService()
	return service != "" && service != "iam"
}
