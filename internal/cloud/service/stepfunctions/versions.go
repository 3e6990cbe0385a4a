package stepfunctions

import (
	"cmp"
	"slices"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

type listOfMachine struct {
	StateMachineArn string
	paging
}

type aliasRequest struct {
	StateMachineAliasArn, Name, Description string
	RoutingConfiguration                    value.Value
}

func serveVersions(c *cloud.Cloud, api *wire.Service) {
	cloud.Handle(c, api, "PublishStateMachineVersion", publishVersion)
	cloud.Handle(c, api, "DeleteStateMachineVersion", deleteVersion)
	cloud.Handle(c, api, "ListStateMachineVersions", func(tx *cloud.Tx, in listOfMachine) (value.Value, error) {
		if _, err := findMachine(tx, in.StateMachineArn); err != nil {
			return value.Value{}, err
		}
		return in.page("stateMachineVersions", rowsOf(tx, versionType, in.StateMachineArn), newestFirst, showVersion)
	})
	cloud.Handle(c, api, "CreateStateMachineAlias", createAlias)
	cloud.Handle(c, api, "UpdateStateMachineAlias", func(tx *cloud.Tx, in aliasRequest) (value.Value, error) {
		if err := in.checkRoutes(tx); err != nil {
			return value.Value{}, err
		}
		row, err := toolkit.Edit(tx, aliasType, in.StateMachineAliasArn, in.over)
		return showAlias(row), err
	})
	cloud.Handle(c, api, "DescribeStateMachineAlias", func(tx *cloud.Tx, in aliasRequest) (value.Value, error) {
		row, err := tx.Find(aliasType, in.StateMachineAliasArn)
		return showAlias(row), cmp.Or(checkARN(in.StateMachineAliasArn, "stateMachine"), err)
	})
	cloud.Handle(c, api, "DeleteStateMachineAlias", func(tx *cloud.Tx, in aliasRequest) (toolkit.None, error) {
		return toolkit.None{}, cmp.Or(checkARN(in.StateMachineAliasArn, "stateMachine"), toolkit.DeleteIfThere(tx, aliasType, in.StateMachineAliasArn))
	})
	cloud.Handle(c, api, "ListStateMachineAliases", func(tx *cloud.Tx, in listOfMachine) (value.Value, error) {
		if _, err := findWorkflow(tx, in.StateMachineArn); err != nil {
			return value.Value{}, err
		}
		return in.page("stateMachineAliases", aliasesOf(tx, in.StateMachineArn), newestFirst, showAlias)
	})
}

// publish returns the version that has a machine's current revision, which it makes if there is none.
func publish(tx *cloud.Tx, machine cloud.Row, description string) (cloud.Row, error) {
	for _, version := range rowsOf(tx, versionType, machine.ID) {
		if workflowOf(version).Published.Get("StateMachineRevisionId").Text() == machine.Text("StateMachineRevisionId") {
			return version, nil
		}
	}
	return tx.Create(versionType, value.Map(text("StateMachineArn", machine.ID), text("Description", description)))
}

func publishVersion(tx *cloud.Tx, in struct{ StateMachineArn, RevisionID, Description string }) (value.Value, error) {
	machine, err := findMachine(tx, in.StateMachineArn)
	if err != nil {
		return value.Value{}, err
	}
	current := cmp.Or(showWorkflow(workflow{Row: machine}).Get("revisionId").Text(), "INITIAL")
	if in.RevisionID != "" && in.RevisionID != current {
		return value.Value{}, cloud.Refuse("ConflictException",
			"Failed to publish the State Machine version for revision %s. The current State Machine revision is %s.", in.RevisionID, current)
	}
	version, err := publish(tx, machine, in.Description)
	return showVersion(version), err
}

func deleteVersion(tx *cloud.Tx, in struct{ StateMachineVersionArn string }) (toolkit.None, error) {
	arn := in.StateMachineVersionArn
	if !isVersion(arn) {
		return toolkit.None{}, cloud.Refuse("ValidationException", "'%s' is not the ARN of a version", arn)
	}
	if aliases := aliasesOf(tx, arn); len(aliases) > 0 {
		return toolkit.None{}, cloud.Refuse("ConflictException",
			"Version to be deleted must not be referenced by an alias. Current list of aliases referencing this version: [%s]", field(aliases[0].ID, 7))
	}
	return toolkit.None{}, toolkit.DeleteIfThere(tx, versionType, arn)
}

func showVersion(row cloud.Row) value.Value {
	return value.Map(text("stateMachineVersionArn", row.ID), stamp("creationDate", row.Created))
}

// aliasesOf returns those of a machine, or those that route to a version.
func aliasesOf(tx *cloud.Tx, arn string) []cloud.Row {
	return slices.DeleteFunc(rowsOf(tx, aliasType, unqualified(arn)), func(alias cloud.Row) bool {
		return isVersion(arn) && !slices.Contains(toolkit.Pluck(routesOf(alias), "StateMachineVersionArn"), arn)
	})
}

func (in aliasRequest) checkRoutes(tx *cloud.Tx) error {
	for _, version := range toolkit.Pluck(in.RoutingConfiguration, "stateMachineVersionArn") {
		if isVersion(version) && !tx.Get(versionType, version).Exists() {
			return tx.Missing(aliasType, version)
		}
	}
	return nil
}

func (in aliasRequest) over(model value.Value) value.Value {
	if in.RoutingConfiguration.Len() > 0 {
		model = model.Without("DeploymentPreference").With("RoutingConfiguration", asProperty(in.RoutingConfiguration))
	}
	return model.Merge(value.Map(text("Name", in.Name), text("Description", in.Description)))
}

func createAlias(tx *cloud.Tx, in aliasRequest) (value.Value, error) {
	model, err := in.over(value.Map()), in.checkRoutes(tx)
	row := tx.Get(aliasType, unqualified(in.RoutingConfiguration.Index(0).Get("stateMachineVersionArn").Text())+":"+in.Name)
	switch {
	case err != nil:
	case !row.Exists():
		row, err = tx.Create(aliasType, model)
	case row.Text("Description") != in.Description || !value.Equal(routesOf(row), model.Get("RoutingConfiguration")):
		err = cloud.Refuse("ConflictException", "Failed to create alias because an alias with the same name and a different routing configuration already exists.")
	}
	return showAlias(row), err
}

func showAlias(row cloud.Row) value.Value {
	return value.Map(text("stateMachineAliasArn", row.ID), text("name", row.Text("Name")), text("description", row.Text("Description")),
		value.Pair("routingConfiguration", routesOf(row)), stamp("creationDate", row.Created), stamp("updateDate", row.Modified))
}
