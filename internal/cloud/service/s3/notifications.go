package s3

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/events"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	principal    = "s3.amazonaws.com"
	millisLayout = "2006-01-02T15:04:05.000Z"
)

// happening is a kind of object event, in the words of notifications and of EventBridge.
type happening struct{ name, detailType, reason, deletionType string }

var (
	objectPut       = happening{"ObjectCreated:Put", "Object Created", "PutObject", ""}
	objectCopied    = happening{"ObjectCreated:Copy", "Object Created", "CopyObject", ""}
	uploadCompleted = happening{"ObjectCreated:CompleteMultipartUpload", "Object Created", "CompleteMultipartUpload", ""}
	objectDeleted   = happening{"ObjectRemoved:Delete", "Object Deleted", "DeleteObject", "Permanently Deleted"}
	markerCreated   = happening{"ObjectRemoved:DeleteMarkerCreated", "Object Deleted", "DeleteObject", "Delete Marker Created"}
	tagsPut         = happening{"ObjectTagging:Put", "Object Tags Added", "", ""}
	tagsDeleted     = happening{"ObjectTagging:Delete", "Object Tags Deleted", "", ""}
)

func (h happening) isTagging() bool { return h == tagsPut || h == tagsDeleted }

// cause is the request behind an event. The zero cause is formwork's own upload.
type cause struct {
	requestID, address string
	lineage            aws.Lineage
}

func causeOf(ctx context.Context, call *wire.Call) cause {
	by := cause{requestID: call.RequestID, lineage: aws.LineageOf(ctx)}
	if call.Request != nil {
		by.address, _, _ = net.SplitHostPort(call.Request.RemoteAddr)
	}
	return by
}

type objectEvent struct {
	happening
	cause
	bucket, key, versionID string
	version                version
}

// notify tells a bucket's destinations of an event. What fails is reported, and does not fail the request.
func (bs bucketStore) notify(tx *cloud.Tx, by cause, what happening, key string, v version) {
	if !bs.bucket.Model.Has(notificationProperty) {
		return
	}
	tx = homeOf(tx, bs.bucket).Following(by.lineage)
	by.requestID, by.address = cmp.Or(by.requestID, tx.Random("${uuid}")), cmp.Or(by.address, "127.0.0.1")
	e, configuration := objectEvent{what, by, bs.bucket.ID, key, v.ID, v}, notificationsOf(bs.bucket)
	if v.ID == nullVersion {
		e.versionID = ""
	}
	for _, d := range destinationsIn(configuration) {
		if d.wants(e) {
			send(tx, e.bucket, d.arn, toolkit.One("Records", value.List(e.record(tx, d))))
		}
	}
	if configuration.Has("EventBridgeConfiguration") {
		event := events.Event{Source: "aws.s3", DetailType: e.detailType, Resources: []string{bucketARN(tx, e.bucket)}, Detail: e.detail(tx)}
		send(tx, e.bucket, events.DefaultBus(tx.Scope), event.Envelope(tx))
	}
}

// homeOf returns the transaction as seen from a bucket's region.
func homeOf(tx *cloud.Tx, bucket cloud.Row) *cloud.Tx {
	return tx.In(aws.Scope{Account: tx.Scope.Account, Region: cmp.Or(bucket.Region, tx.Scope.Region)})
}

func bucketARN(tx *cloud.Tx, name string) string {
	return "arn:" + tx.Scope.Partition() + ":s3:::" + name
}

func send(tx *cloud.Tx, bucket, to string, payload value.Value) {
	_ = tx.Deliver(cloud.Delivery{ // a failure is reported
		Service: principal, Source: bucketARN(tx, bucket), To: to, Subject: "Amazon S3 Notification", Payload: payload.JSON(),
	})
}

func (d destination) wants(e objectEvent) bool {
	family, _, _ := strings.Cut(e.name, ":")
	if names := d.entry.Get("Events").Texts(); !slices.Contains(names, "s3:"+e.name) && !slices.Contains(names, "s3:"+family+":*") {
		return false
	}
	for _, filter := range d.entry.Get("Filter", "Key", "FilterRules").Items() {
		has, text := strings.HasSuffix, filter.Get("Value").Text()
		if strings.EqualFold(filter.Get("Name").Text(), "prefix") {
			has = strings.HasPrefix
		}
		// A filter is written as a key is in an event, but most characters may also stand for themselves.
		if decoded, err := url.QueryUnescape(text); !has(e.key, text) && (err != nil || !has(e.key, decoded)) {
			return false
		}
	}
	return true
}

// object describes the object, with the names that a form of event has for two of its fields.
func (e objectEvent) object(tx *cloud.Tx, key, etagName, versionName string) value.Value {
	var size value.Value
	etag, sequencer := strings.Trim(e.version.ETag, `"`), "00"+strings.ToUpper(cloud.TimeKey(tx.Now()))
	switch {
	case e.isTagging():
		sequencer = ""
	case e.happening == markerCreated:
		etag = "d41d8cd98f00b204e9800998ecf8427e" // of no bytes
	case e.happening != objectDeleted:
		size = value.Int(int(e.version.Size))
	}
	return value.Map(toolkit.Pair("key", key), value.Pair("size", size), toolkit.Pair(etagName, etag),
		toolkit.Pair(versionName, e.versionID), toolkit.Pair("sequencer", sequencer))
}

func (e objectEvent) record(tx *cloud.Tx, d destination) value.Value {
	format := "2.1"
	if e.isTagging() {
		format = "2.3"
	}
	owner := value.Map(toolkit.Pair("principalId", tx.Scope.Account))
	return value.Map(
		toolkit.Pair("eventVersion", format), toolkit.Pair("eventSource", "aws:s3"), toolkit.Pair("awsRegion", tx.Scope.Region),
		toolkit.Pair("eventTime", tx.Now().Format(millisLayout)), toolkit.Pair("eventName", e.name), value.Pair("userIdentity", owner),
		value.Pair("requestParameters", value.Map(toolkit.Pair("sourceIPAddress", e.address))),
		value.Pair("responseElements", value.Map(toolkit.Pair("x-amz-request-id", e.requestID), toolkit.Pair("x-amz-id-2", tx.Random("${mixed:76}")))),
		value.Pair("s3", value.Map(
			toolkit.Pair("s3SchemaVersion", "1.0"), value.Pair("configurationId", d.entry.Get("Id")),
			value.Pair("bucket", value.Map(toolkit.Pair("name", e.bucket), value.Pair("ownerIdentity", owner), toolkit.Pair("arn", bucketARN(tx, e.bucket)))),
			value.Pair("object", e.object(tx, strings.ReplaceAll(url.QueryEscape(e.key), "%2F", "/"), "eTag", "versionId")))))
}

func (e objectEvent) detail(tx *cloud.Tx) value.Value {
	return value.Map(
		toolkit.Pair("version", "0"), value.Pair("bucket", value.Map(toolkit.Pair("name", e.bucket))), value.Pair("object", e.object(tx, e.key, "etag", "version-id")),
		toolkit.Pair("request-id", e.requestID), toolkit.Pair("requester", tx.Scope.Account), toolkit.Pair("source-ip-address", e.address),
		toolkit.Pair("reason", e.reason), toolkit.Pair("deletion-type", e.deletionType))
}
