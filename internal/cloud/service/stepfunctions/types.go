package stepfunctions

import (
	"cmp"
	"io"
	"math/rand/v2"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/states"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/s3"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

const maxDefinition = 1 << 20

func (s *Service) registerTypes() {
	noMachine := toolkit.Missing("StateMachineDoesNotExist", "State Machine Does Not Exist: '%s'")
	s.cloud.Register(machineType, cloud.Hooks{
		Create: s.fetchDefinition, Missing: noMachine,
		Update: func(tx *cloud.Tx, c *cloud.Change) error {
			if c.Changed("Definition", "DefinitionString", "DefinitionS3Location", "DefinitionSubstitutions", "RoleArn",
				"LoggingConfiguration", "TracingConfiguration", "EncryptionConfiguration") {
				c.Set("StateMachineRevisionId", tx.Random("${uuid}"))
				editWorkflow(&c.Row, func(w *cloud.WorkflowNote) { w.IsRevised = true })
			}
			return s.fetchDefinition(tx, c)
		},
		Finish: func(tx *cloud.Tx, c *cloud.Change) error {
			if c.IsDelete() && !tx.IsForecast() {
				s.dropExecutions(tx, c.ID)
			}
			return nil
		},
	})
	s.cloud.Register(versionType, cloud.Hooks{Missing: noMachine, Create: func(tx *cloud.Tx, c *cloud.Change) error {
		machine := tx.Get(machineType, c.Text("StateMachineArn"))
		editWorkflow(&c.Row, func(w *cloud.WorkflowNote) {
			*w = workflowOf(machine)
			w.Published = machine.Model
		})
		return nil
	}})
	s.cloud.Register(aliasType, cloud.Hooks{Missing: toolkit.Missing("ResourceNotFound", "Resource not found: '%s'")})
	s.cloud.Register(activityType, cloud.Hooks{Missing: toolkit.Missing("ActivityDoesNotExist", "Activity Does Not Exist: '%s'")})
}

func workflowOf(row cloud.Row) cloud.WorkflowNote {
	return *cmp.Or(row.Notes().Workflow, &cloud.WorkflowNote{})
}

func editWorkflow(row *cloud.Row, edit func(*cloud.WorkflowNote)) {
	note := workflowOf(*row)
	edit(&note)
	*row = row.WithNotes(func(n *cloud.Notes) { n.Workflow = &note })
}

// fetchDefinition keeps a definition that is in S3, as it is now.
func (s *Service) fetchDefinition(tx *cloud.Tx, c *cloud.Change) error {
	at := c.Model.Get("DefinitionS3Location")
	if !c.Changed("DefinitionS3Location", "DefinitionSubstitutions") && (at.IsAbsent() || workflowOf(c.Row).Fetched != "") {
		return nil
	}
	editWorkflow(&c.Row, func(w *cloud.WorkflowNote) { w.Fetched = "" })
	stored, err := s.objects.Find(tx, s3.Location{Bucket: at.Get("Bucket").Text(), Key: at.Get("Key").Text(), Version: at.Get("Version").Text()})
	if at.IsAbsent() || err != nil { // it may well exist on AWS, so only an execution is refused
		return nil
	}
	file, err := s.files.Open(stored.Blob)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxDefinition))
	text := string(data)
	if !strings.HasPrefix(strings.TrimSpace(text), "{") && s.Decode != nil {
		if document := s.Decode(data); document.IsMap() {
			text = document.JSON()
		}
	}
	editWorkflow(&c.Row, func(w *cloud.WorkflowNote) { w.Fetched = text })
	return err
}

// workflow is a machine, or the version of it that an ARN leads to.
type workflow struct {
	// Row has the machine's id, and the model and note of what was asked for.
	cloud.Row
	version, alias cloud.Row
}

// definition is "" if it is in an object that is not here.
func (w workflow) definition() string {
	text := cmp.Or(w.Text("DefinitionString"), workflowOf(w.Row).Fetched)
	if given := w.Model.Get("Definition"); given.IsMap() {
		text = given.JSON()
	}
	if pairs := states.Placeholders(w.Model.Get("DefinitionSubstitutions")); pairs != nil {
		return strings.NewReplacer(pairs...).Replace(text)
	}
	return text
}

func (w workflow) kind() string { return cmp.Or(w.Text("StateMachineType"), standard) }

// field returns one of an ARN's fields: 5 is the kind of resource, 6 its name, and 7 a qualifier or an execution's name.
func field(arn string, i int) string {
	if fields := strings.Split(arn, ":"); i < len(fields) {
		return fields[i]
	}
	return ""
}

func nameOf(arn string) string { return field(arn, 6) }

func unqualified(arn string) string { return strings.TrimSuffix(arn, ":"+field(arn, 7)) }

func isVersion(arn string) bool {
	return field(arn, 7) != "" && strings.Trim(field(arn, 7), "0123456789") == ""
}

// checkARN refuses a text that is not the ARN of one of some kinds of resource.
func checkARN(arn string, kinds ...string) error {
	fields, isARN := aws.SplitARN(arn)
	switch {
	case !strings.HasPrefix(arn, "arn:"):
		return cloud.Refuse("InvalidArn", "Invalid Arn: 'Invalid ARN prefix: %s'", arn)
	case !isARN || fields.Service != "states":
		return cloud.Refuse("InvalidArn", "Invalid Arn: 'Invalid ARN: %s'", arn)
	}
	for _, kind := range kinds {
		if field(arn, 5) == kind {
			return nil
		}
	}
	return cloud.Refuse("InvalidArn", "Invalid Arn: 'Resource type not valid in this context: %s'", field(arn, 5))
}

func findMachine(tx *cloud.Tx, arn string) (cloud.Row, error) {
	if err := checkARN(arn, "stateMachine"); err != nil {
		return cloud.Row{}, err
	}
	if row := tx.Get(machineType, arn); row.Exists() && !row.Assumed {
		return row, nil
	}
	return cloud.Row{}, tx.Missing(machineType, arn)
}

// findWorkflow takes the ARN of a machine, a version or an alias.
func findWorkflow(tx *cloud.Tx, arn string) (w workflow, err error) {
	if w.Row, err = findMachine(tx, unqualified(arn)); err != nil || field(arn, 7) == "" {
		return w, err
	}
	if w.alias = tx.Get(aliasType, arn); w.alias.Exists() {
		draw := rand.IntN(100)
		for _, route := range routesOf(w.alias).Items() {
			if arn, draw = route.Get("StateMachineVersionArn").Text(), draw-route.Get("Weight").IntOr(0); draw < 0 {
				break
			}
		}
	}
	w.version, err = tx.Find(versionType, arn)
	if published := workflowOf(w.version).Published; !published.IsAbsent() {
		w.Model, w.SharedNotes = published, w.version.SharedNotes
	}
	return w, err
}

// routesOf takes a gradual deployment for one that has ended.
func routesOf(alias cloud.Row) value.Value {
	if version := alias.Model.Get("DeploymentPreference", "StateMachineVersionArn"); !version.IsAbsent() {
		return value.List(value.Map(value.Pair("StateMachineVersionArn", version), value.Pair("Weight", value.Int(100))))
	}
	return alias.Model.Get("RoutingConfiguration")
}

// rowsOf returns a machine's versions, aliases or definitions.
func rowsOf(tx *cloud.Tx, typeName, machine string) (rows []cloud.Row) {
	for row := range tx.Scan(typeName, cloud.ByID, store.Prefix(machine+":")) {
		rows = append(rows, row)
	}
	return rows
}
