package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"formwork/internal/sandbox/archive"
)

// Entries are "name=content" or "name->target".
func unpackBoth(t *testing.T, limit int64, entries []string, check func(parent string, err error)) {
	var zipped, tarred bytes.Buffer
	z, w := zip.NewWriter(&zipped), tar.NewWriter(&tarred)
	for _, entry := range entries {
		name, content, isLink := strings.Cut(entry, "->")
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if header.SetMode(fs.ModeSymlink | 0o777); isLink {
			_ = w.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: content})
		} else {
			header.Name, content, _ = strings.Cut(entry, "=")
			header.SetMode(fs.ModeSetuid | 0o777)
			_ = w.WriteHeader(&tar.Header{Name: header.Name, Mode: 0o4777, Size: int64(len(content))})
			_, _ = w.Write([]byte(content))
		}
		file, _ := z.CreateHeader(header)
		_, _ = file.Write([]byte(content))
	}
	z.Close()
	w.Close()
	parent := t.TempDir()
	check(parent, (&archive.Budget{Bytes: limit}).Zip(bytes.NewReader(zipped.Bytes()), int64(zipped.Len()), filepath.Join(parent, "in")))
	parent = t.TempDir()
	check(parent, (&archive.Budget{Bytes: limit}).Tar(&tarred, filepath.Join(parent, "in")))
}

func TestUnpacks(t *testing.T) {
	unpackBoth(t, 100, []string{"a/b=old", "a/b=new", "c/link->../a/b"}, func(parent string, err error) {
		text, _ := os.ReadFile(filepath.Join(parent, "in/c/link"))
		info, _ := os.Stat(filepath.Join(parent, "in/a/b"))
		if err != nil || string(text) != "new" || info.Mode()&(fs.ModeSetuid|0o122) != 0o100 {
			t.Errorf("%v, %q, %v", err, text, info)
		}
	})
}

func TestRefusesWhatEscapes(t *testing.T) {
	for _, entries := range [][]string{
		{"../out=x"}, {"a/../../out=x"}, {"/out=x"}, {"link->../out"}, {"link->/out"},
		{"here->.", "here/up->..", "up/out=x"},
	} {
		unpackBoth(t, 100, entries, func(parent string, err error) {
			if beside, _ := os.ReadDir(parent); err == nil || len(beside) > 1 {
				t.Errorf("%v: error %v, and beside the folder %v", entries, err, beside)
			}
		})
	}
}

func TestRefusesWhatIsTooLarge(t *testing.T) {
	unpackBoth(t, 10, []string{"a=123456", "b=123456"}, func(parent string, err error) {
		if _, missing := os.Stat(filepath.Join(parent, "in/b")); !errors.Is(err, archive.ErrTooLarge) || missing == nil {
			t.Errorf("%v, %v", err, missing)
		}
	})
}
