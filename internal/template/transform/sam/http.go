package sam

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

var httpAPIProperties = slices.Concat([]property{
	{"Auth", aMap | closed | global},
	{"Auth.EnableIamAuthorizer", anything},
	{"AccessLogSettings", aMap | global},
	{"StageVariables", aMap | global},
	{"Tags", aMap | global},
	{"CorsConfiguration", aBool | aMap | aCall | closed | global},
	{"CorsConfiguration.AllowCredentials", anything},
	{"CorsConfiguration.AllowHeaders", anything},
	{"CorsConfiguration.AllowMethods", anything},
	{"CorsConfiguration.AllowOrigins", anything},
	{"CorsConfiguration.ExposeHeaders", anything},
	{"CorsConfiguration.MaxAge", anything},
	{"DefaultRouteSettings", aMap | global},
	{"Domain", aMap | literal | global | resolved},
	{"RouteSettings", aMap | global},
	{"FailOnWarnings", aBool | aCall | global | copied | unlessEmpty},
	{"PropagateTags", aBool | aCall | global},

	{"DefinitionBody", aMap},
	{"DefinitionUri", aString | aMap | unlessEmpty},
	{"Description", text},
	{"DisableExecuteApiEndpoint", aBool | aCall},
	{"Name", anything},
	{"StageName", text},
}, authorizerProperties, domainProperties)

const httpSignature = "httpapi:createdBy"

func expandHTTPAPI(s *source) {
	a := s.apis[s.id]
	a.guardPaths()
	a.addHTTPCORS()
	a.addHTTPAuth()
	tags := a.addTags()
	a.disableDefaultEndpoint()
	a.setInfo("Description", "description")
	a.setInfo("Name", "title")
	if item := a.body.Get("paths", defaultRoute); isOn(s.get("FailOnWarnings")) && isGiven(item) {
		// API Gateway warns of a path that does not start with a slash.
		a.set(a.body.Get("paths").Without(defaultRoute).With("/"+defaultRoute, item), "paths")
	}
	s.addMain(s.id, fields{"Body": a.body, "BodyS3Location": s.definitionLocation()})

	name := nonEmpty(s.get("StageName")).Or(str(defaultRoute))
	stage := s.addStageV2(a.stageID(when(name.Text() == defaultRoute, str("ApiGatewayDefault")).Or(name)), name, tags)
	s.addDomainV2(stage, tags.Or(signature(httpSignature)))
}

// addStageV2 adds the stage of an HTTP or WebSocket API.
func (s *source) addStageV2(id string, name, tags value.Value) *resource {
	stage := s.add(id, "AWS::ApiGatewayV2::Stage", fields{
		"ApiId": ref(s.id), "AutoDeploy": value.Bool(true), "StageName": name, "Tags": tags,
	}).include(pick(s.properties, "AccessLogSettings", "DefaultRouteSettings", "RouteSettings", "StageVariables"))
	s.expose("Stage", stage)
	return stage
}

// setInfo writes a property into the definition's info, which must not have a value of its own.
func (a *api) setInfo(name, key string) {
	if !a.needsDefinition(name) {
		return
	}
	if own := a.body.Get("info", key); isOn(own) && !value.Equal(own, ref("AWS::StackName")) {
		a.fail(a.get(name), "Unable to set %s because it is already defined within inline OpenAPI specified in the "+
			"'DefinitionBody' property.", name).advise("remove either %s or the definition's info.%s", name, key)
	}
	a.set(a.get(name), "info", key)
}

func (a *api) addHTTPCORS() {
	const extension = "x-amazon-apigateway-cors"
	cors := a.resolve(a.get("CorsConfiguration"))
	if isFalse(cors) || !isOn(cors) || !a.needsDefinition("CorsConfiguration") {
		return
	}
	if !cors.IsMap() {
		cors = single("AllowOrigins", value.Strings("*"))
	}
	origins, credentials := cors.Get("AllowOrigins"), isTrue(cors.Get("AllowCredentials"))
	if credentials && value.Equal(origins, value.Strings("*")) {
		a.fail(cors.Get("AllowCredentials"), "Unable to add Cors configuration because 'AllowCredentials' "+
			"can not be true when 'AllowOrigin' is \"'*'\" or not set.")
	}
	if isCall(origins) {
		a.warn(origins.Range(), "SAM puts this call in place of the whole CorsConfiguration; make AllowOrigins a list")
		cors = origins
	}
	if !isCall(cors) {
		cors = cors.MapChildren(nonEmpty).With("MaxAge", given(cors.Get("MaxAge"))).
			With("AllowCredentials", when(credentials, cors.Get("AllowCredentials")))
	}
	a.expectMap(a.body.Get(extension), "Value of '%s' must be a dictionary according to Swagger spec.", extension)
	a.set(a.body.Get(extension).Merge(cors.Rewrite(lowerCORSKeys)), extension)
}

// lowerCORSKeys spells the keys of CorsConfiguration as OpenAPI does.
func lowerCORSKeys(v value.Value) value.Value {
	if !v.IsMap() {
		return v
	}
	entries, keys := slices.Clone(v.Entries()), children(httpAPIProperties, "CorsConfiguration", anything)
	for i, entry := range entries {
		if slices.Contains(keys, entry.Key) {
			entries[i].Key = strings.ToLower(entry.Key[:1]) + entry.Key[1:]
		}
	}
	return v.WithEntries(entries)
}

// addTags writes the tags into the definition, which is how an HTTP API gets them, and returns them.
func (a *api) addTags() value.Value {
	const valueKey = "x-amazon-apigateway-tag-value"
	if !a.needsDefinition("Tags") && !a.isValid() {
		return value.Value{}
	}
	tags, written := a.get("Tags").Merge(signature(httpSignature)), given(a.body.Get("tags"))
	if isGiven(written) && !written.IsList() {
		a.failStructure(written, "Tags in OpenApi DefinitionBody needs to be a list. %s is %s not a list.",
			written, written.Kind())
	}
	items := slices.Clone(written.Items())
	for _, tag := range tags.Entries() {
		i := slices.IndexFunc(items, func(item value.Value) bool { return item.Get("name").Text() == tag.Key })
		if i < 0 {
			i, items = len(items), append(items, single("name", str(tag.Key)))
		}
		items[i] = items[i].With(valueKey, tag.Value)
	}
	a.set(written.WithItems(items), "tags")
	return tags
}

func (a *api) hasIAMAuthorizer() bool { return isTrue(a.get("Auth", "EnableIamAuthorizer")) }

func (a *api) addHTTPAuth() {
	if !a.needsDefinition("Auth") {
		return
	}
	if a.hasIAMAuthorizer() {
		a.set(iamScheme(), "components", "securitySchemes", "AWS_IAM")
	}
	for _, authorizer := range a.get("Auth", "Authorizers").Entries() {
		scheme := a.httpAuthorizer(authorizer.Key, withoutNulls(authorizer.Value))
		a.set(scheme, "components", "securitySchemes", authorizer.Key)
	}
	name := a.defaultAuthorizer(a.hasIAMAuthorizer())
	if name == "" {
		return
	}
	for _, path := range a.paths() {
		if written := a.body.Get("paths", path, "any"); isGiven(written) {
			a.failStructure(written, "Could not find %s in %s within DefinitionBody.", anyMethod, path).
				advise("write %s in place of any", anyMethod)
		}
	}
	a.editAll(func(op operation, definition value.Value) value.Value {
		if op.method == "options" || isOn(definition.Get("security")) {
			return definition
		}
		return a.require(op, definition, name, a.scopes(name))
	})
}

// Settings that belong to only one kind of authorizer.
var (
	jwtSettings    = []string{"AuthorizationScopes", "JwtConfiguration", "IdentitySource"}
	lambdaSettings = []string{
		"FunctionArn", "FunctionInvokeRole", "Identity", "AuthorizerPayloadFormatVersion",
		"EnableSimpleResponses", "EnableFunctionDefaultPermissions",
	}
)

// httpAuthorizer returns the security scheme of a JWT or Lambda authorizer.
func (a *api) httpAuthorizer(name string, settings value.Value) value.Value {
	const extension = "x-amazon-apigateway-authorizer"
	if settings.Has("OpenIdConnectUrl") {
		a.fail(settings.Get("OpenIdConnectUrl"), "'OpenIdConnectUrl' is no longer a supported property for "+
			"authorizer '%s'. Please refer to the AWS SAM documentation.", name)
	}
	check := func(kind, otherKind string, foreign []string, needed ...string) {
		for _, entry := range pick(settings, foreign...).Entries() {
			a.fail(entry.Value, "%s is only supported for %s Authorizer.", entry.Key, otherKind).atKey(entry)
		}
		for _, key := range slices.DeleteFunc(needed, settings.Has) {
			a.fail(settings, "%s %s Authorizer must define '%s'.", name, kind, key)
		}
	}
	if jwt := settings.Get("JwtConfiguration"); isGiven(jwt) {
		check("OAuth2", "Lambda", lambdaSettings, "IdentitySource")
		configuration := fields{}
		for _, entry := range jwt.Entries() {
			configuration[strings.ToLower(entry.Key)] = entry.Value
		}
		return object(fields{"type": str("oauth2"), extension: object(fields{
			"type": str("jwt"), "jwtConfiguration": when(isCall(jwt), jwt).Or(object(configuration)),
			"identitySource": settings.Get("IdentitySource"),
		})})
	}

	check("Lambda", "OAuth2", jwtSettings, "FunctionArn", "AuthorizerPayloadFormatVersion")
	function, role, identity := settings.Get("FunctionArn"), settings.Get("FunctionInvokeRole"), settings.Get("Identity")
	if settings.Get("EnableFunctionDefaultPermissions").IsTrue() {
		a.permitAuthorizer(name, "${AWS::Partition}", function)
	}
	return headerScheme(str("Unused"), "").With(extension, object(fields{
		"type":                           str("request"),
		"authorizerUri":                  a.authorizerURI(function),
		"authorizerCredentials":          when(role.Text() != "NONE", nonEmpty(role)),
		"authorizerPayloadFormatVersion": settings.Get("AuthorizerPayloadFormatVersion"),
		"authorizerResultTtlInSeconds":   given(identity.Get("ReauthorizeEvery")),
		"enableSimpleResponses":          nonEmpty(settings.Get("EnableSimpleResponses")),
		"identitySource":                 when(isOn(identity), value.Strings(a.identitySources(identity)...)),
	}))
}
