package s3

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const notificationProperty = "NotificationConfiguration"

// destinationKind is a list in the API's notification configuration.
type destinationKind struct {
	list, member, element, typeName, missing string
	isTested                                 bool
}

var destinationKinds = [...]destinationKind{
	{"TopicConfigurations", "TopicArn", "Topic", "AWS::SNS::Topic", "The destination topic does not exist", true},
	{"QueueConfigurations", "QueueArn", "Queue", "AWS::SQS::Queue", "The destination queue does not exist", true},
	{"LambdaFunctionConfigurations", "LambdaFunctionArn", "CloudFunction", "AWS::Lambda::Function", "The destination function does not exist", false},
}

type destination struct {
	destinationKind
	arn   string
	entry value.Value
}

func destinationsIn(configuration value.Value) (all []destination) {
	for _, kind := range destinationKinds {
		for _, entry := range configuration.Get(kind.list).Items() {
			all = append(all, destination{kind, entry.Get(kind.member).Text(), entry})
		}
	}
	return all
}

// notificationsOf returns a bucket's configuration in the API's shape, however it was set.
func notificationsOf(bucket cloud.Row) value.Value {
	return notificationSetting().document(bucket, bucket.Model.Get(notificationProperty)).Get(notificationProperty)
}

func notificationSetting() setting {
	shared := toolkit.Rename("Events", "Event").Move(toolkit.Path{"Filter", "Key", "FilterRules"}, toolkit.Path{"Filter", "S3Key", "Rules"})
	return setting{
		name: "BucketNotificationConfiguration", byDefault: "{}",
		member: toolkit.Path{notificationProperty}, property: notificationProperty,
		note: func(n *cloud.Notes) *cloud.BucketSetting { return &n.Notification },
		inner: toolkit.Nest("QueueConfigurations", "QueueConfigurations", shared.Rename("QueueArn", "Queue")).
			Nest("TopicConfigurations", "TopicConfigurations", shared.Rename("TopicArn", "Topic")).
			Nest("LambdaFunctionConfigurations", "LambdaConfigurations", shared.Rename("LambdaFunctionArn", "Function")),
		toAPI: listEvents, toSchema: splitEvents,
	}
}

func putNotifications(tx *cloud.Tx, in value.Value) (none toolkit.None, _ error) {
	bucket, err := inBucket{in.Get("Bucket").Text(), in.Get("ExpectedBucketOwner").Text()}.find(tx)
	if err != nil {
		return none, err
	}
	tx = homeOf(tx, bucket)
	configuration := completed(tx, in.Get(notificationProperty))
	for _, d := range destinationsIn(configuration) {
		if err := d.checkForm(); err != nil {
			return none, err
		}
	}
	put := func() error {
		_, err := notificationSetting().put(tx, in.With(notificationProperty, configuration))
		return err
	}
	if in.Get("SkipDestinationValidation").IsTrue() {
		return none, tx.Ignoring(cloud.DeniedRule, put)
	}
	if err := checkExistence(tx, configuration, destinationsIn(notificationsOf(bucket))); err != nil {
		return none, err
	}
	if err := put(); err != nil {
		return none, err
	}
	sendTests(tx, bucket.ID, configuration)
	return none, nil
}

// completed gives each notification an id, and spells the names of its filters as S3 does.
func completed(tx *cloud.Tx, configuration value.Value) value.Value {
	filters := []string{"Filter", "Key", "FilterRules"}
	for _, kind := range destinationKinds {
		configuration = configuration.With(kind.list, configuration.Get(kind.list).MapChildren(func(entry value.Value) value.Value {
			if rules := entry.Get(filters...); rules.Len() > 0 {
				entry = entry.WithPath(filters, rules.MapChildren(func(rule value.Value) value.Value {
					name := rule.Get("Name").Text()
					return rule.With("Name", toolkit.Text(cmp.Or(map[string]string{"prefix": "Prefix", "suffix": "Suffix"}[strings.ToLower(name)], name)))
				}))
			}
			return entry.With("Id", value.String(cmp.Or(entry.Get("Id").Text(), tx.Random("${mixed:48}"))))
		}))
	}
	return configuration
}

func invalidArgument(message, name, given string) error {
	return &wire.Error{Code: "InvalidArgument", Message: message, Details: value.Map(toolkit.Pair("ArgumentName", name), toolkit.Pair("ArgumentValue", given))}
}

func (d destination) checkForm() error {
	if _, isARN := aws.SplitARN(d.arn); !isARN {
		return invalidArgument("The ARN could not be parsed", d.element, d.arn)
	}
	for _, filter := range d.entry.Get("Filter", "Key", "FilterRules").Items() {
		if name := filter.Get("Name").Text(); name == "" || !filter.Has("Value") {
			return wire.Errorf("MalformedXML", "The XML you provided was not well-formed or did not validate against our published schema")
		} else if name != "Prefix" && name != "Suffix" {
			return invalidArgument("filter rule name must be either prefix or suffix", "FilterRule.Name", name)
		}
	}
	return nil
}

// checkExistence refuses the destinations that are not there, but for those that a stack has taken on trust before.
// Whether the others admit S3 is for a rule to say.
func checkExistence(tx *cloud.Tx, configuration value.Value, before []destination) error {
	refusal := &wire.Error{Code: "InvalidArgument", Message: "Unable to validate the following destination configurations"}
	var details []value.Entry
	for _, d := range destinationsIn(configuration) {
		there, id := tx.Locate(d.typeName, d.arn)
		if there.Get(d.typeName, id).Exists() {
			continue
		}
		if !there.Gone(d.typeName, id) {
			if slices.ContainsFunc(before, func(old destination) bool { return old.arn == d.arn }) {
				continue
			}
			refusal.Unsupported = "it needs " + d.arn + ", which was never made here"
		}
		n := strconv.Itoa(len(details)/2 + 1)
		details = append(details, toolkit.Pair("ArgumentName"+n, d.arn), toolkit.Pair("ArgumentValue"+n, d.missing))
	}
	if refusal.Details = value.Map(details...); details == nil {
		return nil
	}
	return refusal
}

// testNewDestinations is a bucket's hook. A call sends its own tests, unless it is told not to.
func testNewDestinations(tx *cloud.Tx, c *cloud.Change) error {
	if c.ByStack() && !tx.IsRehearsal() && c.Changed(notificationProperty) {
		sendTests(tx, c.ID, notificationsOf(c.Row))
	}
	return nil
}

func sendTests(tx *cloud.Tx, bucket string, configuration value.Value) {
	sent := map[string]bool{}
	for _, d := range destinationsIn(configuration) {
		if there, id := tx.Locate(d.typeName, d.arn); !d.isTested || sent[d.arn] || !there.Get(d.typeName, id).Exists() {
			continue
		}
		sent[d.arn] = true
		send(tx, bucket, d.arn, value.Map(
			toolkit.Pair("Service", "Amazon S3"), toolkit.Pair("Event", "s3:TestEvent"), toolkit.Pair("Time", tx.Now().Format(millisLayout)),
			toolkit.Pair("Bucket", bucket), toolkit.Pair("RequestId", tx.Random("${uuid}")), toolkit.Pair("HostId", tx.Random("${mixed:76}"))))
	}
}
