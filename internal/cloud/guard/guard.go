// Package guard holds running code, state machines and services' deliveries to IAM's policies.
//
// Only what is sure to be denied is: an access that turns on a role, a policy or a condition
// key that is not at hand goes ahead. The account's own callers, such as a test, may do anything.
package guard

import (
	"cmp"
	"maps"
	"net/http"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/policy"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/iam"
	"formwork/internal/cloud/service/sts"
)

const assumeRole = "sts:AssumeRole"

// Authorize fills [cloud.Config.Authorize].
func Authorize(tx *cloud.Tx, access cloud.Access) *cloud.Denial {
	if access.Role != "" && access.Service != "" {
		assuming := cloud.Access{Service: access.Service, Source: access.Source, Action: assumeRole, Resource: access.Role}
		if denial := Authorize(tx, assuming); denial != nil {
			return denial
		}
	}
	request := policy.Request{
		Principal: access.Service, Action: access.Action, Resource: cmp.Or(access.Resource, policy.Hole), Context: contextOf(tx, access),
	}
	if isLogGroup(access.Resource) {
		request.Resource = strings.TrimSuffix(access.Resource, ":*") + ":log-stream:" + policy.Hole
	}
	var policies policy.Policies
	verdict := policy.Verdict{Reason: "because the role has been deleted"}
	switch role, isKnown := iam.Role(tx, access.Role); {
	case access.Role == "" && isOwnEvent(tx, access):
		return nil
	case access.Role != "" && !isKnown && !iam.IsGone(tx, access.Role):
		return nil
	case isKnown:
		request.Principal, policies = role.Text("Arn"), iam.PoliciesOf(tx, role)
		fallthrough
	case access.Role == "":
		policies.Resource = policy.Parse("", policyOf(tx, access))
		if verdict = policy.EvaluateIn(tx.Scope.Account, request, policies); verdict.Decision != policy.Deny {
			return nil
		}
	}
	// An action that IAM's reference lacks may go by another name there.
	if _, _, exists := policy.ActionOf(access.Action); !exists {
		return nil
	}
	return &cloud.Denial{
		Role: access.Role, Service: access.Service, Source: access.Source, Action: access.Action,
		Resource: strings.ReplaceAll(request.Resource, policy.Hole, "*"), Reason: verdict.Reason, IsExplicit: verdict.IsExplicit,
	}
}

// isLogGroup reports whether an ARN is that of a whole log group, to which a service writes in a stream of its own choice.
func isLogGroup(arn string) bool {
	fields, _ := aws.SplitARN(arn)
	return fields.Service == "logs" && !strings.Contains(arn, ":log-stream:") && !strings.Contains(arn, policy.Hole)
}

// isOwnEvent reports whether a service tells the account's default bus of something, which takes no permission.
func isOwnEvent(tx *cloud.Tx, access cloud.Access) bool {
	return access.Resource == tx.Scope.ARN("events", "event-bus/default") && access.Service != "events.amazonaws.com"
}

func contextOf(tx *cloud.Tx, access cloud.Access) map[string][]string {
	context := map[string][]string{"aws:RequestedRegion": {tx.Scope.Region}}
	if source, isARN := aws.ParseARN(access.Source); access.Role == "" && (isARN || access.Source != "") {
		account := []string{cmp.Or(source.Scope.Account, tx.Scope.Account)} // a bucket's ARN has none
		context["aws:SourceArn"], context["aws:SourceAccount"], context["aws:SourceOwner"] = []string{access.Source}, account, account
	}
	maps.Copy(context, access.Context)
	return context
}

// Calls returns what fills [wire.Options.Authorize].
func Calls(c *cloud.Cloud, callers *sts.Service) func(*wire.Call, func() []wire.Need) error {
	return func(call *wire.Call, needs func() []wire.Need) error {
		caller, err := callers.Caller(call.Scope, call.AccessKey)
		if err != nil || caller.HeldTo == "" {
			return err
		}
		needed := needs()
		return c.Do(call.Scope, func(tx *cloud.Tx) error {
			for _, need := range needed {
				if need.Action == "" {
					continue
				}
				access := cloud.Access{Role: caller.HeldTo, Source: caller.Source, Action: need.Action, Resource: need.Resource, Context: need.Context}
				if denial := tx.Authorize(complete(tx, access)); denial != nil {
					return refusalOf(call.Service, denial)
				}
			}
			return nil
		})
	}
}

// refusalOf returns a denial in a service's own form.
func refusalOf(service string, denial *cloud.Denial) error {
	refusal := &wire.Error{Code: "AccessDeniedException", Status: http.StatusBadRequest, Message: denial.Error()}
	switch service {
	case "autoscaling", "cloudformation", "cloudfront", "cloudwatch", "elb", "elbv2", "iam", "rds", "route53", "s3", "sqs", "sts":
		refusal.Code, refusal.Status = "AccessDenied", http.StatusForbidden
	case "sns":
		refusal.Code, refusal.Status = "AuthorizationError", http.StatusForbidden
	case "ec2":
		refusal.Code, refusal.Status = "UnauthorizedOperation", http.StatusForbidden
		refusal.Message = "You are not authorized to perform this operation. " + refusal.Message
	case "apigateway", "apigatewayv2", "lambda", "scheduler":
		refusal.Status = http.StatusForbidden
	}
	return refusal
}
