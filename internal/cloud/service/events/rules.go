package events

import (
	"slices"
	"strconv"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	enabled  = "ENABLED"
	disabled = "DISABLED"
)

func serveRules(a toolkit.API) {
	naming := []string{"Name", "EventBusName"}
	a.Serve("PutRule", []string{"Name", "EventBusName", "EventPattern", "ScheduleExpression", "State", "Description", "RoleArn", "Tags"}, onBus("EventBusName", putRule))
	a.Serve("DescribeRule", naming, onRule("Name", func(tx *cloud.Tx, rule cloud.Row, _ value.Value) (value.Value, error) {
		return showRule(rule).With("CreatedBy", value.String(tx.Scope.Account)), nil
	}))
	for operation, state := range map[string]string{"EnableRule": enabled, "DisableRule": disabled} {
		a.Serve(operation, naming, onRule("Name", func(tx *cloud.Tx, rule cloud.Row, _ value.Value) (value.Value, error) {
			_, err := tx.Update(rule, rule.Model.With("State", value.String(state)))
			return value.Value{}, err
		}))
	}
	a.Serve("DeleteRule", []string{"Name", "EventBusName", "Force"}, onBus("EventBusName", deleteRule))
	a.Serve("ListRules", []string{"EventBusName", "NamePrefix", "Limit", "NextToken"},
		onBus("EventBusName", func(tx *cloud.Tx, b bus, in value.Value) (value.Value, error) {
			return b.pageRules(tx, in, "Rules", func(cloud.Row) bool { return true }, showRule)
		}))
	a.Serve("ListRuleNamesByTarget", []string{"EventBusName", "TargetArn", "Limit", "NextToken"},
		onBus("EventBusName", func(tx *cloud.Tx, b bus, in value.Value) (value.Value, error) {
			return b.pageRules(tx, in, "RuleNames", func(rule cloud.Row) bool {
				return slices.Contains(toolkit.Pluck(rule.Model, "Targets", "Arn"), in.Get("TargetArn").Text())
			}, func(rule cloud.Row) value.Value { return rule.Model.Get("Name") })
		}))
}

func (b bus) pageRules(tx *cloud.Tx, in value.Value, result string, keep func(cloud.Row) bool, show func(cloud.Row) value.Value) (value.Value, error) {
	if _, err := b.find(tx); err != nil {
		return value.Value{}, err
	}
	return page(tx, toolkit.Query{
		Type: ruleType, Prefix: b.ruleARN(in.Get("NamePrefix").Text()),
		Keep: func(rule cloud.Row) bool { return busNameOf(rule) == b.name && keep(rule) },
	}, in, result, show)
}

func busNameOf(rule cloud.Row) string { return busOf(aws.Scope{}, rule.Model).name }

func isEnabled(rule cloud.Row) bool { return rule.Exists() && rule.Text("State") != disabled }

func showRule(rule cloud.Row) value.Value {
	return value.Map(toolkit.Pair("State", enabled)).Merge(rule.Model).With("EventBusName", value.String(busNameOf(rule)))
}

// putRule replaces all of a rule but its targets and tags.
func putRule(tx *cloud.Tx, b bus, in value.Value) (_ value.Value, err error) {
	if _, err = b.find(tx); err != nil {
		return value.Value{}, err
	}
	properties := in.With("State", in.Get("State").Or(value.String(enabled))).With("EventBusName", value.String(b.name))
	for _, key := range []string{"EventPattern", "ScheduleExpression"} {
		properties = properties.With(key, toolkit.Text(in.Get(key).Text()))
	}
	if properties.Has("EventPattern") {
		if _, err = readPattern(in.Get("EventPattern").Text()); err != nil {
			return value.Value{}, err
		}
	}
	rule := tx.Get(ruleType, b.ruleARN(in.Get("Name").Text()))
	if rule.Exists() {
		_, err = tx.Update(rule, properties.Without("EventBusName", "Tags").Merge(toolkit.Pick(rule.Model, "EventBusName", "Tags", "Targets")))
	} else {
		rule, err = tx.Create(ruleType, properties)
	}
	return value.Map(toolkit.Pair("RuleArn", rule.ID)), err
}

func deleteRule(tx *cloud.Tx, b bus, in value.Value) (value.Value, error) {
	switch rule := tx.Get(ruleType, b.ruleARN(in.Get("Name").Text())); {
	case !rule.Exists():
		_, err := b.find(tx)
		return value.Value{}, err
	case rule.Model.Get("Targets").Len() > 0:
		return value.Value{}, invalid("Rule can't be deleted since it has targets.")
	default:
		return value.Value{}, tx.Delete(ruleType, rule.ID)
	}
}

func serveTargets(a toolkit.API) {
	a.Serve("PutTargets", []string{"Rule", "EventBusName", "Targets"}, onRule("Rule", putTargets))
	a.Serve("RemoveTargets", []string{"Rule", "EventBusName", "Ids", "Force"}, onRule("Rule", func(tx *cloud.Tx, rule cloud.Row, in value.Value) (value.Value, error) {
		return setTargets(tx, rule, targetsBesides(rule, in.Get("Ids").Texts()))
	}))
	a.Serve("ListTargetsByRule", []string{"Rule", "EventBusName", "Limit", "NextToken"}, onRule("Rule", func(_ *cloud.Tx, rule cloud.Row, in value.Value) (value.Value, error) {
		ids := toolkit.Pluck(rule.Model, "Targets", "Id")
		place := func(target value.Value) string { return strconv.Itoa(slices.Index(ids, idOf(target))) }
		targets, next, err := toolkit.Page(rule.Model.Get("Targets").Items(), place, in.Get("NextToken").Text(), in.Get("Limit").IntOr(pageSize))
		return value.Map(value.Pair("Targets", targetFields().ToAPI(value.List(targets...))), toolkit.Pair("NextToken", next)), err
	}))
}

func idOf(target value.Value) string { return target.Get("Id").Text() }

func targetFields() toolkit.Fields {
	return toolkit.Nest("EcsParameters", "EcsParameters", ContainerFields("PlacementStrategies", "AwsVpcConfiguration").Rename("Tags", "TagList"))
}

// ContainerFields maps the EcsParameters of a rule's or a schedule's target. Their schemas differ in two names.
func ContainerFields(strategies, network string) toolkit.Fields {
	return toolkit.Nest("PlacementStrategy", strategies, toolkit.Rename("type", "Type").Rename("field", "Field")).
		Nest("PlacementConstraints", "PlacementConstraints", toolkit.Rename("type", "Type").Rename("expression", "Expression")).
		Nest("CapacityProviderStrategy", "CapacityProviderStrategy",
			toolkit.Rename("capacityProvider", "CapacityProvider").Rename("weight", "Weight").Rename("base", "Base")).
		Nest("NetworkConfiguration", "NetworkConfiguration", toolkit.Rename("awsvpcConfiguration", network))
}

func putTargets(tx *cloud.Tx, rule cloud.Row, in value.Value) (value.Value, error) {
	given := targetFields().ToSchema(in.Get("Targets"))
	for i, target := range given.Items() {
		if !aws.OnlyOf(idOf(target), ".-_") {
			return value.Value{}, invalid("1 validation error detected: Value '%s' at 'targets.%d.member.id' failed to satisfy constraint: "+
				`Member must satisfy regular expression pattern: [\.\-_A-Za-z0-9]+`, idOf(target), i+1)
		}
	}
	return setTargets(tx, rule, targetsBesides(rule, toolkit.Pluck(given, "Id")).Append(given.Items()...))
}

func targetsBesides(rule cloud.Row, ids []string) value.Value {
	return toolkit.Keep(rule.Model.Get("Targets"), func(target value.Value) bool { return !slices.Contains(ids, idOf(target)) })
}

func setTargets(tx *cloud.Tx, rule cloud.Row, targets value.Value) (value.Value, error) {
	_, err := tx.Update(rule, rule.Model.With("Targets", toolkit.NonEmpty(targets)))
	return value.Map(value.Pair("FailedEntryCount", value.Int(0)), value.Pair("FailedEntries", value.List())), err
}
