package guest

import (
	"bytes"
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/cbroglie/mustache"

	"formwork/internal/sandbox/archive"
	"formwork/internal/value"
)

const maxSourceBytes = 1 << 30

func (b *build) source(dir string, address value.Value) error {
	data, err := b.download(address.Text())
	if err != nil || data == nil {
		return errors.Join(err, os.MkdirAll(dir, 0o755))
	}
	b.changed["sources:"+dir] = true
	budget, packed := &archive.Budget{Bytes: maxSourceBytes}, bytes.NewReader(data)
	var tar io.Reader = packed
	switch {
	case bytes.HasPrefix(data, []byte("PK")):
		return budget.Zip(packed, packed.Size(), dir)
	case bytes.HasPrefix(data, []byte("BZh")):
		tar = bzip2.NewReader(packed)
	case isGzip(data):
		if tar, err = gzip.NewReader(packed); err != nil {
			return err
		}
	}
	return budget.Tar(tar, dir)
}

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b}) }

func (b *build) file(path string, file value.Value) error {
	const link = 0o120000
	mode, err := strconv.ParseUint(cmp.Or(file.Get("mode").Text(), "000644"), 8, 32)
	if err != nil {
		return fmt.Errorf("invalid mode %s", file.Get("mode").Text())
	}
	content, err := b.content(file)
	if err != nil || content == nil {
		return err
	}
	for _, key := range []string{"owner", "group"} {
		if name := file.Get(key).Text(); name != "" && name != "root" {
			err = errors.Join(err, assume("The %s %s is assumed to exist; here every file is root's.", key, name))
		}
	}
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	old, missing := os.ReadFile(path)
	if mode&link == link {
		var target string
		target, missing = os.Readlink(path)
		old = []byte(target)
	}
	if missing != nil || !bytes.Equal(old, content) {
		b.changed["files:"+path] = true
		if err := os.Rename(path, path+".bak"); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		if mode&link == link {
			return os.Symlink(string(content), path)
		}
	} else if mode&link == link {
		return nil
	}
	return writeFile(path, content, os.FileMode(mode).Perm())
}

// content returns what a file should hold, or nil if its source is out of reach.
func (b *build) content(file value.Value) (content []byte, err error) {
	switch given := file.Get("content"); {
	case given.IsAbsent() && !file.Has("source"):
		return nil, errors.New("file specified without source or content")
	case given.IsAbsent():
		content, err = b.download(file.Get("source").Text())
	case !given.IsScalar():
		var indented bytes.Buffer
		err = json.Indent(&indented, []byte(given.JSON()), "", "    ")
		content = indented.Bytes()
	case file.Get("encoding").Text() == "base64":
		content, err = base64.StdEncoding.DecodeString(given.Text())
	default:
		content = []byte(given.Text())
	}
	if err != nil || content == nil || !file.Has("context") {
		return content, err
	}
	var context any
	decoder := json.NewDecoder(bytes.NewBufferString(file.Get("context").JSON()))
	decoder.UseNumber()
	if err := decoder.Decode(&context); err != nil {
		return nil, err
	}
	rendered, err := mustache.Render(string(content), context)
	return []byte(rendered), err
}
