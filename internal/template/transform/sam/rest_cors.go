package sam

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

// addCORS gives each path that lacks one a mock operation that answers preflight requests.
func (a *api) addCORS() {
	if !a.needsDefinition("Cors") {
		return
	}
	cors := a.get("Cors")
	if !cors.IsMap() || isCall(cors) {
		cors = single("AllowOrigin", cors)
	}
	origin := cors.Get("AllowOrigin").Or(str("'*'"))
	if !isOn(origin) {
		a.fail(origin, "%sInvalid input. Value for AllowedOrigins is required", structureInvalid).
			explain("Cors.AllowOrigin cannot be empty")
	}
	credentials := isTrue(cors.Get("AllowCredentials"))
	if credentials && origin.Text() == "'*'" {
		a.fail(cors.Get("AllowCredentials"), "Unable to add Cors configuration because 'AllowCredentials' "+
			"can not be true when 'AllowOrigin' is \"'*'\" or not set")
	}
	done := map[string]bool{}
	for _, path := range a.paths() {
		// To API Gateway, /items and /items/ are one resource, which can have only one OPTIONS.
		resource := strings.TrimRight(path, "/")
		if done[resource] {
			continue
		}
		done[resource] = true
		a.editPath(path, func(item value.Value) value.Value {
			return item.With("options", item.Get("options").Or(preflight(object(fields{
				"Access-Control-Allow-Credentials": when(credentials, str("'true'")),
				"Access-Control-Allow-Headers":     nonEmpty(cors.Get("AllowHeaders")),
				"Access-Control-Allow-Methods":     nonEmpty(cors.Get("AllowMethods")).Or(allowedMethods(item)),
				"Access-Control-Allow-Origin":      origin,
				"Access-Control-Max-Age":           given(cors.Get("MaxAge")),
			}))))
		})
	}
}

// allowedMethods lists the methods of a path, quoted as a static header value.
func allowedMethods(item value.Value) value.Value {
	methods := httpMethods
	if !item.Has(anyMethod) {
		methods = slices.Sorted(slices.Values(append(item.Keys(), "options")))
	}
	return str("'" + strings.ToUpper(strings.Join(methods, ",")) + "'")
}

func preflight(headers value.Value) value.Value {
	const mediaType = "application/json"
	declared, parameters := fields{}, fields{}
	for _, header := range headers.Entries() {
		kind := "string"
		if header.Key == "Access-Control-Max-Age" {
			kind = "integer"
		}
		declared[header.Key] = single("type", str(kind))
		parameters["method.response.header."+header.Key] = header.Value
	}
	return object(fields{
		"summary":  str("CORS support"),
		"consumes": value.Strings(mediaType),
		"produces": value.Strings(mediaType),
		"responses": single("200", object(fields{
			"description": str("Default response for CORS method"), "headers": object(declared),
		})),
		integrationKey: object(fields{
			"type":             str("mock"),
			"requestTemplates": single(mediaType, str("{\n  \"statusCode\" : 200\n}\n")),
			"responses": single("default", object(fields{
				"statusCode":         str("200"),
				"responseParameters": object(parameters),
				"responseTemplates":  single(mediaType, str("{}\n")),
			})),
		}),
	})
}
