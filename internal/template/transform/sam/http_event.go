package sam

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

var httpEventProperties = []property{
	{"ApiId", anything},
	{"Auth", aMap},
	{"Auth.AuthorizationScopes", aList | unlessEmpty},
	{"Method", aString},
	{"Path", aString},
	{"PayloadFormatVersion", text | unlessEmpty},
	{"RouteSettings", aMap},
	{"Stage", text}, // SAM takes it, but does not use it
	{"TimeoutInMillis", unlessEmpty},
}

func expandHTTPEvent(e *source, to target) {
	a, op := e.apis[apiID(e.get("ApiId"))], e.operation()
	uri := sub(invocationURI("${AWS::Partition}", to.variable))
	if a.editable {
		a.writeRoute(e, uri)
	}
	if settings := e.get("RouteSettings"); isGiven(settings) {
		key := strings.ToUpper(e.get("Method").Text()) + " " + op.path
		if e.get("Method").Text() == anyMethod {
			key = op.path
		}
		if e.condition().IsAbsent() {
			settings = a.get("RouteSettings", key).Merge(settings)
		}
		a.properties = a.properties.WithPath([]string{"RouteSettings", key}, onlyIf(e.condition(), settings))
	}

	path := op.permissionPath()
	switch {
	case op.path == defaultRoute:
		path = operation{"", op.method}.arnPath()
	case e.owner.id == to.id && slices.ContainsFunc(branches(a.integration(operation{defaultRoute, anyMethod}).Get("uri")),
		func(other value.Value) bool { return value.Equal(other, uri) }):
		return // the permission for the default route covers this one, though SAM misses that for an alias
	case op == operation{"/" + defaultRoute, anyMethod}:
		path = defaultRoute
	}
	e.permit(e.id+"Permission", to, "apigateway.amazonaws.com", fields{
		"SourceArn": subWith(executeARN("${AWS::Partition}", "${__Stage__}/"+path),
			fields{"__ApiId__": e.get("ApiId"), "__Stage__": str("*")}),
	})
}

// writeRoute writes the event into its operation. An integration that the template spells out is kept.
func (a *api) writeRoute(e *source, uri value.Value) {
	op := e.operation()
	if a.integration(op).IsAbsent() {
		proxy := object(fields{"type": str("aws_proxy"), "uri": uri, "payloadFormatVersion": str("2.0")})
		a.integrate(e, proxy, value.Map())
		a.put(op, when(op == operation{defaultRoute, anyMethod}, value.Bool(true)), "isDefaultRoute")
	} else if a.generated {
		e.fail(e.get("Path"), "API method '%s' defined multiple times for path '%s'.", op.method, op.path)
	}
	a.put(op, e.get("TimeoutInMillis"), integrationKey, "timeoutInMillis")
	a.put(op, e.get("PayloadFormatVersion"), integrationKey, "payloadFormatVersion")

	if name := e.get("Auth", "Authorizer").Or(a.get("Auth", "DefaultAuthorizer")); isOn(e.get("Auth")) && isGiven(name) {
		a.checkAuthorizer(e, name, a.hasIAMAuthorizer())
		scopes := when(name.Text() != "AWS_IAM" && name.Text() != "NONE", e.get("Auth", "AuthorizationScopes").Or(a.scopes(name.Text())))
		a.edit(op, func(definition value.Value) value.Value { return a.require(op, definition, name.Text(), scopes) })
	} else if isOn(e.get("Auth")) {
		e.fail(e.get("Auth"), "'Auth' section requires either an explicit 'Authorizer' set or a 'DefaultAuthorizer' "+
			"configured on the HttpApi.")
	}

	for _, variable := range pathVariable().FindAllString(op.path, -1) {
		name := strings.Trim(variable, "{}")
		parameter := object(fields{"name": str(name), "in": str("path"), "required": value.Bool(true)})
		a.edit(op, func(definition value.Value) value.Value {
			parameters := slices.Clone(definition.Get("parameters").Items())
			i := slices.IndexFunc(parameters, func(p value.Value) bool { return p.Get("name").Text() == name })
			if i < 0 {
				return definition.With("parameters", list(append(parameters, parameter)...))
			}
			parameters[i] = parameters[i].Merge(parameter)
			return definition.With("parameters", list(parameters...))
		})
	}
}
