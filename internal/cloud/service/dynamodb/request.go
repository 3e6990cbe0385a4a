package dynamodb

import (
	"slices"
	"strings"

	"formwork/internal/aws/item"
	"formwork/internal/aws/itemexpr"
	"formwork/internal/value"
)

// The API's model has neither enumerations nor patterns, so they are checked here.

func brokenConstraint(member, text, rule string) error {
	return item.Invalidf("1 validation error detected: Value '%.300s' at '%s' failed to satisfy constraint: Member must %s",
		text, strings.ToLower(member[:1])+member[1:], rule)
}

func checkTableName(name string) error {
	const shortest, longest = 3, 255
	isForeign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_.-", r)
	}
	switch {
	case strings.HasPrefix(name, "arn:"):
	case strings.ContainsFunc(name, isForeign):
		return brokenConstraint("TableName", name, "satisfy regular expression pattern: [a-zA-Z0-9_.-]+")
	case len(name) < shortest:
		return brokenConstraint("TableName", name, "have length greater than or equal to 3")
	case len(name) > longest:
		return brokenConstraint("TableName", name, "have length less than or equal to 255")
	}
	return nil
}

func choicesOf(member string) []string {
	switch member {
	case "ReturnValues":
		return []string{"ALL_NEW", "UPDATED_OLD", "ALL_OLD", "NONE", "UPDATED_NEW"}
	case "ReturnValuesOnConditionCheckFailure":
		return []string{"ALL_OLD", "NONE"}
	case "ReturnConsumedCapacity":
		return []string{"INDEXES", "TOTAL", "NONE"}
	case "ReturnItemCollectionMetrics":
		return []string{"SIZE", "NONE"}
	case "Select":
		return []string{"SPECIFIC_ATTRIBUTES", "COUNT", "ALL_ATTRIBUTES", "ALL_PROJECTED_ATTRIBUTES"}
	case "ConditionalOperator":
		return []string{"OR", "AND"}
	case "Action":
		return []string{"ADD", "PUT", "DELETE"}
	case "ShardIteratorType":
		return []string{"AFTER_SEQUENCE_NUMBER", "LATEST", "AT_SEQUENCE_NUMBER", "TRIM_HORIZON"}
	}
	return nil
}

func checkChoices(in value.Value) error {
	for _, entry := range in.Entries() {
		if choices := choicesOf(entry.Key); choices != nil && !slices.Contains(choices, entry.Value.Text()) {
			return brokenConstraint(entry.Key, entry.Value.Text(), "satisfy enum value set: ["+strings.Join(choices, ", ")+"]")
		}
	}
	return nil
}

// expressions are all those of a request, or of one of its parts. Each that it lacks is nil.
type expressions struct {
	keys       map[string]itemexpr.KeyTest
	condition  *itemexpr.Condition
	filter     *itemexpr.Condition
	update     *itemexpr.Update
	projection *itemexpr.Projection
	// attributes are the top-level attributes that they name.
	attributes []string
}

func parseExpressions(in value.Value) (e expressions, err error) {
	if err = checkChoices(in); err == nil {
		in, err = modernize(in)
	}
	if err != nil {
		return e, err
	}
	r := itemexpr.NewRequest(in)
	e = expressions{
		keys: r.KeyCondition(), update: r.Update(), condition: r.Condition("ConditionExpression"),
		filter: r.Condition("FilterExpression"), projection: r.Projection(),
	}
	e.attributes = r.Attributes()
	return e, r.Finish()
}
