package s3

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	maxKeyLength = 1024
	maxDeletions = 1000
)

func (s *Service) serveObjects(api *wire.Service) {
	wire.Handle(api, "PutObject", s.putObject)
	wire.Handle(api, "CopyObject", s.copyObject)
	wire.Handle(api, "GetObject", s.getObject)
	wire.Handle(api, "HeadObject", s.getObject)
	wire.Handle(api, "DeleteObject", s.deleteObject)
	wire.Handle(api, "DeleteObjects", s.deleteObjects)
	for _, verb := range []string{"Get", "Put", "Delete"} {
		wire.Handle(api, verb+"ObjectTagging", s.objectTagging)
	}
}

type inObject struct {
	inBucket
	Key string
}

// checksums are the members that [receive] reads from the request itself.
type checksums struct {
	ContentLength                                                 int64
	ChecksumCRC32, ChecksumCRC32C, ChecksumCRC64NVME, ChecksumMD5 string
	ChecksumSHA1, ChecksumSHA256, ChecksumSHA512                  string
}

// described are the members that describe a new object.
type described struct {
	CacheControl, ContentDisposition, ContentEncoding, ContentLanguage, ContentType, Expires string
	ServerSideEncryption, SSEKMSKeyID, StorageClass, WebsiteRedirectLocation, Tagging        string
	BucketKeyEnabled                                                                         bool
	Metadata                                                                                 value.Value
}

// version returns a version with the description and no content.
func (d described) version() (version, error) {
	tags, err := url.ParseQuery(d.Tagging)
	if err != nil {
		return version{}, wire.Errorf("InvalidArgument", "The header 'x-amz-tagging' shall be encoded as UTF-8 then URLEncoded")
	}
	var tagMap value.MapBuilder
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		tagMap.Add(value.Pair(key, value.String(tags.Get(key))))
	}
	encoding := strings.Trim(strings.Replace(d.ContentEncoding, "aws-chunked", "", 1), ", ")
	return version{Tags: toolkit.NonEmpty(aws.TagList(tagMap.Value())), Headers: value.Map(
		toolkit.Pair("CacheControl", d.CacheControl), toolkit.Pair("ContentDisposition", d.ContentDisposition),
		toolkit.Pair("ContentEncoding", encoding), toolkit.Pair("ContentLanguage", d.ContentLanguage),
		toolkit.Pair("ContentType", d.ContentType), toolkit.Pair("Expires", d.Expires),
		toolkit.Pair("ServerSideEncryption", d.ServerSideEncryption), toolkit.Pair("SSEKMSKeyId", d.SSEKMSKeyID),
		toolkit.Pair("StorageClass", d.StorageClass), toolkit.Pair("WebsiteRedirectLocation", d.WebsiteRedirectLocation),
		value.Pair("Metadata", d.Metadata),
	)}, nil
}

// writing is where a new object goes, and on what condition.
type writing struct {
	inObject
	tolerated
	IfMatch, IfNoneMatch string
}

func preconditionFailed() error {
	return wire.Errorf("PreconditionFailed", "At least one of the pre-conditions you specified did not hold").
		WithStatus(http.StatusPreconditionFailed)
}

// matches reports whether a list of ETags in a conditional header has etag.
func matches(list, etag string) bool {
	for tag := range strings.SplitSeq(list, ",") {
		if tag = strings.Trim(tag, ` "`); tag == "*" || tag == strings.Trim(etag, `"`) {
			return true
		}
	}
	return false
}

// check refuses a write that cannot succeed, and returns the object as it is.
func (in writing) check(bs bucketStore) (object, error) {
	if len(in.Key) > maxKeyLength {
		return object{}, wire.Errorf("KeyTooLongError", "Your key is too long")
	}
	o, err := bs.get(in.Key)
	if err != nil {
		return o, err
	}
	switch current, missing := o.find(""); {
	case in.IfMatch != "" && missing != nil:
		return o, missing
	case in.IfMatch != "" && !matches(in.IfMatch, current.ETag), in.IfNoneMatch != "" && missing == nil:
		return o, preconditionFailed()
	}
	return o, nil
}

// write adds a version, and returns what an answer says of it.
func (in writing) write(tx *cloud.Tx, bs bucketStore, by cause, how happening, v version) (value.Value, error) {
	o, err := in.check(bs)
	if err != nil {
		return value.Value{}, err
	}
	v = bs.push(tx, &o, v)
	bs.notify(tx, by, how, in.Key, v)
	return v.describe(bs).Merge(v.checksumMembers()), nil
}

func (s *Service) put(scope aws.Scope, by cause, how happening, in writing, v version) (out value.Value, err error) {
	err = s.commit(scope, in.inBucket, v.Blob, func(tx *cloud.Tx, bs bucketStore) error {
		out, err = in.write(tx, bs, by, how, v)
		return err
	})
	return out, err
}

// describe returns a version in the API's member names. Each answer takes those that it has.
func (v version) describe(bs bucketStore) value.Value {
	return value.Map(
		toolkit.Pair("ETag", v.ETag), value.Pair("LastModified", wire.Time(v.Modified)), toolkit.Pair("VersionId", bs.versionID(v)),
		toolkit.Pair("ContentType", "binary/octet-stream"), toolkit.Pair("ServerSideEncryption", "AES256"),
	).Merge(v.Headers)
}

func (c content) checksumMembers() value.Value {
	return value.Map(toolkit.Pair("Checksum"+c.Algorithm, c.Checksum), toolkit.Pair("ChecksumType", c.checksumType()))
}

func (s *Service) putObject(ctx context.Context, call *wire.Call, in struct {
	writing
	described
	checksums
},
) (value.Value, error) {
	v, err := in.version()
	if err != nil {
		return value.Value{}, err
	}
	// Refuse before the body is read, which a client that sent Expect is still holding back.
	err = s.within(call.Scope, in.inBucket, func(_ *cloud.Tx, bs bucketStore) error {
		_, err := in.check(bs)
		return err
	})
	if err != nil {
		return value.Value{}, err
	}
	if v.content, err = receive(s.files, call.Request, ""); err != nil {
		return value.Value{}, err
	}
	return s.put(call.Scope, causeOf(ctx, call), objectPut, in.writing, v)
}

func (s *Service) copyObject(ctx context.Context, call *wire.Call, in struct {
	writing
	described
	copying
	MetadataDirective, TaggingDirective string
},
) (value.Value, error) {
	v, err := in.version()
	if err != nil {
		return value.Value{}, err
	}
	source, err := s.openSource(call.Scope, in.copying)
	if err != nil {
		return value.Value{}, err
	}
	defer source.Close()
	if in.MetadataDirective != "REPLACE" {
		v.Headers = source.Headers.Merge(toolkit.Pick(v.Headers, "ServerSideEncryption", "SSEKMSKeyId", "StorageClass"))
	}
	if in.TaggingDirective != "REPLACE" {
		v.Tags = source.Tags
	}
	if v.content, err = keep(s.files, source, cmp.Or(in.ChecksumAlgorithm, source.Algorithm)); err != nil {
		return value.Value{}, err
	}
	out, err := s.put(call.Scope, causeOf(ctx, call), objectCopied, in.writing, v)
	return out.With("CopyObjectResult", out).With("CopySourceVersionId", source.shown.Get("VersionId")), err
}

type deletion struct{ Key, VersionID string }

type deleted struct {
	deletion
	DeleteMarker          *bool
	DeleteMarkerVersionID string
}

// remove deletes a version for good, or hides a versioned object behind a marker.
func (bs bucketStore) remove(tx *cloud.Tx, by cause, o *object, id string) deleted {
	var gone version
	if id == "" && bs.versioning != "" {
		gone = bs.push(tx, o, version{DeleteMarker: true})
		bs.notify(tx, by, markerCreated, o.Key, gone)
	} else {
		gone = o.drop(tx, cmp.Or(id, nullVersion))
		bs.save(tx, *o)
		bs.notify(tx, by, objectDeleted, o.Key, version{ID: id})
	}
	result := deleted{deletion: deletion{o.Key, id}}
	if gone.DeleteMarker {
		result.DeleteMarker, result.DeleteMarkerVersionID = new(true), gone.ID
	}
	return result
}

func (s *Service) deleteObject(ctx context.Context, call *wire.Call, in struct {
	inObject
	tolerated
	VersionID                 string
	BypassGovernanceRetention bool
},
) (out deleted, err error) {
	err = s.change(call.Scope, in.inBucket, func(tx *cloud.Tx, bs bucketStore) error {
		o, err := bs.get(in.Key)
		out = bs.remove(tx, causeOf(ctx, call), &o, in.VersionID)
		out.VersionID = cmp.Or(out.DeleteMarkerVersionID, out.VersionID)
		return err
	})
	return out, err
}

func (s *Service) deleteObjects(ctx context.Context, call *wire.Call, in struct {
	inBucket
	tolerated
	BypassGovernanceRetention bool
	Delete                    struct {
		Objects []struct {
			deletion
			ETag string
		}
		Quiet bool
	}
},
) (out struct{ Deleted []deleted }, err error) {
	if len(in.Delete.Objects) > maxDeletions {
		return out, wire.Errorf("MalformedXML", "A request can delete at most %d objects", maxDeletions)
	}
	err = s.change(call.Scope, in.inBucket, func(tx *cloud.Tx, bs bucketStore) error {
		// The store does not show this transaction's writes, and a key may come many times.
		seen := map[string]*object{}
		for _, target := range in.Delete.Objects {
			if target.ETag != "" {
				return wire.Unsupported("conditional deletes")
			}
			if seen[target.Key] == nil {
				o, err := bs.get(target.Key)
				if err != nil {
					return err
				}
				seen[target.Key] = &o
			}
			if result := bs.remove(tx, causeOf(ctx, call), seen[target.Key], target.VersionID); !in.Delete.Quiet {
				out.Deleted = append(out.Deleted, result)
			}
		}
		return nil
	})
	return out, err
}

func (s *Service) objectTagging(ctx context.Context, call *wire.Call, in struct {
	inObject
	tolerated
	VersionID string
	Tagging   value.Value
},
) (out value.Value, err error) {
	err = s.within(call.Scope, in.inBucket, func(tx *cloud.Tx, bs bucketStore) error {
		o, err := bs.get(in.Key)
		if err != nil {
			return err
		}
		v, err := o.find(in.VersionID)
		if err == nil && call.Operation != "GetObjectTagging" {
			o.Versions[o.index(v.ID)].Tags = in.Tagging.Get("TagSet")
			bs.save(tx, o)
			what := tagsPut
			if call.Operation == "DeleteObjectTagging" {
				what = tagsDeleted
			}
			bs.notify(tx, causeOf(ctx, call), what, o.Key, v)
		}
		out = value.Map(value.Pair("TagSet", v.Tags.Or(value.List())), toolkit.Pair("VersionId", bs.versionID(v)))
		return err
	})
	return out, err
}
