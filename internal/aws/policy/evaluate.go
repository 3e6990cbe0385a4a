package policy

import (
	"strings"

	"formwork/internal/aws"
)

// AnyIdentity is a principal for asking whether a resource's policy admits some account, role or user.
const AnyIdentity = "arn:" + Hole

// Request asks whether someone may do something.
type Request struct {
	// Principal is the ARN of a role or a user, or the name of a service: lambda.amazonaws.com.
	Principal string
	Action    string
	// Resource is an ARN or "*". It may have a [Hole].
	Resource string
	// Context holds the values of condition keys. A key without values is known to be absent, and one that is left out is unknown.
	Context map[string][]string
}

// Policies are all that bear on a request. Those of an organization are never known, and are taken to allow it.
type Policies struct {
	Identity []Policy
	// Boundary is nil if the principal has none.
	Boundary *Policy
	Resource Policy
}

// Decision is the answer to a request.
type Decision uint8

// The decisions.
const (
	Deny Decision = iota
	// Unknown is for a request that turns on a policy, a condition key or a name that is not at hand.
	Unknown
	Allow
)

// Verdict is a decision, and for a denial the reason.
type Verdict struct {
	Decision Decision
	// Reason ends a sentence such as "… is not authorized to perform … ": "because no identity-based policy allows the s3:GetObject action".
	Reason string
	// DeniedBy is the name of the policy with an explicit Deny, if that is the reason.
	DeniedBy   string
	IsExplicit bool
}

// Evaluate follows "Policy evaluation logic" in IAM's user guide: an explicit Deny wins; within an account
// the identity's or the resource's policy may allow; across accounts, and for keys and roles, both must.
func Evaluate(r Request, p Policies) Verdict {
	var identity, boundary says
	for _, each := range p.Identity {
		one := each.about(&r)
		if one.denies == yes {
			return explicitly("an identity-based policy", each)
		}
		identity = says{allows: max(identity.allows, one.allows), denies: max(identity.denies, one.denies)}
	}
	if boundary.allows = yes; p.Boundary != nil {
		if boundary = p.Boundary.about(&r); boundary.denies == yes {
			return explicitly("a permissions boundary", *p.Boundary)
		}
	}
	resource := p.Resource.about(&r)
	if resource.denies == yes {
		return explicitly("a resource-based policy", p.Resource)
	}
	allowed, lacking := max(identity.allows, resource.allows), "identity-based policy"
	switch {
	case r.isByService():
		allowed, lacking = resource.allows, "resource-based policy"
	case r.crossesAccounts():
		allowed = min(identity.allows, max(resource.allows, resource.delegates))
	case r.needsResourcePolicy():
		allowed = max(resource.allows, min(identity.allows, resource.delegates))
	}
	switch {
	case allowed == no && identity.allows != no:
		lacking = "resource-based policy"
	case allowed != no:
		allowed, lacking = min(allowed, boundary.allows), "permissions boundary"
	}
	if allowed == no {
		return Verdict{Reason: "because no " + lacking + " allows the " + r.Action + " action"}
	}
	if min(allowed, max(identity.denies, boundary.denies, resource.denies).not()) == maybe {
		return Verdict{Decision: Unknown}
	}
	return Verdict{Decision: Allow}
}

// EvaluateIn is Evaluate in an account. The default one only stands in for the account that a template is meant for,
// so it answers to any id that a policy spells out.
func EvaluateIn(account string, r Request, p Policies) Verdict {
	verdict := Evaluate(r, p)
	fields, _ := aws.SplitARN(r.Resource)
	if verdict.Decision != Deny || verdict.IsExplicit || account != aws.DefaultAccount || !aws.IsAccount(fields.Account) {
		return verdict
	}
	r.Resource = strings.Replace(r.Resource, ":"+fields.Account+":", ":"+AnyAccount+":", 1)
	if other := Evaluate(r, p); other.Decision != Deny {
		return other
	}
	return verdict
}

func explicitly(kind string, p Policy) Verdict {
	return Verdict{Reason: "with an explicit deny in " + kind, DeniedBy: p.Name, IsExplicit: true}
}

// says is what a policy makes of a request. One that names only the principal's account delegates to that account's own policies.
type says struct{ allows, delegates, denies truth }

func (p Policy) about(r *Request) (all says) {
	if p.IsUnknown {
		return says{maybe, maybe, maybe}
	}
	for _, s := range p.statements {
		applies := s.actions.match(func(pattern string) truth { return truthOf(Covers(pattern, r.Action)) })
		if applies == no {
			continue
		}
		applies = s.resources.match(func(pattern string) truth { return r.isAbout(pattern, p.hasVariables) })
		for _, c := range s.conditions {
			applies = min(applies, c.holds(r, p.hasVariables))
		}
		if named, byAccount := s.names(r); s.denies {
			all.denies = max(all.denies, min(applies, max(named, byAccount)))
		} else {
			all.allows, all.delegates = max(all.allows, min(applies, named)), max(all.delegates, min(applies, byAccount))
		}
	}
	return all
}

func (e element) match(test func(pattern string) truth) (matches truth) {
	for _, pattern := range e.patterns {
		if matches = max(matches, test(pattern)); matches == yes {
			break
		}
	}
	if e.isNegated {
		return matches.not()
	}
	return matches
}

func (r *Request) isAbout(pattern string, hasVariables bool) truth {
	isUsable := true
	if hasVariables {
		pattern, isUsable = r.expand(pattern)
	}
	return min(truthOf(isUsable), like(pattern, r.Resource))
}

// names reports whether a statement is for the principal itself, and whether for its account.
func (s statement) names(r *Request) (named, byAccount truth) {
	if s.principals.IsAbsent() || s.principals.Text() == "*" {
		return truthOf(!s.isForAllButNamed), no
	}
	own, _ := aws.SplitARN(r.Principal)
	for _, name := range texts(s.principals.Get("AWS")) {
		fields, _ := aws.SplitARN(name)
		switch {
		case name == "*" || name == r.Principal:
			named = yes
		case r.Principal == AnyIdentity:
			named = max(named, maybe)
		case own.Account != "" && (name == own.Account || fields.Account == own.Account && fields.Resource == "root"):
			byAccount = yes
		case fields.Account == own.Account && strings.HasPrefix(fields.Resource, "assumed-role/"):
			named = max(named, maybe) // a session's name is not known
		}
	}
	for _, name := range texts(s.principals.Get("Service")) {
		if r.isByService() && serviceOf(name) == serviceOf(r.Principal) {
			named = yes
		}
	}
	if s.isForAllButNamed {
		return named.not(), no
	}
	return named, byAccount
}

// serviceOf leaves out a service principal's domain, and the region that some may have before it.
func serviceOf(principal string) string {
	name, _, _ := strings.Cut(strings.ToLower(principal), ".amazonaws.")
	if i := strings.LastIndexByte(name, '.'); i >= 0 && strings.Count(name[i:], "-") > 1 && strings.ContainsAny(name[len(name)-1:], "0123456789") {
		return name[:i]
	}
	return name
}

func (r *Request) isByService() bool { return !strings.HasPrefix(r.Principal, "arn:") }

func (r *Request) crossesAccounts() bool {
	principal, _ := aws.SplitARN(r.Principal)
	resource, _ := aws.SplitARN(r.Resource)
	return aws.IsAccount(resource.Account) && resource.Account != principal.Account
}

func (r *Request) needsResourcePolicy() bool {
	resource, _ := aws.SplitARN(r.Resource)
	return resource.Service == "kms" && strings.HasPrefix(resource.Resource, "key/") || strings.HasPrefix(r.Action, "sts:AssumeRole")
}

// principalKeys returns the condition keys that follow from who asks.
func (r *Request) principalKeys() map[string][]string {
	if r.isByService() {
		return map[string][]string{"aws:PrincipalIsAWSService": {"true"}, "aws:SecureTransport": {"true"}}
	}
	own, isKnown := aws.SplitARN(r.Principal)
	if !isKnown {
		return nil
	}
	return map[string][]string{
		"aws:PrincipalIsAWSService": {"false"}, "aws:SecureTransport": {"true"}, "aws:PrincipalArn": {r.Principal}, "aws:PrincipalAccount": {own.Account},
	}
}
