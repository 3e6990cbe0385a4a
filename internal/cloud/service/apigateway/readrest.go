package apigateway

import (
	"cmp"
	"slices"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// RESTAPI returns the calls of the service apigateway.
func (s *Service) RESTAPI() *wire.Service {
	r := s.newReader("apigateway", toolkit.Paging{Size: "limit", Token: "position", Next: "position"}, "restApiId", restType, 25)
	embed, id := []string{"embed"}, func(property string) toolkit.Fields { return toolkit.Rename("Id", property) }
	r.serveAPIs("GetRestApis", "GetRestApi", showRESTAPI)
	r.servePart(collection{
		list: "GetResources", get: "GetResource", member: "resourceId", id: "ResourceId", noun: "Resource", show: showResource, listOptions: embed, getOptions: embed,
		order: func(resource value.Value) string { return resource.Get("Path").Text() },
	}, resourcesOf)
	r.servePart(collection{list: "GetModels", get: "GetModel", member: "modelName", id: "Name", noun: "Model", order: modelOrder, show: func(model, in value.Value) value.Value {
		return model.With("Id", value.String(catalog.Random("${lower:6}", in.Get("restApiId").Text()+model.Get("Name").Text())))
	}}, designed(modelType))
	r.servePart(collection{
		list: "GetAuthorizers", get: "GetAuthorizer", member: "authorizerId", id: "AuthorizerId", noun: "Authorizer", show: showing(`{"AuthType":"custom"}`, id("AuthorizerId")),
	}, designed(authorizerType))
	r.servePart(collection{
		list: "GetRequestValidators", get: "GetRequestValidator", member: "requestValidatorId", id: "RequestValidatorId", noun: "Request Validator",
		show: showing(`{"ValidateRequestBody":false,"ValidateRequestParameters":false}`, id("RequestValidatorId")),
	}, designed(validatorType))
	r.servePart(collection{
		list: "GetGatewayResponses", get: "GetGatewayResponse", member: "responseType", id: "ResponseType", noun: "Gateway Response",
		show: showing(`{"DefaultResponse":false,"ResponseParameters":{},"ResponseTemplates":{}}`, nil),
	}, designed(gatewayResponseType))
	r.servePart(collection{
		list: "GetDeployments", get: "GetDeployment", member: "deploymentId", id: "DeploymentId", noun: "Deployment", show: showing(`{}`, id("DeploymentId")),
	}, rowsOf(deploymentType))
	r.servePart(collection{list: "GetStages", get: "GetStage", member: "stageName", id: "StageName", noun: "stage", show: showStage, unpagedIn: "item"}, stagesOf)
	r.servePart(collection{
		list: "GetDocumentationParts", get: "GetDocumentationPart", member: "documentationPartId", id: "DocumentationPartId", noun: "Documentation part",
		show: showing(`{}`, id("DocumentationPartId")),
	}, rowsOf("AWS::ApiGateway::DocumentationPart"))
	r.serveMethods()
	r.servePlans()
	r.serve(collection{
		list: "GetDomainNames", get: "GetDomainName", member: "domainName", id: "DomainName", noun: "domain name", items: table(domainType, ""),
		show: showing(`{"DomainNameStatus":"AVAILABLE"}`, nil),
	})
	r.serve(collection{
		list: "GetBasePathMappings", get: "GetBasePathMapping", within: []string{"domainName"}, member: "basePath", id: "BasePath", noun: "base path mapping",
		items: func(tx *cloud.Tx, in value.Value) ([]value.Value, error) {
			return toolkit.Each(tx.Having("AWS::ApiGateway::BasePathMapping", "DomainName", in.Get("domainName").Text()), func(mapping cloud.Row) value.Value {
				return mapping.Model.With("BasePath", value.String(cmp.Or(mapping.Text("BasePath"), "(none)")))
			}).Items(), nil
		},
	})
	r.serve(collection{
		list: "GetVpcLinks", get: "GetVpcLink", member: "vpcLinkId", id: "VpcLinkId", noun: "VPC link", items: table("AWS::ApiGateway::VpcLink", ""),
		show: showing(`{"Status":"AVAILABLE"}`, id("VpcLinkId")),
	})
	r.serve(collection{
		list: "GetClientCertificates", get: "GetClientCertificate", member: "clientCertificateId", id: "ClientCertificateId", noun: "Client Certificate",
		items: table("AWS::ApiGateway::ClientCertificate", ""),
	})
	r.servePart(collection{
		list: "GetDocumentationVersions", get: "GetDocumentationVersion", member: "documentationVersion", id: "DocumentationVersion", noun: "Documentation version",
		show: showing(`{}`, toolkit.Rename("Version", "DocumentationVersion")),
	}, rowsOf("AWS::ApiGateway::DocumentationVersion"))
	r.serveTags("resourceArn", map[string]string{"restapis": restType, "restapis/stages": stageType, "usageplans": planType, "apikeys": keyType, "domainnames": domainType})
	r.Serve("GetAccount", nil, func(tx *cloud.Tx, _ value.Value) (value.Value, error) {
		account := defaults(`{"ThrottleSettings":{"BurstLimit":5000,"RateLimit":10000},"Features":["UsagePlans"],"ApiKeyVersion":"4"}`)
		for _, row := range tx.List("AWS::ApiGateway::Account") {
			account = account.With("CloudWatchRoleArn", row.Model.Get("CloudWatchRoleArn"))
		}
		return account, nil
	})
	return r.Service
}

// modelOrder has the two models that AWS makes come first.
func modelOrder(model value.Value) string {
	name := model.Get("Name").Text()
	if slices.Contains(defaultModels, name) {
		return " " + name
	}
	return name
}

func showRESTAPI(tx *cloud.Tx, d *design) value.Value {
	endpoint := d.api.Get("EndpointConfiguration")
	types := endpoint.Get("Types").Or(value.List(d.api.Get("Parameters", "endpointConfigurationTypes").Or(value.String("EDGE"))))
	addresses := "ipv4"
	if types.Index(0).Text() == "PRIVATE" {
		addresses = "dualstack"
	}
	api := defaults(`{"ApiKeySourceType":"HEADER","DisableExecuteApiEndpoint":false}`).Merge(d.api).
		With("EndpointConfiguration", endpoint.With("Types", types).With("IpAddressType", endpoint.Get("IpAddressType").Or(value.String(addresses)))).
		With("BinaryMediaTypes", toolkit.NonEmpty(value.Strings(binaryMediaTypes(d.api)...))).With("Policy", d.policy(tx.Scope))
	return toolkit.Rename("Id", "RestApiId").Rename("ApiKeySource", "ApiKeySourceType").ToAPI(api)
}

// resourcesOf returns a REST API's resources, with their paths and methods.
func resourcesOf(tx *cloud.Tx, api cloud.Row) (resources []value.Value) {
	d := designOf(tx, api)
	paths, methods := d.paths(), map[string]value.Value{}
	for _, method := range d.parts[methodType] {
		id := method.Get("ResourceId").Text()
		methods[id] = methods[id].With(strings.ToUpper(method.Get("HttpMethod").Text()), method)
	}
	for _, resource := range append(d.parts[resourceType], toolkit.One("ResourceId", api.Model.Get("RootResourceId"))) {
		id := resource.Get("ResourceId").Text()
		resources = append(resources, resource.With("Path", toolkit.Text(paths[id])).With("ResourceMethods", methods[id]))
	}
	return resources
}

func showResource(resource, in value.Value) value.Value {
	show := func(value.Value) value.Value { return value.Map() }
	if slices.Contains(in.Get("embed").Texts(), "methods") {
		show = showMethod
	}
	return resource.With("Id", resource.Get("ResourceId")).With("ResourceMethods", resource.Get("ResourceMethods").MapChildren(show))
}

// serveMethods declares the calls that each get a piece of a method.
func (r reader) serveMethods() {
	type step struct{ key, noun string }
	integration := step{"MethodIntegration", "Integration"}
	for operation, piece := range map[string]struct {
		steps    []step
		byStatus bool
	}{
		"GetMethod": {}, "GetIntegration": {steps: []step{integration}},
		"GetMethodResponse":      {[]step{{"MethodResponses", "Response"}}, true},
		"GetIntegrationResponse": {[]step{integration, {"IntegrationResponses", "Response"}}, true},
	} {
		members := []string{r.owner, "resourceId", "httpMethod"}
		if piece.byStatus {
			members = append(members, "statusCode")
		}
		r.Serve(operation, members, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			api, err := r.api(tx, in)
			if err != nil {
				return value.Value{}, err
			}
			resource := withText(resourcesOf(tx, api), "ResourceId", in.Get("resourceId").Text())
			if resource.IsAbsent() {
				return resource, invalidIdentifier("Resource")
			}
			found := resource.Get("ResourceMethods", in.Get("httpMethod").Text())
			if found.IsAbsent() {
				return found, invalidIdentifier("Method")
			}
			found = showMethod(found)
			for _, step := range piece.steps {
				if found = found.Get(step.key); found.IsAbsent() {
					return found, invalidIdentifier(step.noun)
				}
			}
			if piece.byStatus {
				if found = found.Get(in.Get("statusCode").Text()); found.IsAbsent() {
					return found, notFound("Invalid Response status code specified")
				}
			}
			return found, nil
		})
	}
}

func showMethod(method value.Value) value.Value {
	shown := defaults(`{"ApiKeyRequired":false,"AuthorizationType":"NONE"}`).Merge(method).With("MethodResponses", byStatus(method.Get("MethodResponses")))
	integration := method.Get("Integration")
	if integration.IsAbsent() {
		return shown
	}
	integration = defaults(`{"CacheKeyParameters":[],"PassthroughBehavior":"WHEN_NO_MATCH","TimeoutInMillis":29000}`).
		With("CacheNamespace", method.Get("ResourceId")).Merge(integration).With("IntegrationResponses", byStatus(integration.Get("IntegrationResponses")))
	// Only an integration with an HTTP endpoint has a connection.
	if strings.HasPrefix(integration.Get("Type").Text(), "HTTP") {
		integration = integration.With("ConnectionType", integration.Get("ConnectionType").Or(value.String("INTERNET")))
	} else {
		integration = integration.Without("ConnectionType")
	}
	return shown.With("MethodIntegration", toolkit.Rename("HttpMethod", "IntegrationHttpMethod").ToAPI(integration))
}

func byStatus(responses value.Value) (keyed value.Value) {
	for _, response := range responses.Items() {
		keyed = keyed.With(response.Get("StatusCode").Text(), response)
	}
	return keyed
}

func showStage(stage, _ value.Value) value.Value {
	settings := value.Map()
	for _, setting := range stage.Get("MethodSettings").Items() {
		key := strings.TrimPrefix(setting.Get("ResourcePath").Text(), "/") + "/" + setting.Get("HttpMethod").Text()
		settings = settings.With(key, defaults(`{"MetricsEnabled":false,"DataTraceEnabled":false,"ThrottlingBurstLimit":5000,"ThrottlingRateLimit":10000,
			"CachingEnabled":false,"CacheTtlInSeconds":300,"CacheDataEncrypted":false,"RequireAuthorizationForCacheControl":true,
			"UnauthorizedCacheControlHeaderStrategy":"SUCCEED_WITH_RESPONSE_HEADER"}`).Merge(setting))
	}
	shown := defaults(`{"CacheClusterEnabled":false,"CacheClusterStatus":"NOT_AVAILABLE","TracingEnabled":false}`).Merge(stage).With("MethodSettings", settings)
	if stage.Get("CacheClusterEnabled").IsTrue() {
		shown = shown.With("CacheClusterStatus", value.String("AVAILABLE"))
	}
	if canary := stage.Get("CanarySetting"); canary.IsMap() {
		shown = shown.With("CanarySettings", defaults(`{"PercentTraffic":0,"UseStageCache":false}`).With("DeploymentId", stage.Get("DeploymentId")).Merge(canary))
	}
	return shown.With("AccessLogSettings", stage.Get("AccessLogSetting"))
}

func (r reader) servePlans() {
	r.serve(collection{
		list: "GetUsagePlans", get: "GetUsagePlan", member: "usagePlanId", id: "Id", noun: "Usage Plan", items: table(planType, ""),
		show: func(plan, in value.Value) value.Value {
			if quota := plan.Get("Quota"); quota.IsMap() {
				plan = plan.With("Quota", defaults(`{"Offset":0}`).Merge(quota))
			}
			generated := value.String(plan.Get("Tags", "aws:cloudformation:logical-id").Text() + "-" + plan.Get("Id").Text())
			plan = plan.With("UsagePlanName", plan.Get("UsagePlanName").Or(generated))
			return showing(`{"ApiStages":[]}`, toolkit.Rename("Name", "UsagePlanName"))(plan, in)
		},
	})
	r.serve(collection{
		list: "GetApiKeys", get: "GetApiKey", member: "apiKey", id: "Id", noun: "API Key",
		listOptions: []string{"includeValues", "nameQuery"}, getOptions: []string{"includeValue"},
		items: func(tx *cloud.Tx, in value.Value) ([]value.Value, error) {
			keys := tx.Where(keyType, func(key cloud.Row) bool {
				return !key.Assumed && strings.HasPrefix(key.Text("Name"), in.Get("nameQuery").Text())
			})
			return toolkit.Each(keys, showKey).Items(), nil
		},
		show: func(key, in value.Value) value.Value {
			if in.Get("includeValue").Or(in.Get("includeValues")).IsTrue() {
				return key
			}
			return key.Without("Value")
		},
	})
	r.serve(collection{
		list: "GetUsagePlanKeys", get: "GetUsagePlanKey", within: []string{"usagePlanId"}, member: "keyId", id: "Id", noun: "Usage Plan Key",
		items: func(tx *cloud.Tx, in value.Value) ([]value.Value, error) {
			plan := tx.Get(planType, in.Get("usagePlanId").Text())
			if !plan.Exists() {
				return nil, invalidIdentifier("Usage Plan")
			}
			return toolkit.Each(tx.Having(planKeyType, "UsagePlanId", plan.ID), func(link cloud.Row) value.Value {
				return showKey(tx.Get(keyType, link.Text("KeyId"))).With("Id", link.Model.Get("KeyId")).With("Type", link.Model.Get("KeyType"))
			}).Items(), nil
		},
	})
}

func showKey(key cloud.Row) value.Value {
	stages := toolkit.Each(key.Model.Get("StageKeys").Items(), func(stage value.Value) value.Value {
		return value.String(stage.Get("RestApiId").Text() + "/" + stage.Get("StageName").Text())
	})
	return defaults(`{"Enabled":false}`).Merge(dated(key)).Merge(value.Map(toolkit.Pair("Id", key.ID), toolkit.Pair("Value", keyValue(key)), value.Pair("StageKeys", stages)))
}
