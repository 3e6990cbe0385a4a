package gateway

import (
	"net/http"
	"time"

	"formwork/internal/cloud"
	"formwork/internal/cloud/service/apigateway"
	"formwork/internal/cloud/service/lambda"
)

// urlPatience is longer than any function may run, since a function URL has no limit of its own.
const urlPatience = 16 * time.Minute

func (x *exchange) serveURL() (answer, error) {
	x.front, x.inner = functionURL, x.path
	x.route = &apigateway.Route{Integration: apigateway.Integration{Function: apigateway.Function{Version2: true}, Timeout: urlPatience}}
	if err := x.cloud.Do(x.home, x.admitToURL); err != nil {
		return answer{}, err
	}
	if x.isPreflight() {
		return answer{status: http.StatusOK, header: http.Header{}}, nil
	}
	if err := x.readBody(); err != nil {
		return answer{}, err
	}
	return x.pass(x.about)
}

func (x *exchange) admitToURL(tx *cloud.Tx) error {
	tx, url := lambda.FindURL(tx, x.id)
	if !url.Exists() {
		return x.unknown("function URL")
	}
	x.stage, x.about, x.cors = apigateway.Stage{Scope: tx.Scope, Name: apigateway.Default}, url.ID, url.Model.Get("Cors")
	switch {
	case x.isPreflight():
		return nil
	case url.Text("AuthType") != "NONE":
		return unsupported("%s authorization", url.Text("AuthType"))
	case url.Text("InvokeMode") == "RESPONSE_STREAM":
		return unsupported("streamed responses")
	}
	context := map[string][]string{"lambda:FunctionUrlAuthType": {"NONE"}, "lambda:InvokedViaFunctionUrl": {"true"}}
	for _, action := range []string{"lambda:InvokeFunctionUrl", "lambda:InvokeFunction"} {
		if tx.Authorize(cloud.Access{Service: cloud.Anonymous, Source: url.ID, Action: action, Resource: url.ID, Context: context}) != nil {
			return refuse(denied) // the denial is reported
		}
	}
	return nil
}
