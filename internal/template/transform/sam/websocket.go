package sam

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

var webSocketProperties = slices.Concat([]property{
	{"AccessLogSettings", aMap | global},
	{"ApiKeySelectionExpression", text | global | copied},
	{"DefaultRouteSettings", aMap | global},
	{"DisableExecuteApiEndpoint", aBool | aCall | global | copied},
	{"DisableSchemaValidation", aBool | aCall | global | copied},
	{"Domain", aMap | literal | global | resolved},
	{"FailOnWarnings", aBool | aCall | global}, // SAM does not pass it on
	{"IpAddressType", text | global | copied},
	{"PropagateTags", aBool | aCall | global},
	{"RouteSelectionExpression", text | required | global | copied},
	{"RouteSettings", aMap | global},
	{"StageVariables", aMap | global},
	{"Tags", aMap | global},

	{"Auth", aMap | resolved | unlessEmpty},
	{"Description", text | copied},
	{"Name", text},
	{"Routes", aMap | required | resolved},
	{"Routes.*", aMap},
	{"StageName", text},
}, domainProperties)

const connectRoute = "$connect"

func expandWebSocketAPI(s *source) {
	if entry := s.attributes.Entry("Condition"); isGiven(entry.Value) {
		s.warn(entry.KeyAt, "SAM ignores the Condition of a WebSocketApi, so it is always deployed")
	}
	s.attributes = pick(s.attributes, "DependsOn")
	s.checkWebSocketAPI()

	signed := signature("websocketapi:createdBy")
	api := s.addMain(s.id, fields{
		"Name": s.get("Name").Or(str(s.id)), "ProtocolType": str("WEBSOCKET"), "Tags": s.get("Tags").Merge(signed),
	})
	tags := s.propagatedTags().Merge(signed)

	name := s.get("StageName").Or(str("default"))
	label := when(name.Text() == "default", str("Default")).Or(name).Text()
	stage := s.addStageV2(s.id+label+"Stage", name, tags)
	for _, entry := range s.get("Routes").Entries() {
		route := s.addWebSocketRoute(entry, name)
		if isOn(s.get("RouteSettings")) {
			// The stage can have settings only for routes that exist.
			stage.dependOn(route.id)
		}
		if entry.Key == connectRoute && s.has("Auth") {
			s.authorizeConnections(api, route)
		}
	}
	s.addDomainV2(stage, tags)
}

func (s *source) checkWebSocketAPI() {
	routes, addresses := s.get("Routes"), s.get("IpAddressType")
	switch {
	case routes.Len() == 0:
		s.fail(routes, "WebSocket API must have at least one route.")
	case addresses.IsString() && addresses.Text() != "ipv4" && addresses.Text() != "dualstack":
		s.fail(addresses, "IpAddressType must be 'ipv4' or 'dualstack'.")
	case isOn(s.get("Domain", "MutualTlsAuthentication")):
		s.fail(s.get("Domain", "MutualTlsAuthentication"),
			"Mutual TLS domain name association is not supported for Websocket APIs.")
	case s.has("Auth") && !routes.Has(connectRoute):
		s.fail(s.get("Auth"), "Authorization is only available if there is a $connect route.")
	case s.get("StageName").Text() == defaultRoute:
		s.fail(s.get("StageName"), "Stages cannot be named $default for WebSocket APIs.")
	}
}

// addWebSocketRoute adds a route, its integration, and the permission to invoke its function.
func (s *source) addWebSocketRoute(entry value.Entry, stageName value.Value) *resource {
	key, settings := entry.Key, withoutNulls(entry.Value)
	word, function, parameters := alphanumeric(key), settings.Get("FunctionArn"), nonEmpty(settings.Get("RequestParameters"))
	switch {
	case word == "" || word != key && !slices.Contains([]string{connectRoute, "$disconnect", defaultRoute}, key):
		s.fail(settings, "Route key '%s' must be alphanumeric. "+
			"Only $connect, $disconnect, and $default special routes are supported.", key).atKey(entry)
		word = "Route"
	case isGiven(parameters) && key != connectRoute:
		s.fail(parameters, "Request parameters are only supported for the $connect route in WebSocket APIs.")
	case function.IsAbsent():
		s.fail(settings, "Route must have associated function.").atKey(entry).explain("the route %s needs a FunctionArn", key)
	}
	prefix := s.id + strings.ToUpper(word[:1]) + strings.ToLower(word[1:])

	integration := s.add(prefix+"Integration", "AWS::ApiGatewayV2::Integration", fields{
		"ApiId":           ref(s.id),
		"IntegrationType": str("AWS_PROXY"),
		"IntegrationUri":  subWith(invocationURI("${AWS::Partition}", "FunctionArn"), fields{"FunctionArn": function}),
		"TimeoutInMillis": settings.Get("IntegrationTimeout"),
	})
	route := s.add(prefix+"Route", "AWS::ApiGatewayV2::Route", fields{
		"ApiId":             ref(s.id),
		"RequestParameters": parameters,
		"RouteKey":          str(key),
		"Target":            single("Fn::Join", list(str("/"), list(str("integrations"), integration.ref()))),
	}).include(pick(settings,
		"ApiKeyRequired", "ModelSelectionExpression", "OperationName", "RequestModels", "RouteResponseSelectionExpression"))

	stages := "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${" + s.id + ".ApiId}/"
	sourceARN := subWith(stages+"${__StageName__}/"+key, fields{"__StageName__": stageName})
	if stageName.IsString() {
		sourceARN = sub(stages + stageName.Text() + "/" + key)
	}
	permission := s.permit(prefix+"Permission", target{name: function}, "apigateway.amazonaws.com",
		fields{"SourceArn": sourceARN})
	for _, r := range []*resource{integration, route, permission} {
		r.at = entry.KeyAt.Or(s.at)
	}
	return route
}

// authorizeConnections applies Auth to the $connect route, the only one that API Gateway authorizes.
func (s *source) authorizeConnections(api, route *resource) {
	auth := s.get("Auth")
	kind, function := auth.Get("AuthType"), auth.Get("AuthArn")
	switch name := strings.ToUpper(kind.Text()); {
	case !isOn(kind):
		s.fail(auth, "AuthType must be specified for additional auth configurations.")
	case name != "AWS_IAM" && name != "CUSTOM" && name != "NONE":
		s.fail(kind, "AuthType is not one of AWS_IAM, CUSTOM or NONE.")
	case name == "CUSTOM" && !isOn(function):
		s.fail(kind, "AuthArn must be specified if AuthType is CUSTOM.")
	case name != "CUSTOM" && auth.Len() > 1:
		s.fail(auth, "No additional configurations supported for AuthType %s.", name)
	case name != kind.Text() && name != "NONE":
		s.warn(kind.Range(), "SAM takes the AuthType %s for NONE, so anyone can connect; write %s", kind, name)
		kind = kind.WithText("NONE")
	default:
		kind = kind.WithText(name)
	}
	route.set(kind, "Properties", "AuthorizationType")
	if kind.Text() != "CUSTOM" {
		return
	}
	id := s.id + "ConnectAuthorizer"
	authorizer := s.add(id, "AWS::ApiGatewayV2::Authorizer", fields{
		"ApiId":                    api.ref(),
		"AuthorizerCredentialsArn": given(auth.Get("InvokeRole")),
		"AuthorizerType":           str("REQUEST"),
		"AuthorizerUri":            subWith(invocationURI("${AWS::Partition}", "AuthArn"), fields{"AuthArn": function}),
		"IdentitySource":           given(auth.Get("IdentitySource")),
		"Name":                     nonEmpty(auth.Get("Name")).Or(str(id)),
	})
	authorizer.at = s.properties.Entry("Auth").KeyAt.Or(s.at)
	route.set(authorizer.ref(), "Properties", "AuthorizerId")
	if !isOn(auth.Get("InvokeRole")) {
		s.permitAuthorizer("", "${AWS::Partition}", function)
	}
}
