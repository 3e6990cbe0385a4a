package events

import (
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// serveOthers serves the calls that read what deploys here but does nothing.
func serveOthers(a toolkit.API) {
	for _, kind := range []struct {
		name, title, member, stateMember, state string
		fields                                  toolkit.Fields
	}{
		{"ApiDestination", "An api-destination", "Name", "ApiDestinationState", "ACTIVE", toolkit.Rename("ApiDestinationArn", "Arn")},
		{"Archive", "Archive", "ArchiveName", "State", enabled, toolkit.Rename("ArchiveArn", "Arn").Rename("EventSourceArn", "SourceArn")},
		{"Connection", "Connection", "Name", "ConnectionState", "AUTHORIZED", toolkit.Rename("ConnectionArn", "Arn")},
	} {
		typeName := "AWS::Events::" + kind.name
		show := func(row cloud.Row) value.Value {
			// A connection's parameters hold its secrets.
			return kind.fields.ToAPI(row.Model.Without("AuthParameters")).With(kind.stateMember, value.String(kind.state)).Merge(timesOf(row))
		}
		a.Serve("Describe"+kind.name, []string{kind.member}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			name := in.Get(kind.member).Text()
			if row := tx.Get(typeName, name); row.Exists() {
				return show(row), nil
			}
			return value.Value{}, notFound("%s '%s' does not exist.", kind.title, name)
		})
		a.Serve("List"+kind.name+"s", []string{"NamePrefix", "Limit", "NextToken"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			return page(tx, toolkit.Query{Type: typeName, Prefix: in.Get("NamePrefix").Text()}, in, kind.name+"s", show)
		})
	}
}
