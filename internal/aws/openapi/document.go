// Package openapi reads the languages of API Gateway: OpenAPI and Swagger definitions, path
// templates, mapping expressions, integration URIs and the JSON Schema of models.
package openapi

import (
	"iter"
	"strings"
)

// Node is a place in a definition. A definition is read part by part, through the caller's own
// nodes, since it is mostly valid to judge one operation while another is not known yet.
type Node[N comparable] interface {
	comparable
	// Get moves through maps, also where there is no value.
	Get(keys ...string) N
	Exists() bool
	Text() string
	// Entries visits a map, and Each a list.
	Entries() iter.Seq2[string, N]
	Each() iter.Seq[N]
}

// Document is a definition in Swagger 2 or OpenAPI 3.
type Document[N Node[N]] struct{ Root N }

// Operation is one method of one path.
type Operation[N Node[N]] struct {
	// Method is in upper case, and ANY for API Gateway's own.
	Path, Method string
	Node         N

	document Document[N]
	item     N
}

// IsSwagger reports whether the definition is of version 2.
func (d Document[N]) IsSwagger() bool { return d.Root.Get("swagger").Exists() }

// HasVersion reports whether the definition says which language it is in.
func (d Document[N]) HasVersion() bool { return d.IsSwagger() || d.Root.Get("openapi").Exists() }

// Paths visits each path with its item.
func (d Document[N]) Paths() iter.Seq2[string, N] {
	return func(yield func(string, N) bool) {
		for path, item := range d.Root.Get("paths").Entries() {
			if !strings.HasPrefix(path, "x-") && !yield(path, item) {
				return
			}
		}
	}
}

// Operations visits the operations of all paths.
func (d Document[N]) Operations() iter.Seq[Operation[N]] {
	return func(yield func(Operation[N]) bool) {
		for path, item := range d.Paths() {
			item = d.Resolve(item)
			for key, node := range item.Entries() {
				method := strings.ToUpper(key)
				if key == "x-amazon-apigateway-any-method" {
					method = Any
				} else if method == Any || !IsMethod(method) {
					continue
				}
				if !yield(Operation[N]{path, method, node, d, item}) {
					return
				}
			}
		}
	}
}

// Models returns the map of named schemas.
func (d Document[N]) Models() N {
	if d.IsSwagger() {
		return d.Root.Get("definitions")
	}
	return d.Root.Get("components", "schemas")
}

// SecuritySchemes returns the map of the ways to authorize.
func (d Document[N]) SecuritySchemes() N {
	if d.IsSwagger() {
		return d.Root.Get("securityDefinitions")
	}
	return d.Root.Get("components", "securitySchemes")
}

// Authorizers visits the name and the authorizer of each security scheme that has one.
func (d Document[N]) Authorizers() iter.Seq2[string, N] {
	return func(yield func(string, N) bool) {
		for name, scheme := range d.SecuritySchemes().Entries() {
			if authorizer := scheme.Get("x-amazon-apigateway-authorizer"); authorizer.Exists() && !yield(name, authorizer) {
				return
			}
		}
	}
}

// Resolve follows a $ref within the definition, once.
func (d Document[N]) Resolve(node N) N {
	pointer, isLocal := strings.CutPrefix(node.Get("$ref").Text(), "#/")
	if !isLocal {
		return node
	}
	keys := strings.Split(pointer, "/")
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	}
	return d.Root.Get(keys...)
}

// Integration returns the operation's integration, which may not exist.
func (o Operation[N]) Integration() N {
	return o.document.Resolve(o.Node.Get("x-amazon-apigateway-integration"))
}

// Parameters visits those of the operation, and then those of its path.
func (o Operation[N]) Parameters() iter.Seq[N] {
	return func(yield func(N) bool) {
		for _, owner := range []N{o.Node, o.item} {
			for parameter := range owner.Get("parameters").Each() {
				if !yield(o.document.Resolve(parameter)) {
					return
				}
			}
		}
	}
}

// MayDeclare reports whether the operation or its path has a request parameter, or refers to one that cannot be read.
func (o Operation[N]) MayDeclare(wanted Parameter) bool {
	in := wanted.Location
	if in == Query {
		in = "query"
	}
	for parameter := range o.Parameters() {
		if name := parameter.Get("name").Text(); name == "" || parameter.Get("in").Text() == string(in) && wanted.isNamed(name) {
			return true
		}
	}
	for _, scheme := range o.document.SecuritySchemes().Entries() {
		if wanted.isNamed(scheme.Get("name").Text()) {
			return true
		}
	}
	return false
}

// MayAnswerWith reports whether the response of a status has a header, or refers to one that cannot be read.
func (o Operation[N]) MayAnswerWith(status, header string) bool {
	response := o.Node.Get("responses", status)
	if !response.Exists() {
		response = o.Node.Get("responses", "default")
	}
	response = o.document.Resolve(response)
	for name := range response.Get("headers").Entries() {
		if strings.EqualFold(name, header) {
			return true
		}
	}
	return response.Get("$ref").Exists()
}
