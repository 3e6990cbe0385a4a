package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"formwork/internal/aws/wire/model"
)

// source is the part of a service-2.json that the codecs need.
type source struct {
	Metadata struct {
		Protocol                                model.Protocol
		APIVersion, EndpointPrefix, SigningName string
		TargetPrefix, JSONVersion, XMLNamespace string
	}
	Operations map[string]sourceOperation
	Shapes     map[string]sourceShape
}

type sourceOperation struct {
	HTTP struct {
		Method, RequestURI string
		ResponseCode       int
	}
	Input, Output *reference
}

type reference struct {
	Shape, LocationName, QueryName, ResultWrapper        string
	Location                                             model.Location
	Flattened, XMLAttribute, Streaming, IdempotencyToken bool
}

type sourceShape struct {
	Type, Payload, LocationName, TimestampFormat, Pattern string
	Members                                               map[string]reference
	Member, Key, Value                                    *reference
	Required, Enum                                        []string
	Min                                                   *float64
	Max                                                   float64
	Flattened, Sensitive, Exception                       bool
	Error                                                 struct {
		Code           string
		HTTPStatusCode int
	}
}

var types = map[string]model.Type{
	"string": model.String, "integer": model.Integer, "long": model.Integer, "float": model.Float,
	"double": model.Float, "boolean": model.Boolean, "timestamp": model.Timestamp, "blob": model.Blob,
	"list": model.List, "map": model.Map,
}

// xmlHosts begin the namespaces of the REST services that speak XML, which their metadata leaves out.
var xmlHosts = map[string]string{
	"cloudfront": "http://cloudfront.amazonaws.com", "route53": "https://route53.amazonaws.com", "s3": "http://s3.amazonaws.com",
}

// s3Roots are the root elements of S3's answers, which botocore's model leaves out.
var s3Roots = map[string]string{
	"CompleteMultipartUpload":         "CompleteMultipartUploadResult",
	"CreateMultipartUpload":           "InitiateMultipartUploadResult",
	"DeleteObjects":                   "DeleteResult",
	"GetBucketAcl":                    "AccessControlPolicy",
	"GetBucketCors":                   "CORSConfiguration",
	"GetBucketLifecycleConfiguration": "LifecycleConfiguration",
	"GetBucketLocation":               "LocationConstraint",
	"GetBucketLogging":                "BucketLoggingStatus",
	"GetBucketTagging":                "Tagging",
	"GetBucketVersioning":             "VersioningConfiguration",
	"GetBucketWebsite":                "WebsiteConfiguration",
	"GetObjectTagging":                "Tagging",
	"ListBuckets":                     "ListAllMyBucketsResult",
	"ListMultipartUploads":            "ListMultipartUploadsResult",
	"ListObjectVersions":              "ListVersionsResult",
	"ListObjects":                     "ListBucketResult",
	"ListObjectsV2":                   "ListBucketResult",
	"ListParts":                       "ListPartsResult",
}

// servedPatterns are those that CloudFormation's refusals quote in place of its model's.
var servedPatterns = map[string]string{"StackNameOrId": "[a-zA-Z][-a-zA-Z0-9]*|arn:[-a-zA-Z0-9:/._+]*"}

// condenser turns one service's model into lines.
type condenser struct {
	name    string
	source  source
	written map[string]bool
	lines   []string
	err     error
}

func (c *condenser) write(kind, name string, record any) {
	encoded, err := json.Marshal(record)
	c.err = errors.Join(c.err, err)
	c.lines = append(c.lines, fmt.Sprintf("%s %s %s\t%s\n", c.name, kind, name, encoded))
}

func (c *condenser) service() {
	from := c.source.Metadata
	metadata := model.Metadata{
		Protocol: from.Protocol, Version: from.APIVersion, SigningName: cmp.Or(from.SigningName, from.EndpointPrefix),
		Target: from.TargetPrefix, JSONVersion: from.JSONVersion, Namespace: from.XMLNamespace,
	}
	// A service that prefers CBOR also speaks JSON.
	if from.Protocol == "smithy-rpc-v2-cbor" {
		metadata.Protocol = model.JSON
	}
	if from.Protocol == model.RestXML {
		metadata.Namespace = xmlHosts[c.name] + "/doc/" + from.APIVersion + "/"
	}
	c.write("service", "metadata", metadata)

	var routes []model.Route
	for _, name := range slices.Sorted(maps.Keys(c.source.Operations)) {
		c.operation(name, c.source.Operations[name])
		routes = append(routes, c.route(name, c.source.Operations[name]))
	}
	if from.Protocol == model.RestXML || from.Protocol == model.RestJSON {
		c.write("service", "routes", routes)
	}
	for name, shape := range c.source.Shapes {
		if shape.Exception {
			fault := model.Fault{Status: shape.Error.HTTPStatusCode}
			if _, found := shape.Members["Message"]; found {
				fault.Message = "Message"
			}
			if fault != (model.Fault{}) {
				c.write("error", cmp.Or(shape.Error.Code, name), fault)
			}
		}
	}
}

func (c *condenser) operation(name string, from sourceOperation) {
	operation := model.Operation{Input: c.shape(from.Input), Output: c.shape(from.Output)}
	if from.HTTP.ResponseCode != http.StatusOK {
		operation.Status = from.HTTP.ResponseCode
	}
	if from.Output != nil {
		operation.Output.Wire = from.Output.ResultWrapper
		if c.source.Metadata.Protocol == model.RestXML {
			operation.Output.Wire = cmp.Or(s3Roots[name], from.Output.Shape)
		}
	}
	c.write("operation", name, operation)
}

func (c *condenser) route(name string, from sourceOperation) model.Route {
	path, query, _ := strings.Cut(from.HTTP.RequestURI, "?")
	route := model.Route{Operation: name, Method: from.HTTP.Method}
	route.Path = strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, _, _ := strings.Cut(pair, "=")
		route.Query = append(route.Query, key)
	}
	if from.Input == nil {
		return route
	}
	input := c.source.Shapes[from.Input.Shape]
	for _, required := range input.Required {
		switch member := input.Members[required]; member.Location {
		case model.InQuery:
			route.Query = append(route.Query, member.LocationName)
		case model.InHeader:
			route.Headers = append(route.Headers, member.LocationName)
		}
	}
	return route
}

// shape inlines everything but structures, which get a line each.
func (c *condenser) shape(ref *reference) *model.Shape {
	if ref == nil {
		return nil
	}
	from := c.source.Shapes[ref.Shape]
	shape := &model.Shape{
		Type: types[from.Type], Wire: ref.LocationName, Query: ref.QueryName, Location: ref.Location,
		Item: c.shape(cmp.Or(from.Member, from.Value)), Key: c.shape(from.Key),
		Flattened: ref.Flattened || from.Flattened, ISO8601: from.TimestampFormat == "iso8601",
		Sensitive: from.Sensitive, Token: ref.IdempotencyToken,
	}
	// No length is below zero, but a number can be.
	if from.Min != nil && (*from.Min != 0 || shape.Type == model.Integer) {
		shape.Min = new(int64(*from.Min))
	}
	if from.Max < math.MaxInt32 {
		shape.Max = int64(from.Max)
	}
	// Other services add to their enumerations, such as instance types, faster than formwork is released.
	if c.name == "cloudformation" {
		shape.Pattern, shape.Enum = cmp.Or(servedPatterns[ref.Shape], from.Pattern), from.Enum
	}
	if ref.XMLAttribute {
		shape.Location = model.AsAttribute
	}
	if from.Type == "structure" {
		shape.Ref = ref.Shape
		c.structure(ref.Shape, from)
	} else if _, known := types[from.Type]; !known {
		c.err = errors.Join(c.err, fmt.Errorf("%s has the unknown type %q", ref.Shape, from.Type))
	}
	return shape
}

func (c *condenser) structure(name string, from sourceShape) {
	if c.written[name] {
		return
	}
	c.written[name] = true
	members := []*model.Shape{}
	for _, memberName := range slices.Sorted(maps.Keys(from.Members)) {
		ref := from.Members[memberName]
		member := c.shape(&ref)
		member.Name, member.Required = memberName, slices.Contains(from.Required, memberName)
		if member.Wire == memberName {
			member.Wire = ""
		}
		if memberName == from.Payload {
			if member.Location = model.AsPayload; ref.Streaming {
				member.Location = model.AsStream
			}
		}
		members = append(members, member)
	}
	c.write("structure", name, members)
}
