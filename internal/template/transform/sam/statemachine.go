package sam

import (
	"strconv"
	"strings"

	"formwork/internal/value"
)

var stateMachineProperties = []property{
	{"PropagateTags", aBool | aCall | global},
	{"AutoPublishAlias", aString},
	{"Definition", aMap | unlessEmpty},
	{"DefinitionSubstitutions", aMap},
	{"DefinitionUri", aString | aMap | unlessEmpty},
	{"DeploymentPreference", aMap | unlessEmpty},
	{"Events", aMap},
	{"Logging", aMap},
	{"Name", text},
	{"PermissionsBoundary", text},
	{"Policies", aString | aList | aMap},
	{"Role", text | unlessEmpty},
	{"RolePath", anything},
	{"Tags", aMap},
	{"Tracing", aMap},
	{"Type", text},
	{"UseAliasAsEventTarget", aBool},
}

func expandStateMachine(s *source) {
	switch {
	case s.has("Definition") && s.has("DefinitionUri"):
		s.fail(s.get("DefinitionUri"), "Specify either 'Definition' or 'DefinitionUri' property and not both.")
	case !s.has("Definition") && !s.has("DefinitionUri"):
		s.fail(value.Value{}, "Either 'Definition' or 'DefinitionUri' property must be specified.")
	case s.has("Role") && isOn(s.get("Policies")):
		s.fail(s.get("Policies"), "Specify either 'Role' or 'Policies' property and not both.")
	}
	definition, substitutions := extractCalls(s.get("Definition"))
	tags := tagList(signature("stateMachine:createdBy").Merge(s.get("Tags")))
	machine := s.addMain(s.id, fields{
		"DefinitionS3Location":    s.definitionLocation(),
		"DefinitionString":        when(s.has("Definition"), definitionString(definition)),
		"DefinitionSubstitutions": nonEmpty(s.get("DefinitionSubstitutions").Merge(substitutions)),
		"LoggingConfiguration":    s.get("Logging"),
		"RoleArn":                 s.get("Role"),
		"StateMachineName":        s.get("Name"),
		"StateMachineType":        s.get("Type"),
		"Tags":                    tags,
		"TracingConfiguration":    s.get("Tracing"),
	})
	if !s.has("Role") {
		tracing := when(s.get("Tracing", "Enabled").IsTrue(), s.tracingPolicy())
		role := s.addExecutionRole(trustPolicy("states"), tags, tracing)
		machine.set(role.arn(), "Properties", "RoleArn")
	}

	invoked := machine
	if alias := s.publishStateMachine(machine); alias != nil && s.get("UseAliasAsEventTarget").IsTrue() {
		invoked = alias
	}
	s.expandEvents(target{id: invoked.id, arn: invoked.ref(), variable: invoked.id})
	s.propagateTags()
}

// extractCalls moves each intrinsic function and dynamic reference out of a definition, which is about to
// become text, into a substitution. They are numbered in the order of that text.
func extractCalls(definition value.Value) (plain, substitutions value.Value) {
	var found []value.Entry
	var extract func(value.Value) value.Value
	extract = func(v value.Value) value.Value {
		if isCall(v) || isDynamicReference(v) {
			name := "definition_substitution_" + strconv.Itoa(len(found)+1)
			found = append(found, value.Pair(name, v))
			return str("${" + name + "}")
		}
		return sorted(v).MapChildren(extract)
	}
	plain = sorted(definition).MapChildren(extract)
	return plain, value.Map(found...)
}

func sorted(v value.Value) value.Value {
	if !v.IsMap() {
		return v
	}
	return v.WithEntries(sortedEntries(v))
}

func isDynamicReference(v value.Value) bool {
	return strings.HasPrefix(v.Text(), "{{resolve:") && strings.HasSuffix(v.Text(), "}}")
}

func definitionString(definition value.Value) value.Value {
	lines := strings.Split(sortedJSON(definition, "    "), "\n")
	return single("Fn::Join", list(str("\n"), value.Strings(lines...))).At(definition.Range())
}

// publishStateMachine adds a version and an alias, which it returns, if AutoPublishAlias asks for them.
func (s *source) publishStateMachine(machine *resource) *resource {
	name := s.get("AutoPublishAlias")
	if !isOn(name) {
		for _, dependent := range []string{"DeploymentPreference", "UseAliasAsEventTarget"} {
			if isOn(s.get(dependent)) {
				s.fail(s.get(dependent), "'%s' requires 'AutoPublishAlias' property to be specified.", dependent)
			}
		}
		return nil
	}
	version := s.add(s.id+"Version", "AWS::StepFunctions::StateMachineVersion", fields{
		"StateMachineArn":        machine.ref(),
		"StateMachineRevisionId": getAtt(machine.id, "StateMachineRevisionId"),
	})
	for _, policy := range []string{"DeletionPolicy", "UpdateReplacePolicy"} {
		version.set(version.get(policy).Or(str("Retain")), policy)
	}
	preference := s.get("DeploymentPreference").Or(single("Type", str("ALL_AT_ONCE")))
	return s.add(s.id+"Alias"+name.Text(), "AWS::StepFunctions::StateMachineAlias", fields{
		"Name":                 name,
		"DeploymentPreference": preference.With("StateMachineVersionArn", version.ref()),
	})
}
