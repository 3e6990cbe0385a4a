package gateway

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"formwork/internal/cloud"
	"formwork/internal/cloud/service/apigateway"
	"formwork/internal/cloud/service/lambda"
)

// The paths under which APIs and function URLs answer on a host that they share. Neither can be a bucket's name.
const (
	apiPrefix = "/_api/"
	urlPrefix = "/_url/"
)

// The second labels of the hosts that they have to themselves.
const (
	apiLabel = "execute-api"
	urlLabel = "lambda-url"
)

// address is where a request is going.
type address struct {
	isURL bool
	// path is as it was sent, and starts with a slash.
	id, path string
	// isShared says that the host is formwork's own.
	isShared bool
}

// Takes reports whether a request is for an API or a function URL. On the host of one, every request is.
func Takes(r *http.Request) bool {
	_, isTaken := addressOf(r)
	return isTaken
}

func addressOf(r *http.Request) (address, bool) {
	host, _, _ := strings.Cut(strings.ToLower(r.Host), ":")
	id, rest, _ := strings.Cut(host, ".")
	if label, domain, _ := strings.Cut(rest, "."); (label == apiLabel || label == urlLabel) && isDomain(domain) {
		return address{isURL: label == urlLabel, id: id, path: cmp.Or(r.URL.EscapedPath(), "/")}, true
	}
	isURL := strings.HasPrefix(r.URL.Path, urlPrefix)
	// On a bucket's host, the path is a key.
	if !isURL && !strings.HasPrefix(r.URL.Path, apiPrefix) || strings.HasSuffix(host, ".localhost") || strings.Contains(host, ".s3.") {
		return address{}, false
	}
	_, rest, _ = strings.Cut(r.URL.EscapedPath()[1:], "/")
	id, path, _ := strings.Cut(rest, "/")
	return address{isURL, id, "/" + path, true}, true
}

// isDomain reports whether a host ends as one of this machine does, or as AWS's do, which code in the sandbox is led here from.
func isDomain(domain string) bool {
	_, afterRegion, _ := strings.Cut(domain, ".")
	return domain == "localhost" || !strings.HasPrefix(domain, "s3.") &&
		(afterRegion == "localhost" || afterRegion == "amazonaws.com" || afterRegion == "amazonaws.com.cn" || afterRegion == "on.aws")
}

var awsAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|https://)([a-z0-9]+)\.(execute-api|lambda-url)\.[a-z0-9-]+\.(?:amazonaws\.com(?:\.cn)?|on\.aws)(?:([/?][^\s"']*)|$|[\s"'])`)
})

// LocalPath returns the path on formwork's host for the first address on AWS that is in a text.
// It returns "" if there is none, or if that API or function URL is not here.
func (g *Gateway) LocalPath(text string) string {
	if !strings.Contains(text, apiLabel) && !strings.Contains(text, urlLabel) {
		return ""
	}
	match := awsAddress().FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	path, _ := cloud.Get(g.cloud, g.home, func(tx *cloud.Tx) (string, error) { // if the store has failed, nothing answers
		if match[2] == apiLabel && apigateway.Exists(tx, match[1]) {
			return apiPrefix + match[1] + match[3], nil
		}
		if _, url := lambda.FindURL(tx, match[1]); url.Exists() {
			return urlPrefix + match[1] + match[3], nil
		}
		return "", nil
	})
	return path
}
