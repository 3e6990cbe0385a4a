package s3

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/blob"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

// nullVersion is the id of a version made while versioning was off.
const nullVersion = "null"

// object is everything under one key.
type object struct {
	Key string `json:"key"`
	// Versions are newest first.
	Versions []version `json:"versions"`
}

type version struct {
	content
	ID           string    `json:"id"`
	Modified     time.Time `json:"modified"`
	DeleteMarker bool      `json:"deleteMarker,omitempty"`
	// Headers are what the uploader said about it, by the API's member names.
	Headers value.Value `json:"headers,omitzero"`
	Tags    value.Value `json:"tags,omitzero"`
}

// bucketStore is one bucket's objects and uploads. Its reads see only transactions that have ended.
type bucketStore struct {
	store  *store.Store
	bucket cloud.Row
	prefix string
	// versioning is "", "Enabled" or "Suspended".
	versioning string
	// isEscaped says that the objects' records are as format 2 had them, and so not in the order of their keys.
	isEscaped bool
}

func (s *Service) bucketStore(tx *cloud.Tx, bucket cloud.Row) bucketStore {
	versioning := bucket.Text("VersioningConfiguration", "Status")
	if bucket.Model.Get("ObjectLockEnabled").IsTrue() {
		versioning = "Enabled"
	}
	return bucketStore{s.cloud.Store(), bucket, "s3/" + tx.Scope.Account + "/" + bucket.ID, versioning, !bucket.Notes().PlainKeys}
}

// inOrder returns a bucket's store, once its records are in the order of their keys. Reads see that when the transaction has ended.
func (s *Service) inOrder(tx *cloud.Tx, bucket cloud.Row) (bucketStore, error) {
	old := s.bucketStore(tx, bucket)
	if !old.isEscaped {
		return old, nil
	}
	ordered := s.bucketStore(tx, tx.Put(withPlainKeys(bucket)))
	objects, err := old.all()
	for _, o := range objects {
		tx.Append(store.Delete(old.key(o.Key)))
	}
	for _, o := range objects {
		ordered.save(tx, o)
	}
	return ordered, err
}

func withPlainKeys(bucket cloud.Row) cloud.Row {
	return bucket.WithNotes(func(n *cloud.Notes) { n.PlainKeys = true })
}

// within runs a transaction on a bucket.
func (s *Service) within(scope aws.Scope, in inBucket, work func(*cloud.Tx, bucketStore) error) error {
	return s.cloud.Do(scope, func(tx *cloud.Tx) error {
		bucket, err := in.find(tx)
		if err != nil {
			return err
		}
		return work(tx, s.bucketStore(tx, bucket))
	})
}

// change is within for work that may leave files unheld.
func (s *Service) change(scope aws.Scope, in inBucket, work func(*cloud.Tx, bucketStore) error) error {
	if err := s.within(scope, in, work); err != nil {
		return err
	}
	return s.files.Sweep()
}

// commit is change for work that holds a new blob, which is discarded if the work fails.
func (s *Service) commit(scope aws.Scope, in inBucket, fresh blob.ID, work func(*cloud.Tx, bucketStore) error) error {
	if err := s.within(scope, in, work); err != nil {
		s.files.Discard(fresh)
		return err
	}
	return s.files.Sweep()
}

func (bs bucketStore) key(key string) store.Key {
	if bs.isEscaped {
		key = url.PathEscape(key)
	}
	return store.Key{Bucket: bs.prefix + "/objects", ID: key}
}

// holder names an object as the holder of blobs. No two versions share a blob.
const holder = "s3"

func (bs bucketStore) get(key string) (object, error) {
	o, _, err := store.Get[object](bs.store, bs.key(key))
	o.Key = key
	return o, err
}

func (bs bucketStore) all() ([]object, error) { return store.List[object](bs.store, bs.key("").Bucket) }

func (bs bucketStore) isEmpty() (bool, error) {
	for _, err := range bs.store.Scan(bs.key("").Bucket, store.Range{}) {
		return false, err
	}
	return true, nil
}

func (bs bucketStore) save(tx *cloud.Tx, o object) {
	if len(o.Versions) == 0 {
		tx.Append(store.Delete(bs.key(o.Key)))
	} else {
		tx.Append(store.Put(bs.key(o.Key), o))
	}
}

// erase removes an object with all of its versions.
func (bs bucketStore) erase(tx *cloud.Tx, o object) {
	for len(o.Versions) > 0 {
		o.drop(tx, "")
	}
	bs.save(tx, o)
}

// push makes v the newest version of o. Unless versioning is on, it replaces the null version.
func (bs bucketStore) push(tx *cloud.Tx, o *object, v version) version {
	v.ID, v.Modified = rand.Text(), tx.Now().Truncate(time.Second)
	if bs.versioning != "Enabled" {
		v.ID = nullVersion
		o.drop(tx, nullVersion)
	}
	if v.Blob != "" {
		tx.Append(v.Blob.Hold(holder))
	}
	o.Versions = slices.Concat([]version{v}, o.Versions)
	bs.save(tx, *o)
	return v
}

// drop removes a version, if it is there, and returns it.
func (o *object) drop(tx *cloud.Tx, id string) (dropped version) {
	if i := o.index(id); i >= 0 {
		dropped, o.Versions = o.Versions[i], slices.Concat(o.Versions[:i], o.Versions[i+1:])
		tx.Append(dropped.Blob.Release(holder)...)
	}
	return dropped
}

// index finds a version, or with "" the newest.
func (o object) index(id string) int {
	return slices.IndexFunc(o.Versions, func(v version) bool { return v.ID == id || id == "" })
}

// find returns a version that has content.
func (o object) find(id string) (version, error) {
	switch i := o.index(id); {
	case i >= 0 && !o.Versions[i].DeleteMarker:
		return o.Versions[i], nil
	case id == "":
		return version{}, notFound("NoSuchKey", "The specified key does not exist.", "Key", o.Key)
	case i < 0:
		return version{}, notFound("NoSuchVersion", "The specified version does not exist.", "VersionId", id)
	}
	return version{}, wire.Errorf("MethodNotAllowed", "The specified method is not allowed against this resource.").
		WithStatus(http.StatusMethodNotAllowed)
}

// versionID returns an id as answers show it: not at all for a bucket that never had versioning.
func (bs bucketStore) versionID(v version) string {
	if bs.versioning == "" && v.ID == nullVersion {
		return ""
	}
	return v.ID
}

// Stored is an object's data, for another service to hold.
type Stored struct {
	Blob blob.ID
	Size int64
	// SHA256 is base64.
	SHA256 string
}

// Find returns an object's data. A refusal has S3's code, such as NoSuchKey.
func (s *Service) Find(tx *cloud.Tx, at Location) (Stored, error) {
	bucket, err := findBucket(tx, at.Bucket)
	if err != nil {
		return Stored{}, err
	}
	o, err := s.bucketStore(tx, bucket).get(at.Key)
	if err != nil {
		return Stored{}, err
	}
	v, err := o.find(at.Version)
	return Stored{v.Blob, v.Size, v.SHA256}, err
}

// Read returns at most limit bytes of an object.
func (s *Service) Read(scope aws.Scope, at Location, limit int) ([]byte, error) {
	file, err := cloud.Get(s.cloud, scope, func(tx *cloud.Tx) (io.ReadCloser, error) {
		stored, err := s.Find(tx, at)
		if err != nil {
			return nil, err
		}
		return s.files.Open(stored.Blob)
	})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}

// Ensure stores an object unless its key is there already, and makes the bucket if need be.
func (s *Service) Ensure(scope aws.Scope, at Location, data []byte) error {
	present, err := cloud.Get(s.cloud, scope, func(tx *cloud.Tx) (bool, error) {
		if !tx.Get(bucketType, at.Bucket).Exists() {
			_, err := tx.Create(bucketType, value.Map(toolkit.Pair("BucketName", at.Bucket)))
			return false, err
		}
		_, err := s.Find(tx, at)
		return err == nil, nil
	})
	if present || err != nil {
		return err
	}
	stored, err := keep(s.files, bytes.NewReader(data), defaultAlgorithm)
	if err == nil {
		_, err = s.put(scope, cause{}, objectPut, writing{inObject: inObject{inBucket{Bucket: at.Bucket}, at.Key}}, version{content: stored})
	}
	return err
}

// Keys lists the objects of a bucket, which need not exist.
func (s *Service) Keys(scope aws.Scope, bucket string) ([]string, error) {
	return cloud.Get(s.cloud, scope, func(tx *cloud.Tx) (keys []string, err error) {
		row := tx.Get(bucketType, bucket)
		if !row.Exists() {
			return nil, nil
		}
		objects, err := s.bucketStore(tx, row).all()
		for _, o := range objects {
			keys = append(keys, o.Key)
		}
		return keys, err
	})
}

// Remove deletes objects with all of their versions.
func (s *Service) Remove(scope aws.Scope, bucket string, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	return s.change(scope, inBucket{Bucket: bucket}, func(tx *cloud.Tx, bs bucketStore) error {
		for _, key := range keys {
			o, err := bs.get(key)
			if err != nil {
				return err
			}
			bs.erase(tx, o)
		}
		return nil
	})
}
