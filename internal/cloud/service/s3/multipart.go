package s3

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

const (
	maxParts    = 10_000
	minPartSize = 5 << 20
)

func (s *Service) serveUploads(api *wire.Service) {
	wire.Handle(api, "CreateMultipartUpload", s.createUpload)
	wire.Handle(api, "UploadPart", s.uploadPart)
	wire.Handle(api, "UploadPartCopy", s.uploadPartCopy)
	wire.Handle(api, "CompleteMultipartUpload", s.completeUpload)
	wire.Handle(api, "ListParts", s.listParts)
	wire.Handle(api, "ListMultipartUploads", s.listUploads)
	wire.Handle(api, "AbortMultipartUpload", func(_ context.Context, call *wire.Call, in inUpload) (toolkit.None, error) {
		return toolkit.None{}, s.change(call.Scope, in.inBucket, func(tx *cloud.Tx, bs bucketStore) error {
			if _, err := bs.upload(in); err != nil {
				return err
			}
			return bs.abort(tx, in.UploadID)
		})
	})
}

type upload struct {
	ID  string `json:"id"`
	Key string `json:"key"`
	// Version is the object to be, with no content but its checksum's algorithm.
	Version   version `json:"version"`
	Composite bool    `json:"composite,omitempty"`
}

type part struct {
	content
	Number   int       `json:"number"`
	Modified time.Time `json:"modified"`
}

type inUpload struct {
	inObject
	UploadID string
}

func (bs bucketStore) uploadKey(id string) store.Key {
	return store.Key{Bucket: bs.prefix + "/uploads", ID: id}
}

func (bs bucketStore) partKey(uploadID string, number int) store.Key {
	return store.Key{Bucket: bs.prefix + "/parts/" + uploadID, ID: fmt.Sprintf("%05d", number)}
}

func (bs bucketStore) upload(in inUpload) (upload, error) {
	u, found, err := store.Get[upload](bs.store, bs.uploadKey(in.UploadID))
	if err == nil && (!found || u.Key != in.Key) {
		err = notFound("NoSuchUpload", "The specified upload does not exist. The upload ID may be invalid, "+
			"or the upload may have been aborted or completed.", "UploadId", in.UploadID)
	}
	return u, err
}

func (bs bucketStore) parts(uploadID string) ([]part, error) {
	return store.List[part](bs.store, bs.partKey(uploadID, 0).Bucket)
}

func (bs bucketStore) abort(tx *cloud.Tx, uploadID string) error {
	parts, err := bs.parts(uploadID)
	for _, p := range parts {
		tx.Append(append(p.Blob.Release(holder), store.Delete(bs.partKey(uploadID, p.Number)))...)
	}
	tx.Append(store.Delete(bs.uploadKey(uploadID)))
	return err
}

func (bs bucketStore) abortAll(tx *cloud.Tx) error {
	uploads, err := store.List[upload](bs.store, bs.uploadKey("").Bucket)
	for i := 0; i < len(uploads) && err == nil; i++ {
		err = bs.abort(tx, uploads[i].ID)
	}
	return err
}

func (s *Service) findUpload(scope aws.Scope, in inUpload) (u upload, bs bucketStore, err error) {
	err = s.within(scope, in.inBucket, func(_ *cloud.Tx, found bucketStore) error {
		bs = found
		u, err = bs.upload(in)
		return err
	})
	return u, bs, err
}

func (s *Service) createUpload(_ context.Context, call *wire.Call, in struct {
	writing
	described
	ChecksumType string
},
) (value.Value, error) {
	v, err := in.version()
	if err != nil {
		return value.Value{}, err
	}
	v.Algorithm = cmp.Or(strings.ToUpper(in.ChecksumAlgorithm), defaultAlgorithm)
	if _, err := newHash(v.Algorithm); err != nil {
		return value.Value{}, err
	}
	u := upload{rand.Text(), in.Key, v, v.Algorithm != defaultAlgorithm && in.ChecksumType != "FULL_OBJECT"}
	return value.Map(toolkit.Pair("Bucket", in.Bucket), toolkit.Pair("Key", in.Key), toolkit.Pair("UploadId", u.ID),
			toolkit.Pair("ChecksumAlgorithm", in.ChecksumAlgorithm)),
		s.within(call.Scope, in.inBucket, func(tx *cloud.Tx, bs bucketStore) error {
			u.Version.Modified = tx.Now()
			tx.Append(store.Put(bs.uploadKey(u.ID), u))
			_, err := in.check(bs)
			return err
		})
}

type inPart struct {
	inUpload
	tolerated
	PartNumber int
}

// addPart stores what fill returns as a part, in place of any with its number.
func (s *Service) addPart(scope aws.Scope, in inPart, fill func(algorithm string) (content, error)) (value.Value, error) {
	if in.PartNumber < 1 || in.PartNumber > maxParts {
		return value.Value{}, wire.Errorf("InvalidArgument", "Part number must be an integer between 1 and %d, inclusive", maxParts)
	}
	u, _, err := s.findUpload(scope, in.inUpload)
	if err != nil {
		return value.Value{}, err
	}
	p := part{Number: in.PartNumber, Modified: time.Now()}
	if p.content, err = fill(u.Version.Algorithm); err != nil {
		return value.Value{}, err
	}
	if u.Composite && p.Algorithm != u.Version.Algorithm {
		s.files.Discard(p.Blob)
		return value.Value{}, wire.Errorf("InvalidRequest", "Checksum Type mismatch occurred, expected checksum Type: %s, "+
			"actual checksum Type: %s", strings.ToLower(u.Version.Algorithm), strings.ToLower(p.Algorithm))
	}
	return p.describe(), s.commit(scope, in.inBucket, p.Blob, func(tx *cloud.Tx, bs bucketStore) error {
		if _, err := bs.upload(in.inUpload); err != nil {
			return err
		}
		key := bs.partKey(u.ID, p.Number)
		replaced, _, err := store.Get[part](bs.store, key)
		tx.Append(append(replaced.Blob.Release(holder), p.Blob.Hold(holder), store.Put(key, p))...)
		return err
	})
}

func (p part) describe() value.Value {
	return p.checksumMembers().Merge(value.Map(value.Pair("PartNumber", value.Int(p.Number)), toolkit.Pair("ETag", p.ETag),
		toolkit.Pair("Size", strconv.FormatInt(p.Size, 10)), value.Pair("LastModified", wire.Time(p.Modified))))
}

func (s *Service) uploadPart(_ context.Context, call *wire.Call, in struct {
	inPart
	checksums
},
) (value.Value, error) {
	return s.addPart(call.Scope, in.inPart, func(algorithm string) (content, error) {
		return receive(s.files, call.Request, algorithm)
	})
}

func (s *Service) uploadPartCopy(_ context.Context, call *wire.Call, in struct {
	inPart
	copying
	CopySourceRange string
},
) (value.Value, error) {
	out, err := s.addPart(call.Scope, in.inPart, func(algorithm string) (content, error) {
		source, err := s.openSource(call.Scope, in.copying)
		if err != nil {
			return content{}, err
		}
		defer source.Close()
		if narrowed, _, err := source.narrow(in.CopySourceRange); err != nil || narrowed == "" && in.CopySourceRange != "" {
			return content{}, wire.Errorf("InvalidArgument", "The x-amz-copy-source-range value is not valid for the source object")
		}
		return keep(s.files, source, algorithm)
	})
	return toolkit.One("CopyPartResult", out), err
}

func invalidPart() error {
	return wire.Errorf("InvalidPart", "One or more of the specified parts could not be found. The part may not have "+
		"been uploaded, or the specified entity tag may not match the part's entity tag.")
}

// choose returns the uploaded parts that a completion lists.
func choose(uploaded []part, listed []value.Value) (chosen []part, err error) {
	if len(listed) == 0 {
		return nil, wire.Errorf("InvalidRequest", "You must specify at least one part")
	}
	for i, item := range listed {
		at, found := slices.BinarySearchFunc(uploaded, item.Get("PartNumber").IntOr(0), func(p part, n int) int { return p.Number - n })
		if !found || !matches(item.Get("ETag").Text(), uploaded[at].ETag) {
			return nil, invalidPart()
		}
		switch p := uploaded[at]; {
		case cmp.Or(item.Get("Checksum"+p.Algorithm).Text(), p.Checksum) != p.Checksum:
			return nil, invalidPart()
		case i > 0 && p.Number <= chosen[i-1].Number:
			return nil, wire.Errorf("InvalidPartOrder", "The list of parts was not in ascending order. Parts must be ordered by part number.")
		case i > 0 && chosen[i-1].Size < minPartSize:
			return nil, wire.Errorf("EntityTooSmall", "Your proposed upload is smaller than the minimum allowed size")
		}
		chosen = append(chosen, uploaded[at])
	}
	return chosen, nil
}

// join writes the parts to one blob, with the ETag and checksum that S3 derives from theirs.
func (s *Service) join(u upload, parts []part) (content, error) {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(s.concatenate(writer, parts)) }()
	joined, err := keep(s.files, reader, u.Version.Algorithm)
	if err != nil {
		return content{}, err
	}
	digests := md5.New()
	sums, _ := newHash(u.Version.Algorithm)
	for _, p := range parts {
		sum, _ := base64.StdEncoding.DecodeString(p.Checksum)
		digests.Write(p.digest())
		sums.Write(sum)
	}
	joined.ETag = fmt.Sprintf(`"%x-%d"`, digests.Sum(nil), len(parts))
	if u.Composite {
		joined.Checksum = fmt.Sprintf("%s-%d", base64.StdEncoding.EncodeToString(sums.Sum(nil)), len(parts))
	}
	return joined, nil
}

func (s *Service) concatenate(out io.Writer, parts []part) error {
	for _, p := range parts {
		file, err := s.files.Open(p.Blob)
		if err != nil {
			// The part was replaced, or the upload aborted, since it was chosen.
			return invalidPart()
		}
		_, err = io.Copy(out, file)
		if file.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) completeUpload(ctx context.Context, call *wire.Call, in struct {
	writing
	checksums
	UploadID, ChecksumType string
	MpuObjectSize          *int64
	MultipartUpload        value.Value
},
) (out value.Value, err error) {
	which := inUpload{in.inObject, in.UploadID}
	u, bs, err := s.findUpload(call.Scope, which)
	if err != nil {
		return out, err
	}
	parts, err := bs.parts(u.ID)
	if err != nil {
		return out, err
	}
	if parts, err = choose(parts, in.MultipartUpload.Get("Parts").Items()); err != nil {
		return out, err
	}
	v := u.Version
	if v.content, err = s.join(u, parts); err != nil {
		return out, err
	}
	err = s.commit(call.Scope, in.inBucket, v.Blob, func(tx *cloud.Tx, bs bucketStore) error {
		claimed := call.Request.Header.Get(checksumHeader + v.Algorithm)
		switch _, err := bs.upload(which); {
		case err != nil:
			return err
		case claimed != "" && claimed != v.Checksum && !strings.HasPrefix(v.Checksum, claimed+"-"):
			return badChecksum(v.Algorithm)
		case in.MpuObjectSize != nil && *in.MpuObjectSize != v.Size:
			return wire.Errorf("InvalidRequest", "The provided 'x-amz-mp-object-size' header value does not match what was computed")
		}
		if out, err = in.write(tx, bs, causeOf(ctx, call), uploadCompleted, v); err != nil {
			return err
		}
		return bs.abort(tx, u.ID)
	})
	return out.Merge(value.Map(toolkit.Pair("Bucket", in.Bucket), toolkit.Pair("Key", in.Key),
		toolkit.Pair("Location", "http://"+call.Request.Host+call.Request.URL.EscapedPath()))), err
}

func (s *Service) listParts(_ context.Context, call *wire.Call, in struct {
	inUpload
	MaxParts, PartNumberMarker int
},
) (value.Value, error) {
	u, bs, err := s.findUpload(call.Scope, in.inUpload)
	if err != nil {
		return value.Value{}, err
	}
	parts, err := bs.parts(u.ID)
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.Number <= in.PartNumberMarker })
	out := value.Map(toolkit.Pair("Bucket", in.Bucket), toolkit.Pair("Key", in.Key), toolkit.Pair("UploadId", u.ID))
	size := pageSize(in.MaxParts)
	if out = out.With("IsTruncated", value.Bool(len(parts) > size)); len(parts) > size {
		parts = parts[:size]
		out = out.With("NextPartNumberMarker", value.Int(parts[size-1].Number))
	}
	return out.With("Parts", toolkit.Each(parts, part.describe)), err
}

func pageSize(asked int) int { return min(max(cmp.Or(asked, maxListed), 1), maxListed) }

func (s *Service) listUploads(_ context.Context, call *wire.Call, in struct {
	inBucket
	Prefix, KeyMarker, UploadIDMarker string
	MaxUploads                        int
},
) (value.Value, error) {
	var uploads []upload
	err := s.within(call.Scope, in.inBucket, func(_ *cloud.Tx, bs bucketStore) (err error) {
		uploads, err = store.List[upload](bs.store, bs.uploadKey("").Bucket)
		return err
	})
	uploads = slices.DeleteFunc(uploads, func(u upload) bool {
		return !strings.HasPrefix(u.Key, in.Prefix) || u.Key < in.KeyMarker ||
			u.Key == in.KeyMarker && (in.UploadIDMarker == "" || u.ID <= in.UploadIDMarker)
	})
	slices.SortStableFunc(uploads, func(a, b upload) int { return strings.Compare(a.Key, b.Key) })
	size := pageSize(in.MaxUploads)
	out := value.Map(toolkit.Pair("Bucket", in.Bucket), value.Pair("IsTruncated", value.Bool(len(uploads) > size)))
	if len(uploads) > size {
		uploads = uploads[:size]
		out = out.Merge(value.Map(toolkit.Pair("NextKeyMarker", uploads[size-1].Key), toolkit.Pair("NextUploadIdMarker", uploads[size-1].ID)))
	}
	return out.With("Uploads", toolkit.Each(uploads, func(u upload) value.Value {
		return value.Map(toolkit.Pair("Key", u.Key), toolkit.Pair("UploadId", u.ID), value.Pair("Initiated", wire.Time(u.Version.Modified)))
	})), err
}
