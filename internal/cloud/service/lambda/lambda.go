// Package lambda is Lambda's control plane in the local cloud: functions with their
// code, versions, aliases, layers, permissions and event source mappings.
//
// As on AWS, a function keeps the code that it was given, whatever later becomes of
// the object in S3 or of a layer.
package lambda

import (
	"cmp"
	"net/http"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/blob"
	"formwork/internal/cloud/service/s3"
	"formwork/internal/provider"
	"formwork/internal/rule"
	rules "formwork/internal/rules/lambda"
	"formwork/internal/value"
)

const (
	functionType   = "AWS::Lambda::Function"
	versionType    = "AWS::Lambda::Version"
	aliasType      = "AWS::Lambda::Alias"
	layerType      = "AWS::Lambda::LayerVersion"
	permissionType = "AWS::Lambda::Permission"
	// MappingType is the resource type of an event source mapping.
	MappingType = "AWS::Lambda::EventSourceMapping"
)

// Service is Lambda.
type Service struct {
	// MappingChanged, if set before first use, hears of each event source mapping that
	// is created or updated, inside that transaction.
	MappingChanged func(tx *cloud.Tx)
	// StreamMapped, likewise, has a part in each change to a mapping from a table's stream, also in its deletion.
	StreamMapped cloud.Hook

	cloud   *cloud.Cloud
	objects *s3.Service
	files   *blob.Files
}

// New gives a cloud Lambda's hooks.
func New(c *cloud.Cloud, objects *s3.Service, files *blob.Files) *Service {
	s := &Service{cloud: c, objects: objects, files: files}
	c.Register(functionType, cloud.Hooks{
		Create: s.settleFunction, Update: s.settleFunction, Finish: finishFunction,
		Locate: func(tx *cloud.Tx, name string) (*cloud.Tx, string) {
			a := parseAddress(tx, name)
			return tx.In(a.Scope), a.Name
		},
		Facts: facts{
			rules.CodeHash: codeHash, rules.PolicySize: policySize,
			rules.UnchangedSince: func(tx *cloud.Tx, function cloud.Row) value.Value {
				return value.String(unchangedSince(tx, function).ID)
			},
		},
		Assume:  func(tx *cloud.Tx, row *cloud.Row) { row.Set("Arn", tx.Scope.ARN("lambda", "function:"+row.ID)) },
		Missing: func(name string) error { return notFound("Function not found: %s", name) },
		Taken: func(other cloud.Row) error {
			return conflict("Function already exist: %s", other.ID).Because(other.Ref)
		},
	})
	s.registerVersions()
	s.registerLayers()
	s.registerPermissions()
	s.registerMappings()
	s.registerURLs()
	return s
}

type facts = map[rule.Fact]func(*cloud.Tx, cloud.Row) value.Value

func invalid(format string, args ...any) *cloud.Refusal {
	return cloud.Refuse("InvalidParameterValueException", format, args...)
}

func notFound(format string, args ...any) *cloud.Refusal {
	return cloud.Refuse("ResourceNotFoundException", format, args...).WithStatus(http.StatusNotFound)
}

func conflict(format string, args ...any) *cloud.Refusal {
	return cloud.Refuse("ResourceConflictException", format, args...).WithStatus(http.StatusConflict).
		WithHandler(provider.AlreadyExists)
}

// address adds to a function's address the ways of looking it up.
type address struct{ rules.Address }

func parseAddress(tx *cloud.Tx, text string) address {
	return address{rules.ParseAddress(tx.Scope, text)}
}

func (a address) with(qualifier string) address {
	a.Qualifier = qualifier
	return a
}

func (a address) missing() *cloud.Refusal { return notFound("Function not found: %s", a.ARN()) }

// find returns the row of the function itself.
func (a address) find(tx *cloud.Tx) (cloud.Row, error) {
	if row := tx.In(a.Scope).Get(functionType, a.Name); row.Exists() {
		return row, nil
	}
	return cloud.Row{}, a.missing()
}

// Function is one version of a function, which may be $LATEST.
type Function struct {
	Scope aws.Scope
	// ARN has the qualifier that was asked for, if any.
	ARN, Name, Version string
	// Model is in the shape of AWS::Lambda::Function. Inline code is its Code.ZipFile.
	Model  value.Value
	Code   cloud.Archive
	Layers []cloud.Archive
	// Assumed marks a function that was never made here, only named.
	Assumed bool
	// MayLoop says that its RecursiveLoop is Allow.
	MayLoop bool

	// row is the function's or the version's.
	row cloud.Row
}

// Resolve finds a function by name or ARN, either of which may end in a version or an alias.
func Resolve(tx *cloud.Tx, nameOrARN string) (Function, error) {
	return parseAddress(tx, nameOrARN).resolve(tx)
}

func (a address) resolve(tx *cloud.Tx) (Function, error) {
	tx = tx.In(a.Scope)
	row, err := a.find(tx)
	if err != nil {
		return Function{}, err
	}
	f := Function{Scope: a.Scope, ARN: a.ARN(), Name: a.Name, Version: cmp.Or(a.Qualifier, rules.Latest), Model: row.Model, Assumed: row.Assumed}
	if f.MayLoop = row.Text("RecursiveLoop") == "Allow"; f.Version != rules.Latest {
		f.Version = cmp.Or(tx.Get(aliasType, a.ARN()).Text("FunctionVersion"), f.Version)
	}
	if f.Version != rules.Latest {
		if row = tx.Get(versionType, a.with(f.Version).ARN()); !row.Exists() {
			return Function{}, a.missing()
		}
		f.Model = row.Notes().FunctionModel
	}
	f.row, f.Code, f.Layers = row, row.Notes().Code, row.Notes().Layers
	return f, nil
}

// versioned returns the part of a function's model that a version keeps.
func versioned(model value.Value) value.Value {
	return model.Without("Tags", "ReservedConcurrentExecutions", "RecursiveLoop", "CodeSigningConfigArn")
}

func (s *Service) settleFunction(tx *cloud.Tx, c *cloud.Change) error {
	notes := c.Notes()
	if c.Changed("Code") {
		code, err := s.fetch(tx, c.Model, "Code")
		if err != nil {
			return err
		}
		notes.Code = code
	}
	if c.Changed("Layers") {
		notes.Layers = fetchLayers(tx, c)
	}
	if !value.Equal(versioned(c.Old.Model), versioned(c.Model)) {
		notes.Revision = tx.Random("${uuid}")
	}
	c.Row = withArchives(tx, c.Row, func(n *cloud.Notes) { *n = notes })
	return nil
}

// finishFunction takes a deleted function's versions, aliases and permissions with it. Its mappings stay.
func finishFunction(tx *cloud.Tx, c *cloud.Change) error {
	if c.Action != provider.Delete {
		return nil
	}
	for _, typeName := range []string{versionType, aliasType, permissionType} {
		for _, row := range belongingTo(tx, typeName, parseAddress(tx, c.ID)) {
			tx.Bury(withArchives(tx, row, clearNotes))
		}
	}
	c.Row = withArchives(tx, c.Row, clearNotes)
	return nil
}

// belongingTo returns the rows whose FunctionName is a function or any version or alias of it.
func belongingTo(tx *cloud.Tx, typeName string, function address) []cloud.Row {
	return slices.DeleteFunc(tx.Mentioning(typeName, []string{"FunctionName"}, function.Name), func(row cloud.Row) bool {
		return targetOf(tx, row).with("") != function.with("")
	})
}

func targetOf(tx *cloud.Tx, row cloud.Row) address { return parseAddress(tx, row.Text("FunctionName")) }

// assumeFunction takes on trust the function that a resource is for, if it was never seen.
func assumeFunction(tx *cloud.Tx, c *cloud.Change) error {
	tx.Assume(functionType, c.Text("FunctionName"))
	return nil
}

// FunctionARN returns the ARN of the function that an event source mapping feeds.
func FunctionARN(tx *cloud.Tx, mapping cloud.Row) string { return targetOf(tx, mapping).ARN() }

func fetchLayers(tx *cloud.Tx, c *cloud.Change) []cloud.Archive {
	layers := []cloud.Archive{}
	for _, id := range c.Model.Get("Layers").Texts() {
		if i := slices.Index(c.Old.Model.Get("Layers").Texts(), id); i >= 0 {
			// A function that was pulled from AWS has no notes of its layers.
			if held := c.Old.Notes().Layers; i < len(held) {
				layers = append(layers, held[i])
			}
			continue
		}
		layers = append(layers, cmp.Or(tx.Assume(layerType, id).Notes().Code, cloud.Archive{Missing: "the layer " + id}))
	}
	return layers
}
