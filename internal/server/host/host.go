// Package host puts formwork together: a state folder, the store in it, the local
// cloud, the engine, and the one HTTP handler in front of them all. The server and
// the CLI both go through that handler.
package host

import (
	"cmp"
	"errors"
	"net/http"
	"os"
	"sync"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/engine"
	"formwork/internal/provider/remote"
	"formwork/internal/store"
)

// Options say what to host.
type Options struct {
	// Dir is the state folder. If it is empty, nothing outlives the host.
	Dir string
	// Catalog may be shared between hosts. If nil, it is the embedded one.
	Catalog *catalog.Catalog
	// URL is where the handler will be served, if it will. Other processes then find it through Dir.
	URL string
	// Default is the scope of a request that names none.
	Default aws.Scope
	// Engine holds the engine's optional settings. The host fills in the rest.
	Engine engine.Config
	// Code says how a template's code is run.
	Code CodeOptions
	// Connect, if set, gives the AWS account in which resources are made, in place of the local cloud.
	Connect func(*catalog.Catalog) (*remote.Cloud, error)
	// Access is how [Host.Serve] lets callers in.
	Access Access
	// Mount returns the handler of formwork's own paths: those under [OwnPrefix] and
	// [ConsolePrefix]. It is called again whenever the system is opened anew.
	Mount func(*System) http.Handler
}

// Host owns a state folder. It is an [http.Handler] without the guards that a listener needs; see [Host.Serve].
type Host struct {
	options Options
	// The records are in the folder, or if that is nil, in memory.
	folder *folder
	memory *store.Memory
	// scratch holds objects' bytes: the state folder, or else a temporary one.
	scratch string
	// remote is nil unless resources are real.
	remote *remote.Cloud

	mu     sync.Mutex
	system *System
	closed bool
}

// Open takes a state folder, and goes on with any operations that it holds. If
// another process has it, the error is a [*BusyError].
func Open(options Options) (*Host, error) { return openWith(options, &store.Memory{}) }

func openWith(options Options, memory *store.Memory) (_ *Host, err error) {
	options.Catalog = cmp.Or(options.Catalog, catalog.New())
	h := &Host{options: options, scratch: options.Dir, memory: memory}
	if options.Dir == "" {
		h.scratch, err = os.MkdirTemp("", "formwork-")
	} else {
		h.folder, err = claimFolder(options.Dir)
	}
	if err != nil {
		return nil, err
	}
	if options.Connect != nil {
		h.remote, err = options.Connect(options.Catalog)
	}
	if err == nil {
		_, err = h.System()
	}
	if err == nil && h.folder != nil && options.URL != "" {
		err = h.folder.advertise(options.URL)
	}
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// System returns what is running. After a failed commit, what is in memory is ahead
// of the disk, so it is all discarded and recovered as after a crash.
func (h *Host) System() (*System, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, engine.ErrClosed
	}
	if h.system != nil && h.system.Store.Err() != nil {
		_ = h.system.Close() // it can only repeat the failure
		h.system = nil
	}
	var err error
	if h.system == nil {
		h.system, err = h.openSystem()
	}
	return h.system, err
}

// ServeHTTP implements [http.Handler].
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	system, err := h.System()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	system.ServeHTTP(w, r)
}

// Close stops operations where they are, saves the state and releases the folder.
func (h *Host) Close() (err error) {
	h.mu.Lock()
	if h.closed {
		h.mu.Unlock()
		return nil
	}
	system := h.system
	h.closed = true
	h.mu.Unlock()
	if system != nil {
		err = system.Close()
	}
	if h.folder == nil {
		return errors.Join(err, os.RemoveAll(h.scratch))
	}
	return errors.Join(err, h.folder.release())
}
