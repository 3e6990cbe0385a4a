package sqs

import (
	"cmp"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// API returns the served operations.
func (s *Service) API() *wire.Service {
	api := toolkit.NewService("sqs")
	api.Missing = func(member string) error {
		return refuse("MissingParameter", "", "The request must contain the parameter %s.", member)
	}
	cloud.Handle(s.cloud, api, "CreateQueue", createQueue)
	cloud.Handle(s.cloud, api, "ListQueues", listQueues)
	cloud.Handle(s.cloud, api, "GetQueueUrl", func(tx *cloud.Tx, in struct{ QueueName, QueueOwnerAWSAccountID string }) (onQueue, error) {
		_, queue, err := find(tx, in.QueueOwnerAWSAccountID+"/"+in.QueueName)
		return onQueue{queue.ID}, err
	})
	serve(s, api, "DeleteQueue", func(tx *cloud.Tx, queue cloud.Row, _ onQueue) (toolkit.None, error) {
		return toolkit.None{}, tx.Delete(QueueType, queue.ID)
	})
	serve(s, api, "GetQueueAttributes", getAttributes)
	serve(s, api, "SetQueueAttributes", setAttributes)
	for _, operation := range []string{"TagQueue", "UntagQueue", "ListQueueTags"} {
		serve(s, api, operation, retag)
	}
	s.serveMessages(api)
	return api
}

type onQueue struct{ QueueURL string }

func (in onQueue) address() string { return in.QueueURL }

// serve handles an operation on one queue, in that queue's scope.
func serve[In interface{ address() string }, Out any](s *Service, api *wire.Service, operation string,
	work func(*cloud.Tx, cloud.Row, In) (Out, error),
) {
	cloud.Handle(s.cloud, api, operation, func(tx *cloud.Tx, in In) (out Out, err error) {
		tx, queue, err := find(tx, in.address())
		if err != nil {
			return out, err
		}
		return work(tx, queue, in)
	})
}

func unknownAttribute(name string) error {
	return refuse("InvalidAttributeName", "", "Unknown Attribute %s.", name)
}

// isSettable reports whether an attribute is also a property, which all but the policy are.
func isSettable(tx *cloud.Tx, name string) bool {
	return name != "QueueName" && name != "Tags" && slices.Contains(tx.Type(QueueType).Properties(), name)
}

// withAttributes returns a queue with the API's attributes applied. An empty one is removed.
func withAttributes(tx *cloud.Tx, queue cloud.Row, attributes value.Value) (cloud.Row, error) {
	for _, attribute := range attributes.Entries() {
		name, setting := attribute.Key, toolkit.Text(attribute.Value.Text())
		if strings.HasSuffix(name, "Policy") && !setting.IsAbsent() {
			if setting = aws.Document(setting); setting.IsAbsent() {
				return queue, refuse("InvalidAttributeValue", "", "Invalid value for the parameter %s.", name)
			}
		}
		switch {
		case name == "Policy":
			queue = toolkit.WithPolicy(queue, setting)
		case isSettable(tx, name):
			queue.Model = queue.Model.With(name, setting)
		default:
			return queue, unknownAttribute(name)
		}
	}
	return queue, nil
}

func createQueue(tx *cloud.Tx, in struct {
	QueueName        string
	Attributes, Tags value.Value
},
) (onQueue, error) {
	named := value.Map(value.Pair("QueueName", value.String(in.QueueName)), value.Pair("Tags", toolkit.NonEmpty(aws.TagList(in.Tags))))
	wanted, err := withAttributes(tx, cloud.Row{Model: named}, in.Attributes)
	if err != nil {
		return onQueue{}, err
	}
	if in.QueueName == "" { // which a stack takes as the wish for a generated name
		return onQueue{}, refuse("InvalidParameterValue", "", "Queue name cannot be empty")
	}
	if _, id := Locate(tx, in.QueueName); aws.OnlyOf(in.QueueName, "-_.") && tx.Get(QueueType, id).Exists() && !tx.Get(QueueType, id).Assumed {
		have := attributesOf(tx, tx.Get(QueueType, id))
		for _, name := range in.Attributes.Keys() {
			if name != "Policy" && !value.Equal(have.Get(name), wanted.Model.Get(name)) {
				return onQueue{}, refuse("QueueNameExists", "QueueAlreadyExists",
					"A queue already exists with the same name and a different value for attribute %s", name)
			}
		}
		return onQueue{id}, nil
	}
	queue, err := tx.Create(QueueType, wanted.Model)
	if err == nil {
		tx.Put(toolkit.WithPolicy(queue, toolkit.Policy(wanted)))
	}
	return onQueue{queue.ID}, err
}

func setAttributes(tx *cloud.Tx, queue cloud.Row, in struct {
	onQueue
	Attributes value.Value
},
) (toolkit.None, error) {
	wanted, err := withAttributes(tx, queue, in.Attributes)
	if err == nil {
		_, err = tx.Update(toolkit.WithPolicy(queue, toolkit.Policy(wanted)), wanted.Model)
	}
	return toolkit.None{}, err
}

func attributesOf(tx *cloud.Tx, queue cloud.Row) value.Value {
	visible, hidden, delayed := countMessages(tx, queue)
	defaults := []value.Entry{
		toolkit.Pair("QueueArn", queue.Text("Arn")), value.Pair("Policy", toolkit.Policy(queue)),
		value.Pair("ApproximateNumberOfMessages", value.Int(visible)),
		value.Pair("ApproximateNumberOfMessagesNotVisible", value.Int(hidden)),
		value.Pair("ApproximateNumberOfMessagesDelayed", value.Int(delayed)),
		value.Pair("CreatedTimestamp", value.Int(int(queue.Created.Unix()))),
		value.Pair("LastModifiedTimestamp", value.Int(int(queue.Modified.Unix()))),
		value.Pair("SqsManagedSseEnabled", value.Bool(!queue.Model.Has("KmsMasterKeyId"))),
	}
	for _, setting := range usualSettings {
		defaults = append(defaults, value.Pair(setting.name, value.Int(setting.usual)))
	}
	if isFIFO(queue) {
		defaults = append(defaults, toolkit.Pair("ContentBasedDeduplication", "false"), toolkit.Pair("DeduplicationScope", "queue"),
			toolkit.Pair("FifoThroughputLimit", "perQueue"))
	}
	return value.Map(defaults...).Merge(queue.Model.Without("QueueName", "QueueUrl", "Arn", "Tags"))
}

func getAttributes(tx *cloud.Tx, queue cloud.Row, in struct {
	onQueue
	AttributeNames []string
},
) (value.Value, error) {
	attributes := attributesOf(tx, queue)
	for _, name := range in.AttributeNames {
		if name != "All" && name != "Policy" && !attributes.Has(name) && !isSettable(tx, name) {
			return value.Value{}, unknownAttribute(name)
		}
	}
	if !slices.Contains(in.AttributeNames, "All") {
		attributes = toolkit.Pick(attributes, in.AttributeNames...)
	}
	return toolkit.One("Attributes", toolkit.NonEmpty(attributes)), nil
}

func listQueues(tx *cloud.Tx, in struct {
	QueueNamePrefix, NextToken string
	MaxResults                 int
},
) (value.Value, error) {
	_, start := Locate(tx, "")
	queues, next, err := toolkit.Query{Type: QueueType, Prefix: start + in.QueueNamePrefix}.Page(tx, in.NextToken, cmp.Or(in.MaxResults, 1000))
	urls := toolkit.Each(queues, func(queue cloud.Row) value.Value { return value.String(queue.ID) })
	return value.Map(value.Pair("QueueUrls", toolkit.NonEmpty(urls)), toolkit.Pair("NextToken", next)), err
}

func retag(tx *cloud.Tx, queue cloud.Row, in struct {
	onQueue
	Tags    value.Value
	TagKeys []string
},
) (value.Value, error) {
	return toolkit.One("Tags", toolkit.NonEmpty(aws.TagMap(toolkit.ApplyTags(tx, queue, in.Tags, in.TagKeys)))), nil
}
