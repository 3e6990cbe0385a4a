package openapi_test

import (
	"fmt"
	"strings"
	"testing"

	"formwork/internal/aws/openapi"
	"formwork/internal/value"
)

func routerOf(keepsSlashes bool, keys ...string) *openapi.Router[openapi.Route] {
	router := &openapi.Router[openapi.Route]{KeepsSlashes: keepsSlashes}
	for _, key := range keys {
		if route, isValid := openapi.ParseRoute(key); isValid {
			router.Add(route, route)
		}
	}
	return router
}

func TestTheMostSpecificRouteWins(t *testing.T) {
	router := routerOf(true, "$default", "ANY /pets/{proxy+}", "GET /pets/dog/{rest+}", "GET /pets/dog/{id}", "GET /pets/dog/1", "ANY /pets/dog/1", "PUT /{kind}/cat", "GET /")
	for request, want := range map[string]string{
		"GET /pets/dog/1":   "{GET /pets/dog/1} map[]",
		"POST /pets/dog/1":  "{ANY /pets/dog/1} map[]",
		"GET /pets/dog/2":   "{GET /pets/dog/{id}} map[id:2]",
		"POST /pets/dog/2":  "{ANY /pets/{proxy+}} map[proxy:dog/2]",
		"GET /pets/dog/2/3": "{GET /pets/dog/{rest+}} map[rest:2/3]",
		"PUT /pets/cat":     "{PUT /{kind}/cat} map[kind:pets]",
		"PUT /x/cat/":       "{ } map[]",
		"GET /pets":         "{ } map[]",
		"GET /":             "{GET /} map[]",
	} {
		method, path, _ := strings.Cut(request, " ")
		if route, variables, _ := router.Match(method, path); fmt.Sprint(route, variables) != want {
			t.Errorf("%s takes %v %v, want %s", request, route, variables, want)
		}
	}
}

// fits is the plain model of one route.
func fits(route openapi.Route, method, path string) (isMatch, isGreedy bool) {
	parts, texts := openapi.SplitPath(route.Path), openapi.SplitPath(path)
	if !strings.EqualFold(route.Method, openapi.Any) && strings.ToUpper(route.Method) != method {
		return false, false
	}
	for i, text := range parts {
		part, _ := openapi.ParsePart(text)
		if i == len(texts) || !part.IsVariable && text != texts[i] {
			return false, false
		}
		if part.IsGreedy {
			return i == len(parts)-1, true
		}
	}
	return len(parts) == len(texts), false
}

func FuzzRouter(f *testing.F) {
	f.Add("GET /a/{id},ANY /a/{p+},PUT /{x}/b,GET /", "GET", "/a/b")
	f.Add("ANY /{p+}/x,GET /{}/{+}", "PUT", "//a//x/")
	f.Fuzz(func(t *testing.T, list, method, path string) {
		keys := strings.Split(strings.ReplaceAll(list, "$default", ""), ",")
		routerOf(true, keys...).Match(method, path)
		var anyFits, wholeFits bool
		for _, key := range keys {
			if route, isValid := openapi.ParseRoute(key); isValid {
				isMatch, isGreedy := fits(route, method, path)
				anyFits, wholeFits = anyFits || isMatch, wholeFits || isMatch && !isGreedy
			}
		}
		route, _, isFound := routerOf(false, keys...).Match(method, path)
		if isMatch, isGreedy := fits(route, method, path); isFound != anyFits || isFound && (!isMatch || isGreedy == wholeFits) {
			t.Errorf("%s %s takes %v (%v), though a route fits: %v, and as a whole: %v", method, path, route, isFound, anyFits, wholeFits)
		}
	})
}

func conforms(schema, body string) bool {
	parse := func(text string) value.Value {
		parsed, _ := value.ParseJSON(text)
		return parsed
	}
	return openapi.Conforms(parse(body), "M", map[string]value.Value{"M": parse(schema), "Name": parse(`{"type":"string"}`)})
}

func TestBodiesAreHeldToModels(t *testing.T) {
	for _, c := range []struct{ schema, good, bad string }{
		{`{"type":["integer","null"]}`, `null`, `1.5`},
		{`{"required":["a"]}`, `{"a":null}`, `{}`},
		{`{"enum":[1,"a"]}`, `1`, `"1"`},
		{`{"minimum":1,"exclusiveMinimum":true}`, `2`, `1`},
		{`{"multipleOf":0.1}`, `0.3`, `0.35`},
		{`{"maxLength":1,"pattern":"^é"}`, `"é"`, `"e"`},
		{`{"properties":{"a":{}},"patternProperties":{"^x":{}},"additionalProperties":false}`, `{"a":1,"x1":2}`, `{"b":1}`},
		{`{"dependencies":{"a":["b"]}}`, `{"b":1}`, `{"a":1}`},
		{`{"items":[{}],"additionalItems":false}`, `[1]`, `[1,2]`},
		{`{"uniqueItems":true}`, `[1,"1"]`, `[1,1]`},
		{`{"oneOf":[{"minimum":2},{"maximum":4}]}`, `5`, `3`},
		{`{"items":{"$ref":"#/components/schemas/Name"}}`, `["a"]`, `[1]`},
		{`{"not":{"$ref":"https://apigateway.amazonaws.com/restapis/a/models/Name"}}`, `1`, `"a"`},
		{`{"type":"array","items":{"$ref":"#"}}`, `[[]]`, `[[1]]`},
	} {
		if !conforms(c.schema, c.good) || conforms(c.schema, c.bad) {
			t.Errorf("%s must take %s, and not %s", c.schema, c.good, c.bad)
		}
	}
	if conforms(`{"not":{"anyOf":[{"$ref":"#"},{"$ref":"#"}]}}`, `1`) {
		t.Error("a model that goes round takes a body")
	}
}

func FuzzConforms(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#"}},"minProperties":1}`, `{"a":{"a":1}}`)
	f.Fuzz(func(t *testing.T, schema, body string) {
		parsed, _ := value.ParseJSON(schema)
		if conforms(schema, body) && parsed.IsMap() && !strings.Contains(parsed.JSON(), "$ref") && conforms(`{"not":`+schema+`}`, body) {
			t.Errorf("%s fits %s, and its opposite too", body, schema)
		}
	})
}
