package apigateway

import (
	"path"
	"slices"
	"strings"

	"formwork/internal/aws/openapi"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func (d *design) importREST(body document) {
	root := body.Root.Value()
	d.importInfo(body)
	d.fillIn(value.Pair("Policy", root.Get(extension+"policy")), value.Pair("ApiKeySourceType", root.Get(extension+"api-key-source")),
		value.Pair("MinimumCompressionSize", root.Get(extension+"minimum-compression-size")))
	if imported := root.Get(extension + "binary-media-types").Texts(); len(imported) > 0 {
		all := slices.Concat(imported, d.api.Get("BinaryMediaTypes").Texts())
		d.api = d.api.With("BinaryMediaTypes", value.Strings(slices.Compact(slices.Sorted(slices.Values(all)))...))
	}
	for name, schema := range body.Models().Entries() {
		d.addModel(name, schema.Value())
	}
	for name, authorizer := range body.Authorizers() {
		scheme, model := body.SecuritySchemes().Get(name), d.importedAuthorizer(name, authorizer)
		if model.Get("Type").Text() != "REQUEST" {
			model = model.With("IdentitySource", value.String("method.request.header."+scheme.Get("name").Text()))
		}
		d.add(authorizerType, model.With("AuthType", scheme.Get(extension+"authtype").Value()))
	}
	for _, validator := range root.Get(extension + "request-validators").Entries() {
		d.add(validatorType, capitalized(validator.Value).Merge(value.Map(
			toolkit.Pair("Name", validator.Key), toolkit.Pair("RequestValidatorId", d.idOf(validatorType, validator.Key)))))
	}
	for _, response := range root.Get(extension + "gateway-responses").Entries() {
		d.add(gatewayResponseType, capitalized(response.Value).With("ResponseType", value.String(response.Key)))
	}
	prefix := prefixOf(body, d.api.Get("Parameters", "basepath").Or(d.api.Get("Parameters", "basePath")).Text())
	resources := map[string]bool{}
	for path := range body.Paths() {
		d.addResources(prefix+path, resources)
	}
	for o := range body.Operations() {
		d.add(methodType, d.importedMethod(body, o).With("ResourceId", value.String(d.addResources(prefix+o.Path, resources))))
	}
}

// addResources adds those on the way to a path that are not among the added ones, and returns the id of the last.
func (d *design) addResources(path string, added map[string]bool) (id string) {
	id = d.api.Get("RootResourceId").Text()
	for _, part := range openapi.SplitPath(path) {
		parent := id
		if id = d.idOf(resourceType, parent+"/"+part); !added[id] {
			added[id] = true
			d.add(resourceType, value.Map(toolkit.Pair("ResourceId", id), toolkit.Pair("ParentId", parent), toolkit.Pair("PathPart", part)))
		}
	}
	return id
}

func (d *design) addModel(name string, schema value.Value) {
	d.add(modelType, value.Map(toolkit.Pair("Name", name), toolkit.Pair("ContentType", jsonType), value.Pair("Schema", schema), value.Pair("Description", schema.Get("description"))))
}

// modelOf returns the name of the model that a schema refers to. One that is written in place becomes a model.
func (d *design) modelOf(schema value.Value, place string) value.Value {
	switch {
	case schema.IsAbsent():
		return schema
	case schema.Has("$ref"):
		return value.String(path.Base(schema.Get("$ref").Text()))
	}
	name := "MODEL" + d.idOf(modelType, place)
	d.addModel(name, schema)
	return value.String(name)
}

// modelsOf returns the models of a request's or a response's body, by content type.
func (d *design) modelsOf(message value.Value, swaggerTypes []string, place string) (models value.Value) {
	for _, content := range message.Get("content").Entries() {
		models = models.With(content.Key, d.modelOf(content.Value.Get("schema"), place+content.Key))
	}
	if model := d.modelOf(message.Get("schema"), place); !model.IsAbsent() {
		if len(swaggerTypes) == 0 {
			swaggerTypes = []string{jsonType}
		}
		for _, contentType := range swaggerTypes {
			models = models.With(contentType, model)
		}
	}
	return toolkit.NonEmpty(models)
}

func (d *design) importedMethod(body document, o operation) value.Value {
	inherited := func(key string) value.Value { return o.Node.Get(key).Value().Or(body.Root.Get(key).Value()) }
	place, request := o.Method+o.Path, body.Resolve(o.Node.Get("requestBody")).Value()
	var parameters, responses, validator value.Value
	for parameter := range o.Parameters() {
		switch in := parameter.Get("in").Text(); in {
		case "body":
			request = parameter.Value()
		case "query", "header", "path":
			key := string(openapi.MethodRequest) + strings.Replace(in, "query", string(openapi.Query), 1) + "." + parameter.Get("name").Text()
			parameters = parameters.With(key, parameters.Get(key).Or(value.Bool(parameter.Get("required").Value().IsTrue())))
		}
	}
	for status, response := range o.Node.Get("responses").Entries() {
		var headers value.Value
		response = body.Resolve(response)
		for name := range response.Get("headers").Entries() {
			headers = headers.With(string(openapi.MethodResponse)+"header."+name, value.Bool(false))
		}
		if status != "default" {
			responses = responses.Append(value.Map(toolkit.Pair("StatusCode", status), value.Pair("ResponseParameters", headers),
				value.Pair("ResponseModels", d.modelsOf(response.Value(), inherited("produces").Texts(), place+status))))
		}
	}
	if name := inherited(extension + "request-validator").Text(); name != "" {
		validator = value.String(d.idOf(validatorType, name))
	}
	return d.securityOf(body, o).Merge(value.Map(
		toolkit.Pair("HttpMethod", o.Method), toolkit.Pair("OperationName", o.Node.Get("operationId").Text()),
		value.Pair("RequestParameters", parameters), value.Pair("RequestModels", d.modelsOf(request, inherited("consumes").Texts(), place)),
		value.Pair("RequestValidatorId", validator), value.Pair("MethodResponses", responses), value.Pair("Integration", importedIntegration(o.Integration().Value())),
	))
}

func importedIntegration(integration value.Value) value.Value {
	if !integration.IsMap() {
		return value.Value{}
	}
	var responses value.Value
	for _, response := range integration.Get("responses").Entries() {
		model := capitalized(response.Value)
		if response.Key != "default" {
			model = model.With("SelectionPattern", value.String(response.Key))
		}
		responses = responses.Append(model)
	}
	model := inUpperCase(capitalized(integration), "Type", "HttpMethod", "PassthroughBehavior", "ConnectionType")
	return toolkit.Rename("HttpMethod", "IntegrationHttpMethod").ToSchema(model).Without("Responses").With("IntegrationResponses", responses)
}
