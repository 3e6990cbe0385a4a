package iam

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"formwork/internal/aws"
	"formwork/internal/aws/policy"
	"formwork/internal/diag"
	"formwork/internal/rule"
)

// withdrawn are managed policies that can no longer be attached.
var withdrawn = strings.Fields("AWSLambdaFullAccess AWSLambdaReadOnlyAccess AWSConfigRole AWSCodePipelineFullAccess " +
	"AmazonEC2ContainerServiceFullAccess AmazonConnectFullAccess")

func settingRules() []rule.Rule {
	const (
		github        = "https://github.com/"
		notAttachable = "Policy %s does not exist or is not attachable."
	)
	return rule.For(roleType, "ValidationError", []rule.Rule{{
		ID: "iam/aws-policy-withdrawn", Types: principals, Code: "NoSuchEntity", Status: 404,
		Summary:  "a managed policy that AWS has withdrawn cannot be attached any more",
		Fix:      "use its successor, which mostly has an underscore in its name: AWSLambda_FullAccess",
		Evidence: rule.Quoted(github + "davidgf/serverless-plugin-canary-deployments/issues/117"), Message: notAttachable,
		Check: eachAWSPolicy(func(c *rule.Context, arn rule.Cursor, name string) {
			if slices.Contains(withdrawn, name) {
				c.Fail(arn, arn)
			}
		}),
	}, {
		ID: "iam/aws-policy-misspelt", Types: principals, Code: "NoSuchEntity", Status: 404,
		Summary: "a managed policy must exist to be attached", Fix: "correct its name",
		Evidence: rule.Quoted(github + "aws/aws-cdk/issues/19830"), Message: notAttachable,
		Check: eachAWSPolicy(func(c *rule.Context, arn rule.Cursor, name string) {
			if meant := misspelt(c, name); meant != "" && !slices.Contains(withdrawn, name) {
				c.Fail(arn, arn).Explain("AWS has no managed policy %s", name).Suggestion = meant
			}
		}),
	}, {
		ID: "iam/aws-policy-partition", Types: principals, Code: "InvalidInput",
		Summary: "the ARN of a managed policy must be of the partition that it is attached in", Fix: "write arn:${AWS::Partition}: inside !Sub",
		Evidence: rule.Described(github + "aws/copilot-cli/issues/2563"),
		Check: eachAWSPolicy(func(c *rule.Context, arn rule.Cursor, _ string) {
			if fields, _ := aws.SplitARN(arn.Text()); fields.Partition != c.Scope().Partition() {
				c.Fail(arn)
			}
		}),
	}, {
		ID: "iam/service-linked-policy", Types: principals, Code: "PolicyNotAttachable",
		Summary: "a policy under aws-service-role/ is only for the role that its service makes", Fix: "use one under service-role/, or an AWS::IAM::ServiceLinkedRole",
		Evidence: rule.Quoted(github + "aws/aws-cdk/issues/6131"), Message: "Cannot attach a Service Role Policy to a Customer Role.",
		Check: rule.Every("ManagedPolicyArns.*", func(arn rule.Cursor) bool { return !strings.Contains(arn.Text(), ":aws:policy/aws-service-role/") }),
	}, {
		ID: "iam/too-many-policies", Types: principals, Code: "LimitExceeded", Status: 409,
		Summary:  "under the default quota, a role, a user or a group can have ten managed policies",
		Fix:      "merge some of them, or have the quota raised and turn this rule off",
		Evidence: rule.Described(github + "aws/eks-hybrid/pull/741"),
		Check:    rule.MaxItems("ManagedPolicyArns", 10),
	}, {
		ID: "iam/boundary-arn", Types: []string{roleType, "AWS::IAM::User"},
		Summary: "PermissionsBoundary takes the ARN of a managed policy", Fix: "use !Ref of an AWS::IAM::ManagedPolicy, or write out the ARN",
		Evidence: rule.Model("iam", "CreateRole.PermissionsBoundary"), Check: rule.ARNOf("PermissionsBoundary", "iam"),
	}, {
		ID: "iam/path", Types: slices.Concat(principals, []string{managedType, profileType}),
		Summary: "a Path must begin and end with a slash, and have no spaces", Fix: "write it as in /service/",
		Evidence: rule.Quoted(github + "aws-cloudformation/cfn-lint/issues/722"),
		Message:  "The specified value for path is invalid. It must begin and end with / and contain only alphanumeric characters and/or / characters.",
		Check:    rule.Matches("Path", `/|/[!-~]+/`),
	}, {
		ID: "iam/policy-name", Types: slices.Concat(principals, policies),
		Summary: "the name of a policy may have only letters, digits and +=,.@_-, 128 at most", Fix: "change the name",
		Evidence: rule.Model("iam", "PutRolePolicy.PolicyName"),
		Check:    rule.Each(isPolicyName("PolicyName"), isPolicyName("ManagedPolicyName"), isPolicyName("Policies.*.PolicyName")),
	}, {
		ID: "iam/tag-keys", Types: []string{roleType, "AWS::IAM::User"}, Code: "InvalidInput",
		Summary: "the keys of a role's or a user's tags, with those of its stack, must differ in more than their case", Fix: "keep one of the two",
		Evidence: rule.Quoted(github + "serverless/serverless/issues/7885"), Message: "Duplicate tag keys found. Please note that Tag keys are case insensitive.",
		Check: func(c *rule.Context) {
			seen := map[string]bool{}
			for key := range c.Given("Tags.*.Key") {
				if seen[strings.ToLower(key.Text())] {
					c.Fail(key)
				}
				seen[strings.ToLower(key.Text())] = true
			}
		},
	}, {
		ID: "iam/password", Types: []string{"AWS::IAM::User"}, Code: "PasswordPolicyViolation", MayPass: true,
		Summary:  "unless the account has a password policy of its own, a password needs eight characters",
		Fix:      "choose a longer one, with capitals, small letters, digits and signs",
		Evidence: rule.Model("iam", "PasswordPolicyViolationException"), Check: rule.Matches("LoginProfile.Password", `.{8,}`),
	}, {
		ID: "iam/access-keys", Types: []string{"AWS::IAM::AccessKey"}, On: rule.Create, Code: "LimitExceeded", Status: 409,
		Summary: "a user can have two access keys, and a key that is being replaced counts twice", Fix: "remove one of the user's keys first",
		Check: func(c *rule.Context) {
			if user := c.Get("UserName"); len(c.Holders(user.Follow("AWS::IAM::User").NamedBy(c.Type(), "UserName"))) >= 2 {
				c.Fail(user)
			}
		},
	}, {
		ID: "iam/provider-url", Types: []string{providerType},
		Summary: "the Url of an OpenID Connect provider must begin with https://", Fix: "put https:// before it",
		Evidence: rule.Model("iam", "CreateOpenIDConnectProvider.Url"), Check: rule.Matches("Url", `https://.*`),
	}, {
		ID: "iam/provider-exists", Types: []string{providerType}, On: rule.Create, Code: "EntityAlreadyExists", Status: 409,
		Summary: "an account can have only one OpenID Connect provider for each URL", Fix: "make it in one stack, and pass its ARN to the others",
		Evidence: rule.Model("iam", "CreateOpenIDConnectProvider.Url"), Check: onlyOne("Url"),
	}, {
		ID: "iam/service-linked-role-exists", Types: []string{"AWS::IAM::ServiceLinkedRole"}, On: rule.Create, Code: "InvalidInput",
		Summary: "an account can have only one role for a service, unless each has a CustomSuffix of its own", Fix: "make it in one stack only",
		Evidence: rule.Model("iam", "CreateServiceLinkedRole.CustomSuffix"), Check: onlyOne("AWSServiceName", "CustomSuffix"),
	}})
}

const providerType = "AWS::IAM::OIDCProvider"

func isPolicyName(path string) rule.Check {
	return rule.Every(path, func(name rule.Cursor) bool { return isName(name) && len(name.Text()) <= 128 })
}

func onlyOne(properties ...string) rule.Check {
	return func(c *rule.Context) {
		for other := range c.OthersLike(c.Get(properties[0]).Text(), c.Type(), properties[0]) {
			if !other.IsDeleting() && !slices.ContainsFunc(properties, func(key string) bool { return other.Get(key).Text() != c.Get(key).Text() }) {
				c.Fail(c.Get(properties[0]))
			}
		}
	}
}

// eachAWSPolicy runs a check for each of AWS's policies that a principal is newly given, since one that is attached stays so.
func eachAWSPolicy(check func(c *rule.Context, arn rule.Cursor, name string)) rule.Check {
	return func(c *rule.Context) {
		for arn := range c.Given("ManagedPolicyArns.*") {
			if asked, isAWS := policy.AWSPath(arn.Text()); isAWS && !slices.Contains(c.Old("ManagedPolicyArns").Pluck(), arn.Text()) {
				check(c, arn, path.Base(asked))
			}
		}
	}
}

// misspelt returns the policy of whose name an unknown one is a slip. New policies often differ from old ones
// in an abbreviation or a digit, so only small letters and punctuation count.
func misspelt(c *rule.Context, name string) string {
	if policy.ManagedPath(c.Scope().Partition(), name) != "" || !policy.Managed("arn:aws:iam::aws:policy/"+name).IsUnknown {
		return ""
	}
	capitals := func(text string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsUpper(r) || unicode.IsDigit(r) {
				return r
			}
			return -1
		}, text)
	}
	swapped := strings.NewReplacer("Amazon", "AWS", "AWS", "Amazon").Replace(name)
	for _, known := range policy.ManagedNames() {
		if known == swapped || diag.IsSlip(name, known) && capitals(name) == capitals(known) {
			return known
		}
	}
	return ""
}
