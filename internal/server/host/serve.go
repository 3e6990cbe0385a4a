package host

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// Limits on slow clients. A body may take long, since objects stream through it.
const (
	headerTimeout   = 10 * time.Second
	requestTimeout  = 10 * time.Minute
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 5 * time.Second
)

// Site is what a server serves: a [Host], or one of several servers that share a database.
type Site interface {
	http.Handler
	// Visit runs work on the system, and saves what it wrote.
	Visit(work func(*System) error) error
}

// Visit implements [Site].
func (h *Host) Visit(work func(*System) error) error {
	system, err := h.System()
	if err != nil {
		return err
	}
	return errors.Join(work(system), system.Store.Sync())
}

// Serve serves the host with the access of its options; see [Access.Serve].
func (h *Host) Serve(ctx context.Context, listener net.Listener) error {
	return h.options.Access.Serve(ctx, listener, h)
}

// Serve answers on a listener until ctx ends, and then lets the calls under way finish.
func (a Access) Serve(ctx context.Context, listener net.Listener, site Site) error {
	monitor := &monitor{site: site}
	// A call on the local cloud is held only for its caller's sake, and ends early. One that waits for AWS is given time.
	calls, cutShort := context.WithCancel(context.WithoutCancel(ctx))
	defer cutShort()
	if a.Token == "" {
		calls = ctx
	}
	server := &http.Server{
		Handler:           monitor.count(a.guard(IsLoopback(listener.Addr().String()), monitor)),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return calls },
	}
	ctx, stop := context.WithCancel(ctx)
	go monitor.releaseWhenIdle(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		expireDaily(ctx, site)
		patience, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
		defer cancel()
		if server.Shutdown(patience) != nil {
			_ = server.Close() // it cuts off the stragglers
		}
	}()
	err := server.Serve(listener)
	stop()
	<-stopped
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// expireDaily drops old history until ctx ends. It starts late, to keep out of the first requests' way.
func expireDaily(ctx context.Context, site Site) {
	for pause := time.Minute; ; pause = 24 * time.Hour {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if err := site.Visit(func(s *System) error { return s.Engine.Expire() }); err != nil {
			slog.Error("old history was not dropped", "error", err)
		}
	}
}
