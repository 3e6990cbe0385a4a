package servicediscovery

import (
	"slices"
	"strings"

	"formwork/internal/rule"
)

const recordTypes = "DnsConfig.DnsRecords.*.Type"

func serviceRules() []rule.Rule {
	return []rule.Rule{{
		ID:       "servicediscovery/service-name",
		Summary:  "the name of a service is labels of letters, digits, underscores and inner hyphens, with dots between them",
		Fix:      "replace the other characters",
		Evidence: rule.Model("servicediscovery", "CreateService.Name"),
		Check:    rule.Each(rule.Matches("Name", `\.|\w([\w-]{0,61}\w)?(\.\w([\w-]{0,61}\w)?)*`), rule.MaxLength("Name", 127)),
	}, {
		ID:       "servicediscovery/namespace-id",
		Summary:  "a service needs the id or the ARN of its namespace, not its name",
		Fix:      "set NamespaceId to !Ref of the namespace",
		Evidence: rule.Reference("ServiceDiscovery::Service", "NamespaceId"),
		Check: func(c *rule.Context) {
			if id := namespaceOf(c.Resource); !strings.HasPrefix(id.Text(), "ns-") && id.ARNService() == "" {
				c.Fail(id)
			}
		},
	}, {
		ID: "servicediscovery/service-taken", On: rule.Create, Code: "ServiceAlreadyExists",
		Summary:  "the services of a namespace must have different names, so one cannot be replaced under its own",
		Fix:      "choose another name; to replace a service, change its Name too",
		Evidence: rule.Model("servicediscovery", "ServiceAlreadyExists"),
		Check: rule.When(rule.Has("Name"), func(c *rule.Context) {
			for other := range c.OthersLike(c.Get("Name").Text(), serviceType, "Name") {
				if other.Get("Name").Is(c.Get("Name").Text()) && namespaceOf(other).Is(namespaceOf(c.Resource).Text()) {
					c.Fail(c.Get("Name"))
				}
			}
		}),
	}, {
		ID:       "servicediscovery/record-types",
		Summary:  "a service has A records, AAAA records, SRV records or several of those, or else a CNAME alone",
		Fix:      "list each type once",
		Evidence: rule.Model("servicediscovery", "DnsRecord.Type"),
		Check: rule.Each(rule.Among(recordTypes, "A", "AAAA", "SRV", "CNAME"), rule.UniqueAmong("Type", "DnsConfig.DnsRecords"),
			rule.When(func(c *rule.Context) bool { return c.Property("DnsConfig.DnsRecords").Len() > 1 }, rule.Never(recordTypes, "CNAME"))),
	}, {
		ID:       "servicediscovery/cname-settings",
		Summary:  "a service with a CNAME needs the RoutingPolicy WEIGHTED, and has no HealthCheckConfig",
		Fix:      "set that policy, or use A records",
		Evidence: rule.Reference("ServiceDiscovery::Service", "DnsConfig.DnsRecords.Type"),
		Check:    rule.When(rule.Or(rule.Not(rule.Is("DnsConfig.RoutingPolicy", "WEIGHTED")), rule.Has("HealthCheckConfig")), rule.Never(recordTypes, "CNAME")),
	}, {
		ID: "servicediscovery/record-types-change", On: rule.Update,
		Summary:  "an update cannot change the types of a service's records",
		Fix:      "replace the service, by giving it another Name",
		Evidence: rule.Reference("ServiceDiscovery::Service", "DnsConfig.DnsRecords"),
		Check: func(c *rule.Context) {
			records := c.Property("DnsConfig.DnsRecords")
			types := func(list rule.Cursor) []string { return slices.Sorted(slices.Values(list.Pluck("Type"))) }
			if records.IsSet() && records.Before().IsSet() && !slices.Equal(types(records), types(records.Before())) {
				c.Fail(records)
			}
		},
	}, {
		ID:       "servicediscovery/dns-in-http-namespace",
		Summary:  "a service of an HTTP namespace has no DnsConfig",
		Fix:      "remove it, or use a DNS namespace",
		Evidence: rule.CDK("aws-servicediscovery/lib/service"),
		Check:    rule.When(inNamespace(httpType), rule.Forbids("DnsConfig")),
	}, {
		ID:       "servicediscovery/private-health-check",
		Summary:  "a service of a private namespace cannot have a HealthCheckConfig",
		Fix:      "use HealthCheckCustomConfig",
		Evidence: rule.Reference("ServiceDiscovery::Service", "HealthCheckConfig"),
		Check:    rule.When(inNamespace(privateType), rule.Forbids("HealthCheckConfig")),
	}, {
		ID:       "servicediscovery/two-health-checks",
		Summary:  "a service has a HealthCheckConfig or a HealthCheckCustomConfig, not both",
		Fix:      "keep one",
		Evidence: rule.CDK("aws-servicediscovery/lib/service"),
		Check:    rule.AtMostOne("HealthCheckConfig", "HealthCheckCustomConfig"),
	}, {
		ID:       "servicediscovery/tcp-health-path",
		Summary:  "a TCP health check has no ResourcePath",
		Fix:      "remove it, or check with HTTP",
		Evidence: rule.Reference("ServiceDiscovery::Service", "HealthCheckConfig.ResourcePath"),
		Check:    rule.In("HealthCheckConfig", rule.When(rule.Is("Type", "TCP"), rule.Forbids("ResourcePath"))),
	}, {
		ID: "servicediscovery/instance-attributes", Types: []string{instanceType},
		Summary:  "an instance needs the attribute for each type of its service's records, and an alias needs the RoutingPolicy WEIGHTED",
		Fix:      "add AWS_INSTANCE_IPV4 for A, AWS_INSTANCE_IPV6 for AAAA, AWS_INSTANCE_CNAME for CNAME, or AWS_INSTANCE_PORT for SRV",
		Evidence: rule.Reference("ServiceDiscovery::Instance", "InstanceAttributes"),
		Check: func(c *rule.Context) {
			service, attributes := c.Get("ServiceId").Follow(serviceType), c.Get("InstanceAttributes")
			if alias := attributes.Get("AWS_ALIAS_DNS_NAME"); alias.IsSet() {
				if !service.Get("DnsConfig", "RoutingPolicy").Is("WEIGHTED") {
					c.Fail(alias)
				}
				return
			}
			endings := map[string]string{"A": "IPV4", "AAAA": "IPV6", "CNAME": "CNAME", "SRV": "PORT"}
			for record := range service.Get().Given(recordTypes) {
				if needed := "AWS_INSTANCE_" + endings[record.Text()]; !attributes.Get(needed).IsSet() {
					c.Fail(attributes).Explain("an instance of a service with %s records needs the attribute %s", record, needed)
				}
			}
		},
	}}
}

func inNamespace(typeName string) rule.Condition {
	return func(c *rule.Context) bool { return namespaceOf(c.Resource).Follow(typeName).IsKnown() }
}
