// Package gateway answers the requests to deployed REST APIs, HTTP APIs and function URLs.
//
// A request takes AWS's steps: its stage and route are found, it is authorized and validated, and then a function
// or a mock answers it. What formwork cannot check or run gets a 501 that names it. No request goes on to another host.
package gateway

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/apigateway"
	"formwork/internal/sandbox"
	"formwork/internal/value"
)

// maxBody is API Gateway's limit on a request's.
const maxBody = 10 << 20

// Gateway is an [http.Handler] for the requests that [Takes] accepts.
type Gateway struct {
	cloud *cloud.Cloud
	apis  *apigateway.Service
	// home is where to look for what is in no directory.
	home     aws.Scope
	verdicts verdicts
}

// New returns the gateway of a cloud.
func New(c *cloud.Cloud, apis *apigateway.Service, home aws.Scope) *Gateway {
	return &Gateway{cloud: c, apis: apis, home: home}
}

// front is the kind of thing that a request has reached. Each has its own words for a failure.
type front int

const (
	restAPI front = iota
	httpAPI
	functionURL
)

// exchange is one request, with what has been found out about it.
type exchange struct {
	*Gateway
	address
	request   *http.Request
	body      []byte
	requestID string
	began     time.Time

	front front
	// stage and route are made up for a function URL, which is like an HTTP API with $default for both.
	stage apigateway.Stage
	route *apigateway.Route
	// inner is the path within the stage, and variables are those of the route's path.
	inner     string
	variables map[string]string
	// about is the ARN that notices are about.
	about string
	cors  value.Value

	// verdict is the authorizer's, and key and keyID the API key's.
	verdict    *verdict
	key, keyID string
}

// answer is a response.
type answer struct {
	status int
	header http.Header
	body   []byte
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Gateway: g, request: r, requestID: uuid.NewString(), began: time.Now()}
	x.address, _ = addressOf(r)
	serve := x.serveAPI
	if x.isURL {
		serve = x.serveURL
	}
	a, err := serve()
	refused, isRefusal := errors.AsType[*refusal](err)
	if isRefusal {
		a, err = x.refuse(refused)
	}
	if err = errors.Join(err, g.cloud.Store().Sync()); err != nil {
		a = message(http.StatusInternalServerError, "message", "formwork failed: "+err.Error())
	}
	x.addCORS(a.header)
	x.write(w, a)
}

func (x *exchange) write(w http.ResponseWriter, a answer) {
	header := w.Header()
	for name, values := range a.header {
		// What the server has set stays, and the connection is its own to manage.
		if !slices.Contains([]string{"Connection", "Content-Length", "Keep-Alive", "Trailer", "Transfer-Encoding", "Upgrade"}, name) {
			header[name] = append(header[name], values...)
		}
	}
	if x.isShared {
		// This gives a page an origin of its own, so that it is a stranger to the console and the AWS APIs on the same host.
		header.Add("Content-Security-Policy", "sandbox allow-scripts allow-forms allow-popups allow-modals allow-downloads")
	}
	if x.front == httpAPI {
		header.Set("Apigw-Requestid", x.requestID)
	} else {
		header.Set("X-Amzn-Requestid", x.requestID)
	}
	if a.status != http.StatusNoContent && a.status != http.StatusNotModified {
		header.Set("Content-Length", strconv.Itoa(len(a.body)))
	}
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // a failed write means that the caller has gone
}

func (x *exchange) readBody() (err error) {
	if x.request.ContentLength > maxBody {
		return refuse(tooLarge)
	}
	if x.request.Body != nil {
		x.body, err = io.ReadAll(io.LimitReader(x.request.Body, maxBody+1))
	}
	if len(x.body) > maxBody {
		return refuse(tooLarge)
	}
	return err
}

func (x *exchange) serveAPI() (answer, error) {
	if err := x.findStage(); err != nil {
		return answer{}, err
	}
	route, variables, isFound := x.stage.Routes.Match(x.request.Method, x.inner)
	switch {
	case !isFound && x.isPreflight():
		return answer{status: http.StatusNoContent, header: http.Header{}}, nil
	case !isFound:
		return answer{}, refuse(noRoute)
	}
	x.route, x.variables = route, variables
	x.about = x.sourceARN()
	for _, step := range []func() error{x.readBody, x.authorize, x.checkKey, x.validate} {
		if err := step(); err != nil {
			return answer{}, err
		}
	}
	switch integration := route.Integration; {
	case integration.Unsupported != "":
		return answer{}, unsupported("%s", integration.Unsupported)
	case integration.Type == "AWS_PROXY":
		return x.proxy()
	case integration.Type == "MOCK":
		return x.mock()
	case integration.Type == "":
		return answer{}, refuse(misconfigured).because("it has no integration")
	default:
		return answer{}, unsupported("integrations of the type %s", integration.Type)
	}
}

func (x *exchange) findStage() error {
	name, rest, _ := strings.Cut(x.path[1:], "/")
	var exists bool
	err := x.cloud.Do(x.home, func(tx *cloud.Tx) error {
		x.stage, exists = x.apis.Find(tx, x.id, name)
		return nil
	})
	if err != nil {
		return err
	}
	if !exists {
		return x.unknown("API")
	}
	if x.inner = "/" + rest; x.stage.Name != name {
		x.inner = x.path
	}
	if x.about = x.arn(x.stage.Name); x.stage.IsHTTP {
		x.front = httpAPI
	}
	switch {
	case x.stage.Name == "":
		return refuse(noStage)
	case x.stage.Definition == nil:
		return refuse(noStage).because("nothing is deployed to the stage; give it a DeploymentId, or AutoDeploy")
	case x.stage.Unsupported != "":
		return unsupported("%s", x.stage.Unsupported)
	case x.stage.IsDisabled:
		return refuse(noStage).because("the API has DisableExecuteApiEndpoint, and formwork does not serve custom domain names")
	}
	x.cors = x.stage.CORS
	return nil
}

// unknown refuses a request whose host would not resolve here, though it may on AWS.
func (x *exchange) unknown(noun string) error {
	text := "formwork has no " + noun + " with the id " + x.id
	sandbox.NoteUnserved(x.request.Context(), text)
	return &refusal{kind: unknownHost, message: text}
}

func (x *exchange) arn(within string) string {
	return x.stage.Scope.ARN("execute-api", x.stage.APIID+"/"+within)
}

// methodARN is what a request's caller must be allowed to invoke.
func (x *exchange) methodARN() string { return x.arn(x.stage.Name + "/" + x.request.Method + x.inner) }

// sourceARN is in whose name a function is invoked. It has the route's path, with its variables' names.
func (x *exchange) sourceARN() string {
	if x.route.Key() == apigateway.Default {
		return x.arn(x.stage.Name + "/" + apigateway.Default)
	}
	return x.arn(x.stage.Name + "/" + x.request.Method + x.route.Path)
}
