package events

import (
	"context"
	"time"

	"formwork/internal/aws/schedule"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

const (
	scheduleJob = "scheduled rule"
	// grace is how late a repeating schedule may fire.
	grace = time.Minute
)

func (s *service) changeRule(tx *cloud.Tx, c *cloud.Change) error {
	delete(s.compiled, c.ID)
	switch {
	case c.IsDelete():
		tx.Unschedule(scheduleJob, c.ID)
	case c.Text("ScheduleExpression") == "" && c.Old.Text("ScheduleExpression") == "":
	case c.Changed("ScheduleExpression", "State") || !tx.IsScheduled(scheduleJob, c.ID):
		plan(tx, c.Row, tx.Now())
	}
	return nil
}

// plan schedules a rule's next firing, if it has one. A rate counts from start.
func plan(tx *cloud.Tx, rule cloud.Row, start time.Time) {
	tx.Unschedule(scheduleJob, rule.ID)
	when, err := schedule.Parse(rule.Text("ScheduleExpression"), schedule.Dialect{Rate: true})
	if err != nil || !isEnabled(rule) {
		return
	}
	if next := when.Next(Later(tx.Now(), start), start, time.UTC); !next.IsZero() {
		tx.Schedule(cloud.Job{Kind: scheduleJob, ID: rule.ID, Due: next})
	}
}

// fire starts a new lineage, since the clock paces a schedule.
func (s *service) fire(_ context.Context, job cloud.Job) error {
	return s.cloud.Do(job.Scope, func(tx *cloud.Tx) error {
		rule := tx.Get(ruleType, job.ID)
		if !isEnabled(rule) {
			return nil
		}
		if !Misses(tx, job, rule.ID) {
			event := Event{Source: "aws.events", DetailType: "Scheduled Event", Resources: []string{rule.ID}, Time: job.Due, Detail: value.Map()}
			s.compile(rule).deliver(tx, arrival{event: event.Envelope(tx)})
		}
		plan(tx, rule, job.Due)
		return nil
	})
}

// Misses reports whether it is too late for a firing of a repeating schedule, and if so tells the user.
func Misses(tx *cloud.Tx, job cloud.Job, arn string) bool {
	isLate := tx.Now().Sub(job.Due) > grace
	if isLate {
		tx.Report(arn, "its firings since %s were skipped, as no server was running", job.Due.UTC().Format(time.RFC3339))
	}
	return isLate
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
