package apigateway

import (
	"strings"

	"formwork/internal/aws/openapi"
	"formwork/internal/rule"
)

// lacksMethod reports whether an API is sure to have no method that a key such as /orders/GET can mean.
func lacksMethod(c *rule.Context, api rule.Resource, key string) bool {
	if !api.IsKnown() || hasHiddenParts(api) || strings.ContainsAny(key, "*~") {
		return false
	}
	wanted := strings.Join(openapi.SplitPath(key), "/")
	for m := range allMethodsOf(c, api) {
		var path, verb string
		if m.operation != nil {
			path, verb = m.operation.Path, m.operation.Method
		} else if found, isKnown := pathOf(m.owner.Get("ResourceId"), api); isKnown {
			path, verb = found, m.owner.Get("HttpMethod").Text()
		} else {
			return false
		}
		if strings.EqualFold(strings.Join(append(openapi.SplitPath(path), verb), "/"), wanted) {
			return false
		}
	}
	return true
}

func sharesStage(plan, other rule.Resource) bool {
	for stage := range plan.Get("ApiStages").Each() {
		for otherStage := range other.Get("ApiStages").Each() {
			if stage.Get("ApiId").Is(otherStage.Get("ApiId").Text()) && stage.Get("Stage").Is(otherStage.Get("Stage").Text()) {
				return true
			}
		}
	}
	return false
}

func planRules() []rule.Rule {
	const planKeyType = "AWS::ApiGateway::UsagePlanKey"
	return rule.For(planType, badRequest, []rule.Rule{{
		ID:       "apigateway/quota-period",
		Summary:  "a quota's Period is DAY, WEEK or MONTH",
		Fix:      "use one of the three",
		Evidence: rule.Reference("ApiGateway::UsagePlan", "Quota.Period"),
		Check:    rule.AmongAnyCase("Quota.Period", "DAY", "WEEK", "MONTH"),
	}, {
		ID:      "apigateway/quota-offset",
		Summary: "a quota's Offset is 0 for a DAY, at most 6 for a WEEK and at most 27 for a MONTH",
		Fix:     "remove Offset",
		Check: rule.In("Quota", rule.When(rule.Is("Period", "DAY"), rule.Between("Offset", 0, 0)),
			rule.When(rule.Is("Period", "WEEK"), rule.Between("Offset", 0, 6)), rule.When(rule.Is("Period", "MONTH"), rule.Between("Offset", 0, 27))),
	}, {
		ID:       "apigateway/plan-stage-incomplete",
		Summary:  "each of a usage plan's ApiStages needs an ApiId and a Stage",
		Fix:      "give both",
		Evidence: rule.Described("https://github.com/aws/aws-cdk/issues/6169"),
		Check:    rule.In("ApiStages.*", rule.Needs("ApiId", "Stage")),
	}, {
		ID:       "apigateway/throttled-method-missing",
		Summary:  "a method that a usage plan throttles must be in the stage",
		Fix:      "name one of the API's methods by its path and its verb, as in /orders/GET",
		Evidence: rule.Described("https://github.com/aws/aws-cdk/issues/15426"),
		Check: rule.In("ApiStages.*", func(c *rule.Context) {
			for key, at := range c.Property("Throttle").Entries() {
				if lacksMethod(c, c.Property("ApiId").Follow(apiType), key) {
					c.Fail(at).Explain("the API has no method %s to throttle", key)
				}
			}
		}),
	}, {
		ID: "apigateway/key-value-length", Types: []string{keyType},
		Summary:  "an API key's Value has from 20 to 128 characters",
		Fix:      "give a longer one, or remove Value to have one made",
		Evidence: rule.Described("https://grepper.com/answers/657567/Learn+to+use+API+Keys+and+Usage+Plans"),
		Check:    rule.Matches("Value", `.{20,128}`),
	}, {
		ID: "apigateway/key-value-taken", Types: []string{keyType}, On: rule.Create, Code: conflict,
		Summary:  "no two API keys of a region have the same Value",
		Fix:      "give it another Value; a replacement is made while the old key is still there",
		Evidence: rule.Quoted("https://github.com/serverless/serverless/issues/6458"),
		Message:  "API Key already exists",
		Check: rule.In("Value", func(c *rule.Context) {
			for other := range c.OthersLike(c.Here().Text(), keyType, "Value") {
				if other.Get("Value").Is(c.Here().Text()) {
					c.Fail(c.Here())
				}
			}
		}),
	}, {
		ID: "apigateway/key-in-two-plans", Types: []string{planKeyType}, Code: conflict,
		Evidence: rule.Described("https://hahoangv.gitbook.io/aws-services-architectures/aws-api-gateway-usage-plans-and-api-keys"),
		Summary:  "an API key can be in only one of the usage plans of a stage",
		Fix:      "take the key out of the other plan first, or use another key",
		Check: func(c *rule.Context) {
			plan := c.Get("UsagePlanId").Follow(planType)
			for other := range c.Get("KeyId").Follow(keyType).NamedBy(planKeyType, "KeyId") {
				if otherPlan := other.Get("UsagePlanId").Follow(planType); !plan.Is(otherPlan) && sharesStage(plan, otherPlan) {
					c.Fail(c.Get("KeyId"))
				}
			}
		},
	}})
}
