package sam

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"formwork/internal/value"
)

var restAPIProperties = slices.Concat([]property{
	{"Auth", aMap | closed | global | resolved},
	{"Auth.AddApiKeyRequiredToCorsPreflight", anything},
	{"Auth.AddDefaultAuthorizerToCorsPreflight", anything},
	{"Auth.ApiKeyRequired", anything},
	{"Auth.InvokeRole", anything},
	{"Auth.ResourcePolicy", aMap | unlessEmpty},
	{"Auth.UsagePlan", aMap | closed},
	{"Auth.UsagePlan.CreateUsagePlan", required},
	{"Auth.UsagePlan.Description", unlessEmpty},
	{"Auth.UsagePlan.Quota", unlessEmpty},
	{"Auth.UsagePlan.Tags", unlessEmpty},
	{"Auth.UsagePlan.Throttle", unlessEmpty},
	{"Auth.UsagePlan.UsagePlanName", unlessEmpty},
	{"Name", text | global | copied | unlessEmpty},
	{"DefinitionUri", aString | aMap | global | unlessEmpty},
	{"CacheClusterEnabled", aBool | aCall | global},
	{"CacheClusterSize", text | global},
	{"MergeDefinitions", aBool | global},
	{"Variables", aMap | global},
	{"EndpointConfiguration", aString | aMap | global | unlessEmpty},
	{"MethodSettings", aList | aCall | global},
	{"BinaryMediaTypes", aList | aCall | global | copied | resolved},
	{"MinimumCompressionSize", aNumber | aCall | global | copied},
	{"Cors", text | aMap | closed | global},
	{"Cors.AllowCredentials", anything},
	{"Cors.AllowHeaders", anything},
	{"Cors.AllowMethods", anything},
	{"Cors.AllowOrigin", anything},
	{"Cors.MaxAge", anything},
	{"GatewayResponses", aMap | global},
	{"GatewayResponses.*", aMap | closed},
	{"GatewayResponses.*.ResponseParameters", aMap | closed},
	{"GatewayResponses.*.ResponseParameters.Headers", aMap},
	{"GatewayResponses.*.ResponseParameters.Paths", aMap},
	{"GatewayResponses.*.ResponseParameters.QueryStrings", aMap},
	{"GatewayResponses.*.ResponseTemplates", aMap},
	{"GatewayResponses.*.StatusCode", aString | aNumber},
	{"AccessLogSetting", aMap | global},
	{"CanarySetting", aMap | global},
	{"TracingEnabled", aBool | aCall | global},
	{"OpenApiVersion", aString | aNumber | global | unlessEmpty},
	{"Domain", aMap | literal | global | resolved},
	{"AlwaysDeploy", aBool | global},
	{"PropagateTags", aBool | aCall | global},
	{"SecurityPolicy", global | copied | unlessEmpty},
	{"EndpointAccessMode", global | copied | unlessEmpty},

	{"ApiKeySourceType", text | copied | unlessEmpty},
	{"DefinitionBody", aMap},
	{"Description", text | copied | unlessEmpty},
	{"DisableExecuteApiEndpoint", aBool | aCall},
	{"FailOnWarnings", aBool | aCall | copied | unlessEmpty},
	{"Mode", text | copied | unlessEmpty},
	{"Models", aMap},
	{"Models.*", aMap},
	{"Policy", copied | unlessEmpty},
	{"StageName", text | required},
	{"Tags", aMap},
}, authorizerProperties, domainProperties)

var openAPIVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[23](\.\d)(\.\d)?$`) })

func expandRestAPI(s *source) {
	a := s.apis[s.id]
	switch version := s.get("OpenApiVersion"); {
	case isGiven(version) && !openAPIVersion().MatchString(version.Text()):
		s.fail(version, "The OpenApiVersion value must be of the format '3.0.0'.")
	case !isOn(s.get("StageName")):
		s.fail(s.get("StageName"), "StageName cannot be empty.")
	case s.get("MergeDefinitions").IsTrue() && s.has("DefinitionUri"):
		s.fail(s.get("MergeDefinitions"), "Cannot set 'MergeDefinitions' to True when using `DefinitionUri`.")
	}
	a.guardPaths()
	a.addCORS()
	a.addRestAuth()
	a.addGatewayResponses()
	a.addBinaryMediaTypes()
	a.addModels()
	a.disableDefaultEndpoint()
	a.convertToOpenAPI3()

	restAPI := s.addMain(s.id, fields{"Body": a.body, "BodyS3Location": s.definitionLocation()})
	a.configureEndpoint(restAPI)
	stage := s.add(a.stageID(s.get("StageName")), "AWS::ApiGateway::Stage", fields{
		"DeploymentId": a.addDeployment(restAPI).ref(), "RestApiId": restAPI.ref(), "Tags": tagList(s.get("Tags")),
	}).include(pick(s.properties, "AccessLogSetting", "CacheClusterEnabled", "CacheClusterSize", "CanarySetting",
		"MethodSettings", "StageName", "TracingEnabled", "Variables"))
	s.expose("Stage", stage)
	a.addRestDomain(stage)
	a.addUsagePlan(stage)
	s.propagateTags()
}

// addDeployment adds a deployment whose id follows all that a stage must be
// deployed again for, since only a new resource deploys anything.
func (a *api) addDeployment(restAPI *resource) *resource {
	functionNames := fields{}
	for _, r := range a.routes {
		functionNames[r.event.owner.id] = a.resolve(r.event.owner.get("FunctionName"))
	}
	sum := digest(object(fields{
		"Definition":    pick(restAPI.get("Properties"), "Body", "BodyS3Location"),
		"Settings":      pick(a.properties, "OpenApiVersion", "Domain"),
		"FunctionNames": object(functionNames),
		"Time":          when(a.get("AlwaysDeploy").IsTrue(), str(time.Now().Format(time.RFC3339Nano))),
	}))
	deployment := a.add(a.id+"Deployment"+sum[:hashLength], "AWS::ApiGateway::Deployment", fields{
		"Description": str("RestApi deployment id: " + sum),
		"RestApiId":   restAPI.ref(),
		// SAM makes this spare stage unless the template opts out by naming a version.
		"StageName": when(!a.has("OpenApiVersion"), str("Stage")),
	})
	a.expose("Deployment", deployment)
	return deployment
}

func (a *api) configureEndpoint(restAPI *resource) {
	settings := a.get("EndpointConfiguration")
	if !settings.IsMap() || isCall(settings) {
		// Only the commercial partition has edge endpoints, which are the default.
		settings = single("Type", settings.Or(when(a.Partition != "aws", str("REGIONAL"))))
	}
	if settings.Has("VPCEndpointIds") && settings.Has("VpcEndpointIds") {
		a.fail(settings, "'VPCEndpointIds' and 'VpcEndpointIds' cannot be used together in EndpointConfiguration.")
	}
	if settings.Len() > 0 {
		restAPI.include(object(fields{
			"Parameters": nonEmpty(single("endpointConfigurationTypes", settings.Get("Type"))),
			"EndpointConfiguration": object(fields{
				"IpAddressType":  settings.Get("IpAddressType"),
				"Types":          nonEmpty(list(settings.Get("Type"))),
				"VpcEndpointIds": settings.Get("VPCEndpointIds").Or(settings.Get("VpcEndpointIds")),
			}),
		}))
	}
}

func (a *api) addGatewayResponses() {
	if !a.needsDefinition("GatewayResponses") {
		return
	}
	places := map[string]string{"Headers": "header", "Paths": "path", "QueryStrings": "querystring"}
	for _, response := range a.get("GatewayResponses").Entries() {
		if isCall(response.Value) || isCall(a.get("GatewayResponses")) {
			a.fail(response.Value, "Unable to set GatewayResponses attribute because "+
				"intrinsic functions are not supported for this field.")
		}
		parameters := fields{}
		for _, place := range response.Value.Get("ResponseParameters").Entries() {
			for _, parameter := range place.Value.Entries() {
				parameters["gatewayresponse."+places[place.Key]+"."+parameter.Key] = parameter.Value
			}
		}
		a.set(object(fields{
			"responseParameters": object(parameters),
			"responseTemplates":  given(response.Value.Get("ResponseTemplates")).Or(value.Map()),
			"statusCode":         nonEmpty(response.Value.Get("StatusCode")).Stringified(),
		}), "x-amazon-apigateway-gateway-responses", response.Key)
	}
}

func (a *api) addBinaryMediaTypes() {
	if types := a.get("BinaryMediaTypes"); isOn(types) && a.isValid() {
		a.set(types.Rewrite(func(v value.Value) value.Value {
			return when(v.IsString(), v.WithText(strings.ReplaceAll(v.Text(), "~1", "/"))).Or(v)
		}), "x-amazon-apigateway-binary-media-types")
	}
}

func (a *api) addModels() {
	if !a.needsDefinition("Models") {
		return
	}
	for _, model := range a.get("Models").Entries() {
		if !isOn(model.Value.Get("type")) {
			a.failStructure(model.Value, "'Models' schema is missing required property 'type'.")
		}
		a.set(model.Value, "definitions", strings.ToLower(model.Key))
	}
	a.convertToOpenAPI3()
}

// convertToOpenAPI3 moves what was written in Swagger's terms to where OpenAPI 3 has it. SAM
// also does this after Auth and after Models, and each time nests the CORS headers one schema deeper.
func (a *api) convertToOpenAPI3() {
	if a.body.Has("swagger") || !a.isOpenAPI3() {
		return
	}
	for _, move := range [][2]string{{"securityDefinitions", "securitySchemes"}, {"definitions", "schemas"}} {
		if v := a.body.Get(move[0]); isOn(v) {
			a.set(v, "components", move[1])
			a.body = a.body.Without(move[0])
		}
	}
	for _, path := range a.paths() {
		item := a.body.Get("paths", path)
		a.expectMap(item, "Value of '%s' path must be a dictionary according to Swagger spec.", path)
		options := item.Get("options")
		if !options.IsMap() {
			continue
		}
		a.expectMap(options.Get("responses"), "Invalid responses in options method for path %s: It should be a map.", path)
		if headers := options.Get("responses", "200", "headers"); headers.IsMap() {
			options = options.WithPath([]string{"responses", "200", "headers"},
				headers.MapChildren(func(header value.Value) value.Value { return single("schema", header) }))
		}
		a.set(options.Without("produces", "consumes"), "paths", path, "options")
	}
}
