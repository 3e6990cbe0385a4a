package host_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"formwork/internal/store"
	"formwork/internal/value"
)

// tryItems makes a call to DynamoDB or to its streams, and returns the answer or the refusal.
func (c caller) tryItems(operation, body string) value.Value {
	prefix := "DynamoDB_20120810."
	if slices.Contains([]string{"ListStreams", "DescribeStream", "GetShardIterator", "GetRecords"}, operation) {
		prefix = "DynamoDBStreams_20120810."
	}
	request, answer := c.request("dynamodb", http.MethodPost, "/", body), httptest.NewRecorder()
	request.Header.Set("X-Amz-Target", prefix+operation)
	c.host.ServeHTTP(answer, request)
	parsed, err := value.ParseJSON(answer.Body.String())
	if err != nil || answer.Code >= http.StatusInternalServerError {
		c.Fatal(operation, answer.Body)
	}
	return parsed
}

func (c caller) items(operation, format string, args ...any) value.Value {
	c.Helper()
	answer := c.tryItems(operation, fmt.Sprintf(format, args...))
	if answer.Has("__type") {
		c.Fatal(operation, answer)
	}
	return answer
}

// createTable makes the table "things", whose key is the string p and the number s. It returns the ARN of its stream, if any.
func (c caller) createTable(more string) string {
	return c.items("CreateTable", `{"TableName": "things", "BillingMode": "PAY_PER_REQUEST"%s,
		"KeySchema": [{"AttributeName": "p", "KeyType": "HASH"}, {"AttributeName": "s", "KeyType": "RANGE"}],
		"AttributeDefinitions": [{"AttributeName": "p", "AttributeType": "S"}, {"AttributeName": "s", "AttributeType": "N"}]}`, more).
		Get("TableDescription", "LatestStreamArn").Text()
}

const withStream = `, "StreamSpecification": {"StreamEnabled": true, "StreamViewType": "NEW_AND_OLD_IMAGES"}`

// thing is the nth item. Twenty share a partition.
func thing(n int, more string) string {
	return fmt.Sprintf(`{"p": {"S": "p%d"}, "s": {"N": "%d"}%s}`, n/20, n, more)
}

func (c caller) putThings(count int, more string) {
	inParallel(count/25, func(batch int) {
		puts := make([]string, 25)
		for i := range puts {
			puts[i] = `{"PutRequest": {"Item": ` + thing(25*batch+i, more) + `}}`
		}
		c.items("BatchWriteItem", `{"RequestItems": {"things": [%s]}}`, strings.Join(puts, ","))
	})
}

// streamRecords reads a stream from its start, a few records at a time.
func (c caller) streamRecords(arn string) (records []value.Value) {
	shard := c.items("DescribeStream", `{"StreamArn": %q}`, arn).Get("StreamDescription", "Shards").Index(0).Get("ShardId").Text()
	iterator := c.items("GetShardIterator", `{"StreamArn": %q, "ShardId": %q, "ShardIteratorType": "TRIM_HORIZON"}`, arn, shard).Get("ShardIterator")
	for !iterator.IsAbsent() {
		page := c.items("GetRecords", `{"ShardIterator": %q, "Limit": 70}`, iterator.Text())
		if records, iterator = append(records, page.Get("Records").Items()...), page.Get("NextShardIterator"); page.Get("Records").Len() == 0 {
			break
		}
	}
	return records
}

// awaitJobs returns when the work that is due has been done.
func (c caller) awaitJobs() {
	system, _ := c.host.System()
	for deadline := time.Now().Add(time.Minute); system.Cloud.HasJobs(0); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatal("the jobs never ended")
		}
	}
}

// TestItemCalls runs a script. A call is a line; each line that is indented after it is a part
// of its answer, written without quotation marks, or after "!" is not. Other calls must succeed.
func TestItemCalls(t *testing.T) {
	script, err := os.ReadFile("testdata/item-calls.txt")
	if err != nil {
		t.Fatal(err)
	}
	c, expand := openCaller(t, t.TempDir()), strings.NewReplacer("$NAMES", "ExpressionAttributeNames", "$VALUES", "ExpressionAttributeValues",
		"$T", `"TableName":"orders"`, "$KEY", `"p":{"S":"a"},"s":{"N":"1"}`, "$400K", strings.Repeat("x", 400<<10), "$200K", strings.Repeat("x", 200<<10))
	for step := range strings.SplitSeq(strings.ReplaceAll(string(script), "\n  ", "\t"), "\n") {
		if step == "" || step[0] == '#' {
			continue
		}
		lines := strings.Split(step, "\t")
		operation, body, _ := strings.Cut(lines[0], " ")
		answer := c.tryItems(operation, expand.Replace(body))
		got := strings.ReplaceAll(answer.JSON(), `"`, "")
		if len(lines) == 1 && answer.Has("__type") {
			t.Errorf("%s\nfails: %s", lines[0], got)
		}
		for _, line := range lines[1:] {
			if part, isUnwanted := strings.CutPrefix(line, "!"); strings.Contains(got, part) == isUnwanted {
				t.Errorf("%s\ngives %.1500s\nwant  %s", lines[0], got, line)
			}
		}
	}
	if history := c.rpc("cloudtrail", "CloudTrail_20131101.LookupEvents", "{}"); strings.Contains(history, "Item") || !strings.Contains(history, "CreateTable") {
		t.Errorf("the history should have the calls for tables alone: %.2000s", history)
	}
}

func TestItemsAndRecordsSurviveAReopenedState(t *testing.T) {
	c := openCaller(t, t.TempDir())
	stream := c.createTable(withStream)
	c.putThings(100, `, "n": {"N": "12345678901234567890123456789012345678"}, "b": {"B": "AP8="}, "\u0000secret": {"S": "\u0000<"}`)
	read := func() string {
		return fmt.Sprint(c.items("Scan", `{"TableName": "things"}`), c.items("DescribeTable", `{"TableName": "things"}`), c.streamRecords(stream))
	}
	before := read()
	if err := c.host.Close(); err != nil {
		t.Fatal(err)
	}
	c = openCaller(t, c.dir)
	if after := read(); after != before || strings.Count(after, "12345678901234567890123456789012345678") != 200 {
		t.Errorf("it was\n%.1000s\nand is\n%.1000s", before, after)
	}
	c.items("DeleteItem", `{"TableName": "things", "Key": %s}`, thing(0, ""))
	if records := c.streamRecords(stream); len(records) != 101 || records[100].Get("eventName").Text() != "REMOVE" {
		t.Errorf("the stream has %d records", len(records))
	}
}

func TestATableOfTheSameNameStartsEmpty(t *testing.T) {
	c := openCaller(t, t.TempDir())
	system, _ := c.host.System()
	buckets := map[string]bool{}
	system.Store.Observe = func(writes []store.Write) {
		for _, write := range writes {
			if strings.HasPrefix(write.Key.Bucket, "dynamodb/items/") {
				buckets[write.Key.Bucket] = true
			}
		}
	}
	old := c.createTable(withStream)
	c.putThings(100, "")
	c.items("DeleteTable", `{"TableName": "things"}`)
	stream := c.createTable(withStream)
	if count := c.items("Scan", `{"TableName": "things"}`).Get("Count").Text(); count != "0" || len(c.streamRecords(stream)) != 0 || len(c.streamRecords(old)) != 100 {
		t.Errorf("it has %s items, and the streams %d and %d records", count, len(c.streamRecords(stream)), len(c.streamRecords(old)))
	}
	c.awaitJobs()
	for bucket := range buckets {
		if left, _ := system.Store.ReadAll(bucket); len(left) > 0 || len(buckets) != 1 {
			t.Errorf("%d records are left in %s", len(left), bucket)
		}
	}
}

func TestItemsExpire(t *testing.T) {
	c, now := openCaller(t, t.TempDir()), time.Now().Unix()
	stream := c.createTable(withStream)
	c.putThings(600, fmt.Sprintf(`, "until": {"N": "%d"}`, now-10))
	c.items("UpdateTimeToLive", `{"TableName": "things", "TimeToLiveSpecification": {"Enabled": true, "AttributeName": "until"}}`)
	for i, kept := range []string{fmt.Sprintf(`"N": "%d"`, now+3600), fmt.Sprintf(`"S": "%d"`, now-10), `"N": "1000"`, fmt.Sprintf(`"N": "%d000"`, now)} {
		c.items("PutItem", `{"TableName": "things", "Item": %s}`, thing(1000+i, `, "until": {`+kept+`}`))
	}
	c.awaitJobs()
	c.items("UpdateItem", `{"TableName": "things", "Key": %s, "AttributeUpdates": {"until": {"Value": {"N": "%d.5"}}}}`, thing(2000, ""), now-2)
	c.awaitJobs()
	expiries := slices.DeleteFunc(c.streamRecords(stream), func(record value.Value) bool {
		return record.Get("userIdentity", "PrincipalId").Text() != "dynamodb.amazonaws.com" || !record.Get("dynamodb").Has("OldImage")
	})
	if left := c.items("Scan", `{"TableName": "things"}`); left.Get("Count").Text() != "4" || len(expiries) != 601 {
		t.Errorf("%d items have expired, and these are left: %.1000s", len(expiries), left)
	}
}

func TestAStackKeepsItsTablesItemsUntilItReplacesIt(t *testing.T) {
	const template = `Resources:
  Things:
    Type: AWS::DynamoDB::GlobalTable
    Properties:
      BillingMode: PAY_PER_REQUEST
      Replicas: [{Region: us-east-1}]
      KeySchema: [{AttributeName: %[1]s, KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: %[1]s, AttributeType: S}%s
Outputs: {Name: {Value: !Ref Things}}`
	const index = `, {AttributeName: g, AttributeType: S}]
      GlobalSecondaryIndexes: [{IndexName: byG, KeySchema: [{AttributeName: g, KeyType: HASH}], Projection: {ProjectionType: ALL}}]`
	c := openCaller(t, t.TempDir())
	deploy := func(status, action, key, rest string) string {
		c.operate(status, action, "s", "TemplateBody", fmt.Sprintf(template, key, rest))
		return element(c.call("DescribeStacks", "s"), "OutputValue")
	}
	c.items("PutItem", `{"TableName": %q, "Item": {"p": {"S": "a"}, "g": {"S": "b"}}}`, deploy("CREATE_COMPLETE", "CreateStack", "p", "]"))
	for key, want := range []string{"1", "0"} {
		name := deploy("UPDATE_COMPLETE", "UpdateStack", "pq"[key:key+1], index)
		if got := c.items("Scan", `{"TableName": %q, "IndexName": "byG"}`, name); got.Get("Count").Text() != want {
			t.Errorf("the index has %s, want %s items", got, want)
		}
	}
}

func BenchmarkItems(b *testing.B) {
	const more = `, "text": {"S": "Lorem ipsum dolor sit amet, consectetur adipiscing elit"}, "tags": {"L": [{"S": "a"}, {"N": "1.5"}]}`
	atSizes(b, 10_000, func(c caller, size int) map[string]func(caller, int) {
		c.createTable("")
		c.putThings(size, more)
		call := func(c caller, operation, format string, args ...any) {
			c.rpc("dynamodb", "DynamoDB_20120810."+operation, `{"TableName": "things", `+format+"}", args...)
		}
		const stride = 7919 // a prime, so that calls are spread over the table
		return map[string]func(caller, int){
			"PutItem": func(c caller, n int) {
				call(c, "PutItem", `"Item": %s`, thing(n*stride%size, fmt.Sprintf(`%s, "n": {"N": "%d"}`, more, time.Now().UnixNano())))
			},
			"GetItem": func(c caller, n int) { call(c, "GetItem", `"Key": %s`, thing(n*stride%size, "")) },
			"Query": func(c caller, n int) {
				call(c, "Query", `"KeyConditionExpression": "p = :p", "ExpressionAttributeValues": {":p": {"S": "p%d"}}`, n*stride%size/20)
			},
		}
	})
}
