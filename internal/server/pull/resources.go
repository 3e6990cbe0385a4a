package pull

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"formwork/internal/catalog"
	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/plan"
	"formwork/internal/provider"
	"formwork/internal/stack"
	"formwork/internal/template"
	"formwork/internal/template/eval"
	"formwork/internal/value"
)

// Resource is a row for the local cloud.
type Resource struct {
	Type       string      `json:"type"`
	Identifier string      `json:"identifier"`
	PhysicalID string      `json:"physicalId"`
	Model      value.Value `json:"model"`
}

const secretType = "AWS::SecretsManager::Secret"

// resources reads a stack's resources in dependency order, since an identifier may be made of others' ids.
func (f *fetcher) resources(s *source) error {
	listed, err := f.account.Resources(f.ctx, f.Scope, s.Stack.ID)
	if err != nil {
		return err
	}
	for _, summary := range listed {
		s.Resources = append(s.Resources, engine.CopiedResource{
			LogicalID: sdk.ToString(summary.LogicalResourceId), Type: sdk.ToString(summary.ResourceType),
			Status: stack.Status(summary.ResourceStatus), Reason: sdk.ToString(summary.ResourceStatusReason),
			Time: sdk.ToTime(summary.LastUpdatedTimestamp), Resource: provider.Resource{PhysicalID: sdk.ToString(summary.PhysicalResourceId)},
		})
	}
	order, _ := s.target.Graph.Order() // a cycle has been refused
	// What an unfinished rollback has left is in no template, and comes last.
	turn := func(r engine.CopiedResource) int { return slices.Index(append(order, r.LogicalID), r.LogicalID) }
	slices.SortStableFunc(s.Resources, func(a, b engine.CopiedResource) int { return turn(a) - turn(b) })

	known := map[string]*provider.Resource{}
	env := eval.Env{Outside: f.lookUp, Resource: func(logicalID, attribute string) value.Value {
		return cmp.Or(known[logicalID], &provider.Resource{}).Attribute(attribute)
	}}
	for i := range s.Resources {
		r, properties := &s.Resources[i], value.Map()
		if r.Resource.PhysicalID == "" || r.Status == stack.DeleteComplete {
			continue
		}
		if declared := s.target.Resource(r.LogicalID); declared != nil {
			definition, _ := s.target.Define(declared, env) // what cannot be evaluated is left out
			properties = withoutUnknowns(definition.Properties).Or(properties)
		}
		if err := f.resource(s, r, properties); err != nil {
			return err
		}
		known[r.LogicalID] = &r.Resource
	}
	outputs, _ := s.target.Scope.Outputs(env) // as above
	for _, output := range outputs {
		if i := slices.IndexFunc(s.Stack.Outputs, func(told eval.Output) bool { return told.Key == output.Key }); i >= 0 {
			f.infer(s, output.Value, s.Stack.Outputs[i].Value)
		}
	}
	return nil
}

func withoutUnknowns(v value.Value) value.Value {
	if v.IsUnknown() {
		return value.Value{}
	}
	return v.MapChildren(withoutUnknowns)
}

func (f *fetcher) resource(s *source, r *engine.CopiedResource, properties value.Value) error {
	facts, isKnown := f.catalog.Type(r.Type)
	switch {
	case slices.Contains(s.standIns, r.LogicalID):
		r.Type = standInType
		return nil
	case r.Type == plan.StackType:
		return f.nested(s, r, properties.Get("TemplateURL").Text())
	case template.IsCustomResource(r.Type) || strings.HasPrefix(r.Type, "AWS::CloudFormation::WaitCondition") || !isKnown || facts.IsForeign():
		f.notef("AWS does not tell the attributes of %s, so whatever reads them is unknown.", r.LogicalID)
		return nil
	}
	physicalID, asked := r.Resource.PhysicalID, facts.Normalize(value.Detached(properties))
	identifiers := f.identifiersOf(facts, physicalID, asked)
	var model value.Value
	r.Resource.Identifier = identifiers[0]
	switch {
	case s.mayHoldSecret(r.LogicalID, facts):
		f.notef("%s may hold a secret, so it was not read: its properties are the template's, and its attributes are made up.", r.LogicalID)
	case facts.Unaddressable(asked) != "":
		f.notef("Cloud Control cannot address %s: its properties are the template's, and its attributes are made up.", r.LogicalID)
	case !facts.Builtin:
		identifier, live, err := f.read(facts, identifiers)
		switch isGone := errors.Is(err, provider.ErrNotFound); {
		case isGone && len(identifiers) == 1 && len(facts.PrimaryIdentifier) == 1:
			f.notef("%s no longer exists on AWS, and so not in the copy either.", r.LogicalID)
			r.Resource.Attributes = facts.AttributeValues(f.imagine(facts, r.Resource, asked))
			return nil
		case isGone || diag.AsError(err) != nil:
			f.notef("Cloud Control cannot read %s (%v): its properties are the template's, and its attributes are made up.", r.LogicalID, err)
		case err != nil:
			return err
		default:
			live = f.withoutUntold(s, r.LogicalID, facts, asked, live)
			r.Resource.Identifier, model = identifier, facts.KeepWriteOnly(asked, live)
			f.infer(s, properties, live)
		}
	}
	if model.IsAbsent() {
		model, s.imagined[r.LogicalID] = f.imagine(facts, r.Resource, asked), len(f.Resources)
	}
	r.Resource.Attributes = attributesOf(facts, asked, model)
	f.Resources = append(f.Resources, Resource{r.Type, r.Resource.Identifier, physicalID, model})
	return nil
}

func (f *fetcher) nested(parent *source, r *engine.CopiedResource, url string) error {
	described, err := f.account.DescribeStack(f.ctx, f.Scope, r.Resource.PhysicalID)
	if errors.Is(err, provider.ErrNotFound) {
		f.notef("The nested stack %s has been deleted, and is not copied.", r.LogicalID)
		return nil
	} else if err != nil {
		return err
	}
	child, err := f.stack(described, parent.Stack.Depth+1)
	if err == nil {
		f.Templates[url], r.Resource.Attributes = child.Request.Template.Body, plan.OutputAttributes(child.Stack.Outputs)
	}
	return err
}

// identifiersOf returns what a resource's Cloud Control identifier may be, the likeliest first.
// CloudFormation tells only the physical id, which is often just the part that the template does not give.
func (f *fetcher) identifiersOf(facts *catalog.Type, physicalID string, properties value.Value) []string {
	parts := strings.Split(facts.Identifier(properties), "|")
	if len(facts.PrimaryIdentifier) > 1 && strings.Count(physicalID, "|") == len(facts.PrimaryIdentifier)-1 {
		return []string{physicalID}
	}
	// Where Ref gives a name and the identifier is an ARN, the catalog can spell that.
	birth := catalog.Birth{Scope: f.Scope, Token: physicalID, Name: physicalID}
	if model := facts.Realize(properties, birth); len(parts) == 1 && facts.Ref(model, birth) != facts.Identifier(model) {
		return []string{facts.Identifier(model), physicalID}
	}
	if missing := slices.Index(parts, ""); missing >= 0 {
		parts[missing] = physicalID
	}
	return slices.Compact([]string{strings.Join(parts, "|"), physicalID})
}

func (f *fetcher) read(facts *catalog.Type, identifiers []string) (identifier string, live value.Value, err error) {
	for _, identifier = range identifiers {
		if _, live, err = f.account.Read(f.ctx, f.Scope, facts.Name, identifier); err == nil {
			return identifier, live, nil
		}
	}
	// Only a listing tells a part that neither the template nor the physical id gives.
	if parts := strings.Split(identifiers[0], "|"); slices.Contains(parts, "") {
		listed, listErr := f.account.Identifiers(f.ctx, f.Scope, facts.Name)
		if diag.AsError(listErr) == nil && listErr != nil {
			return "", live, listErr
		}
		for _, whole := range listed {
			if whole != identifiers[0] && slices.EqualFunc(parts, strings.Split(whole, "|"), func(part, told string) bool { return part == "" || part == told }) {
				return f.read(facts, []string{whole})
			}
		}
	}
	return identifier, live, err
}

// imagine returns the model that the local cloud would have given a resource with these ids.
func (f *fetcher) imagine(facts *catalog.Type, resource provider.Resource, properties value.Value) value.Value {
	for i, part := range strings.SplitN(resource.Identifier, "|", len(facts.PrimaryIdentifier)) {
		if part != "" {
			properties = properties.WithPath(strings.Split(facts.PrimaryIdentifier[i], "."), value.String(part))
		}
	}
	name := resource.PhysicalID[strings.LastIndexAny(resource.PhysicalID, ":/")+1:]
	return facts.Realize(properties, catalog.Birth{Scope: f.Scope, Token: resource.PhysicalID, Name: name})
}
