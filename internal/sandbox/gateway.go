package sandbox

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// gateway is formwork as code sees it. One port speaks HTTP and TLS, and is a proxy
// that leads AWS's hosts back to itself. It never connects to anything.
type gateway struct {
	handler http.Handler
	server  *http.Server
	secure  *tls.Config

	admitted chan net.Conn
	closed   context.Context
	stop     context.CancelFunc
}

type insideKey struct{}

// FromInside reports whether a request's context is that of a call by a template's code.
func FromInside(ctx context.Context) bool { return ctx.Value(insideKey{}) != nil }

func newGateway(handler http.Handler, issuer *authority) *gateway {
	g := &gateway{handler: handler, admitted: make(chan net.Conn)}
	g.closed, g.stop = context.WithCancel(context.WithValue(context.Background(), insideKey{}, true))
	g.secure = &tls.Config{GetCertificate: issuer.issue, MinVersion: tls.VersionTLS12}
	g.server = &http.Server{
		Handler: g, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return g.closed },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			if secured, is := conn.(*tls.Conn); is {
				conn = secured.NetConn()
			}
			from, _ := conn.(peeked)
			return context.WithValue(ctx, obstaclesKey{}, from.obstacles)
		},
	}
	go g.server.Serve(arrivals{g}) //nolint:errcheck // it returns when it is closed
	return g
}

// serve takes a listener's connections until it is closed. They are those of the process with these obstacles.
func (g *gateway) serve(listener net.Listener, o *obstacles) {
	release := context.AfterFunc(g.closed, func() { listener.Close() })
	go func() {
		defer release()
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go g.admit(conn, bufio.NewReader(conn), o)
		}
	}()
}

// admit hands a connection to the server, behind TLS if it opens with a handshake.
func (g *gateway) admit(conn net.Conn, input *bufio.Reader, o *obstacles) {
	const handshakeRecord = 0x16
	first, err := input.Peek(1)
	if err != nil {
		conn.Close()
		return
	}
	if conn = (peeked{conn, input, o}); first[0] == handshakeRecord {
		conn = tls.Server(conn, g.secure)
	}
	select {
	case g.admitted <- conn:
	case <-g.closed.Done():
		conn.Close()
	}
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host := r.Host
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	switch o := obstaclesOf(r.Context()); {
	case !isServed(host):
		if o != nil {
			o.noteHost(host)
		}
		http.Error(w, "A template's code can reach only formwork, not "+host+".", http.StatusForbidden)
	case r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != "":
		// Without a sandbox, this port is on the host's loopback.
		http.Error(w, "This port is not for browsers.", http.StatusForbidden)
	case r.Method == http.MethodConnect:
		if conn, buffered, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // if it fails, so does the read
			early, _ := buffered.Peek(buffered.Reader.Buffered())
			go g.admit(conn, bufio.NewReader(io.MultiReader(strings.NewReader(string(early)), conn)), o)
		}
	default:
		g.handler.ServeHTTP(w, r)
	}
}

// isServed reports whether a host is formwork, or one of AWS's for which it stands in.
func isServed(host string) bool {
	return host == "127.0.0.1" || slices.ContainsFunc([]string{".localhost", ".amazonaws.com", ".amazonaws.com.cn", ".api.aws", ".on.aws"},
		func(suffix string) bool { return strings.HasSuffix("."+strings.ToLower(host), suffix) })
}

func (g *gateway) close() {
	g.stop()
	g.server.Close()
}

// peeked is a connection of which a little has been read ahead.
type peeked struct {
	net.Conn
	input     io.Reader
	obstacles *obstacles
}

func (p peeked) Read(data []byte) (int, error) { return p.input.Read(data) }

// arrivals is the listener of the admitted connections.
type arrivals struct{ *gateway }

func (a arrivals) Accept() (net.Conn, error) {
	select {
	case conn := <-a.admitted:
		return conn, nil
	case <-a.closed.Done():
		return nil, net.ErrClosed
	}
}

func (arrivals) Close() error   { return nil }
func (arrivals) Addr() net.Addr { return &net.TCPAddr{} }
