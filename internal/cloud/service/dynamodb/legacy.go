package dynamodb

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws/item"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// translation turns the parameters from before expressions into expressions.
type translation struct {
	names, values []value.Entry
	err           error
}

// modernize returns a request with expressions in the place of any legacy parameters.
func modernize(in value.Value) (value.Value, error) {
	var legacy, modern []string
	for _, entry := range in.Entries() {
		switch entry.Key {
		case "AttributesToGet", "AttributeUpdates", "Expected", "KeyConditions", "QueryFilter", "ScanFilter", "ConditionalOperator":
			if entry.Value.Len() > 0 || entry.Value.IsString() {
				legacy = append(legacy, entry.Key)
			}
		case "ConditionExpression", "FilterExpression", "KeyConditionExpression", "ProjectionExpression", "UpdateExpression":
			modern = append(modern, entry.Key)
		}
	}
	switch {
	case legacy == nil:
		return in, nil
	case modern != nil:
		return in, item.Invalidf("Can not use both expression and non-expression parameters in the same request: "+
			"Non-expression parameters: {%s} Expression parameters: {%s}", strings.Join(legacy, ", "), strings.Join(modern, ", "))
	}
	t, joiner := &translation{}, cmp.Or(in.Get("ConditionalOperator").Text(), "AND")
	out := value.Map(
		toolkit.Pair("KeyConditionExpression", t.conditions(in.Get("KeyConditions"), "AND")),
		toolkit.Pair("ConditionExpression", t.conditions(in.Get("Expected"), joiner)),
		toolkit.Pair("FilterExpression", t.conditions(in.Get("QueryFilter").Or(in.Get("ScanFilter")), joiner)),
		toolkit.Pair("ProjectionExpression", t.projection(in.Get("AttributesToGet"))),
		toolkit.Pair("UpdateExpression", t.update(in.Get("AttributeUpdates"))))
	return out.With("ExpressionAttributeNames", toolkit.NonEmpty(value.Map(t.names...))).
		With("ExpressionAttributeValues", toolkit.NonEmpty(value.Map(t.values...))), t.err
}

func (t *translation) refuse(format string, args ...any) {
	t.err = cmp.Or(t.err, item.BadParameter(format, args...))
}

func (t *translation) name(attribute string) string {
	key := "#" + strconv.Itoa(len(t.names))
	t.names = append(t.names, value.Pair(key, value.String(attribute)))
	return key
}

func (t *translation) constant(v value.Value) string {
	key := ":" + strconv.Itoa(len(t.values))
	t.values = append(t.values, value.Pair(key, v))
	return key
}

func (t *translation) projection(attributes value.Value) string {
	names := attributes.Texts()
	for i, attribute := range names {
		names[i] = t.name(attribute)
	}
	return strings.Join(names, ",")
}

func (t *translation) conditions(byAttribute value.Value, joiner string) string {
	var tests []string
	for _, entry := range byAttribute.Entries() {
		tests = append(tests, t.condition(entry.Key, entry.Value))
	}
	return strings.Join(tests, " "+joiner+" ")
}

func (t *translation) condition(attribute string, test value.Value) string {
	operator, operands := test.Get("ComparisonOperator").Text(), test.Get("AttributeValueList").Items()
	if test.Has("Value") {
		operands = slices.Concat(operands, []value.Value{test.Get("Value")})
	}
	if operator == "" && test.Get("Exists").Or(value.Bool(true)).IsTrue() {
		operator = "EQ"
	}
	form := map[string]string{
		"EQ": "%s = %s", "NE": "%s <> %s", "LT": "%s < %s", "LE": "%s <= %s", "GT": "%s > %s", "GE": "%s >= %s",
		"BETWEEN": "%s BETWEEN %s AND %s", "IN": "%s IN (%s" + strings.Repeat(",%s", max(len(operands)-1, 0)) + ")",
		"NULL": "attribute_not_exists(%s)", "NOT_NULL": "attribute_exists(%s)", "BEGINS_WITH": "begins_with(%s,%s)",
		"CONTAINS": "contains(%s,%s)", "NOT_CONTAINS": "NOT contains(%s,%s)",
	}[cmp.Or(operator, "NULL")]
	args := []any{t.name(attribute)}
	for _, operand := range operands {
		args = append(args, t.constant(operand))
	}
	if form == "" {
		t.refuse("Unsupported ComparisonOperator %.100s", operator)
	} else if strings.Count(form, "%s") != len(args) {
		t.refuse("Invalid number of argument(s) for the %s ComparisonOperator", cmp.Or(operator, "NULL"))
	}
	return fmt.Sprintf(form, args...)
}

func (t *translation) update(byAttribute value.Value) (expression string) {
	sections := map[string][]string{}
	for _, entry := range byAttribute.Entries() {
		t.err = cmp.Or(t.err, checkChoices(entry.Value))
		section, name, v := cmp.Or(entry.Value.Get("Action").Text(), "PUT"), t.name(entry.Key), entry.Value.Get("Value")
		var action string
		switch {
		case v.IsAbsent() && section != "DELETE":
			t.refuse("Only DELETE action is allowed when no attribute value is specified")
		case v.IsAbsent():
			section, action = "REMOVE", name
		case section == "PUT":
			section, action = "SET", name+"="+t.constant(v)
		case section == "ADD" && v.Has(string(item.List)):
			empty := t.constant(item.Value{Type: item.List}.Show())
			section, action = "SET", fmt.Sprintf("%[1]s=list_append(if_not_exists(%[1]s,%s),%s)", name, empty, t.constant(v))
		default:
			action = name + " " + t.constant(v)
		}
		sections[section] = append(sections[section], action)
	}
	for _, section := range []string{"SET", "REMOVE", "ADD", "DELETE"} {
		if actions := sections[section]; actions != nil {
			expression += section + " " + strings.Join(actions, ",") + " "
		}
	}
	return expression
}
