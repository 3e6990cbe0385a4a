package sam

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/value"
)

var connectorProperties = []property{
	{"Source", aMap | required},
	{"Destination", aMap | aList | required},
	{"Permissions", aList | required},
}

// readEmbeddedConnectors turns each of a resource's Connectors into a connector with it as the source.
func (t *transformer) readEmbeddedConnectors(owner value.Entry, connectors value.Value, position int) {
	blamed := func() *source { return &source{transformer: t, id: owner.Key, at: owner.KeyAt} }
	if !connectors.IsAbsent() && !connectors.IsMap() {
		blamed().fail(connectors, "Attribute '%s.Connectors' should be a map.", owner.Key)
	}
	for _, entry := range connectors.Entries() {
		id, properties := owner.Key+entry.Key, entry.Value.Get("Properties")
		reference := properties.Get("SourceReference").Or(value.Map())
		switch _, taken := t.declared[id]; {
		case taken:
			blamed().collide(id, connectorType)
		case !properties.IsMap():
			blamed().fail(properties, "Attribute 'Connectors.%s.Properties' should be a map.", entry.Key).atKey(entry)
		case !reference.IsMap():
			blamed().fail(reference, "Property 'Connectors.%s.Properties.SourceReference' should be a map.", entry.Key)
		case reference.Has("Id"):
			blamed().fail(reference.Get("Id"), "'Id' shouldn't be defined in 'SourceReference'.")
		default:
			properties = properties.Without("SourceReference").With("Source", reference.With("Id", str(owner.Key)))
			entry.Key, entry.Value = id, entry.Value.With("Type", str(connectorType)).With("Properties", properties)
			t.declared[id] = entry.Value
			t.addSource(entry, position)
		}
	}
}

// connectParts adds the policy of a connector that s implies. As in SAM, it has none of the attributes of s.
func (s *source) connectParts(id string, at diag.Range, from, to fields, permissions value.Value) {
	if s.failed {
		return
	}
	expandConnector(&source{
		transformer: s.transformer, id: id, at: at.Or(s.at), position: s.position,
		properties: object(fields{"Source": object(from), "Destination": object(to), "Permissions": permissions}),
	})
}

// connection is a connector to one of its destinations.
type connection struct {
	*source
	from, to endpoint
	// profile says what kind of policy the two types need, and its statements for each permission.
	profile value.Value
	// suffix tells the resources of several destinations apart.
	suffix string
}

func expandConnector(s *source) {
	origin, destinations := s.get("Source"), asList(s.get("Destination"))
	if len(destinations) == 0 {
		s.fail(s.get("Destination"), "'Destination' is an empty list")
	}
	for i, destination := range destinations {
		c := connection{source: s, from: s.endpoint(origin, destination), to: s.endpoint(destination, origin)}
		if s.get("Destination").IsList() {
			c.suffix = "Destination" + strconv.Itoa(i)
		}
		c.profile = connectorProfiles().Get(c.from.resourceType + " " + c.to.resourceType)
		if c.profile.IsAbsent() {
			s.fail(destination, "Unable to create connector from %s to %s; it's not supported or the template is invalid.",
				c.from.resourceType, c.to.resourceType)
		}
		c.checkPermissions()
		c.connect()
	}
	for _, r := range s.made {
		s.replaced[s.id] = append(s.replaced[s.id], r.id)
	}
}

func (c connection) checkPermissions() {
	permissions := c.get("Permissions")
	asked := slices.Compact(slices.Sorted(slices.Values(permissions.Texts())))
	valid := slices.Sorted(slices.Values(c.profile.Get("AccessCategories").Keys()))
	var combinations []string
	for _, combination := range c.profile.Get("ValidAccessCategories").Items() {
		combinations = append(combinations, strings.Join(slices.Sorted(slices.Values(combination.Texts())), " + "))
	}
	unsupported := fmt.Sprintf("Unsupported 'Permissions' provided for connector from %s to %s",
		c.from.resourceType, c.to.resourceType)
	switch {
	case len(asked) == 0:
		c.fail(permissions, "'Permissions' cannot be empty; valid values are: %s.", strings.Join(valid, ", "))
	case slices.ContainsFunc(asked, func(name string) bool { return !slices.Contains(valid, name) }):
		c.fail(permissions, "%s; valid values are: %s.", unsupported, strings.Join(valid, ", "))
	case combinations != nil && !slices.Contains(combinations, strings.Join(asked, " + ")):
		c.fail(permissions, "%s; valid combinations are: %s.", unsupported, strings.Join(combinations, ", "))
	}
}

// connect adds the policy that the profile calls for.
func (c connection) connect() {
	var granted []value.Entry
	var statements []value.Value
	for _, category := range pick(c.profile.Get("AccessCategories"), c.get("Permissions").Texts()...).Entries() {
		category.Value = category.Value.Rewrite(c.fillIn)
		granted = append(granted, category)
		statements = append(statements, category.Value.Get("Statement").Items()...)
	}
	document := policyDocument(statements...)
	holder, side := c.to, "Destination"
	if c.profile.Get("SourcePolicy").IsTrue() {
		holder, side = c.from, "Source"
	}
	need := func(name, description string) value.Value {
		if !holder.facts.Has(name) {
			c.fail(holder.written, "Unable to get %s from '%s' resource.", description, side)
		}
		return holder.facts.Get(name)
	}

	switch c.profile.Get("Type").Text() {
	case "AWS_IAM_ROLE_MANAGED_POLICY":
		c.holdBack(c.addPolicy("Policy", "AWS::IAM::ManagedPolicy",
			fields{"PolicyDocument": document, "Roles": list(need("RoleName", "IAM role name"))}))
	case "AWS_SQS_QUEUE_POLICY":
		c.addPolicy("QueuePolicy", "AWS::SQS::QueuePolicy",
			fields{"PolicyDocument": document, "Queues": list(need("QueueUrl", "SQS queue URL"))})
	case "AWS_SNS_TOPIC_POLICY":
		c.addPolicy("TopicPolicy", "AWS::SNS::TopicPolicy",
			fields{"PolicyDocument": document, "Topics": list(need("Arn", "SNS topic ARN"))})
	case "AWS_LAMBDA_PERMISSION":
		for _, category := range granted {
			c.addPolicy(category.Key+"LambdaPermission", "AWS::Lambda::Permission",
				fields{"FunctionName": need("Arn", "Lambda function ARN")}).include(category.Value)
		}
	}
}

func (c connection) addPolicy(name, resourceType string, properties fields) *resource {
	r := c.addCompanion(c.id+name+c.suffix, resourceType, properties)
	r.set(object(fields{
		"Source":      single("Type", str(c.from.writtenType)),
		"Destination": single("Type", str(c.to.writtenType)),
	}), "Metadata", "aws:sam:connectors", c.id)
	return r
}

// holdBack makes whatever uses the permissions as soon as it is created wait for the policy.
func (c connection) holdBack(policy *resource) {
	switch c.profile.Get("DependedBy").Text() {
	case "SOURCE":
		if r := c.resources[c.from.id]; r != nil {
			r.dependOn(policy.id)
		}
	case "DESTINATION_EVENT_SOURCE_MAPPING":
		var mappings []*resource
		for _, r := range c.resources {
			if r.get("Type").Text() == mappingType && c.from.id != "" && c.to.id != "" &&
				referent(r.get("Properties", "EventSourceArn")) == c.from.id &&
				referent(r.get("Properties", "FunctionName")) == c.to.id {
				mappings = append(mappings, r)
			}
		}
		if len(mappings) == 1 { // SAM does not choose among several
			mappings[0].dependOn(policy.id)
		}
	}
}

// fillIn replaces placeholders such as %{Source.Arn} in a string of a profile.
func (c connection) fillIn(v value.Value) value.Value {
	pattern, variables := v.Text(), fields{}
	for {
		before, opened, found := strings.Cut(pattern, "%{")
		if !found {
			break
		}
		placeholder, after, _ := strings.Cut(opened, "}")
		side, name, _ := strings.Cut(placeholder, ".")
		end := map[string]endpoint{"Source": c.from, "Destination": c.to}[side]
		if !end.facts.Has(name) {
			c.fail(end.written, "%s is missing.", placeholder)
		}
		if before == "" && after == "" {
			return end.facts.Get(name)
		}
		variables[side+name] = end.facts.Get(name)
		pattern = before + "${" + side + name + "}" + after
	}
	switch {
	case len(variables) > 0:
		return subWith(pattern, variables)
	case strings.Contains(pattern, "${"):
		return sub(pattern)
	}
	return v
}
