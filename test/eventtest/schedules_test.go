package eventtest

import (
	"testing"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// due returns when a job is to be done, or the zero time if there is none.
func (w *world) due(id string) time.Time {
	return must(cloud.Get(w.cloud.Cloud, aws.Scope{}, func(tx *cloud.Tx) (time.Time, error) {
		for _, row := range tx.List("job") {
			if job := row.Notes().Job; job.ID == id {
				return job.Due, nil
			}
		}
		return time.Time{}, nil
	}))
}

// bringForward has a server do a job as if it had been due at some time, and returns when the next is due.
func (w *world) bringForward(kind, id string, due time.Time) (next time.Time) {
	_ = w.cloud.Do(scope, func(tx *cloud.Tx) error {
		tx.Schedule(cloud.Job{Kind: kind, ID: id, Due: due})
		return nil
	})
	w.cloud.Serve()
	for next = due; next.Equal(due); {
		next = w.due(id)
	}
	return next
}

func TestAScheduledRuleFiresOnTimeAndSkipsWhatItMissed(t *testing.T) {
	w, now := newWorld(t), time.Now().UTC().Truncate(time.Second)
	arn := w.call("events.PutRule", `{'Name': 'tick', 'ScheduleExpression': 'rate(1 hour)'}`).Get("RuleArn").Text()
	first := w.due(arn)
	w.call("events.PutTargets", `{'Rule': 'tick', 'Targets': [{'Id': 'one', 'Arn': '%s'}]}`, w.queue("ticks"))
	w.equal(w.due(arn).String(), first.String())
	w.equal(first.Sub(now).Truncate(time.Hour).String(), "1h0m0s")

	w.equal(w.bringForward("scheduled rule", arn, now).Sub(now).String(), "1h0m0s")
	w.equal(w.bodies("ticks", "time"), now.Format(time.RFC3339))

	w.equal(w.bringForward("scheduled rule", arn, now.Add(-330*time.Minute)).Sub(now).String(), "30m0s")
	w.equal(w.bodies("ticks"), "")
	w.noticed("were skipped")

	w.call("events.DisableRule", `{'Name': 'tick'}`)
	w.equal(w.due(arn).String(), time.Time{}.String())
}

func TestAStacksScheduleKeepsToItsZoneAndDates(t *testing.T) {
	w := newWorld(t)
	w.deploy(`
Resources:
  Morning:
    Type: AWS::Scheduler::Schedule
    Properties:
      Name: morning
      ScheduleExpression: cron(0 9 * * ? *)
      ScheduleExpressionTimezone: Asia/Tokyo
      StartDate: '2100-01-01T00:00:00Z'
      EndDate: '2100-01-01T12:00:00Z'
      FlexibleTimeWindow: {Mode: 'OFF'}
      Target: {Arn: '` + w.queue("mornings") + `', RoleArn: '` + w.role("scheduler") + `', Input: 'at <aws.scheduler.scheduled-time>'}`)
	w.equal(w.due("morning").UTC().Format(time.RFC3339), "2100-01-01T00:00:00Z")
	now := time.Now().UTC()
	w.bringForward("schedule", "morning", now)
	w.equal(w.bodies("mornings"), "at "+now.Format(time.RFC3339))
	w.equal(w.call("scheduler.GetSchedule", `{'Name': 'morning'}`).Get("GroupName").Text(), "default")
}

func TestOneTimeSchedulesReachABusAndAnyCallAndThenGo(t *testing.T) {
	w := newWorld(t)
	role := w.role("scheduler")
	w.rule("default", "timers", `{'source': ['timer']}`, `'Arn': '`+w.queue("seen")+`', 'InputPath': '$.detail.n'`)
	w.cloud.Serve()
	for want, target := range map[string]string{
		"1":  "'Arn': '" + scope.ARN("events", "event-bus/default") + "', 'Input': `{'n': 1}`, 'EventBridgeParameters': {'Source': 'timer', 'DetailType': 'due'}",
		"2":  "'Arn': 'arn:aws:scheduler:::aws-sdk:sqs:sendMessage', 'Input': `{'QueueUrl': 'http://localhost/111122223333/seen', 'MessageBody': '2'}`",
		"{}": "'Arn': 'arn:aws:scheduler:::aws-sdk:sqs:sendMessage', 'Input': '{}', 'DeadLetterConfig': {'Arn': '" + scope.ARN("sqs", "seen") + "'}",
	} {
		w.call("scheduler.CreateSchedule", `{'Name': 'once', 'ScheduleExpression': 'at(2020-01-01T00:00:00)', 'FlexibleTimeWindow': {'Mode': 'OFF'},
			'ActionAfterCompletion': 'DELETE', 'Target': {'RoleArn': '%s', %s}}`, role, target)
		w.equal(value.Strings(toolkit.Pluck(w.receive("seen", 20), "Body")...).JSON(), value.Strings(want).JSON())
		for !w.due("once").IsZero() {
			continue
		}
		w.refused("ResourceNotFoundException", "scheduler.GetSchedule", `{'Name': 'once'}`)
	}
}
