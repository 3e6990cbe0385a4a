package lambda

import (
	"cmp"

	"formwork/internal/cloud"
	rules "formwork/internal/rules/lambda"
	"formwork/internal/value"
)

// EventSettings returns the properties of the AWS::Lambda::EventInvokeConfig of a function, a version or an alias, if it has one.
func EventSettings(tx *cloud.Tx, arn string) value.Value {
	a := parseAddress(tx, arn)
	for _, row := range belongingTo(tx, "AWS::Lambda::EventInvokeConfig", a) {
		if cmp.Or(row.Text("Qualifier"), rules.Latest) == cmp.Or(a.Qualifier, rules.Latest) {
			return row.Model
		}
	}
	return value.Value{}
}
