// Package scheduler is the local cloud's EventBridge Scheduler: schedules, which fire under a server, and their groups.
//
// A schedule's id is its name alone, as in its schema, so two groups cannot have schedules of the same name.
package scheduler

import (
	"cmp"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/events"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	scheduleType = "AWS::Scheduler::Schedule"
	groupType    = "AWS::Scheduler::ScheduleGroup"
	defaultGroup = "default"
	pageSize     = 100
)

// API gives a cloud the Scheduler, and returns the served operations.
func API(c *cloud.Cloud) *wire.Service {
	c.Register(scheduleType, cloud.Hooks{Create: changeSchedule, Update: changeSchedule, Delete: changeSchedule})
	c.Register(groupType, cloud.Hooks{Delete: emptyGroup})
	c.Employ(firingJob, cloud.Worker{Do: firing{c}.do, NeedsServer: true})

	a := toolkit.API{Cloud: c, Service: toolkit.NewService("scheduler")}
	a.Service.Needs = needs
	members := []string{
		"Name", "GroupName", "Description", "ScheduleExpression", "ScheduleExpressionTimezone", "StartDate", "EndDate",
		"State", "FlexibleTimeWindow", "Target", "KmsKeyArn", "ActionAfterCompletion",
	}
	a.Serve("CreateSchedule", members, createSchedule)
	a.Serve("UpdateSchedule", members, onSchedule(func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		row, err := tx.Update(row, propertiesOf(in))
		return keepAction(tx, row, in, err)
	}))
	a.Serve("GetSchedule", members[:2], onSchedule(func(_ *cloud.Tx, row cloud.Row, _ value.Value) (value.Value, error) { return showSchedule(row), nil }))
	a.Serve("DeleteSchedule", members[:2], onSchedule(func(tx *cloud.Tx, row cloud.Row, _ value.Value) (value.Value, error) {
		return value.Value{}, tx.Delete(scheduleType, row.ID)
	}))
	a.Serve("ListSchedules", []string{"GroupName", "NamePrefix", "State", "MaxResults", "NextToken"}, listSchedules)
	serveGroups(a)
	return a.Service
}

func groupOf(properties value.Value) string {
	return cmp.Or(properties.Get("GroupName").Text(), defaultGroup)
}

func notFound(kind, name string) error {
	return cloud.Refuse("ResourceNotFoundException", "%s %s does not exist.", kind, name)
}

func fields() toolkit.Fields {
	return toolkit.Nest("Target", "Target", toolkit.Nest("EcsParameters", "EcsParameters", events.ContainerFields("PlacementStrategy", "AwsvpcConfiguration")))
}

func propertiesOf(in value.Value) value.Value {
	return fields().ToSchema(in.Without("ClientToken", "ActionAfterCompletion"))
}

func onSchedule(serve func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error)) toolkit.Handler {
	return func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row := tx.Get(scheduleType, in.Get("Name").Text())
		if !row.Exists() || groupOf(row.Model) != groupOf(in) {
			return value.Value{}, notFound("Schedule", in.Get("Name").Text())
		}
		return serve(tx, row, in)
	}
}

func createSchedule(tx *cloud.Tx, in value.Value) (value.Value, error) {
	if _, err := findGroup(tx, groupOf(in)); err != nil {
		return value.Value{}, err
	}
	row, err := toolkit.CreateOnce(tx, scheduleType, in.Get("ClientToken").Text(), func() (cloud.Row, error) {
		switch other := tx.Get(scheduleType, in.Get("Name").Text()); {
		case !other.Exists():
			return tx.Create(scheduleType, propertiesOf(in))
		case groupOf(other.Model) != groupOf(in):
			return other, wire.Unsupported("schedules of the same name in two groups")
		default:
			return other, cloud.Refuse("ConflictException", "Schedule %s already exists.", other.ID)
		}
	})
	return keepAction(tx, row, in, err)
}

// keepAction ends a call that has written a schedule. The schema has no place for ActionAfterCompletion.
func keepAction(tx *cloud.Tx, row cloud.Row, in value.Value, err error) (value.Value, error) {
	if err == nil {
		tx.Put(row.WithNotes(func(n *cloud.Notes) { n.AfterCompletion = in.Get("ActionAfterCompletion").Text() }))
	}
	return value.Map(toolkit.Pair("ScheduleArn", row.Text("Arn"))), err
}

func showSchedule(row cloud.Row) value.Value {
	retries := value.Map(value.Pair("MaximumEventAgeInSeconds", value.Int(86400)), value.Pair("MaximumRetryAttempts", value.Int(185)))
	return value.Map(
		toolkit.Pair("GroupName", defaultGroup), toolkit.Pair("State", "ENABLED"), toolkit.Pair("ScheduleExpressionTimezone", "UTC"),
		toolkit.Pair("ActionAfterCompletion", cmp.Or(row.Notes().AfterCompletion, "NONE")),
	).Merge(fields().ToAPI(row.Model)).Merge(datesOf(row)).WithPath([]string{"Target", "RetryPolicy"}, retries.Merge(row.Model.Get("Target", "RetryPolicy")))
}

func datesOf(row cloud.Row) value.Value {
	if row.Created.IsZero() {
		return value.Map()
	}
	return value.Map(value.Pair("CreationDate", wire.Time(row.Created)), value.Pair("LastModificationDate", wire.Time(row.Modified)))
}

func listSchedules(tx *cloud.Tx, in value.Value) (value.Value, error) {
	rows, next, err := toolkit.Query{Type: scheduleType, Prefix: in.Get("NamePrefix").Text(), Keep: func(row cloud.Row) bool {
		return (!in.Has("GroupName") || groupOf(row.Model) == groupOf(in)) && (!in.Has("State") || cmp.Or(row.Text("State"), "ENABLED") == in.Get("State").Text())
	}}.Page(tx, in.Get("NextToken").Text(), in.Get("MaxResults").IntOr(pageSize))
	return value.Map(value.Pair("Schedules", toolkit.Each(rows, showSchedule)), toolkit.Pair("NextToken", next)), err
}

func needs(call *wire.Call, in value.Value) []wire.Need {
	need := wire.Need{Action: "scheduler:" + call.Operation, Resource: in.Get("ResourceArn").Text()}
	if strings.HasSuffix(call.Operation, "Schedule") {
		need.Resource = call.Scope.ARN("scheduler", "schedule/"+groupOf(in)+"/"+in.Get("Name").Text())
	} else if strings.HasSuffix(call.Operation, "Group") {
		need.Resource = groupARN(call.Scope, in.Get("Name").Text())
	}
	if role := in.Get("Target", "RoleArn").Text(); role != "" {
		return []wire.Need{need, {Action: "iam:PassRole", Resource: role, Context: map[string][]string{"iam:PassedToService": {principal}}}}
	}
	return []wire.Need{need}
}

func groupARN(scope aws.Scope, name string) string {
	return scope.ARN("scheduler", "schedule-group/"+name)
}
