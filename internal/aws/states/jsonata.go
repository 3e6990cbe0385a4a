package states

import (
	"strings"

	"formwork/internal/aws/jsonata"
)

// source is a member of $states that only some fields can read.
type source uint8

const (
	result source = iota + 1
	errorOutput
)

func (n node) isQuery() bool {
	return n.language == JSONata && strings.HasPrefix(n.Text(), "{%")
}

func (n node) query(visible source) Expression {
	text, closes := strings.CutSuffix(strings.TrimPrefix(n.Text(), "{%"), "%}")
	parsed, err := jsonata.Parse(text)
	switch {
	case !closes:
		n.report(BadJSONata, "an expression that starts with {%% ends with %%}, without even a space after that")
	case err != nil:
		n.report(BadJSONata, "%v", err)
	default:
		if reason := unseen(parsed, visible); reason != "" {
			n.report(BadJSONata, "%s", reason)
		}
	}
	return Expression{Form: Query, Text: text, Query: parsed}
}

// unseen says what an expression reads that its field cannot see, or returns "".
func unseen(parsed *jsonata.Expression, visible source) string {
	for _, read := range parsed.Reads() {
		switch {
		case read.Variable == "$eval" || read.Variable == "$$":
			return read.Variable + " is not available in Step Functions"
		case read.Variable != "$states":
		case read.Key == "result" && visible != result:
			return "only the Output and Assign of a Task, Map or Parallel state can read $states.result"
		case read.Key == "errorOutput" && visible != errorOutput:
			return "only a catcher can read $states.errorOutput"
		}
	}
	if name := parsed.Unanchored(); name != "" {
		return name + " refers to nothing here; the input is $states.input"
	}
	return ""
}
