package gateway_test

import (
	"strings"
	"testing"

	"formwork/internal/server/host"
)

const allowOrigin = "Access-Control-Allow-Origin"

func TestAStageServesItsDeployment(t *testing.T) {
	w := deployed(t, host.Access{})
	w.send("GET /_api/{Rest}/v1/hello", "").has("200 hello ann, GET").with("Content-Type", "text/html")
	w.send("GET /_api/{Rest}/v2/hello", "").has(`403 {"message":"Forbidden"}`)
	w.send("PUT /_api/{Rest}/v1/hello", "").has(`403 {"message":"Missing Authentication Token"}`)
	w.send("GET /_api/nowhere/v1", "").has("404 ", "no API with the id nowhere")
	w.send("GET /_api/{Http}/old", "").has("501 ")

	w.deploy("Update", "changed")
	for range 2 {
		w.send("GET /_api/{Rest}/v1/hello", "").has("200 hello ann")
		w.send("GET /_api/{Http}/fixed/old", "").has("501 ")
		w.send("GET /_api/{Http}/new", "").has("501 ")
		w.send("GET /_api/{Http}/old", "").has(`404 {"message":"Not Found"}`)
		w.stop()
		w.start()
	}
	w.deploy("Update", "redeployed")
	w.send("GET /_api/{Rest}/v1/hello", "").has("200 redeployed ann")
}

func TestWhatIsNotSupportedNamesItself(t *testing.T) {
	w := deployed(t, host.Access{})
	w.deploy("Update", "changed")
	for path, name := range map[string]string{
		"_api/{Rest}/v1/iam": "AWS_IAM", "_api/{Rest}/v1/pool": "COGNITO_USER_POOLS", "_api/{Rest}/v1/far": "HTTP_PROXY", "_api/{Rest}/v1/vtl": "VTL",
		"_api/{Guarded}/v1/vpc": "resource policy", "_url/{Url}": "AWS_IAM",
	} {
		w.send("GET /"+path, "").has("501 ", name).reported(name)
	}
}

func TestRequestsAreChecked(t *testing.T) {
	w := deployed(t, host.Access{})
	key := w.call("apigateway", "GET /apikeys/{Key}?includeValue=true", "").Get("value").Text()
	w.send("GET /_api/{Rest}/v1/key", "", "X-Api-Key", key).has("200 ")
	for _, other := range []string{"", "wrong", "a-key-that-is-in-no-plan"} {
		w.send("GET /_api/{Rest}/v1/key", "", "X-Api-Key", other).has(`403 {"message":"Forbidden"}`)
	}
	w.send("POST /_api/{Rest}/v1/orders?shop=1", `{"count":1}`).has("200 ")
	w.send("POST /_api/{Rest}/v1/orders?shop=1", `{}`).has("400 ", "Invalid request body")
	w.send("POST /_api/{Rest}/v1/orders", `{"count":1}`).has("400 ", "Missing required request parameters: [shop]")

	w.send("GET /_api/{Guarded}/v1/open", "").has("200 ")
	w.send("PUT /_api/{Guarded}/v1/open", "").has("403 ", "User: anonymous is not authorized")
	w.send("GET /_api/{Guarded}/v1/office", "").has("403 ", "explicit deny")
}

func TestAFunctionMustAllowItsInvocation(t *testing.T) {
	w := deployed(t, host.Access{})
	w.send("GET /_api/{Rest}/v1/function", "").has(`500 {"message":"Internal server error"}`).reported("apigateway.amazonaws.com is not authorized")
	w.send("GET /_api/{Quick}/any/path", "").has(`500 {"message":"Internal Server Error"}`)
	w.send("GET /_url/{Url}/", "").has(`403 {"Message":"Forbidden"}`).reported("lambda:InvokeFunctionUrl")
}

func TestCORS(t *testing.T) {
	w := deployed(t, host.Access{})
	for origin, want := range map[string]string{"https://c.example": "https://c.example", "https://other.example": "https://a.example"} {
		w.send("OPTIONS /_api/{Rest}/v1", "", "Origin", origin).has("204 ").with(allowOrigin, want)
	}
	preflight := func(origin, method, headers string) answer {
		return w.send("OPTIONS /_api/{Http}/old", "", "Origin", origin, "Access-Control-Request-Method", method, "Access-Control-Request-Headers", headers).has("204 ")
	}
	preflight("https://a.example", "GET", "x-trace").with(allowOrigin, "https://a.example").with("Access-Control-Max-Age", "60").with("Access-Control-Allow-Headers", "x-trace")
	preflight("https://b.example", "GET", "").with(allowOrigin, "")
	preflight("https://a.example", "PUT", "").with(allowOrigin, "")
	preflight("https://a.example", "GET", "x-trace, x-other").with(allowOrigin, "")
}

func TestPagesReachOnlyDeployedAPIs(t *testing.T) {
	w := deployed(t, host.Access{})
	const own = "{Rest}.execute-api.localhost"
	for _, origin := range []string{"http://localhost:3000", "null", "http://" + own} {
		page := w.send("GET /_api/{Rest}/v1/hello", "", "Origin", origin, "Sec-Fetch-Site", "cross-site").has("200 ")
		if policy := page.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "sandbox") || strings.Contains(policy, "allow-same-origin") {
			t.Errorf("a page on formwork's own origin has the policy %q", policy)
		}
		for _, path := range []string{"/?Action=ListStacks", "/console/", host.HealthPath, "/_api"} {
			w.send("GET "+path, "", "Origin", origin).has("403 ", "other sites")
		}
	}
	w.send("GET /v1/hello", "", "Host", own).has("200 hello").with("Content-Security-Policy", "")
	for _, path := range []string{"/?Action=ListStacks", "/console/", host.HealthPath, host.MetricsPath, "/_api/{Http}/old"} {
		w.send("GET "+path, "", "Host", own).has(`403 {"message":"Forbidden"}`)
	}
	w.send("GET /_api/{Rest}/../../?Action=ListStacks", "", "Origin", "null").has(`403 {"message":"Forbidden"}`)
	w.send("GET /_api/{Rest}/v1/hello", "", "Host", "rebound.example").has("403 ", "answers only to")
}

func TestAServerWithATokenDemandsOne(t *testing.T) {
	token := host.NewToken()
	w := deployed(t, host.Access{Token: token})
	bare := host.WithoutToken(w.options.URL)
	w.send("GET "+bare+"/_api/{Rest}/v1/hello", "").has("403 ", "needs its token")
	w.send("GET "+bare+"/v1/hello", "", "Host", "{Rest}.execute-api.localhost").has("403 ", "needs its token")
	w.send("GET /_api/{Rest}/v1/hello", "").has("200 ").with("Content-Security-Policy", "sandbox")

	address, _ := w.system.LocalAddress(w.outputs.Replace("https://{Rest}.execute-api.eu-west-1.amazonaws.com/v1/hello"))
	if w.send("GET "+address, "").has("200 "); strings.Contains(address, token) {
		t.Error("the address shows the token")
	}
	lesser, _, _ := strings.Cut(address, "/_api/")
	w.send("GET "+lesser+"/?Action=ListStacks", "").has("403 ", "needs its token")
}

func TestLocalAddresses(t *testing.T) {
	w := deployed(t, host.Access{})
	for text, want := range map[string]string{
		"curl https://{Rest}.execute-api.eu-west-1.amazonaws.com/v1/a?b=c -d x": "/_api/{Rest}/v1/a?b=c",
		"{Http}.execute-api.eu-west-1.amazonaws.com":                            "/_api/{Http}",
		"https://{Url}.lambda-url.eu-west-1.on.aws/":                            "/_url/{Url}/",
		"https://elsewhere0.execute-api.eu-west-1.amazonaws.com/":               "",
		"https://{Rest}.execute-api.eu-west-1.amazonaws.com.example/":           "",
	} {
		if got, _ := w.system.LocalAddress(w.outputs.Replace(text)); strings.TrimPrefix(got, w.options.URL) != w.outputs.Replace(want) {
			t.Errorf("%s is at %q, want %q", text, got, want)
		}
	}
}

func TestReadCalls(t *testing.T) {
	w := deployed(t, host.Access{})
	get := func(path string) answer { return w.signed("apigateway", "GET "+path, "") }
	get("/restapis/{Rest}").has(`"name":"shop"`, `"version":"2"`)
	get("/restapis/{Http}").has("404 ", "Invalid API identifier")
	get("/restapis/{Rest}/authorizers").has(`"name":"pool"`, `"type":"COGNITO_USER_POOLS"`)
	get("/restapis/{Rest}/models/Order").has("required")
	get("/restapis/{Guarded}/stages").has(`"stageName":"v1"`)
	get("/restapis/{Guarded}/resources?embed=methods").has(`"path":"/{any+}"`, `"type":"MOCK"`)
	first := w.call("apigateway", "GET /restapis/{Rest}/resources?limit=1", "")
	get("/restapis/{Rest}/resources?limit=1&position=" + first.Get("position").Text()).has(`"path":"/far"`)
	root := "/restapis/{Rest}/resources/" + first.Get("item").Index(0).Get("id").Text() + "/methods/"
	get(root + "OPTIONS/integration/responses/204").has("https://a.example")
	get(root+"GET").has("404 ", "Invalid Method identifier")
	if text := get("/apikeys").has(`"enabled":true`).text; strings.Contains(text, `"value"`) {
		t.Error("keys are listed with their values:", text)
	}

	get("/tags/arn:aws:apigateway:eu-west-1::%2Frestapis%2F{Rest}%2Fstages%2Fv1").has(`"aws:cloudformation:logical-id":"Stage"`)

	get("/v2/apis").has(`"name":"http"`, `"name":"quick"`, `"maxAge":60`)
	get("/v2/apis/{Quick}/routes").has(`"routeKey":"$default"`)
	get("/v2/apis/{Quick}/integrations").has(`"payloadFormatVersion":"2.0"`)
	get("/v2/apis/{Http}/stages/$default").has(`"autoDeploy":true`)

	const url = " /2021-10-31/functions/Fn/url"
	w.signed("lambda", "PUT"+url, `{"Cors":{"AllowOrigins":["*"]}}`).has("{Url}", `"AuthType":"NONE"`)
	w.send("OPTIONS /_url/{Url}/", "").has("403 ")
	w.signed("lambda", "POST"+url, `{"AuthType":"NONE"}`).has("409 ")
	w.signed("lambda", "GET"+url+"s", "").has("{Url}", "AllowOrigins")
	w.call("lambda", "DELETE"+url, "")
	w.send("GET /_url/{Url}/", "").has("404 ")
	w.signed("lambda", "POST"+url, `{"AuthType":"AWS_IAM"}`).has("201 ", "lambda-url.eu-west-1")
}
