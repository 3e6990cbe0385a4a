package sam

import "formwork/internal/value"

// sharedPlanPrefix starts the ids of the plan and key that all APIs with a SHARED plan have in common.
const sharedPlanPrefix = "Serverless"

var usagePlanParts = []string{"UsagePlan", "ApiKey", "UsagePlanKey"}

// addUsagePlan puts the stage in a usage plan with one API key.
func (a *api) addUsagePlan(stage *resource) {
	settings := withoutNulls(a.get("Auth", "UsagePlan"))
	mode := settings.Get("CreateUsagePlan")
	if !a.oneOf(mode, "CreateUsagePlan", "SHARED", "PER_API", "NONE") || mode.Text() == "NONE" {
		return
	}
	prefix, add := a.id, a.add
	if mode.Text() == "SHARED" {
		prefix, add = sharedPlanPrefix, a.share
	}
	plan := add(prefix+"UsagePlan", "AWS::ApiGateway::UsagePlan", nil)
	// A shared plan and its key have the settings and tags of their last API.
	tags := tagList(a.propagatedTags())
	plan.set(pick(plan.get("Properties"), "ApiStages").Merge(settings.Without("CreateUsagePlan")), "Properties")
	plan.include(single("Tags", tags))
	plan.extend([]value.Value{object(fields{"ApiId": ref(a.id), "Stage": stage.ref()})}, "Properties", "ApiStages")
	plan.dependOn(a.id)

	key := add(prefix+"ApiKey", "AWS::ApiGateway::ApiKey", fields{"Enabled": value.Bool(true)})
	key.extend([]value.Value{object(fields{"RestApiId": ref(a.id), "StageName": stage.ref()})}, "Properties", "StageKeys")
	key.set(tags, "Properties", "Tags")
	key.dependOn(plan.id)

	add(prefix+"UsagePlanKey", "AWS::ApiGateway::UsagePlanKey", fields{
		"KeyId": key.ref(), "KeyType": str("API_KEY"), "UsagePlanId": plan.ref(),
	}).dependOn(key.id)
	for _, part := range usagePlanParts {
		a.expose(part, a.resources[prefix+part])
	}
}

// settleSharedUsagePlan makes the shared plan last as long as any of its APIs.
func (t *transformer) settleSharedUsagePlan() {
	for _, part := range usagePlanParts {
		if users := t.sharers[sharedPlanPrefix+part]; len(users) > 0 {
			r := t.resources[sharedPlanPrefix+part]
			r.body = r.body.Merge(users[0].sharedAttributes("SharedUsagePlanCondition", users))
		}
	}
}
