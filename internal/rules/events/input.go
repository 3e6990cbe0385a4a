package events

import (
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/inputtemplate"
	"formwork/internal/aws/jsonpath"
	"formwork/internal/aws/jsontext"
	"formwork/internal/rule"
)

const (
	templatePath     = "InputTransformer.InputTemplate"
	transformerGuide = "https://docs.aws.amazon.com/AmazonCloudWatchEvents/latest/APIReference/API_InputTransformer.html"
)

func inputRules() []rule.Rule {
	isText := func(c *rule.Context) bool {
		return strings.HasPrefix(strings.TrimSpace(c.Property(templatePath).Text()), `"`)
	}
	return rule.For(ruleType, validation, []rule.Rule{{
		ID:       "events/one-input",
		Summary:  "a target takes only one of Input, InputPath and InputTransformer",
		Fix:      "keep one of them",
		Evidence: rule.Model("events", "PutTargets"),
		Message:  "Only one of Input, InputPath, or InputTransformer must be provided for target %s.",
		Check: rule.In("Targets.*", rule.When(rule.And(rule.Has("Input"), rule.Has("InputPath")), failWith("InputPath", "Id")),
			rule.When(rule.And(rule.Has("InputTransformer"), rule.Or(rule.Has("Input"), rule.Has("InputPath"))), failWith("InputTransformer", "Id"))),
	}, {
		ID:       "events/input-json",
		Summary:  "a target's Input must be JSON",
		Fix:      "mend the JSON; a plain text needs double quotes inside the value",
		Evidence: rule.Model("events", "Target.Input"),
		Check:    ValidJSON("Targets.*.Input"),
	}, {
		ID:       "events/input-path",
		Summary:  "InputPath and the values of InputPathsMap are JSONPaths",
		Fix:      "write a path such as $.detail.id, and put fixed values in the template",
		Evidence: rule.Model("events", "InputTransformer.InputPathsMap"),
		Check: rule.In("Targets.*",
			rule.Every("InputPath", isPath), rule.Every("InputTransformer.InputPathsMap.*", isPath), rule.Every("KinesisParameters.PartitionKeyPath", isPath)),
	}, {
		ID:       "events/input-paths-keys",
		Summary:  "an InputPathsMap has at most 100 keys, of letters, digits, hyphens and underscores",
		Fix:      "rename the key, also in the template",
		Evidence: rule.Model("events", "InputTransformerPathKey"),
		Check: rule.In("Targets.*.InputTransformer", rule.MaxItems("InputPathsMap", 100),
			rule.Every("InputPathsMap.*", func(path rule.Cursor) bool { return aws.OnlyOf(path.Name(), "_-") })),
	}, {
		ID:       "events/template-json",
		Summary:  "an InputTemplate must give JSON, and no placeholder can be a key",
		Fix:      "mend the JSON; a plain text needs double quotes around each of its lines",
		Evidence: rule.Described(transformerGuide),
		Check: rule.In("Targets.*."+templatePath, func(c *rule.Context) {
			if err := inputtemplate.Parse(c.Here().Text()).CheckJSON(); err != nil {
				c.Fail(c.Here()).Explain("its InputTemplate does not give JSON: %v", err)
			}
		}),
	}, {
		ID:       "events/template-placeholder",
		Summary:  "each placeholder of an InputTemplate must be a key of the InputPathsMap",
		Fix:      "add the key, or correct the placeholder",
		Evidence: rule.Described(transformerGuide),
		Message:  "InputTemplate for target %s contains invalid placeholder %s.",
		Check:    inTargets(rule.Has("InputTransformer"), checkPlaceholders),
	}, {
		ID:       "events/log-target-text",
		Summary:  "the InputTemplate for a log group must be an object, and not a text",
		Fix:      `write {"timestamp": <time>, "message": "…"}`,
		Evidence: rule.Quoted("https://github.com/awsdocs/aws-cloudformation-user-guide/issues/1010"),
		Message:  "Input for target %s is not a valid JSON text.",
		Check:    inTargets(rule.And(targetIs("logs"), isText), failWith(templatePath, "Id")),
	}, {
		ID:       "events/log-target-input",
		Summary:  "a log group as a target takes neither Input nor InputPath",
		Fix:      "use an InputTransformer, or log the whole event",
		Evidence: rule.CDK("aws-events-targets/lib/log-group"),
		Check:    inTargets(targetIs("logs"), rule.Forbids("Input", "InputPath")),
	}, {
		ID:       "events/bus-target-input",
		Summary:  "an event goes to another bus unchanged",
		Fix:      "change the input in a rule of the other bus",
		Evidence: rule.Model("events", "PutTargets"),
		Check:    inTargets(targetIs(bus), rule.Forbids("Input", "InputPath", "InputTransformer")),
	}})
}

// ValidJSON holds that each text at a path is JSON.
func ValidJSON(path string) rule.Check {
	return func(c *rule.Context) {
		for at := range c.Given(path) {
			if _, _, err := jsontext.Cut(at.Text()); err != nil {
				c.Fail(at).Explain("its %s is not JSON: %v", at.Name(), err)
			}
		}
	}
}

func isPath(at rule.Cursor) bool {
	// Some events have keys with spaces, which EventBridge may take without brackets.
	_, err := jsonpath.Parse(strings.ReplaceAll(at.Text(), " ", "_"))
	return err == nil
}

func checkPlaceholders(c *rule.Context) {
	template := c.Property(templatePath)
	for _, part := range inputtemplate.Parse(template.Text()) {
		if part.IsPlaceholder && !strings.Contains(part.Text, ".") && !c.Property("InputTransformer.InputPathsMap").Get(part.Text).Exists() {
			c.Fail(template, c.Property("Id"), part.Text).Explain("InputPathsMap has no key for the placeholder <%s>", part.Text)
			return
		}
	}
}
