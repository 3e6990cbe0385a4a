package stepfunctions

import (
	"cmp"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/states"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

type machineRequest struct{ StateMachineArn string }

// settings are the members that create and update share.
type settings struct {
	Definition, RoleArn, VersionDescription                             string
	LoggingConfiguration, TracingConfiguration, EncryptionConfiguration value.Value
	Publish                                                             bool
}

func serveMachines(c *cloud.Cloud, api *wire.Service) {
	cloud.Handle(c, api, "CreateStateMachine", createMachine)
	cloud.Handle(c, api, "UpdateStateMachine", updateMachine)
	cloud.Handle(c, api, "DeleteStateMachine", deleteMachine)
	cloud.Handle(c, api, "DescribeStateMachine", func(tx *cloud.Tx, in machineRequest) (value.Value, error) {
		w, err := findWorkflow(tx, in.StateMachineArn)
		return showWorkflow(w), err
	}, wire.Accepting("includedData"))
	cloud.Handle(c, api, "ListStateMachines", lister(machineType, "stateMachines", func(row cloud.Row) value.Value { return showWorkflow(workflow{Row: row}) }))
	cloud.Handle(c, api, "ValidateStateMachineDefinition", validate)
	for _, operation := range []string{"TagResource", "UntagResource", "ListTagsForResource"} {
		cloud.Handle(c, api, operation, tag)
	}
}

func lister(typeName, member string, show func(cloud.Row) value.Value) func(*cloud.Tx, paging) (value.Value, error) {
	return func(tx *cloud.Tx, in paging) (value.Value, error) {
		rows, next, err := toolkit.Query{Type: typeName, Keep: func(row cloud.Row) bool { return !row.Assumed }}.Page(tx, in.NextToken, in.size())
		return value.Map(value.Pair(member, toolkit.Each(rows, show)), text("nextToken", next)), err
	}
}

// asProperty turns members into properties, which differ in their first letters.
func asProperty(members value.Value) value.Value {
	if members.IsList() {
		return members.MapChildren(asProperty)
	} else if members.IsMap() {
		return capitalisedKeys(members.MapChildren(asProperty))
	}
	return members
}

func (in settings) over(model value.Value) value.Value {
	if in.Definition != "" {
		model = model.Without("Definition", "DefinitionS3Location", "DefinitionSubstitutions")
	}
	return model.Merge(value.Map(text("DefinitionString", in.Definition), text("RoleArn", in.RoleArn),
		value.Pair("LoggingConfiguration", asProperty(in.LoggingConfiguration)), value.Pair("TracingConfiguration", asProperty(in.TracingConfiguration)),
		value.Pair("EncryptionConfiguration", asProperty(in.EncryptionConfiguration))))
}

func (in settings) check(kind string) error {
	switch role, _ := aws.SplitARN(in.RoleArn); {
	case in.RoleArn != "" && role.Service != "iam":
		return cloud.Refuse("InvalidArn", "Invalid Arn: 'Invalid ARN prefix: %s'", in.RoleArn)
	case in.VersionDescription != "" && !in.Publish:
		return cloud.Refuse("ValidationException", "Version description can only be set when publish is true")
	case in.Definition == "":
		return nil
	}
	return checkDefinition(in.Definition, kind)
}

func checkDefinition(definition, kind string) error {
	var found []string
	for _, d := range states.Diagnose(definition, kind == express) {
		found = append(found, strings.TrimSuffix(d.Code+": "+d.Message+" at "+d.Location, " at "))
	}
	if found != nil {
		return cloud.Refuse("InvalidDefinition", "Invalid State Machine Definition: '%s'", strings.Join(found[:min(len(found), 100)], ", "))
	}
	return nil
}

type createRequest struct {
	Name, Type string
	Tags       value.Value
	settings
}

func createMachine(tx *cloud.Tx, in createRequest) (value.Value, error) {
	if !states.IsName(in.Name) {
		return value.Value{}, cloud.Refuse("InvalidName", "Invalid Name: '%s'", in.Name)
	}
	kind := cmp.Or(in.Type, standard)
	if err := in.check(kind); err != nil {
		return value.Value{}, err
	}
	model := in.over(value.Map(text("StateMachineName", in.Name), text("StateMachineType", kind), value.Pair("Tags", toolkit.NonEmpty(asProperty(in.Tags)))))
	row, err := findMachine(tx, tx.Scope.ARN("states", "stateMachine:"+in.Name))
	// A repeated request is answered like the first, whatever its role and tags.
	essence := func(model value.Value) value.Value {
		return toolkit.Pick(showWorkflow(workflow{Row: cloud.Row{Model: model}}), "definition", "type", "loggingConfiguration", "tracingConfiguration", "encryptionConfiguration")
	}
	if err != nil {
		row, err = tx.Create(machineType, model)
	} else if !value.Equal(essence(row.Model), essence(model)) {
		err = cloud.Refuse("StateMachineAlreadyExists", "State Machine Already Exists: '%s'", row.ID)
	}
	if err != nil {
		return value.Value{}, err
	}
	return in.answer(tx, row)
}

// answer publishes a version if that was asked for.
func (in settings) answer(tx *cloud.Tx, machine cloud.Row) (_ value.Value, err error) {
	var version cloud.Row
	if in.Publish {
		version, err = publish(tx, machine, in.VersionDescription)
	}
	return showWorkflow(workflow{Row: machine}).Merge(value.Map(stamp("updateDate", machine.Modified), text("stateMachineVersionArn", version.ID))), err
}

type updateRequest struct {
	StateMachineArn string
	settings
}

func updateMachine(tx *cloud.Tx, in updateRequest) (value.Value, error) {
	row, err := findMachine(tx, in.StateMachineArn)
	if err = cmp.Or(err, in.check(workflow{Row: row}.kind())); err == nil && in.over(value.Map()).Len() == 0 {
		err = cloud.Refuse("MissingRequiredParameter", "Either the definition, the role ARN, the LoggingConfiguration, or the TracingConfiguration must be specified")
	}
	if err == nil {
		row, err = tx.Update(row, in.over(row.Model))
	}
	if err != nil {
		return value.Value{}, err
	}
	return in.answer(tx, row)
}

func deleteMachine(tx *cloud.Tx, in machineRequest) (toolkit.None, error) {
	if err := checkARN(in.StateMachineArn, "stateMachine"); err != nil || !tx.Get(machineType, in.StateMachineArn).Exists() {
		return toolkit.None{}, err
	}
	for _, typeName := range []string{aliasType, versionType} {
		for _, row := range rowsOf(tx, typeName, in.StateMachineArn) {
			tx.Remove(typeName, row.ID)
		}
	}
	return toolkit.None{}, tx.Delete(machineType, in.StateMachineArn)
}

func showWorkflow(w workflow) value.Value {
	shown := value.Map(text("stateMachineArn", cmp.Or(w.version.ID, w.ID)), text("name", nameOf(w.ID)), text("status", "ACTIVE"), text("type", w.kind()),
		text("definition", w.definition()), text("roleArn", w.Text("RoleArn")), stamp("creationDate", cmp.Or(w.version.Created, w.Created)),
		text("description", w.version.Text("Description")),
		value.Pair("loggingConfiguration", value.Map(text("Level", "OFF"), value.Pair("IncludeExecutionData", value.Bool(false))).Merge(w.Model.Get("LoggingConfiguration"))),
		value.Pair("tracingConfiguration", toolkit.One("Enabled", value.Bool(w.Model.Get("TracingConfiguration", "Enabled").IsTrue()))),
		value.Pair("encryptionConfiguration", w.Model.Get("EncryptionConfiguration").Or(value.Map(text("Type", "AWS_OWNED_KEY")))))
	if workflowOf(w.Row).IsRevised {
		return shown.With("revisionId", w.Model.Get("StateMachineRevisionId"))
	}
	return shown
}

type validationRequest struct {
	Definition, Type, Severity string
	MaxResults                 int
}

func validate(_ *cloud.Tx, in validationRequest) (value.Value, error) {
	found, result, most := states.Diagnose(in.Definition, in.Type == express), "OK", cmp.Or(in.MaxResults, 100)
	if found != nil {
		result = "FAIL"
	}
	shown := toolkit.Each(found[:min(len(found), most)], func(d states.Diagnostic) value.Value {
		return value.Map(text("severity", "ERROR"), text("code", d.Code), text("message", d.Message), text("location", d.Location))
	})
	return value.Map(text("result", result), value.Pair("diagnostics", shown), value.Pair("truncated", value.Bool(len(found) > most))), nil
}

func tag(tx *cloud.Tx, in value.Value) (value.Value, error) {
	arn := in.Get("resourceArn").Text()
	if err := checkARN(arn, "stateMachine", "activity"); err != nil {
		return value.Value{}, err
	}
	for _, typeName := range []string{machineType, activityType} {
		if row := tx.Get(typeName, arn); row.Exists() {
			return toolkit.One("tags", toolkit.ApplyTags(tx, row, asProperty(in.Get("tags")), in.Get("tagKeys").Texts())), nil
		}
	}
	return value.Value{}, cloud.Refuse("ResourceNotFound", "Resource not found: '%s'", arn)
}

type activityRequest struct{ ActivityArn string }

func findActivity(tx *cloud.Tx, arn string) (cloud.Row, error) {
	if err := checkARN(arn, "activity"); err != nil {
		return cloud.Row{}, err
	}
	return tx.Find(activityType, arn)
}

func showActivity(row cloud.Row) value.Value {
	return value.Map(text("activityArn", row.ID), text("name", nameOf(row.ID)), stamp("creationDate", row.Created),
		value.Pair("encryptionConfiguration", row.Model.Get("EncryptionConfiguration")))
}

func serveActivities(c *cloud.Cloud, api *wire.Service) {
	cloud.Handle(c, api, "CreateActivity", func(tx *cloud.Tx, in value.Value) (_ value.Value, err error) {
		row := tx.Get(activityType, tx.Scope.ARN("states", "activity:"+in.Get("name").Text()))
		if !row.Exists() {
			row, err = tx.Create(activityType, asProperty(in))
		}
		return showActivity(row), err
	})
	cloud.Handle(c, api, "DescribeActivity", func(tx *cloud.Tx, in activityRequest) (value.Value, error) {
		row, err := findActivity(tx, in.ActivityArn)
		return showActivity(row), err
	})
	cloud.Handle(c, api, "DeleteActivity", func(tx *cloud.Tx, in activityRequest) (toolkit.None, error) {
		return toolkit.None{}, cmp.Or(checkARN(in.ActivityArn, "activity"), toolkit.DeleteIfThere(tx, activityType, in.ActivityArn))
	})
	cloud.Handle(c, api, "ListActivities", lister(activityType, "activities", showActivity))
}
