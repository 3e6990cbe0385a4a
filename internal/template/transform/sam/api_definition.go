package sam

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

const (
	anyMethod      = "x-amazon-apigateway-any-method"
	integrationKey = "x-amazon-apigateway-integration"
	defaultRoute   = "$default"
)

var httpMethods = []string{"delete", "get", "head", "options", "patch", "post", "put"}

// operation is a method on a path, as an OpenAPI definition names them.
type operation struct{ path, method string }

func isMethod(key string) bool {
	return key == anyMethod || key == "any" || key == "trace" || slices.Contains(httpMethods, key)
}

// skeleton returns a definition with no paths.
func (a *api) skeleton() value.Value {
	key, version := "swagger", str("2.0")
	if a.kind.name == httpAPIType {
		key, version = "openapi", str("3.0.1")
	} else if asked := a.get("OpenApiVersion"); strings.HasPrefix(asked.Text(), "3") {
		key, version = "openapi", asked.WithText(asked.Text())
	}
	return object(fields{
		key:     version,
		"info":  object(fields{"version": str("1.0"), "title": ref("AWS::StackName")}),
		"paths": value.Map(),
	})
}

// isValid reports whether the definition is spelt out far enough to be edited.
func (a *api) isValid() bool {
	return a.body.Get("paths").IsMap() && (a.isOpenAPI3() || a.kind.name == restAPIType && isOn(a.body.Get("swagger")))
}

func (a *api) isOpenAPI3() bool { return strings.HasPrefix(a.body.Get("openapi").Text(), "3") }

func (a *api) set(v value.Value, keys ...string) {
	for depth := range keys {
		a.limits.step(a.body.Get(keys[:depth]...).Len()) // each map on the way is copied
	}
	a.body = a.body.WithPath(keys, v)
}

// expectMap fails if a part of the definition is there but is not a map.
func (a *api) expectMap(v value.Value, format string, args ...any) {
	if !v.IsAbsent() && !v.IsMap() {
		a.failStructure(v, format, args...)
	}
}

// editPath changes a path's item, or each of its outcomes if it is conditional.
func (a *api) editPath(path string, change func(item value.Value) value.Value) {
	written := a.body.Get("paths", path)
	edited := eachBranch(written, func(item value.Value) value.Value {
		a.expectMap(item, "Value of '%s' path must be a dictionary according to Swagger spec.", path)
		if item.Has("Fn::If") {
			a.failStructure(item, "Value of Fn::If must be a list.").
				explain("Fn::If takes a list of a condition and two values")
		}
		a.limits.step(item.Len())
		return change(item)
	})
	if edited != written {
		a.set(edited, "paths", path)
	}
}

// edit changes an operation in each outcome of the conditions around it.
func (a *api) edit(op operation, change func(value.Value) value.Value) {
	a.editPath(op.path, func(item value.Value) value.Value {
		if !item.Has(op.method) {
			return item
		}
		return item.With(op.method, eachBranch(item.Get(op.method), func(v value.Value) value.Value {
			a.expectMap(v, "Definition of method '%s' for path '%s' should be a map.", op.method, op.path)
			return change(v)
		}))
	})
}

// put sets a key inside an operation, unless the value is absent.
func (a *api) put(op operation, v value.Value, keys ...string) {
	if !v.IsAbsent() {
		a.edit(op, func(definition value.Value) value.Value { return definition.WithPath(keys, v) })
	}
}

// operations lists the operations on a path.
func (a *api) operations(path string) []operation {
	var found []operation
	a.editPath(path, func(item value.Value) value.Value {
		for _, method := range item.Keys() {
			if op := (operation{path, method}); isMethod(method) && !slices.Contains(found, op) {
				found = append(found, op)
			}
		}
		return item
	})
	return found
}

// paths lists the paths, leaving out extensions and a Fn::Transform that stands among them.
func (a *api) paths() []string {
	return slices.DeleteFunc(a.body.Get("paths").Keys(), func(key string) bool {
		return strings.HasPrefix(key, "x-") || strings.HasPrefix(key, "Fn::")
	})
}

// editAll changes every operation that has an integration.
func (a *api) editAll(change func(operation, value.Value) value.Value) {
	for _, path := range a.paths() {
		for _, op := range a.operations(path) {
			a.editIntegrated(op, func(v value.Value) value.Value { return change(op, v) })
		}
	}
}

// editIntegrated is edit for the outcomes that have an integration.
func (a *api) editIntegrated(op operation, change func(value.Value) value.Value) {
	a.edit(op, func(definition value.Value) value.Value {
		if !isOn(definition.Get(integrationKey)) {
			return definition
		}
		return change(definition)
	})
}

// integration returns what an operation is integrated with, if anything.
func (a *api) integration(op operation) value.Value {
	for _, item := range branches(a.body.Get("paths", op.path)) {
		for _, definition := range branches(item.Get(op.method)) {
			if integration := definition.Get(integrationKey); isOn(integration) {
				return integration
			}
		}
	}
	return value.Value{}
}

// integrate fills in the operation of an event, under the condition of its resource.
func (a *api) integrate(e *source, integration, responses value.Value) {
	op := e.operation()
	integration = integration.With("httpMethod", str("POST")).With("uri", onlyIf(e.condition(), integration.Get("uri")))
	a.edit(op, func(definition value.Value) value.Value {
		definition = definition.With(integrationKey, integration).
			With("responses", definition.Get("responses").Or(responses))
		return onlyIf(e.condition(), definition.At(definition.Range().Or(e.at)))
	})
}

// security returns an operation's list of security requirements.
func (a *api) security(op operation, definition value.Value) value.Value {
	security := definition.Get("security").Or(list())
	if !security.IsList() {
		a.failStructure(security, "Type of security for path %s method %s must be a list", op.path, op.method)
	}
	for _, item := range security.Items() {
		if !item.IsMap() {
			a.failStructure(item, "%s in Security for path %s method %s is not a valid dictionary.",
				item, op.path, op.method)
		}
	}
	return security
}

// require adds a security requirement to an operation.
func (a *api) require(op operation, definition value.Value, scheme string, scopes value.Value) value.Value {
	return definition.With("security", a.security(op, definition).Append(single(scheme, given(scopes).Or(list()))))
}

// headerScheme returns the security scheme for credentials that come in a header.
func headerScheme(header value.Value, authType string) value.Value {
	return object(fields{
		"type": str("apiKey"), "in": str("header"), "name": header,
		"x-amazon-apigateway-authtype": nonEmpty(str(authType)),
	})
}

func iamScheme() value.Value { return headerScheme(str("Authorization"), "awsSigv4") }

// scopes returns the scopes that an authorizer asks for unless an event names others.
func (a *api) scopes(authorizer string) value.Value {
	return a.get("Auth", "Authorizers", authorizer, "AuthorizationScopes")
}

// checkAuthorizer checks that the API has the authorizer that an event names.
func (a *api) checkAuthorizer(e *source, name value.Value, builtIn bool) {
	op, authorizers := e.operation(), a.get("Auth", "Authorizers")
	const unable = "Unable to set Authorizer [%s] on API method [%s] for path [%s]%s"
	switch {
	case a.failed, builtIn && name.Text() == "AWS_IAM":
	case !name.IsString():
		e.fail(name, unable, name, op.method, op.path,
			". The method authorizer must be a string with a corresponding dict entry in the api authorizer.").
			explain("Authorizer must be the name of one of the API's Authorizers")
	case name.Text() == "NONE":
		if !a.has("Auth", "DefaultAuthorizer") {
			e.fail(name, "Unable to set Authorizer on API method [%s] for path [%s] because 'NONE' is only a valid "+
				"value when a DefaultAuthorizer on the API is specified.", op.method, op.path)
		}
	case authorizers.Len() == 0:
		e.fail(name, unable, name, op.method, op.path, " because the related API does not define any Authorizers.")
	case !authorizers.Has(name.Text()):
		e.fail(name, unable, name, op.method, op.path, " because it wasn't defined in the API's Authorizers.").
			suggest(name.Text(), authorizers.Keys())
	}
}

// defaultAuthorizer returns the name of the DefaultAuthorizer, or "".
func (a *api) defaultAuthorizer(builtIn bool) string {
	name, authorizers := a.get("Auth", "DefaultAuthorizer"), a.get("Auth", "Authorizers")
	if isNoValue(name) && a.kind.name == httpAPIType {
		return ""
	}
	if isCall(name) {
		a.fail(name, "Property 'Auth.DefaultAuthorizer' should be a string.")
	}
	if isOn(name) && !authorizers.Has(name.Text()) && (!builtIn || name.Text() != "AWS_IAM") {
		a.fail(name, "Unable to set DefaultAuthorizer because '%s' was not defined in 'Authorizers'.", name).
			suggest(name.Text(), authorizers.Keys())
	}
	return name.Text()
}

func (a *api) authorizerURI(functionARN value.Value) value.Value {
	return subWith(invocationURI(a.Partition, "__FunctionArn__"), fields{"__FunctionArn__": functionARN})
}

// permitAuthorizer lets the API invoke an authorizer's function.
func (s *source) permitAuthorizer(name, partition string, functionARN value.Value) {
	s.permit(s.id+name+"AuthorizerPermission", target{name: functionARN}, "apigateway.amazonaws.com", fields{
		"SourceArn": subWith(executeARN(partition, "authorizers/*"), fields{"__ApiId__": ref(s.id)}),
	})
}

// identityKinds are the parts of a request that can identify a caller, and how each kind of API names them.
var identityKinds = []struct{ property, rest, http string }{
	{"Headers", "method.request.header.", "$request.header."},
	{"QueryStrings", "method.request.querystring.", "$request.querystring."},
	{"StageVariables", "stageVariables.", "$stageVariables."},
	{"Context", "context.", "$context."},
}

func (a *api) identitySources(identity value.Value) []string {
	var sources []string
	for _, kind := range identityKinds {
		prefix := kind.rest
		if a.kind.name == httpAPIType {
			prefix = kind.http
		}
		for _, name := range identity.Get(kind.property).Texts() {
			sources = append(sources, prefix+name)
		}
	}
	return sources
}

// authorizerProperties are the rows that both kinds of API have under Auth.
var authorizerProperties = []property{
	{"Auth.DefaultAuthorizer", text | unlessEmpty},
	{"Auth.Authorizers", aMap | unlessEmpty},
	{"Auth.Authorizers.*", aMap},
	{"Auth.Authorizers.*.AuthorizationScopes", aList},
	{"Auth.Authorizers.*.DisableFunctionDefaultPermissions", aBool},
	{"Auth.Authorizers.*.EnableFunctionDefaultPermissions", aBool},
	{"Auth.Authorizers.*.JwtConfiguration", aMap},
	{"Auth.Authorizers.*.Identity", aMap},
	{"Auth.Authorizers.*.Identity.Context", aList},
	{"Auth.Authorizers.*.Identity.Context.*", aString},
	{"Auth.Authorizers.*.Identity.Headers", aList},
	{"Auth.Authorizers.*.Identity.Headers.*", aString},
	{"Auth.Authorizers.*.Identity.QueryStrings", aList},
	{"Auth.Authorizers.*.Identity.QueryStrings.*", aString},
	{"Auth.Authorizers.*.Identity.StageVariables", aList},
	{"Auth.Authorizers.*.Identity.StageVariables.*", aString},
}
