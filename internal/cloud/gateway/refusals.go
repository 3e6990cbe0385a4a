package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/sandbox"
	"formwork/internal/value"
)

// kind is a way in which a request fails.
type kind int

const (
	unknownHost kind = iota
	notImplemented
	noStage
	noRoute
	tooLarge
	unauthorized
	denied
	badKey
	badParameters
	badBody
	badMediaType
	authorizerFailed
	misconfigured
	functionFailed
	throttled
	timedOut
)

type wording struct {
	status  int
	message string
}

// wordings has what AWS answers with, by front. responseType and errorType are a REST API's.
var wordings = [...]struct {
	responseType, errorType string
	by                      [3]wording
}{
	unknownHost:      {by: [3]wording{{404, ""}, {404, ""}, {404, ""}}},
	notImplemented:   {by: [3]wording{{501, ""}, {501, ""}, {501, ""}}},
	noStage:          {"", "Forbidden", [3]wording{{403, "Forbidden"}, {404, "Not Found"}}},
	noRoute:          {"MISSING_AUTHENTICATION_TOKEN", "MissingAuthenticationToken", [3]wording{{403, "Missing Authentication Token"}, {404, "Not Found"}}},
	tooLarge:         {"REQUEST_TOO_LARGE", "RequestTooLong", [3]wording{{413, "Request Too Long"}, {413, "Request Entity Too Large"}, {413, "Request must be smaller than 6291456 bytes for the InvokeFunction operation"}}},
	unauthorized:     {"UNAUTHORIZED", "Unauthorized", [3]wording{{401, "Unauthorized"}, {401, "Unauthorized"}}},
	denied:           {"ACCESS_DENIED", "AccessDenied", [3]wording{{403, "User is not authorized to access this resource"}, {403, "Forbidden"}, {403, "Forbidden"}}},
	badKey:           {"INVALID_API_KEY", "Forbidden", [3]wording{{403, "Forbidden"}}},
	badParameters:    {"BAD_REQUEST_PARAMETERS", "BadRequest", [3]wording{{400, ""}}},
	badBody:          {"BAD_REQUEST_BODY", "BadRequest", [3]wording{{400, "Invalid request body"}}},
	badMediaType:     {"UNSUPPORTED_MEDIA_TYPE", "UnsupportedMediaType", [3]wording{{415, "Unsupported Media Type"}}},
	authorizerFailed: {"AUTHORIZER_CONFIGURATION_ERROR", "AuthorizerConfiguration", [3]wording{{500, ""}, {500, "Internal Server Error"}}},
	misconfigured:    {"API_CONFIGURATION_ERROR", "InternalServerError", [3]wording{{500, "Internal server error"}, {500, "Internal Server Error"}, {403, "Forbidden"}}},
	functionFailed:   {"DEFAULT_5XX", "InternalServerError", [3]wording{{502, "Internal server error"}, {500, "Internal Server Error"}, {502, "Internal Server Error"}}},
	throttled:        {"API_CONFIGURATION_ERROR", "InternalServerError", [3]wording{{500, "Internal server error"}, {503, "Service Unavailable"}, {429, "Rate Exceeded."}}},
	timedOut:         {"INTEGRATION_TIMEOUT", "InternalServerError", [3]wording{{504, "Endpoint request timed out"}, {503, "Service Unavailable"}, {502, "Internal Server Error"}}},
}

// refusal is a request that the gateway answers by itself.
type refusal struct {
	kind kind
	// message, if set, is in place of the kind's. cause is what AWS would not tell the caller, and is reported.
	message, cause string
}

func refuse(k kind) *refusal { return &refusal{kind: k} }

func (r *refusal) Error() string {
	return cmp.Or(r.cause, r.message, wordings[r.kind].by[restAPI].message)
}

func (r *refusal) because(format string, args ...any) *refusal {
	r.cause = fmt.Sprintf(format, args...)
	return r
}

// unsupported refuses what AWS would serve. The arguments complete the sentence "formwork does not implement".
func unsupported(format string, args ...any) *refusal {
	text := fmt.Sprintf("formwork does not implement "+format, args...)
	return &refusal{notImplemented, text, text}
}

func message(status int, key, text string) answer {
	body := toolkit.One(key, toolkit.Text(text).Or(value.Null())).JSON()
	return answer{status, http.Header{"Content-Type": {jsonType}}, []byte(body)}
}

// refuse words a refusal as AWS does, and reports its cause.
func (x *exchange) refuse(r *refusal) (a answer, err error) {
	known := wordings[r.kind]
	status, text, key := known.by[x.front].status, cmp.Or(r.message, known.by[x.front].message), "message"
	if x.front == functionURL && r.kind > notImplemented || x.front == restAPI && r.kind == denied {
		key = "Message"
	}
	switch a = message(status, key, text); {
	case r.kind == notImplemented:
		sandbox.NoteUnserved(x.request.Context(), text)
	case x.front == functionURL && status == http.StatusBadGateway:
		a.body = []byte(text)
	case x.front == restAPI && known.errorType != "":
		a.header.Set("X-Amzn-Errortype", known.errorType+"Exception")
		if known.responseType != "" {
			x.customize(&a, known.responseType, text)
		}
	}
	if r.cause == "" {
		return a, nil
	}
	return a, x.cloud.Do(x.stage.Scope, func(tx *cloud.Tx) error {
		tx.Report(x.about, "%s %.200s was answered with %d: %.1000s", x.request.Method, x.path, a.status, r.cause)
		return nil
	})
}

// customize applies a REST API's gateway response. Its template is not VTL, and only has variables.
func (x *exchange) customize(a *answer, responseType, text string) {
	response := x.stage.GatewayResponses[responseType].Or(x.stage.GatewayResponses[fmt.Sprintf("DEFAULT_%dXX", a.status/100)])
	a.status = statusOr(response.Get("StatusCode"), a.status)
	quoted := toolkit.Text(text).Or(value.Null()).JSON()
	lookUp := func(name string) string {
		switch name {
		case "context.error.messageString":
			return quoted
		case "context.error.message", "context.error.validationErrorString":
			return text
		case "context.error.responseType":
			return responseType
		}
		return x.lookUp(name)
	}
	for _, parameter := range response.Get("ResponseParameters").Entries() {
		if name, isHeader := strings.CutPrefix(parameter.Key, "gatewayresponse.header."); isHeader && lookUp(parameter.Value.Text()) != "" {
			a.header.Set(name, lookUp(parameter.Value.Text()))
		}
	}
	if contentType, template := x.templateFor(response.Get("ResponseTemplates")); contentType != "" {
		a.header.Set("Content-Type", contentType)
		a.body = []byte(expand(template, lookUp))
	}
}

// statusOr returns the final status that a value spells, or else the fallback.
func statusOr(v value.Value, fallback int) int {
	if status, isNumber := v.Int(); isNumber && status >= 200 && status <= 599 {
		return status
	}
	return fallback
}
