package sam

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

const apiKeyScheme = "api_key"

// addRestAuth writes the API's Auth into its definition.
func (a *api) addRestAuth() {
	if !a.needsDefinition("Auth") {
		return
	}
	auth := a.get("Auth")
	for _, authorizer := range auth.Get("Authorizers").Entries() {
		a.defineScheme(authorizer.Key, a.restAuthorizer(authorizer.Key, withoutNulls(authorizer.Value)))
	}
	if name := auth.Get("DefaultAuthorizer"); isOn(name) && name.Text() != "AWS_IAM" && !auth.Has("Authorizers") {
		a.warn(name.Range(), "SAM ignores the DefaultAuthorizer of an API that has no Authorizers")
	} else if name := a.defaultAuthorizer(true); name != "" {
		a.editAll(func(op operation, definition value.Value) value.Value {
			if op.method == "options" && isOff(auth.Get("AddDefaultAuthorizerToCorsPreflight")) {
				return definition
			}
			return a.requireByDefault(op, definition, name)
		})
		if name == "AWS_IAM" {
			a.defineBuiltInScheme(name)
		}
	}
	if isOn(auth.Get("ApiKeyRequired")) {
		a.defineBuiltInScheme(apiKeyScheme)
		a.editAll(func(op operation, definition value.Value) value.Value {
			if definition.Has("security") {
				definition = definition.With("security", withoutScheme(a.security(op, definition), apiKeyScheme))
			}
			if op.method == "options" && isOff(auth.Get("AddApiKeyRequiredToCorsPreflight")) ||
				slices.Contains(a.keyless, op) {
				return definition
			}
			return a.require(op, definition, apiKeyScheme, list())
		})
	}
	if policy := auth.Get("ResourcePolicy"); isOn(policy) {
		for _, path := range a.paths() {
			a.restrictPath(path, policy, a.get("StageName"))
		}
		a.addCustomStatements(policy)
	}
	a.convertToOpenAPI3()
}

// requireByDefault gives an operation the default authorizer, unless it names one or opts out with NONE.
func (a *api) requireByDefault(op operation, definition value.Value, name string) value.Value {
	security := a.security(op, definition)
	if i := slices.IndexFunc(security.Items(), func(item value.Value) bool { return item.Has("NONE") }); i >= 0 {
		if security.Len() == 1 && !slices.Contains(a.keyless, op) {
			return definition // SAM leaves a lone NONE in place
		}
		return definition.With("security", security.WithItems(slices.Delete(slices.Clone(security.Items()), i, i+1)))
	}
	if withoutScheme(security, append(a.get("Auth", "Authorizers").Keys(), "AWS_IAM")...).Len() < security.Len() {
		return definition
	}
	return a.require(op, definition, name, a.scopes(name))
}

// withoutScheme returns the security requirements that name none of the schemes.
func withoutScheme(security value.Value, schemes ...string) value.Value {
	return security.WithItems(slices.DeleteFunc(slices.Clone(security.Items()), func(item value.Value) bool {
		return slices.ContainsFunc(schemes, item.Has)
	}))
}

func (a *api) defineScheme(name string, scheme value.Value) {
	a.expectMap(given(a.body.Get("securityDefinitions")), "securityDefinitions must be a dictionary.")
	a.set(scheme, "securityDefinitions", name)
}

// defineBuiltInScheme defines AWS_IAM or api_key, unless the definition has its own.
func (a *api) defineBuiltInScheme(name string) {
	scheme := iamScheme()
	if name == apiKeyScheme {
		scheme = headerScheme(str("x-api-key"), "")
	}
	a.defineScheme(name, a.body.Get("securityDefinitions", name).Or(scheme))
}

// restAuthorizer returns the security scheme of a Cognito or Lambda authorizer.
func (a *api) restAuthorizer(name string, settings value.Value) value.Value {
	const extension = "x-amazon-apigateway-authorizer"
	identity := withoutNulls(settings.Get("Identity"))
	header := nonEmpty(identity.Get("Header")).Or(str("Authorization"))
	authorizer := fields{"identityValidationExpression": nonEmpty(identity.Get("ValidationExpression"))}
	if pools := settings.Get("UserPoolArn"); isOn(pools) {
		authorizer["type"], authorizer["providerARNs"] = str("cognito_user_pools"), list(asList(pools)...)
		return headerScheme(header, "cognito_user_pools").With(extension, object(authorizer))
	}

	function, role, ttl := settings.Get("FunctionArn"), settings.Get("FunctionInvokeRole"), identity.Get("ReauthorizeEvery")
	payload := settings.Get("FunctionPayloadType").Or(str("TOKEN"))
	if payload.Text() == "REQUEST" {
		sources := a.identitySources(identity)
		// The cache is keyed by the identity, so only an uncached authorizer can do without.
		if len(sources) == 0 && ttl.IntOr(1) != 0 {
			a.fail(settings, "%s Authorizer must specify Identity with at least one of "+
				"Headers, QueryStrings, StageVariables, or Context.", name)
		}
		header, authorizer = str("Unused"), fields{"identitySource": nonEmpty(str(strings.Join(sources, ", ")))}
	} else if payload.Text() != "TOKEN" {
		a.fail(payload, "%s Authorizer has invalid 'FunctionPayloadType': %s.", name, payload)
	}
	authorizer["type"] = str(strings.ToLower(payload.Text()))
	authorizer["authorizerUri"] = a.authorizerURI(function)
	authorizer["authorizerResultTtlInSeconds"] = ttl
	authorizer["authorizerCredentials"] = when(role.Text() != "NONE", nonEmpty(role))
	if isGiven(function) && !settings.Get("DisableFunctionDefaultPermissions").IsTrue() {
		a.permitAuthorizer(name, a.Partition, function)
	}
	return headerScheme(header, "custom").With(extension, object(authorizer))
}

// secure writes an event's Auth into its operation.
func (a *api) secure(e *source) {
	auth, op := withoutNulls(e.get("Auth")), e.operation()
	name, scopes, key := auth.Get("Authorizer"), auth.Get("AuthorizationScopes"), auth.Get("ApiKeyRequired")
	if isOn(scopes) && !isOn(name) {
		e.fail(scopes, "AuthorizationScopes works only when Authorizer is set")
	}
	if isOn(name) {
		a.checkAuthorizer(e, name, true)
		a.editIntegrated(op, func(definition value.Value) value.Value {
			return a.require(op, definition, name.Text(), when(a.has("Auth", "Authorizers", name.Text()), scopes.Or(a.scopes(name.Text()))))
		})
		if name.Text() == "AWS_IAM" {
			a.defineBuiltInScheme(name.Text())
		}
	}
	switch {
	case key.IsAbsent():
	case isOn(key):
		a.defineBuiltInScheme(apiKeyScheme)
		a.editIntegrated(op, func(definition value.Value) value.Value {
			return a.require(op, definition, apiKeyScheme, list())
		})
	case isOn(a.get("Auth", "ApiKeyRequired")):
		a.keyless = append(a.keyless, op)
		a.editIntegrated(op, func(definition value.Value) value.Value {
			return definition.With("security", a.security(op, definition))
		})
	default:
		e.fail(key, "Unable to set ApiKeyRequired [False] on API method [%s] for path [%s] "+
			"because the related API does not specify any ApiKeyRequired.", op.method, op.path)
	}
	if policy := auth.Get("ResourcePolicy"); isOn(policy) {
		// For an event, SAM writes the word Stage in place of a stage's name that is computed.
		stage := a.get("StageName")
		a.restrictPath(op.path, policy, when(stage.IsString(), stage).Or(str("Stage")))
		a.addCustomStatements(policy)
	}
}

// invokeCredentials returns the role that API Gateway assumes to invoke an event's
// function. Behind IAM authorization, that is by default the caller's own.
func (a *api) invokeCredentials(e *source) value.Value {
	if e.get("Auth", "Authorizer").Or(when(!isOn(e.get("Auth")), a.get("Auth", "DefaultAuthorizer"))).Text() != "AWS_IAM" {
		return value.Value{}
	}
	// An explicit null asks for no role, as NONE does.
	role := e.properties.Get("Auth", "InvokeRole").Or(a.properties.Get("Auth", "InvokeRole"))
	if role.IsAbsent() || role.Text() == "CALLER_CREDENTIALS" {
		return str("arn:" + a.Partition + ":iam::*:user/*")
	}
	return when(role.Text() != "NONE", nonEmpty(role))
}
