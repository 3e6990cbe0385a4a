package packaging

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

const samFunction = "AWS::Serverless::Function"

// reference is a value in a template that may be a local path.
type reference struct {
	artifact
	value    value.Value
	resource string
	// isImplied says that the template does not have the value. Its place is that of the resource.
	isImplied bool
	// isMapped says that the template has a URL there, or an expression for one.
	isMapped bool
	// properties and metadata are the resource's, with what it inherits from Globals.
	properties, metadata value.Value

	// template is the name of the file, and build what `sam build` made of the resource.
	template string
	build    builtResource
}

func (r reference) property() string { return strings.Join(r.path, ".") }

func referencesIn(document value.Value) (references []reference) {
	globals := document.Get("Globals")
	var addResources func(value.Value)
	addResources = func(section value.Value) {
		for _, resource := range section.Entries() {
			references = append(references, referencesOf(resource, globals)...)
			addResources(resource.Value.Index(2)) // the body of a Fn::ForEach
		}
	}
	addResources(document.Get("Resources"))
	for _, global := range globals.Entries() {
		for _, a := range artifactsOf("AWS::Serverless::" + global.Key) {
			a.optional = a.isCode() // the functions that inherit it have had their turn
			references = append(references, reference{artifact: a, value: global.Value.Get(a.path...)})
		}
	}
	const application = "AWS::ServerlessRepo::Application"
	for _, a := range artifactsOf(application) {
		references = append(references, reference{artifact: a, value: document.Get("Metadata", application).Get(a.path...)})
	}
	document.Walk(func(part value.Value) bool {
		if part.Get("Name").Text() == "AWS::Include" {
			references = append(references, reference{artifact: artifact{path: []string{"Location"}, content: included}, value: part.Get("Parameters", "Location")})
		}
		return true
	})
	return references
}

func referencesOf(resource value.Entry, globals value.Value) (references []reference) {
	typeName := resource.Value.Get("Type").Text()
	r := reference{resource: resource.Key, properties: resource.Value.Get("Properties"), metadata: resource.Value.Get("Metadata")}
	if typeName == samFunction {
		r.properties = inherited(resource.Value, globals.Get("Function"))
	}
	isImage := r.properties.Get("PackageType").Text() == "Image"
	for _, a := range artifactsOf(typeName) {
		for _, path := range pathsIn(r.properties, a.path) {
			r.artifact, r.path, r.value = a, path, r.properties.Get(path...)
			switch {
			case typeName != samFunction || r.properties.Has("Fn::Transform"):
			case isImage && r.properties.Has("ImageUri"), !isImage && r.properties.Has("InlineCode"):
				continue
			case isImage:
				r.artifact, r.value, r.isImplied = artifact{path: []string{"ImageUri"}, content: image}, value.Null().At(resource.KeyAt), true
			case r.value.IsAbsent():
				r.value, r.isImplied = value.String(".").At(resource.KeyAt), true
			}
			references = append(references, r)
		}
	}
	return references
}

// inherited returns a function's properties, with those of Globals that bear on its code.
func inherited(function, globals value.Value) value.Value {
	own, ignored := function.Get("Properties").Or(value.Map()), function.Get("IgnoreGlobals")
	if ignored.Text() == "*" || !globals.IsMap() || !own.IsMap() {
		return own
	}
	globals = globals.Without(ignored.Texts()...)
	return globals.Merge(own).WithPath(nodeOptions, own.Get(nodeOptions...).Or(globals.Get(nodeOptions...)))
}

// pathsIn returns the paths that a pattern stands for.
func pathsIn(v value.Value, pattern []string) (paths [][]string) {
	i := slices.Index(pattern, "*")
	if i < 0 {
		return [][]string{pattern}
	}
	for _, key := range v.Get(pattern[:i]...).Keys() {
		if key != "*" {
			paths = append(paths, pathsIn(v, slices.Concat(pattern[:i], []string{key}, pattern[i+1:]))...)
		}
	}
	return paths
}
