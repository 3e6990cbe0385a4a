package lambda

import (
	"cmp"
	"context"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	rules "formwork/internal/rules/lambda"
	"formwork/internal/value"
)

// maxRequest is Lambda's limit: a 50 MB archive in base64.
const maxRequest = 70_167_211

// API returns the served operations.
func (s *Service) API() *wire.Service {
	api := toolkit.NewService("lambda")
	api.MaxBody = maxRequest
	wire.Handle(api, "CreateFunction", s.createFunction, wire.Refusing("PublishTo"))
	wire.Handle(api, "UpdateFunctionCode", s.updateCode, wire.Refusing("PublishTo"))
	cloud.Handle(s.cloud, api, "UpdateFunctionConfiguration", updateConfiguration)
	cloud.Handle(s.cloud, api, "GetFunction", getFunction)
	cloud.Handle(s.cloud, api, "GetFunctionConfiguration", func(tx *cloud.Tx, in onFunction) (value.Value, error) {
		return configurationAt(tx, in.address(tx))
	})
	cloud.Handle(s.cloud, api, "ListFunctions", func(tx *cloud.Tx, in paging) (value.Value, error) {
		return in.query(tx, "Functions", toolkit.Query{Type: functionType}, func(row cloud.Row) value.Value {
			shown, _ := configurationAt(tx, parseAddress(tx, row.ID))
			return shown
		})
	})
	cloud.Handle(s.cloud, api, "DeleteFunction", deleteFunction)
	for _, operation := range []string{"TagResource", "UntagResource", "ListTags"} {
		cloud.Handle(s.cloud, api, operation, retag)
	}
	s.serveVersions(api)
	s.serveLayers(api)
	s.servePermissions(api)
	s.serveMappings(api)
	s.serveURLs(api)
	s.serveSettings(api)
	return api
}

type onFunction struct{ FunctionName, Qualifier string }

func (in onFunction) address(tx *cloud.Tx) address {
	a := parseAddress(tx, in.FunctionName)
	return a.with(cmp.Or(in.Qualifier, a.Qualifier))
}

type paging struct {
	Marker   string
	MaxItems int
}

// list returns a page of rows, oldest first.
func (in paging) list(member string, rows []cloud.Row, show func(cloud.Row) value.Value) (value.Value, error) {
	rows, next, err := toolkit.Page(rows, toolkit.ByAge, in.Marker, cmp.Or(in.MaxItems, 50))
	return value.Map(value.Pair(member, toolkit.Each(rows, show)), toolkit.Pair("NextMarker", next)), err
}

// query is list for rows of the table.
func (in paging) query(tx *cloud.Tx, member string, q toolkit.Query, show func(cloud.Row) value.Value) (value.Value, error) {
	q.OldestFirst = true
	rows, next, err := q.Page(tx, in.Marker, cmp.Or(in.MaxItems, 50))
	return value.Map(value.Pair(member, toolkit.Each(rows, show)), toolkit.Pair("NextMarker", next)), err
}

// toProperties returns a call's members as properties, whose names they nearly all share.
func toProperties(in value.Value) value.Value {
	// The API's model calls variables sensitive, but AWS shows them in drift as any other property.
	if in.Has("Environment") {
		plain, _ := value.ParseJSON(in.Get("Environment").JSON())
		in = in.With("Environment", plain)
	}
	return in.Without("KMSKeyArn", "Publish", "RevisionId").With("KmsKeyArn", in.Get("KMSKeyArn")).
		With("Tags", toolkit.NonEmpty(aws.TagList(in.Get("Tags"))))
}

func lambdaTime(at time.Time) string { return at.Format("2006-01-02T15:04:05.000-0700") }

func configurationAt(tx *cloud.Tx, a address) (value.Value, error) {
	f, err := a.resolve(tx)
	if err != nil {
		return value.Value{}, err
	}
	defaults := value.Map(
		value.Pair("Description", value.String("")), value.Pair("MemorySize", value.Int(128)),
		value.Pair("Timeout", value.Int(rules.DefaultTimeout)), toolkit.Pair("PackageType", "Zip"),
		value.Pair("Architectures", value.Strings("x86_64")), value.Pair("EphemeralStorage", toolkit.One("Size", value.Int(512))),
		value.Pair("TracingConfig", value.Map(toolkit.Pair("Mode", "PassThrough"))),
	)
	logging := value.Map(toolkit.Pair("LogFormat", "Text"), toolkit.Pair("LogGroup", "/aws/lambda/"+f.Name))
	if f.Model.Get("LoggingConfig", "LogFormat").Text() == "JSON" {
		logging = logging.Merge(value.Map(toolkit.Pair("ApplicationLogLevel", "INFO"), toolkit.Pair("SystemLogLevel", "INFO")))
	}
	if runtime := f.Model.Get("Runtime").Text(); runtime != "" {
		arn := "arn:" + f.Scope.Partition() + ":lambda:" + f.Scope.Region + "::runtime:" + catalog.Random("${hex:64}", runtime)
		defaults = defaults.With("RuntimeVersionConfig", value.Map(toolkit.Pair("RuntimeVersionArn", arn)))
	}
	layers := toolkit.Each(f.Model.Get("Layers").Items(), func(arn value.Value) value.Value { return toolkit.One("Arn", arn) })
	shown := defaults.Merge(f.Model).Without("Layers").Merge(value.Map(
		toolkit.Pair("FunctionArn", f.ARN), toolkit.Pair("Version", f.Version), toolkit.Pair("CodeSha256", f.Code.SHA256),
		value.Pair("CodeSize", value.Int(f.Code.Size)), toolkit.Pair("LastModified", lambdaTime(f.row.Modified)),
		toolkit.Pair("State", "Active"), toolkit.Pair("LastUpdateStatus", "Successful"), toolkit.Pair("RevisionId", f.row.Notes().Revision),
		value.Pair("Layers", toolkit.NonEmpty(layers)), value.Pair("SnapStart", f.Model.Get("SnapStartResponse")),
		value.Pair("LoggingConfig", logging.Merge(f.Model.Get("LoggingConfig"))),
	))
	if f.Model.Has("ImageConfig") {
		shown = shown.With("ImageConfigResponse", toolkit.Pick(f.Model, "ImageConfig"))
	}
	return shown, nil
}

func getFunction(tx *cloud.Tx, in onFunction) (value.Value, error) {
	configuration, err := configurationAt(tx, in.address(tx))
	function, _ := in.address(tx).find(tx)
	code := value.Map(toolkit.Pair("RepositoryType", "S3"))
	if image := configuration.Get("Code", "ImageUri"); !image.IsAbsent() {
		code = value.Map(toolkit.Pair("RepositoryType", "ECR"), value.Pair("ImageUri", image))
	}
	return value.Map(
		value.Pair("Configuration", configuration), value.Pair("Code", code),
		value.Pair("Tags", toolkit.NonEmpty(aws.TagMap(function.Model.Get("Tags")))),
		value.Pair("Concurrency", toolkit.NonEmpty(toolkit.Pick(function.Model, "ReservedConcurrentExecutions"))),
	), err
}

// codeProperty returns the Code property for a call's members. An uploaded archive has no place in it.
func codeProperty(members value.Value) (value.Value, error) {
	code := toolkit.Pick(members, "ImageUri", "S3Bucket", "S3Key", "S3ObjectVersion", "S3ObjectStorageMode", "SourceKMSKeyArn")
	if toolkit.Pick(members, "ZipFile", "ImageUri", "S3Bucket").Len() != 1 {
		return code, invalid("Please provide exactly one source for function code.")
	}
	return code, nil
}

// finishUpload installs any uploaded code, publishes a version if asked to, and describes the result.
func finishUpload(tx *cloud.Tx, function cloud.Row, uploaded cloud.Archive, in value.Value) (value.Value, error) {
	install(tx, function, uploaded)
	if in.Get("Publish").IsTrue() {
		return publishVersion(tx, value.Map(toolkit.Pair("FunctionName", function.ID)))
	}
	return configurationAt(tx, parseAddress(tx, function.ID))
}

func (s *Service) createFunction(_ context.Context, call *wire.Call, in value.Value) (value.Value, error) {
	code, err := codeProperty(in.Get("Code"))
	if err != nil {
		return value.Value{}, err
	}
	return s.uploading(call.Scope, in.Get("Code", "ZipFile"), func(tx *cloud.Tx, uploaded cloud.Archive) (value.Value, error) {
		name := parseAddress(tx, in.Get("FunctionName").Text()).Name
		function, err := tx.Create(functionType, toProperties(in).With("Code", code).With("FunctionName", value.String(name)))
		if err != nil {
			return value.Value{}, err
		}
		return finishUpload(tx, function, uploaded, in)
	})
}

// toChange returns the function that a call is to change, if it is at the revision that the call expects.
func toChange(tx *cloud.Tx, in value.Value) (*cloud.Tx, cloud.Row, error) {
	a := parseAddress(tx, in.Get("FunctionName").Text())
	function, err := a.find(tx)
	if err == nil && in.Has("RevisionId") && !value.Equal(in.Get("RevisionId"), toolkit.Text(function.Notes().Revision)) {
		err = cloud.Refuse("PreconditionFailedException", "The Revision Id provided does not match the latest Revision Id. "+
			"Call the GetFunction/GetAlias API to retrieve the latest Revision Id")
	}
	return tx.In(a.Scope), function, err
}

func (s *Service) updateCode(_ context.Context, call *wire.Call, in value.Value) (value.Value, error) {
	code, err := codeProperty(in)
	if in.Get("DryRun").IsTrue() {
		err = wire.Unsupported("the parameter DryRun of UpdateFunctionCode")
	}
	if err != nil {
		return value.Value{}, err
	}
	return s.uploading(call.Scope, in.Get("ZipFile"), func(tx *cloud.Tx, uploaded cloud.Archive) (value.Value, error) {
		tx, function, err := toChange(tx, in)
		if err != nil {
			return value.Value{}, err
		}
		wanted := function.Model.With("Code", code).Merge(toolkit.Pick(in, "Architectures"))
		// The object may have changed under the same key, so it must count as new.
		function.Model = function.Model.Without("Code")
		if function, err = tx.Update(function, wanted); err != nil {
			return value.Value{}, err
		}
		return finishUpload(tx, function, uploaded, in)
	})
}

func updateConfiguration(tx *cloud.Tx, in value.Value) (value.Value, error) {
	tx, function, err := toChange(tx, in)
	if err != nil {
		return value.Value{}, err
	}
	if _, err := tx.Update(function, function.Model.Merge(toProperties(in).Without("FunctionName"))); err != nil {
		return value.Value{}, err
	}
	return configurationAt(tx, parseAddress(tx, function.ID))
}

func deleteFunction(tx *cloud.Tx, in onFunction) (toolkit.None, error) {
	a := in.address(tx)
	tx = tx.In(a.Scope)
	switch _, err := a.resolve(tx); {
	case err != nil:
		return toolkit.None{}, err
	case a.Qualifier == "":
		return toolkit.None{}, tx.Delete(functionType, a.Name)
	case !tx.Get(versionType, a.ARN()).Exists():
		return toolkit.None{}, invalid("Only a published version can be deleted without deleting the function.")
	}
	return toolkit.None{}, tx.Delete(versionType, a.ARN())
}

func retag(tx *cloud.Tx, in struct {
	Resource string
	Tags     value.Value
	TagKeys  []string
},
) (value.Value, error) {
	a := parseAddress(tx, in.Resource)
	row, err := a.find(tx)
	if mappings := tx.Having(MappingType, "EventSourceMappingArn", in.Resource); len(mappings) > 0 {
		row, err = mappings[0], nil
	}
	if err != nil {
		return value.Value{}, err
	}
	return toolkit.One("Tags", aws.TagMap(toolkit.ApplyTags(tx.In(a.Scope), row, in.Tags, in.TagKeys))), nil
}
