package sam

import (
	"slices"
	"strconv"

	"formwork/internal/value"
)

var graphQLProperties = slices.Concat([]property{
	{"*", anything},
	{"ApiKeys", aMap | literal},
	{"ApiKeys.*", aMap | closed},
	{"ApiKeys.*.ApiKeyId", anything},
	{"ApiKeys.*.Description", anything},
	{"ApiKeys.*.ExpiresOn", anything},
	{"Cache", aMap | closed},
	{"Cache.ApiCachingBehavior", required},
	{"Cache.AtRestEncryptionEnabled", anything},
	{"Cache.TransitEncryptionEnabled", anything},
	{"Cache.Ttl", required},
	{"Cache.Type", required},
	{"DomainName", aMap | closed},
	{"DomainName.CertificateArn", required},
	{"DomainName.Description", anything},
	{"DomainName.DomainName", required},
	{"IntrospectionConfig", copied | unlessEmpty},
	{"Logging", aBool | aMap | closed},
	{"Logging.CloudWatchLogsRoleArn", unlessEmpty},
	{"Logging.ExcludeVerboseContent", unlessEmpty},
	{"Logging.FieldLogLevel", unlessEmpty},
	{"Name", unlessEmpty},
	{"OwnerContact", copied | unlessEmpty},
	{"QueryDepthLimit", copied | unlessEmpty},
	{"ResolverCountLimit", copied | unlessEmpty},
	{"SchemaInline", aString},
	{"SchemaUri", aString},
	{"Tags", aMap},
	{"Visibility", copied | unlessEmpty},
	{"XrayEnabled", aBool | aString | copied},
	{"Auth", aMap | closed | required},
	{"Auth.Additional", aList},
	{"Auth.Additional.*", aMap | closed},
}, under("Auth", providerProperties), under("Auth.Additional.*", providerProperties),
	dataSourceProperties, pipelineProperties)

// providerProperties describe one way for callers to authenticate.
var providerProperties = []property{
	{"Type", aString | required},
	{"LambdaAuthorizer", aMap | closed},
	{"LambdaAuthorizer.AuthorizerResultTtlInSeconds", anything},
	{"LambdaAuthorizer.AuthorizerUri", required},
	{"LambdaAuthorizer.IdentityValidationExpression", anything},
	{"OpenIDConnect", aMap | closed},
	{"OpenIDConnect.AuthTTL", anything},
	{"OpenIDConnect.ClientId", anything},
	{"OpenIDConnect.IatTTL", anything},
	{"OpenIDConnect.Issuer", anything},
	{"UserPool", aMap | closed},
	{"UserPool.AppIdClientRegex", anything},
	{"UserPool.AwsRegion", anything},
	{"UserPool.DefaultAction", anything},
	{"UserPool.UserPoolId", required},
}

// providerSettings names the property that each type of authentication needs.
var providerSettings = map[string]string{
	"AMAZON_COGNITO_USER_POOLS": "UserPool", "AWS_LAMBDA": "LambdaAuthorizer", "OPENID_CONNECT": "OpenIDConnect",
}

// graphQL is a GraphQLApi that is being expanded.
type graphQL struct {
	*source
	apiID value.Value
	// dataSources and functions map the keys in those properties to AppSync's name or id.
	dataSources, functions fields
	// authorizers counts the Lambda authorizers so far.
	authorizers int
}

func expandGraphQLAPI(s *source) {
	g := &graphQL{source: s, apiID: getAtt(s.id, "ApiId"), dataSources: fields{}, functions: fields{}}
	api := s.addMain(s.id, fields{
		"Name": s.get("Name").Or(str(s.id)),
		"Tags": tagList(s.get("Tags").Merge(signature("graphqlapi:createdBy"))),
	})
	api.include(g.provider(s.get("Auth").Without("Additional"), "Auth"))
	var additional []value.Value
	for i, settings := range s.get("Auth", "Additional").Items() {
		provider := g.provider(settings, "Auth.Additional."+strconv.Itoa(i))
		// Only the default provider has a default action.
		additional = append(additional, provider.With("UserPoolConfig", provider.Get("UserPoolConfig").Without("DefaultAction")))
	}
	api.include(object(fields{
		"AdditionalAuthenticationProviders": nonEmpty(list(additional...)), "LogConfig": g.logConfig(),
	}))

	schema := g.addSchema()
	for _, key := range s.get("ApiKeys").Entries() {
		g.addPart(key, s.id+key.Key, "ApiKey", fields{"Expires": given(key.Value.Get("ExpiresOn"))}).
			include(withoutNulls(key.Value.Without("ExpiresOn")))
	}
	if s.has("Cache") {
		g.addPart(s.properties.Entry("Cache"), s.id+"ApiCache", "ApiCache", nil).include(withoutNulls(s.get("Cache")))
	}
	if entry := s.properties.Entry("DomainName"); s.has("DomainName") {
		domain := s.addCompanion(s.id+"DomainName", "AWS::AppSync::DomainName", nil).include(withoutNulls(entry.Value))
		domain.at = entry.KeyAt.Or(s.at)
		g.addPart(entry, domain.id+"ApiAssociation", "DomainNameApiAssociation", fields{"DomainName": domain.ref()})
	}
	g.addDataSources()
	for _, function := range s.get("Functions").Entries() {
		g.addFunction(function)
	}
	for _, parent := range s.get("Resolvers").Entries() {
		for _, field := range parent.Value.Entries() {
			g.addResolver(parent.Key, field).set(value.Strings(schema.id), "DependsOn")
		}
	}
}

// addPart adds an AppSync resource that belongs to the API. Findings about it point at the entry.
func (g *graphQL) addPart(entry value.Entry, id, kind string, properties fields) *resource {
	r := g.addCompanion(id, "AWS::AppSync::"+kind, properties).include(single("ApiId", g.apiID))
	r.at = entry.KeyAt.Or(g.at)
	return r
}

func (g *graphQL) addRole(id string) *resource {
	return g.addCompanion(id, "AWS::IAM::Role", fields{"AssumeRolePolicyDocument": trustPolicy("appsync")})
}

// provider returns a way to authenticate in AppSync's terms.
func (g *graphQL) provider(settings value.Value, path string) value.Value {
	settings = withoutNulls(settings)
	kind := settings.Get("Type")
	g.oneOf(kind, path+".Type", "AWS_IAM", "API_KEY", "AWS_LAMBDA", "OPENID_CONNECT", "AMAZON_COGNITO_USER_POOLS")
	if settings.Without("Type").Len() > 1 {
		g.fail(settings, "'%s' has more than one authentication configuration defined.", path)
	}
	provider := single("AuthenticationType", kind)
	name, needed := providerSettings[kind.Text()]
	if !needed {
		return provider
	}
	config := withoutNulls(settings.Get(name))
	if config.IsAbsent() {
		g.fail(kind, "'%s' must be defined if type is '%s'.", name, kind)
	}
	if function := config.Get("AuthorizerUri"); isGiven(function) {
		g.authorizers++
		g.connectParts(g.id+"ToLambdaAuthConnector"+strconv.Itoa(g.authorizers), function.Range(),
			fields{"Type": str("AWS::AppSync::GraphQLApi"), "Arn": ref(g.id), "ResourceId": g.apiID},
			fields{"Type": str("AWS::Lambda::Function"), "Arn": function}, value.Strings("Write"))
	}
	return provider.With(name+"Config", nonEmpty(config))
}

// logConfig logs everything, under a generated role, unless Logging says otherwise.
func (g *graphQL) logConfig() value.Value {
	logging := g.get("Logging")
	if isFalse(logging) {
		return value.Value{}
	}
	config := single("FieldLogLevel", str("ALL")).Merge(value.Map(logging.Entries()...))
	if config.Has("CloudWatchLogsRoleArn") {
		return config
	}
	role := g.addRole(g.id + "CloudWatchRole")
	role.attach(sub("arn:${AWS::Partition}:iam::aws:policy/service-role/AWSAppSyncPushToCloudWatchLogs"))
	return config.With("CloudWatchLogsRoleArn", role.arn())
}

func (g *graphQL) addSchema() *resource {
	inline, uri := g.get("SchemaInline"), g.get("SchemaUri")
	written := g.properties.Entry("SchemaInline")
	switch {
	case isOn(inline) && isOn(uri):
		g.fail(uri, "Both 'SchemaInline' and 'SchemaUri' cannot be defined at the same time.")
	case isOn(uri):
		written = g.properties.Entry("SchemaUri")
	case !isOn(inline):
		g.fail(inline, "One of 'SchemaInline' or 'SchemaUri' must be set.")
	}
	return g.addPart(written, g.id+"Schema", "GraphQLSchema", fields{"Definition": inline, "DefinitionS3Location": uri})
}
