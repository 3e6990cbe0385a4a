package catalog

import (
	"slices"
	"strings"
	"time"

	"formwork/internal/value"
)

// Type is a resource type. Callers must not change it or the slices that it returns.
type Type struct {
	Name string
	// PrimaryIdentifier names the properties that identify a resource, nested ones with dots.
	PrimaryIdentifier []string
	// NameProperty is the property that names a resource, if one does.
	NameProperty string
	// DeleteThenCreate says that a replacement must delete the old resource first.
	DeleteThenCreate bool
	// Taggable says that a stack's tags reach the resource.
	Taggable bool
	// Snapshots says that the Snapshot policy is supported.
	Snapshots bool
	// Signals says that a CreationPolicy acts on the type.
	Signals bool
	// Builtin says that CloudFormation itself provides the type, and no service.
	Builtin bool
	// Takes is the typical time of a create or a delete.
	Takes time.Duration

	schema value.Value
	facts  facts
	root   *shape
	open   bool // any property and any attribute

	attributes                            []string
	readOnly, writeOnly, lowercase        paths
	stateful                              bool
	createOnly, conditional, immutable    paths
	key                                   []string // the writable properties that no two resources share
	tags                                  tagStyle
	naming                                naming
	formats                               map[string][]format // by dotted property, or formatRef or formatARN
	arnService                            string
	defaults                              []value.Entry
	generated                             paths // what the cloud fills in
	numbered, namedApart, spellsGenerated bool
}

// paths lead to properties. The step * stands for every item of a list.
type paths []value.Path

func pathsOf(pointers value.Value) (ps paths) {
	for _, pointer := range pointers.Texts() {
		if rest, ok := strings.CutPrefix(pointer, "/properties/"); ok {
			ps = append(ps, strings.Split(rest, "/"))
		}
	}
	return ps
}

func dotted(names ...string) (ps paths) {
	for _, name := range names {
		ps = append(ps, strings.Split(name, "."))
	}
	return ps
}

// leadsTo reports whether path is at or under prefix.
func leadsTo(prefix, path value.Path) bool {
	return len(prefix) <= len(path) && slices.EqualFunc(prefix, path[:len(prefix)], func(a, b string) bool {
		return a == b || a == "*" || b == "*"
	})
}

// cover reports whether path is at or under one of ps.
func (ps paths) cover(path ...string) bool {
	return slices.ContainsFunc(ps, func(p value.Path) bool { return leadsTo(p, path) })
}

// within reports whether one of ps is at or under path.
func (ps paths) within(path ...string) bool {
	return slices.ContainsFunc(ps, func(p value.Path) bool { return leadsTo(path, p) })
}

// edit applies change to whatever ps lead to in v.
func (ps paths) edit(v value.Value, change func(value.Value) value.Value) value.Value {
	for _, path := range ps {
		v = editAt(v, path, change)
	}
	return v
}

func editAt(v value.Value, path value.Path, change func(value.Value) value.Value) value.Value {
	switch {
	case len(path) == 0:
		return change(v)
	case path[0] == "*":
		return v.MapChildren(func(item value.Value) value.Value { return editAt(item, path[1:], change) })
	case v.Has(path[0]):
		return v.With(path[0], editAt(v.Get(path[0]), path[1:], change))
	}
	return v
}

func (ps paths) strip(v value.Value) value.Value {
	return ps.edit(v, func(value.Value) value.Value { return value.Value{} })
}

func newType(name string, schema value.Value, facts facts) *Type {
	extras := schema.Get(extrasKey)
	t := &Type{
		Name:             name,
		stateful:         extras.Get("stateful").IsTrue() || facts.has("stateful"),
		DeleteThenCreate: schema.Get("replacementStrategy").Text() == "delete_then_create",
		Builtin:          facts.has("builtin"),
		Snapshots:        facts.has("snapshots"),
		Signals:          facts.has("signals"),
		Takes:            timeClass(facts.word("takes")),
		schema:           schema,
		facts:            facts,
		root:             compiler{schema, map[string]*shape{}}.compile(schema),
		open:             facts.has("open"),
		readOnly:         pathsOf(schema.Get("readOnlyProperties")),
		writeOnly:        pathsOf(schema.Get("writeOnlyProperties")),
	}
	t.root.closed = !t.open
	t.root.required = slices.DeleteFunc(t.root.required, t.isReadOnly)
	if t.open {
		t.root.values = nil
	}
	t.loosen()
	t.loadAttributes(extras)
	t.loadIdentifier()
	t.loadReplacement()
	t.loadTags(extras)
	for _, transform := range schema.Get("propertyTransform").Entries() {
		if key := strings.TrimPrefix(transform.Key, "/properties/"); transform.Value.Text() == "$lowercase("+key+")" {
			t.lowercase = append(t.lowercase, value.Path{key})
		}
	}
	t.loadIssued(extras)
	t.loadFormats(extras)
	return t
}

// timeClass returns the time that a class of types takes. The times only order steps.
func timeClass(class string) time.Duration {
	switch class {
	case "seconds":
		return 15 * time.Second
	case "minute":
		return time.Minute
	case "minutes":
		return 5 * time.Minute
	case "long":
		return 15 * time.Minute
	}
	return 2 * time.Second
}

func (t *Type) loadAttributes(extras value.Value) {
	t.attributes = append(extras.Get("attributes").Texts(), t.facts.words("attribute")...)
	for _, path := range t.readOnly {
		if !slices.Contains(path, "*") {
			t.attributes = append(t.attributes, strings.Join(path, "."))
		}
	}
	slices.Sort(t.attributes)
	t.attributes = slices.Compact(t.attributes)
}

func (t *Type) loadIssued(extras value.Value) {
	for _, entry := range extras.Get("issued").Entries() {
		// A fact about names outranks the API, and spares compiling its pattern.
		if shared := t.root.properties[entry.Key]; shared != nil && (entry.Key != t.NameProperty || !t.facts.has("naming")) {
			own := *shared
			own.issued = compiler{}.compile(entry.Value)
			t.root.properties[entry.Key] = &own
		}
	}
}

func (t *Type) loadIdentifier() {
	if t.PrimaryIdentifier = t.facts.words("identifier"); t.PrimaryIdentifier == nil {
		for _, path := range pathsOf(t.schema.Get("primaryIdentifier")) {
			t.PrimaryIdentifier = append(t.PrimaryIdentifier, strings.Join(path, "."))
		}
	}
	if t.PrimaryIdentifier == nil {
		t.PrimaryIdentifier = []string{"Id"}
	}
	for _, path := range dotted(t.PrimaryIdentifier...) {
		if t.root.at(path) == nil && !t.readOnly.cover(path...) {
			t.readOnly = append(t.readOnly, path)
		}
	}
	if t.key = t.facts.words("unique"); t.key == nil && !slices.ContainsFunc(t.PrimaryIdentifier, t.isReadOnly) {
		t.key = t.PrimaryIdentifier
	}
	short := t.shortName()
	candidates := []string{t.facts.word("name"), short + "Name", "Name", short + "Identifier"}
	if len(t.key) == 1 && (isNameLike(t.key[0]) || !slices.Contains(t.root.required, t.key[0])) {
		candidates = slices.Insert(candidates, 1, t.key[0])
	}
	for _, key := range t.key {
		if strings.HasSuffix(key, "Name") && !slices.Contains(t.root.required, key) {
			candidates = append(candidates, key)
		}
	}
	for _, key := range candidates {
		if s := t.root.properties[key]; s != nil && s.allows(text) && s.enum == nil && !t.isReadOnly(key) {
			t.NameProperty = key
			break
		}
	}
}

func isNameLike(key string) bool {
	return strings.HasSuffix(key, "Name") || strings.HasSuffix(key, "Identifier")
}

func (t *Type) isReadOnly(name string) bool { return t.readOnly.cover(strings.Split(name, ".")...) }

// shortName returns Bucket for AWS::S3::Bucket.
func (t *Type) shortName() string { return t.Name[strings.LastIndex(t.Name, ":")+1:] }

// Service returns S3 for AWS::S3::Bucket.
func (t *Type) Service() string { return strings.Split(t.Name, "::")[1] }

// Attributes returns the names that Fn::GetAtt takes, sorted.
func (t *Type) Attributes() []string { return t.attributes }

// AttributesUnder returns the property whose keys are attributes too, as in Outputs.Key, or "".
func (t *Type) AttributesUnder() string { return t.facts.word("attributes-under") }

// HasAttribute reports whether Fn::GetAtt takes a name.
func (t *Type) HasAttribute(name string) bool {
	_, found := slices.BinarySearch(t.attributes, name)
	prefix := t.AttributesUnder()
	return found || t.open || prefix != "" && strings.HasPrefix(name, prefix+".")
}

// Properties returns the properties that a template may set, sorted.
func (t *Type) Properties() []string { return slices.DeleteFunc(t.root.keys(), t.isReadOnly) }

// Schema returns the registry schema as JSON.
func (t *Type) Schema() string { return withoutNotes(t.schema.Without(extrasKey)).JSON() }

func withoutNotes(schema value.Value) value.Value {
	if schema.Has(notesKey) {
		schema = schema.Without(notesKey)
	}
	return schema.MapChildren(withoutNotes)
}

// DefaultDeletionPolicy returns the policy of a resource that states none: Delete or Snapshot.
func (t *Type) DefaultDeletionPolicy(properties value.Value) string {
	if t.facts.has("snapshot-by-default") && !slices.ContainsFunc(t.facts.words("snapshot-by-default"), properties.Has) {
		return "Snapshot"
	}
	return "Delete"
}

// Capability returns what a caller must acknowledge to deploy a resource, or "".
// The properties need not be evaluated.
func (t *Type) Capability(properties value.Value) string {
	if !t.facts.has("capability") {
		return ""
	}
	name := properties.Get(t.facts.word("capability"))
	if name.IsAbsent() || name.Get("Ref").Text() == "AWS::NoValue" {
		return "CAPABILITY_IAM"
	}
	return "CAPABILITY_NAMED_IAM"
}
