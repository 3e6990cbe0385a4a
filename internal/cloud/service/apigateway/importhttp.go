package apigateway

import (
	"cmp"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/openapi"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// Default is the name of the route that takes all other requests, and of the stage that is not named in the path.
const Default = "$default"

func (d *design) importHTTP(body document) {
	root := body.Root.Value()
	d.importInfo(body)
	d.fillIn(value.Pair("CorsConfiguration", toolkit.NonEmpty(capitalized(root.Get(extension+"cors")))))
	tags := aws.TagMap(d.api.Get("Tags"))
	for _, tag := range root.Get("tags").Items() {
		tags = tags.With(tag.Get("name").Text(), tag.Get(extension+"tag-value").Or(value.String("")))
	}
	d.api = d.api.With("Tags", tags)
	for name, authorizer := range body.Authorizers() {
		model := toolkit.Rename("Type", "AuthorizerType").Rename("AuthorizerCredentials", "AuthorizerCredentialsArn").ToSchema(d.importedAuthorizer(name, authorizer))
		d.add(httpAuthorizerType, model.With("IdentitySource", value.Strings(identitySources(model)...)))
	}
	prefix := prefixOf(body, d.api.Get("BasePath").Text())
	for o := range body.Operations() {
		key := o.Method + " " + prefix + o.Path
		if strings.TrimPrefix(o.Path, "/") == Default {
			key = Default
		}
		integration := toolkit.Rename("Type", "IntegrationType").Rename("Uri", "IntegrationUri").Rename("HttpMethod", "IntegrationMethod").Rename("Credentials", "CredentialsArn").
			ToSchema(inUpperCase(capitalized(o.Integration().Value()), "Type", "HttpMethod", "ConnectionType"))
		d.addRoute(key, d.securityOf(body, o).Without("ApiKeyRequired").With("OperationName", o.Node.Get("operationId").Value()), integration)
	}
}

// quickCreate adds the route and the integration of an API that has a Target.
func (d *design) quickCreate() {
	target, kind, method, format := d.api.Get("Target").Text(), "AWS_PROXY", "POST", "2.0"
	if openapi.IsHTTP(target) {
		kind, method, format = "HTTP_PROXY", openapi.Any, "1.0"
	}
	managed := toolkit.One("ApiGatewayManaged", value.Bool(true))
	d.addRoute(cmp.Or(d.api.Get("RouteKey").Text(), Default), managed, managed.Merge(value.Map(
		toolkit.Pair("IntegrationType", kind), toolkit.Pair("IntegrationUri", target), toolkit.Pair("IntegrationMethod", method),
		toolkit.Pair("PayloadFormatVersion", format), value.Pair("CredentialsArn", d.api.Get("CredentialsArn")))))
}

func (d *design) addRoute(key string, route, integration value.Value) {
	if integration.Len() > 0 {
		id := d.idOf(integrationType, key)
		d.add(integrationType, integration.With("IntegrationId", value.String(id)))
		route = route.With("Target", value.String(targetPrefix+id))
	}
	d.add(routeType, route.Merge(value.Map(toolkit.Pair("RouteId", d.idOf(routeType, key)), toolkit.Pair("RouteKey", key))))
}

// targetPrefix is what a route's Target has before the id of its integration.
const targetPrefix = "integrations/"

// identitySources reads an authorizer's, which are a list or a text with commas.
func identitySources(authorizer value.Value) (sources []string) {
	for _, text := range toolkit.Pluck(authorizer, "IdentitySource") {
		sources = append(sources, strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	return sources
}
