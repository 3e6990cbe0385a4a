package api

import (
	"cmp"
	"context"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/template"
)

type typeDescription struct {
	Type, TypeName, ARN, TypeARN string
	Schema, ProvisioningType     string
	DeprecatedStatus, Visibility string
	IsDefaultVersion             bool
}

func typeOf(scope aws.Scope, name string) typeDescription {
	scope.Account = ""
	arn := scope.ARN("cloudformation", "type/resource/"+strings.ReplaceAll(name, "::", "-"))
	return typeDescription{Type: "RESOURCE", TypeName: name, ARN: arn, TypeARN: arn, DeprecatedStatus: "LIVE", Visibility: "PUBLIC", IsDefaultVersion: true}
}

type describeTypeInput struct{ Type, TypeName, ARN string }

func (a api) describeType(_ context.Context, call *wire.Call, in describeTypeInput) (typeDescription, error) {
	_, fromARN, _ := strings.Cut(in.ARN, ":type/resource/")
	name := cmp.Or(in.TypeName, strings.ReplaceAll(fromARN, "-", "::"))
	facts, known := a.engine.Catalog().Type(name)
	if !known || facts.IsForeign() || strings.HasPrefix(name, "Custom::") || cmp.Or(in.Type, "RESOURCE") != "RESOURCE" {
		return typeDescription{}, wire.Errorf("TypeNotFoundException", "The type '%s' cannot be found.", cmp.Or(name, in.ARN))
	}
	description := typeOf(call.Scope, name)
	description.Schema, description.ProvisioningType = facts.Schema(), provisioningType(name)
	return description, nil
}

// provisioningType describes the local cloud, whose Cloud Control API takes every
// type but those that only a stack can give meaning to.
func provisioningType(name string) string {
	if template.IsCustomResource(name) || strings.HasPrefix(name, "AWS::CloudFormation::WaitCondition") || name == "AWS::CloudFormation::Stack" {
		return "NON_PROVISIONABLE"
	}
	return "FULLY_MUTABLE"
}

type listTypesInput struct {
	Visibility, ProvisioningType, DeprecatedStatus, Type, NextToken string
	Filters                                                         struct{ Category, PublisherID, TypeNamePrefix string }
	MaxResults                                                      int
}

type listTypesOutput struct {
	TypeSummaries []typeDescription
	NextToken     string
}

func (a api) listTypes(_ context.Context, call *wire.Call, in listTypesInput) (out listTypesOutput, err error) {
	// Nothing can be registered here, so the only types are AWS's own, which are public.
	listed := (in.Visibility == "PUBLIC" || in.Filters.Category == "AWS_TYPES") && in.Filters.PublisherID == "" &&
		cmp.Or(in.Filters.Category, "AWS_TYPES") == "AWS_TYPES" && cmp.Or(in.Type, "RESOURCE") == "RESOURCE" && in.DeprecatedStatus != "DEPRECATED"
	out.TypeSummaries, out.NextToken, err = page(a.engine.Catalog().Names(), in.NextToken, cmp.Or(in.MaxResults, pageSize), itself,
		func(name string) (typeDescription, bool) {
			provisioning := provisioningType(name)
			return typeOf(call.Scope, name), listed && strings.HasPrefix(name, in.Filters.TypeNamePrefix) && cmp.Or(in.ProvisioningType, provisioning) == provisioning
		})
	return out, err
}

type accountLimit struct {
	Name  string
	Value int
}

type accountLimitsOutput struct{ AccountLimits []accountLimit }

// describeAccountLimits gives a new AWS account's limits. That on stacks is one that
// AWS raises on request, so formwork does not enforce it.
func describeAccountLimits(context.Context, *wire.Call, empty) (accountLimitsOutput, error) {
	return accountLimitsOutput{[]accountLimit{
		{"StackLimit", 2000}, {"StackOutputsLimit", template.MaxOutputs}, {"ConcurrentResourcesLimit", 2500},
	}}, nil
}
