package sqlite

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"formwork/internal/store"
)

// files returns what a state's folder holds, without SQLite's scratch files.
func files(path string) map[string]string {
	all := map[string]string{}
	for _, entry := range must(os.ReadDir(filepath.Dir(path))) {
		if name := entry.Name(); !strings.HasSuffix(name, "-shm") && !strings.HasSuffix(name, "-wal") {
			all[name] = string(must(os.ReadFile(filepath.Join(filepath.Dir(path), name))))
		}
	}
	return all
}

// killed returns a state with one merged commit, and two logs that a kill has left.
func killed(t *testing.T) string {
	b := open(t, filepath.Join(t.TempDir(), "state.db"))
	commit(t, b, store.Put(store.Key{Bucket: "b", ID: "merged-id"}, "merged-text"))
	_ = b.Close()
	for range 2 {
		b = open(t, b.path)
		_ = b.table.db.Close() // so that nothing is merged
		commit(t, b, put("a", 1))
		commit(t, b, put("b", 2))
		b = &Backend{path: crash(t, b)}
	}
	return b.path
}

func TestEveryLossIsNamedAndTheFilesAreLeft(t *testing.T) {
	edit := func(change func([]byte) []byte) func(string) error {
		return func(path string) error { return os.WriteFile(path, change(must(os.ReadFile(path))), 0o600) }
	}
	harms := map[string]func(string) error{
		"removed": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"halved":  edit(func(data []byte) []byte { return data[:len(data)/2] }),
		"zeroed":  edit(func(data []byte) []byte { return make([]byte, len(data)) }),
		"garbled": edit(func(data []byte) []byte { return bytes.Repeat([]byte("x"), len(data)) }),
	}
	if got := listed(open(t, killed(t))); got != `map[a:1 b:2 merged-id:"merged-text"]` {
		t.Fatal("the whole state is", got)
	}
	refused := func(name, suffix string, harm func(string) error) {
		path := killed(t)
		if err := harm(path + suffix); err != nil {
			t.Fatal(err)
		}
		before := files(path)
		if _, err := Open(path); !strings.Contains(fmt.Sprint(err), path+suffix+" ") || !strings.Contains(fmt.Sprint(err), "is damaged") {
			t.Errorf("with state.db%s %s, Open returned %v", suffix, name, err)
		}
		if !maps.Equal(files(path), before) {
			t.Errorf("with state.db%s %s, Open changed the files", suffix, name)
		}
	}
	for name, harm := range harms {
		for _, suffix := range []string{"", "-log-2", "-log-3"} {
			refused(name, suffix, harm)
		}
	}
	for name, find := range map[string]func([]byte) int{
		"changed in a record":  func(data []byte) int { return bytes.Index(data, []byte("merged-text")) },
		"changed in a key":     func(data []byte) int { return bytes.Index(data, []byte("merged-id")) },
		"changed in the index": func(data []byte) int { return bytes.LastIndex(data, []byte("merged-id")) },
	} {
		refused(name, "", edit(func(data []byte) []byte {
			data[find(data)]++
			return data
		}))
	}
}

func TestARecordThatRotsIsNotServed(t *testing.T) {
	key := store.Key{Bucket: "b", ID: "a"}
	rot := func(path string) {
		modified := must(os.Stat(path)).ModTime()
		rewrite(t, path, bytes.Replace(must(os.ReadFile(path)), []byte("precious"), []byte("previous"), 1))
		_ = os.Chtimes(path, time.Time{}, modified)
	}
	inLog, inTable := open(t, filepath.Join(t.TempDir(), "state.db")), open(t, filepath.Join(t.TempDir(), "state.db"))
	commit(t, inLog, store.Put(key, "precious"))
	rot(logPath(inLog.path, 1))
	commit(t, inTable, store.Put(key, "precious"))
	_ = inTable.Close()
	rot(inTable.path)
	for _, b := range []*Backend{inLog, open(t, inTable.path)} {
		_, getErr := b.Get(key)
		_, listErr := b.Scan(key.Bucket, store.Range{}, 1)
		if got := fmt.Sprint(errors.Join(getErr, listErr)); strings.Count(got, "the record b/a is not as it was written") != 2 {
			t.Errorf("reading returned %s", got)
		}
	}
}

func TestNoCommitIsAcknowledgedToARemovedFile(t *testing.T) {
	for _, suffix := range []string{"", "-log-1"} {
		b := open(t, filepath.Join(t.TempDir(), "state.db"))
		commit(t, b, put("a", 1))
		_ = os.Remove(b.path + suffix)
		if err := b.Commit([]store.Write{put("a", 2)}); !strings.Contains(fmt.Sprint(err), b.path+suffix+" was removed") {
			t.Errorf("without state.db%s, Commit returned %v", suffix, err)
		}
	}
}

func TestAStateOpenedToReadIsLeftAsItIs(t *testing.T) {
	path := killed(t)
	before := files(path)
	b := must(OpenToRead(path))
	got, err := listed(b), b.Commit([]store.Write{put("c", 3)})
	if !strings.HasPrefix(got, "map[a:1 b:2 merged-id") || err == nil || b.Close() != nil || !maps.Equal(files(path), before) {
		t.Errorf("it lists %s, and a commit returned %v", got, err)
	}
}

func TestATableThatCannotGrowIsAFullDisk(t *testing.T) {
	b := open(t, filepath.Join(t.TempDir(), "state.db"))
	commit(t, b, store.Put(store.Key{Bucket: "b"}, strings.Repeat("x", 100_000)))
	b.chore.Lock()
	defer b.chore.Unlock()
	b.table.db.SetMaxOpenConns(1) // the limit is a connection's own
	must(b.table.db.Exec(`PRAGMA max_page_count = 1`))
	if err := b.merge(b.logs); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("the merge returned %v", err)
	}
}
