package lambda

import (
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/policy"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/rule"
	"formwork/internal/value"
)

func (s *Service) registerPermissions() {
	s.cloud.Register(permissionType, cloud.Hooks{Create: assumeFunction})
}

func (s *Service) servePermissions(api *wire.Service) {
	cloud.Handle(s.cloud, api, "AddPermission", addPermission, wire.Refusing("RevisionId"))
	cloud.Handle(s.cloud, api, "RemovePermission", func(tx *cloud.Tx, in struct {
		onFunction
		StatementID string
	},
	) (toolkit.None, error) {
		permission := findPermission(tx, in.address(tx), in.StatementID)
		if !permission.Exists() {
			return toolkit.None{}, notFound("Statement %s is not found in resource policy.", in.StatementID)
		}
		return toolkit.None{}, tx.Delete(permissionType, permission.ID)
	})
	cloud.Handle(s.cloud, api, "GetPolicy", func(tx *cloud.Tx, in onFunction) (value.Value, error) {
		document := in.address(tx).policy(tx)
		if document.IsAbsent() {
			return value.Value{}, noSuchResource("")
		}
		return toolkit.One("Policy", document).With("RevisionId", revisionOf(document)), nil
	})
}

// Policy returns the resource policy of a function, a version or an alias, and whether the function was made here.
func Policy(tx *cloud.Tx, arn string) (document value.Value, isKnown bool) {
	a := parseAddress(tx, arn)
	function, err := a.find(tx)
	return a.policy(tx.In(a.Scope)), err == nil && !function.Assumed
}

func (a address) permissions(tx *cloud.Tx) []cloud.Row {
	return slices.DeleteFunc(belongingTo(tx, permissionType, a), func(row cloud.Row) bool { return targetOf(tx, row) != a })
}

func (a address) policy(tx *cloud.Tx) value.Value {
	rows := a.permissions(tx)
	if len(rows) == 0 {
		return value.Value{}
	}
	// Each statement rests on whatever its permission was made from.
	statements := toolkit.Each(rows, func(row cloud.Row) value.Value { return statement(tx, row).RestingOn(row.Model.Guesses()) })
	if slices.ContainsFunc(rows, func(row cloud.Row) bool { return row.Model.Contains(rule.IsOpaque) }) {
		return value.Unknown("a permission is not known")
	}
	return value.Map(toolkit.Pair("Version", policy.Version), toolkit.Pair("Id", "default"), value.Pair("Statement", statements))
}

func policySize(tx *cloud.Tx, function cloud.Row) value.Value {
	return value.Int(len(parseAddress(tx, function.ID).policy(tx).JSON()))
}

func findPermission(tx *cloud.Tx, a address, id string) cloud.Row {
	return cloud.First(slices.DeleteFunc(a.permissions(tx), func(row cloud.Row) bool { return row.Text("Id") != id }))
}

// addPermission writes the row itself, since only here does the caller choose its id.
func addPermission(tx *cloud.Tx, in value.Value) (value.Value, error) {
	a, id := onFunction{in.Get("FunctionName").Text(), in.Get("Qualifier").Text()}.address(tx), in.Get("StatementId").Text()
	if _, err := a.resolve(tx); err != nil {
		return value.Value{}, err
	}
	if findPermission(tx, a, id).Exists() {
		return value.Value{}, conflict("The statement id (%s) provided already exists. Please provide a new statement id, "+
			"or remove the existing statement.", id)
	}
	model := in.Without("Qualifier", "StatementId").With("Id", value.String(id))
	if in.Has("Qualifier") {
		model = model.With("FunctionName", value.String(a.ARN()))
	}
	row := tx.Put(cloud.Row{Type: permissionType, ID: tx.Type(permissionType).Identifier(model), Ref: id, Model: model})
	return toolkit.One("Statement", statement(tx, row)), nil
}

func statement(tx *cloud.Tx, permission cloud.Row) value.Value {
	principal := permission.Model.Get("Principal")
	switch text := principal.Text(); {
	case aws.IsAccount(text):
		principal = value.Map(toolkit.Pair("AWS", "arn:"+tx.Scope.Partition()+":iam::"+text+":root"))
	case strings.HasPrefix(text, "arn:"):
		principal = toolkit.One("AWS", principal)
	case text != "*":
		principal = toolkit.One("Service", principal)
	}
	var conditions value.Value
	for _, condition := range [][3]string{
		{"SourceAccount", "StringEquals", "AWS:SourceAccount"}, {"PrincipalOrgID", "StringEquals", "aws:PrincipalOrgID"},
		{"EventSourceToken", "StringEquals", "lambda:EventSourceToken"}, {"SourceArn", "ArnLike", "AWS:SourceArn"},
		{"FunctionUrlAuthType", "StringEquals", "lambda:FunctionUrlAuthType"},
		{"InvokedViaFunctionUrl", "Bool", "lambda:InvokedViaFunctionUrl"},
	} {
		conditions = conditions.WithPath(condition[1:], toolkit.Text(permission.Text(condition[0])))
	}
	return value.Map(
		toolkit.Pair("Sid", permission.Text("Id")), toolkit.Pair("Effect", "Allow"), value.Pair("Principal", principal),
		toolkit.Pair("Action", permission.Text("Action")), toolkit.Pair("Resource", targetOf(tx, permission).ARN()),
		value.Pair("Condition", conditions),
	)
}
