package eventtest

import (
	"fmt"
	"net/http"
	"testing"
)

func TestAStacksBucketNotifiesAQueueAndEventBridge(t *testing.T) {
	w := newWorld(t)
	w.rule("default", "objects", `{'source': ['aws.s3']}`, `'Arn': '`+w.queue("all")+`'`)
	w.deploy(`
Resources:
  Photos:
    Type: AWS::S3::Bucket
    Properties:
      BucketName: photos
      VersioningConfiguration: {Status: Enabled}
      NotificationConfiguration:
        EventBridgeConfiguration: {EventBridgeEnabled: true}
        QueueConfigurations:
          - {Event: 's3:ObjectCreated:*', Queue: '` + w.queue("new") + `', Filter: {S3Key: {Rules: [{Name: prefix, Value: in/}, {Name: suffix, Value: .png}]}}}`)
	w.equal(w.bodies("new", "Event"), "s3:TestEvent")
	w.s3(http.MethodPut, "/photos/in/a%20b%2B.png", "data")
	w.s3(http.MethodPut, "/photos/in/a.txt", "data")
	w.s3(http.MethodPut, "/photos/in/c.png", "", "X-Amz-Copy-Source", "photos/in/a.txt")
	w.s3(http.MethodPut, "/photos/in/c.png", "refused", "If-None-Match", "*")
	w.s3(http.MethodDelete, "/photos/in/c.png?tagging", "")
	w.s3(http.MethodDelete, "/photos/in/c.png", "")
	w.equal(w.bodies("new", "Records", "s3", "object", "key"), "in/a+b%2B.png in/c.png")
	w.equal(w.bodies("all", "detail-type"), "Object Created Object Created Object Created Object Tags Deleted Object Deleted")
}

func TestADestinationMustExistAndAdmitS3UnlessThatIsSkipped(t *testing.T) {
	w := newWorld(t)
	w.s3(http.MethodPut, "/photos", "")
	w.call("sqs.CreateQueue", `{'QueueName': 'closed'}`)
	notify := func(queue, skip string) int {
		return w.s3(http.MethodPut, "/photos?notification", `<NotificationConfiguration><QueueConfiguration><Queue>`+queue+
			`</Queue><Event>s3:ObjectCreated:Put</Event></QueueConfiguration></NotificationConfiguration>`, "X-Amz-Skip-Destination-Validation", skip)
	}
	closed := scope.ARN("sqs", "closed")
	w.equal(fmt.Sprint(notify("closed", "true"), notify(scope.ARN("sqs", "missing"), "false"), notify(closed, "false"), notify(closed, "true")), "400 400 400 200")
	w.equal(fmt.Sprint(w.s3(http.MethodPut, "/photos/a", "data")), "200")
	w.equal(w.bodies("closed"), "")
	w.noticed("s3.amazonaws.com is not authorized")
}
