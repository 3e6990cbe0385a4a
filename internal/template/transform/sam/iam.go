package sam

import (
	"slices"
	"strconv"

	iampolicy "formwork/internal/aws/policy"
	"formwork/internal/value"
)

func allow(action, resource value.Value) value.Value {
	return object(fields{"Effect": str("Allow"), "Action": action, "Resource": resource})
}

// policyDocument returns a document that names the version of the policy language.
func policyDocument(statements ...value.Value) value.Value {
	return object(fields{"Version": str("2012-10-17"), "Statement": list(statements...)})
}

func namedPolicy(name string, document value.Value) value.Value {
	return object(fields{"PolicyName": str(name), "PolicyDocument": document})
}

// inlinePolicy returns a role's policy that, like most of SAM's, names no version.
func inlinePolicy(name string, statements ...value.Value) value.Value {
	return namedPolicy(name, single("Statement", list(statements...)))
}

func trustPolicy(service string) value.Value {
	return policyDocument(object(fields{
		"Effect":    str("Allow"),
		"Action":    value.Strings("sts:AssumeRole"),
		"Principal": single("Service", value.Strings(service+".amazonaws.com")),
	}))
}

func (t *transformer) managedPolicy(path string) value.Value {
	return str("arn:" + t.Partition + ":iam::aws:policy/" + path)
}

func (t *transformer) tracingPolicy() value.Value {
	if t.Partition == "aws" {
		return t.managedPolicy("AWSXrayWriteOnlyAccess")
	}
	return t.managedPolicy("AWSXRayDaemonWriteAccess")
}

// attach and grant add managed and inline policies to a role. They do nothing
// to a nil role, which stands for one that the template supplies.
func (r *resource) attach(policyARN value.Value) {
	if r != nil {
		r.extend([]value.Value{policyARN}, "Properties", "ManagedPolicyArns")
	}
}

func (r *resource) grant(policy value.Value) {
	if r != nil {
		r.extend([]value.Value{policy}, "Properties", "Policies")
	}
}

// grantOnce is grant unless the role has the same document under any name.
func (r *resource) grantOnce(policy value.Value) {
	sameDocument := func(other value.Value) bool {
		return value.Equal(other.Get("PolicyDocument"), policy.Get("PolicyDocument"))
	}
	if r != nil && !slices.ContainsFunc(r.get("Properties", "Policies").Items(), sameDocument) {
		r.grant(policy)
	}
}

// addExecutionRole adds the role of a function or state machine, with the given
// managed policies and those in its Policies.
func (s *source) addExecutionRole(trust, tags value.Value, managed ...value.Value) *resource {
	role := s.add(s.id+"Role", "AWS::IAM::Role", fields{
		"AssumeRolePolicyDocument": trust,
		"ManagedPolicyArns":        list(managed...),
		"Path":                     s.get("RolePath"),
		"PermissionsBoundary":      s.get("PermissionsBoundary"),
		"Tags":                     tags,
	})
	for i, policy := range asList(s.get("Policies")) {
		outcomes := branches(policy)
		if !slices.ContainsFunc(outcomes, func(v value.Value) bool { return !v.IsString() && !isCall(v) }) {
			role.attach(eachBranch(policy, s.managedPolicyARN))
			continue
		}
		role.grant(eachBranch(policy, func(outcome value.Value) value.Value {
			return namedPolicy(role.id+"Policy"+strconv.Itoa(i), s.policy(outcome, i))
		}))
	}
	return role
}

// managedPolicyARN returns the ARN for the name of an AWS managed policy, and anything else as it is.
func (t *transformer) managedPolicyARN(policy value.Value) value.Value {
	if !policy.IsString() {
		return policy
	}
	if path := iampolicy.ManagedPath(t.Partition, policy.Text()); path != "" {
		return t.managedPolicy(path).At(policy.Range())
	}
	return policy
}

// policy returns the document for an item of Policies, which is one already or names a policy template.
func (s *source) policy(item value.Value, index int) value.Value {
	if item.Has("Statement") {
		return item
	}
	var use value.Entry
	if item.IsMap() && item.Len() == 1 {
		use = item.Entries()[0]
	}
	template := policyTemplates().Get(use.Key)
	if template.IsAbsent() {
		s.fail(item, "Policy at index %d in the 'Policies' property is not valid", index).atKey(use).
			explain("item %d of Policies is not a managed policy, a policy template or a document with a Statement", index).
			suggest(use.Key, policyTemplates().Keys())
	} else if !use.Value.IsMap() {
		s.fail(use.Value, "Must specify valid parameter values for policy template '%s'", use.Key)
	}
	parameters := template.Get("Parameters").Texts()
	if missing := slices.DeleteFunc(slices.Clone(parameters), use.Value.Has); len(missing) > 0 {
		s.fail(item, "Following required parameters of template '%s' don't have values: %s",
			use.Key, quoted(missing)).atKey(use)
	}
	return template.Get("Definition").Rewrite(func(part value.Value) value.Value {
		if name := part.Get("Ref").Text(); slices.Contains(parameters, name) {
			return use.Value.Get(name)
		}
		return part
	}).At(use.KeyAt)
}
