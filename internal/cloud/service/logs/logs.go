// Package logs is the local cloud's CloudWatch Logs: groups, streams and their events.
//
// A group keeps its latest writes, each of which is one invocation's output or one
// PutLogEvents call. Reading a group reads them all.
package logs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/rule"
	rules "formwork/internal/rules/logs"
	"formwork/internal/store"
	"formwork/internal/value"
)

// GroupType is the resource type of a log group. A row's id is its name.
const GroupType = "AWS::Logs::LogGroup"

const (
	keptWrites = 1000
	// counterType has a row for each group that was written to.
	counterType = "logs/counter"
)

// Event is one message.
type Event struct {
	// Timestamp and IngestionTime are in milliseconds since the epoch.
	Timestamp     int64  `json:"timestamp"`
	IngestionTime int64  `json:"ingestionTime"`
	Message       string `json:"message"`
	LogStreamName string `json:"logStreamName"`
	// EventID rises with each event of a group.
	EventID string `json:"eventId"`
}

// position orders the events of a group.
func (e Event) position() string { return fmt.Sprintf("%019d/%s", e.Timestamp, e.EventID) }

// Service is CloudWatch Logs.
type Service struct{ cloud *cloud.Cloud }

// CodeFacts are the ChangeFacts of a type that needs something in Logs which a custom resource may have made.
func CodeFacts() map[rule.Fact]func(*cloud.Tx, *cloud.Change) value.Value {
	return map[rule.Fact]func(*cloud.Tx, *cloud.Change) value.Value{
		rules.FollowsCode: func(_ *cloud.Tx, c *cloud.Change) value.Value { return value.Bool(c.Request.FollowsCode) },
	}
}

// New gives a cloud the hooks of log groups, streams and filters.
func New(c *cloud.Cloud) *Service {
	for _, typeName := range rules.FilterTypes {
		c.Register(typeName, cloud.Hooks{ChangeFacts: CodeFacts()})
	}
	c.Register(GroupType, cloud.Hooks{
		Locate: locate,
		Missing: func(string) error {
			return cloud.Refuse("ResourceNotFoundException", "The specified log group does not exist.")
		},
		Delete: func(tx *cloud.Tx, c *cloud.Change) error {
			for i := range min(writes(tx, c.ID), keptWrites) {
				tx.Append(store.Delete(writeKey(tx.Scope, c.ID, i)))
			}
			for _, stream := range tx.List(streamsOf(c.ID)) {
				tx.Remove(stream.Type, stream.ID)
			}
			tx.Remove(counterType, c.ID)
			return nil
		},
	})
	c.Register("AWS::Logs::LogStream", cloud.Hooks{Create: func(tx *cloud.Tx, c *cloud.Change) error {
		tx.Put(cloud.Row{Type: streamsOf(c.Text("LogGroupName")), ID: c.Text("LogStreamName")})
		return nil
	}})
	c.Accept("logs", cloud.Recipient{Action: "logs:PutLogEvents", Take: Take})
	return &Service{c}
}

// Take writes a delivery to a stream of its own, as EventBridge does.
func Take(tx *cloud.Tx, d cloud.Delivery) error {
	tx, name := locate(tx, d.To)
	if _, err := tx.Find(GroupType, name); err != nil {
		return err
	}
	write(tx, name, cloud.Row{Type: streamsOf(name), ID: tx.Random("${uuid}")}, []Event{{Timestamp: tx.Now().UnixMilli(), Message: d.Payload}})
	return nil
}

// locate is a [cloud.Locator] for a group's name, or its ARN with or without the :* at the end.
func locate(tx *cloud.Tx, name string) (*cloud.Tx, string) {
	if arn, ok := aws.ParseARN(name); ok && arn.Scope.Region != "" {
		return tx.In(arn.Scope), strings.TrimSuffix(strings.TrimPrefix(arn.Resource, "log-group:"), ":*")
	}
	return tx, name
}

// streamsOf returns the type of the rows of a group's streams.
func streamsOf(group string) string { return "logs/streams/" + group }

func writes(tx *cloud.Tx, group string) int { return tx.Get(counterType, group).Notes().Writes }

func writeKey(scope aws.Scope, group string, number int) store.Key {
	return store.Key{Bucket: "logs/" + scope.Account + "/" + scope.Region + "/" + group, ID: strconv.Itoa(number % keptWrites)}
}

// Write adds events to a stream, and makes the stream and its group if need be. Such a
// group gives way to one that a stack creates: on AWS it would exist only if the
// writer's role allowed it, and a function's log is kept here whatever its role says.
func (s *Service) Write(scope aws.Scope, group, stream string, events []Event) error {
	return s.cloud.Do(scope, func(tx *cloud.Tx) error {
		if !tx.Get(GroupType, group).Exists() {
			row := cloud.Row{Type: GroupType, ID: group, Model: value.Map(), Assumed: true}
			row.Set("LogGroupName", group)
			row.Set("Arn", scope.ARN("logs", "log-group:"+group+":*"))
			tx.Put(row)
		}
		row := tx.Get(streamsOf(group), stream)
		row.Type, row.ID = streamsOf(group), stream
		write(tx, group, row, events)
		return nil
	})
}

func write(tx *cloud.Tx, group string, stream cloud.Row, given []Event) {
	number, now := writes(tx, group), tx.Now().UnixMilli()
	events := make([]Event, len(given))
	for i, event := range given {
		events[i] = Event{event.Timestamp, now, event.Message, stream.ID, fmt.Sprintf("%012d%06d", number, i)}
	}
	if len(given) > 0 {
		first, last := given[0].Timestamp, given[len(given)-1].Timestamp
		stream = stream.WithNotes(func(n *cloud.Notes) { n.FirstEvent, n.LastEvent = cmp.Or(n.FirstEvent, &first), &last })
	}
	tx.Put(stream)
	tx.Put(cloud.Row{Type: counterType, ID: group}.WithNotes(func(n *cloud.Notes) { n.Writes = number + 1 }))
	tx.Append(store.Put(writeKey(tx.Scope, group, number), events))
}

// Events returns a group's events, oldest first. A group that does not exist has none.
func (s *Service) Events(scope aws.Scope, group string) ([]Event, error) {
	kept, err := store.List[[]Event](s.cloud.Store(), writeKey(scope, group, 0).Bucket)
	events := slices.Concat(kept...)
	slices.SortFunc(events, func(a, b Event) int {
		return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.EventID, b.EventID))
	})
	return events, err
}

// Since returns the events of a group's writes from one on, in the order of writing, and the number of the next write.
func (s *Service) Since(scope aws.Scope, group string, first int) (events []Event, next int, err error) {
	next, err = cloud.Get(s.cloud, scope, func(tx *cloud.Tx) (int, error) { return writes(tx, group), nil })
	if first > next {
		first = 0 // the group has been made anew
	}
	for number := max(first, next-keptWrites); number < next && err == nil; number++ {
		var written []Event
		written, _, err = store.Get[[]Event](s.cloud.Store(), writeKey(scope, group, number))
		events = append(events, written...)
	}
	return events, next, err
}
