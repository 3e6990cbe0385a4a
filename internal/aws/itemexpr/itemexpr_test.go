package itemexpr_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"formwork/internal/aws/item"
	"formwork/internal/aws/itemexpr"
	"formwork/internal/value"
)

const (
	constants = `{":1": {"N": "1"}, ":2": {"N": "2"}, ":s": {"S": "ab"}, ":l": {"L": [{"S": "x"}]}, ":set": {"SS": ["p", "q"]}, ":type": {"S": "SS"}}`
	stored    = `{"n": {"N": "1"}, "s": {"S": "abc"}, "ss": {"SS": ["p"]}, "l": {"L": [{"N": "1"}, {"N": "2"}, {"M": {"k": {"S": "ab"}}}]}, "a.b": {"N": "2"}}`
)

func parsed(text string) value.Value {
	v, err := value.ParseJSON(text)
	if err != nil {
		panic(err)
	}
	return v
}

// request has one expression, and those of some placeholders that it uses.
func request(member, expression string, values value.Value) *itemexpr.Request {
	in := value.Map(value.Pair(member, value.String(expression)))
	if strings.Contains(expression, "#dot") {
		in = in.With("ExpressionAttributeNames", parsed(`{"#dot": "a.b"}`))
	}
	words := strings.FieldsFunc(expression, func(r rune) bool { return strings.ContainsRune(" ,()=<>+-", r) })
	for _, word := range words {
		if values.Has(word) {
			in = in.With("ExpressionAttributeValues", in.Get("ExpressionAttributeValues").Or(value.Map()).With(word, values.Get(word)))
		}
	}
	return itemexpr.NewRequest(in)
}

// run evaluates an expression of any kind on the stored item.
func run(kind, expression string) (result string, err error) {
	it, _ := item.Parse(parsed(stored))
	r := request(kind+"Expression", expression, parsed(constants))
	condition, update, projection, keys := r.Condition("ConditionExpression"), r.Update(), r.Projection(), r.KeyCondition()
	if err := r.Finish(); err != nil {
		return "", err
	}
	switch kind {
	case "Condition":
		return fmt.Sprint(condition.Holds(it)), nil
	case "Projection":
		it = projection.Apply(it)
	case "KeyCondition":
		return fmt.Sprint(keys["n"].Operator, len(keys)), nil
	default:
		it, err = update.Apply(it)
	}
	return strings.ReplaceAll(it.Show().JSON(), `"`, ""), err
}

var examples = [][3]string{
	{"Condition", "n = :1 or n = :2 and s = :s", "true"},
	{"Condition", "NOT n = :1 AND s = :s", "false"},
	{"Condition", "absent <> :1 AND NOT absent < :1 AND NOT s < :1 AND NOT absent = gone", "true"},
	{"Condition", "size(l) > :2 AND (size(ss)) = :1 AND contains(ss, s) OR contains(l, :2)", "true"},
	{"Condition", "l[2].k = :s AND #dot = :2 AND begins_with(s, l[2].k) AND attribute_type(ss, :type)", "true"},
	{"Condition", "n IN (:2, l[0]) AND attribute_not_exists(l[3]) AND attribute_not_exists(ss[0])", "true"},
	{"Condition", " ", "Invalid ConditionExpression: The expression can not be empty;"},
	{"Condition", "n = ", `Syntax error; token: "<EOF>", near: "= "`},
	{"Condition", "first-n = :1", `Syntax error; token: "-", near: "first-n"`},
	{"Condition", "n = 1", `Syntax error; token: "1", near: "= 1"`},
	{"Condition", "Status = :1", "Attribute name is a reserved keyword; reserved keyword: Status"},
	{"Condition", "#x = :1", "An expression attribute name used in the document path is not defined; attribute name: #x"},
	{"Condition", "n = :x", "An expression attribute value used in expression is not defined; attribute value: :x"},
	{"Condition", "((n = :1))", "redundant parentheses"},
	{"Condition", "n = n", "The first operand must be distinct"},
	{"Condition", "size(n)", "not allowed to be used this way in an expression; function: size"},
	{"Condition", "attribute_exists(n) = :1", "not allowed to be used this way in an expression; function: attribute_exists"},
	{"Condition", "BEGINS_WITH(s, :s)", "Invalid function name; function: BEGINS_WITH"},
	{"Condition", "begins_with(s)", "number of operands: 1"},
	{"Condition", "begins_with(s, :1)", "operator or function: begins_with, operand type: N"},
	{"Condition", "attribute_exists(:1)", "requires a document path"},
	{"Condition", "attribute_type(n, :s)", "Invalid attribute type name found; type: ab"},
	{"Condition", "n BETWEEN :2 AND :1", "lower bound operand: AttributeValue: {N:2}, upper bound operand: AttributeValue: {N:1}"},
	{"Condition", "n IN (:1" + strings.Repeat(",:1", 100) + ")", "too many operands; number of operands: 101"},
	{"Condition", strings.Repeat("n=:1 OR ", 200) + "n=:1", "too many operators"},
	{"Condition", strings.Repeat("(", 4097), "Expression size has exceeded the maximum allowed size"},
	{"Condition", strings.Repeat("n.", 32) + "n = :1", "too many nesting levels"},
	{"Update", "set n = s, s = n", "n:{S:abc},s:{N:1}"},
	{"Update", "SET c = if_not_exists(c, :2) - :1", "c:{N:1}"},
	{"Update", "SET l = list_append(:l, if_not_exists(gone, :l))", "l:{L:[{S:x},{S:x}]}"},
	{"Update", "REMOVE l[0], l[2], l[7] SET l[9] = :s, l[8] = :1", "l:{L:[{N:2},{N:1},{S:ab}]}"},
	{"Update", "ADD n :2, ss :set, z :1", "n:{N:3},s:{S:abc},ss:{SS:[p,q]},z:{N:1}}"},
	{"Update", "DELETE ss :set, gone :set", "s:{S:abc}}"},
	{"Update", "SET n = gone + :1", "refers to an attribute that does not exist"},
	{"Update", "SET n = s + :1", "incorrect data type"},
	{"Update", "SET gone.k = :1", "invalid for update"},
	{"Update", "SET n = :1 + :1 + :1", "Syntax error"},
	{"Update", "SET n = :1 SET s = :s", `The "SET" section can only be used once`},
	{"Update", "SET l[0] = :1 REMOVE l", "overlap with each other; must remove or rewrite one of these paths; path one: [l, [0]], path two: [l]"},
	{"Update", "SET l[0] = :1, l.k = :1", "conflict with each other"},
	{"Update", "SET n = size(l)", "not allowed in an update expression; function: size"},
	{"Update", "ADD s :s", "operator: ADD, operand type: STRING"},
	{"Update", "n = :1", `Syntax error; token: "n", near: "n ="`},
	{"Projection", "l[2].k, l[0], gone, s.k, #dot", "{a.b:{N:2},l:{L:[{N:1},{M:{k:{S:ab}}}]}}"},
	{"Projection", "gone", "{}"},
	{"Projection", "n, n", "overlap"},
	{"KeyCondition", "(s = :s) AND (:1 < n)", ">2"},
	{"KeyCondition", "s = :s OR n = :1", "Invalid operator used in KeyConditionExpression: OR"},
	{"KeyCondition", "n > :1 AND n < :2", "only contain one condition per key"},
	{"KeyCondition", "l[0] = :1", "nested attributes"},
}

func TestExamples(t *testing.T) {
	for _, example := range examples {
		got, err := run(example[0], example[1])
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, example[2]) {
			t.Errorf("%.80s gives %s, want %s", example[1], got, example[2])
		}
	}
}

func FuzzExpressions(f *testing.F) {
	for _, example := range examples {
		f.Add(example[1])
	}
	f.Fuzz(func(t *testing.T, expression string) {
		for _, kind := range []string{"Condition", "Update", "Projection", "KeyCondition"} {
			if _, err := run(kind, expression); err != nil && !errors.As(err, new(item.Invalid)) {
				t.Errorf("as a %s it fails with a %T", kind, err)
			}
		}
	})
}
