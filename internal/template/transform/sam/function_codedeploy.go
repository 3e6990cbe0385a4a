package sam

import (
	"regexp"
	"slices"
	"sync"

	"formwork/internal/value"
)

// All functions of a template share these two.
const (
	codeDeployApplication = "ServerlessDeploymentApplication"
	codeDeployRole        = "CodeDeployServiceRole"
)

var predefinedDeployment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(AllAtOnce|Canary10Percent(5|10|15|30)Minutes|` +
		`Linear10PercentEvery(1Minute|(2|3|10)Minutes))$`)
})

// shiftTraffic has CodeDeploy move the alias to each new version, as DeploymentPreference says.
func (s *source) shiftTraffic(alias *resource) {
	preference := s.get("DeploymentPreference")
	if enabled := s.lookUp(preference.Get("Enabled")); !isOn(preference) || isFalse(enabled) || isOff(enabled) {
		return
	}
	if !preference.Has("Type") {
		s.fail(preference, "'DeploymentPreference' is missing required Property 'Type'")
	}
	if alias == nil {
		s.fail(preference, "'DeploymentPreference' requires AutoPublishAlias property to be specified.")
		return
	}
	application := s.share(codeDeployApplication, "AWS::CodeDeploy::Application", fields{"ComputePlatform": str("Lambda")})
	role := nonEmpty(preference.Get("Role"))
	if role.IsAbsent() {
		policy := "service-role/AWSCodeDeployRoleForLambda"
		if s.Partition == "aws-iso" || s.Partition == "aws-iso-b" {
			policy += "Limited"
		}
		role = s.share(codeDeployRole, "AWS::IAM::Role", fields{
			"AssumeRolePolicyDocument": trustPolicy("codedeploy"),
			"ManagedPolicyArns":        list(s.managedPolicy(policy)),
		}).arn()
	}
	alarms := preference.Get("Alarms")
	group := s.addBare(s.id+"DeploymentGroup", "AWS::CodeDeploy::DeploymentGroup", fields{
		"AlarmConfiguration": eachBranch(when(!isNoValue(alarms), alarms), s.alarmConfiguration),
		"ApplicationName":    application.ref(),
		"AutoRollbackConfiguration": object(fields{
			"Enabled": value.Bool(true),
			"Events":  value.Strings("DEPLOYMENT_FAILURE", "DEPLOYMENT_STOP_ON_ALARM", "DEPLOYMENT_STOP_ON_REQUEST"),
		}),
		"DeploymentConfigName": eachBranch(s.lookUp(preference.Get("Type")), deploymentConfigName),
		"DeploymentStyle": object(fields{
			"DeploymentType": str("BLUE_GREEN"), "DeploymentOption": str("WITH_TRAFFIC_CONTROL"),
		}),
		"ServiceRoleArn":        role,
		"TriggerConfigurations": nonEmpty(preference.Get("TriggerConfigurations")),
	})
	group.set(when(s.passesCondition(), s.condition()), "Condition")
	alias.set(object(fields{
		"ApplicationName":        application.ref(),
		"DeploymentGroupName":    group.ref(),
		"BeforeAllowTrafficHook": s.get("DeploymentPreference", "Hooks", "PreTraffic"),
		"AfterAllowTrafficHook":  s.get("DeploymentPreference", "Hooks", "PostTraffic"),
	}), "UpdatePolicy", "CodeDeployLambdaAliasUpdate")
}

// passesCondition reports whether CodeDeploy's resources take the function's condition.
func (s *source) passesCondition() bool {
	switch v := s.lookUp(s.get("DeploymentPreference", "PassthroughCondition")); {
	case isCall(v):
		s.fail(v, "Unsupported intrinsic: the only intrinsic functions supported for property "+
			"PassthroughCondition are FindInMap and parameter Refs.")
	case v.IsTrue():
		return true
	case isGiven(v) && !isFalse(v):
		s.fail(v, "Invalid value for property PassthroughCondition.")
	}
	return false
}

func (s *source) alarmConfiguration(alarms value.Value) value.Value {
	if alarms.IsAbsent() {
		return alarms
	}
	if !alarms.IsList() {
		s.fail(alarms, "Alarms must be a list")
	}
	if alarms.Len() == 0 || isNoValue(alarms.Index(0)) {
		return value.Map()
	}
	return object(fields{
		"Enabled": value.Bool(true),
		"Alarms":  alarms.MapChildren(func(name value.Value) value.Value { return single("Name", name) }),
	})
}

// deploymentConfigName expands the short name of a predefined configuration.
func deploymentConfigName(name value.Value) value.Value {
	if short := name.Get("Fn::Sub").Or(name); predefinedDeployment().MatchString(short.Text()) {
		return subWith("CodeDeployDefault.Lambda${ConfigName}", fields{"ConfigName": short})
	}
	return name
}

// settleCodeDeploy gives the shared resources the tags that their users propagate,
// and makes them conditional if all the users are.
func (t *transformer) settleCodeDeploy() {
	users := t.sharers[codeDeployApplication]
	var tags, condition value.Value
	for _, user := range users {
		t.limits.step(tags.Len())
		tags = tags.Merge(user.propagatedTags())
	}
	if len(users) > 0 && !slices.ContainsFunc(users, func(s *source) bool { return !s.passesCondition() }) {
		condition = users[0].anyCondition("ServerlessCodeDeployCondition", users)
	}
	for _, id := range []string{codeDeployApplication, codeDeployRole} {
		if len(t.sharers[id]) > 0 {
			t.resources[id].set(condition, "Condition")
			t.resources[id].set(tagList(tags), "Properties", "Tags")
		}
	}
}
