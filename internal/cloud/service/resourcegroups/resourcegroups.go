// Package resourcegroups is the local cloud's Resource Groups. A group of a stack lists that stack's resources.
package resourcegroups

import (
	"context"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	groupType  = "AWS::ResourceGroups::Group"
	stackQuery = "CLOUDFORMATION_STACK_1_0"
	pageSize   = 50
)

type service struct{ cloud *cloud.Cloud }

// API returns the served operations.
func API(c *cloud.Cloud) *wire.Service {
	s, naming := service{c}, []string{"Group", "GroupName"}
	a := toolkit.API{Cloud: c, Service: toolkit.NewService("resource-groups")}
	wire.Handle(a.Service, "CreateGroup", s.createGroup, wire.Accepting("Name", "Description", "ResourceQuery", "Tags"))
	wire.Handle(a.Service, "ListGroupResources", s.listResources, wire.Accepting("Group", "GroupName", "MaxResults", "NextToken"))
	a.Get("GetGroup", naming, findGroup, "Group", showGroup)
	a.Get("GetGroupQuery", naming, findGroup, "GroupQuery", showGroup)
	a.Get("GetTags", []string{"Arn"}, findGroup, "", func(tx *cloud.Tx, row cloud.Row) value.Value {
		return value.Map(toolkit.Pair("Arn", tx.ARN(row)), value.Pair("Tags", aws.TagMap(row.Model.Get("Tags"))))
	})
	a.Serve("DeleteGroup", naming, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := findGroup(tx, in)
		if err != nil {
			return value.Value{}, err
		}
		return toolkit.One("Group", showGroup(tx, row)), tx.Delete(groupType, row.ID)
	})
	a.Serve("ListGroups", []string{"MaxResults", "NextToken"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		rows, next, err := toolkit.Query{Type: groupType}.Page(tx, in.Get("NextToken").Text(), in.Get("MaxResults").IntOr(pageSize))
		shown := toolkit.Each(rows, func(row cloud.Row) value.Value { return showGroup(tx, row) })
		return value.Map(value.Pair("Groups", shown), value.Pair("GroupIdentifiers", shown), toolkit.Pair("NextToken", next)), err
	})
	return a.Service
}

func findGroup(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
	name := in.Get("Group").Or(in.Get("GroupName")).Or(in.Get("Arn"))
	return toolkit.Named(groupType, "Group", toolkit.Missing("NotFoundException", "Cannot find group %s."))(tx, toolkit.One("Group", name))
}

func showGroup(tx *cloud.Tx, row cloud.Row) value.Value {
	return row.Model.Merge(value.Map(toolkit.Pair("GroupArn", tx.ARN(row)), toolkit.Pair("GroupName", row.ID)))
}

func (s service) createGroup(ctx context.Context, call *wire.Call, in value.Value) (value.Value, error) {
	query := aws.Document(in.Get("ResourceQuery", "Query"))
	if query.IsAbsent() {
		return value.Value{}, cloud.Refuse("BadRequestException", "Query not valid: It must be a JSON object.")
	}
	if in.Get("ResourceQuery", "Type").Text() == stackQuery {
		if _, problem, err := s.stackResources(ctx, call.Scope, query.Get("StackIdentifier")); err != nil {
			return value.Value{}, err
		} else if problem != nil {
			return value.Value{}, cloud.Refuse("BadRequestException", "Query not valid: %s", problem.Message)
		}
	}
	return cloud.Get(s.cloud, call.Scope, func(tx *cloud.Tx) (value.Value, error) {
		if tx.Get(groupType, in.Get("Name").Text()).Exists() {
			return value.Value{}, cloud.Refuse("BadRequestException", "Cannot create group: group already exists")
		}
		row, err := tx.Create(groupType, in.WithPath([]string{"ResourceQuery", "Query"}, query).With("Tags", toolkit.NonEmpty(aws.TagList(in.Get("Tags")))))
		if err != nil {
			return value.Value{}, err
		}
		return in.With("Group", showGroup(tx, row)), nil
	})
}

type queryError struct{ ErrorCode, Message string }

// stackResources returns a stack's summaries of its resources, or why a group cannot have them.
func (s service) stackResources(ctx context.Context, scope aws.Scope, stack value.Value) (all []value.Value, _ *queryError, _ error) {
	call := cloud.APICall{Scope: scope, Service: "cloudformation", Operation: "DescribeStacks", Input: toolkit.One("StackName", stack.Or(value.String("")))}
	out, err := s.cloud.Call(ctx, call)
	if cloud.AsRefusal(err) != nil {
		return nil, &queryError{"CLOUDFORMATION_STACK_NOT_EXISTING", "The specified CloudFormation stack does not exist."}, nil
	}
	if slices.Contains([]string{"DELETE_COMPLETE", "ROLLBACK_COMPLETE", "CREATE_FAILED"}, out.Get("Stacks").Index(0).Get("StackStatus").Text()) {
		return nil, &queryError{
			"CLOUDFORMATION_STACK_INACTIVE", "The specified CloudFormation stack cannot have the following statuses: DELETE_COMPLETE, ROLLBACK_COMPLETE, CREATE_FAILED.",
		}, nil
	}
	for call.Operation = "ListStackResources"; err == nil; call.Input = call.Input.With("NextToken", out.Get("NextToken")) {
		out, err = s.cloud.Call(ctx, call)
		if all = append(all, out.Get("StackResourceSummaries").Items()...); out.Get("NextToken").Text() == "" {
			break
		}
	}
	return all, nil, err
}

type identifier struct{ ResourceARN, ResourceType string }

type member struct{ Identifier identifier }

type members struct {
	ResourceIdentifiers []identifier
	Resources           []member
	QueryErrors         []queryError
	NextToken           string
}

func (s service) listResources(ctx context.Context, call *wire.Call, in value.Value) (members, error) {
	out := members{Resources: []member{}, QueryErrors: []queryError{}}
	group, err := cloud.Get(s.cloud, call.Scope, func(tx *cloud.Tx) (cloud.Row, error) { return findGroup(tx, in) })
	if err != nil {
		return out, err
	} else if group.Text("ResourceQuery", "Type") != stackQuery {
		return out, wire.Unsupported("listing the resources of a group whose query is not %s", stackQuery)
	}
	query := group.Model.Get("ResourceQuery", "Query")
	summaries, problem, err := s.stackResources(ctx, call.Scope, query.Get("StackIdentifier").Or(aws.TagMap(group.Model.Get("Tags")).Get("aws:cloudformation:stack-id")))
	if err != nil {
		return out, err
	} else if problem != nil {
		out.QueryErrors = append(out.QueryErrors, *problem)
	}
	err = s.cloud.Do(call.Scope, func(tx *cloud.Tx) (err error) {
		out.ResourceIdentifiers, out.NextToken, err = toolkit.Page(identify(tx, summaries, query.Get("ResourceTypeFilters").Texts()),
			func(id identifier) string { return id.ResourceARN }, in.Get("NextToken").Text(), in.Get("MaxResults").IntOr(pageSize))
		return err
	})
	for _, id := range out.ResourceIdentifiers {
		out.Resources = append(out.Resources, member{id})
	}
	return out, err
}

// identify leaves out the resources that have no ARN, or are not of some types.
func identify(tx *cloud.Tx, summaries []value.Value, types []string) (found []identifier) {
	for _, summary := range summaries {
		typeName := summary.Get("ResourceType").Text()
		if tx.Type(typeName) == nil || types != nil && !slices.Contains(types, typeName) && !slices.Contains(types, "AWS::AllSupported") {
			continue
		}
		there, id := tx.Locate(typeName, summary.Get("PhysicalResourceId").Text())
		if row := there.Get(typeName, id); row.Exists() && there.ARN(row) != "" {
			found = append(found, identifier{there.ARN(row), typeName})
		}
	}
	return found
}
