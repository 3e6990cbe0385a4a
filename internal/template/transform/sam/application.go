package sam

import (
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/value"
)

var applicationProperties = []property{
	{"Location", aString | aMap | required},
	{"NotificationARNs", aList | aCall | copied},
	{"Parameters", aMap | copied},
	{"Tags", aMap},
	{"TimeoutInMinutes", copied},
}

// The tags by which a stack names the application that it came from.
const (
	applicationTag = "serverlessrepo:applicationId"
	versionTag     = "serverlessrepo:semanticVersion"
)

func expandApplication(s *source) {
	location, tags := s.get("Location"), s.tags()
	if location.IsMap() {
		id, version := s.repositorySetting("ApplicationId"), s.repositorySetting("SemanticVersion")
		if strings.Contains(id.Text(), "{{resolve:ssm:") {
			//nolint:misspell // SAM's own spelling
			s.fail(id, "Serverless Application Repostiory does not support dynamic reference in 'ApplicationId' property.").
				explain("ApplicationId cannot be a dynamic reference")
		}
		location = location.WithText(aws.RepositoryURL(id.Text(), version.Text())).DerivedFrom(id, version)
		origin := tagList(object(fields{applicationTag: id, versionTag: version}))
		tags = list(slices.Insert(slices.Clone(tags.Items()), 1, origin.Items()...)...)
	}
	s.attributes = s.attributes.Without("Metadata", "UpdatePolicy")
	s.addMain(s.id, fields{"TemplateURL": location, "Tags": tags})
}

// repositorySetting returns a part of Location, which must be known before the stack is deployed.
func (s *source) repositorySetting(name string) value.Value {
	location := s.get("Location")
	v := s.lookUp(location.Get(name))
	switch {
	case v.IsAbsent():
		s.fail(location, "Resource is missing the required [%s] property.", name).
			explain("Location must be a string, or a map of ApplicationId and SemanticVersion")
	case name == "SemanticVersion" && !isOn(v):
		s.fail(v, "Property '%s' cannot be blank.", name)
	case !isOn(v):
		s.fail(v, "Property '%s' is required.", name)
	case v.IsMap():
		s.fail(v, "Property '%s' cannot be resolved. Only FindInMap and Ref intrinsic functions are supported.", name).
			advise("write it out, or take it from a parameter or a mapping")
	case !v.IsString():
		s.fail(v, "Property 'Location.%s' should be a string.", name)
	}
	return v
}
