package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"formwork/internal/aws"
	"formwork/internal/value"
)

// Slot is a place in a type's properties that takes a text, a number or a list of them.
type Slot struct {
	t     *Type
	path  value.Path
	shape *shape // nil where the schema says nothing
}

// Slot returns the place at a path.
func (t *Type) Slot(path value.Path) Slot {
	s := t.root
	for _, step := range path {
		if s != nil && s.items != nil {
			s = s.items
		} else {
			s = s.child(step)
		}
	}
	if s != nil && s.items != nil {
		s = s.items
	}
	return Slot{t, path, s}
}

// Constrained returns a place outside any type, whose pattern must match whole.
func Constrained(pattern string, shortest, longest int) Slot {
	s := anyShape(text)
	if pattern != "" {
		s = compiler{}.compile(value.Map(value.Pair("pattern", value.String("^(?:"+pattern+")$"))))
	}
	s.length = bounds{float64(shortest), float64(longest)}
	return Slot{shape: s}
}

// Name returns the last key of the slot's path.
func (s Slot) Name() string {
	for _, step := range slices.Backward(s.path) {
		if strings.Trim(step, digits) != "" {
			return step
		}
	}
	return ""
}

// Accepts reports whether the schema has nothing to say against a value, or against a list's items.
func (s Slot) Accepts(v value.Value) bool {
	if s.shape == nil || !v.IsScalar() {
		return !slices.ContainsFunc(v.Items(), func(item value.Value) bool { return !s.Accepts(item) })
	}
	if s.t == nil {
		return s.shape.accepts(v.Text())
	}
	if v = s.shape.coerce(v); v.IsString() && !s.shape.allows(text) {
		return false
	}
	check := &validator{t: s.t, path: s.path}
	check.checkScalar(s.shape, v)
	return check.problems == nil && !slices.ContainsFunc(s.shape.references(nil, nil, s.Name(), v), func(r Reference) bool { return r.IsWrong })
}

// Examples returns texts that follow from the schema alone.
func (s Slot) Examples(seed string) []string {
	switch shape := s.shape; {
	case shape == nil:
	case len(shape.enum) > 0:
		const most = 4
		return shape.enum[:min(len(shape.enum), most)]
	case shape.kinds == boolean:
		return []string{"false", "true"}
	case !shape.allows(text):
		least := min(max(shape.size.min, 1), shape.size.max)
		return []string{decimal(least), decimal(min(max(least, 128), shape.size.max))}
	case shape.pattern != "" || shape.length.min > 1:
		if made, found := newRNG(seed).matching(shape); found {
			return []string{made}
		}
	}
	return nil
}

// ExampleID returns an id of a type such as AWS::EC2::Subnet, or "" if its ids have no known form.
func ExampleID(typeName, seed string) string {
	for _, referent := range referents() {
		if referent.Type == typeName {
			return Random(referent.Prefix+"${hex:17}", seed)
		}
	}
	return ""
}

// ExampleARN returns the ARN that a resource of a type might have, if it were called by a word.
func (t *Type) ExampleARN(scope aws.Scope, word string) string {
	model := value.Map()
	for _, key := range append(slices.Clip(t.root.required), t.NameProperty) {
		if s := t.root.properties[key]; s != nil && s.allows(text) && s.kinds&(list|object) == 0 {
			model = model.With(key, value.String(append(slices.Clip(s.enum), word)[0]))
		}
	}
	birth := Birth{Scope: scope, Token: word, Name: word}
	return t.ARN(t.Realize(model, birth), birth)
}

// byShortName holds the names of the types by their last part, in lower case.
var byShortName = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for _, name := range New().Names() {
		short := strings.ToLower(name[strings.LastIndex(name, ":")+1:])
		all[short] = append(all[short], name)
	}
	return all
})

// usualTypes are those that people mean by a word which many services share, or which is not the type's own.
var usualTypes = map[string]string{
	"role": "IAM::Role", "policy": "IAM::ManagedPolicy", "boundary": "IAM::ManagedPolicy", "user": "IAM::User", "principal": "IAM::Role",
	"key": "KMS::Key", "kms": "KMS::Key", "cert": "CertificateManager::Certificate", "certificate": "CertificateManager::Certificate",
	"function": "Lambda::Function", "lambda": "Lambda::Function", "token": "Lambda::Function", "layer": "Lambda::LayerVersion",
	"queue": "SQS::Queue", "sqs": "SQS::Queue", "dlq": "SQS::Queue", "deadletter": "SQS::Queue", "topic": "SNS::Topic", "sns": "SNS::Topic", "bucket": "S3::Bucket",
	"secret": "SecretsManager::Secret", "stream": "Kinesis::Stream", "table": "DynamoDB::Table", "cluster": "ECS::Cluster",
	"bus": "Events::EventBus", "loggroup": "Logs::LogGroup", "identity": "SES::EmailIdentity", "webacl": "WAFv2::WebACL",
	"loadbalancer": "ElasticLoadBalancingV2::LoadBalancer", "alb": "ElasticLoadBalancingV2::LoadBalancer", "nlb": "ElasticLoadBalancingV2::LoadBalancer",
	"listener": "ElasticLoadBalancingV2::Listener", "targetgroup": "ElasticLoadBalancingV2::TargetGroup", "eventsource": "SQS::Queue",
}

// TypesCalled returns the types that a name such as SourceKinesisStream may speak of, likeliest first. The
// name's last words count most; then a service that the name mentions, the usual meaning, and a given service.
func TypesCalled(name, service string) (types []*Type) {
	words, lowered := strings.Split(kebab(name), "-"), strings.ToLower(name)
	for end := len(words); end > 0 && types == nil; end-- {
		for start := range end {
			short := strings.Join(words[start:end], "")
			usual := "AWS::" + usualTypes[short]
			rank := func(typeName string) int {
				own := strings.Split(typeName, "::")[1]
				return slices.Index([]bool{strings.Contains(lowered, strings.ToLower(own)), typeName == usual, own == service, end-start > 1, true}, true)
			}
			names := slices.Clone(byShortName()[short])
			if usualTypes[short] != "" && !slices.Contains(names, usual) {
				names = append(names, usual)
			}
			slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
			for _, typeName := range names {
				const unrelated = 4
				if rank(typeName) == unrelated {
					break
				}
				if t, known := New().Type(typeName); known {
					types = append(types, t)
				}
			}
		}
	}
	return types
}
