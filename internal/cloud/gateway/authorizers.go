package gateway

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/pattern"
	"formwork/internal/aws/policy"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/apigateway"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const invokeAction = "execute-api:Invoke"

// verdict is an authorizer's answer. A simple one has no policy.
type verdict struct {
	policy       *policy.Policy
	isAuthorized bool
	principal    value.Value
	context      value.Value
	// key is the usageIdentifierKey.
	key     string
	took    time.Duration
	expires time.Time
}

// shown returns what an integration gets as requestContext.authorizer.
func (v *verdict) shown(f front, isVersion2 bool) value.Value {
	switch {
	case f == restAPI:
		return v.context.Stringified().Merge(value.Map(value.Pair("principalId", v.principal), value.Pair("integrationLatency", value.Int(int(v.took.Milliseconds())))))
	case isVersion2:
		return toolkit.One("lambda", toolkit.NonEmpty(v.context).Or(value.Null()))
	}
	return v.context.With("principalId", v.principal)
}

// verdicts is the cache of the authorizers' answers. As on AWS, one answer holds for all the routes of its authorizer.
type verdicts struct {
	mu   sync.Mutex
	kept map[string]*verdict
}

func (c *verdicts) get(key string) *verdict {
	c.mu.Lock()
	defer c.mu.Unlock()
	if v := c.kept[key]; v != nil && time.Now().Before(v.expires) {
		return v
	}
	return nil
}

func (c *verdicts) put(key string, v *verdict) {
	const mostKept = 10_000
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kept == nil || len(c.kept) == mostKept {
		c.kept = map[string]*verdict{}
	}
	c.kept[key] = v
}

// authorize holds a request to the API's resource policy and the route's authorizer. Either may allow it, if neither denies it.
func (x *exchange) authorize() error {
	kind, authorizer := x.route.Authorization, x.route.Authorizer
	if kind != "NONE" && kind != "CUSTOM" {
		return unsupported("%s authorization", kind)
	}
	isAllowed := kind == "NONE"
	if x.stage.Policy != nil {
		decided := x.evaluate(*x.stage.Policy)
		if decided.Decision == policy.Unknown {
			return unsupported("this resource policy, which turns on something that a local request does not have")
		}
		if isAllowed = decided.Decision == policy.Allow; decided.IsExplicit || !isAllowed && kind == "NONE" {
			text := fmt.Sprintf("User: anonymous is not authorized to perform: %s on resource: %s %s", invokeAction, x.methodARN(), decided.Reason)
			return (&refusal{kind: denied, message: text}).because("the API's resource policy does not allow it from %s", x.sourceIP())
		}
	}
	if kind == "NONE" {
		return nil
	}
	if authorizer == nil {
		return refuse(authorizerFailed).because("its authorizer is not in the deployment")
	}
	if authorizer.Type != "TOKEN" && authorizer.Type != "REQUEST" {
		return unsupported("%s authorizers", authorizer.Type)
	}
	var err error
	if x.verdict, err = x.ask(authorizer); err != nil {
		return err
	}
	var decided policy.Verdict
	if x.verdict.policy != nil {
		decided = x.evaluate(*x.verdict.policy)
	}
	switch {
	case decided.Decision == policy.Unknown:
		return unsupported("the policy of the authorizer %s, which turns on something that a local request does not have", authorizer.Name)
	case decided.IsExplicit && x.front == restAPI:
		return &refusal{kind: denied, message: "User is not authorized to access this resource with an explicit deny"}
	case isAllowed || x.verdict.isAuthorized || decided.Decision == policy.Allow:
		return nil
	}
	return refuse(denied)
}

// evaluate asks a policy about a caller who has not signed the request. It comes through no VPC that is known.
func (x *exchange) evaluate(p policy.Policy) policy.Verdict {
	return policy.Evaluate(policy.Request{Principal: cloud.Anonymous, Action: invokeAction, Resource: x.methodARN(), Context: map[string][]string{
		"aws:SourceIp": {x.sourceIP()}, "aws:UserAgent": x.request.Header["User-Agent"], "aws:Referer": x.request.Header["Referer"],
		"aws:CurrentTime": {x.began.UTC().Format(time.RFC3339)}, "aws:PrincipalIsAWSService": {"false"},
	}}, policy.Policies{Resource: p})
}

// ask returns an authorizer's verdict, from the cache if it is there.
func (x *exchange) ask(a *apigateway.Authorizer) (*verdict, error) {
	identity := make([]string, len(a.Sources))
	for i, source := range a.Sources {
		identity[i] = x.lookUp(source)
	}
	// A REST API's REQUEST authorizer needs its sources only as the cache's key.
	if slices.Contains(identity, "") && (a.TTL > 0 || a.Type == "TOKEN" || x.front == httpAPI) ||
		a.Type == "TOKEN" && a.TokenPattern != "" && pattern.Whole(a.TokenPattern).Test(last(identity)) != pattern.Accepted {
		return nil, refuse(unauthorized)
	}
	key := fmt.Sprintf("%s %d %q", x.arn(x.stage.Name+"/"+a.ID), x.stage.Revision.UnixMicro(), identity)
	if kept := x.verdicts.get(key); kept != nil {
		return kept, nil
	}
	began := time.Now()
	r, err := x.runAuthorizer(a, identity)
	if refused, isRefusal := errors.AsType[*refusal](err); isRefusal && refused.kind != notImplemented {
		refused.kind = authorizerFailed
	}
	switch {
	case err != nil:
		return nil, err
	case r.payload.Get("errorMessage").Text() == "Unauthorized" && (r.raised || x.front == httpAPI): // AWS goes by this very text
		return nil, refuse(unauthorized)
	case r.raised:
		return nil, refuse(authorizerFailed).because("the authorizer %s failed: %s", a.Name, r.failure())
	}
	v, err := x.readVerdict(r.payload, a.IsSimple && a.Version2)
	if err != nil {
		return nil, refuse(authorizerFailed).because("the answer of the authorizer %s is malformed: %v", a.Name, err)
	}
	if v.took, v.expires = time.Since(began), began.Add(a.TTL); a.TTL > 0 && len(identity) > 0 {
		x.verdicts.put(key, v)
	}
	return v, nil
}

func (x *exchange) runAuthorizer(a *apigateway.Authorizer, identity []string) (result, error) {
	const httpPatience = 10 * time.Second
	arn, err := x.permit(a.Function, x.arn("authorizers/"+a.ID))
	if err != nil {
		return result{}, err
	}
	if x.front == httpAPI {
		return x.invoke(arn, x.authorizerEvent(a, identity), httpPatience)
	}
	return x.invoke(arn, x.authorizerEvent(a, identity), apigateway.RESTTimeout)
}

func (x *exchange) authorizerEvent(a *apigateway.Authorizer, identity []string) []byte {
	switch {
	case a.Type == "TOKEN":
		return value.Map(toolkit.Pair("type", a.Type), toolkit.Pair("methodArn", x.methodARN()), toolkit.Pair("authorizationToken", last(identity))).AppendJSON(nil)
	case a.Version2:
		e := x.eventV2()
		e.Type, e.RouteARN, e.IdentitySource = a.Type, x.methodARN(), identity
		return encode(e)
	}
	e := x.eventV1()
	if e.Type, e.MethodARN = a.Type, x.methodARN(); x.front == httpAPI {
		e.IdentitySource = strings.Join(identity, ",")
		e.AuthorizationToken = e.IdentitySource
	}
	// An authorizer gets empty objects where an integration gets null.
	for _, texts := range []*map[string]string{&e.Query, &e.PathParameters, &e.StageVariables} {
		if *texts == nil {
			*texts = map[string]string{}
		}
	}
	if e.MultiValueQuery == nil {
		e.MultiValueQuery = map[string][]string{}
	}
	return encode(e)
}

func (x *exchange) readVerdict(payload value.Value, isSimple bool) (*verdict, error) {
	v := &verdict{principal: payload.Get("principalId"), context: value.Map(payload.Get("context").Entries()...), key: payload.Get("usageIdentifierKey").Text()}
	if isSimple {
		if v.isAuthorized = payload.Get("isAuthorized").IsTrue(); !payload.Get("isAuthorized").IsScalar() {
			return nil, errors.New("it must have isAuthorized")
		}
		return v, nil
	}
	for _, entry := range v.context.Entries() {
		if x.front == restAPI && (entry.Value.IsMap() || entry.Value.IsList()) {
			return nil, fmt.Errorf("%s in its context must be a string, a number or a boolean", entry.Key)
		}
	}
	document := aws.Document(payload.Get("policyDocument"))
	if !document.Has("Statement") {
		return nil, errors.New("it must have a policyDocument with a Statement")
	}
	for _, statement := range aws.OneOrMore(document.Get("Statement")) {
		// The evaluator trusts a policy's form, and would take any other effect for Allow.
		if effect := statement.Get("Effect").Text(); effect != "Allow" && effect != "Deny" {
			return nil, errors.New("each statement's Effect must be Allow or Deny")
		}
		if !statement.Has("Action") && !statement.Has("NotAction") || !statement.Has("Resource") && !statement.Has("NotResource") {
			return nil, errors.New("each statement must have an Action and a Resource")
		}
	}
	v.policy = new(policy.Parse("the authorizer's policy", document))
	return v, nil
}
