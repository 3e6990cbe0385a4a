package sam

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

var restRouteProperties = []property{
	{"Auth", aMap},
	{"Auth.AuthorizationScopes", aList},
	{"Auth.ResourcePolicy", aMap},
	{"Method", aString},
	{"Path", aString},
	{"RestApiId", anything},
	{"Stage", text}, // SAM takes it, but does not use it
}

var restFunctionProperties = slices.Concat(restRouteProperties, []property{
	{"RequestModel", aMap},
	{"RequestModel.Model", aString},
	{"RequestModel.ValidateBody", aBool},
	{"RequestModel.ValidateParameters", aBool},
	{"RequestParameters", aList},
	{"RequestParameters.*", aString | aMap},
	{"RequestParameters.*.*", aMap | closed},
	{"RequestParameters.*.*.Caching", anything},
	{"RequestParameters.*.*.Required", anything},
	{"ResponseTransferMode", anything},
	{"TimeoutInMillis", unlessEmpty},
})

var restMachineProperties = slices.Concat(restRouteProperties, []property{{"UnescapeMappingTemplate", aBool}})

func expandRestEvent(e *source, to target) {
	a, op := e.apis[apiID(e.get("RestApiId"))], e.operation()
	if e.startsStateMachine() {
		e.addEventRole("apigateway", startPolicy(e.id+"Role", to))
	} else {
		suffix := "Stage"
		if stage := a.get("StageName"); stage.IsString() {
			suffix = when(alphanumeric(stage.Text()) == stage.Text(), stage).Or(str(hash(stage))).Text()
		}
		e.permit(e.id+"Permission"+suffix, to, "apigateway.amazonaws.com", fields{
			"SourceArn": subWith(executeARN(e.Partition, "${__Stage__}/"+op.permissionPath()),
				fields{"__ApiId__": e.get("RestApiId"), "__Stage__": str("*")}),
		})
	}
	switch {
	case !a.editable:
	case a.get("MergeDefinitions").IsTrue() && !e.startsStateMachine():
		a.mergeOperation(e, to)
	case a.generated:
		if isGiven(a.integration(op)) {
			e.fail(e.get("Path"), "API method %q defined multiple times for path %q.",
				strings.ToLower(e.get("Method").Text()), op.path)
		}
		a.writeOperation(e, to)
	}
	if isOn(e.get("Auth", "OverrideApiAuth")) && a.isValid() && !e.startsStateMachine() {
		if pick(e.get("Auth"), "Authorizer", "ApiKeyRequired", "ResourcePolicy").MapChildren(nonEmpty).Len() == 0 {
			e.fail(e.get("Auth"), "Must define one of: Authorizer, ApiKeyRequired or ResourcePolicy "+
				"when using the OverrideApiAuth property.")
		}
		a.secure(e)
	}
}

// mergeOperation writes the event into a definition of its own, and lays that operation over
// the template's. As in SAM, whatever else the event wrote there, such as a validator, is lost.
func (a *api) mergeOperation(e *source, to target) {
	op := e.operation()
	own := &api{source: a.source, body: single("swagger", str("2.0"))}
	own.set(value.Map(), "paths", op.path, op.method)
	own.writeOperation(e, to)
	a.keyless = append(a.keyless, own.keyless...)

	method := strings.ToLower(e.get("Method").Text())
	a.editPath(op.path, func(item value.Value) value.Value {
		a.expectMap(given(item.Get(method)), "Definition of method '%s' for path '%s' should be a map.", method, op.path)
		return item.With(method, item.Get(method).Merge(own.body.Get("paths", op.path, op.method)))
	})
}

func (a *api) writeOperation(e *source, to target) {
	if e.startsStateMachine() {
		a.integrateStateMachine(e, to)
	} else {
		a.integrateFunction(e, to)
	}
	a.secure(e)
	a.addRequestModel(e)
	for _, parameter := range e.get("RequestParameters").Items() {
		a.addRequestParameter(e, parameter)
	}
}

func (a *api) integrateFunction(e *source, to target) {
	uri, streams := invocationURI(a.Partition, to.variable), e.get("ResponseTransferMode").Text() == "RESPONSE_STREAM"
	if streams {
		uri = strings.Replace(uri, "/2015-03-31/", "/2021-11-15/", 1)
		uri = strings.TrimSuffix(uri, "invocations") + "response-streaming-invocations"
	}
	a.integrate(e, object(fields{
		"type":                 str("aws_proxy"),
		"uri":                  sub(uri),
		"credentials":          a.invokeCredentials(e),
		"responseTransferMode": when(streams, str("STREAM")),
		"timeoutInMillis":      e.get("TimeoutInMillis"),
	}), value.Map())
}

func (a *api) integrateStateMachine(e *source, to target) {
	input := `$util.escapeJavaScript($input.json('$'))`
	if e.get("UnescapeMappingTemplate").IsTrue() {
		// JavaScript escapes single quotes, which JSON does not allow.
		input += `.replaceAll("\\'","'")`
	}
	request := sub(`{"input": "` + input + `", "stateMachineArn": "${` + to.variable + `}"}`)
	a.integrate(e, object(fields{
		"type":             str("aws"),
		"uri":              sub("arn:${AWS::Partition}:apigateway:${AWS::Region}:states:action/StartExecution"),
		"credentials":      getAtt(e.id+"Role", "Arn"),
		"requestTemplates": single("application/json", request),
		"responses": object(fields{
			"200": single("statusCode", str("200")), "400": single("statusCode", str("400")),
		}),
	}), object(fields{"200": single("description", str("OK")), "400": single("description", str("Bad Request"))}))
}

func (a *api) addParameter(op operation, parameter value.Value) {
	a.edit(op, func(definition value.Value) value.Value {
		return definition.With("parameters", definition.Get("parameters").Append(parameter))
	})
}

func (a *api) addRequestModel(e *source) {
	model, models, op := e.get("RequestModel", "Model"), a.get("Models"), e.operation()
	const unable = "Unable to set RequestModel [%s] on API method [%s] for path [%s] because %s."
	switch {
	case !isOn(model) || a.failed:
		return
	case models.Len() == 0:
		e.fail(model, unable, model, op.method, op.path, "the related API does not define any Models")
	case !models.Has(model.Text()):
		e.fail(model, unable, model, op.method, op.path, "it wasn't defined in the API's Models").
			suggest(model.Text(), models.Keys())
	}
	name, isRequired := strings.ToLower(model.Text()), e.get("RequestModel", "Required")
	if a.body.Has("swagger") {
		a.addParameter(op, object(fields{
			"in": str("body"), "name": str(name), "required": isRequired,
			"schema": single("$ref", str("#/definitions/"+name)),
		}))
	} else {
		content := single("application/json", single("schema", single("$ref", str("#/components/schemas/"+name))))
		a.put(op, object(fields{"content": content, "required": isRequired}), "requestBody")
	}

	body, parameters := e.get("RequestModel", "ValidateBody"), e.get("RequestModel", "ValidateParameters")
	if body.IsAbsent() && parameters.IsAbsent() {
		return
	}
	validator := map[[2]bool]string{
		{true, true}: "body-and-params", {true, false}: "body-only",
		{false, true}: "params-only", {false, false}: "no-validation",
	}[[2]bool{body.IsTrue(), parameters.IsTrue()}]
	a.set(object(fields{
		"validateRequestBody": value.Bool(body.IsTrue()), "validateRequestParameters": value.Bool(parameters.IsTrue()),
	}), "x-amazon-apigateway-request-validators", validator)
	a.put(op, str(validator), "x-amazon-apigateway-request-validator")
}

// addRequestParameter adds an item of RequestParameters: a name, or a map from a name to its settings.
func (a *api) addRequestParameter(e *source, item value.Value) {
	fullName, settings := item.Text(), value.Value{}
	if item.Len() > 0 {
		fullName = item.Keys()[0]
		settings = item.Get(fullName)
	}
	rest, prefixed := strings.CutPrefix(fullName, "method.request.")
	place, name, _ := strings.Cut(rest, ".")
	in := map[string]string{"querystring": "query", "path": "path", "header": "header"}[place]
	if !prefixed || in == "" || name == "" {
		e.fail(item, "Invalid value for 'RequestParameters' property. Keys must be in the format "+
			"'method.request.[querystring|path|header].{value}', e.g 'method.request.header.Authorization'.")
	}
	op := e.operation()
	a.addParameter(op, object(fields{
		"in": str(in), "name": str(name), "required": settings.Get("Required").Or(value.Bool(false)), "type": str("string"),
	}))
	if isOn(settings.Get("Caching")) {
		a.put(op, a.integration(op).Get("cacheKeyParameters").Append(str(fullName)), integrationKey, "cacheKeyParameters")
	}
}
