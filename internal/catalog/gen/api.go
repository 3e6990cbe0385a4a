package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// api is the part of a service's model, as botocore has it, that the catalog uses.
type api struct {
	Metadata   struct{ ServiceID, SigningName, EndpointPrefix string }
	Operations map[string]struct{ Input, Output member }
	Shapes     map[string]apiShape
}

type member struct{ Shape string }

type apiShape struct {
	Type     string
	Members  map[string]member
	Member   member // of a list
	Value    member // of a map
	Pattern  string
	Min, Max json.Number
	Enum     []string
}

// apiNames has the namespaces whose API goes by another name.
var apiNames = map[string]string{
	"AmazonMQ": "mq", "APS": "amp", "Cases": "connectcases", "Cassandra": "keyspaces", "CertificateManager": "acm",
	"EventSchemas": "schemas", "EventsV2": "eventbridgev2", "HealthImaging": "medicalimaging", "InspectorV2": "inspector2",
	"IoTCoreDeviceAdvisor": "iotdeviceadvisor", "KinesisFirehose": "firehose", "Lex": "lexv2models", "MSK": "kafka",
	"OpenSearchService": "opensearch", "RefactorSpaces": "migrationhubrefactorspaces", "SCN": "supplychain",
	"SystemsManagerSAP": "ssmsap", "Wisdom": "qconnect",
}

// folded makes the spellings of one name equal: DBCluster, dbCluster and db-cluster.
func folded(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// lookUp returns the entry whose key is a spelling of name.
func lookUp[V any](entries map[string]V, name string) (found V, ok bool) {
	if found, ok = entries[name]; ok {
		return found, true
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if strings.EqualFold(key, name) {
			return entries[key], true
		}
	}
	return found, false
}

// apiOf returns the API that makes a type's resources. A namespace may span several, whose names start alike.
// If none has a call that is named after the type, it is the one that is named like the namespace, or nil.
func apiOf(apis map[string]*api, typeName string) *api {
	wanted := folded(namespace(typeName))
	if other, ok := apiNames[namespace(typeName)]; ok {
		wanted = other
	}
	for _, name := range slices.Sorted(maps.Keys(apis)) {
		if input, _ := apis[name].call(typeName, makes); strings.HasPrefix(name, wanted) && input.Type != "" {
			return apis[name]
		}
	}
	return apis[wanted]
}

// The verbs of the calls that make and read a resource.
var (
	makes = []string{"Create", "Put", "Register", "Publish", "Request", "Start", "Import"}
	reads = []string{"Get", "Describe"}
)

// call returns the shapes of the first operation that is named by one of the verbs and the type.
func (a *api) call(typeName string, verbs []string) (input, output apiShape) {
	for _, verb := range verbs {
		if operation, ok := a.Operations[verb+shortName(typeName)]; ok {
			return a.Shapes[operation.Input.Shape], a.Shapes[operation.Output.Shape]
		}
	}
	return input, output
}

// member returns the shape of a structure's member. Its Type is "" if there is none.
func (a *api) member(structure apiShape, name string) apiShape {
	found, _ := lookUp(structure.Members, name)
	return a.Shapes[found.Shape]
}

// wholePattern returns a shape's pattern in the form of a schema's, or "" if it takes any text.
// A model's pattern must match all of a text, and a schema's only a part.
func (s apiShape) wholePattern() string {
	bare := unanchored(s.Pattern)
	if slices.Contains([]string{"", ".*", ".+", `[\s\S]*`, `[\s\S]+`, `[\S\s]*`, `.*\S.*`, `(?s).*`, `(?s).+`}, bare) {
		return ""
	}
	return "^(?:" + bare + ")$"
}

func unanchored(pattern string) string {
	if !strings.HasSuffix(pattern, `\$`) {
		pattern = strings.TrimSuffix(pattern, "$")
	}
	return strings.TrimPrefix(pattern, "^")
}
