package host

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"formwork/internal/cloud/gateway"
	"formwork/internal/provider/custom"
	"formwork/internal/value"
)

// Access says who can reach a server, and how. The zero value trusts whoever is on this machine.
type Access struct {
	// Token must be the first segment of every request's path, unless it is empty. It is in the
	// path because AWS's clients can be given an endpoint, but no header.
	Token string
	// TLS holds the certificate, if the server ends TLS itself.
	TLS *tls.Config
	// BehindProxy is the operator's word that a proxy in front ends TLS.
	BehindProxy bool
	// URL is where clients reach the server, if that is not the address it listens on.
	URL string
	// Log, if set, hears of calls and of stacks' statuses.
	Log *slog.Logger
}

// NewToken returns a random token.
func NewToken() string { return rand.Text() }

// IsLoopback reports whether only this machine can reach an address.
func IsLoopback(address string) bool {
	name, _, _ := net.SplitHostPort(address) // what is no address has no name
	ip, _ := netip.ParseAddr(name)
	return name == "localhost" || ip.IsLoopback()
}

// Check refuses to serve an address unsafely.
func (a Access) Check(address string) error {
	const shortestToken = 20
	const tokenCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	_, _, addressErr := net.SplitHostPort(address)
	public, urlErr := url.Parse(a.URL)
	switch isExposed := !IsLoopback(address); {
	case addressErr != nil:
		return fmt.Errorf("%q is not an address such as %s", address, DefaultAddress)
	case isExposed && a.TLS == nil && !a.BehindProxy:
		return fmt.Errorf("%s is not a loopback address, so it needs TLS: pass --tls-cert and --tls-key, or --behind-proxy if a proxy ends TLS", address)
	case a.Token == "" && (isExposed || a.BehindProxy):
		return errors.New("a server that other machines can reach needs a token")
	case a.Token != "" && (len(a.Token) < shortestToken || strings.Trim(a.Token, tokenCharacters) != ""):
		return fmt.Errorf("a token must be at least %d letters, digits, hyphens and underscores", shortestToken)
	case a.URL != "" && (urlErr != nil || public.Host == "" || strings.TrimSuffix(a.URL, "/") != "https://"+public.Host):
		return errors.New("the server's URL must be like https://formwork.example.com, with no path")
	}
	return nil
}

// Listen opens an address, and returns the URL for clients, token and all.
func (a Access) Listen(address string) (net.Listener, string, error) {
	if err := a.Check(address); err != nil {
		return nil, "", err
	}
	if port, isNamed := strings.CutPrefix(address, "localhost:"); isNamed {
		address = "127.0.0.1:" + port
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, "", err
	}
	own := "http://" + listener.Addr().String()
	if a.TLS != nil {
		listener, own = tls.NewListener(listener, a.TLS), "https://"+listener.Addr().String()
	}
	return listener, strings.TrimSuffix(strings.TrimSuffix(cmp.Or(a.URL, own), "/")+"/"+a.Token, "/"), nil
}

// Listen opens a loopback address for a server without a token, and returns its URL.
func Listen(address string) (net.Listener, string, error) { return Access{}.Listen(address) }

// WithoutToken returns a server's URL as it may be shown.
func WithoutToken(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || address == "" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

// guard admits those who have the token, and keeps other sites' pages away.
func (a Access) guard(isLoopback bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inner, hasToken := a.admit(r)
		if a.Token != "" {
			w.Header().Set("Referrer-Policy", "same-origin") // a page's address holds the token
		}
		switch {
		case !hasToken:
			if a.Log != nil {
				a.Log.Warn("request without the token", "from", r.RemoteAddr) // its path may be a mistyped token
			}
			forbid(w, r, "this server needs its token, as the first segment of the URL's path")
		case isLoopback && !a.BehindProxy && a.URL == "" && !isLocalName(r.Host):
			// A page's own name may have been made to resolve to this machine.
			forbid(w, r, "formwork answers only to an IP address, localhost or *.localhost")
		case gateway.Takes(inner):
			// A deployed API's own CORS says which pages may call it.
			a.hideToken(w, r)
			next.ServeHTTP(w, inner)
		case a.isCrossSite(inner):
			forbid(w, r, "formwork does not answer requests from other sites' pages")
		case r.URL.Path == "/"+a.Token && a.Token != "" && isConsole(inner):
			// The console's links are relative, and would lose the token.
			http.Redirect(w, r, r.URL.Path+"/", http.StatusFound)
		default:
			next.ServeHTTP(w, inner)
		}
	})
}

// forbid turns a request away in its own protocol, so that AWS's clients can show the message.
// It goes by the headers and the address alone, since a stranger's body is not read.
func forbid(w http.ResponseWriter, r *http.Request, message string) {
	query := r.URL.Query()
	signature := r.Header.Get("Authorization") + query.Get("X-Amz-Credential")
	isSignedFor := func(service string) bool { return strings.Contains(signature, service+"/aws4_request") }
	isQuery := query.Has("Action") || strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
	problem := "<Code>AccessDenied</Code><Message>" + html.EscapeString(message) + "</Message>"
	contentType, body := "text/xml", ""
	switch {
	case isSignedFor("/s3"):
		body = "<Error>" + problem + "</Error>"
	case isSignedFor("/ec2"):
		body = "<Response><Errors><Error>" + problem + "</Error></Errors></Response>"
	case isQuery || isSignedFor("/route53") || isSignedFor("/cloudfront"):
		body = "<ErrorResponse><Error><Type>Sender</Type>" + problem + "</Error></ErrorResponse>"
	case isSignedFor("") || r.Header.Get("X-Amz-Target") != "":
		const code = "AccessDeniedException"
		w.Header().Set("X-Amzn-Errortype", code)
		contentType, body = "application/json", value.Map(value.Pair("__type", value.String(code)), value.Pair("message", value.String(message))).JSON()
	default:
		http.Error(w, message, http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(http.StatusForbidden)
	_, _ = io.WriteString(w, body) // a failed write means that the caller has gone
}

// admit returns a request as it would be without a token, and whether it had the right one.
func (a Access) admit(r *http.Request) (*http.Request, bool) {
	if a.Token == "" {
		return r, true
	}
	given, _, _ := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	rest := strings.TrimPrefix(r.URL.Path, "/"+given)
	inner, address := *r, *r.URL
	address.Path, address.RawPath = cmp.Or(rest, "/"), strings.TrimPrefix(address.RawPath, "/"+given)
	inner.URL, inner.RequestURI = &address, address.RequestURI()
	lesser := a.Token
	if gateway.Takes(&inner) {
		lesser = a.deployedToken()
	} else if strings.HasPrefix(rest, handlePrefix) || strings.HasPrefix(rest, custom.Path) {
		lesser = a.callbackToken()
	}
	if !matches(given, a.Token) && !matches(given, lesser) {
		return r, false
	}
	return &inner, true
}

// matches compares digests, which have one length, so that the time taken tells nothing of a token.
func matches(given, token string) bool {
	offered, wanted := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(offered[:], wanted[:]) == 1
}

// callbackToken opens only wait condition handles and custom resources' responses. Their
// URLs end up in outputs, scripts and logs, where the token itself must not.
func (a Access) callbackToken() string { return a.lesserToken("callback") }

// deployedToken opens only deployed APIs and function URLs, whose addresses are printed and given to web pages.
func (a Access) deployedToken() string { return a.lesserToken("deployed") }

func (a Access) lesserToken(purpose string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte("formwork "+purpose+" "+a.Token)))
}

// hideToken keeps the token from a deployed function, and from a page that it answers with, which could read its own address.
func (a Access) hideToken(w http.ResponseWriter, r *http.Request) {
	if a.Token == "" {
		return
	}
	if strings.Contains(r.Referer(), a.Token) {
		r.Header.Del("Referer")
	}
	if strings.HasPrefix(r.URL.Path, "/"+a.Token) {
		w.Header().Set("Content-Security-Policy", "sandbox")
	}
}

// callbackURL returns a server's URL for those who only answer a stack.
func (a Access) callbackURL(server string) string {
	if a.Token == "" || server == "" {
		return server
	}
	return WithoutToken(server) + "/" + a.callbackToken()
}

func isLocalName(hostPort string) bool {
	name := strings.ToLower((&url.URL{Host: hostPort}).Hostname())
	_, err := netip.ParseAddr(name)
	return err == nil || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// isCrossSite covers GET too, since AWS's query protocol changes things through it.
// A link to the console may be followed from anywhere.
func (a Access) isCrossSite(r *http.Request) bool {
	own := "http://" + r.Host
	if a.TLS != nil || a.BehindProxy {
		own = "https://" + r.Host
	}
	switch site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin"); {
	case origin != "" && origin != own && origin != strings.TrimSuffix(a.URL, "/"):
		return true
	case site == "" || site == "none" || site == "same-origin":
		return false
	}
	return r.Header.Get("Sec-Fetch-Dest") != "document" || !isConsole(r)
}

// lenient serves the sandbox, whose code needs no token but may be given a URL that has it.
func (a Access) lenient(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inner, _ := a.admit(r)
		next(w, inner)
	})
}
