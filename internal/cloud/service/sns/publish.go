package sns

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const maxMessageSize = 256 << 10

type publication struct {
	TopicARN, TargetARN, Subject, Message, MessageStructure string
	MessageGroupID, MessageDeduplicationID                  string
	MessageAttributes                                       value.Value
}

type published struct{ MessageID, SequenceNumber string }

// Notify publishes a message, unless the topic was never made here.
func (s *Service) Notify(scope aws.Scope, topicARN, subject, message string) error {
	return s.cloud.Do(scope, func(tx *cloud.Tx) error {
		if _, _, err := findTopic(tx, topicARN); err != nil {
			return nil
		}
		_, err := publish(tx, publication{TopicARN: topicARN, Subject: subject, Message: message})
		return err
	})
}

func (in publication) check(topic cloud.Row) error {
	switch {
	case in.Message == "":
		return invalid("Empty message")
	case len(in.Message) > topic.Model.Get("MaximumMessageSize").IntOr(maxMessageSize):
		return invalid("Message too long")
	case in.MessageStructure == "json" && !aws.Document(value.String(in.Message)).Has("default"):
		return invalid("Message Structure - No default entry in JSON message body")
	case !isFIFO(topic):
	case in.MessageGroupID == "":
		return invalid("The MessageGroupId parameter is required for FIFO topics")
	case in.MessageDeduplicationID == "" && !topic.Model.Get("ContentBasedDeduplication").IsTrue():
		return invalid("The topic should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly")
	}
	return nil
}

func publish(tx *cloud.Tx, in publication) (published, error) {
	in.TopicARN = cmp.Or(in.TopicARN, in.TargetARN)
	tx, topic, err := findTopic(tx, in.TopicARN)
	if err = cmp.Or(err, in.check(topic)); err != nil {
		return published{}, err
	}
	if isFIFO(topic) {
		in.MessageDeduplicationID = cmp.Or(in.MessageDeduplicationID, fmt.Sprintf("%x", sha256.Sum256([]byte(in.Message))))
	}
	id := tx.Random("${uuid}")
	for _, subscription := range subscriptions(tx, topic) {
		if err := deliver(tx, subscription, id, in); err != nil {
			return published{}, err
		}
	}
	if isFIFO(topic) {
		return published{id, fmt.Sprintf("1%019d", tx.Now().UnixMicro())}, nil
	}
	return published{MessageID: id}, nil
}

func deliver(tx *cloud.Tx, subscription cloud.Row, id string, in publication) error {
	if in.MessageStructure == "json" {
		byProtocol := aws.Document(value.String(in.Message))
		in.Message = byProtocol.Get(protocol(subscription)).Or(byProtocol.Get("default")).Text()
	}
	if wanted, err := wants(subscription, in); !wanted || err != nil {
		return err
	}
	envelope := value.Map(
		toolkit.Pair("Type", "Notification"), toolkit.Pair("MessageId", id), toolkit.Pair("TopicArn", in.TopicARN),
		toolkit.Pair("Subject", in.Subject), toolkit.Pair("Message", in.Message),
		toolkit.Pair("Timestamp", tx.Now().Format("2006-01-02T15:04:05.000Z")),
		value.Pair("MessageAttributes", toolkit.NonEmpty(in.MessageAttributes.MapChildren(func(attribute value.Value) value.Value {
			return value.Map(value.Pair("Type", attribute.Get("DataType")),
				value.Pair("Value", attribute.Get("StringValue").Or(attribute.Get("BinaryValue"))))
		}))),
	)
	delivery := cloud.Delivery{Service: "sns.amazonaws.com", Source: in.TopicARN, To: subscription.Text("Endpoint"), Payload: envelope.JSON()}
	if subscription.Model.Get("RawMessageDelivery").IsTrue() {
		delivery.Payload, delivery.Attributes = in.Message, in.MessageAttributes
	}
	delivery.GroupID, delivery.DeduplicationID = in.MessageGroupID, in.MessageDeduplicationID
	deadLetter := delivery
	switch protocol(subscription) {
	case "sqs":
	case "lambda":
		always := value.Map(value.Pair("Subject", value.Null()), value.Pair("MessageAttributes", value.Map()))
		delivery.Payload = toolkit.One("Records", value.List(value.Map(
			toolkit.Pair("EventSource", "aws:sns"), toolkit.Pair("EventVersion", "1.0"),
			toolkit.Pair("EventSubscriptionArn", subscription.ID), value.Pair("Sns", always.Merge(envelope)),
		))).JSON()
	default:
		// The endpoint may hold a password.
		tx.Report(in.TopicARN, "nothing was delivered to %s: formwork does not deliver by %s", subscription.ID, protocol(subscription))
		return nil
	}
	// As on AWS, the publisher does not hear of a subscriber that is not reached.
	deadLetter.To = aws.Document(subscription.Model.Get("RedrivePolicy")).Get("deadLetterTargetArn").Text()
	if tx.Deliver(delivery) != nil && deadLetter.To != "" {
		_ = tx.Deliver(deadLetter) // a failure is reported
	}
	return nil
}

type batchEntry struct {
	publication
	ID string
}

type batchOutcome struct {
	ID, MessageID, Code, Message string
	SenderFault                  bool
}

func publishBatch(tx *cloud.Tx, in struct {
	TopicARN                   string
	PublishBatchRequestEntries []batchEntry
},
) (out struct{ Successful, Failed []batchOutcome }, err error) {
	const most = 10
	entries := in.PublishBatchRequestEntries
	switch _, _, err := findTopic(tx, in.TopicARN); {
	case err != nil:
		return out, err
	case len(entries) == 0:
		return out, cloud.Refuse("EmptyBatchRequest", "The batch request doesn't contain any entries.")
	case len(entries) > most:
		return out, cloud.Refuse("TooManyEntriesInBatchRequest", "The batch request contains more entries than permissible.")
	}
	out.Successful, out.Failed = []batchOutcome{}, []batchOutcome{}
	for i, entry := range entries {
		if slices.ContainsFunc(entries[:i], func(other batchEntry) bool { return other.ID == entry.ID }) {
			return out, cloud.Refuse("BatchEntryIdsNotDistinct", "Two or more batch entries in the request have the same Id.")
		}
		entry.TopicARN = in.TopicARN
		switch sent, err := publish(tx, entry.publication); {
		case err == nil:
			out.Successful = append(out.Successful, batchOutcome{ID: entry.ID, MessageID: sent.MessageID})
		case cloud.AsRefusal(err) != nil:
			out.Failed = append(out.Failed, batchOutcome{ID: entry.ID, Code: cloud.AsRefusal(err).Code, Message: err.Error(), SenderFault: true})
		default:
			return out, err
		}
	}
	return out, nil
}
