package host

import (
	"cmp"
	"errors"
	"net/http"
	"path/filepath"
	"strings"

	"formwork/internal/api"
	"formwork/internal/cloud/boot"
	"formwork/internal/cloud/invoke"
	"formwork/internal/cloud/local"
	"formwork/internal/engine"
	"formwork/internal/provider/custom"
	"formwork/internal/sandbox"
	"formwork/internal/store"
	"formwork/internal/store/sqlite"
	"formwork/internal/wire"
)

// Paths that are formwork's, not AWS's. The first cannot be a bucket's name.
const (
	OwnPrefix     = "/_formwork/"
	ConsolePrefix = "/console/"
	handlePrefix  = OwnPrefix + "handle/"
)

// DefaultAddress is where a server listens unless it is told otherwise.
const DefaultAddress = "127.0.0.1:4566"

// System is one opening of a state: everything in it shares one store.
type System struct {
	Store  *store.Store
	Cloud  *local.Cloud
	Engine *engine.Engine

	// Functions runs functions and reads their logs, and Machines holds the instances that were booted.
	Functions *invoke.Service
	Machines  *boot.Machines

	sandbox                      *sandbox.Sandbox
	aws, handles, responses, own http.Handler
	// opened is closed once the handlers are set. Operations that go on from the store may start code before that.
	opened chan struct{}
}

func (h *Host) openSystem() (_ *System, err error) {
	var backend store.Backend = &store.Memory{}
	if h.folder != nil {
		if backend, err = sqlite.Open(filepath.Join(h.folder.dir, stateFile)); err != nil {
			return nil, err
		}
	}
	s := &System{Store: store.New(backend), own: http.NotFoundHandler(), opened: make(chan struct{})}
	defer close(s.opened)
	if s.Cloud, err = local.New(local.Config{Store: s.Store, Catalog: h.options.Catalog, Dir: h.scratch}); err != nil {
		return nil, errors.Join(err, s.Store.Close())
	}
	config := h.options.Engine
	config.Store, config.Catalog, config.Provider, config.Account = s.Store, h.options.Catalog, s.Cloud, s.Cloud
	config.HandleURL = func(token string) string {
		return cmp.Or(h.options.URL, "http://"+DefaultAddress) + handlePrefix + token
	}
	logs := h.runCode(s, &config)
	if s.Engine, err = engine.Open(config); err != nil {
		return nil, errors.Join(err, s.stopCode(), s.Store.Close())
	}
	s.handles = api.Handles(s.Engine, s.Store.Sync)
	s.aws = wire.NewMux(
		wire.Options{Account: s.Cloud.AccountOf, Default: h.options.Default, Sync: s.Store.Sync, Observe: s.Cloud.Observe},
		append(s.Cloud.Services(), logs, api.New(s.Engine))...)
	if h.options.Mount != nil {
		s.own = h.options.Mount(s)
	}
	// A command leaves these to a server, which has the time to see them through.
	if h.options.URL != "" {
		if err := s.Functions.Resume(); err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	return s, nil
}

// ServeHTTP routes by hand, since an [http.ServeMux] would clean S3's keys.
func (s *System) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, handlePrefix):
		s.handles.ServeHTTP(w, r)
	case strings.HasPrefix(path, custom.Path):
		s.responses.ServeHTTP(w, r)
	case strings.HasPrefix(path, OwnPrefix), isConsole(r):
		s.own.ServeHTTP(w, r)
	default:
		s.aws.ServeHTTP(w, r)
	}
}

// isConsole tells a browser's request for the console, or for / on its way there,
// from a client's for a bucket of that name.
func isConsole(r *http.Request) bool {
	if r.Header.Get("Authorization") != "" || strings.Contains(r.URL.RawQuery, "X-Amz-") || r.Method != http.MethodGet {
		return false
	}
	return strings.HasPrefix(r.URL.Path+"/", ConsolePrefix) ||
		r.URL.Path == "/" && r.URL.RawQuery == "" && strings.Contains(r.Header.Get("Accept"), "text/html")
}

func (s *System) close() error {
	s.Engine.Close()
	return errors.Join(s.stopCode(), s.Store.Close())
}
