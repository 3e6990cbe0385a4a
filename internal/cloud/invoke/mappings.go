package invoke

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/eventpattern"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/lambda"
	"formwork/internal/cloud/service/sqs"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/sandbox/function"
	"formwork/internal/store"
	"formwork/internal/value"
)

// scopesBucket lists the scopes that have had an event source mapping, since the cloud cannot list its scopes.
const scopesBucket = "invoke/scopes"

func (s *Service) mappingChanged(tx *cloud.Tx) {
	tx.Append(store.Put(store.Key{Bucket: scopesBucket, ID: tx.Scope.Account + "/" + tx.Scope.Region}, tx.Scope))
	s.wakeDispatcher()
}

func (s *Service) wakeDispatcher() {
	select {
	case s.wakeups <- struct{}{}:
	default:
	}
}

// Deliver starts to hand queues' messages to their functions, if nothing has yet.
func (s *Service) Deliver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.dispatching.Do(func() { s.workers.Go(s.dispatch) })
	}
}

// dispatch looks at the mappings whenever one may have something to deliver.
func (s *Service) dispatch() {
	for {
		arrival := s.Queues.Arrival()
		next, err := s.deliverAll()
		if err != nil && s.ctx.Err() == nil {
			slog.Error("queues' messages could not be delivered", "error", err)
		}
		var shown <-chan time.Time
		if !next.IsZero() {
			shown = time.After(time.Until(next))
		}
		select {
		case <-arrival:
		case <-s.wakeups:
		case <-shown:
		case <-s.ctx.Done():
			return
		}
	}
}

// deliverAll starts a batch for each mapping that has none under way. It returns when a hidden message next shows.
func (s *Service) deliverAll() (next time.Time, err error) {
	// A wake-up comes from inside a transaction, whose writes show only once it has ended.
	_ = s.Cloud.Do(aws.Scope{}, func(*cloud.Tx) error { return nil })
	scopes, err := store.List[aws.Scope](s.Cloud.Store(), scopesBucket)
	for _, scope := range scopes {
		mappings, err := cloud.Get(s.Cloud, scope, func(tx *cloud.Tx) ([]cloud.Row, error) {
			return tx.Where(lambda.MappingType, func(mapping cloud.Row) bool {
				queue := mapping.Text("EventSourceArn")
				if source, _ := aws.ParseARN(queue); source.Service != "sqs" || !lambda.IsEnabled(mapping) || mapping.Deleting() {
					return false
				}
				has, shows := sqs.Peek(tx, queue)
				if !shows.IsZero() && (next.IsZero() || shows.Before(next)) {
					next = shows
				}
				return has
			}), nil
		})
		if err != nil {
			return next, err
		}
		for _, mapping := range mappings {
			const retry = 2 * time.Second
			err := s.deliver(scope, mapping)
			if s.noteStall(scope, mapping, err); err != nil && (next.IsZero() || time.Until(next) > retry) {
				next = time.Now().Add(retry)
			}
		}
	}
	return next, err
}

// noteStall reports why a mapping's messages wait, whenever that changes.
func (s *Service) noteStall(scope aws.Scope, mapping cloud.Row, err error) {
	if err == nil || s.ctx.Err() != nil {
		delete(s.stalled, mapping.ID)
	} else if s.stalled[mapping.ID] != err.Error() {
		s.stalled[mapping.ID] = err.Error()
		_ = s.Cloud.Do(scope, func(tx *cloud.Tx) error {
			tx.Report(mapping.Text("EventSourceArn"), "its messages wait, since %s cannot take them: %v", mapping.Text("FunctionName"), err)
			return nil
		})
	}
}

func (s *Service) deliver(scope aws.Scope, mapping cloud.Row) error {
	if _, busy := s.delivering.Load(mapping.ID); busy {
		return nil
	}
	t, err := s.find(scope, mapping.Text("FunctionName"), "")
	if err == nil {
		err = s.pool.Check(t.Function)
	}
	if err != nil {
		return err
	}
	queue := mapping.Text("EventSourceArn")
	var b batch
	for limit := lambda.BatchSize(mapping); limit > 0; limit /= 2 {
		if b, err = cloud.Get(s.Cloud, scope, func(tx *cloud.Tx) (batch, error) { return s.receive(tx, t, mapping, limit) }); !errors.Is(err,
			errTooLarge) {
			break
		}
	}
	if err != nil {
		return err
	}
	if len(b.messages) == 0 {
		s.wakeDispatcher() // they were filtered out or too old, and more may be behind them
		return nil
	}
	c := t.call(b.payload)
	end, err := s.begin(c.Payload)
	if err != nil {
		return err
	}
	s.delivering.Store(mapping.ID, true)
	go func() {
		result, err := s.run(aws.WithLineage(s.ctx, b.lineage), c)
		if err == nil && result.Failure == nil {
			err = s.acknowledge(scope, queue, handled(mapping, b.messages, result.Payload))
		}
		s.delivering.Delete(mapping.ID)
		s.wakeDispatcher()
		end(result, err)
	}()
	return nil
}

// batch is what one invocation gets.
type batch struct {
	messages []sqs.Message
	payload  string
	lineage  aws.Lineage
}

var errTooLarge = errors.New("the batch does not fit in a payload")

func (s *Service) receive(tx *cloud.Tx, t target, mapping cloud.Row, limit int) (b batch, err error) {
	queue := mapping.Text("EventSourceArn")
	if denial := tx.Authorize(cloud.Access{Role: t.role, Source: t.ARN, Action: "sqs:ReceiveMessage", Resource: queue}); denial != nil {
		return b, denial
	}
	taken, _, err := s.Queues.Receive(tx, queue, limit, nil)
	var records []value.Value
	for _, message := range taken {
		record := recordOf(message, queue, tx.Scope.Region)
		wanted, err := passes(mapping, record)
		if wanted {
			b.messages, b.lineage, records = append(b.messages, message), b.lineage.Longer(message.Lineage), append(records, record)
		} else if err == nil {
			err = s.Queues.Delete(tx, queue, message.ReceiptHandle) // as on AWS
		}
		if err != nil {
			return b, err
		}
	}
	if b.payload = toolkit.One("Records", value.List(records...)).JSON(); len(b.payload) > function.MaxPayload {
		return b, errTooLarge
	}
	return b, err
}

func (s *Service) acknowledge(scope aws.Scope, queue string, messages []sqs.Message) error {
	_ = s.Cloud.Do(scope, func(tx *cloud.Tx) error {
		for _, message := range messages {
			_ = s.Queues.Delete(tx, queue, message.ReceiptHandle) // the handler may have deleted it, or the queue
		}
		return nil
	})
	return s.Cloud.Store().Sync()
}

func recordOf(m sqs.Message, queueARN, region string) value.Value {
	attributes := value.Map(m.MessageAttributes.Entries()...).MapChildren(func(attribute value.Value) value.Value {
		return value.Map(
			value.Pair("stringValue", attribute.Get("StringValue")), value.Pair("binaryValue", attribute.Get("BinaryValue")),
			value.Pair("stringListValues", value.List()), value.Pair("binaryListValues", value.List()),
			value.Pair("dataType", attribute.Get("DataType")))
	})
	return value.Map(
		toolkit.Pair("messageId", m.MessageID), toolkit.Pair("receiptHandle", m.ReceiptHandle), toolkit.Pair("body", m.Body),
		value.Pair("attributes", m.Attributes.Stringified()), value.Pair("messageAttributes", attributes), toolkit.Pair("md5OfBody", m.MD5OfBody),
		toolkit.Pair("eventSource", "aws:sqs"), toolkit.Pair("eventSourceARN", queueARN), toolkit.Pair("awsRegion", region))
}

// passes applies a mapping's filters, which see a body that is JSON as its fields.
func passes(mapping cloud.Row, record value.Value) (bool, error) {
	filters := mapping.Model.Get("FilterCriteria", "Filters").Items()
	record = record.With("body", aws.Document(record.Get("body")).Or(record.Get("body")))
	for _, filter := range filters {
		if matches, err := eventpattern.Match(aws.Document(filter.Get("Pattern")), record); matches || err != nil {
			return matches, err
		}
	}
	return len(filters) == 0, nil
}

// handled returns the messages of a batch that its function's answer does not list as failed.
func handled(mapping cloud.Row, batch []sqs.Message, payload []byte) []sqs.Message {
	if !slices.Contains(mapping.Model.Get("FunctionResponseTypes").Texts(),
		"ReportBatchItemFailures") || strings.TrimSpace(string(payload)) == "" {
		return batch
	}
	answer, err := value.ParseJSON(string(payload))
	if err != nil {
		return nil
	}
	succeeded := slices.Clone(batch)
	for _, failure := range answer.Get("batchItemFailures").Items() {
		isIt := func(m sqs.Message) bool { return m.MessageID == failure.Get("itemIdentifier").Text() }
		if !slices.ContainsFunc(batch, isIt) {
			return nil // as on AWS, an unknown id fails them all
		}
		succeeded = slices.DeleteFunc(succeeded, isIt)
	}
	return succeeded
}
