// Package sns is the local cloud's SNS: topics, subscriptions, and delivery to queues
// and functions. Nothing is ever sent to an address outside formwork.
package sns

import (
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/provider"
	"formwork/internal/rule"
	rules "formwork/internal/rules/sns"
	"formwork/internal/value"
)

const (
	topicType        = "AWS::SNS::Topic"
	subscriptionType = "AWS::SNS::Subscription"
)

// Service is SNS.
type Service struct {
	cloud *cloud.Cloud
}

// New gives a cloud SNS's hooks.
func New(c *cloud.Cloud) *Service {
	c.Register(topicType, cloud.Hooks{
		Locate: locate,
		Prepare: func(_ *cloud.Tx, c *cloud.Change) error {
			if c.Action == provider.Create && isFIFO(c.Row) {
				c.Name += rules.FIFOSuffix
			}
			return nil
		},
		Create: settleTopic, Update: settleTopic, Delete: dropSubscriptions, View: viewTopic,
		Assume: func(_ *cloud.Tx, row *cloud.Row) {
			row.Set("TopicName", row.ID[strings.LastIndexByte(row.ID, ':')+1:])
			if strings.HasSuffix(row.ID, rules.FIFOSuffix) {
				row.Model = row.Model.With("FifoTopic", value.Bool(true))
			}
		},
		Missing: func(string) error { return cloud.Refuse("NotFound", "Topic does not exist") },
		Taken: func(other cloud.Row) error {
			return cloud.Refuse("AlreadyExists", "Topic creation failed because the topic already exists").
				Because(other.Ref).Worded(rule.FromHandler)
		},
	})
	c.Register(subscriptionType, cloud.Hooks{
		Create: link, Delete: unlink, Refers: []cloud.Referral{{Property: "TopicArn", Type: topicType}},
		Missing: func(string) error { return cloud.Refuse("NotFound", "Subscription does not exist") },
	})
	c.Register("AWS::SNS::TopicPolicy", toolkit.PolicyHooks(topicType, "Topics", "PolicyDocument"))
	c.Register("AWS::SNS::TopicInlinePolicy", toolkit.PolicyHooks(topicType, "TopicArn", "PolicyDocument"))
	c.Accept("sns", cloud.Recipient{Action: "sns:Publish", Take: func(tx *cloud.Tx, d cloud.Delivery) error {
		_, err := publish(tx, publication{
			TopicARN: d.To, Subject: d.Subject, Message: d.Payload, MessageGroupID: d.GroupID, MessageDeduplicationID: d.DeduplicationID, MessageAttributes: d.Attributes,
		})
		return err
	}})
	return &Service{c}
}

func invalid(format string, args ...any) *cloud.Refusal {
	return cloud.Refuse("InvalidParameter", "Invalid parameter: "+format, args...)
}

func locate(tx *cloud.Tx, address string) (*cloud.Tx, string) {
	if arn, ok := aws.ParseARN(address); ok && arn.Scope.Region != "" {
		tx = tx.In(arn.Scope)
	}
	return tx, address
}

func checkTopicARN(address string) error {
	if !rules.IsARNOf("sns", address) {
		return invalid("TopicArn")
	}
	return nil
}

// findTopic returns a topic, with the transaction as seen from its scope.
func findTopic(tx *cloud.Tx, address string) (*cloud.Tx, cloud.Row, error) {
	if err := checkTopicARN(address); err != nil {
		return tx, cloud.Row{}, err
	}
	tx, id := locate(tx, address)
	topic, err := tx.Find(topicType, id)
	return tx, topic, err
}

func isFIFO(topic cloud.Row) bool { return topic.Model.Get("FifoTopic").IsTrue() }

// settleTopic makes the subscriptions in a topic's properties real.
func settleTopic(tx *cloud.Tx, c *cloud.Change) error {
	if !c.Changed("Subscription") {
		return nil
	}
	c.Row = tx.Put(c.Row)
	wanted := c.Model.Get("Subscription").Items()
	for _, old := range c.Old.Model.Get("Subscription").Items() {
		row := subscribed(tx, c.Row, old)
		if row.Exists() && !slices.ContainsFunc(wanted, func(item value.Value) bool { return value.Equal(item, old) }) {
			if err := remove(tx, row); err != nil {
				return err
			}
		}
	}
	for _, item := range wanted {
		if item.IsMap() && !subscribed(tx, tx.Get(topicType, c.ID), item).Exists() {
			if _, err := tx.Create(subscriptionType, item.With("TopicArn", value.String(c.ID))); err != nil {
				return err
			}
		}
	}
	c.Row = c.WithNotes(func(n *cloud.Notes) { *n = tx.Get(topicType, c.ID).Notes() })
	return nil
}

func viewTopic(tx *cloud.Tx, topic cloud.Row) value.Value {
	if !topic.Model.Has("Subscription") {
		return topic.Model
	}
	return topic.Model.With("Subscription", toolkit.Keep(topic.Model.Get("Subscription"), func(item value.Value) bool {
		return subscribed(tx, topic, item).Exists()
	}))
}

func dropSubscriptions(tx *cloud.Tx, c *cloud.Change) error {
	for _, row := range subscriptions(tx, c.Row) {
		if err := remove(tx, row); err != nil {
			return err
		}
	}
	c.Row = c.WithNotes(func(n *cloud.Notes) { n.Subscriptions = value.Value{} })
	return nil
}

// A subscription's row is in the scope of the stack or caller that made it, which may
// not be the topic's. So the topic notes the account and region of each.

func home(subscription cloud.Row) aws.Scope {
	return aws.Scope{Account: subscription.Notes().Owner, Region: subscription.Region}
}

func remove(tx *cloud.Tx, subscription cloud.Row) error {
	return tx.In(home(subscription)).Delete(subscriptionType, subscription.ID)
}

func subscriptions(tx *cloud.Tx, topic cloud.Row) (rows []cloud.Row) {
	for _, noted := range topic.Notes().Subscriptions.Entries() {
		scope := aws.Scope{Account: noted.Value.Index(0).Text(), Region: noted.Value.Index(1).Text()}
		if row := tx.In(scope).Get(subscriptionType, noted.Key); row.Exists() {
			rows = append(rows, row)
		}
	}
	return rows
}

// subscribed returns a topic's subscription with the protocol and endpoint of wanted, or the zero Row.
func subscribed(tx *cloud.Tx, topic cloud.Row, wanted value.Value) cloud.Row {
	return cloud.First(slices.DeleteFunc(subscriptions(tx, topic), func(row cloud.Row) bool {
		return protocol(row) != strings.ToLower(wanted.Get("Protocol").Text()) || row.Text("Endpoint") != wanted.Get("Endpoint").Text()
	}))
}

func protocol(subscription cloud.Row) string { return strings.ToLower(subscription.Text("Protocol")) }

// isPending reports whether a subscription waits for a confirmation, which here never comes.
func isPending(subscription cloud.Row) bool {
	return strings.HasPrefix(protocol(subscription), "email") || strings.HasPrefix(protocol(subscription), "http")
}

func link(tx *cloud.Tx, c *cloud.Change) error {
	c.Row = c.WithNotes(func(n *cloud.Notes) { n.Owner = tx.Scope.Account })
	there, id := locate(tx, c.Text("TopicArn"))
	if topic := there.Get(topicType, id); topic.Exists() {
		scope := value.Strings(tx.Scope.Account, tx.Scope.Region)
		there.Put(topic.WithNotes(func(n *cloud.Notes) { n.Subscriptions = n.Subscriptions.With(c.ID, scope) }))
	}
	return nil
}

func unlink(tx *cloud.Tx, c *cloud.Change) error {
	there, id := locate(tx, c.Text("TopicArn"))
	if topic := there.Get(topicType, id); topic.Exists() {
		there.Put(topic.WithNotes(func(n *cloud.Notes) { n.Subscriptions = n.Subscriptions.Without(c.ID) }))
	}
	return nil
}
