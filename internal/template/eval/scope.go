// Package eval evaluates a template's expressions: intrinsic functions,
// conditions, rules and dynamic references.
//
// Validation, change sets and deployment share this one evaluator. They differ
// only in their [Env]: what is known about resources, and about the world outside
// the template. A mistake yields a finding and an unknown value, and evaluation goes on.
package eval

import (
	"errors"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/diag"
	"formwork/internal/provider"
	"formwork/internal/template"
	"formwork/internal/value"
)

// The codes of this package's findings.
const (
	CodeParameter diag.Code = "parameter"
	CodeRule      diag.Code = "rule"
	CodeMapping   diag.Code = "mapping"
	CodeReference diag.Code = "dynamic-reference"
	CodeMissing   diag.Code = "missing-value"
	CodeAssumed   diag.Code = "assumption"
)

// Stack is what the pseudo parameters tell.
type Stack struct {
	aws.Scope
	Name, ID         string
	NotificationARNs []string
}

// Scope is a template with its parameter values and conditions settled. It is
// not changed after [NewScope] returns.
type Scope struct {
	Template *template.Template
	Stack    Stack

	parameters map[string]value.Value
	conditions map[string]value.Value
}

// NewScope settles the conditions of a template for its parameter values.
func NewScope(t *template.Template, stack Stack, parameters []Parameter, outside Outside) (*Scope, diag.Findings) {
	s := Undecided(t, stack, parameters)
	e := s.begin(Env{Outside: outside})
	for _, condition := range t.Conditions.Entries() {
		e.condition(condition.Key, condition.KeyAt)
	}
	return s, e.Findings
}

// Undecided returns a scope that settles a condition only when it is needed, for trying many
// values. Unlike any other scope it changes, so it is not safe for concurrent use.
func Undecided(t *template.Template, stack Stack, parameters []Parameter) *Scope {
	s := &Scope{t, stack, make(map[string]value.Value, len(parameters)), map[string]value.Value{}}
	for _, parameter := range parameters {
		s.parameters[parameter.Key] = parameter.Value()
	}
	return s
}

// Decide is [Scope.Condition] for a scope that is [Undecided].
func (s *Scope) Decide(condition string) value.Value {
	return s.begin(Env{}).condition(condition, diag.Range{})
}

// Parameter returns what Ref gives for a parameter, absent if there is none.
func (s *Scope) Parameter(name string) value.Value { return s.parameters[name] }

// Condition returns a condition's truth, with the inputs that decided it.
func (s *Scope) Condition(name string) value.Value { return s.conditions[name] }

// Includes reports whether a resource or output exists: it has no Condition, or a
// true one. One that cannot be decided yet counts as true.
func (s *Scope) Includes(body value.Value) bool {
	return s.conditions[body.Get("Condition").Text()].Text() != "false"
}

// Env is what an evaluation may know beyond the template.
type Env struct {
	// Resource returns an attribute of a resource, or its Ref if attribute is empty.
	// The result is absent if there is no such attribute. If nil, all are unknown.
	Resource func(logicalID, attribute string) value.Value
	// Outside answers lookups. If nil, all are unknown.
	Outside Outside
}

// LookupKind is a kind of thing that a template reads from outside itself.
type LookupKind string

// The kinds of lookup.
const (
	LookupZones     LookupKind = "zones"     // Name is a region
	LookupParameter LookupKind = "parameter" // Name is an SSM parameter that is not secure
	LookupSecure    LookupKind = "secure"    // Name is an SSM secure string
	LookupSecret    LookupKind = "secret"    // Name is a secret's id
	LookupExport    LookupKind = "export"    // Name is an export
	LookupOutput    LookupKind = "output"    // Name is an output of Stack
)

// Lookup is a question to the world outside a template.
type Lookup struct {
	Kind LookupKind `json:"kind"`
	Name string     `json:"name"`
	// Stack, Region and RoleARN are the arguments of Fn::GetStackOutput.
	Stack   string `json:"stack,omitempty"`
	Region  string `json:"region,omitempty"`
	RoleARN string `json:"roleArn,omitempty"`
	// Stage and Version select a version of a secret.
	Stage   string `json:"stage,omitempty"`
	Version string `json:"version,omitempty"`
}

// Outside answers a lookup, with [provider.ErrNotFound] if there is no such thing.
type Outside func(Lookup) (value.Value, error)

// Missing is a lookup that found nothing.
type Missing struct {
	Lookup
	At diag.Range
	// Resource is the logical id that needs it, unless an output does.
	Resource string
}

// Report is what an evaluation met on its way.
type Report struct {
	// Reads lists each Ref and Fn::GetAtt of a resource that was evaluated, even
	// one whose value was then dropped. These are a resource's dependencies.
	Reads []value.Origin
	// Missing lists the lookups that found nothing; their values are unknown.
	Missing []Missing
	// References are the dynamic references met, without their braces.
	References []string
	// Produced is about how many bytes the functions have made, their findings included.
	Produced int
	Findings diag.Findings
}

// Evaluate returns the value of an expression. It leaves dynamic references as text.
func (s *Scope) Evaluate(expression value.Value, env Env) (value.Value, Report) {
	e := s.begin(env)
	return e.evaluate(expression), e.Report
}

// evaluation is the state of one call into the package.
type evaluation struct {
	*Scope
	Report
	env Env
}

func (s *Scope) begin(env Env) *evaluation { return &evaluation{Scope: s, env: env} }

// fail records a finding, and returns the value that stands in for the failed expression.
func (e *evaluation) fail(finding diag.Finding) value.Value {
	e.Findings.Add(finding)
	e.Produced += finding.Size() // a finding may list a whole mapping
	return value.Unknown("the expression has an error")
}

func (e *evaluation) lookUp(lookup Lookup, at diag.Range) value.Value {
	if e.env.Outside == nil {
		return value.Unknown(lookup.Name + " is read later")
	}
	found, err := e.env.Outside(lookup)
	switch {
	case errors.Is(err, provider.ErrNotFound):
		e.Missing = append(e.Missing, Missing{Lookup: lookup, At: at})
		return value.Unknown(lookup.Name + " does not exist yet")
	case err != nil:
		return e.fail(diag.Errorf(CodeMissing, at, "%s", err))
	}
	return found
}

// Finding words a missing value for people, and as AWS does.
func (m Missing) Finding() diag.Finding {
	switch m.Kind {
	case LookupExport:
		return diag.Errorf(CodeMissing, m.At, "no stack in this account and region exports %s", m.Name).
			WithAWS("No export named %s found", m.Name).WithFix("deploy the stack that exports it first")
	case LookupOutput:
		return diag.Errorf(CodeMissing, m.At, "there is no stack %s with an output %s", m.Stack, m.Name).
			WithAWS("Output %s was not found in stack %s", m.Name, m.Stack).WithFix("deploy %s first", m.Stack)
	case LookupSecret:
		return diag.Errorf(CodeMissing, m.At, "the secret %s does not exist", m.Name).
			WithAWS("Secrets Manager can't find the specified secret. (Service: AWSSecretsManager; Status Code: 400; Error Code: ResourceNotFoundException)").
			WithFix("create it first; if this template makes it, name it with ${Secret} in a Fn::Sub so that it is made earlier")
	}
	service := "ssm"
	if m.Kind == LookupSecure {
		service = "ssm-secure"
	}
	return missingParameter(m.Name, m.At).WithAWS("Parameters: [%s:%s] cannot be found.", service, m.Name)
}

func missingParameter(name string, at diag.Range) diag.Finding {
	finding := diag.Errorf(CodeMissing, at, "the SSM parameter %s does not exist", name)
	if strings.HasPrefix(name, "/cdk-bootstrap/") {
		return finding.WithFix("bootstrap this account and region first: formwork run -- cdk bootstrap")
	}
	finding.Fix = &diag.Fix{
		Message: "CloudFormation has no fallback for a missing SSM parameter; store a value first",
		Snippet: "aws ssm put-parameter --type String --value VALUE --name " + diag.ShellQuote(name),
	}
	return finding
}
