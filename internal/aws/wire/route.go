package wire

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"formwork/internal/aws/wire/model"
)

// route finds a request's service and operation. It sets the codec before anything
// can fail, so that even a refusal is in the caller's protocol.
func (m *Mux) route(x *exchange) error {
	r := x.Request
	x.use(model.Query, queryCodec{})
	query, queryErr := parseForm(nil, r.URL.RawQuery)
	signed := readCredential(r.Header.Get("Authorization"), query)
	x.AccessKey = signed.accessKey

	// S3 aside, a signature's scope only narrows the choice: the request's form tells the protocol.
	isForm := r.Method == http.MethodPost && strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
	var err error
	switch target := r.Header.Get("X-Amz-Target"); {
	case signed.service == "s3":
		err = m.routeREST(x, signed.service, query)
	case target != "":
		err = m.routeJSON(x, signed.service, target)
	case isForm && (signed.service != "" || r.URL.Path == "/") || query.get("Action") != "":
		err = m.routeQuery(x, signed.service, query, isForm)
	default:
		err = m.routeREST(x, signed.service, query)
	}
	switch {
	case queryErr != nil:
		return queryErr
	case err != nil:
		return err
	}
	x.Scope, err = m.scope(signed)
	return err
}

func (m *Mux) routeJSON(x *exchange, signingName, target string) error {
	x.use(model.JSON, jsonCodec{"1.1"})
	dot := strings.LastIndexByte(target, '.')
	prefix := target[:max(dot, 0)]
	for _, service := range m.services {
		// Some SDKs leave the namespace out of a target that has one.
		if s := service.model(); s.Protocol == model.JSON && (s.Target == prefix || strings.HasSuffix(s.Target, "."+prefix)) {
			x.use(model.JSON, jsonCodec{s.JSONVersion})
			x.serve(service, target[dot+1:])
			return nil
		}
	}
	// A target's prefix, such as TrentService, is not a name that users know.
	return Unsupported("the operation %.200s of the service %.200s", target[dot+1:], cmp.Or(signingName, "that was called"))
}

func (m *Mux) routeQuery(x *exchange, signingName string, fields form, hasBody bool) error {
	if signingName == "ec2" {
		x.use(model.EC2, queryCodec{ec2: true})
	}
	if hasBody {
		body, err := x.readBody()
		if err != nil {
			return err
		}
		if fields, err = parseForm(fields, body); err != nil {
			return err
		}
	}
	action, version := fields.get("Action"), fields.get("Version")
	var best *Service
	bestScore := 0
	for _, service := range m.services {
		if score := queryScore(service, signingName, action, version); score > bestScore {
			best, bestScore = service, score
		}
	}
	codec := queryCodec{fields: fields, asJSON: strings.EqualFold(fields.get("ContentType"), "JSON")}
	switch {
	case best == nil && signingName != "":
		return Unsupported("%.200s of the service %.200s in the query protocol", action, signingName)
	case best == nil:
		return refuse(unknownOperation, "No service here has the action %.200q", action)
	}
	codec.ec2 = best.model().Protocol == model.EC2
	x.use(queryProtocol(best.model()), codec)
	x.serve(best, action)
	return nil
}

// queryProtocol returns the form of the query protocol that a service speaks, if any.
// CloudWatch, which has moved to JSON, keeps its namespace for the clients that have not.
func queryProtocol(s *model.Service) model.Protocol {
	switch {
	case s.Protocol == model.Query || s.Protocol == model.EC2:
		return s.Protocol
	case s.Protocol == model.JSON && s.Namespace != "":
		return model.Query
	}
	return ""
}

// queryScore says how well a service fits a query request. Zero means not at all.
func queryScore(service *Service, signingName, action, version string) (score int) {
	s := service.model()
	if queryProtocol(s) == "" || signingName != "" && signingName != s.SigningName {
		return 0
	}
	if s.Version == version {
		score += 4
	}
	if service.handlers[action] != nil {
		score += 2
	}
	if signingName != "" {
		score++
	}
	return score
}

// routeREST gives a request to the service that it is signed for. An unsigned one
// goes to the service with the most specific route, which for most paths is S3.
func (m *Mux) routeREST(x *exchange, signingName string, query form) error {
	x.use(model.RestJSON, restCodec{})
	r := x.Request
	err, bestScore := Unsupported("the service %.200s", signingName), -1
	if signingName == "" {
		err = refuse(unknownOperation, "The request names no AWS service that is served here")
	}
	for _, service := range m.services {
		s := service.model()
		if s.Protocol != model.RestXML && s.Protocol != model.RestJSON || signingName != "" && signingName != s.SigningName {
			continue
		}
		codec := restCodec{xml: s.Protocol == model.RestXML, isS3: s.SigningName == "s3", query: query}
		path := strings.TrimPrefix(r.URL.EscapedPath(), "/")
		if bucket := bucketInHost(r.Host); codec.isS3 && bucket != "" {
			path = bucket + "/" + path
		}
		if bestScore < 0 && (codec.isS3 || signingName != "") {
			x.use(s.Protocol, codec)
			err = refuse(unknownOperation, "%s has no operation at %s %.200s", service.name, r.Method, r.URL.Path)
		}
		routes := s.Routes()
		for i := range routes {
			labels, score := matchRoute(&routes[i], r, path, query)
			// Of two operations at one address, such as a deprecated one and its heir, the served one wins.
			if score > bestScore || score >= 0 && score == bestScore && service.handlers[routes[i].Operation] != nil {
				codec.route, codec.labels, bestScore, err = &routes[i], labels, score, nil
				x.use(s.Protocol, codec)
				x.serve(service, routes[i].Operation)
			}
		}
	}
	return err
}

// matchRoute returns a path's labels and how many of the route's demands were
// literal, or -1 if the request does not meet them.
func matchRoute(route *model.Route, r *http.Request, path string, query form) (labels map[string]string, score int) {
	if route.Method != r.Method {
		return nil, -1
	}
	for _, key := range route.Query {
		if _, found := query.lookup(key); !found {
			return nil, -1
		}
	}
	for _, name := range route.Headers {
		if r.Header.Get(name) == "" {
			return nil, -1
		}
	}
	score, labels = len(route.Query)+len(route.Headers), map[string]string{}
	for _, pattern := range route.Path {
		segment, rest, _ := strings.Cut(path, "/")
		if strings.HasSuffix(pattern, "+}") {
			segment, rest = path, ""
		}
		text, err := url.PathUnescape(segment)
		switch path = rest; {
		case text == pattern:
			score++
		case pattern[0] == '{' && text != "" && err == nil:
			labels[strings.Trim(pattern, "{+}")] = text
		default:
			return nil, -1
		}
	}
	if path != "" {
		return nil, -1
	}
	return labels, score
}

// bucketInHost returns the bucket of a virtual-hosted S3 address, or "".
func bucketInHost(host string) string {
	name, _, _ := strings.Cut(strings.ToLower(host), ":")
	if i := strings.LastIndex(name, ".s3."); i >= 0 {
		return name[:i]
	}
	if bucket, found := strings.CutSuffix(name, ".localhost"); found && bucket != "s3" && !strings.HasPrefix(bucket, "s3.") {
		return bucket
	}
	return ""
}
