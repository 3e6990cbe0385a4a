// Package access holds the denials: what fails because a role, or a service that acts for a resource, lacks a
// permission. They are the cases of one rule. Only a role or a policy that was made here can deny anything.
package access

import (
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/policy"
	"formwork/internal/rule"
	"formwork/internal/rules/iam"
)

// Denied is the id of the rule.
const Denied = "iam/denied"

const (
	roleType     = "AWS::IAM::Role"
	managedType  = "AWS::IAM::ManagedPolicy"
	functionType = "AWS::Lambda::Function"
	logGroupType = "AWS::Logs::LogGroup"
	bucketType   = "AWS::S3::Bucket"
	topicType    = "AWS::SNS::Topic"
	queueType    = "AWS::SQS::Queue"
	keyType      = "AWS::KMS::Key"
)

// Rules returns the denials.
func Rules() []rule.Rule {
	cases := slices.Concat(trustRules(), lambdaRules(), roleRules(), deliveryRules(), dataRules())
	for i := range cases {
		cases[i].ID, cases[i].Waits = Denied, true
	}
	return append(stackRules(), cases...)
}

// actor is a role or a service, with the policies of its own.
type actor struct {
	c *rule.Context
	// principal is as in [policy.Request], and shown is for people.
	principal, shown string
	policies         policy.Policies
	context          map[string][]string
}

// roleAt returns the role that a value names, if it was made here.
func roleAt(c *rule.Context, name rule.Cursor) (actor, bool) { return asRole(c, name.Follow(roleType)) }

func asRole(c *rule.Context, role rule.Resource) (actor, bool) {
	if !role.IsKnown() {
		return actor{}, false
	}
	c.Watch("AWS::IAM::Policy", "AWS::IAM::RolePolicy", managedType)
	a := actor{c: c, principal: role.Get("Arn").String(), shown: "the role " + role.String()}
	for _, inline := range role.Fact(iam.InlinePolicies).Value().Entries() {
		a.policies.Identity = append(a.policies.Identity, policy.Parse(inline.Key, inline.Value))
	}
	for _, arn := range slices.Concat(role.Get("ManagedPolicyArns").Value().Texts(), role.Fact(iam.ForeignAttachments).Value().Texts()) {
		a.policies.Identity = append(a.policies.Identity, managed(c, arn))
	}
	if boundary := role.Get("PermissionsBoundary"); boundary.IsSet() {
		a.policies.Boundary = new(managed(c, boundary.Value().Text()))
	}
	return a, true
}

func managed(c *rule.Context, arn string) policy.Policy {
	if _, isAWS := policy.AWSPath(arn); isAWS {
		return policy.Managed(arn)
	}
	if own := c.Find(managedType, arn); own.IsKnown() {
		return policy.Parse(arn, own.Get("PolicyDocument").Value())
	}
	return policy.Policy{IsUnknown: true}
}

// service returns one of AWS's services, acting for the resource with an ARN if that is not "".
func service(c *rule.Context, name, sourceARN string) actor {
	a := actor{c: c, principal: name + ".amazonaws.com", shown: name + ".amazonaws.com"}
	if sourceARN != "" {
		a.context = map[string][]string{"aws:SourceArn": {sourceARN}}
	}
	return a
}

// policyTypes are those that make up the policies of a service's resources.
var policyTypes = map[string][]string{
	"kinesis": {"AWS::Kinesis::ResourcePolicy"}, "kms": {keyType}, "lambda": {"AWS::Lambda::Permission"}, "s3": {"AWS::S3::BucketPolicy"},
	"sns": {"AWS::SNS::TopicPolicy", "AWS::SNS::TopicInlinePolicy"}, "sqs": {"AWS::SQS::QueuePolicy", "AWS::SQS::QueueInlinePolicy"},
}

// try asks whether the actor may do something to a resource, by that resource's policy too.
func (a actor) try(action, resource string) policy.Verdict {
	if fields, isARN := aws.SplitARN(resource); isARN && fields.Service != "iam" { // a role's is its trust policy, which the caller has set
		a.c.Watch(policyTypes[fields.Service]...)
		a.policies.Resource = policy.Parse("its policy", a.c.Policy(resource))
	}
	return a.decide(action, resource)
}

func (a actor) decide(action, resource string) policy.Verdict {
	request := policy.Request{Principal: a.principal, Action: action, Resource: resource, Context: a.context}
	return policy.EvaluateIn(a.c.Scope().Account, request, a.policies)
}

// must fails at a place unless the actor may do each of some actions to a resource. It gives the
// rule's Message the action's own name, the resource, the principal and the action's service in capitals.
func (a actor) must(at rule.Cursor, resource string, actions ...string) (may bool) {
	for _, action := range actions {
		if verdict := a.try(action, resource); verdict.Decision == policy.Deny {
			prefix, name, _ := strings.Cut(action, ":")
			a.explain(a.c.Fail(at, name, shown(resource), a.principal, strings.ToUpper(prefix)), action, resource, verdict)
			return false
		}
	}
	return true
}

// mustEither is must for actions of which any will do.
func (a actor) mustEither(at rule.Cursor, resource string, actions ...string) {
	if !slices.ContainsFunc(actions, func(action string) bool { return a.may(action, resource) }) {
		a.must(at, resource, actions[0])
	}
}

func (a actor) may(action, resource string) bool {
	return a.try(action, resource).Decision != policy.Deny
}

// mustOnEach returns a check that the role which a property names may do some actions to each ARN at a path.
func mustOnEach(role, path string, actions byService) rule.Check {
	return onEach(func(c *rule.Context) rule.Resource { return c.Property(role).Follow(roleType) }, path, actions)
}

func onEach(role func(c *rule.Context) rule.Resource, path string, actions byService) rule.Check {
	return func(c *rule.Context) {
		for target := range c.Given(path) {
			if wanted := actions[target.ARNService()]; wanted != nil {
				if a, isKnown := asRole(c, role(c)); isKnown {
					a.must(target, target.Text(), wanted...)
				}
			}
		}
	}
}

// byService has the actions that an ARN of each service calls for.
type byService map[string][]string

var sending = byService{"sqs": {"sqs:SendMessage"}, "sns": {"sns:Publish"}}

func (a actor) explain(v *rule.Violation, action, resource string, verdict policy.Verdict) {
	on := " on " + shown(resource)
	if resource == policy.Hole {
		on = ""
	}
	if verdict.DeniedBy != "" {
		v.Explain("%s is denied %s%s by a Deny in %s", a.shown, action, on, verdict.DeniedBy)
	} else {
		v.Explain("%s is denied %s%s, %s", a.shown, action, on, strings.Replace(verdict.Reason, "the "+action+" action", "it", 1))
	}
}

func shown(resource string) string {
	return strings.NewReplacer(policy.Hole, "*", policy.AnyAccount, "*").Replace(resource)
}

// ownARN returns an ARN in the region of the resource being changed. Its account is left open, as in [actor.decide].
func ownARN(c *rule.Context, service, resource string) string {
	return aws.Scope{Account: policy.AnyAccount, Region: c.Scope().Region}.ARN(service, resource)
}

// nameAt returns a name, or a hole if it is to be generated.
func nameAt(name rule.Cursor) string {
	if name.IsSet() {
		return name.Text()
	}
	return policy.Hole
}

func bucketARN(c *rule.Context, name string) string {
	return "arn:" + c.Scope().Partition() + ":s3:::" + name
}
