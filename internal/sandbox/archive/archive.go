// Package archive unpacks archives that nobody vouches for.
package archive

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	maxEntries    = 500_000
	maxLinkLength = 4096
)

// ErrTooLarge says that the archives hold more than their [Budget].
var ErrTooLarge = errors.New("it unpacks past the limit")

// Budget is what is left of the bytes that some archives may unpack to together.
type Budget struct {
	Bytes   int64
	entries int
}

// Zip unpacks a zip file into a folder, over what is there. It refuses an archive
// with a name or link that leads out of the folder.
func (b *Budget) Zip(source io.ReaderAt, size int64, dir string) error {
	archive, err := zip.NewReader(source, size)
	if err != nil {
		return err
	}
	// The reader holds each file to its stated size, so a bomb is refused before any of it is written.
	for _, file := range archive.File {
		if err := b.spend(file.UncompressedSize64); err != nil {
			return err
		}
	}
	return into(dir, func(root *os.Root) error {
		for _, file := range archive.File {
			content, err := file.Open()
			if err != nil {
				return fmt.Errorf("%s: %w", file.Name, err)
			}
			var target []byte
			if file.Mode()&fs.ModeSymlink != 0 {
				target, err = io.ReadAll(io.LimitReader(content, maxLinkLength))
			}
			if err == nil {
				err = place(root, file.Name, file.Mode(), string(target), content)
			}
			if content.Close(); err != nil {
				return err
			}
		}
		return nil
	})
}

// Tar is [Budget.Zip] for a tar file.
func (b *Budget) Tar(source io.Reader, dir string) error {
	return into(dir, func(root *os.Root) error {
		for archive := tar.NewReader(source); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = b.spend(uint64(header.Size))
			}
			switch {
			case err != nil || header.Typeflag == tar.TypeXGlobalHeader:
			case header.Typeflag == tar.TypeLink:
				err = root.Link(header.Linkname, header.Name)
			default:
				err = place(root, header.Name, header.FileInfo().Mode(), header.Linkname, archive)
			}
			if err != nil {
				return err
			}
		}
	})
}

func (b *Budget) spend(size uint64) error {
	if b.entries++; size > uint64(b.Bytes) || b.entries > maxEntries {
		return ErrTooLarge
	}
	b.Bytes -= int64(size)
	return nil
}

func into(dir string, unpack func(*os.Root) error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return unpack(root)
}

// place writes one entry. The root refuses whatever would get out by way of an earlier link.
func place(root *os.Root, name string, mode fs.FileMode, target string, content io.Reader) error {
	path := filepath.Clean(filepath.FromSlash(name))
	switch {
	case name == "/":
		return nil
	case !filepath.IsLocal(path):
		return fmt.Errorf("%q leads out of the archive's folder", name)
	case mode.IsDir():
		return root.MkdirAll(path, 0o755)
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := root.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if mode&fs.ModeSymlink != 0 {
		if filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(path), target)) {
			return fmt.Errorf("the link %q leads out of the archive's folder", name)
		}
		return root.Symlink(target, path)
	}
	file, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm()&0o755|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
