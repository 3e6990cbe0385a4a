package packaging

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// fingerprint sums up some files without reading them. It includes the time of each one's last
// change of status, which, unlike the time of its last modification, no program can set.
type fingerprint struct {
	sum hash.Hash
	// Until settled, a file could change again within one tick of the clock that stamps it, and look the same.
	settled  time.Time
	isUnsure bool
}

// The ticks of most file systems' clocks, and of those that keep whole seconds.
const fineTick, coarseTick = 20 * time.Millisecond, 2 * time.Second

func newFingerprint() *fingerprint { return &fingerprint{sum: sha256.New()} }

func (f *fingerprint) add(name string, info fs.FileInfo) {
	changed, inode := statusOf(info)
	settled := changed.Add(fineTick)
	if changed.Nanosecond() == 0 {
		settled = changed.Add(coarseTick)
	}
	if f.isUnsure = f.isUnsure || changed.IsZero(); settled.After(f.settled) {
		f.settled = settled
	}
	fmt.Fprintf(f.sum, "%q %d %d %d %d %d\n", name, info.Size(), info.Mode(), info.ModTime().UnixNano(), changed.UnixNano(), inode)
}

// memo is the file that remembers the digest of what a path came to, with the fingerprint that it had then.
type memo struct{ path, fingerprint string }

// memo returns the zero memo, which remembers nothing, if the files are quickly read or their fingerprint proves nothing.
func (l *listing) memo(u upload) memo {
	const large = 1 << 20
	f := l.fingerprint
	if l.Digests == "" || l.size < large || f.isUnsure || time.Until(f.settled) > fineTick {
		return memo{}
	}
	time.Sleep(time.Until(f.settled))
	name := sha256.Sum256(fmt.Append(nil, u.content, l.Path(u.name)))
	// Another version of Go may compress differently.
	return memo{filepath.Join(l.Digests, fmt.Sprintf("%x", name[:16])), fmt.Sprintf("%s %x ", runtime.Version(), f.sum.Sum(nil))}
}

func (m memo) recall() (digest string, isKnown bool) {
	text, err := os.ReadFile(m.path)
	digest, isKnown = strings.CutPrefix(string(text), m.fingerprint)
	return digest, err == nil && isKnown && len(digest) == len(digestOf(nil))
}

// keep may fail, which only costs time.
func (m memo) keep(digest string) {
	if m.path != "" {
		_ = os.Mkdir(filepath.Dir(m.path), 0o700)
		_ = os.WriteFile(m.path, []byte(m.fingerprint+digest), 0o600)
	}
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:16])
}
