package apigateway

import (
	"cmp"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/openapi"
	"formwork/internal/aws/policy"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// The longest that an integration may take, unless it says otherwise.
const (
	RESTTimeout = 29 * time.Second
	HTTPTimeout = 30 * time.Second
)

// Definition is a design, made ready to serve. It never changes.
type Definition struct {
	// Revision tells it from the API's earlier and later ones.
	Revision time.Time
	// Unsupported names what keeps the whole API from being served, if anything does.
	Unsupported string
	// IsDisabled is the API's DisableExecuteApiEndpoint.
	IsDisabled bool
	Routes     openapi.Router[*Route]

	// CORS is an HTTP API's CorsConfiguration. The rest is a REST API's.
	CORS             value.Value
	BinaryMediaTypes []string
	// Policy is nil if there is none.
	Policy *policy.Policy
	// KeyFromAuthorizer says that API keys do not come in a header.
	KeyFromAuthorizer bool
	// GatewayResponses are by their type, and Models are schemas by their name.
	GatewayResponses, Models map[string]value.Value
}

// Route is an HTTP API's route, or a REST API's method.
type Route struct {
	openapi.Route
	ResourceID, OperationName string
	// Authorization is NONE, CUSTOM or another AuthorizationType. Authorizer is nil if it needs none, or that is missing.
	Authorization string
	Authorizer    *Authorizer
	NeedsKey      bool
	// Required are the parameters, and BodyModels the models by content type, that a validator holds requests to.
	Required    []openapi.Parameter
	BodyModels  value.Value
	Integration Integration
}

// Key returns the route as an HTTP API names it.
func (r *Route) Key() string { return cmp.Or(strings.TrimSpace(r.Method+" "+r.Path), Default) }

// Function is how an integration or an authorizer calls Lambda.
type Function struct {
	// URI may hold stage variables. Without a Role, the function's own policy must allow the call.
	URI, Role string
	// Version2 is the payload's format.
	Version2 bool
}

// Integration is what answers a route's requests.
type Integration struct {
	// Type is "" if there is none. Unsupported names what it needs, if it cannot be served.
	Type, Unsupported string
	Function
	Timeout time.Duration
	// These are a MOCK's, in the shapes of their properties.
	RequestTemplates, Responses value.Value
	Passthrough                 string
}

// Authorizer is one of an API's.
type Authorizer struct {
	ID, Name string
	// Type is TOKEN or REQUEST for a function.
	Type string
	Function
	Sources []string
	// TokenPattern is the IdentityValidationExpression.
	TokenPattern string
	TTL          time.Duration
	IsSimple     bool
}

func (d *design) compile(isHTTP bool, scope aws.Scope, revision time.Time) *Definition {
	compiled := &Definition{Revision: revision, IsDisabled: d.api.Get("DisableExecuteApiEndpoint").IsTrue()}
	switch {
	case d.api.Has("BodyS3Location"):
		compiled.Unsupported = "an API whose BodyS3Location could not be read when it was deployed"
	case d.api.Has("CloneFrom"):
		compiled.Unsupported = "an API that is made with CloneFrom"
	case strings.EqualFold(d.api.Get("ProtocolType").Text(), "WEBSOCKET"):
		compiled.Unsupported = "WebSocket APIs"
	case isHTTP:
		d.compileHTTP(compiled)
	default:
		d.compileREST(compiled, scope)
	}
	return compiled
}

func (d *design) compileREST(into *Definition, scope aws.Scope) {
	into.BinaryMediaTypes = binaryMediaTypes(d.api)
	into.KeyFromAuthorizer = strings.EqualFold(d.api.Get("ApiKeySourceType").Text(), "AUTHORIZER")
	into.GatewayResponses, into.Models = d.by(gatewayResponseType, "ResponseType"), d.by(modelType, "Name")
	for name, model := range into.Models {
		into.Models[name] = aws.Document(model.Get("Schema"))
	}
	if document := d.policy(scope); document.Len() > 0 {
		into.Policy = new(policy.Parse("the API's resource policy", document))
	}
	paths, authorizers, validators := d.paths(), d.by(authorizerType, "AuthorizerId"), d.by(validatorType, "RequestValidatorId")
	for _, method := range d.parts[methodType] {
		route, integration := newRoute(method, authorizers, 300), method.Get("Integration")
		route.ResourceID = method.Get("ResourceId").Text()
		route.Route = openapi.Route{Method: strings.ToUpper(method.Get("HttpMethod").Text()), Path: paths[route.ResourceID]}
		route.NeedsKey = method.Get("ApiKeyRequired").IsTrue()
		validator := validators[method.Get("RequestValidatorId").Text()]
		if validator.Get("ValidateRequestBody").IsTrue() {
			route.BodyModels = method.Get("RequestModels")
		}
		for _, entry := range method.Get("RequestParameters").Entries() {
			if parameter, isValid := openapi.MethodRequest.Parameter(entry.Key); isValid && entry.Value.IsTrue() && validator.Get("ValidateRequestParameters").IsTrue() {
				route.Required = append(route.Required, parameter)
			}
		}
		route.Integration = Integration{
			Type: strings.ToUpper(integration.Get("Type").Text()), Timeout: timeoutOf(integration, RESTTimeout),
			Function:         Function{URI: integration.Get("Uri").Text(), Role: integration.Get("Credentials").Text()},
			RequestTemplates: integration.Get("RequestTemplates"), Responses: integration.Get("IntegrationResponses"),
			Passthrough: strings.ToUpper(integration.Get("PassthroughBehavior").Text()),
		}
		if strings.EqualFold(integration.Get("ResponseTransferMode").Text(), "STREAM") {
			route.Integration.Unsupported = "streamed responses"
		}
		if route.Path != "" {
			into.Routes.Add(route.Route, route)
		}
	}
}

func (d *design) compileHTTP(into *Definition) {
	into.Routes.KeepsSlashes, into.CORS = true, toolkit.NonEmpty(d.api.Get("CorsConfiguration"))
	integrations, authorizers := d.by(integrationType, "IntegrationId"), d.by(httpAuthorizerType, "AuthorizerId")
	for _, model := range d.parts[routeType] {
		route, integration := newRoute(model, authorizers, 0), integrations[strings.TrimPrefix(model.Get("Target").Text(), targetPrefix)]
		route.Integration = Integration{
			Type: strings.ToUpper(integration.Get("IntegrationType").Text()), Timeout: min(timeoutOf(integration, HTTPTimeout), HTTPTimeout),
			Function: Function{integration.Get("IntegrationUri").Text(), integration.Get("CredentialsArn").Text(), isVersion2(integration.Get("PayloadFormatVersion"))},
		}
		if subtype := integration.Get("IntegrationSubtype").Text(); subtype != "" {
			route.Integration.Unsupported = "the integration " + subtype
		} else if integration.Get("RequestParameters").Len()+integration.Get("ResponseParameters").Len() > 0 {
			route.Integration.Unsupported = "an HTTP API's parameter mapping"
		}
		var isValid bool
		if route.Route, isValid = openapi.ParseRoute(model.Get("RouteKey").Text()); isValid {
			into.Routes.Add(route.Route, route)
		}
	}
}

func newRoute(model value.Value, authorizers map[string]value.Value, defaultTTL int) *Route {
	route := &Route{OperationName: model.Get("OperationName").Text(), Authorization: cmp.Or(strings.ToUpper(model.Get("AuthorizationType").Text()), "NONE")}
	if a, isFound := authorizers[model.Get("AuthorizerId").Text()]; isFound {
		route.Authorizer = &Authorizer{
			ID: a.Get("AuthorizerId").Text(), Name: a.Get("Name").Text(), Type: strings.ToUpper(a.Get("Type").Or(a.Get("AuthorizerType")).Text()),
			Function: Function{
				a.Get("AuthorizerUri").Text(), a.Get("AuthorizerCredentials").Or(a.Get("AuthorizerCredentialsArn")).Text(), isVersion2(a.Get("AuthorizerPayloadFormatVersion")),
			},
			Sources: identitySources(a), TokenPattern: a.Get("IdentityValidationExpression").Text(), IsSimple: a.Get("EnableSimpleResponses").IsTrue(),
			TTL: time.Duration(a.Get("AuthorizerResultTtlInSeconds").IntOr(defaultTTL)) * time.Second,
		}
	}
	return route
}

// isVersion2 allows for YAML, in which 2.0 is a number.
func isVersion2(format value.Value) bool { return strings.HasPrefix(format.Text(), "2") }

func timeoutOf(integration value.Value, fallback time.Duration) time.Duration {
	return cmp.Or(time.Duration(integration.Get("TimeoutInMillis").IntOr(0))*time.Millisecond, fallback)
}

// binaryMediaTypes undoes the ~1 that a template may have for a slash.
func binaryMediaTypes(api value.Value) (types []string) {
	for _, text := range api.Get("BinaryMediaTypes").Texts() {
		types = append(types, strings.ReplaceAll(text, "~1", "/"))
	}
	return types
}

// policy returns a REST API's resource policy, in which execute-api:/ is short for its own ARN.
func (d *design) policy(scope aws.Scope) value.Value {
	return aws.Document(d.api.Get("Policy")).Rewrite(func(v value.Value) value.Value {
		if rest, isShort := strings.CutPrefix(v.Text(), "execute-api:/"); isShort {
			return v.WithText(scope.ARN("execute-api", d.id+"/"+rest))
		}
		return v
	})
}
