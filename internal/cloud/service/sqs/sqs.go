// Package sqs is the local cloud's SQS: queues, their policies and their messages.
//
// Messages are rows of a type of their own for each queue, so they change in the
// same transactions as everything else, and outlive an update of the queue.
package sqs

import (
	"cmp"
	"strings"
	"sync"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/provider"
	"formwork/internal/rule"
	"formwork/internal/value"
)

// QueueType is the resource type of a queue. A row's id is its URL.
const QueueType = "AWS::SQS::Queue"

const (
	fifoSuffix        = ".fifo"
	maxMessageSize    = 1 << 20
	formerMessageSize = 256 << 10
)

// Service is SQS.
type Service struct {
	cloud *cloud.Cloud

	mu      sync.Mutex
	arrival chan struct{}
}

// New gives a cloud SQS's hooks.
func New(c *cloud.Cloud) *Service {
	defineIndexes(c)
	c.Register(QueueType, cloud.Hooks{
		Prepare: func(_ *cloud.Tx, c *cloud.Change) error {
			if c.Action == provider.Create && isFIFO(c.Row) {
				c.Name += fifoSuffix
			}
			// On AWS, taking this property out of a template sets the limit that was once the default.
			if c.ByStack() && c.Changed("MaximumMessageSize") && !c.Model.Has("MaximumMessageSize") {
				c.Model = c.Model.With("MaximumMessageSize", value.Int(formerMessageSize))
			}
			return nil
		},
		Create: assumeDeadLetterQueue, Update: assumeDeadLetterQueue, Locate: Locate,
		Finish: func(tx *cloud.Tx, c *cloud.Change) error {
			if c.Action == provider.Delete {
				empty(tx, c.Row, messageKind(c.Row), dedupKind(c.Row))
			}
			return nil
		},
		Assume: func(tx *cloud.Tx, row *cloud.Row) {
			name := row.ID[strings.LastIndexByte(row.ID, '/')+1:]
			row.Set("QueueName", name)
			row.Set("Arn", tx.Scope.ARN("sqs", name))
			if strings.HasSuffix(name, fifoSuffix) {
				row.Model = row.Model.With("FifoQueue", value.Bool(true))
			}
		},
		Missing: func(string) error {
			return refuse("QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue", "The specified queue does not exist.")
		},
		Taken: func(other cloud.Row) error {
			return cloud.Refuse("QueueNameExists", "Resource of type '%s' with identifier '%s' already exists.",
				QueueType, other.Text("QueueName")).Because(other.Ref).Worded(rule.FromHandler)
		},
	})
	c.Register("AWS::SQS::QueuePolicy", toolkit.PolicyHooks(QueueType, "Queues", "PolicyDocument"))
	c.Register("AWS::SQS::QueueInlinePolicy", toolkit.PolicyHooks(QueueType, "Queue", "PolicyDocument"))
	s := &Service{cloud: c}
	c.Accept("sqs", cloud.Recipient{Action: "sqs:SendMessage", Take: func(tx *cloud.Tx, d cloud.Delivery) error {
		_, err := s.Send(tx, d.To, Outgoing{MessageBody: d.Payload, MessageGroupID: d.GroupID, MessageDeduplicationID: d.DeduplicationID, MessageAttributes: d.Attributes})
		return err
	}})
	return s
}

// refuse returns an error with both of its codes. SDKs show the older one.
func refuse(code, queryCode, format string, args ...any) error {
	refusal := wire.Errorf(code, format, args...)
	refusal.QueryCode = cmp.Or(queryCode, code)
	return refusal
}

// Locate is a [cloud.Locator] for a queue's name, ARN or URL. Of a URL only the path
// counts, and the region if the host is AWS's.
func Locate(tx *cloud.Tx, address string) (*cloud.Tx, string) {
	scope, steps := tx.Scope, strings.Split(address, "/")
	name := steps[len(steps)-1]
	if arn, ok := aws.ParseARN(address); ok && arn.Scope.Region != "" {
		scope, name = arn.Scope, arn.Resource
	} else if len(steps) > 1 && aws.IsAccount(steps[len(steps)-2]) {
		scope.Account = steps[len(steps)-2]
		if region, _, found := strings.Cut(strings.TrimPrefix(address, "https://sqs."), ".amazonaws.com"); found && aws.IsRegion(region) {
			scope.Region = region
		}
	}
	return tx.In(scope), "https://sqs." + scope.Region + "." + scope.URLSuffix() + "/" + scope.Account + "/" + name
}

// find returns a queue, with the transaction as seen from its scope.
func find(tx *cloud.Tx, address string) (*cloud.Tx, cloud.Row, error) {
	tx, id := Locate(tx, address)
	queue, err := tx.Find(QueueType, id)
	return tx, queue, err
}

func isFIFO(queue cloud.Row) bool { return queue.Model.Get("FifoQueue").IsTrue() }

// usualSettings are the defaults of the numeric attributes.
var usualSettings = [...]struct {
	name  string
	usual int
}{
	{"DelaySeconds", 0}, {"MaximumMessageSize", maxMessageSize}, {"MessageRetentionPeriod", 345_600},
	{"ReceiveMessageWaitTimeSeconds", 0}, {"VisibilityTimeout", 30},
}

// Setting returns a numeric attribute of a queue, such as VisibilityTimeout, or its default.
func Setting(queue cloud.Row, name string) int {
	for _, setting := range usualSettings {
		if setting.name == name {
			return queue.Model.Get(name).IntOr(setting.usual)
		}
	}
	return 0
}

func assumeDeadLetterQueue(tx *cloud.Tx, c *cloud.Change) error {
	if target := aws.Document(c.Model.Get("RedrivePolicy")).Get("deadLetterTargetArn").Text(); target != "" && c.Changed("RedrivePolicy") {
		tx.Assume(QueueType, target)
	}
	return nil
}

// Arrival returns a channel that is closed when a message next becomes available in
// any queue, other than by the passing of time. Get it before looking at the queue.
func (s *Service) Arrival() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.arrival == nil {
		s.arrival = make(chan struct{})
	}
	return s.arrival
}

func (s *Service) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.arrival != nil {
		close(s.arrival)
		s.arrival = nil
	}
}
