package transform

import (
	"formwork/internal/aws"
	"formwork/internal/value"
)

// hostRotations gives each HostedRotationLambda the nested stack in which AWS makes its function. Only
// AWS has that stack's template, so it is named like an application of the repository.
func hostRotations(document value.Value) value.Value {
	resources := document.Get("Resources")
	for _, schedule := range resources.Entries() {
		hosted := schedule.Value.Get("Properties").Entry("HostedRotationLambda")
		name := schedule.Key + hosted.Key
		if schedule.Value.Get("Type").Text() != "AWS::SecretsManager::RotationSchedule" || hosted.Value.IsAbsent() || resources.Has(name) {
			continue
		}
		url := aws.RepositoryURL("SecretsManager"+hosted.Value.Get("RotationType").Text()+"Rotation", "hosted")
		resources = resources.With(name, placeLike(value.Map(
			value.Pair("Type", value.String("AWS::CloudFormation::Stack")),
			value.Pair("Condition", schedule.Value.Get("Condition")),
			value.Pair("Properties", value.Map(value.Pair("TemplateURL", value.String(url)))),
		), value.Value{}, hosted.KeyAt))
	}
	return document.With("Resources", resources)
}
