package events

import (
	"slices"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

// Policy returns the resource policy of a bus: the statements of its own Policy, and those that are resources. It is absent if there are none.
func Policy(tx *cloud.Tx, busARN string) value.Value {
	b := busAt(tx.Scope, busARN)
	tx = tx.In(b.scope)
	statements := slices.Clone(ownStatements(tx.Get(busType, b.name)))
	for _, row := range b.statements(tx) {
		statements = append(statements, b.statementOf(row))
	}
	return policyOf(statements)
}

func policyOf(statements []value.Value) value.Value {
	if len(statements) == 0 {
		return value.Value{}
	}
	return value.Map(toolkit.Pair("Version", "2012-10-17"), value.Pair("Statement", value.List(statements...)))
}

func ownStatements(bus cloud.Row) []value.Value {
	return aws.OneOrMore(aws.Document(bus.Model.Get("Policy")).Get("Statement"))
}

// statements returns the rows of a bus's statements, oldest first.
func (b bus) statements(tx *cloud.Tx) []cloud.Row {
	rows := slices.Collect(tx.Scan(statementType, cloud.ByID, store.Prefix(b.name+"|")))
	slices.SortFunc(rows, func(a, b cloud.Row) int { return a.Created.Compare(b.Created) })
	return rows
}

func (b bus) dropStatements(tx *cloud.Tx) {
	for _, row := range b.statements(tx) {
		tx.Bury(row)
	}
}

func (b bus) statementOf(row cloud.Row) value.Value {
	named := value.Map(toolkit.Pair("Sid", row.Text("StatementId")))
	if given := aws.Document(row.Model.Get("Statement")); !given.IsAbsent() {
		return named.Merge(given.Without("Sid"))
	}
	who, condition := row.Model.Get("Principal"), value.Value{}
	if who.Text() != "*" {
		who = value.Map(toolkit.Pair("AWS", "arn:"+b.scope.Partition()+":iam::"+who.Text()+":root"))
	}
	if given := row.Model.Get("Condition"); given.Len() > 0 {
		condition = toolkit.One(given.Get("Type").Text(), toolkit.One(given.Get("Key").Text(), given.Get("Value")))
	}
	return named.Merge(value.Map(toolkit.Pair("Effect", "Allow"), value.Pair("Principal", who),
		toolkit.Pair("Action", row.Text("Action")), toolkit.Pair("Resource", b.arn()), value.Pair("Condition", condition)))
}

func servePermissions(a toolkit.API) {
	a.Serve("PutPermission", []string{"EventBusName", "StatementId", "Action", "Principal", "Condition", "Policy"}, onBus("EventBusName", putPermission))
	a.Serve("RemovePermission", []string{"EventBusName", "StatementId", "RemoveAllPermissions"}, onBus("EventBusName", removePermission))
}

func putPermission(tx *cloud.Tx, b bus, in value.Value) (none value.Value, _ error) {
	row, err := b.find(tx)
	switch {
	case err != nil:
		return none, err
	case in.Has("Policy"):
		policy := aws.Document(in.Get("Policy"))
		if !policy.Has("Statement") {
			return none, invalid("Parameter Policy is not valid. Reason: It must be a JSON object with a Statement.")
		}
		b.dropStatements(tx)
		setPolicy(tx, row, policy)
		return none, nil
	case !in.Has("StatementId") || !in.Has("Action") || !in.Has("Principal"):
		return none, invalid("Parameter(s) Action, Principal and StatementId, or else Policy, must be specified.")
	case in.Get("Action").Text() != "events:PutEvents":
		return none, invalid("Provided value in parameter 'action' is not supported.")
	}
	b.removeStatement(tx, row, in.Get("StatementId").Text())
	_, err = tx.Create(statementType, in.With("EventBusName", value.String(b.name)))
	return none, err
}

func removePermission(tx *cloud.Tx, b bus, in value.Value) (none value.Value, _ error) {
	row, err := b.find(tx)
	switch {
	case err != nil:
		return none, err
	case in.Get("RemoveAllPermissions").IsTrue():
		b.dropStatements(tx)
		setPolicy(tx, row, none)
	case Policy(tx, b.arn()).IsAbsent():
		return none, notFound("EventBus does not have a policy.")
	case !b.removeStatement(tx, row, in.Get("StatementId").Text()):
		return none, notFound("Statement with the provided id does not exist.")
	}
	return none, nil
}

func (b bus) removeStatement(tx *cloud.Tx, row cloud.Row, id string) (found bool) {
	if statement := tx.Get(statementType, b.name+"|"+id); statement.Exists() {
		tx.Bury(statement)
		return true
	}
	own := ownStatements(row)
	kept := slices.DeleteFunc(slices.Clone(own), func(statement value.Value) bool { return statement.Get("Sid").Text() == id })
	if found = len(kept) < len(own); found {
		setPolicy(tx, row, policyOf(kept))
	}
	return found
}

func setPolicy(tx *cloud.Tx, bus cloud.Row, policy value.Value) {
	bus.Model = bus.Model.With("Policy", policy)
	tx.Put(bus)
}
