package sam

import "formwork/internal/value"

var capacityProviderProperties = []property{
	{"VpcConfig", aMap | closed | required | global},
	{"VpcConfig.SecurityGroupIds", aList | aMap},
	{"VpcConfig.SubnetIds", aList | aMap | required},
	{"OperatorRole", text | global | unlessEmpty},
	{"Tags", aMap | global},
	{"InstanceRequirements", aMap | closed | global},
	{"InstanceRequirements.AllowedTypes", aList | aMap},
	{"InstanceRequirements.Architectures", aList | aMap},
	{"InstanceRequirements.ExcludedTypes", aList | aMap},
	{"ScalingConfig", aMap | closed | global | unlessEmpty},
	{"ScalingConfig.AverageCPUUtilization", aNumber | aString | aMap},
	{"ScalingConfig.MaxVCpuCount", aNumber | aString | aMap},
	{"KmsKeyArn", text | global | copied | unlessEmpty},
	{"PropagateTags", aBool | global},

	{"CapacityProviderName", text | copied | unlessEmpty},
}

func expandCapacityProvider(s *source) {
	s.excludeEachOther("InstanceRequirements.AllowedTypes", "InstanceRequirements.ExcludedTypes")
	provider := s.addMain(s.id, fields{
		"CapacityProviderScalingConfig": when(s.has("ScalingConfig"), s.scalingConfig()),
		"InstanceRequirements": nonEmpty(object(fields{
			"AllowedInstanceTypes":  s.get("InstanceRequirements", "AllowedTypes"),
			"Architectures":         s.get("InstanceRequirements", "Architectures"),
			"ExcludedInstanceTypes": s.get("InstanceRequirements", "ExcludedTypes"),
		})),
		"Tags":      tagList(s.get("Tags").Merge(signature(lambdaSignature))),
		"VpcConfig": withoutNulls(s.get("VpcConfig")),
	})
	role := s.get("OperatorRole")
	if role.IsAbsent() {
		role = s.add(s.id+"OperatorRole", "AWS::IAM::Role", fields{
			"AssumeRolePolicyDocument": trustPolicy("lambda"),
			"ManagedPolicyArns":        list(s.managedPolicy("AWSLambdaManagedEC2ResourceOperator")),
			"Tags":                     tagList(signature(lambdaSignature).Merge(s.propagatedTags())),
		}).arn()
	}
	provider.set(role, "Properties", "PermissionsConfig", "CapacityProviderOperatorRoleArn")
}

// scalingConfig leaves scaling to Lambda unless the template names a target.
func (s *source) scalingConfig() value.Value {
	config := object(fields{"MaxVCpuCount": s.get("ScalingConfig", "MaxVCpuCount"), "ScalingMode": str("Auto")})
	utilization := s.get("ScalingConfig", "AverageCPUUtilization")
	if utilization.IsAbsent() {
		return config
	}
	return config.With("ScalingMode", str("Manual")).With("ScalingPolicies", list(object(fields{
		"PredefinedMetricType": str("LambdaCapacityProviderAverageCPUUtilization"), "TargetValue": utilization,
	})))
}
