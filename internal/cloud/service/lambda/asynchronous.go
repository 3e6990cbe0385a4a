package lambda

import (
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// EventSettings returns the properties of the AWS::Lambda::EventInvokeConfig of a function, a version or an alias, if it has one.
func EventSettings(tx *cloud.Tx, arn string) value.Value {
	row, _ := findEventSettings(tx, value.Map(value.Pair("FunctionName", value.String(arn))))
	return row.Model
}
