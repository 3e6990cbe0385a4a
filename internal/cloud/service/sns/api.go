package sns

import (
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	pageSize = 100
	// Just after a deployment, AWS does not yet count a pending subscription. How long that lasts is a guess.
	countingLag = time.Minute

	defaultDeliveryPolicy = `{"http":{"defaultHealthyRetryPolicy":{"minDelayTarget":20,"maxDelayTarget":20,"numRetries":3,` +
		`"numMaxDelayRetries":0,"numNoDelayRetries":0,"numMinDelayRetries":0,"backoffFunction":"linear"},` +
		`"disableSubscriptionOverrides":false,"defaultRequestPolicy":{"headerContentType":"text/plain; charset=UTF-8"}}}`
)

// API returns the served operations.
func (s *Service) API() *wire.Service {
	api := toolkit.NewService("sns")
	cloud.Handle(s.cloud, api, "CreateTopic", createTopic)
	cloud.Handle(s.cloud, api, "DeleteTopic", func(tx *cloud.Tx, in onTopic) (toolkit.None, error) {
		if tx, topic, err := findTopic(tx, in.TopicARN); err == nil {
			return toolkit.None{}, tx.Delete(topicType, topic.ID)
		}
		return toolkit.None{}, checkTopicARN(in.TopicARN)
	})
	cloud.Handle(s.cloud, api, "ListTopics", func(tx *cloud.Tx, in struct{ NextToken string }) (value.Value, error) {
		topics, next, err := toolkit.Query{Type: topicType}.Page(tx, in.NextToken, pageSize)
		listed := toolkit.Each(topics, func(topic cloud.Row) value.Value { return topic.Model })
		return value.Map(value.Pair("Topics", listed), toolkit.Pair("NextToken", next)), err
	})
	cloud.Handle(s.cloud, api, "GetTopicAttributes", topicAttributes)
	cloud.Handle(s.cloud, api, "SetTopicAttributes", setTopicAttribute)
	cloud.Handle(s.cloud, api, "Subscribe", subscribe)
	cloud.Handle(s.cloud, api, "Unsubscribe", func(tx *cloud.Tx, in onSubscription) (toolkit.None, error) {
		if row, err := in.find(tx); err == nil {
			return toolkit.None{}, remove(tx, row)
		}
		return toolkit.None{}, nil
	})
	cloud.Handle(s.cloud, api, "ListSubscriptions", listSubscriptions)
	cloud.Handle(s.cloud, api, "ListSubscriptionsByTopic", listSubscriptions)
	cloud.Handle(s.cloud, api, "GetSubscriptionAttributes", subscriptionAttributes)
	cloud.Handle(s.cloud, api, "SetSubscriptionAttributes", setSubscriptionAttribute)
	cloud.Handle(s.cloud, api, "PublishBatch", publishBatch)
	cloud.Handle(s.cloud, api, "Publish", publish)
	for _, operation := range []string{"TagResource", "UntagResource", "ListTagsForResource"} {
		cloud.Handle(s.cloud, api, operation, retag)
	}
	return api
}

type onTopic struct{ TopicARN string }

type onSubscription struct{ SubscriptionARN string }

func (in onSubscription) find(tx *cloud.Tx) (cloud.Row, error) {
	if _, topic, err := findTopic(tx, in.SubscriptionARN[:max(strings.LastIndexByte(in.SubscriptionARN, ':'), 0)]); err == nil {
		for _, row := range subscriptions(tx, topic) {
			if row.ID == in.SubscriptionARN {
				return row, nil
			}
		}
	}
	return tx.Find(subscriptionType, in.SubscriptionARN)
}

type attribute struct{ AttributeName, AttributeValue string }

// apply sets an attribute as the property of the same name. An empty one is removed.
func (a attribute) apply(tx *cloud.Tx, row cloud.Row) (cloud.Row, error) {
	name, setting := a.AttributeName, toolkit.Text(a.AttributeValue)
	if strings.HasSuffix(name, "Policy") && !setting.IsAbsent() {
		if setting = aws.Document(setting); setting.IsAbsent() {
			return row, invalid("%s: failed to parse JSON.", name)
		}
	}
	structural := []string{"TopicName", "TopicArn", "Tags", "Subscription", "Protocol", "Endpoint", "Region"}
	switch {
	case name == "Policy" && row.Type == topicType:
		return toolkit.WithPolicy(row, setting), nil
	case slices.Contains(structural, name) || !slices.Contains(tx.Type(row.Type).Properties(), name):
		return row, invalid("AttributeName %s is not one that formwork keeps", name)
	}
	row.Model = row.Model.With(name, setting)
	return row, nil
}

func applyAll(tx *cloud.Tx, row cloud.Row, attributes value.Value) (_ cloud.Row, err error) {
	for _, entry := range attributes.Entries() {
		if row, err = (attribute{entry.Key, entry.Value.Text()}).apply(tx, row); err != nil {
			break
		}
	}
	return row, err
}

// hasAttributes reports whether a row already has the attributes that a repeated call asks for.
func hasAttributes(existing, wanted cloud.Row, attributes value.Value) bool {
	return value.Equal(toolkit.Pick(existing.Model, attributes.Keys()...), toolkit.Pick(wanted.Model, attributes.Keys()...))
}

func createTopic(tx *cloud.Tx, in struct {
	Name             string
	Attributes, Tags value.Value
},
) (onTopic, error) {
	if in.Name == "" {
		return onTopic{}, invalid("Topic Name")
	}
	named := value.Map(toolkit.Pair("TopicName", in.Name), value.Pair("Tags", toolkit.NonEmpty(in.Tags)))
	wanted, err := applyAll(tx, cloud.Row{Type: topicType, Model: named}, in.Attributes)
	if err != nil {
		return onTopic{}, err
	}
	topic := tx.Get(topicType, tx.Scope.ARN("sns", in.Name))
	switch {
	case !topic.Exists() || topic.Assumed:
		if topic, err = tx.Create(topicType, wanted.Model); err == nil {
			tx.Put(toolkit.WithPolicy(topic, toolkit.Policy(wanted)))
		}
	case !hasAttributes(topic, wanted, in.Attributes):
		err = invalid("Attributes Reason: Topic already exists with different attributes")
	}
	return onTopic{topic.ID}, err
}

func topicAttributes(tx *cloud.Tx, in onTopic) (value.Value, error) {
	tx, topic, err := findTopic(tx, in.TopicARN)
	var pending, confirmed int
	for _, row := range subscriptions(tx, topic) {
		if !isPending(row) {
			confirmed++
		} else if tx.Now().Sub(row.Created) > countingLag {
			pending++
		}
	}
	defaults := value.Map(
		toolkit.Pair("Owner", tx.Scope.Account), value.Pair("DisplayName", value.String("")),
		value.Pair("Policy", toolkit.Policy(topic).Or(defaultPolicy(topic.ID, tx.Scope.Account))),
		toolkit.Pair("EffectiveDeliveryPolicy", defaultDeliveryPolicy), value.Pair("SubscriptionsConfirmed", value.Int(confirmed)),
		value.Pair("SubscriptionsPending", value.Int(pending)), value.Pair("SubscriptionsDeleted", value.Int(0)),
	)
	if isFIFO(topic) {
		defaults = defaults.With("ContentBasedDeduplication", value.Bool(false))
	}
	return toolkit.One("Attributes", defaults.Merge(topic.Model.Without("TopicName", "Tags", "Subscription", "DeliveryStatusLogging"))), err
}

func defaultPolicy(topicARN, account string) value.Value {
	statement := value.Map(
		toolkit.Pair("Sid", "__default_statement_ID"), toolkit.Pair("Effect", "Allow"),
		value.Pair("Principal", value.Map(toolkit.Pair("AWS", "*"))),
		value.Pair("Action", value.Strings("SNS:GetTopicAttributes", "SNS:SetTopicAttributes", "SNS:AddPermission",
			"SNS:RemovePermission", "SNS:DeleteTopic", "SNS:Subscribe", "SNS:ListSubscriptionsByTopic", "SNS:Publish")),
		toolkit.Pair("Resource", topicARN),
		value.Pair("Condition", toolkit.One("StringEquals", value.Map(toolkit.Pair("AWS:SourceOwner", account)))),
	)
	return value.Map(toolkit.Pair("Version", "2008-10-17"), toolkit.Pair("Id", "__default_policy_ID"),
		value.Pair("Statement", value.List(statement)))
}

func setTopicAttribute(tx *cloud.Tx, in struct {
	onTopic
	attribute
},
) (toolkit.None, error) {
	tx, topic, err := findTopic(tx, in.TopicARN)
	if err != nil {
		return toolkit.None{}, err
	}
	wanted, err := in.apply(tx, topic)
	if err == nil {
		_, err = tx.Update(toolkit.WithPolicy(topic, toolkit.Policy(wanted)), wanted.Model)
	}
	return toolkit.None{}, err
}

func subscribe(tx *cloud.Tx, in struct {
	onTopic
	Protocol, Endpoint    string
	Attributes            value.Value
	ReturnSubscriptionARN bool
},
) (onSubscription, error) {
	_, topic, err := findTopic(tx, in.TopicARN)
	if err != nil {
		return onSubscription{}, err
	}
	named := value.Map(toolkit.Pair("TopicArn", topic.ID), toolkit.Pair("Protocol", in.Protocol), toolkit.Pair("Endpoint", in.Endpoint))
	wanted, err := applyAll(tx, cloud.Row{Type: subscriptionType, Model: named}, in.Attributes)
	row := subscribed(tx, topic, named)
	switch {
	case err != nil:
	case !row.Exists():
		row, err = tx.Create(subscriptionType, wanted.Model)
	case !hasAttributes(row, wanted, in.Attributes):
		err = invalid("Attributes Reason: Subscription already exists with different attributes")
	}
	if isPending(row) && !in.ReturnSubscriptionARN {
		return onSubscription{"pending confirmation"}, err
	}
	return onSubscription{row.ID}, err
}

func showSubscription(row cloud.Row) value.Value {
	return row.Model.Without("Arn", "Region").Merge(value.Map(
		toolkit.Pair("SubscriptionArn", row.ID), toolkit.Pair("Owner", home(row).Account), toolkit.Pair("Protocol", protocol(row))))
}

func listSubscriptions(tx *cloud.Tx, in struct {
	TopicARN  *string
	NextToken string
},
) (value.Value, error) {
	var rows []cloud.Row
	var topic cloud.Row
	var next string
	var err error
	if in.TopicARN == nil {
		rows, next, err = toolkit.Query{Type: subscriptionType}.Page(tx, in.NextToken, pageSize)
	} else if _, topic, err = findTopic(tx, *in.TopicARN); err == nil {
		rows, next, err = toolkit.Page(subscriptions(tx, topic), toolkit.ByID, in.NextToken, pageSize)
	}
	listed := toolkit.Each(rows, func(row cloud.Row) value.Value {
		if isPending(row) {
			row.ID = "PendingConfirmation"
		}
		return showSubscription(row)
	})
	return value.Map(value.Pair("Subscriptions", listed), toolkit.Pair("NextToken", next)), err
}

func subscriptionAttributes(tx *cloud.Tx, in onSubscription) (value.Value, error) {
	row, err := in.find(tx)
	defaults := value.Map(
		value.Pair("PendingConfirmation", value.Bool(isPending(row))), value.Pair("RawMessageDelivery", value.Bool(false)),
		value.Pair("ConfirmationWasAuthenticated", value.Bool(!isPending(row))),
	)
	return toolkit.One("Attributes", defaults.Merge(showSubscription(row))), err
}

func setSubscriptionAttribute(tx *cloud.Tx, in struct {
	onSubscription
	attribute
},
) (toolkit.None, error) {
	row, err := in.find(tx)
	if err != nil {
		return toolkit.None{}, err
	}
	wanted, err := in.apply(tx, row)
	if err == nil {
		_, err = tx.In(home(row)).Update(row, wanted.Model)
	}
	return toolkit.None{}, err
}

func retag(tx *cloud.Tx, in struct {
	ResourceARN string
	Tags        value.Value
	TagKeys     []string
},
) (value.Value, error) {
	tx, topic, err := findTopic(tx, in.ResourceARN)
	if err != nil {
		return value.Value{}, wire.Errorf("ResourceNotFound", "Resource does not exist")
	}
	return toolkit.One("Tags", toolkit.ApplyTags(tx, topic, in.Tags, in.TagKeys)), nil
}
