package cognito

import (
	"strings"

	"formwork/internal/rule"
)

func domainRules() []rule.Rule {
	isPrefix := rule.Not(rule.Has("CustomDomainConfig.CertificateArn"))
	return rule.For(domainType, invalidParameter, []rule.Rule{{
		ID:       "cognito/domain-prefix",
		Summary:  "a Domain without a certificate is a prefix of at most 63 small letters, digits and inner hyphens",
		Fix:      "change it; a whole host name needs a CustomDomainConfig",
		Evidence: rule.Model("cognito-idp", "CreateUserPoolDomain.Domain"),
		Check:    rule.When(isPrefix, rule.Matches("Domain", `[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?`)),
	}, {
		ID:       "cognito/domain-reserved-word",
		Summary:  "a domain prefix cannot have aws, amazon or cognito in it",
		Fix:      "choose another",
		Evidence: rule.Quoted("https://github.com/aws-solutions/content-analysis-on-aws/issues/8"),
		Message:  "Domain cannot contain reserved word: %s",
		Check: rule.When(isPrefix, func(c *rule.Context) {
			for _, word := range []string{"aws", "amazon", "cognito"} {
				if strings.Contains(c.Get("Domain").Text(), word) {
					c.Fail(c.Get("Domain"), word)
					return
				}
			}
		}),
	}, {
		ID:       "cognito/domain-certificate-region",
		Summary:  "a custom domain's certificate is in us-east-1, wherever the pool is",
		Fix:      "make the certificate in a stack in us-east-1, and pass its ARN",
		Evidence: rule.Model("cognito-idp", "CreateUserPoolDomain"),
		Check: rule.When(func(c *rule.Context) bool { return c.Scope().Partition() == "aws" },
			rule.Every("CustomDomainConfig.CertificateArn", func(at rule.Cursor) bool { return at.ARNRegion() == "us-east-1" })),
	}, {
		ID: "cognito/second-domain", On: rule.Create,
		Summary:  "a user pool has at most one prefix and one custom domain, and a new Domain is made before the old one is deleted",
		Fix:      "remove the old domain in one update, and add the new one in the next",
		Evidence: rule.Quoted("https://github.com/aws/aws-cdk/issues/10062"),
		Message:  "User pool already has a domain configured.",
		Check: func(c *rule.Context) {
			for other := range userPool.Children(userPool.Of(c), domainType) {
				if other.Get("CustomDomainConfig", "CertificateArn").IsSet() != isPrefix(c) {
					c.Fail(c.Get("Domain"))
				}
			}
		},
	}, {
		ID: "cognito/domain-taken", On: rule.Create,
		Summary:  "a domain belongs to one user pool",
		Fix:      "choose another Domain; a new pool gets its domain while the old one still has it",
		Evidence: rule.Quoted("https://github.com/aws-samples/aws-cdk-examples/issues/402"),
		Message:  "Domain already associated with another user pool.",
		Check: func(c *rule.Context) {
			for other := range c.OthersLike(c.Get("Domain").Text(), domainType, "Domain") {
				if other.Get("Domain").Is(c.Get("Domain").Text()) && !other.Get("UserPoolId").Is(c.Get("UserPoolId").Text()) {
					c.Fail(c.Get("Domain"))
				}
			}
		},
	}, {
		ID: "cognito/customization-without-domain", Types: []string{"AWS::Cognito::UserPoolUICustomizationAttachment"},
		Summary:  "the hosted pages can be customized only once the pool has a domain",
		Fix:      "declare an AWS::Cognito::UserPoolDomain, and add a DependsOn on it",
		Evidence: rule.Model("cognito-idp", "SetUICustomization"),
		Check: func(c *rule.Context) {
			if userPool.Lacks(userPool.Of(c), domainType) {
				c.Fail(c.Get("UserPoolId"))
			}
		},
	}, {
		ID: "cognito/branding-of-two-kinds", Types: []string{"AWS::Cognito::ManagedLoginBranding"},
		Summary:  "a branding with UseCognitoProvidedValues takes no Settings or Assets",
		Fix:      "remove them, or set UseCognitoProvidedValues to false",
		Evidence: rule.Reference("Cognito::ManagedLoginBranding", "UseCognitoProvidedValues"),
		Check:    rule.When(rule.IsTrue("UseCognitoProvidedValues"), rule.Forbids("Settings", "Assets")),
	}})
}
