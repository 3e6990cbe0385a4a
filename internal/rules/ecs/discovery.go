package ecs

import "formwork/internal/rule"

const (
	registryType = "AWS::ServiceDiscovery::Service"
	connect      = "ServiceConnectConfiguration"
	endpoints    = connect + ".Services.*"
)

func discoveryRules() []rule.Rule {
	connects := rule.IsTrue(connect + ".Enabled")
	return []rule.Rule{{
		ID:       "ecs/several-registries",
		Summary:  "a service can have only one of ServiceRegistries",
		Fix:      "keep one",
		Evidence: rule.Reference("ECS::Service", "ServiceRegistries"),
		Check:    rule.MaxItems("ServiceRegistries", 1),
	}, {
		ID:       "ecs/registry-arn",
		Summary:  "a RegistryArn must be the ARN of a Cloud Map service",
		Fix:      "use !GetAtt SERVICE.Arn, since !Ref gives only its id",
		Evidence: rule.Reference("ECS::Service", "ServiceRegistries.RegistryArn"),
		Check:    rule.Matches("ServiceRegistries.*.RegistryArn", `arn:[^:]+:servicediscovery:.+:service/.+`),
	}, {
		ID:       "ecs/registry-container-missing",
		Summary:  "a service whose task has the network mode bridge or host must give its registry a ContainerName and a ContainerPort",
		Fix:      "name a container and one of its ports",
		Evidence: rule.Reference("ECS::Service", "ServiceRegistries.ContainerName"),
		Check: withTask(func(c *rule.Context, task rule.Resource) {
			if !isAwsvpc(task) {
				rule.In("ServiceRegistries.*", rule.Needs("ContainerName", "ContainerPort"))(c)
			}
		}),
	}, {
		ID:       "ecs/registry-record-type",
		Summary:  "a service whose task has the network mode bridge or host can register only SRV records",
		Fix:      "give the Cloud Map service only an SRV record, or use the network mode awsvpc",
		Evidence: rule.CDK("aws-ecs/lib/base/base-service"),
		Check: withTask(func(c *rule.Context, task rule.Resource) {
			for arn := range c.Given("ServiceRegistries.*.RegistryArn") {
				if !isAwsvpc(task) && hasRecord(arn, "A") {
					c.Fail(arn)
				}
			}
		}),
	}, {
		ID:       "ecs/registry-port",
		Summary:  "a registry with SRV records needs either a Port, or a ContainerName and a ContainerPort",
		Fix:      "set one of the two",
		Evidence: rule.Reference("ECS::Service", "ServiceRegistries.ContainerPort"),
		Check: rule.When(rule.Has(awsvpc), rule.In("ServiceRegistries.*",
			rule.When(func(c *rule.Context) bool { return hasRecord(c.Property("RegistryArn"), "SRV") }, rule.OneOf("Port", "ContainerPort")))),
	}, {
		ID:       "ecs/registry-port-unused",
		Summary:  "a registry with A records and no SRV records takes neither a Port nor a ContainerPort",
		Fix:      "leave only the RegistryArn, or give the Cloud Map service an SRV record",
		Evidence: rule.Described("https://github.com/telia-oss/terraform-aws-ecs-fargate/pull/36"),
		Check: rule.When(rule.Has(awsvpc), rule.In("ServiceRegistries.*", rule.When(func(c *rule.Context) bool {
			return hasRecord(c.Property("RegistryArn"), "A") && !hasRecord(c.Property("RegistryArn"), "SRV")
		}, rule.Forbids("Port", "ContainerPort")))),
	}, {
		ID:       "ecs/connect-namespace-missing",
		Summary:  "Service Connect needs a Namespace, unless the cluster has ServiceConnectDefaults",
		Fix:      "set Namespace to the name or ARN of a Cloud Map namespace",
		Evidence: rule.CDK("aws-ecs/lib/base/base-service"),
		Check: rule.When(rule.And(connects, rule.Not(rule.Has(connect+".Namespace"))), func(c *rule.Context) {
			if cluster := c.Get("Cluster").Follow(clusterType); cluster.IsKnown() && !cluster.Get("ServiceConnectDefaults", "Namespace").IsSet() {
				c.Fail(c.Get(connect))
			}
		}),
	}, {
		ID:       "ecs/unknown-port-name",
		Summary:  "a PortName of a service must be the Name of one of its task's port mappings",
		Fix:      "give the port mapping that Name",
		Evidence: rule.Reference("ECS::Service", "ServiceConnectConfiguration.Services.PortName"),
		Check: withTask(func(c *rule.Context, task rule.Resource) {
			for name := range rule.Concat(c, c.Given(endpoints+".PortName"), c.Given("VpcLatticeConfigurations.*.PortName")) {
				if !someHas(task.Get(), mappings+".Name", name.Text()) {
					c.Fail(name)
				}
			}
		}),
	}, {
		ID:       "ecs/connect-aliases",
		Summary:  "an endpoint of Service Connect has at most one client alias",
		Fix:      "keep one",
		Evidence: rule.Reference("ECS::Service", "ServiceConnectConfiguration.Services.ClientAliases"),
		Check:    rule.MaxItems(endpoints+".ClientAliases", 1),
	}, {
		ID:       "ecs/connect-request-timeout",
		Summary:  "a PerRequestTimeoutSeconds needs a port mapping with an AppProtocol",
		Fix:      "set AppProtocol to http, http2 or grpc, or keep only IdleTimeoutSeconds",
		Evidence: rule.Reference("ECS::Service", "ServiceConnectConfiguration.Services.Timeout.PerRequestTimeoutSeconds"),
		Check: rule.In(endpoints, withTask(func(c *rule.Context, task rule.Resource) {
			timeout := c.Property("Timeout.PerRequestTimeoutSeconds")
			for mapping := range task.Get().Given(mappings) {
				if timeout.Int() > 0 && mapping.Get("Name").Is(c.Property("PortName").Text()) && !mapping.Get("AppProtocol").IsSet() {
					c.Fail(timeout)
				}
			}
		})),
	}, {
		ID:       "ecs/connect-name-taken",
		Summary:  "the discovery name of a Service Connect endpoint, which is by default its PortName, must be free in its namespace",
		Fix:      "set a DiscoveryName that no Cloud Map service and no other endpoint has, a replaced service's included",
		Evidence: rule.Described("https://github.com/aws/aws-cdk/issues/26524"),
		Check: rule.When(connects, func(c *rule.Context) {
			namespace := namespaceOf(c.Resource)
			if namespace == "" {
				return
			}
			for endpoint := range c.Given(endpoints) {
				name := discoveryName(endpoint)
				for other := range c.OthersLike(name.Text(), registryType, "Name") {
					if other.Get("Name").Is(name.Text()) && namespaceID(other.Get("NamespaceId").Or(other.Get("DnsConfig", "NamespaceId"))) == namespace {
						c.Fail(name)
					}
				}
				for other := range c.Others(serviceType) {
					for theirs := range other.Get().Given(endpoints) {
						if discoveryName(theirs).Is(name.Text()) && other.Get(connect, "Enabled").IsTrue() && namespaceOf(other) == namespace {
							c.Fail(name)
						}
					}
				}
			}
		}),
	}}
}

func hasRecord(arn rule.Cursor, recordType string) bool {
	registry := arn.Follow(registryType)
	return registry.IsKnown() && someHas(registry.Get(), "DnsConfig.DnsRecords.*.Type", recordType)
}

func discoveryName(endpoint rule.Cursor) rule.Cursor {
	return endpoint.Get("DiscoveryName").Or(endpoint.Get("PortName"))
}

// namespaceOf returns what tells a service's Service Connect namespace from others, or "".
func namespaceOf(service rule.Resource) string {
	if own := service.Get(connect, "Namespace"); own.IsSet() {
		return namespaceID(own)
	}
	return namespaceID(service.Get("Cluster").Follow(clusterType).Get("ServiceConnectDefaults", "Namespace"))
}

// namespaceID returns the id of a namespace that is known, and otherwise the name as it is given.
func namespaceID(name rule.Cursor) string {
	for _, kind := range []string{"PrivateDns", "Http", "PublicDns"} {
		if namespace := name.Follow("AWS::ServiceDiscovery::" + kind + "Namespace"); namespace.IsKnown() {
			return namespace.ID()
		}
	}
	return name.Text()
}
