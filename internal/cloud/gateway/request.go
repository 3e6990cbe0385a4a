package gateway

import (
	"cmp"
	"mime"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"formwork/internal/aws/openapi"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/apigateway"
	"formwork/internal/value"
)

const jsonType = "application/json"

// query is as lenient as AWS: a semicolon is text, and so is a percent sign that escapes nothing.
func (x *exchange) query() (query url.Values) {
	for pair := range strings.FieldsFuncSeq(x.request.URL.RawQuery, func(r rune) bool { return r == '&' }) {
		if query == nil {
			query = url.Values{}
		}
		name, text, _ := strings.Cut(strings.ReplaceAll(pair, "+", " "), "=")
		query.Add(unescape(name), unescape(text))
	}
	return query
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// headers returns those of the request, with what AWS adds.
func (x *exchange) headers() http.Header {
	header := x.request.Header.Clone()
	header.Set("Host", x.request.Host)
	header.Set("X-Forwarded-For", strings.Join(append(header.Values("X-Forwarded-For"), x.sourceIP()), ", "))
	scheme, port := "http", "80"
	if x.request.TLS != nil {
		scheme, port = "https", "443"
	}
	header.Set("X-Forwarded-Proto", scheme)
	header.Set("X-Forwarded-Port", cmp.Or((&url.URL{Host: x.request.Host}).Port(), port))
	header.Set("X-Amzn-Trace-Id", cmp.Or(header.Get("X-Amzn-Trace-Id"), x.traceID()))
	return header
}

func (x *exchange) sourceIP() string {
	ip, _, _ := net.SplitHostPort(x.request.RemoteAddr)
	return cmp.Or(ip, "127.0.0.1")
}

// mediaType returns the first in a header, without its parameters.
func (x *exchange) mediaType(header string) string {
	first, _, _ := strings.Cut(x.request.Header.Get(header), ",")
	mediaType, _, _ := mime.ParseMediaType(first)
	return mediaType
}

func (x *exchange) parameter(p openapi.Parameter) string {
	switch p.Location {
	case openapi.Header:
		return last(x.headers().Values(p.Name))
	case openapi.Query:
		return last(x.query()[p.Name])
	}
	return x.variables[p.Name]
}

func last(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return texts[len(texts)-1]
}

// lookUp returns what a mapping expression or an identity source stands for, or "".
func (x *exchange) lookUp(expression string) string {
	if len(expression) > 1 && expression[0] == '\'' {
		return strings.TrimSuffix(expression[1:], "'")
	}
	for _, owner := range []openapi.Owner{openapi.MethodRequest, openapi.Request} {
		if p, isParameter := owner.Parameter(expression); isParameter {
			return x.parameter(p)
		}
	}
	switch owner, name, _ := strings.Cut(strings.TrimPrefix(expression, "$"), "."); {
	case owner == "stageVariables":
		return x.stage.Variables.Get(name).Text()
	case owner == "context" && name == "routeKey" && x.route != nil:
		return x.route.Key()
	case owner == "context":
		context, _ := value.ParseJSON(string(encode(x.contextV1())))
		return context.Get(strings.Split(name, ".")...).Text()
	}
	return ""
}

var variable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:context|stageVariables|method)\.[\w.-]+\}|\$(?:context|stageVariables|method)(?:\.[\w-]+)+`)
})

// expand replaces the variables in a text, such as $context.requestId and ${stageVariables.alias}.
func expand(text string, lookUp func(string) string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	return variable().ReplaceAllStringFunc(text, func(name string) string { return lookUp(strings.Trim(name, "${}")) })
}

func (x *exchange) checkKey() error {
	if !x.route.NeedsKey {
		return nil
	}
	if x.key = x.request.Header.Get("X-Api-Key"); x.stage.KeyFromAuthorizer {
		if x.key = ""; x.verdict != nil {
			x.key = x.verdict.key
		}
	}
	return x.cloud.Do(x.stage.Scope, func(tx *cloud.Tx) error {
		var isValid bool
		if x.keyID, isValid = apigateway.Key(tx, x.stage, x.key); !isValid {
			return refuse(badKey)
		}
		return nil
	})
}

// validate does the work of a request validator.
func (x *exchange) validate() error {
	var missing []string
	for _, p := range x.route.Required {
		if x.parameter(p) == "" {
			missing = append(missing, p.Name)
		}
	}
	if missing != nil {
		slices.Sort(missing)
		return &refusal{kind: badParameters, message: "Missing required request parameters: [" + strings.Join(missing, ", ") + "]"}
	}
	models := x.route.BodyModels
	model := models.Get(cmp.Or(x.mediaType("Content-Type"), jsonType)).Or(models.Get(apigateway.Default))
	if model.IsAbsent() {
		return nil
	}
	if body, err := value.ParseJSON(string(x.body)); err != nil || !openapi.Conforms(body, model.Text(), x.stage.Models) {
		return refuse(badBody)
	}
	return nil
}
