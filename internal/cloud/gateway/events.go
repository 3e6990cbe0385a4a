package gateway

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"formwork/internal/cloud/service/apigateway"
)

// eventV1 is a REST API's payload, which is also an HTTP API's format 1.0.
type eventV1 struct {
	Version string `json:"version,omitempty"`
	// These are for an authorizer, which gets no body.
	Type               string `json:"type,omitempty"`
	MethodARN          string `json:"methodArn,omitempty"`
	IdentitySource     string `json:"identitySource,omitempty"`
	AuthorizationToken string `json:"authorizationToken,omitempty"`

	Resource          string              `json:"resource"`
	Path              string              `json:"path"`
	HTTPMethod        string              `json:"httpMethod"`
	Headers           map[string]string   `json:"headers"`
	MultiValueHeaders map[string][]string `json:"multiValueHeaders"`
	Query             map[string]string   `json:"queryStringParameters"`
	MultiValueQuery   map[string][]string `json:"multiValueQueryStringParameters"`
	PathParameters    map[string]string   `json:"pathParameters"`
	StageVariables    map[string]string   `json:"stageVariables"`
	RequestContext    contextV1           `json:"requestContext"`
	*bodyV1
}

type bodyV1 struct {
	Body            *string `json:"body"`
	IsBase64Encoded bool    `json:"isBase64Encoded"`
}

// commonContext is what both formats have in their requestContext.
type commonContext struct {
	AccountID    string          `json:"accountId"`
	APIID        string          `json:"apiId"`
	Authorizer   json.RawMessage `json:"authorizer,omitempty"`
	DomainName   string          `json:"domainName"`
	DomainPrefix string          `json:"domainPrefix"`
	RequestID    string          `json:"requestId"`
	Stage        string          `json:"stage"`
}

type contextV1 struct {
	commonContext
	ExtendedRequestID string   `json:"extendedRequestId"`
	HTTPMethod        string   `json:"httpMethod"`
	Identity          identity `json:"identity"`
	OperationName     string   `json:"operationName,omitempty"`
	Path              string   `json:"path"`
	Protocol          string   `json:"protocol"`
	RequestTime       string   `json:"requestTime"`
	RequestTimeEpoch  int64    `json:"requestTimeEpoch"`
	ResourceID        string   `json:"resourceId"`
	ResourcePath      string   `json:"resourcePath"`
}

// identity has nulls for what only a signed request has.
type identity struct {
	AccessKey                     *string `json:"accessKey"`
	AccountID                     *string `json:"accountId"`
	APIKey                        string  `json:"apiKey,omitempty"`
	APIKeyID                      string  `json:"apiKeyId,omitempty"`
	Caller                        *string `json:"caller"`
	CognitoAuthenticationProvider *string `json:"cognitoAuthenticationProvider"`
	CognitoAuthenticationType     *string `json:"cognitoAuthenticationType"`
	CognitoIdentityID             *string `json:"cognitoIdentityId"`
	CognitoIdentityPoolID         *string `json:"cognitoIdentityPoolId"`
	PrincipalOrgID                *string `json:"principalOrgId"`
	SourceIP                      string  `json:"sourceIp"`
	User                          *string `json:"user"`
	UserAgent                     string  `json:"userAgent"`
	UserARN                       *string `json:"userArn"`
}

// eventV2 is the payload of an HTTP API's format 2.0, and of a function URL.
type eventV2 struct {
	Version string `json:"version"`
	// These are for an authorizer.
	Type           string   `json:"type,omitempty"`
	RouteARN       string   `json:"routeArn,omitempty"`
	IdentitySource []string `json:"identitySource,omitzero"`

	RouteKey        string            `json:"routeKey"`
	RawPath         string            `json:"rawPath"`
	RawQueryString  string            `json:"rawQueryString"`
	Cookies         []string          `json:"cookies,omitempty"`
	Headers         map[string]string `json:"headers"`
	Query           map[string]string `json:"queryStringParameters,omitempty"`
	RequestContext  contextV2         `json:"requestContext"`
	PathParameters  map[string]string `json:"pathParameters,omitempty"`
	StageVariables  map[string]string `json:"stageVariables,omitempty"`
	Body            string            `json:"body,omitempty"`
	IsBase64Encoded *bool             `json:"isBase64Encoded,omitempty"`
}

type contextV2 struct {
	commonContext
	HTTP      requestLine `json:"http"`
	RouteKey  string      `json:"routeKey"`
	Time      string      `json:"time"`
	TimeEpoch int64       `json:"timeEpoch"`
}

type requestLine struct {
	Method    string `json:"method"`
	Path      string `json:"path"`
	Protocol  string `json:"protocol"`
	SourceIP  string `json:"sourceIp"`
	UserAgent string `json:"userAgent"`
}

const timeLayout = "02/Jan/2006:15:04:05 -0700"

// encode leaves < and > as they are, so that a body does not grow past Lambda's limit.
func encode[T any](event T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(event) // all that these types hold can be encoded
	return out.Bytes()
}

func (x *exchange) traceID() string {
	return fmt.Sprintf("Root=1-%08x-%.24s", x.began.Unix(), strings.ReplaceAll(x.requestID, "-", ""))
}

func (x *exchange) commonContext(isVersion2 bool) commonContext {
	scope := x.stage.Scope
	c := commonContext{
		AccountID: scope.Account, APIID: x.id, DomainName: x.id + "." + apiLabel + "." + scope.Region + "." + scope.URLSuffix(), DomainPrefix: x.id,
		RequestID: x.requestID, Stage: x.stage.Name,
	}
	if x.front == functionURL {
		c.AccountID, c.DomainName = "anonymous", x.id+"."+urlLabel+"."+scope.Region+".on.aws"
	}
	if x.verdict != nil {
		c.Authorizer = x.verdict.shown(x.front, isVersion2).AppendJSON(nil)
	}
	return c
}

func (x *exchange) contextV1() contextV1 {
	c := contextV1{
		commonContext: x.commonContext(false), ExtendedRequestID: x.requestID, HTTPMethod: x.request.Method, Path: x.path, Protocol: "HTTP/1.1",
		Identity:    identity{APIKey: x.key, APIKeyID: x.keyID, SourceIP: x.sourceIP(), UserAgent: x.request.UserAgent()},
		RequestTime: x.began.UTC().Format(timeLayout), RequestTimeEpoch: x.began.UnixMilli(),
	}
	if route := x.route; route != nil {
		c.OperationName, c.ResourceID, c.ResourcePath = route.OperationName, cmp.Or(route.ResourceID, route.Key()), cmp.Or(route.Path, apigateway.Default)
	}
	return c
}

// eventV1 returns the event without its body.
func (x *exchange) eventV1() eventV1 {
	headers, query, context := x.headers(), x.query(), x.contextV1()
	e := eventV1{
		Resource: context.ResourcePath, Path: x.inner, HTTPMethod: x.request.Method, Headers: flatten(headers, last), MultiValueHeaders: headers,
		Query: flatten(query, last), MultiValueQuery: query, PathParameters: x.variables, StageVariables: x.stageVariables(), RequestContext: context,
	}
	if x.front == httpAPI {
		e.Version, e.Path, e.PathParameters = "1.0", unescape(x.path), flatten(x.variables, unescape)
	}
	return e
}

// eventV2 returns the event without its body.
func (x *exchange) eventV2() eventV2 {
	joined := func(texts []string) string { return strings.Join(texts, ",") }
	e := eventV2{
		Version: "2.0", RouteKey: x.route.Key(), RawPath: x.path, RawQueryString: x.request.URL.RawQuery, Headers: map[string]string{},
		Query: flatten(x.query(), joined), PathParameters: flatten(x.variables, unescape), StageVariables: x.stageVariables(),
		RequestContext: contextV2{
			x.commonContext(true), requestLine{x.request.Method, unescape(x.path), "HTTP/1.1", x.sourceIP(), x.request.UserAgent()},
			x.route.Key(), x.began.UTC().Format(timeLayout), x.began.UnixMilli(),
		},
	}
	for name, values := range x.headers() {
		e.Headers[strings.ToLower(name)] = joined(values)
	}
	for cookie := range strings.FieldsFuncSeq(strings.Join(x.request.Header.Values("Cookie"), ";"), func(r rune) bool { return r == ';' }) {
		e.Cookies = append(e.Cookies, strings.TrimSpace(cookie))
	}
	if x.front == httpAPI {
		delete(e.Headers, "cookie")
	}
	return e
}

// event returns the payload of a proxy integration.
func (x *exchange) event() []byte {
	body, isBinary := string(x.body), len(x.body) > 0 && x.hasBinaryBody()
	if isBinary {
		body = base64.StdEncoding.EncodeToString(x.body)
	}
	if x.route.Integration.Version2 {
		e := x.eventV2()
		e.Body, e.IsBase64Encoded = body, &isBinary
		return encode(e)
	}
	e := x.eventV1()
	if e.bodyV1 = (&bodyV1{IsBase64Encoded: isBinary}); body != "" {
		e.Body = &body
	}
	return encode(e)
}

// hasBinaryBody follows a REST API's BinaryMediaTypes. Elsewhere all is binary that is not known to be text.
func (x *exchange) hasBinaryBody() bool {
	mediaType := x.mediaType("Content-Type")
	if x.front == restAPI {
		return x.isBinary(mediaType)
	}
	isText := strings.HasPrefix(mediaType, "text/") || slices.Contains([]string{jsonType, "application/xml", "application/javascript"}, mediaType)
	return !isText || x.request.Header.Get("Content-Encoding") != "" || !utf8.Valid(x.body)
}

func (x *exchange) isBinary(mediaType string) bool {
	major, _, _ := strings.Cut(mediaType, "/")
	return slices.ContainsFunc(x.stage.BinaryMediaTypes, func(binary string) bool {
		return binary == "*/*" || strings.EqualFold(binary, mediaType) || strings.EqualFold(binary, major+"/*")
	})
}

func (x *exchange) stageVariables() (variables map[string]string) {
	for _, entry := range x.stage.Variables.Entries() {
		if variables == nil {
			variables = map[string]string{}
		}
		variables[entry.Key] = entry.Value.Text()
	}
	return variables
}

// flatten makes a text of each value. It keeps nil, which is null in an event.
func flatten[M ~map[string]V, V any](from M, text func(V) string) map[string]string {
	if from == nil {
		return nil
	}
	flat := make(map[string]string, len(from))
	for name, v := range from {
		flat[name] = text(v)
	}
	return flat
}
