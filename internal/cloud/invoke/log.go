package invoke

import (
	"strings"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/logs"
	"formwork/internal/value"
)

// Function names a function, which need not exist any more.
type Function struct {
	Scope aws.Scope
	Name  string
}

// Transcript is what a function's log group holds, for people to read.
type Transcript struct {
	Group, Text string
	// Deleted says that the group existed and is gone.
	Deleted bool
}

// Log returns a function's log for people to read, oldest event first. It outlasts the function.
func (s *Service) Log(scope aws.Scope, name string) ([]logs.Event, error) {
	group, _, err := s.groupOf(Function{scope, name}, value.Value{})
	if err != nil {
		return nil, err
	}
	return s.readable(scope, group)
}

// LogGroup returns the name of the group that a function writes to.
func (s *Service) LogGroup(f Function) (string, error) {
	group, _, err := s.groupOf(f, value.Value{})
	return group, err
}

// Transcript returns a function's log as text. Once the function is gone, its last properties say which group it wrote to.
func (s *Service) Transcript(f Function, lastProperties value.Value) (t Transcript, err error) {
	if t.Group, t.Deleted, err = s.groupOf(f, lastProperties); err != nil {
		return t, err
	}
	events, err := s.readable(f.Scope, t.Group)
	var text strings.Builder
	for _, event := range events {
		text.WriteString(strings.TrimRight(event.Message, "\n") + "\n")
	}
	t.Text = text.String()
	return t, err
}

func (s *Service) readable(scope aws.Scope, group string) ([]logs.Event, error) {
	events, err := s.Logs.Events(scope, group)
	for i := range events {
		events[i].Message = WithLineFeeds(events[i].Message)
	}
	return events, err
}

func (s *Service) groupOf(f Function, lastProperties value.Value) (group string, deleted bool, err error) {
	err = s.Cloud.Do(f.Scope, func(tx *cloud.Tx) error {
		group = logGroup(f.Name, tx.Get(functionType, f.Name).Model.Or(lastProperties))
		deleted = tx.Gone(logs.GroupType, group)
		return nil
	})
	return group, deleted, err
}

// WithLineFeeds turns carriage returns into the line breaks that they stand for: runtimes
// use them to keep a message in one event, and scripts to redraw a line.
func WithLineFeeds(log string) string {
	return strings.ReplaceAll(strings.ReplaceAll(log, "\r\n", "\n"), "\r", "\n")
}

// Recipients returns the function that a custom resource's ServiceToken names, or those that subscribe to its topic.
func (s *Service) Recipients(serviceToken string) (functions []Function, err error) {
	arns := []string{serviceToken}
	if topic, _ := aws.ParseARN(serviceToken); topic.Service == "sns" {
		arns, err = cloud.Get(s.Cloud, topic.Scope, func(tx *cloud.Tx) (endpoints []string, _ error) {
			for _, subscription := range tx.Having(subscriptionType, "TopicArn", serviceToken) {
				endpoints = append(endpoints, subscription.Text("Endpoint"))
			}
			return endpoints, nil
		})
	}
	for _, text := range arns {
		// The resource of a function's ARN is function:NAME, and may go on with a version or an alias.
		arn, _ := aws.ParseARN(text)
		if parts := strings.Split(arn.Resource, ":"); arn.Service == "lambda" && len(parts) > 1 {
			functions = append(functions, Function{arn.Scope, parts[1]})
		}
	}
	return functions, err
}
