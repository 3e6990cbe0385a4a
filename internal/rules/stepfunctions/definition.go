package stepfunctions

import (
	"slices"
	"strings"
	"sync/atomic"

	"formwork/internal/aws/jsontext"
	"formwork/internal/aws/states"
	"formwork/internal/rule"
)

const (
	specification = "https://states-language.net/"
	jsonataGuide  = "https://docs.aws.amazon.com/step-functions/latest/dg/transforming-data.md"
	patternsGuide = "https://docs.aws.amazon.com/en_us/step-functions/latest/dg/connect-supported-services.html"
	lintIssue     = "https://github.com/aws-cloudformation/cfn-lint/issues/"
)

func definitionRules() []rule.Rule {
	diagnostics := rule.Model("stepfunctions", "ValidateStateMachineDefinitionDiagnostic")
	return rule.For(machineType, "InvalidDefinition", []rule.Rule{{
		ID: "stepfunctions/definition-json", Check: has(states.NotJSON), Evidence: diagnostics,
		Summary: "a definition must be JSON",
		Fix:     "mend the JSON, or write the definition as a map under Definition",
	}, {
		ID: "stepfunctions/field-missing", Check: has(states.MissingField),
		Summary:  "each part of a definition needs the fields of its kind, such as a state's Type and its Next or End",
		Fix:      "add the field",
		Evidence: rule.Described("https://github.com/CloudSnorkel/cdk-github-runners/issues/434"),
	}, {
		ID: "stepfunctions/field-unknown", Check: has(states.UnknownField),
		Summary:  "a state may have only the fields of its type",
		Fix:      "remove the field, or move it to a state that takes it",
		Evidence: rule.Described("https://github.com/sam-goodwin/functionless/issues/308"),
	}, {
		ID: "stepfunctions/field-type", Check: has(states.WrongType), Evidence: rule.Lint("E3601"),
		Summary: "each field of a definition takes one kind of value, and a text does not pass for a number",
		Fix:     "change the value; to fill in a number, use Fn::Sub in a DefinitionString, without quotes around it",
	}, {
		ID: "stepfunctions/field-value", Check: has(states.WrongValue), Evidence: rule.Lint("E3601"),
		Summary: "some fields of a definition take only a few values or a range, and some lists cannot be empty",
		Fix:     "change the value",
	}, {
		ID: "stepfunctions/fields-exclusive", Check: has(states.ExclusiveFields), Evidence: rule.Lint("E3601"),
		Summary: "some fields of a state exclude each other, as Next and End do",
		Fix:     "keep one of them",
	}, {
		ID: "stepfunctions/query-language", Check: has(states.WrongLanguage), Evidence: rule.Described(jsonataGuide),
		Summary: "a state may have only the fields of its query language",
		Fix:     "use Arguments, Output and Condition with JSONata, and Parameters, Variable and the fields that end in Path with JSONPath",
	}, {
		ID: "stepfunctions/name-in-definition", Check: has(states.BadName), Evidence: diagnostics,
		Summary: "the names of states, labels and variables have limits",
		Fix:     "change the name",
	}, {
		ID: "stepfunctions/duplicate-state", Check: has(states.DuplicateName), Evidence: rule.Described(lintIssue + "3616"),
		Summary: "each state needs a name of its own in the whole machine, also across branches",
		Fix:     "rename one of them",
	}, {
		ID: "stepfunctions/missing-target", Check: has(states.MissingTarget), Evidence: rule.Described(lintIssue + "4074"),
		Summary: "StartAt, Next and Default must name a state of the same machine, branch or Map",
		Fix:     "correct the name; to leave a branch or a Map, end it",
	}, {
		ID: "stepfunctions/unreachable-state", Check: has(states.Unreachable), Evidence: rule.Described(lintIssue + "4073"),
		Summary: "each state must be reachable from StartAt",
		Fix:     "lead to the state, or remove it",
	}, {
		ID: "stepfunctions/no-end", Check: has(states.NoEnd), Evidence: diagnostics,
		Summary: "a machine, a branch and a Map each need a state that ends them",
		Fix:     "add a Succeed state, or give a state End: true",
	}, {
		ID: "stepfunctions/path", Check: has(states.BadPath), Evidence: rule.Described(lintIssue + "4078"),
		Summary: "a field such as InputPath, ResultPath or Variable takes a JSONPath",
		Fix:     "write a path such as $.order.id",
	}, {
		ID: "stepfunctions/dynamic-field", Check: has(states.BadTemplate), Evidence: rule.Described(lintIssue + "4085"),
		Summary: "a field whose name ends in .$ takes one path or one call of an intrinsic function",
		Fix:     "remove the .$ from a fixed value, or build the text with States.Format",
	}, {
		ID: "stepfunctions/jsonata", Check: has(states.BadJSONata), Evidence: rule.Described(jsonataGuide),
		Summary: "what stands between {% and %} must be JSONata, and may read only what its field can see",
		Fix:     "mend the expression",
	}, {
		ID: "stepfunctions/choice-rule", Check: has(states.BadChoice), Evidence: rule.Described(specification),
		Summary: "a choice rule is one comparison of a Variable, or one of And, Or and Not",
		Fix:     "give each comparison its own rule, and join them with And or Or",
	}, {
		ID: "stepfunctions/error-names", Check: has(states.BadErrors), Evidence: rule.CDK("aws-stepfunctions/lib/states/state"),
		Summary: "States.ALL must stand alone in the last retrier or catcher, and only built-in errors start with States",
		Fix:     "correct the name, or give States.ALL an item of its own at the end",
	}, {
		ID: "stepfunctions/task-resource", Check: has(states.BadResource),
		Summary:  "a Task's Resource is the ARN of a function, of an activity or of an integration that exists",
		Fix:      "use !GetAtt FUNCTION.Arn, or correct the integration's name",
		Evidence: rule.Described("https://github.com/aws/aws-sam-cli-app-templates/issues/185"),
	}, {
		ID: "stepfunctions/integration-pattern", Check: has(states.BadPattern), Evidence: rule.Described(patternsGuide),
		Summary: "only some integrations can be called with .sync or .waitForTaskToken",
		Fix:     "remove the suffix, and poll for the result if need be",
	}, {
		ID: "stepfunctions/argument-unknown", Check: has(states.UnknownArgument),
		Summary:  "an integration takes only the members of its API call, each with a capital first letter",
		Fix:      "correct the name; a function's own input goes under Payload",
		Evidence: rule.Described("https://github.com/aws/aws-cdk/issues/10014"),
	}, {
		ID: "stepfunctions/argument-missing", Check: has(states.MissingArgument), Evidence: rule.Model("lambda", "Invoke.FunctionName"),
		Summary: "an integration needs the members that its API call requires",
		Fix:     "add it under Parameters, or in JSONata under Arguments",
	}, {
		ID: "stepfunctions/not-in-express", Check: has(states.NotInExpress), Evidence: rule.Described(patternsGuide),
		Summary: "an express workflow cannot use .sync, .waitForTaskToken, activities or a distributed Map",
		Fix:     "make the workflow STANDARD, or do without",
	}, {
		ID: "stepfunctions/distributed-map", Check: has(states.BadMap), Evidence: rule.CDK("aws-stepfunctions/lib/states/map-base"),
		Summary: "a distributed Map needs an ExecutionType, and no other Map can read, batch or write its items",
		Fix:     "give the ItemProcessor a ProcessorConfig with Mode: DISTRIBUTED and an ExecutionType",
	}})
}

// has returns the check for one kind of problem.
func has(kind states.Kind) rule.Check {
	return func(c *rule.Context) {
		definition := c.Get("DefinitionString").Or(c.Get("Definition"))
		if !definition.IsSet() {
			return
		}
		given := definition.Value()
		text := given.Text()
		if given.IsMap() {
			text = given.JSON()
		}
		pairs := states.Placeholders(c.Get("DefinitionSubstitutions").Value())
		for _, problem := range problems(request{text, c.Get("StateMachineType").Is("EXPRESS")}, pairs) {
			if problem.Kind != kind {
				continue
			}
			at, place := definition, "in the definition"
			if given.IsMap() {
				at = definition.At(problem.Path)
			}
			if len(problem.Path) > 0 {
				place = "at " + problem.Path.String()
			}
			c.Fail(at).Explain("%s, %s", place, problem.Text)
		}
	}
}

type request struct {
	text      string
	isExpress bool
}

type verdict struct {
	request
	// pairs are each placeholder and its value.
	pairs    []string
	problems []states.Problem
}

// latest spares each of the rules a parse of the same definition.
var latest atomic.Pointer[verdict]

func problems(r request, pairs []string) []states.Problem {
	if v := latest.Load(); v != nil && v.request == r && slices.Equal(v.pairs, pairs) {
		return v.problems
	}
	_, found := states.Parse(strings.NewReplacer(pairs...).Replace(r.text), r.isExpress)
	if len(found) > 0 && len(pairs) > 0 {
		written, _ := jsontext.Parse(r.text) // if only the substitutions make it JSON, nothing is excused
		found = slices.DeleteFunc(found, func(p states.Problem) bool { return isExcused(p.Kind, written.Follow(p.Path).Text()) })
	}
	latest.Store(&verdict{r, pairs, found})
	return found
}

// isExcused reports whether a problem with a text rests on what is not known of substitutions:
// whether a placeholder in quotes can become a number, and what the form ${a,b} gives.
func isExcused(kind states.Kind, written string) bool {
	_, placeholder, isSubstituted := strings.Cut(written, "${")
	name, _, _ := strings.Cut(placeholder, "}")
	return isSubstituted && (kind == states.WrongType || strings.Contains(name, ","))
}
