package sam

import (
	"slices"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/value"
)

// source is a SAM resource, or one of its events: something that resources are made from.
type source struct {
	*transformer
	// id is the logical id. That of an event starts with its owner's.
	id string
	at diag.Range
	// properties hold no nulls, and include what Globals gives.
	properties value.Value

	// Set for a resource.
	kind       resourceType
	attributes value.Value // Condition, DependsOn and the like
	position   int         // in the Resources section
	events     []*source
	made       []*resource
	failed     bool

	// Set for an event.
	owner *source
	event eventType
	name  string // its key in Events
}

// inheritedAttributes go to every resource that a source makes. SAM drops what is not among resourceAttributes.
var (
	inheritedAttributes = []string{"Condition", "DeletionPolicy", "UpdateReplacePolicy"}
	resourceAttributes  = slices.Concat(inheritedAttributes, []string{"DependsOn", "Metadata", "UpdatePolicy"})
)

// addSource reads and checks the declaration of a SAM resource.
func (t *transformer) addSource(entry value.Entry, position int) *source {
	declaration, typeName := entry.Value, entry.Value.Get("Type")
	kind, known := findType(typeName.Text())
	s := &source{transformer: t, id: entry.Key, at: entry.KeyAt, kind: kind, position: position}
	s.attributes = pick(declaration, resourceAttributes...).With("DependsOn", nonEmpty(declaration.Get("DependsOn")))
	t.sources = append(t.sources, s)
	t.limits.countSource(s.at)

	properties := declaration.Get("Properties")
	switch {
	case !known:
		s.fail(typeName, "%s is not a SAM resource type.", typeName).suggest(typeName.Text(), Types())
		return s
	case s.id == "" || alphanumeric(s.id) != s.id:
		s.fail(value.Value{}, "Logical ids must be alphanumeric.")
	case isGiven(properties) && !properties.IsMap():
		s.fail(properties, "Attribute 'Properties' should be a map.")
	case isGiven(s.condition()) && !s.condition().IsString():
		s.fail(s.condition(), "Every Condition member must be a string.")
	}
	for _, entry := range pick(declaration, children(kind.properties, "", anything)...).Without("Type", "Description").Entries() {
		s.warn(entry.KeyAt, "SAM ignores %s, because it is not under Properties", entry.Key)
	}
	s.properties = withoutNulls(s.withGlobals(properties, declaration.Get("IgnoreGlobals")))
	t.limits.spend(t.limits.read, s.properties)
	s.check(kind.name, kind.properties)
	s.readEvents()
	return s
}

// expand adds the resources that s stands for.
func (s *source) expand() {
	s.limits.at = s.at
	s.kind.expand(s)
	for _, r := range s.made {
		s.limits.spend(s.limits.made, r.body)
	}
}

// root returns the SAM resource that s is, or is an event of.
func (s *source) root() *source {
	if s.owner != nil {
		return s.owner
	}
	return s
}

// get returns a property, or a part of one. Null counts as absent.
func (s *source) get(keys ...string) value.Value { return given(s.properties.Get(keys...)) }

func (s *source) has(keys ...string) bool { return isGiven(s.properties.Get(keys...)) }

// condition returns the name of the resource's condition, if it has one.
func (s *source) condition() value.Value { return given(s.root().attributes.Get("Condition")) }

// addMain adds the resource that takes the place of s. It gets all the
// attributes, and the properties that the table marks as copied.
func (s *source) addMain(id string, properties fields) *resource {
	r := s.addCompanion(id, s.kind.becomes, properties)
	r.set(s.copied(s.kind.properties).Merge(r.get("Properties")), "Properties")
	return r
}

// addCompanion adds a resource that has all the attributes of s, such as DependsOn and Metadata.
func (s *source) addCompanion(id, resourceType string, properties fields) *resource {
	r := s.addBare(id, resourceType, properties)
	r.body = r.body.Merge(s.attributes)
	return r
}

// add adds a resource, which inherits the condition and retention policies of s.
func (s *source) add(id, resourceType string, properties fields) *resource {
	r := s.addBare(id, resourceType, properties)
	r.body = r.body.Merge(pick(s.root().attributes, inheritedAttributes...))
	return r
}

// addBare adds a resource without attributes.
func (s *source) addBare(id, resourceType string, properties fields) *resource {
	root := s.root()
	_, declared := s.declared[id]
	// Making the same resource again is fine, as when two APIs name one domain.
	earlier := s.resources[id]
	clashes := earlier != nil && earlier.generated && earlier.get("Type").Text() != resourceType
	if declared && id != root.id || clashes {
		s.collide(id, resourceType)
	} else if alphanumeric(id) != id {
		s.fail(value.Value{}, "Logical ids must be alphanumeric.").introduce(resourceInvalid(id)).
			explain("it generates a resource named %s, but a logical id can have only letters and digits", id)
	}
	s.sequence++
	r := &resource{id: id, at: s.at, position: root.position, sequence: s.sequence, generated: true, limits: s.limits}
	r.body = value.Map(value.Pair("Type", str(resourceType)), value.Pair("Properties", object(properties)))
	s.resources[id] = r
	s.limits.checkCount("generated resources", len(s.resources))
	root.made = append(root.made, r)
	return r
}

// share returns a resource that serves several sources, and adds it for the first.
func (s *source) share(id, resourceType string, properties fields) *resource {
	if len(s.sharers[id]) == 0 {
		s.addBare(id, resourceType, properties)
	}
	s.sharers[id] = append(s.sharers[id], s)
	return s.resources[id]
}

// expose lets the template refer to r as LogicalId.name.
func (s *source) expose(name string, r *resource) { s.renamed[s.root().id+"."+name] = r.id }

// propagatedTags returns the resource's Tags if PropagateTags asks for them to be passed on.
func (s *source) propagatedTags() value.Value {
	return when(isOn(s.get("PropagateTags")), nonEmpty(s.get("Tags")))
}

// propagateTags gives those tags to what s made. They replace even SAM's own createdBy tag.
func (s *source) propagateTags() {
	tags := tagList(s.propagatedTags())
	for _, r := range s.made {
		if isGiven(tags) && slices.Contains(propagatedTypes, r.get("Type").Text()) {
			r.set(tags, "Properties", "Tags")
		}
	}
}

var propagatedTypes = []string{
	"AWS::ApiGateway::DomainName", "AWS::ApiGateway::DomainNameV2",
	"AWS::ApiGateway::RestApi", "AWS::ApiGateway::Stage",
	"AWS::ApiGateway::DomainNameAccessAssociation", "AWS::CodeDeploy::DeploymentGroup", "AWS::IAM::Role", "AWS::IoT::TopicRule",
	"AWS::Lambda::Function", "AWS::SNS::Topic", "AWS::SQS::Queue", "AWS::StepFunctions::StateMachine",
}

const lambdaSignature = "lambda:createdBy"

// signature returns a tag by which SAM signs its work.
func signature(key string) value.Value { return single(key, str("SAM")) }

// tags returns the Tags of a function or application as a list, after SAM's signature.
func (s *source) tags() value.Value {
	for _, tag := range pick(s.get("Tags"), lambdaSignature, applicationTag, versionTag).Entries() {
		s.fail(tag.Value, "%s is a reserved Tag key name and cannot be set on your resource. "+
			"Please change the tag key in the input.", tag.Key)
	}
	return tagList(signature(lambdaSignature).Merge(s.get("Tags")))
}

// tagList turns SAM's map of tags into CloudFormation's list.
func tagList(tags value.Value) value.Value {
	var items []value.Value
	for _, tag := range tags.Entries() {
		items = append(items, object(fields{"Key": str(tag.Key), "Value": given(tag.Value).Or(str(""))}).At(tag.KeyAt))
	}
	return nonEmpty(list(items...))
}

// alphanumeric returns what of text may stand in a logical id.
func alphanumeric(text string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, text)
}
