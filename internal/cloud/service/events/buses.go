package events

import (
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func serveBuses(a toolkit.API) {
	settings := toolkit.Same("Description", "KmsKeyIdentifier", "DeadLetterConfig", "LogConfig")
	a.Serve("CreateEventBus", settings.Members("Name", "Tags"), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		b := bus{tx.Scope, in.Get("Name").Text()}
		if row, err := b.find(tx); err == nil && !row.Assumed {
			return value.Value{}, cloud.Refuse("ResourceAlreadyExistsException", "Event bus %s already exists.", b.name)
		}
		row, err := tx.Create(busType, in)
		return row.Model.With("EventBusArn", value.String(b.arn())), err
	})
	a.Serve("UpdateEventBus", settings.Members("Name"), onBus("Name", func(tx *cloud.Tx, b bus, in value.Value) (value.Value, error) {
		row, err := b.find(tx)
		if err == nil {
			row, err = tx.Update(row, settings.Read(in, row.Model))
		}
		return row.Model, err
	}))
	a.Serve("DescribeEventBus", []string{"Name"}, onBus("Name", func(tx *cloud.Tx, b bus, _ value.Value) (value.Value, error) {
		row, err := b.find(tx)
		return showBus(tx, row), err
	}))
	a.Serve("DeleteEventBus", []string{"Name"}, onBus("Name", func(tx *cloud.Tx, b bus, _ value.Value) (value.Value, error) {
		if b.name == defaultBus {
			return value.Value{}, invalid("Cannot delete event bus default.")
		} else if !tx.Get(busType, b.name).Exists() {
			return value.Value{}, nil
		}
		b.dropStatements(tx)
		return value.Value{}, tx.Delete(busType, b.name)
	}))
	a.Serve("ListEventBuses", []string{"NamePrefix", "Limit", "NextToken"}, listBuses)
}

func listBuses(tx *cloud.Tx, in value.Value) (value.Value, error) {
	first, _ := bus{tx.Scope, defaultBus}.find(tx)
	rows := append(tx.Where(busType, func(row cloud.Row) bool { return row.ID != defaultBus }), first)
	rows = slices.DeleteFunc(rows, func(row cloud.Row) bool { return !strings.HasPrefix(row.ID, in.Get("NamePrefix").Text()) })
	rows, next, err := toolkit.Page(rows, func(row cloud.Row) string {
		if row.ID == defaultBus {
			return " " // before any name
		}
		return row.ID
	}, in.Get("NextToken").Text(), in.Get("Limit").IntOr(pageSize))
	shown := toolkit.Each(rows, func(row cloud.Row) value.Value { return showBus(tx, row) })
	return value.Map(value.Pair("EventBuses", shown), toolkit.Pair("NextToken", next)), err
}

func showBus(tx *cloud.Tx, row cloud.Row) value.Value {
	arn := bus{tx.Scope, row.ID}.arn()
	return row.Model.With("Arn", value.String(arn)).With("Policy", Policy(tx, arn)).Merge(timesOf(row))
}

func timesOf(row cloud.Row) value.Value {
	if row.Created.IsZero() {
		return value.Map()
	}
	return value.Map(value.Pair("CreationTime", wire.Time(row.Created)), value.Pair("LastModifiedTime", wire.Time(row.Modified)))
}

func serveTags(a toolkit.API) {
	tags := func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := findByARN(tx, in.Get("ResourceARN").Text())
		if err != nil {
			return value.Value{}, err
		}
		return toolkit.One("Tags", toolkit.ApplyTags(tx, row, in.Get("Tags"), in.Get("TagKeys").Texts())), nil
	}
	a.Serve("TagResource", []string{"ResourceARN", "Tags"}, tags)
	a.Serve("UntagResource", []string{"ResourceARN", "TagKeys"}, tags)
	a.Serve("ListTagsForResource", []string{"ResourceARN"}, tags)
}

func findByARN(tx *cloud.Tx, text string) (cloud.Row, error) {
	arn, _ := aws.ParseARN(text)
	switch kind, name, _ := strings.Cut(arn.Resource, "/"); {
	case arn.Scope != tx.Scope:
	case kind == "event-bus":
		return bus{tx.Scope, name}.find(tx)
	case kind == "rule":
		if busName, rule, isOnCustomBus := strings.Cut(name, "/"); isOnCustomBus {
			return bus{tx.Scope, busName}.findRule(tx, rule)
		}
		return bus{tx.Scope, defaultBus}.findRule(tx, name)
	}
	return cloud.Row{}, invalid("Parameter ResourceARN is not valid. Reason: It must be the ARN of a rule or an event bus in this account and region.")
}
