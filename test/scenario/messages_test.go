package scenario

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

func (w *world) queueAttribute(url string, name types.QueueAttributeName) string {
	return must(sqs.NewFromConfig(w.config).GetQueueAttributes(w.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: &url, AttributeNames: []types.QueueAttributeName{name},
	})).Attributes[string(name)]
}

func (w *world) receive(url string) []types.Message {
	return must(sqs.NewFromConfig(w.config).ReceiveMessage(w.Context(), &sqs.ReceiveMessageInput{QueueUrl: &url, MaxNumberOfMessages: 10})).Messages
}

func body(m types.Message) *string { return m.Body }

func TestMessagesGoToTheDeadLetterQueue(t *testing.T) {
	w := newWorld(t)
	w.create(`
Resources:
  Dead: {Type: AWS::SQS::Queue}
  Work: {Type: AWS::SQS::Queue, Properties: {VisibilityTimeout: 0, RedrivePolicy: {deadLetterTargetArn: !GetAtt Dead.Arn, maxReceiveCount: 2}}}
Outputs: {Dead: {Value: !Ref Dead}, Work: {Value: !Ref Work}}`)
	out, client := w.ends("CREATE_COMPLETE"), sqs.NewFromConfig(w.config)
	must(client.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: new(out["Work"]), MessageBody: new("job")}))
	for _, want := range []string{"job", "job", ""} {
		w.equal(words(w.receive(out["Work"]), body), want)
	}
	w.equal(words(w.receive(out["Dead"]), body), "job")
	w.equal(w.queueAttribute(out["Dead"], "ApproximateNumberOfMessagesNotVisible"), "1")

	must(client.SetQueueAttributes(t.Context(), &sqs.SetQueueAttributesInput{QueueUrl: new(out["Work"]), Attributes: map[string]string{"VisibilityTimeout": "5"}}))
	must(client.DeleteQueue(t.Context(), &sqs.DeleteQueueInput{QueueUrl: new(out["Dead"])}))
	w.equal(w.drift(), "Dead DELETED; Work MODIFIED /VisibilityTimeout")
	w.has(outcome(client.PurgeQueue(t.Context(), &sqs.PurgeQueueInput{QueueUrl: new(out["Dead"])})), "AWS.SimpleQueueService.NonExistentQueue")
}

func TestAFIFOQueueKeepsOrderAndDropsRepeats(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	client := sqs.NewFromConfig(w.config)
	create := &sqs.CreateQueueInput{QueueName: new("jobs.fifo"), Attributes: map[string]string{"FifoQueue": "true", "ContentBasedDeduplication": "true"}}
	url := must(client.CreateQueue(ctx, create)).QueueUrl
	w.equal(*must(client.CreateQueue(ctx, create)).QueueUrl, *url)
	for _, text := range []string{"a1", "a1", "a2", "b1"} {
		must(client.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: url, MessageBody: &text, MessageGroupId: new(text[:1])}))
	}
	first := must(client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: url})).Messages[0]
	w.equal(words(w.receive(*url), body), "b1")

	waited := make(chan []types.Message)
	go func() {
		waited <- must(client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: url, WaitTimeSeconds: 20, MaxNumberOfMessages: 10})).Messages
	}()
	must(client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: url, ReceiptHandle: first.ReceiptHandle}))
	w.equal(words(<-waited, body), "a2")

	must(client.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: url}))
	must(client.CreateQueue(ctx, create))
	w.equal(w.queueAttribute(*url, "ApproximateNumberOfMessagesNotVisible"), "0")
}

func TestATopicDeliversWhatEachFilterWants(t *testing.T) {
	w := newWorld(t)
	w.create(`
Resources:
  All: {Type: AWS::SQS::Queue}
  Large: {Type: AWS::SQS::Queue}
  Allowed:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref All, !Ref Large]
      PolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: sns.amazonaws.com}, Action: sqs:SendMessage, Resource: '*'}]}
  Orders: {Type: AWS::SNS::Topic, Properties: {Subscription: [{Protocol: sqs, Endpoint: !GetAtt All.Arn}]}}
  Filtered:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref Orders
      Protocol: sqs
      Endpoint: !GetAtt Large.Arn
      RawMessageDelivery: true
      FilterPolicy: {size: [{numeric: [">=", 10]}], cancelled: [{exists: false}]}
Outputs: {All: {Value: !Ref All}, Large: {Value: !Ref Large}, Orders: {Value: !Ref Orders}}`)
	out, client := w.ends("CREATE_COMPLETE"), sns.NewFromConfig(w.config)
	for _, size := range []string{"9", "10"} {
		must(client.Publish(t.Context(), &sns.PublishInput{
			TopicArn: new(out["Orders"]), Message: &size,
			MessageAttributes: map[string]snstypes.MessageAttributeValue{"size": {DataType: new("Number"), StringValue: &size}},
		}))
	}
	w.equal(words(w.receive(out["Large"]), body), "10")
	w.has(words(w.receive(out["All"]), body), `"Message":"9"`)
	w.equal(w.drift(), "")
	must(client.DeleteTopic(t.Context(), &sns.DeleteTopicInput{TopicArn: new(out["Orders"])}))
	w.equal(w.drift(), "Filtered DELETED; Orders DELETED")
}

func TestStackEventsReachASubscribedQueue(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	topics := sns.NewFromConfig(w.config)
	topic := must(topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: new("events")})).TopicArn
	url := *must(sqs.NewFromConfig(w.config).CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new("events"), Attributes: map[string]string{
		"Policy": `{"Statement": [{"Effect": "Allow", "Principal": {"Service": "sns.amazonaws.com"}, "Action": "sqs:SendMessage", "Resource": "*"}]}`,
	}})).QueueUrl
	must(topics.Subscribe(ctx, &sns.SubscribeInput{TopicArn: topic, Protocol: new("sqs"), Endpoint: new(w.queueAttribute(url, "QueueArn"))}))
	must(w.cfn.CreateStack(ctx, &cloudformation.CreateStackInput{
		StackName: w.stack, TemplateBody: new("Resources: {Topic: {Type: AWS::SNS::Topic}}"), NotificationARNs: []string{*topic},
	}))
	w.ends("CREATE_COMPLETE")
	w.has(words(w.receive(url), body), "ResourceStatus='CREATE_COMPLETE'")
}

func TestRemovingAQueuesSizeLimitSetsTheFormerDefault(t *testing.T) {
	w := newWorld(t)
	queue := func(properties string) string {
		return "Resources: {Q: {Type: AWS::SQS::Queue, Properties: {" + properties + "}}}\nOutputs: {Url: {Value: !Ref Q}}"
	}
	w.create(queue("MaximumMessageSize: 4321"))
	w.ends("CREATE_COMPLETE")
	w.update(queue(""))
	w.equal(w.queueAttribute(w.ends("UPDATE_COMPLETE")["Url"], "MaximumMessageSize"), "262144")
}

func TestARuleThatATopicTurnsOffIsOffForItsSubscriptions(t *testing.T) {
	w := newWorld(t)
	w.create(`
Resources:
  Orders:
    Type: AWS::SNS::Topic
    Metadata: {formwork: {ignore: [sns/protocol]}}
    Properties: {Subscription: [{Protocol: pigeon, Endpoint: loft}]}
`)
	w.ends("CREATE_COMPLETE")
}
