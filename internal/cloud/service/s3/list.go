package s3

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/url"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/store"
)

const maxListed = 1000

func (s *Service) serveListings(api *wire.Service) {
	wire.Handle(api, "ListObjects", s.listObjects)
	wire.Handle(api, "ListObjectsV2", s.listObjects)
	wire.Handle(api, "ListObjectVersions", s.listVersions)
}

// listQuery is the input of any of the three listings.
type listQuery struct {
	inBucket
	tolerated
	Prefix, Delimiter, EncodingType       string
	Marker, StartAfter, ContinuationToken string
	KeyMarker, VersionIDMarker            string
	MaxKeys                               *int
	FetchOwner                            bool
}

// listing is the output of any of them. Each takes the members that it has.
type listing struct {
	Name, Delimiter, EncodingType                                  string
	Prefix                                                         *string
	Marker, NextMarker                                             string
	StartAfter, ContinuationToken, NextContinuationToken           string
	KeyMarker, VersionIDMarker, NextKeyMarker, NextVersionIDMarker string
	MaxKeys, KeyCount                                              int
	IsTruncated                                                    bool
	Contents, Versions, DeleteMarkers                              []listed
	CommonPrefixes                                                 []commonPrefix

	// last is the key or common prefix that was added last.
	last string
}

type commonPrefix struct{ Prefix string }

type listed struct {
	Key, VersionID, ETag, StorageClass string
	Size                               int64
	LastModified                       time.Time
	IsLatest                           bool
	Owner                              *owner
}

type owner struct{ ID string }

func (in listQuery) encode(text string) string {
	if in.EncodingType != "url" {
		return text
	}
	return strings.ReplaceAll(url.QueryEscape(text), "%2F", "/")
}

func (in listQuery) show(key string, v version) listed {
	return listed{
		Key: in.encode(key), VersionID: v.ID, ETag: v.ETag, Size: v.Size, LastModified: v.Modified,
		StorageClass: cmp.Or(v.Headers.Get("StorageClass").Text(), "STANDARD"),
	}
}

// list shows each object from a key on, until the page is full. It passes over what is under a common prefix.
func (s *Service) list(scope aws.Scope, in listQuery, from string, show func(*listing, object)) (*listing, error) {
	out := &listing{
		Name: in.Bucket, Prefix: new(in.encode(in.Prefix)), Delimiter: in.encode(in.Delimiter), EncodingType: in.EncodingType,
		Marker: in.encode(in.Marker), StartAfter: in.encode(in.StartAfter), ContinuationToken: in.ContinuationToken,
		KeyMarker: in.encode(in.KeyMarker), VersionIDMarker: in.VersionIDMarker,
		MaxKeys: min(*cmp.Or(in.MaxKeys, new(maxListed)), maxListed),
	}
	if out.MaxKeys < 0 {
		return nil, wire.Errorf("InvalidArgument", "max-keys cannot be negative")
	}
	bs, err := cloud.Get(s.cloud, scope, func(tx *cloud.Tx) (bucketStore, error) {
		bucket, err := in.find(tx)
		if err != nil {
			return bucketStore{}, err
		}
		return s.inOrder(tx, bucket)
	})
	within := store.Prefix(in.Prefix)
	within.From = max(within.From, from)
	for goOn := err == nil && out.MaxKeys > 0; goOn; {
		goOn = false
		for o, err := range store.Each[object](bs.store, bs.key("").Bucket, within) {
			if err != nil {
				return nil, err
			}
			if show(out, o); out.IsTruncated {
				break
			}
			if folder, grouped := in.group(o.Key); grouped && (folder == out.last || folder <= from) {
				within.From = store.Prefix(folder).To
				goOn = within.From != ""
				break
			}
		}
	}
	return out, err
}

// group returns the common prefix that a key is under, or else the key.
func (in listQuery) group(key string) (_ string, grouped bool) {
	folder, _, grouped := strings.Cut(strings.TrimPrefix(key, in.Prefix), in.Delimiter)
	if !grouped || in.Delimiter == "" {
		return key, false
	}
	return in.Prefix + folder + in.Delimiter, true
}

// admit counts a key, and reports whether to list it. One under a delimiter becomes a common prefix instead.
func (out *listing) admit(in listQuery, key, after string) bool {
	key, grouped := in.group(key)
	if grouped && (key == out.last || key <= after) {
		return false
	}
	if out.KeyCount == out.MaxKeys {
		out.IsTruncated = true
		return false
	}
	out.KeyCount, out.last, out.NextVersionIDMarker = out.KeyCount+1, key, ""
	if grouped {
		out.CommonPrefixes = append(out.CommonPrefixes, commonPrefix{in.encode(key)})
	}
	return !grouped
}

func (s *Service) listObjects(_ context.Context, call *wire.Call, in listQuery) (*listing, error) {
	resumed, err := base64.RawURLEncoding.DecodeString(in.ContinuationToken)
	if err != nil {
		return nil, wire.Errorf("InvalidArgument", "The continuation token provided is incorrect")
	}
	after := cmp.Or(string(resumed), in.StartAfter, in.Marker)
	out, err := s.list(call.Scope, in, after, func(out *listing, o object) {
		if o.Key > after && !o.Versions[0].DeleteMarker && out.admit(in, o.Key, after) {
			item := in.show(o.Key, o.Versions[0])
			if in.FetchOwner || call.Operation == "ListObjects" {
				item.Owner = &owner{call.Scope.Account}
			}
			out.Contents = append(out.Contents, item)
		}
	})
	if err != nil {
		return nil, err
	}
	if out.IsTruncated {
		out.NextMarker, out.NextContinuationToken = in.encode(out.last), base64.RawURLEncoding.EncodeToString([]byte(out.last))
	}
	return out, nil
}

func (s *Service) listVersions(_ context.Context, call *wire.Call, in listQuery) (*listing, error) {
	out, err := s.list(call.Scope, in, in.KeyMarker, func(out *listing, o object) {
		if o.Key == in.KeyMarker && in.VersionIDMarker == "" {
			return
		}
		first := 0
		if o.Key == in.KeyMarker {
			// If the marked version has been deleted, as when a bucket is emptied page by
			// page, those before it have been too, and the rest are all still to come.
			first = o.index(in.VersionIDMarker) + 1
		}
		for i := first; i < len(o.Versions) && out.admit(in, o.Key, in.KeyMarker); i++ {
			item := in.show(o.Key, o.Versions[i])
			item.IsLatest, item.Owner, out.NextVersionIDMarker = i == 0, &owner{call.Scope.Account}, item.VersionID
			if o.Versions[i].DeleteMarker {
				out.DeleteMarkers = append(out.DeleteMarkers, item)
			} else {
				out.Versions = append(out.Versions, item)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if out.IsTruncated {
		out.NextKeyMarker = in.encode(out.last)
	} else {
		out.NextVersionIDMarker = ""
	}
	return out, nil
}
