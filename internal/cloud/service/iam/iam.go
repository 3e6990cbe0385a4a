// Package iam is the local cloud's IAM: roles, users, groups, their policies, and
// instance profiles. The rules judge their form, and hold a role to its policies.
//
// What a principal's own properties give it is in its model, and goes with it. What
// another resource or a call attaches is in its notes, and blocks its deletion.
package iam

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"formwork/internal/aws"
	iampolicy "formwork/internal/aws/policy"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/sts"
	"formwork/internal/provider"
	"formwork/internal/rule"
	rules "formwork/internal/rules/iam"
	"formwork/internal/value"
)

const (
	roleType    = "AWS::IAM::Role"
	policyType  = "AWS::IAM::ManagedPolicy"
	profileType = "AWS::IAM::InstanceProfile"
)

// kind is a kind of principal, by the word that IAM's names have for it.
type kind string

const (
	role  kind = "Role"
	user  kind = "User"
	group kind = "Group"
)

var kinds = [...]kind{role, user, group}

func (k kind) typeName() string { return "AWS::IAM::" + string(k) }
func (k kind) nameKey() string  { return string(k) + "Name" }
func (k kind) lower() string    { return strings.ToLower(string(k)) }

// Service is IAM.
type Service struct{ cloud *cloud.Cloud }

// New gives a cloud IAM's hooks.
func New(c *cloud.Cloud) *Service {
	c.DefineIndex(byPolicy, allAttached)
	s := &Service{c}
	for _, k := range kinds {
		c.Register(k.typeName(), cloud.Hooks{
			Create: assumePolicies, Update: assumePolicies, View: withHandMade, Locate: locate,
			Facts: map[rule.Fact]func(*cloud.Tx, cloud.Row) value.Value{
				rules.ForeignAttachments: foreignAttachments, rules.ForeignPolicies: foreignPolicies,
				rules.InlinePolicies: func(_ *cloud.Tx, principal cloud.Row) value.Value { return allInline(principal) },
			},
			Assume: func(tx *cloud.Tx, row *cloud.Row) {
				row.Set("Path", "/")
				row.Set("Arn", globalARN(tx, k.lower()+"/"+row.ID))
			},
			Missing: func(name string) error { return noSuchEntity("The %s with name %s cannot be found.", k.lower(), name) },
			Taken:   func(other cloud.Row) error { return exists(other, "%s with name %s already exists.", k, other.ID) },
		})
		c.Register(k.typeName()+"Policy", inlineHooks())
	}
	c.Register("AWS::IAM::Policy", inlineHooks())
	c.Register(policyType, managedHooks())
	c.Register(profileType, cloud.Hooks{
		Locate: locate, Refers: holderReferrals(),
		Missing: func(name string) error { return noSuchEntity("Instance Profile %s cannot be found.", name) },
		Taken:   func(other cloud.Row) error { return exists(other, "Instance Profile %s already exists.", other.ID) },
	})
	c.Register("AWS::IAM::AccessKey", cloud.Hooks{
		Prepare: func(tx *cloud.Tx, c *cloud.Change) error {
			if c.Action == provider.Create {
				c.Set("Id", sts.Key(sts.Permanent, tx.Scope.Account, c.Seed))
			}
			return nil
		},
		Refers: holderReferrals(),
	})
	return s
}

func globalARN(tx *cloud.Tx, resource string) string {
	return "arn:" + tx.Scope.Partition() + ":iam::" + tx.Scope.Account + ":" + resource
}

func noSuchEntity(format string, args ...any) *cloud.Refusal {
	return cloud.Refuse("NoSuchEntity", format, args...).WithStatus(http.StatusNotFound)
}

func exists(other cloud.Row, format string, args ...any) error {
	return cloud.Refuse("EntityAlreadyExists", format, args...).WithStatus(http.StatusConflict).Because(other.Ref)
}

// locate is a [cloud.Locator] for the name or the ARN of a principal or an instance profile.
func locate(tx *cloud.Tx, name string) (*cloud.Tx, string) {
	if arn, ok := aws.ParseARN(name); ok {
		return tx.In(aws.Scope{Account: arn.Scope.Account, Region: tx.Scope.Region}), path.Base(arn.Resource)
	}
	return tx, name
}

// assumePolicies takes on trust the managed policies that a principal is newly given.
func assumePolicies(tx *cloud.Tx, c *cloud.Change) error {
	for _, arn := range c.Model.Get("ManagedPolicyArns").Texts() {
		if !slices.Contains(c.Old.Model.Get("ManagedPolicyArns").Texts(), arn) {
			assumePolicy(tx, arn)
		}
	}
	return nil
}

func assumePolicy(tx *cloud.Tx, arn string) {
	if asked, isAWS := iampolicy.AWSPath(arn); !isAWS {
		tx.Assume(policyType, arn)
	} else if iampolicy.ManagedPath(tx.Scope.Partition(), path.Base(asked)) == "" {
		tx.Assuming("The managed policy %s is assumed to exist.", arn)
	}
}
