package sqlite

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"formwork/internal/store"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func open(t *testing.T, path string) *Backend {
	t.Helper()
	b := must(Open(path))
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func commit(t *testing.T, b *Backend, writes ...store.Write) {
	t.Helper()
	if err := b.Commit(writes); err != nil {
		t.Fatal(err)
	}
}

func put(id string, n int) store.Write { return store.Put(store.Key{Bucket: "b", ID: id}, n) }

func recordsIn(b *Backend, bucket string) map[string][]byte {
	records := map[string][]byte{}
	for _, write := range must(store.New(b).ReadAll(bucket)) {
		records[write.Key.ID] = must(write.Encode())
	}
	return records
}

func listed(b *Backend) string { return fmt.Sprintf("%s", recordsIn(b, "b")) }

// crash returns the path of a copy of a backend's files, as a kill would leave them.
func crash(t *testing.T, b *Backend) string {
	t.Helper()
	b.chore.Lock()
	defer b.chore.Unlock()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Dir(b.path))); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, filepath.Base(b.path))
}

func rewrite(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// TestReadsAgreeWithAMap goes through merges, the filter, crashes and clean ends.
func TestReadsAgreeWithAMap(t *testing.T) {
	b, random := open(t, filepath.Join(t.TempDir(), "state.db")), rand.New(rand.NewPCG(3, 4))
	want, filtered := map[store.Key]string{}, 0
	anyKey := func() store.Key {
		return store.Key{Bucket: fmt.Sprint("b", random.IntN(40)), ID: fmt.Sprint(random.IntN(8))}
	}
	for step := range 400 {
		var writes []store.Write
		for range 3 {
			if key := anyKey(); random.IntN(3) == 0 {
				writes = append(writes, store.Delete(key))
				delete(want, key)
			} else {
				writes, want[key] = append(writes, store.Put(key, step)), strconv.Itoa(step)
			}
		}
		commit(t, b, store.Newest(writes)...)
		switch {
		case step%130 == 129:
			b = open(t, crash(t, b))
		case step == 200:
			_ = b.Close()
			b = open(t, b.path)
		case step%17 == 0:
			b.active = nil // the next commit starts another log
		}
		for range 20 {
			if key := anyKey(); string(must(must(b.Get(key)).Encode())) != want[key] {
				t.Fatalf("step %d: %v is %v, want %s", step, key, must(b.Get(key)), want[key])
			}
		}
		bucket, expected := anyKey().Bucket, map[string][]byte{}
		for key, record := range want {
			if key.Bucket == bucket {
				expected[key.ID] = []byte(record)
			}
		}
		if got := recordsIn(b, bucket); !maps.EqualFunc(got, expected, bytes.Equal) {
			t.Fatalf("step %d: %s lists %s, want %s", step, bucket, got, expected)
		}
		if b.chore.Lock(); b.keys != nil {
			filtered++
		}
		b.chore.Unlock()
	}
	if filtered == 0 {
		t.Error("no read went through the filter")
	}
}

func TestAFullLogGivesWayToTheNext(t *testing.T) {
	b, large := open(t, filepath.Join(t.TempDir(), "state.db")), store.Key{Bucket: "large"}
	commit(t, b, store.Put(large, strings.Repeat("x", logLimit)))
	commit(t, b, put("a", 1))
	recovered := open(t, crash(t, b))
	if got := listed(recovered); b.active.number != 2 || got != "map[a:1]" || len(must(must(recovered.Get(large)).Encode())) < logLimit {
		t.Errorf("the log at work is number %d, and the state lists %s", b.active.number, got)
	}
}

func TestACommitThatWasCutShortIsDroppedWhole(t *testing.T) {
	b := open(t, filepath.Join(t.TempDir(), "state.db"))
	commit(t, b, put("a", 1))
	first, acknowledged := b.active.size, must(os.ReadFile(b.path+headSuffix))
	commit(t, b, put("a", 2), put("b", 2))
	whole := must(os.ReadFile(b.active.file.Name()))[:b.active.size]
	for cut := first; cut < len(whole); cut += 5 {
		for _, rest := range [][]byte{nil, make([]byte, 100)} {
			path := crash(t, b)
			rewrite(t, logPath(path, 1), append(whole[:cut:cut], rest...))
			rewrite(t, path+headSuffix, acknowledged)
			recovered := open(t, path)
			commit(t, recovered, put("c", 3))
			if got := listed(open(t, crash(t, recovered))); got != "map[a:1 c:3]" {
				t.Fatalf("cut at %d, and after one more commit and crash, the state is %s", cut, got)
			}
		}
	}
}

func TestADamagedLogIsNamedAndLeftAlone(t *testing.T) {
	b := open(t, filepath.Join(t.TempDir(), "state.db"))
	commit(t, b, put("a", 1))
	commit(t, b, put("b", 2))
	for at := range b.active.size {
		path := crash(t, b)
		damaged := must(os.ReadFile(logPath(path, 1)))
		damaged[at] ^= 0x10
		rewrite(t, logPath(path, 1), damaged)
		_, err := Open(path)
		if !strings.Contains(fmt.Sprint(err), logPath(path, 1)+" is damaged") || !bytes.Equal(must(os.ReadFile(logPath(path, 1))), damaged) {
			t.Fatalf("with byte %d changed, Open returned %v", at, err)
		}
	}
}

func TestLogsCountOnFromTheTable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	b := open(t, path)
	commit(t, b, put("a", 1))
	stale := must(os.ReadFile(logPath(path, 1)))
	commit(t, b, put("a", 2))
	if err := b.Close(); err != nil || len(must(os.ReadDir(filepath.Dir(path)))) != 2 {
		t.Fatalf("Close returned %v, and left %v", err, must(os.ReadDir(filepath.Dir(path))))
	}

	rewrite(t, logPath(path, 3), stale)
	if _, err := Open(path); !strings.Contains(fmt.Sprint(err), logPath(path, 2)) {
		t.Errorf("with a log missing, Open returned %v", err)
	}
	if err := os.Rename(logPath(path, 3), logPath(path, 1)); err != nil {
		t.Fatal(err)
	}
	if got := listed(open(t, path)); got != "map[a:2]" {
		t.Errorf("with a log that a power cut brought back, the state is %s", got)
	}
}
