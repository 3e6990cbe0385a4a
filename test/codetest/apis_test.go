//go:build e2e && linux

package codetest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"formwork/internal/server/host"
	"formwork/internal/value"
)

// visit sends a request that is not signed to a path under the local address of an output.
func (w *world) visit(output, method, path, body string, headers ...string) *httptest.ResponseRecorder {
	address, _ := w.LocalAddress(w.output(output))
	r := httptest.NewRequest(method, strings.TrimSuffix(address, "/")+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	answer := httptest.NewRecorder()
	w.api.ServeHTTP(answer, r)
	return answer
}

// hasEvent checks the event that a function has echoed, by paths with dots and the JSON at each.
func (w *world) hasEvent(answer *httptest.ResponseRecorder, pathsAndJSON ...string) {
	w.Helper()
	event, err := value.ParseJSON(answer.Body.String())
	if err != nil || answer.Code != http.StatusOK {
		w.Fatal(answer.Code, answer.Body)
	}
	for i := 0; i < len(pathsAndJSON); i += 2 {
		w.equal(pathsAndJSON[i]+" "+event.Get(strings.Split(pathsAndJSON[i], ".")...).JSON(), pathsAndJSON[i]+" "+pathsAndJSON[i+1])
	}
}

func (w *world) answers(answer *httptest.ResponseRecorder, statusAndBody string, headers ...string) {
	w.Helper()
	w.equal(fmt.Sprint(answer.Code, " ", answer.Body), statusAndBody)
	for i := 0; i < len(headers); i += 2 {
		w.equal(strings.Join(answer.Header().Values(headers[i]), " & "), headers[i+1])
	}
}

func withAPIs(t *testing.T) *world {
	t.Parallel()
	w := unattended(t, host.CodeOptions{})
	w.create(strings.ReplaceAll(fixture(t, "apis"), "python3.12", python), "CREATE_COMPLETE")
	return w
}

func TestRESTProxy(t *testing.T) {
	w := withAPIs(t)
	w.hasEvent(w.visit("Rest", "POST", "/items/a%20b/?x=1&x=2+3", "<é>", "X-Two", "a", "X-Two", "b"),
		"resource", `"/items/{id}"`, "path", `"/items/a%20b/"`, "pathParameters", `{"id":"a%20b"}`, "body", `"<é>"`, "isBase64Encoded", "false",
		"queryStringParameters", `{"x":"2 3"}`, "multiValueQueryStringParameters", `{"x":["1","2 3"]}`, "headers.X-Two", `"b"`, "multiValueHeaders.X-Two", `["a","b"]`,
		"stageVariables", `{"color":"red"}`, "requestContext.path", `"/v1/items/a%20b/"`, "requestContext.accountId", `"210987654321"`)
	w.hasEvent(w.visit("Rest", "POST", "/items/1", "\xff\x00", "Content-Type", "image/png"), "body", `"/wA="`, "isBase64Encoded", "true", "queryStringParameters", "null")

	reply := func(result string, headers ...string) *httptest.ResponseRecorder {
		return w.visit("Rest", "POST", "/items/1", "", append(headers, "Reply", result)...)
	}
	w.answers(reply(`{"statusCode":"201","headers":{"A":1,"B":"x"},"multiValueHeaders":{"B":["x","y"]}}`), "201 ", "A", "1", "B", "x & y", "Content-Type", "application/json")
	const binary = `{"statusCode":200,"body":"/wA=","isBase64Encoded":true}`
	w.answers(reply(binary, "Accept", "image/png,*/*"), "200 \xff\x00")
	w.answers(reply(binary), "200 /wA=")
	for _, malformed := range []string{"raise", "null", `"text"`, `{"statusCode":200,"body":{}}`, `{"statusCode":200,"cookies":[]}`, `{"statusCode":200,"headers":{"A":[]}}`, `{"statusCode":1000}`} {
		w.answers(reply(malformed), `502 {"message":"Internal server error"}`)
	}
	w.answers(w.visit("Rest", "POST", "/items/1", strings.Repeat("x", 7<<20)), `413 {"message":"Request Too Long"}`)
	w.answers(w.visit("Rest", "OPTIONS", "/items/1", ""), "200 {}\n", "Access-Control-Allow-Origin", "https://app.example")
}

func TestHTTPProxy(t *testing.T) {
	w := withAPIs(t)
	w.hasEvent(w.visit("Http", "POST", "/items/a%20b?x=1&x=2", "a=1", "Cookie", "a=1; b=2", "X-Two", "a", "X-Two", "b"),
		"version", `"2.0"`, "routeKey", `"POST /items/{id}"`, "rawPath", `"/items/a%20b"`, "pathParameters", `{"id":"a b"}`, "cookies", `["a=1","b=2"]`,
		"queryStringParameters", `{"x":"1,2"}`, "headers.x-two", `"a,b"`, "body", `"YT0x"`, "isBase64Encoded", "true", "requestContext.stage", `"$default"`)
	w.hasEvent(w.visit("Http", "GET", "/old", ""), "version", `"1.0"`, "httpMethod", `"GET"`, "body", "null")

	reply := func(result string) *httptest.ResponseRecorder {
		return w.visit("Http", "POST", "/items/1", "", "Reply", result, "Origin", "https://app.example")
	}
	w.answers(reply(`{"a":1}`), `200 {"a":1}`, "Content-Type", "application/json")
	w.answers(reply(`{"statusCode":200,"cookies":["a=1","b=2"],"headers":{"Access-Control-Allow-Origin":"*"}}`), "200 ",
		"Set-Cookie", "a=1 & b=2", "Access-Control-Allow-Origin", "https://app.example")
	w.answers(reply("raise"), `500 {"message":"Internal Server Error"}`)
	w.answers(w.visit("Http", "GET", "/hasty", "", "Reply", "late"), `503 {"message":"Service Unavailable"}`)

	w.hasEvent(w.visit("Url", "PUT", "/a/b", "hi", "Content-Type", "text/plain"), "rawPath", `"/a/b"`, "body", `"hi"`, "requestContext.accountId", `"anonymous"`)
	w.answers(w.visit("Url", "GET", "/", "", "Reply", "raise", "Origin", "https://any.example"), "502 Internal Server Error", "Access-Control-Allow-Origin", "*")
}

func TestLambdaAuthorizers(t *testing.T) {
	w := withAPIs(t)
	token := func(path, text string) *httptest.ResponseRecorder {
		return w.visit("Rest", "GET", path, "", "Authorization", text)
	}
	for range 2 {
		w.hasEvent(token("/token/a/b", "Allow"), "requestContext.authorizer.principalId", `"ann"`, "requestContext.authorizer.calls", `"1"`, "pathParameters.rest", `"a/b"`)
	}
	// The cached policy is for another path, as on AWS.
	w.answers(token("/token/other", "Allow"), `403 {"Message":"User is not authorized to access this resource"}`)
	w.answers(token("/token/a", "Deny"), `403 {"Message":"User is not authorized to access this resource with an explicit deny"}`)
	for _, text := range []string{"", "Unauthorized"} {
		w.answers(token("/token/a", text), `401 {"message":"Unauthorized"}`, "WWW-Authenticate", "Bearer")
	}
	for _, text := range []string{"Broken", "Perhaps"} {
		w.answers(token("/token/a", text), `500 {"message":null}`)
	}
	for _, calls := range []string{`"6"`, `"7"`} {
		w.hasEvent(w.visit("Rest", "GET", "/request?pass=Allow", ""), "requestContext.authorizer.calls", calls)
	}
	w.answers(w.visit("Rest", "GET", "/request", ""), `401 {"message":"Unauthorized"}`)

	w.hasEvent(w.visit("Http", "GET", "/simple", "", "Authorization", "Allow"), "requestContext.authorizer", `{"lambda":{"groups":["a"]}}`)
	w.answers(w.visit("Http", "GET", "/simple", "", "Authorization", "no"), `403 {"message":"Forbidden"}`)
	w.answers(w.visit("Http", "GET", "/simple", ""), `401 {"message":"Unauthorized"}`)
}

func TestCodeReachesAPIs(t *testing.T) {
	w := withAPIs(t)
	addresses := value.Strings(w.output("Rest")+"/items/1", w.output("Http")+"/items/1", w.output("Url"))
	w.answers(w.request("lambda", http.MethodPost, "/2015-03-31/functions/"+w.output("Caller")+"/invocations", addresses.JSON()), `200 ["v1", "$default", "$default"]`)
}

// BenchmarkWarmRequest goes from a client, over a socket and through a REST API, to a Node.js function.
func BenchmarkWarmRequest(b *testing.B) {
	for _, routes := range []int{30, 300} {
		b.Run(fmt.Sprint(routes, "-routes"), func(b *testing.B) {
			w := unattended(b, host.CodeOptions{})
			var paths strings.Builder
			for i := range routes {
				fmt.Fprintf(&paths, "          /r%d/{id}: {get: {x-amazon-apigateway-integration: {$ref: '#/x-fn'}}}\n", i)
			}
			w.create(role+inline("Fn", node, `exports.handler = async e => ({statusCode: 200, body: e.pathParameters.id})`)+`
  Permission: {Type: AWS::Lambda::Permission, Properties: {FunctionName: !Ref Fn, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com}}
  Deployment: {Type: AWS::ApiGateway::Deployment, Properties: {RestApiId: !Ref Api, StageName: v1}}
  Api:
    Type: AWS::ApiGateway::RestApi
    Properties:
      Body:
        swagger: "2.0"
        x-fn: {type: aws_proxy, httpMethod: POST, uri: !Sub "arn:aws:apigateway:us-east-1:lambda:path/2015-03-31/functions/${Fn.Arn}/invocations"}
        paths:
`+paths.String()+`
Outputs: {Api: {Value: !Ref Api}}`, "CREATE_COMPLETE")
			server := httptest.NewServer(w.api)
			defer server.Close()
			address := fmt.Sprintf("%s/_api/%s/v1/r%d/7", server.URL, w.output("Api"), routes-1)
			get := func() {
				answer, err := server.Client().Get(address)
				w.must(err)
				defer answer.Body.Close()
				body, _ := io.ReadAll(answer.Body)
				w.equal(string(body), "7")
			}
			get()
			for b.Loop() {
				get()
			}
		})
	}
}
