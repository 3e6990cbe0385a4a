package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// Limits on slow clients. A body may take long, since objects stream through it.
const (
	headerTimeout   = 10 * time.Second
	requestTimeout  = 10 * time.Minute
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 5 * time.Second
)

// Listen opens a loopback address, and returns its URL. No request is authenticated,
// so any other address is refused.
func Listen(address string) (net.Listener, string, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, "", fmt.Errorf("%q is not an address such as %s", address, DefaultAddress)
	}
	if name == "localhost" {
		name = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(name); err != nil || !ip.IsLoopback() {
		return nil, "", fmt.Errorf("%s is not a loopback address; formwork checks no credentials, so it listens only on one such as %s", address, DefaultAddress)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(name, port))
	if err != nil {
		return nil, "", err
	}
	return listener, "http://" + listener.Addr().String(), nil
}

// Serve answers on a listener until ctx ends, and then lets the calls under way finish.
func (h *Host) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: guard(h), ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		h.expireDaily(ctx)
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
func (h *Host) expireDaily(ctx context.Context) {
	for pause := time.Minute; ; pause = 24 * time.Hour {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		system, err := h.System()
		if err == nil {
			err = errors.Join(system.Engine.Expire(), system.Store.Sync())
		}
		if err != nil {
			slog.Error("old history was not dropped", "error", err)
		}
	}
}

// guard keeps web pages away from a server that trusts whoever can reach it.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !isLocalName(r.Host):
			// A page's own name may have been made to resolve to this machine.
			http.Error(w, "formwork answers only to an IP address, localhost or *.localhost", http.StatusForbidden)
		case isCrossSite(r):
			http.Error(w, "formwork does not answer requests from other sites' pages", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLocalName(hostPort string) bool {
	name := strings.ToLower((&url.URL{Host: hostPort}).Hostname())
	_, err := netip.ParseAddr(name)
	return err == nil || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// isCrossSite covers GET too, since AWS's query protocol changes things through it.
// A link to the console may be followed from anywhere.
func isCrossSite(r *http.Request) bool {
	switch site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin"); {
	case origin != "" && origin != "http://"+r.Host:
		return true
	case site == "" || site == "none" || site == "same-origin":
		return false
	}
	return r.Header.Get("Sec-Fetch-Dest") != "document" || !isConsole(r)
}
