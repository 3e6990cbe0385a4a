//go:build e2e && linux

package codetest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"formwork/internal/server/host"
	"formwork/internal/value"
)

func (w *world) putThings(ids string) {
	for id := range strings.FieldsSeq(ids) {
		w.call("dynamodb", "DynamoDB_20120810.PutItem", fmt.Sprintf(`{"TableName": "things", "Item": {"id": {"S": %q}}}`, id))
	}
}

// streamOf has some items written while the mapping is off, so that their batches are certain, and then turns it on.
func streamOf(t *testing.T, ids string, parameters ...string) *world {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	w.create(fixture(t, "streams"), "CREATE_COMPLETE")
	w.putThings(ids)
	w.update(fixture(t, "streams"), "UPDATE_COMPLETE", append(parameters, "Enabled=true")...)
	return w
}

// batches returns those that the function has had, once the mapping has nothing left to do.
func (w *world) batches() string {
	w.eventually("the mapping catches up", func() bool { return !w.Cloud.HasJobs(time.Minute) })
	var batches []string
	for _, match := range regexp.MustCompile(`batch ([a-z ]+)`).FindAllStringSubmatch(w.functionLog(""), -1) {
		batches = append(batches, match[1])
	}
	return strings.Join(batches, ", ")
}

func (w *world) streamNotices() string {
	notices, err := w.Cloud.Notices(w.scope.Account, time.Time{})
	w.must(err)
	return fmt.Sprint(notices)
}

func (w *world) failedBatch() value.Value {
	messages := w.call("sqs", "AmazonSQS.ReceiveMessage", fmt.Sprintf(`{"QueueUrl": "http://localhost/%s/failed"}`, w.scope.Account))
	record, err := value.ParseJSON(messages.Get("Messages").Index(0).Get("Body").Text())
	w.must(err)
	return record
}

func TestAStreamFeedsItsFunctionInOrderAndGoesOnAfterARestart(t *testing.T) {
	w := streamOf(t, "a b skipped c d e")
	w.equal(w.batches(), "a b c d, e")
	w.reopen()
	w.putThings("e f")
	w.equal(w.batches(), "a b c d, e, f")
}

func TestAMappingFromTheLatestRecordSkipsEarlierOnes(t *testing.T) {
	w := streamOf(t, "")
	unmapped, _, _ := strings.Cut(fixture(t, "streams"), "      Events:")
	w.update(unmapped, "UPDATE_COMPLETE")
	w.putThings("a")
	w.update(fixture(t, "streams"), "UPDATE_COMPLETE", "Enabled=true", "Start=LATEST")
	w.putThings("b")
	w.equal(w.batches(), "b")
}

func TestAFailedBatchIsSplitRetriedAndGivenUp(t *testing.T) {
	w := streamOf(t, "a poison b c d", "Bisect=true")
	w.equal(w.batches(), "a poison b c, a poison, a, poison, poison, b c, d")
	failed := w.failedBatch()
	w.equal(failed.Get("DDBStreamBatchInfo", "batchSize").Text(), "1")
	w.contains(failed.JSON(), `"condition":"RetryAttemptsExhausted","approximateInvokeCount":2`, `"functionError":"Unhandled"`)
	w.contains(w.streamNotices(), "later records wait while it tries again", "it gave up on the record")
}

func TestABatchIsRetriedFromTheRecordThatFailed(t *testing.T) {
	w := streamOf(t, "a b partial c d")
	w.equal(w.batches(), "a b partial c, partial c, d")
	w.equal(w.failedBatch().Get("DDBStreamBatchInfo", "batchSize").Text(), "2")
}

func TestAFunctionThatFeedsItselfIsStopped(t *testing.T) {
	w := streamOf(t, "loop")
	w.equal(w.batches(), strings.Repeat("loop, ", 15)+"loop")
	w.contains(w.streamNotices(), "a loop was stopped")
	w.putThings("a")
	w.contains(w.batches(), "loop, a")
}

func TestCodeIsHeldToTheKeysThatItsRoleAllows(t *testing.T) {
	w := streamOf(t, "foreign")
	w.equal(w.batches(), "foreign")
	w.contains(w.functionLog(""), "AccessDeniedException", "dynamodb:UpdateItem on resource: arn:aws:dynamodb:us-east-1:"+w.scope.Account+":table/things")
}

func TestRecordsWaitForARoleThatMayReadThem(t *testing.T) {
	w := streamOf(t, "")
	role := regexp.MustCompile(`<RoleName>(.*?)<`).FindStringSubmatch(w.query("iam", "ListRoles"))[1]
	w.query("iam", "PutRolePolicy", "RoleName", role, "PolicyName", "no", "PolicyDocument",
		`{"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": "dynamodb:GetRecords", "Resource": "*"}]}`)
	w.putThings("a")
	w.eventually("the denial is told", func() bool { return strings.Contains(w.streamNotices(), "dynamodb:GetRecords") })
	w.query("iam", "DeleteRolePolicy", "RoleName", role, "PolicyName", "no")
	w.update(fixture(t, "streams"), "UPDATE_COMPLETE", "Enabled=true", "Retries=2")
	w.equal(w.batches(), "a")
}
