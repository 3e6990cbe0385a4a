package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"formwork/internal/catalog"
	"formwork/internal/provider"
	"formwork/internal/stack"
	"formwork/internal/template"
	"formwork/internal/value"
)

// A resource that Cloud Control cannot provision is the only one in a CloudFormation
// stack, whose id serves as its identifier. Each creation has a stack of its own.
const (
	innerPrefix = "formwork-"
	refOutput   = "Ref"
	// noReplacement is the inner stacks' policy. CloudFormation would delete the old
	// resource at once, and leave a rollback nothing to return to.
	noReplacement = `{"Statement":[{"Effect":"Allow","Action":"Update:Modify","Principal":"*","Resource":"*"}]}`
	// listSeparator joins a list in an output, which must be a text.
	listSeparator = "|,|"
)

func isInnerStack(identifier string) bool {
	_, name, isStack := stack.ParseARN(identifier)
	return isStack && strings.Contains(identifier, ":cloudformation:") && strings.HasPrefix(name, innerPrefix)
}

// innerStackName follows from the token, so a repeated creation finds the stack of the first.
func (s *step) innerStackName() string {
	return fmt.Sprintf("%s%.50s-%.50s-%s", innerPrefix, s.StackName, s.LogicalID, catalog.Random("${lower:12}", s.Token))
}

// innerTemplate passes secrets as NoEcho parameters, since anyone who may list stacks can read a template.
func (s *step) innerTemplate(registered registration) (body *string, parameters []types.Parameter) {
	declared := value.Map()
	var hide func(value.Value) value.Value
	hide = func(part value.Value) value.Value {
		switch {
		case !part.IsSecret():
			return part.MapChildren(hide)
		case !part.IsScalar():
			return part.MapChildren(func(item value.Value) value.Value { return hide(item.Secret()) })
		}
		name := fmt.Sprint("FormworkSecret", len(parameters)+1)
		parameters = append(parameters, types.Parameter{ParameterKey: &name, ParameterValue: new(part.Text())})
		declared = declared.With(name, value.Map(value.Pair("Type", value.String("String")), value.Pair("NoEcho", value.Bool(true))))
		return value.Map(value.Pair("Ref", value.String(name)))
	}
	resource := value.Map(value.Pair("Type", value.String(s.Type)), value.Pair("Properties", hide(s.Properties)))
	document := value.Map(value.Pair("Description", value.String("Owned by formwork. Change it only through the stack "+s.StackID))).
		WithPath([]string{"Resources", s.LogicalID}, resource).
		WithPath([]string{"Outputs", refOutput, "Value", "Ref"}, value.String(s.LogicalID))
	for _, attribute := range innerAttributes(s.facts, registered) {
		read := value.Map(value.Pair("Fn::GetAtt", value.Strings(s.LogicalID, attribute)))
		if isList(s.facts, attribute) {
			read = value.Map(value.Pair("Fn::Join", value.List(value.String(listSeparator), read)))
		}
		document = document.WithPath([]string{"Outputs", outputOf(attribute), "Value"}, read)
	}
	if parameters != nil {
		document = document.With("Parameters", declared)
	}
	return new(document.JSON()), parameters
}

// innerAttributes returns those that an inner stack puts out. An output is public, so none is a
// credential. An Id that is the identifier is the Ref, and many of these types refuse to be asked for it.
func innerAttributes(facts *catalog.Type, registered registration) []string {
	return slices.DeleteFunc(slices.Clone(facts.Attributes()), func(name string) bool {
		path := value.Path(strings.Split(name, "."))
		isListed := slices.ContainsFunc(registered.paths("readOnlyProperties"), func(p value.Path) bool { return slices.Equal(p, path) })
		return !isListed || facts.IsSecret(name) || isRef(facts, name) || !facts.IsTextual(name)
	})
}

func isRef(facts *catalog.Type, attribute string) bool {
	return attribute == "Id" && slices.Equal(facts.PrimaryIdentifier, []string{attribute})
}

func isList(facts *catalog.Type, attribute string) bool {
	return facts.AttributeValues(value.Map()).Get(attribute).IsList()
}

func outputOf(attribute string) string { return "Attribute" + template.Alphanumeric(attribute) }

func (s *step) sendStack(ctx context.Context) (provider.Progress, error) {
	client, name, token := s.stacks(s.Scope), new(s.note.Stack), new(s.token())
	if s.Action == provider.Delete {
		_, err := call(ctx, s.Cloud, client.DeleteStack, &cloudformation.DeleteStackInput{StackName: name, ClientRequestToken: token})
		return s.sentStack(err)
	}
	registered, err := s.describe(ctx, s.Scope, s.Type)
	if err != nil {
		return s.unaccepted(err)
	}
	body, parameters := s.innerTemplate(registered)
	capabilities, tags := []types.Capability{types.CapabilityCapabilityNamedIam}, []types.Tag{}
	for _, tag := range ownTags(s.Tags) {
		tags = append(tags, types.Tag{Key: &tag.Key, Value: &tag.Value})
	}
	if s.Action == provider.Create {
		_, err = call(ctx, s.Cloud, client.CreateStack, &cloudformation.CreateStackInput{
			StackName: name, ClientRequestToken: token, TemplateBody: body, Parameters: parameters, Capabilities: capabilities, Tags: tags,
			StackPolicyBody: new(noReplacement),
		})
	} else {
		_, err = call(ctx, s.Cloud, client.UpdateStack, &cloudformation.UpdateStackInput{
			StackName: name, ClientRequestToken: token, TemplateBody: body, Parameters: parameters, Capabilities: capabilities, Tags: tags,
		})
	}
	return s.sentStack(err)
}

func (s *step) sentStack(err error) (provider.Progress, error) {
	switch {
	case err == nil || isRefusal(err, "AlreadyExistsException", "TokenAlreadyExistsException"):
		return s.next(following)
	case says(err, "No updates are to be performed"):
		return s.next(reading)
	case says(err, "_IN_PROGRESS"):
		return s.next(sending)
	case says(err, "does not exist") && s.Action == provider.Delete:
		return success(s.Current), nil
	}
	return s.unaccepted(err)
}

// says reads CloudFormation's refusals, nearly all of which have the same code.
func says(err error, words string) bool {
	return isRefusal(err, "ValidationError") && strings.Contains(refusalOf(err).message, words)
}

func (s *step) followStack(ctx context.Context) (provider.Progress, error) {
	inner, err := s.DescribeStack(ctx, s.Scope, s.note.Stack)
	isGone := errors.Is(err, provider.ErrNotFound)
	switch {
	case isGone && s.Action == provider.Delete:
		return success(s.Current), nil
	case isGone && s.note.Waits >= maxReads:
		return failure(provider.NotFound, "The stack %s, which held the resource, has been deleted.", s.note.Stack), nil
	case err != nil && !isGone:
		return provider.Progress{}, err
	case isGone || stack.Status(inner.StackStatus).IsBusy():
		return s.next(s.note.Stage)
	}
	if s.Action != provider.Create && s.note.Stage == following && s.note.Waits < maxReads {
		if shows, err := s.showsRequest(ctx, inner); err != nil {
			return provider.Progress{}, err
		} else if !shows {
			return s.next(following)
		}
	}
	resource := innerResource(s.facts, inner)
	switch status := stack.Status(inner.StackStatus); {
	case s.Action == provider.Delete && status != stack.DeleteFailed:
		return s.next(following) // the deletion does not show yet
	case s.Action == provider.Update && resource.PhysicalID != s.Current.PhysicalID && status == stack.UpdateComplete:
		return failure(provider.NotUpdatable, "The update has changed the resource's id to %s, which formwork cannot follow.", resource.PhysicalID), nil
	case status == stack.CreateComplete && s.Action == provider.Create, status == stack.UpdateComplete, s.note.Stage == reading:
		return success(resource), nil
	case status == stack.CreateComplete:
		return s.next(following) // the update does not show yet
	}
	reason, err := s.innerFailure(ctx, inner)
	progress := failure(HandlerCode(reason), "%s", reason)
	if s.Action == provider.Create {
		progress.Resource = resource // the rollback must delete the stack
	}
	return progress, err
}

// showsRequest reports whether an inner stack's status is the outcome of this step's request.
// Reads lag behind writes, so it may still be that of an earlier one.
func (s *step) showsRequest(ctx context.Context, inner types.Stack) (bool, error) {
	page, err := call(ctx, s.Cloud, s.stacks(s.Scope).DescribeStackEvents, &cloudformation.DescribeStackEventsInput{StackName: inner.StackId})
	if refusalOf(err) != nil {
		return true, nil // credentials that may not read events leave only the status
	} else if err != nil {
		return false, err
	}
	return slices.ContainsFunc(page.StackEvents, func(event types.StackEvent) bool {
		return aws.ToString(event.ClientRequestToken) == s.token() && aws.ToString(event.PhysicalResourceId) == aws.ToString(inner.StackId) &&
			string(event.ResourceStatus) == string(inner.StackStatus)
	}), nil
}

// innerFailure returns the reason of the first failure in an inner stack's last operation.
func (s *step) innerFailure(ctx context.Context, inner types.Stack) (string, error) {
	page, err := call(ctx, s.Cloud, s.stacks(s.Scope).DescribeStackEvents, &cloudformation.DescribeStackEventsInput{StackName: inner.StackId})
	reason := cmp.Or(aws.ToString(inner.StackStatusReason), fmt.Sprintf("The stack %s is in %s.", s.note.Stack, inner.StackStatus))
	if refusalOf(err) != nil {
		return reason, nil
	} else if err != nil {
		return "", err
	}
	for _, event := range page.StackEvents {
		text := aws.ToString(event.ResourceStatusReason)
		if text == "User Initiated" {
			break
		}
		if stack.Status(event.ResourceStatus).IsFailure() && aws.ToString(event.LogicalResourceId) == s.LogicalID {
			reason = cmp.Or(text, reason)
		}
	}
	return reason, nil
}

// HandlerCode returns the handler's error code that an event's reason names, or else the general one.
func HandlerCode(reason string) string {
	_, rest, _ := strings.Cut(reason, "HandlerErrorCode: ")
	code, _, _ := strings.Cut(rest, ")")
	return cmp.Or(code, provider.GeneralFailure)
}

func innerResource(facts *catalog.Type, inner types.Stack) provider.Resource {
	outputs := map[string]string{}
	for _, output := range inner.Outputs {
		outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	id := aws.ToString(inner.StackId)
	resource := provider.Resource{PhysicalID: cmp.Or(outputs[refOutput], id), Identifier: id, Attributes: value.Map()}
	for _, name := range facts.Attributes() {
		var attribute value.Value
		switch text, found := outputs[outputOf(name)]; {
		case isRef(facts, name):
			attribute = value.String(resource.PhysicalID)
		case found && isList(facts, name):
			attribute = value.Strings(slices.DeleteFunc(strings.Split(text, listSeparator), func(item string) bool { return item == "" })...)
		case found:
			attribute = value.String(text)
		}
		resource.Attributes = resource.Attributes.With(name, attribute)
	}
	return resource
}

func (c *Cloud) readStack(ctx context.Context, scope provider.Scope, facts *catalog.Type, id string) (provider.Resource, value.Value, error) {
	inner, err := c.DescribeStack(ctx, scope, id)
	return innerResource(facts, inner), value.Unknown("Cloud Control cannot read " + facts.Name), err
}
