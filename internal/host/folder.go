package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// The files of a state folder.
const (
	stateFile  = "state.db"
	lockFile   = "lock"
	serverFile = "server" // holds the URL of the server that owns the folder
)

// BusyError says that another process owns a state folder.
type BusyError struct {
	Dir string
	// URL is set if that process is a server, through which the state can be used.
	URL string
}

func (e *BusyError) Error() string {
	if e.URL != "" {
		return fmt.Sprintf("the server at %s is using %s", WithoutToken(e.URL), e.Dir)
	}
	return "another formwork is using " + e.Dir
}

// folder is a state folder that this process has locked. The system releases the lock if the process dies.
type folder struct {
	dir  string
	lock *flock.Flock
}

// HasState reports whether a folder holds a state, so that a command that only reads need not make one.
func HasState(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, stateFile))
	return !errors.Is(err, fs.ErrNotExist)
}

func claimFolder(dir string) (*folder, error) {
	if err := prepareFolder(dir); err != nil {
		return nil, err
	}
	f := &folder{dir, flock.New(filepath.Join(dir, lockFile))}
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the state folder: %w", err)
	}
	if !locked {
		url, _ := os.ReadFile(filepath.Join(dir, serverFile)) // there is none unless the owner is a server
		return nil, &BusyError{dir, string(url)}
	}
	return f, f.withdraw()
}

// prepareFolder makes a new state folder private, and has git ignore it. It refuses a
// folder of other things, which would be hidden from git and from their other users.
func prepareFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the state folder: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("cannot read the state folder: %w", err)
	}
	foreign := ""
	for _, entry := range entries {
		switch entry.Name() {
		case lockFile, stateFile:
			return nil
		case ".gitignore", "lost+found":
		default:
			foreign = entry.Name()
		}
	}
	if foreign != "" {
		return fmt.Errorf("%s holds other files, such as %s; give --state a new or empty folder", dir, foreign)
	}
	return errors.Join(os.Chmod(dir, 0o700), os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600))
}

func (f *folder) advertise(url string) error {
	return os.WriteFile(filepath.Join(f.dir, serverFile), []byte(url), 0o600)
}

// withdraw removes a server's address, which one that was killed leaves behind.
func (f *folder) withdraw() error { return os.RemoveAll(filepath.Join(f.dir, serverFile)) }

func (f *folder) release() error { return errors.Join(f.withdraw(), f.lock.Unlock()) }
