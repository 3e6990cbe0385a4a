package sam

import (
	"strings"

	"formwork/internal/value"
)

// publish adds a version of the function and an alias for it, which it returns.
func (s *source) publish(function *resource) *resource {
	name := s.get("AutoPublishAlias")
	switch {
	case !name.IsString():
		s.fail(name, "'AutoPublishAlias' must be a string or a Ref to a template parameter")
	case name.Text() == "":
		s.fail(name, "Alias name is required to create an alias")
	}
	if policy := s.get("VersionDeletionPolicy"); !isCall(policy) {
		s.oneOf(policy, "VersionDeletionPolicy", "Delete", "Retain")
	}
	// A parameter that moves the code must also publish it.
	function.set(s.resolve(function.get("Properties", "Code")), "Properties", "Code")
	version := s.add(s.id+"Version"+s.versionHash(function), "AWS::Lambda::Version", fields{
		"FunctionName":          function.ref(),
		"Description":           s.get("VersionDescription"),
		"FunctionScalingConfig": s.get("FunctionScalingConfig"),
	})
	// Old versions are kept, except on a capacity provider, where they hold instances.
	version.set(version.get("DeletionPolicy").Or(s.get("VersionDeletionPolicy")).
		Or(when(s.has("CapacityProviderConfig"), str("Delete"))).Or(str("Retain")), "DeletionPolicy")

	suffix := strings.NewReplacer("-", "D", "_", "U").Replace(name.Text())
	if alphanumeric(suffix) != suffix {
		s.fail(name, "AutoPublishAlias name ('%s') must contain only alphanumeric characters, "+
			"hyphens, or underscores.", name)
	} else if strings.Trim(suffix, "0123456789") == "" {
		s.fail(name, "AutoPublishAlias name ('%s') cannot be a number.", name)
	}
	alias := s.add(s.id+"Alias"+suffix, "AWS::Lambda::Alias", fields{
		"Name":                         name,
		"FunctionName":                 function.ref(),
		"FunctionVersion":              getAtt(version.id, "Version"),
		"ProvisionedConcurrencyConfig": s.get("ProvisionedConcurrencyConfig"),
	})
	s.expose("Version", version)
	s.expose("Alias", alias)
	return alias
}

// versionHash returns the end of a version's logical id. A new one publishes a new version.
func (s *source) versionHash(function *resource) string {
	if sha := s.get("AutoPublishCodeSha256"); isOn(sha) {
		if !sha.IsString() {
			s.fail(sha, "AutoPublishCodeSha256 must be a string")
		}
		// Lambda refuses to publish an unchanged function, so the digest goes into its description.
		description := sha
		if own := s.resolve(s.get("Description")); isOn(own) && !own.IsString() {
			description = single("Fn::Join", list(str(" "), list(own, sha)))
		} else if isOn(own) {
			description = own.WithText(own.Text() + " " + sha.Text()).DerivedFrom(sha)
		}
		function.set(description, "Properties", "Description")
		return sha.Text()[:min(len(sha.Text()), hashLength)]
	}
	if s.get("AutoPublishAliasAllProperties").IsTrue() {
		return hash(function.get("Properties").With("Role", s.get("Role")).Merge(s.publishingLayers()))
	}
	snapStart := s.get("SnapStart")
	return hash(function.get("Properties", "Code").Merge(s.get("Environment")).Merge(object(fields{
		"MemorySize": nonEmpty(s.get("MemorySize")),
		"SnapStart":  when(snapStart.Get("ApplyOn").Or(str("None")).Text() != "None", snapStart),
	})))
}

// publishingLayers returns the properties of the function's layers that set PublishLambdaVersion, by logical id.
func (s *source) publishingLayers() value.Value {
	layers := fields{}
	for _, layer := range s.get("Layers").Items() {
		for _, other := range s.sources {
			if other.id == referent(layer) && isOn(other.get("PublishLambdaVersion")) {
				// The hash is of the properties as written, before parameters are resolved.
				layers[other.id] = other.properties.Merge(s.declared[other.id].Get("Properties"))
			}
		}
	}
	return object(layers)
}
