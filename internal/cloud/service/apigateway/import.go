package apigateway

import (
	"net/url"
	"strings"

	"formwork/internal/aws/openapi"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// What the imports of REST and HTTP APIs share.

type (
	document  = openapi.Document[openapi.Known]
	operation = openapi.Operation[openapi.Known]
)

const (
	extension = "x-amazon-apigateway-"
	jsonType  = "application/json"
)

// capitalized turns the keys of one of API Gateway's extensions into the names of properties.
func capitalized(v value.Value) value.Value {
	var properties value.MapBuilder
	for _, entry := range v.Entries() {
		if entry.Key != "" {
			properties.Add(value.Pair(strings.ToUpper(entry.Key[:1])+entry.Key[1:], entry.Value))
		}
	}
	return properties.Value()
}

// inUpperCase is for the enumerations, which a definition may have in any case.
func inUpperCase(v value.Value, keys ...string) value.Value {
	for _, key := range keys {
		v = v.With(key, toolkit.Text(strings.ToUpper(v.Get(key).Text())))
	}
	return v
}

func (d *design) importInfo(body document) {
	root := body.Root.Value()
	d.fillIn(value.Pair("Name", root.Get("info", "title")), value.Pair("Description", root.Get("info", "description")),
		value.Pair("Version", root.Get("info", "version")),
		value.Pair("DisableExecuteApiEndpoint", root.Get(extension+"endpoint-configuration", "disableExecuteApiEndpoint").
			Or(root.Get("servers").Index(0).Get(extension+"endpoint-configuration", "disableExecuteApiEndpoint"))))
}

// prefixOf returns what an import puts before each path. Its mode is ignore, prepend or split.
func prefixOf(body document, mode string) string {
	server := body.Root.Value().Get("servers").Index(0)
	base := body.Root.Value().Get("basePath").Or(server.Get("variables", "basePath", "default")).Text()
	if address, err := url.Parse(server.Get("url").Text()); base == "" && err == nil {
		base = address.Path
	}
	parts := openapi.SplitPath(base)
	if mode = strings.ToLower(mode); mode == "split" && len(parts) > 0 {
		parts = parts[1:]
	} else if mode != "prepend" {
		return ""
	}
	return strings.TrimSuffix("/"+strings.Join(parts, "/"), "/")
}

// securityOf returns the properties that say who may call an operation.
func (d *design) securityOf(body document, o operation) value.Value {
	security := inUpperCase(toolkit.One("AuthorizationType", o.Node.Get(extension+"auth", "type").Value().Or(value.String("NONE"))), "AuthorizationType")
	for _, requirement := range o.Node.Get("security").Value().Or(body.Root.Get("security").Value()).Items() {
		for _, required := range requirement.Entries() {
			scheme := body.SecuritySchemes().Get(required.Key).Value()
			switch kind := strings.ToUpper(scheme.Get(extension+"authorizer", "type").Text()); {
			case strings.EqualFold(scheme.Get(extension+"authtype").Text(), "awsSigv4"):
				security = security.With("AuthorizationType", value.String("AWS_IAM"))
			case kind != "":
				if kind == "TOKEN" || kind == "REQUEST" {
					kind = "CUSTOM"
				}
				security = security.Merge(value.Map(toolkit.Pair("AuthorizationType", kind), toolkit.Pair("AuthorizerId", d.idOf(authorizerType, required.Key)),
					value.Pair("AuthorizationScopes", toolkit.NonEmpty(required.Value))))
			case scheme.Get("type").Text() == "apiKey" && strings.EqualFold(scheme.Get("name").Text(), "x-api-key"):
				security = security.With("ApiKeyRequired", value.Bool(true))
			}
		}
	}
	return security
}

func (d *design) importedAuthorizer(name string, authorizer openapi.Known) value.Value {
	return inUpperCase(capitalized(authorizer.Value()), "Type").Merge(value.Map(toolkit.Pair("Name", name), toolkit.Pair("AuthorizerId", d.idOf(authorizerType, name))))
}
