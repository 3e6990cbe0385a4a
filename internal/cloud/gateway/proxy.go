package gateway

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/openapi"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/apigateway"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const principal = "apigateway.amazonaws.com"

// result is what a function returned, or the error that it raised.
type result struct {
	payload value.Value
	raised  bool
}

func (r result) failure() string {
	return strings.TrimPrefix(r.payload.Get("errorType").Text()+": ", ": ") + r.payload.Get("errorMessage").Text()
}

// permit returns the ARN of a function that the API may invoke in the name of source.
func (x *exchange) permit(f apigateway.Function, source string) (arn string, err error) {
	arn = expand(strings.TrimSpace(f.URI), x.lookUp)
	if uri, isURI := openapi.ParseServiceURI(arn); isURI {
		arn, _ = uri.Function()
	}
	if function, _ := aws.ParseARN(arn); function.Service != "lambda" {
		return "", refuse(misconfigured).because("%s does not name a function", f.URI)
	}
	if strings.HasSuffix(f.Role, ":user/*") {
		return "", unsupported("integrations with the caller's credentials")
	}
	return arn, x.cloud.Do(x.stage.Scope, func(tx *cloud.Tx) error {
		if tx.Authorize(cloud.Access{Role: f.Role, Service: principal, Source: source, Action: "lambda:InvokeFunction", Resource: arn}) != nil {
			return refuse(misconfigured) // the denial is reported
		}
		return nil
	})
}

// invoke waits for a function for some time. As on AWS, the function goes on after that.
func (x *exchange) invoke(arn string, event []byte, patience time.Duration) (result, error) {
	type outcome struct {
		output value.Value
		err    error
	}
	function, _ := aws.ParseARN(arn)
	done, ctx := make(chan outcome, 1), x.request.Context()
	go func() {
		output, err := x.cloud.Call(ctx, cloud.APICall{Scope: function.Scope, Service: "lambda", Operation: "Invoke", Input: value.Map(
			toolkit.Pair("FunctionName", arn), toolkit.Pair("Payload", base64.StdEncoding.EncodeToString(event)))})
		done <- outcome{output, err}
	}()
	select {
	case <-time.After(patience):
		return result{}, refuse(timedOut).because("%s did not answer within %v", arn, patience)
	case o := <-done:
		if o.err != nil {
			return result{}, notInvoked(arn, o.err)
		}
		text, _ := base64.StdEncoding.DecodeString(o.output.Get("Payload").Text())
		payload, err := value.ParseJSON(cmp.Or(string(text), "null"))
		if err != nil {
			payload = value.String(string(text))
		}
		return result{payload, o.output.Has("FunctionError")}, nil
	}
}

func notInvoked(arn string, err error) error {
	refused, isRefusal := errors.AsType[*wire.Error](err)
	if !isRefusal {
		return err
	}
	r := refuse(misconfigured).because("%s could not be invoked: %s", arn, refused.Message)
	switch {
	case refused.Unsupported != "":
		r.kind, r.message = notImplemented, refused.Unsupported
	case refused.Code == "RequestTooLargeException":
		r.kind = tooLarge
	case refused.Code == "TooManyRequestsException":
		r.kind = throttled
	case refused.Code != "ResourceNotFoundException":
		r.kind = functionFailed
	}
	return r
}

func (x *exchange) proxy() (answer, error) {
	arn, err := x.permit(x.route.Integration.Function, x.sourceARN())
	if err != nil {
		return answer{}, err
	}
	return x.pass(arn)
}

// pass hands the request to a function, and makes an answer of its result.
func (x *exchange) pass(arn string) (answer, error) {
	r, err := x.invoke(arn, x.event(), x.route.Integration.Timeout)
	switch {
	case err != nil:
		return answer{}, err
	case r.raised:
		return answer{}, refuse(functionFailed).because("%s failed: %s", arn, r.failure())
	case x.route.Integration.Version2 && !r.payload.Has("statusCode"):
		body := r.payload.JSON()
		if r.payload.IsString() {
			body = r.payload.Text()
		}
		return answer{http.StatusOK, http.Header{"Content-Type": {jsonType}}, []byte(body)}, nil
	}
	a, err := x.readAnswer(r.payload)
	if err != nil {
		return a, refuse(functionFailed).because("the answer of %s is malformed: %v", arn, err)
	}
	return a, nil
}

// readAnswer reads a function's result in a proxy integration's format.
func (x *exchange) readAnswer(payload value.Value) (a answer, err error) {
	a = answer{status: statusOr(payload.Get("statusCode"), 0), header: http.Header{}}
	body, others := payload.Get("body"), payload.Without("statusCode", "headers", "multiValueHeaders", "body", "isBase64Encoded")
	switch {
	case a.status == 0:
		return a, errors.New("it must be an object with a statusCode from 200 to 599")
	case body.IsMap() || body.IsList():
		return a, errors.New("its body must be a string")
	case x.front == restAPI && others.Len() > 0:
		return a, fmt.Errorf("a REST API does not take the key %s", others.Keys()[0])
	}
	if err := x.readHeaders(payload, a.header); err != nil {
		return a, err
	}
	if a.header.Get("Content-Type") == "" && x.front == httpAPI {
		a.header.Set("Content-Type", "text/plain; charset=utf-8")
	} else if a.header.Get("Content-Type") == "" {
		a.header.Set("Content-Type", jsonType)
	}
	// A REST API sends the base64 itself, unless the caller first accepts a binary type.
	if a.body = []byte(body.Text()); payload.Get("isBase64Encoded").IsTrue() && (x.front != restAPI || x.isBinary(x.mediaType("Accept"))) {
		if a.body, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(body.Text(), "=\r\n")); err != nil {
			return a, errors.New("its body is not base64")
		}
	}
	return a, nil
}

func (x *exchange) readHeaders(payload value.Value, into http.Header) error {
	lists := toolkit.One("Set-Cookie", payload.Get("cookies"))
	if !x.route.Integration.Version2 {
		lists = payload.Get("multiValueHeaders")
	}
	for _, headers := range []value.Value{lists, payload.Get("headers")} {
		if headers.IsScalar() || headers.IsList() {
			return errors.New("its headers must be an object")
		}
	}
	for _, list := range lists.Entries() {
		if list.Value.IsScalar() || list.Value.IsMap() {
			return fmt.Errorf("the values of %s must be a list", list.Key)
		}
		for _, text := range list.Value.Texts() {
			into.Add(list.Key, text)
		}
	}
	for _, header := range payload.Get("headers").Entries() {
		if header.Value.IsMap() || header.Value.IsList() {
			return fmt.Errorf("the header %s must be a string", header.Key)
		}
		if header.Value.IsScalar() && !slices.Contains(into.Values(header.Key), header.Value.Text()) {
			into.Add(header.Key, header.Value.Text())
		}
	}
	return nil
}
