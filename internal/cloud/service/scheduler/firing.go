package scheduler

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // the machine may have no zones

	"formwork/internal/aws"
	"formwork/internal/aws/schedule"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/events"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	firingJob = "schedule"
	principal = "scheduler.amazonaws.com"
)

func changeSchedule(tx *cloud.Tx, c *cloud.Change) error {
	if c.IsDelete() {
		tx.Unschedule(firingJob, c.ID)
	} else if c.Changed("ScheduleExpression", "ScheduleExpressionTimezone", "StartDate", "EndDate", "State") {
		plan(tx, c.Row, time.Time{})
	}
	return nil
}

func expressionOf(row cloud.Row) (schedule.Schedule, error) {
	return schedule.Parse(row.Text("ScheduleExpression"), schedule.Dialect{Rate: true, At: true})
}

// plan schedules the firing after the last, which is the zero time for a schedule that is new or changed. It reports whether there is one.
func plan(tx *cloud.Tx, row cloud.Row, last time.Time) bool {
	tx.Unschedule(firingJob, row.ID)
	when, err := expressionOf(row)
	if err != nil || row.Text("State") == "DISABLED" {
		return false
	}
	zone, err := time.LoadLocation(row.Text("ScheduleExpressionTimezone"))
	if err != nil {
		tx.Report(row.Text("Arn"), "it never fires, since the time zone %s is not known", row.Text("ScheduleExpressionTimezone"))
		return false
	}
	next := nextTime(row, when, zone, tx.Now(), last)
	if !next.IsZero() {
		tx.Schedule(cloud.Job{Kind: firingJob, ID: row.ID, Due: next})
	}
	return !next.IsZero()
}

func nextTime(row cloud.Row, when schedule.Schedule, zone *time.Location, now, last time.Time) time.Time {
	if when.Kind == schedule.KindAt { // its dates do not count, and a time that has passed fires at once
		if !last.IsZero() {
			return time.Time{}
		}
		return when.AtIn(zone)
	}
	start, _ := time.Parse(time.RFC3339, row.Text("StartDate"))
	end, _ := time.Parse(time.RFC3339, row.Text("EndDate"))
	after := events.Later(events.Later(now, last), start.Add(-time.Nanosecond))
	// Without a start, a rate begins at once, which on AWS means within a minute.
	next := when.Next(after, cmp.Or(last, start, now.Truncate(time.Minute).Add(time.Minute)), zone)
	if !end.IsZero() && next.After(end) {
		return time.Time{}
	}
	return next
}

type firing struct{ cloud *cloud.Cloud }

// do starts a new lineage, since the clock paces a schedule.
func (f firing) do(ctx context.Context, job cloud.Job) error {
	ctx = aws.WithLineage(ctx, nil)
	var inv invocation
	err := f.cloud.Do(job.Scope, func(tx *cloud.Tx) error {
		row := tx.Get(scheduleType, job.ID)
		when, err := expressionOf(row)
		if err != nil || row.Text("State") == "DISABLED" {
			return nil //nolint:nilerr // it was deleted or changed meanwhile
		}
		if when.Kind == schedule.KindAt || !events.Misses(tx, job, row.Text("Arn")) {
			if inv = newInvocation(tx, row, job.Due); inv.isCall() {
				return nil
			}
			inv.fail(tx, tx.Deliver(inv.delivery(tx)))
		}
		return moveOn(tx, row, job.Due)
	})
	if err != nil || !inv.isCall() {
		return err
	}
	failure := inv.call(ctx, f.cloud, job.Scope)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return f.cloud.Do(job.Scope, func(tx *cloud.Tx) error {
		if failure != nil {
			tx.Report(inv.row.Text("Arn"), "its call of %s failed: %v", inv.target, failure)
			inv.fail(tx, failure)
		}
		if row := tx.Get(scheduleType, job.ID); row.Exists() && row.Text("ScheduleExpression") == inv.row.Text("ScheduleExpression") {
			return moveOn(tx, row, job.Due)
		}
		return nil
	})
}

func moveOn(tx *cloud.Tx, row cloud.Row, fired time.Time) error {
	if plan(tx, row, fired) || row.Notes().AfterCompletion != "DELETE" {
		return nil
	}
	return tx.Delete(scheduleType, row.ID)
}

// invocation is one firing of a schedule.
type invocation struct {
	row                          cloud.Row
	target, role, id, due, input string
}

func newInvocation(tx *cloud.Tx, row cloud.Row, due time.Time) invocation {
	inv := invocation{
		row: row, target: row.Text("Target", "Arn"), role: row.Text("Target", "RoleArn"), id: tx.Random("${hex:16}"), due: due.UTC().Format(time.RFC3339),
	}
	inv.input = strings.NewReplacer("<aws.scheduler.schedule-arn>", row.Text("Arn"), "<aws.scheduler.scheduled-time>", inv.due,
		"<aws.scheduler.execution-id>", inv.id, "<aws.scheduler.attempt-number>", "1").Replace(row.Text("Target", "Input"))
	return inv
}

func (inv invocation) delivery(tx *cloud.Tx) cloud.Delivery {
	arn := inv.row.Text("Arn")
	due, _ := time.Parse(time.RFC3339, inv.due)
	d := cloud.Delivery{
		Service: principal, Source: arn, Role: inv.role, To: inv.target, Payload: inv.input, GroupID: inv.row.Text("Target", "SqsParameters", "MessageGroupId"),
	}
	event := events.Event{Source: "aws.scheduler", DetailType: "Scheduled Event", Resources: []string{arn}, Time: due, Detail: value.String("{}")}
	if given := inv.row.Model.Get("Target", "EventBridgeParameters"); given.Len() > 0 {
		event.Source, event.DetailType = given.Get("Source").Text(), given.Get("DetailType").Text()
		event.Detail, d.Payload = aws.Document(value.String(inv.input)).Or(value.Map()), ""
	}
	if d.Payload == "" {
		d.Payload = event.Envelope(tx).JSON()
	}
	return d
}

// fail sends the input to the dead-letter queue, if there is one and AWS would have failed too.
func (inv invocation) fail(tx *cloud.Tx, err error) {
	queue, code := inv.row.Text("Target", "DeadLetterConfig", "Arn"), "AccessDeniedException"
	if refusal := cloud.AsRefusal(err); refusal != nil {
		code = refusal.Code
	} else if _, isDenial := errors.AsType[*cloud.Denial](err); !isDenial {
		return
	}
	if queue != "" {
		attributes := value.Map(toolkit.Pair("SCHEDULE_ARN", inv.row.Text("Arn")), toolkit.Pair("TARGET_ARN", inv.target), toolkit.Pair("EXECUTION_ID", inv.id),
			toolkit.Pair("SCHEDULED_TIME", inv.due), toolkit.Pair("ERROR_CODE", code), toolkit.Pair("ERROR_MESSAGE", err.Error()))
		_ = tx.Deliver(cloud.Delivery{ // a failure is reported
			Service: principal, Source: inv.row.Text("Arn"), Role: inv.role, To: queue, Payload: cmp.Or(inv.input, "{}"), Attributes: events.TextAttributes(attributes),
		})
	}
}

// callMark is in the ARN of a universal target, before its service and operation.
const callMark = ":scheduler:::aws-sdk:"

func (inv invocation) isCall() bool { return strings.Contains(inv.target, callMark) }

func (inv invocation) call(ctx context.Context, c *cloud.Cloud, scope aws.Scope) error {
	_, name, _ := strings.Cut(inv.target, callMark)
	service, operation, _ := strings.Cut(name, ":")
	if operation == "" {
		return cloud.Undeliverable("it names no operation")
	}
	arn, input := inv.row.Text("Arn"), aws.Document(value.String(inv.input)).Or(value.Map())
	if service == "lambda" && input.Has("Payload") {
		input = input.With("Payload", value.String(base64.StdEncoding.EncodeToString([]byte(input.Get("Payload").Text()))))
	}
	err := c.Do(scope, func(tx *cloud.Tx) error {
		if denial := tx.Authorize(cloud.Access{Service: principal, Source: arn, Action: "sts:AssumeRole", Resource: inv.role}); denial != nil {
			return denial
		}
		return nil
	})
	if err != nil {
		return err
	}
	models := map[string]string{"sfn": "stepfunctions", "eventbridge": "events", "cloudwatchlogs": "logs"}
	_, err = c.Call(ctx, cloud.APICall{
		Scope: scope, Role: inv.role, Source: arn, Service: cmp.Or(models[service], service), Operation: strings.ToUpper(operation[:1]) + operation[1:], Input: input,
	})
	return err
}
