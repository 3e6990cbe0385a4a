package sam

import (
	"slices"

	"formwork/internal/value"
)

// stepProperties are what functions and resolvers have in common.
var stepProperties = []property{
	{"CodeUri", anything},
	{"InlineCode", anything},
	{"MaxBatchSize", anything},
	{"Runtime", aMap | closed},
	{"Runtime.Name", required},
	{"Runtime.Version", required},
	{"Sync", aMap | closed},
	{"Sync.ConflictDetection", required},
	{"Sync.ConflictHandler", anything},
	{"Sync.LambdaConflictHandlerConfig", aMap | closed},
	{"Sync.LambdaConflictHandlerConfig.LambdaConflictHandlerArn", required},
}

var pipelineProperties = slices.Concat([]property{
	{"Functions", aMap | literal},
	{"Functions.*", aMap | closed},
	{"Functions.*.DataSource", aString | aMap},
	{"Functions.*.Description", anything},
	{"Functions.*.Id", anything},
	{"Functions.*.Name", aString | aNumber},
	{"Resolvers", aMap | literal},
	{"Resolvers.*", aMap | literal},
	{"Resolvers.*.*", aMap | closed},
	{"Resolvers.*.*.Caching", aMap | closed},
	{"Resolvers.*.*.Caching.CachingKeys", aList},
	{"Resolvers.*.*.Caching.Ttl", required},
	{"Resolvers.*.*.FieldName", aString | aNumber},
	{"Resolvers.*.*.Pipeline", aList},
}, under("Functions.*", stepProperties), under("Resolvers.*.*", stepProperties))

// passResult is the code of a resolver that has none: it answers with the result of its last function.
const passResult = "\nexport function request(ctx) {\n    return {};\n}\n" +
	"\nexport function response(ctx) {\n    return ctx.prev.result;\n}\n"

// failPart is fail for a function or resolver, which SAM blames as if it were a resource.
func (g *graphQL) failPart(part value.Entry, culprit value.Value, format string, args ...any) *problem {
	p := g.fail(culprit, format, args...).introduce(resourceInvalid(part.Key))
	if culprit.IsAbsent() {
		p.atKey(part)
	}
	return p
}

func (g *graphQL) addFunction(function value.Entry) {
	settings := withoutNulls(function.Value)
	if id := settings.Get("Id"); isOn(id) {
		if settings.Len() > 1 {
			g.failPart(function, id, "'Id' cannot be defined with other properties in Function.")
		}
		g.functions[function.Key] = id
		return
	}
	if !hasCode(settings) {
		g.failPart(function, value.Value{}, "One of 'InlineCode' or 'CodeUri' must be set.")
	}
	dataSource := g.dataSourceName(function)
	r := g.addPart(function, g.id+function.Key, "FunctionConfiguration", fields{
		"DataSourceName": dataSource,
		"Name":           nonEmpty(settings.Get("Name")).Or(str(function.Key)).Stringified(),
		"SyncConfig":     withoutNulls(settings.Get("Sync")),
	}).include(pick(settings, "Description", "MaxBatchSize")).include(g.stepCode(function))
	g.functions[function.Key] = getAtt(r.id, "FunctionId")
}

// addResolver adds a pipeline resolver. SAM accepts Sync here, but does not pass it on.
func (g *graphQL) addResolver(typeName string, field value.Entry) *resource {
	settings := field.Value.MapChildren(nonEmpty)
	code := object(fields{"Code": str(passResult), "Runtime": appSyncRuntime(str("APPSYNC_JS"), str("1.0.0"))})
	if hasCode(settings) {
		code = g.stepCode(field)
	}
	if !settings.Has("Pipeline") {
		g.failPart(field, value.Value{}, "Resolver '%s' must have Pipeline defined. Unit resolvers are not supported. "+
			"If you need a Unit resolver you can use AppSync resource.", field.Key)
	}
	pipeline := settings.Get("Pipeline").MapChildren(func(name value.Value) value.Value {
		id, defined := g.functions[name.Text()]
		if !defined {
			g.failPart(field, name, "Function '%s' does not exist.", name).suggest(name.Text(), g.get("Functions").Keys())
		}
		return id
	})
	return g.addPart(field, g.id+typeName+field.Key, "Resolver", fields{
		"CachingConfig":  withoutNulls(settings.Get("Caching")),
		"FieldName":      settings.Get("FieldName").Or(str(field.Key)).Stringified(),
		"Kind":           str("PIPELINE"),
		"MaxBatchSize":   settings.Get("MaxBatchSize"),
		"PipelineConfig": single("Functions", pipeline),
		"TypeName":       str(typeName),
	}).include(code)
}

func hasCode(step value.Value) bool { return isOn(step.Get("InlineCode")) || isOn(step.Get("CodeUri")) }

// stepCode returns the properties that say what a function or resolver runs.
func (g *graphQL) stepCode(step value.Entry) value.Value {
	inline, uri, runtime := nonEmpty(step.Value.Get("InlineCode")), nonEmpty(step.Value.Get("CodeUri")), step.Value.Get("Runtime")
	if isGiven(inline) && isGiven(uri) {
		g.failPart(step, uri, "Both 'InlineCode' and 'CodeUri' cannot be defined at the same time.")
	} else if !isOn(runtime) {
		g.failPart(step, runtime, "'Runtime' must be defined as a property in %s.", step.Key)
	}
	return object(fields{
		"Code": inline, "CodeS3Location": uri, "Runtime": appSyncRuntime(runtime.Get("Name"), runtime.Get("Version")),
	})
}

func appSyncRuntime(name, version value.Value) value.Value {
	return object(fields{"Name": name, "RuntimeVersion": version})
}
