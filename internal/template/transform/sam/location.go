package sam

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"formwork/internal/value"
)

// referenceWithSlash matches a dynamic reference that would be cut in two where the bucket ends.
var referenceWithSlash = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{resolve:(ssm|ssm-secure|secretsmanager):[\w.-]*/[\w./-]*(:\d+)?\}\}`)
})

// s3Object is where code or a definition is stored.
type s3Object struct{ bucket, key, version value.Value }

// s3Object reads a property that is either s3://bucket/key?versionId=v or a map of Bucket, Key and Version.
func (s *source) s3Object(name string) s3Object {
	v := s.get(name)
	if v.IsMap() {
		if !isGiven(v.Get("Bucket")) || !isGiven(v.Get("Key")) {
			s.fail(v, "'%s' requires Bucket and Key properties to be specified.", name)
		}
		return s3Object{v.Get("Bucket"), v.Get("Key"), given(v.Get("Version"))}
	}
	if name != "DefinitionUri" && referenceWithSlash().MatchString(v.Text()) {
		s.fail(v, "Unsupported dynamic reference detected in '%s'. "+
			"Please consider using alternative 'FunctionCode' object format.", name).
			advise("write %s as a map of Bucket and Key", name)
	}
	// The key is not percent-encoded, so this is not a URL that net/url could read.
	location, isS3 := strings.CutPrefix(v.Text(), "s3://")
	location, query, _ := strings.Cut(location, "?")
	bucket, key, hasKey := strings.Cut(location, "/")
	if !isS3 || !hasKey || bucket == "" || strings.ContainsAny(bucket, "[]") {
		s.fail(v, "'%s' is not a valid S3 Uri of the form 's3://bucket/key' "+
			"with optional versionId query parameter.", name).
			explain("%s must have the form s3://bucket/key, not %s", name, v).
			advise("upload local files first, as formwork deploy and aws cloudformation package do")
	}
	parameters, _ := url.ParseQuery(query)
	versions := parameters["versionId"]
	return s3Object{
		bucket:  v.WithText(bucket),
		key:     v.WithText(strings.TrimLeft(key, "/")),
		version: when(len(versions) == 1, v.WithText(parameters.Get("versionId"))),
	}
}

// code returns the location as Lambda takes it.
func (o s3Object) code() value.Value {
	return object(fields{"S3Bucket": o.bucket, "S3Key": o.key, "S3ObjectVersion": o.version})
}

// definitionLocation returns DefinitionUri as API Gateway and Step Functions take it, if there is one.
func (s *source) definitionLocation() value.Value {
	if !s.has("DefinitionUri") {
		return value.Value{}
	}
	o := s.s3Object("DefinitionUri")
	return object(fields{"Bucket": o.bucket, "Key": o.key, "Version": o.version})
}
