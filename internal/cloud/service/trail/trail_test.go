package trail_test

import (
	"math"
	"net/http"
	"strconv"
	"testing"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud/service/sts"
	"formwork/internal/cloud/service/trail"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

func TestTheOldestEventsGiveWay(t *testing.T) {
	records, scope := store.New(&store.Memory{}), aws.Scope{Account: aws.DefaultAccount, Region: "us-east-1"}
	var history *trail.Trail
	for i := range trail.Capacity + 2 {
		// Counting must go on where an earlier process left off.
		if i%1000 == 0 {
			history = trail.New(records, sts.New(records))
		}
		call := &wire.Call{Scope: scope, Service: "sqs", Operation: "CreateQueue", Request: &http.Request{}}
		history.Observe(wire.Outcome{Call: call, Input: value.Map(toolkit.Pair("QueueName", "q"+strconv.Itoa(i))),
			Output: func() (none value.Value) { return }})
	}
	var events []trail.Event
	for event, err := range history.Events(scope, math.MaxInt) {
		if events = append(events, event); err != nil {
			t.Fatal(err)
		}
	}
	if len(events) != trail.Capacity {
		t.Fatalf("%d events", len(events))
	}
	if oldest := events[len(events)-1]; !oldest.Touches("https://sqs.us-east-1.amazonaws.com/123456789012/q2") || oldest.Touches("2") {
		t.Errorf("the oldest is %+v", oldest)
	}
}
