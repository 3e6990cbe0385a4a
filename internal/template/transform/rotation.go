package transform

import (
	"formwork/internal/aws"
	"formwork/internal/diag"
	"formwork/internal/value"
)

// hostRotations gives each HostedRotationLambda the nested stack in which AWS makes its function. Only
// AWS has that stack's template, so it is named like an application of the repository.
func hostRotations(document value.Value) (_ value.Value, findings diag.Findings) {
	resources := document.Get("Resources")
	for _, schedule := range resources.Entries() {
		hosted := schedule.Value.Get("Properties").Entry("HostedRotationLambda")
		name := schedule.Key + hosted.Key
		if schedule.Value.Get("Type").Text() != "AWS::SecretsManager::RotationSchedule" || hosted.Value.IsAbsent() || resources.Has(name) {
			continue
		}
		own := schedule.Value.Get("Properties").Entry("RotationLambdaARN")
		if !own.Value.IsAbsent() && !own.Value.Has("Fn::If") && own.Value.Get("Ref").Text() != "AWS::NoValue" {
			findings.Add(diag.Errorf(Code, own.KeyAt, "%s has both a hosted function and one of its own", schedule.Key).About(schedule.Key).
				WithAWS("Can only specify either HostedRotationLambda or RotationLambdaARN.").WithFix("remove one of them"))
		}
		url := aws.RepositoryURL("SecretsManager"+hosted.Value.Get("RotationType").Text()+"Rotation", "hosted")
		resources = resources.With(name, placeLike(value.Map(
			value.Pair("Type", value.String("AWS::CloudFormation::Stack")),
			value.Pair("Condition", schedule.Value.Get("Condition")),
			value.Pair("Properties", value.Map(value.Pair("TemplateURL", value.String(url)))),
		), value.Value{}, hosted.KeyAt))
	}
	return document.With("Resources", resources), findings
}
