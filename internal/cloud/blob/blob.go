// Package blob keeps large, immutable data in files: objects, parts of uploads and
// functions' code.
//
// A file has a random name, so nothing that a caller chose becomes a path. Who holds
// a blob is recorded in the store, in the same append as the holder's own record.
// A file is durable before it is held, and removed only once its release is.
package blob

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"formwork/internal/store"
)

// released lists the blobs that may have no holder left.
const released = "blob/released"

// ID names a blob.
type ID string

// Hold returns the write that keeps a blob for a holder. The blob must be new, or
// be held by someone else at that moment.
func (id ID) Hold(holder string) store.Write {
	return store.Put(store.Key{Bucket: id.holders(), ID: holder}, true)
}

// Release returns the writes that end a hold. The empty id has none.
func (id ID) Release(holder string) []store.Write {
	if id == "" {
		return nil
	}
	return []store.Write{
		store.Delete(store.Key{Bucket: id.holders(), ID: holder}),
		store.Put(release{id, holder}.key(), release{id, holder}),
	}
}

type release struct {
	Blob   ID     `json:"blob"`
	Holder string `json:"holder"`
}

func (r release) key() store.Key {
	return store.Key{Bucket: released, ID: string(r.Blob) + " " + r.Holder}
}

func (id ID) holders() string { return "blob/holders/" + string(id) }

// Files is a folder of blobs.
type Files struct {
	dir      string
	store    *store.Store
	sweeping sync.Mutex
}

// New returns the blobs in dir, which is made when the first one is written.
func New(dir string, records *store.Store) *Files { return &Files{dir: dir, store: records} }

func (f *Files) path(id ID) string { return filepath.Join(f.dir, string(id)) }

// Write streams data to a new, durable blob. The caller must hold or discard it.
func (f *Files) Write(data io.Reader) (ID, int64, error) {
	if err := f.makeDir(); err != nil {
		return "", 0, err
	}
	id := ID(rand.Text())
	file, err := os.OpenFile(f.path(id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", 0, err
	}
	size, err := io.Copy(file, data)
	if err == nil {
		err = errors.Join(file.Sync(), store.SyncDir(f.dir))
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		f.Discard(id)
		return "", 0, err
	}
	return id, size, nil
}

func (f *Files) makeDir() error {
	if _, err := os.Stat(f.dir); err == nil {
		return nil
	}
	// If the state folder has been moved, a new one in its place would take the data and lose it.
	if err := os.Mkdir(f.dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return store.SyncDir(filepath.Dir(f.dir))
}

// LinkAll gives the folder all the blobs of another, without copying them.
func (f *Files) LinkAll(other *Files) error {
	entries, err := os.ReadDir(other.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err = cmp.Or(err, f.makeDir())
	for i := 0; i < len(entries) && err == nil; i++ {
		err = os.Link(other.path(ID(entries[i].Name())), f.path(ID(entries[i].Name())))
	}
	return err
}

// Discard removes a blob that was never held. A failure only wastes space.
func (f *Files) Discard(id ID) { _ = os.Remove(f.path(id)) }

// Open opens a blob. Call it while the blob is known to be held.
func (f *Files) Open(id ID) (*os.File, error) { return os.Open(f.path(id)) }

// Sweep removes the blobs that have lost their last holder.
func (f *Files) Sweep() error {
	f.sweeping.Lock()
	defer f.sweeping.Unlock()
	releases, err := store.List[release](f.store, released)
	if err != nil {
		return err
	}
	unheld := map[ID]bool{}
	for _, r := range releases {
		holders, err := store.List[bool](f.store, r.Blob.holders())
		if err != nil {
			return err
		}
		unheld[r.Blob] = len(holders) == 0
	}
	if len(releases) == 0 {
		return nil
	}
	if err := f.store.Sync(); err != nil {
		return err
	}
	for _, r := range releases {
		if unheld[r.Blob] {
			// Windows keeps a file that is being read; a later sweep gets it.
			if err := os.Remove(f.path(r.Blob)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				continue
			}
		}
		f.store.Append(store.Delete(r.key()))
	}
	return nil
}
