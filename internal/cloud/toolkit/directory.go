package toolkit

import (
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// Directory is a kind of row that leads from a name to a resource in any account and region, as DNS does on AWS.
type Directory string

// Enter has a name lead to a row of the transaction's scope.
func (d Directory) Enter(tx *cloud.Tx, name string, row cloud.Row) {
	tx.In(aws.Scope{}).Put(cloud.Row{Type: string(d), ID: name, Model: value.Map(
		Pair("Account", tx.Scope.Account), Pair("Region", tx.Scope.Region), Pair("Type", row.Type), Pair("Id", row.ID))})
}

// Drop takes a name out.
func (d Directory) Drop(tx *cloud.Tx, name string) { tx.In(aws.Scope{}).Remove(string(d), name) }

// Find returns the row of a name or the zero Row, the transaction as seen from its scope, and when it was last entered.
func (d Directory) Find(tx *cloud.Tx, name string) (there *cloud.Tx, row cloud.Row, entered time.Time) {
	entry := tx.In(aws.Scope{}).Get(string(d), name)
	if !entry.Exists() {
		return tx, cloud.Row{}, time.Time{}
	}
	there = tx.In(aws.Scope{Account: entry.Text("Account"), Region: entry.Text("Region")})
	return there, there.Get(entry.Text("Type"), entry.Text("Id")), entry.Modified
}
