// Package states parses the Amazon States Language, in which Step Functions' state machines are defined,
// and works out what a state does with its data: see [Visit]. It does no I/O.
package states

import (
	"formwork/internal/aws/jsonata"
	"formwork/internal/aws/jsonpath"
	"formwork/internal/value"
)

// Machine is a whole definition.
type Machine struct {
	Graph
	TimeoutSeconds Expression
	// Named has every state, also those of branches and processors.
	Named map[string]*State
}

// Graph is the states that can lead to each other: those of a machine, of a branch or of a Map's processor.
type Graph struct {
	StartAt string
	States  []*State
}

// Language is a state's query language.
type Language string

// The languages.
const (
	JSONPath Language = "JSONPath"
	JSONata  Language = "JSONata"
)

// Type is a type of state.
type Type string

// The types.
const (
	Pass     Type = "Pass"
	Task     Type = "Task"
	Choice   Type = "Choice"
	Wait     Type = "Wait"
	Succeed  Type = "Succeed"
	Fail     Type = "Fail"
	Parallel Type = "Parallel"
	Map      Type = "Map"
)

// State is one state. It has only the fields of its type and language. One such as
// Seconds also holds what the definition gives as SecondsPath.
type State struct {
	Name     string
	Type     Type
	Language Language
	// Next is empty in a state that ends its graph. In a Choice it is the Default.
	Next string

	InputPath, ResultPath, OutputPath Expression
	// Arguments are called Parameters in JSONPath, and ItemSelector in a Map.
	Arguments, ResultSelector, Output, Assign Expression
	Retry                                     []Retrier
	Catch                                     []Catcher

	Result                                        value.Value
	Resource                                      Resource
	Credentials, TimeoutSeconds, HeartbeatSeconds Expression
	Choices                                       []Rule
	Seconds, Timestamp                            Expression
	Error, Cause                                  Expression
	Branches                                      []Graph
	Processor                                     *Processor
}

// Processor is what a Map state does with its items.
type Processor struct {
	Graph
	Items, MaxConcurrency Expression
	IsDistributed         bool

	// The rest is for a distributed Map.
	IsExpress                                         bool
	Label                                             string
	ItemReader, ItemBatcher, ResultWriter             Expression
	ToleratedFailureCount, ToleratedFailurePercentage Expression
}

// Retrier says how a state is tried again after some errors.
type Retrier struct {
	ErrorEquals                                                []string
	IntervalSeconds, MaxAttempts, BackoffRate, MaxDelaySeconds Expression
	HasJitter                                                  bool
}

// Catcher says where a state goes after some errors.
type Catcher struct {
	ErrorEquals                []string
	Next                       string
	ResultPath, Output, Assign Expression
}

// Rule is one of a Choice's rules, or a part of one.
type Rule struct {
	// Operator is And, Or, Not, Condition, or a comparison such as StringEquals, without a Path at its end.
	Operator string
	Rules    []Rule
	// Operand is what Variable is compared with, or else the Condition.
	Variable, Operand Expression
	Next              string
	Output, Assign    Expression
}

// Expression gives a value when its state runs.
type Expression struct {
	Form  Form
	Value value.Value   // of a Literal
	Path  jsonpath.Path // of a Selection
	// Text is the name of the function in a Call, or the source of a Query.
	Text  string
	Query *jsonata.Expression
	// Parts are the arguments of a Call, the items of an Array, or the values for an Object's Keys.
	Parts []Expression
	Keys  []string
}

// Form is a form of expression.
type Form uint8

// The forms.
const (
	Omitted Form = iota
	Literal
	Selection
	Call
	Query // in JSONata
	Object
	Array
)

// Problem is something for which Step Functions refuses a definition.
type Problem struct {
	Kind Kind
	// Path leads to the place in the definition.
	Path value.Path
	Text string
	// field is the one that is missing, if one is. quote is what Step Functions is known to say, if anything, of the place quoteAt.
	field, quote string
	quoteAt      value.Path
}

// Kind is a kind of problem.
type Kind uint8

// The kinds.
const (
	NotJSON Kind = iota
	MissingField
	UnknownField
	WrongType
	WrongValue
	ExclusiveFields
	WrongLanguage
	BadName
	DuplicateName
	MissingTarget
	Unreachable
	NoEnd
	BadPath
	BadTemplate
	BadJSONata
	BadChoice
	BadErrors
	BadResource
	BadPattern
	UnknownArgument
	MissingArgument
	NotInExpress
	BadMap
)
