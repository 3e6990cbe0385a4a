// Package pull copies a stack from AWS's CloudFormation into the local cloud, so that its
// last failure can be explained and its next update rehearsed.
//
// [Fetch] only reads, asks for no secret, and keeps no text that may be one.
// [Snapshot.Install] never reaches AWS.
package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/plan"
	"formwork/internal/provider"
	"formwork/internal/provider/remote"
	"formwork/internal/stack"
	"formwork/internal/template"
	"formwork/internal/template/eval"
	"formwork/internal/value"
)

// Snapshot is a stack, those nested in it, and what they read.
type Snapshot struct {
	Scope aws.Scope `json:"scope"`
	// Stacks ends with the outermost.
	Stacks     []engine.Copy  `json:"stacks"`
	Resources  []Resource     `json:"resources"`
	Parameters []Parameter    `json:"parameters"`
	Exports    []stack.Export `json:"exports"`
	// Templates holds nested stacks' templates, by the URLs that their parents give.
	Templates map[string]string `json:"templates"`
	// Notes say where the copy differs from what is real, a sentence each.
	Notes []string `json:"notes"`
}

// Parameter is an SSM parameter that is not secure.
type Parameter struct {
	provider.Parameter
	Name string `json:"name"`
	// Deployed is the value at the stack's last update, from which the next one starts.
	Deployed string `json:"deployed"`
}

// Root returns the outermost stack.
func (s *Snapshot) Root() stack.Stack { return s.Stacks[len(s.Stacks)-1].Stack }

type fetcher struct {
	Snapshot
	ctx     context.Context
	account *remote.Cloud
	catalog *catalog.Catalog
}

// Fetch reads a stack in the account's region.
func Fetch(ctx context.Context, account *remote.Cloud, types *catalog.Catalog, nameOrID string) (*Snapshot, error) {
	f := &fetcher{Snapshot{Scope: account.Home, Templates: map[string]string{}}, ctx, account, types}
	if scope, _, isID := stack.ParseARN(nameOrID); isID {
		f.Scope.Region = scope.Region
	}
	described, err := account.DescribeStack(ctx, f.Scope, nameOrID)
	switch {
	case errors.Is(err, provider.ErrNotFound):
		return nil, diag.Invalid("the AWS account %s has no stack named %s in %s", f.Scope.Account, nameOrID, f.Scope.Region)
	case err != nil:
		return nil, err
	case described.RootId != nil:
		_, root, _ := stack.ParseARN(*described.RootId)
		return nil, diag.Invalid("%s is a nested stack; pull %s, which brings it along", nameOrID, root)
	}
	_, err = f.stack(described, 0)
	return &f.Snapshot, err
}

func (f *fetcher) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(f.Notes, note) {
		f.Notes = append(f.Notes, note)
	}
}

// source is a stack on its way into a snapshot.
type source struct {
	engine.Copy
	target *plan.Target
	// hidden names the parameters whose values are secret, or refer to a secret.
	hidden []string
	// imagined finds, by logical id, the snapshot's rows that were not read from AWS.
	imagined map[string]int
	// standIns are the logical ids of the resources whose types are unknown.
	standIns []string
}

func (f *fetcher) stack(described types.Stack, depth int) (*source, error) {
	s := &source{Copy: engine.Copy{Stack: recordOf(described, f.Scope, depth)}, imagined: map[string]int{}}
	if status := s.Stack.Status; status.IsBusy() || status == stack.ReviewInProgress {
		return nil, diag.Invalid("%s is in %s; pull it once that has ended", s.Stack.Name, status)
	}
	body, err := f.account.Template(f.ctx, f.Scope, s.Stack.ID)
	if err == nil {
		s.Stack.Policy, err = f.account.Policy(f.ctx, f.Scope, s.Stack.ID)
	}
	if err != nil {
		return nil, err
	}
	s.Request = engine.Request{
		Stack: engine.Ref{Scope: f.Scope, NameOrID: s.Stack.Name}, Template: engine.Source{FileName: s.Stack.Name, Body: body},
		Capabilities: engine.AllCapabilities(), NotificationARNs: described.NotificationARNs,
	}
	for _, tag := range described.Tags {
		s.Request.Tags = append(s.Request.Tags, aws.Tag{Key: sdk.ToString(tag.Key), Value: sdk.ToString(tag.Value)})
	}
	f.replaceUnknownTypes(s)
	if err = f.compile(s, described.Parameters); err == nil {
		err = f.resources(s)
	}
	if err == nil {
		err = f.events(s)
	}
	f.Stacks = append(f.Stacks, s.Copy)
	return s, err
}

func recordOf(described types.Stack, scope aws.Scope, depth int) stack.Stack {
	record := stack.Stack{
		ID: sdk.ToString(described.StackId), Name: sdk.ToString(described.StackName), Scope: scope,
		ParentID: sdk.ToString(described.ParentId), RootID: sdk.ToString(described.RootId), Depth: depth,
		Status: stack.Status(described.StackStatus), Reason: sdk.ToString(described.StackStatusReason),
		Created: sdk.ToTime(described.CreationTime), Updated: sdk.ToTime(described.LastUpdatedTime),
		Protected: sdk.ToBool(described.EnableTerminationProtection),
	}
	for _, output := range described.Outputs {
		record.Outputs = append(record.Outputs, eval.Output{
			Key: sdk.ToString(output.OutputKey), Value: value.String(sdk.ToString(output.OutputValue)),
			Description: sdk.ToString(output.Description), ExportName: sdk.ToString(output.ExportName),
		})
	}
	return record
}

// compile evaluates the template, which is how it comes out what the stack reads.
func (f *fetcher) compile(s *source, given []types.Parameter) error {
	document, findings := template.Decode(&diag.File{Name: s.Stack.Name, Text: s.Request.Template.Body}, template.Dialect{})
	checked, more := template.Check(document)
	if err := slices.Concat(findings, more).Err(); err != nil {
		return err
	}
	s.Request.Parameters = map[string]value.Value{}
	for _, parameter := range given {
		declared, text := checked.Parameter(sdk.ToString(parameter.ParameterKey)), sdk.ToString(parameter.ParameterValue)
		switch {
		case declared == nil:
			continue
		case declared.NoEcho():
			text = standIn(declared)
			f.notef("AWS does not tell the NoEcho parameter %s, so it has a made-up value.", declared.Name)
			if declared.IsStored() {
				text = "/formwork/stand-in"
				f.Parameters = append(f.Parameters, Parameter{provider.Parameter{Type: "String", Value: standInText}, text, standInText})
			}
		case declared.IsStored():
			if _, err := f.parameter(text, parameter.ResolvedValue); err != nil {
				return err
			}
		}
		if s.Request.Parameters[declared.Name] = value.String(text); declared.NoEcho() || namesSecret(text) {
			s.hidden = append(s.hidden, declared.Name)
		}
	}
	parameters, findings := eval.Bind(checked.Parameters, s.Request.Parameters, f.lookUp)
	identity := eval.Stack{Scope: f.Scope, Name: s.Stack.Name, ID: s.Stack.ID, NotificationARNs: s.Request.NotificationARNs}
	scope, conditionFindings := eval.NewScope(checked, identity, parameters, f.lookUp)
	s.target, more = plan.Compile(scope, f.catalog, f.lookUp)
	return slices.Concat(findings, conditionFindings, more).Err()
}

const standInText = "StandIn-0123456789"

// standIn returns a value that meets a parameter's constraints.
func standIn(declared *template.Parameter) string {
	body := declared.Body
	switch {
	case body.Has("Default"):
		return body.Get("Default").Text()
	case body.Has("AllowedValues"):
		return body.Get("AllowedValues").Index(0).Text()
	case declared.ItemType() == "Number":
		return body.Get("MinValue").Or(body.Get("MaxValue")).Or(value.Int(1)).Text()
	}
	slot := catalog.Constrained(body.Get("AllowedPattern").Or(value.String(".*")).Text(), body.Get("MinLength").IntOr(0),
		body.Get("MaxLength").IntOr(eval.MaxParameterBytes))
	if slot.Accepts(value.String(standInText)) {
		return standInText
	}
	return cmp.Or(slot.Examples(standInText)...)
}

func namesSecret(text string) bool {
	return strings.Contains(text, "resolve:secretsmanager") || strings.Contains(text, "resolve:ssm-secure")
}

// lookUp answers a template from AWS, and keeps the answer for the local cloud. It never asks for a secret.
func (f *fetcher) lookUp(lookup eval.Lookup) (value.Value, error) {
	switch lookup.Kind {
	case eval.LookupParameter:
		return f.parameter(lookup.Name, nil)
	case eval.LookupExport:
		if i := slices.IndexFunc(f.Exports, func(e stack.Export) bool { return e.Name == lookup.Name }); i >= 0 {
			return f.Exports[i].Value, nil
		}
		export, err := f.account.Export(f.ctx, f.Scope, lookup.Name)
		if err == nil {
			f.Exports = append(f.Exports, export)
		}
		return export.Value, err
	case eval.LookupOutput:
		f.notef("The outputs of %s are not copied; pull that stack first.", lookup.Stack)
	}
	return value.Unknown("not copied"), nil
}

// parameter returns the value that the stack was deployed with, which is today's unless AWS has told another.
func (f *fetcher) parameter(name string, deployed *string) (value.Value, error) {
	if i := slices.IndexFunc(f.Parameters, func(p Parameter) bool { return p.Name == name }); i >= 0 {
		return value.String(f.Parameters[i].Deployed), nil
	}
	current, err := f.account.PlainParameter(f.ctx, f.Scope, name)
	if errors.Is(err, provider.ErrNotFound) || err == nil && current.Value == "" {
		f.notef("The SSM parameter %s is gone, or has become secure, so the copy of it is not today's.", name)
		current, err = provider.Parameter{Type: "String", Value: cmp.Or(sdk.ToString(deployed), standInText)}, nil
	}
	if err != nil {
		return value.Value{}, err
	}
	copied := Parameter{current, name, cmp.Or(sdk.ToString(deployed), current.Value)}
	f.Parameters = append(f.Parameters, copied)
	return value.String(copied.Deployed), nil
}
