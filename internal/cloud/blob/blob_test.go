package blob_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"formwork/internal/cloud/blob"
	"formwork/internal/store"
)

type failingDisk struct {
	store.Memory
	err error
}

func (d *failingDisk) Commit(writes []store.Write) error {
	if d.err != nil {
		return d.err
	}
	return d.Memory.Commit(writes)
}

func TestAFileGoesOnlyOnceItsLastReleaseIsDurable(t *testing.T) {
	dir, disk := t.TempDir(), &failingDisk{}
	records := store.New(disk)
	id, _, err := blob.New(dir, records).Write(strings.NewReader("data"))
	if err != nil {
		t.Fatal(err)
	}
	release := func(holder string, wantFiles int) {
		t.Helper()
		records.Append(id.Release(holder)...)
		if err := blob.New(dir, records).Sweep(); !errors.Is(err, disk.err) {
			t.Fatal(err)
		}
		if left, _ := os.ReadDir(dir); len(left) != wantFiles {
			t.Fatalf("after the release by %s there are %d files", holder, len(left))
		}
	}
	records.Append(id.Hold("object"), id.Hold("function"))
	release("object", 1)
	disk.err = errors.New("disk full")
	release("function", 1)
	disk.err, records = nil, store.New(disk)
	release("function", 0)
}
