package stepfunctions

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/states"
	"formwork/internal/aws/wire"
	"formwork/internal/value"
)

// Gateway serves the APIs that are deployed here.
type Gateway interface {
	http.Handler
	// LocalPath returns where it serves an address of AWS's, or "".
	LocalPath(address string) string
}

// invokeAPI is the integration apigateway:invoke.
func (s *Service) invokeAPI(ctx context.Context, arguments value.Value) (value.Value, error) {
	if kind := arguments.Get("AuthType").Text(); kind != "" && kind != "NO_AUTH" {
		return value.Value{}, wire.Unsupported("apigateway:invoke with the AuthType %s", kind)
	}
	endpoint, base := arguments.Get("ApiEndpoint").Text(), ""
	if s.Gateway != nil {
		base = s.Gateway.LocalPath("https://" + strings.TrimPrefix(endpoint, "https://"))
	}
	if base == "" {
		return value.Value{}, wire.Unsupported("calls to %s, which is no API that runs here", endpoint)
	}
	address := url.URL{Scheme: "http", Host: "localhost", Path: strings.TrimSuffix(base, "/"), RawQuery: multiple(arguments.Get("QueryParameters")).Encode()}
	if stage := arguments.Get("Stage").Text(); stage != "" && stage != "$default" {
		address.Path += "/" + stage
	}
	address.Path += "/" + strings.TrimPrefix(arguments.Get("Path").Text(), "/")
	body := ""
	if given := arguments.Get("RequestBody"); !given.IsAbsent() {
		body = asText(given)
	}
	request, err := http.NewRequestWithContext(ctx, arguments.Get("Method").Text(), address.String(), strings.NewReader(body))
	if err = cmp.Or(err, s.cloud.Store().Sync()); err != nil {
		return value.Value{}, err
	}
	request.RequestURI, request.RemoteAddr = address.RequestURI(), "127.0.0.1:0"
	if body != "" {
		request.Header.Set("Content-Type", "application/json; charset=UTF-8")
	}
	for name, texts := range multiple(arguments.Get("Headers")) {
		request.Header[http.CanonicalHeaderKey(name)] = texts
	}
	answer := &response{header: http.Header{}, status: http.StatusOK}
	s.Gateway.ServeHTTP(answer, request)
	if answer.status >= http.StatusMultipleChoices {
		return value.Value{}, thrown(states.Failure{Name: "ApiGateway." + strconv.Itoa(answer.status), Cause: answer.String()})
	}
	var headers value.MapBuilder
	for name, texts := range answer.header {
		headers.Add(value.Pair(name, value.Strings(texts...)))
	}
	return value.Map(value.Pair("Headers", headers.Value()), value.Pair("ResponseBody", parseOrText(answer.String())),
		value.Pair("StatusCode", value.Int(answer.status)), text("StatusText", http.StatusText(answer.status))), nil
}

// multiple reads a map in which each key has a text or a list of them.
func multiple(given value.Value) url.Values {
	all := url.Values{}
	for _, entry := range given.Entries() {
		all[entry.Key] = value.List(aws.OneOrMore(entry.Value)...).Texts()
	}
	return all
}

// response keeps what a handler answers.
type response struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) { r.status = status }
