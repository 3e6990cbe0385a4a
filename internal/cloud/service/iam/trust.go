package iam

import (
	"path"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/policy"
	"formwork/internal/cloud"
)

// Trusts reports whether a service may assume one of the account's roles. A role that
// was never made here is taken to trust it.
func Trusts(tx *cloud.Tx, roleARN, service string) bool {
	arn, ok := aws.ParseARN(roleARN)
	if !ok || arn.Service != "iam" || !strings.HasPrefix(arn.Resource, "role/") || arn.Scope.Account != tx.Scope.Account {
		return false
	}
	role := tx.Get(roleType, path.Base(arn.Resource))
	if !role.Exists() || role.Assumed {
		return !tx.Gone(roleType, path.Base(arn.Resource))
	}
	request := policy.Request{Principal: service, Action: "sts:AssumeRole", Resource: roleARN}
	return policy.Evaluate(request, policy.Policies{Resource: policy.Parse("", role.Model.Get("AssumeRolePolicyDocument"))}).Decision != policy.Deny
}

// Role returns the role with an ARN, and whether it was made here.
func Role(tx *cloud.Tx, arn string) (_ cloud.Row, isKnown bool) {
	there, name := locate(tx, arn)
	role := there.Get(roleType, name)
	return role, role.Exists() && !role.Assumed
}

// IsGone reports whether the role with an ARN has been deleted.
func IsGone(tx *cloud.Tx, arn string) bool {
	there, name := locate(tx, arn)
	return there.Gone(roleType, name)
}

// PoliciesOf returns the policies of a role, and its boundary.
func PoliciesOf(tx *cloud.Tx, role cloud.Row) (policies policy.Policies) {
	tx, _ = locate(tx, role.Text("Arn"))
	managed := func(arn string) policy.Policy {
		if _, isAWS := policy.AWSPath(arn); isAWS {
			return policy.Managed(arn)
		}
		if own := tx.Get(policyType, arn); own.Exists() && !own.Assumed {
			return policy.Parse(arn, own.Model.Get("PolicyDocument"))
		}
		return policy.Policy{IsUnknown: true}
	}
	for _, inline := range allInline(role).Entries() {
		policies.Identity = append(policies.Identity, policy.Parse(inline.Key, inline.Value))
	}
	for _, arn := range allAttached(role) {
		policies.Identity = append(policies.Identity, managed(arn))
	}
	if boundary := role.Text("PermissionsBoundary"); boundary != "" {
		policies.Boundary = new(managed(boundary))
	}
	return policies
}
