package apigateway

import (
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/openapi"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// partTypes are what a deployment keeps of each kind of API.
var partTypes = map[string][]string{
	restType: {resourceType, methodType, modelType, authorizerType, validatorType, gatewayResponseType},
	httpType: {routeType, integrationType, httpAuthorizerType},
}

// design is an API with all its parts, each in the shape of its resource type.
type design struct {
	id string
	// api has what its body says, in place of the body. It keeps BodyS3Location only if that could not be read.
	api   value.Value
	parts map[string][]value.Value
}

func designOf(tx *cloud.Tx, api cloud.Row) *design {
	d := &design{id: api.ID, api: api.Model.Without("Body"), parts: map[string][]value.Value{}}
	body := aws.Document(api.Model.Get("Body"))
	if fetched := tx.Get(bodyKind, api.ID); fetched.Exists() {
		body, d.api = fetched.Model, d.api.Without("BodyS3Location")
	}
	document := openapi.Read(withAWSVariables(body, tx.Scope))
	switch {
	case body.IsMap() && api.Type == restType:
		d.importREST(document)
	case body.IsMap():
		d.importHTTP(document)
	case api.Type == restType:
		d.addDefaultModels()
	case api.Model.Has("Target"):
		d.quickCreate()
	}
	for _, typeName := range partTypes[api.Type] {
		for _, row := range tx.Lookup(typeName, byAPI, api.ID) {
			d.add(typeName, row.Model)
		}
	}
	return d
}

// withAWSVariables fills in the three variables that an import knows.
func withAWSVariables(body value.Value, scope aws.Scope) value.Value {
	variables := strings.NewReplacer("${AWS::Region}", scope.Region, "${AWS::AccountId}", scope.Account, "${AWS::Partition}", scope.Partition())
	return body.Rewrite(func(v value.Value) value.Value {
		if strings.Contains(v.Text(), "${AWS::") {
			return v.WithText(variables.Replace(v.Text()))
		}
		return v
	})
}

func (d *design) add(typeName string, model value.Value) {
	d.parts[typeName] = append(d.parts[typeName], model)
}

// by returns a type's parts under the text of a property.
func (d *design) by(typeName, property string) map[string]value.Value {
	parts := make(map[string]value.Value, len(d.parts[typeName]))
	for _, part := range d.parts[typeName] {
		parts[part.Get(property).Text()] = part
	}
	return parts
}

// idOf returns the id of a part that has no row. It stays the same from one import to the next.
func (d *design) idOf(typeName, name string) string {
	return catalog.Random("${lower:7}", d.id+typeName+name)
}

// fillIn gives the API those of some properties that it lacks.
func (d *design) fillIn(entries ...value.Entry) { d.api = value.Map(entries...).Merge(d.api) }

// paths returns the paths of a REST API's resources by their ids.
func (d *design) paths() map[string]string {
	resources, root := d.by(resourceType, "ResourceId"), d.api.Get("RootResourceId").Text()
	paths := map[string]string{root: "/"}
	for id := range resources {
		path, at := "", id
		for steps := 0; at != root && steps < len(resources); steps++ {
			path, at = "/"+resources[at].Get("PathPart").Text()+path, resources[at].Get("ParentId").Text()
		}
		if at == root {
			paths[id] = path
		}
	}
	return paths
}

func (d *design) stored() value.Value {
	stored := toolkit.One("Api", d.api)
	for _, typeName := range append(partTypes[restType], partTypes[httpType]...) {
		stored = stored.With(typeName, toolkit.NonEmpty(value.List(d.parts[typeName]...)))
	}
	return stored
}

func storedDesign(id string, stored value.Value) *design {
	d := &design{id: id, api: stored.Get("Api"), parts: map[string][]value.Value{}}
	for _, entry := range stored.Without("Api").Entries() {
		d.parts[entry.Key] = entry.Value.Items()
	}
	return d
}

// defaultModels are those that a REST API has, unless it is imported.
var defaultModels = []string{"Empty", "Error"}

func (d *design) addDefaultModels() {
	for _, name := range defaultModels {
		schema := value.Map(toolkit.Pair("$schema", "http://json-schema.org/draft-04/schema#"), toolkit.Pair("title", name+" Schema"), toolkit.Pair("type", "object"))
		if name == "Error" {
			schema = schema.WithPath([]string{"properties", "message", "type"}, value.String("string"))
		}
		d.add(modelType, value.Map(toolkit.Pair("Name", name), toolkit.Pair("ContentType", jsonType), value.Pair("Schema", schema),
			toolkit.Pair("Description", "This is a default "+strings.ToLower(name)+" schema model")))
	}
}
