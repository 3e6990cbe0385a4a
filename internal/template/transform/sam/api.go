package sam

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"formwork/internal/diag"
	"formwork/internal/value"
)

// api is an Api or HttpApi whose OpenAPI definition is being written.
type api struct {
	*source
	body value.Value
	// generated is set if SAM writes the whole definition, and editable if events add their routes to it.
	generated, editable bool
	// routes are the events that lead to the API.
	routes []route
	// keyless are the operations that opt out of the API's ApiKeyRequired.
	keyless []operation
}

// route is an event as an operation of an API.
type route struct {
	operation
	event *source
}

// apiFlavor is what tells the two kinds of API and their events apart.
type apiFlavor struct {
	eventType, resourceType, idProperty, implicitID string
}

var apiFlavors = []apiFlavor{
	{"Api", restAPIType, "RestApiId", "ServerlessRestApi"},
	{"HttpApi", httpAPIType, "ApiId", "ServerlessHttpApi"},
}

// declareRoutes tells each API of the events that lead to it, and adds the implicit
// API for those that name none. Their operations are filled in later.
func (t *transformer) declareRoutes() {
	for _, flavor := range apiFlavors {
		var events []*source
		for _, s := range t.sources {
			if s.kind.name == flavor.resourceType {
				t.apis[s.id] = newAPI(s)
			}
			for _, e := range s.events {
				if e.event.name == flavor.eventType && !s.failed {
					events = append(events, e)
				}
			}
		}
		implicit := t.addImplicitAPI(flavor, events)
		for _, e := range events {
			id := e.get(flavor.idProperty)
			t.adoptAPI(apiID(id), flavor)
			if a := t.apis[apiID(id)]; !id.Get("Ref").Or(id).IsString() {
				e.fail(id, "Property '%s' should be a string.", flavor.idProperty).
					explain("%s must be a Ref to an %s in this template", flavor.idProperty, flavor.resourceType)
			} else if a == nil || a.kind.name != flavor.resourceType {
				e.fail(id, "%s must be a valid reference to an '%s' resource in same template.",
					flavor.idProperty, flavor.resourceType)
			} else {
				a.declare(e)
			}
		}
		if implicit != nil {
			implicit.followEvents()
		}
	}
}

// adoptAPI lets events name an API that is plain CloudFormation. They get a permission, but no route.
func (t *transformer) adoptAPI(id string, flavor apiFlavor) {
	if r := t.resources[id]; r != nil && t.apis[id] == nil {
		kind, _ := findType(flavor.resourceType)
		t.apis[id] = &api{source: &source{transformer: t, id: id, at: r.at, kind: kind}}
	}
}

func apiID(reference value.Value) string { return reference.Get("Ref").Or(reference).Text() }

func newAPI(s *source) *api {
	a := &api{source: s, body: s.get("DefinitionBody")}
	switch {
	case isOn(a.body) && s.has("DefinitionUri"):
		s.fail(s.get("DefinitionUri"), "Specify either 'DefinitionUri' or 'DefinitionBody' property and not both.")
	case s.has("DefinitionUri"):
		a.body = value.Value{}
	case !isOn(a.body):
		a.generated, a.body = true, a.skeleton()
	}
	a.editable = a.isValid() && (a.generated || s.kind.name == httpAPIType || s.get("MergeDefinitions").IsTrue())
	return a
}

// addImplicitAPI adds the API of the events that name none, and points them at it.
func (t *transformer) addImplicitAPI(flavor apiFlavor, events []*source) *api {
	id := flavor.implicitID
	_, taken := t.declared[id]
	first := slices.IndexFunc(events, func(e *source) bool {
		return !e.has(flavor.idProperty) || !taken && apiID(e.get(flavor.idProperty)) == id
	})
	if first < 0 {
		return nil
	}
	for _, e := range events {
		e.properties = e.properties.With(flavor.idProperty, e.get(flavor.idProperty).Or(ref(id)))
	}
	if taken {
		t.warnings.Add(diag.Warningf(Code, t.document.Get("Resources").Entry(id).KeyAt,
			"%s is never deployed: SAM replaces it with the API of events that have no %s", id, flavor.idProperty).
			WithNote(events[first].at, "this event has no %s", flavor.idProperty).WithFix("give the resource another name"))
		t.sources = slices.DeleteFunc(t.sources, func(s *source) bool { return s.id == id })
	}
	declaration := object(fields{
		"Type":       str(flavor.resourceType),
		"Properties": single("StageName", when(flavor.resourceType == restAPIType, str("Prod"))),
	})
	t.declared[id] = declaration
	position := t.document.Get("Resources").Len()
	t.apis[id] = newAPI(t.addSource(value.Entry{Key: id, KeyAt: events[first].at, Value: declaration}, position))
	return t.apis[id]
}

// followEvents makes an implicit API last as long as its events, and gives it the tags that they propagate.
func (a *api) followEvents() {
	var events []*source
	for _, r := range a.routes {
		events = append(events, r.event)
		if tags := r.event.owner.propagatedTags(); isGiven(tags) {
			// A function's own tags stand in place of those in Globals here.
			tags = nonEmpty(a.declared[r.event.owner.id].Get("Properties", "Tags")).Or(tags)
			a.limits.step(a.get("Tags").Len() + tags.Len())
			a.properties = a.properties.With("PropagateTags", value.Bool(true)).With("Tags", a.get("Tags").Merge(tags))
		}
	}
	a.attributes = a.sharedAttributes(a.id+"Condition", events)
}

// declare adds an empty operation for the event.
func (a *api) declare(e *source) {
	if !isOn(e.get("Path")) && !isOn(e.get("Method")) && a.kind.name == httpAPIType {
		e.properties = e.properties.With("Path", str(defaultRoute)).With("Method", str(anyMethod))
	}
	for _, name := range []string{"Path", "Method"} {
		if !e.has(name) {
			e.fail(value.Value{}, "Property '%s' is required.", name)
		}
	}
	op := e.operation()
	a.routes = append(a.routes, route{op, e})
	if a.editable && (a.generated || a.kind.name == httpAPIType) {
		a.editPath(op.path, func(item value.Value) value.Value {
			return item.With(op.method, given(item.Get(op.method)).Or(value.Map()))
		})
	}
}

func (s *source) operation() operation {
	method := strings.ToLower(s.get("Method").Text())
	if method == "any" {
		method = anyMethod
	}
	return operation{s.get("Path").Text(), method}
}

// guardPaths makes a path conditional if all its events are, since API Gateway refuses an empty one.
func (a *api) guardPaths() {
	if !a.generated {
		return
	}
	spell := strings.NewReplacer("/", "SLASH", "{", "OB", "}", "CB")
	for _, path := range a.body.Get("paths").Entries() {
		var events []*source
		for _, r := range a.routes {
			if r.path == path.Key {
				events = append(events, r.event)
			}
		}
		condition := a.anyCondition(a.id+spell.Replace(path.Key)+"PathCondition", events)
		a.set(onlyIf(condition, path.Value), "paths", path.Key)
	}
}

// needsDefinition reports whether a property is set and can be written into the definition.
func (a *api) needsDefinition(name string) bool {
	v, language := a.get(name), "Swagger"
	if a.kind.name == httpAPIType {
		language = "OpenApi"
	}
	switch {
	case v.IsAbsent() || !isOn(v) && name != "DisableExecuteApiEndpoint":
	case a.body.IsAbsent():
		a.fail(v, "%s works only with inline %s specified in 'DefinitionBody' property.", name, language).
			explain("%s is written into the API's definition, so it needs DefinitionBody in place of DefinitionUri", name)
	case !a.isValid():
		a.fail(v, "Unable to add %s configuration because 'DefinitionBody' does not contain a valid %s definition.",
			name, language).
			explain("%s needs a DefinitionBody that spells out its paths and its swagger or openapi version", name)
	default:
		return true
	}
	return false
}

// disableDefaultEndpoint applies DisableExecuteApiEndpoint.
func (a *api) disableDefaultEndpoint() {
	const extension = "x-amazon-apigateway-endpoint-configuration"
	if !a.needsDefinition("DisableExecuteApiEndpoint") {
		return
	}
	disable := func(holder value.Value) value.Value {
		a.expectMap(holder.Get(extension), "Invalid OpenAPI definition: The value of '%s' should be a map.", extension)
		return holder.WithPath([]string{extension, "disableExecuteApiEndpoint"}, a.get("DisableExecuteApiEndpoint"))
	}
	if a.body.Has("swagger") {
		a.body = disable(a.body)
	} else {
		a.set(a.body.Get("servers").Or(list(value.Map())).MapChildren(disable), "servers")
	}
}

// stageID returns the logical id of the API's stage.
func (a *api) stageID(name value.Value) string {
	switch {
	case !name.IsString():
		return a.id + "Stage"
	case alphanumeric(name.Text()) == name.Text():
		return a.id + name.Text() + "Stage"
	}
	return a.id + "Stage" + hash(name)
}

var pathVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[\w.-]+\+?\}`) })

// arnPath returns an operation as it stands in an execute-api ARN, such as GET/items/*.
func (op operation) arnPath() string {
	method := strings.ToUpper(op.method)
	if op.method == anyMethod || op.method == "any" {
		method = "*"
	}
	return method + pathVariable().ReplaceAllString(op.path, "*")
}

// permissionPath is arnPath for a function's permission, which has no slash at the end.
func (op operation) permissionPath() string {
	if op.path != "/" {
		op.path = strings.TrimSuffix(op.path, "/")
	}
	return op.arnPath()
}

func executeARN(partition, path string) string {
	return "arn:" + partition + ":execute-api:${AWS::Region}:${AWS::AccountId}:${__ApiId__}/" + path
}

func invocationURI(partition, variable string) string {
	return "arn:" + partition + ":apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/" +
		"${" + variable + "}/invocations"
}
