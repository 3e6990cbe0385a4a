package stepfunctions

import (
	"context"
	"time"

	"formwork/internal/aws/states"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// longPoll is how long GetActivityTask waits for a task. SDKs give up after a minute.
const longPoll = 55 * time.Second

func (s *Service) serveCallbacks(api *wire.Service) {
	cloud.Handle(s.cloud, api, "SendTaskSuccess", func(tx *cloud.Tx, in struct{ TaskToken, Output string }) (toolkit.None, error) {
		return s.callBack(tx, in.TaskToken, func(t *thread) error {
			output, err := value.ParseJSON(in.Output)
			if err != nil {
				reason, _ := states.WhyNotJSON(in.Output)
				return cloud.Refuse("InvalidOutput", "Invalid Output: '%s'", reason)
			}
			t.succeedTask(output)
			return nil
		})
	})
	cloud.Handle(s.cloud, api, "SendTaskFailure", func(tx *cloud.Tx, in struct{ TaskToken, Error, Cause string }) (toolkit.None, error) {
		return s.callBack(tx, in.TaskToken, func(t *thread) error {
			t.failTask("Failed", &states.Failure{Name: in.Error, Cause: in.Cause})
			return nil
		})
	})
	cloud.Handle(s.cloud, api, "SendTaskHeartbeat", func(tx *cloud.Tx, in struct{ TaskToken string }) (toolkit.None, error) {
		return s.callBack(tx, in.TaskToken, func(t *thread) error {
			t.startClock(heartbeatJob, t.Attempt.Heartbeat)
			return nil
		})
	})
	wire.Handle(api, "GetActivityTask", s.getActivityTask)
}

func (s *Service) callBack(tx *cloud.Tx, token string, act func(*thread) error) (toolkit.None, error) {
	if _, isToken := threadOfToken(token); !isToken {
		return toolkit.None{}, cloud.Refuse("InvalidToken", "Invalid Token: 'Invalid token'")
	}
	t := s.attempt(tx, token)
	if t == nil || t.state().Type != states.Task {
		return toolkit.None{}, cloud.Refuse("TaskTimedOut", "Task Timed Out: 'Provided task does not exist anymore'")
	}
	return toolkit.None{}, act(t)
}

// offer has a task wait for a worker of an activity.
func (t *thread) offer(activity string) {
	if !t.x.tx.Get(activityType, activity).Exists() {
		t.fail(&states.Failure{Name: states.RuntimeError, Cause: "The activity " + activity + " does not exist."})
		return
	}
	t.Attempt.Activity = activity
	t.save(awaiting)
	t.x.s.announce(activity)
}

type activityTask struct{ TaskToken, Input string }

func (s *Service) getActivityTask(ctx context.Context, call *wire.Call, in struct{ ActivityArn, WorkerName string }) (task activityTask, err error) {
	patience := time.After(longPoll)
	for {
		var news <-chan struct{}
		err := s.cloud.Do(call.Scope, func(tx *cloud.Tx) error {
			if _, err := findActivity(tx, in.ActivityArn); err != nil {
				return err
			}
			t := s.thread(tx, tx.Oldest(threadKind, byActivity, in.ActivityArn).ID)
			if t == nil {
				news = s.listen(in.ActivityArn)
				return nil
			}
			t.Attempt.Activity, task = "", activityTask{t.Attempt.Token, t.Attempt.Arguments.JSON()}
			t.recordTask("Started", text("workerName", in.WorkerName))
			t.startClocks()
			t.save(awaiting)
			return nil
		})
		if news == nil {
			return task, err
		}
		select {
		case <-news:
		case <-patience:
			return task, nil
		case <-ctx.Done():
			return task, nil
		}
	}
}
