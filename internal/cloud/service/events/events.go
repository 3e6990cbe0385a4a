// Package events is the local cloud's EventBridge: buses, rules and their targets.
//
// An event is matched and handed to its targets in the transaction that accepts it, so it is as durable
// as they are. A rule's id is its ARN. The default bus has no row until something is set on it.
package events

import (
	"cmp"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	busType       = "AWS::Events::EventBus"
	ruleType      = "AWS::Events::Rule"
	statementType = "AWS::Events::EventBusPolicy"

	principal  = "events.amazonaws.com"
	defaultBus = "default"
	pageSize   = 100
)

type service struct {
	cloud *cloud.Cloud
	// compiled holds rules by their ARNs. Only transactions use it, and they take turns.
	compiled map[string]*compiledRule
}

// API gives a cloud EventBridge, and returns the served operations.
func API(c *cloud.Cloud) *wire.Service {
	s := &service{c, map[string]*compiledRule{}}
	c.Register(ruleType, cloud.Hooks{Create: s.changeRule, Update: s.changeRule, Delete: s.changeRule})
	c.DefineIndex(bySource, sourceKeys)
	c.Accept("events", cloud.Recipient{Action: "events:PutEvents", Take: s.take})
	c.Employ(scheduleJob, cloud.Worker{Do: s.fire, NeedsServer: true})

	a := toolkit.API{Cloud: c, Service: toolkit.NewService("events"), Paging: toolkit.Paging{Size: "Limit", Token: "NextToken", Next: "NextToken"}}
	a.Service.Needs = needs
	serveBuses(a)
	servePermissions(a)
	serveRules(a)
	serveTargets(a)
	serveTags(a)
	serveOthers(a)
	cloud.Handle(c, a.Service, "PutEvents", s.putEvents)
	wire.Handle(a.Service, "TestEventPattern", testPattern)
	return a.Service
}

func invalid(format string, args ...any) error {
	return cloud.Refuse("ValidationException", format, args...)
}

func notFound(format string, args ...any) error {
	return cloud.Refuse("ResourceNotFoundException", format, args...)
}

// bus is where a bus is, whether or not it exists.
type bus struct {
	scope aws.Scope
	name  string
}

// busAt takes a name, an ARN, or nothing for the default bus.
func busAt(scope aws.Scope, name string) bus {
	if arn, isARN := aws.ParseARN(name); isARN && arn.Scope.Region != "" {
		return bus{arn.Scope, strings.TrimPrefix(arn.Resource, "event-bus/")}
	}
	return bus{scope, cmp.Or(name, defaultBus)}
}

// busOf returns the bus that a call's EventBusName names.
func busOf(scope aws.Scope, in value.Value) bus { return busAt(scope, in.Get("EventBusName").Text()) }

func (b bus) arn() string { return b.scope.ARN("events", "event-bus/"+b.name) }

func (b bus) ruleARN(name string) string {
	if b.name == defaultBus {
		return b.scope.ARN("events", "rule/"+name)
	}
	return b.scope.ARN("events", "rule/"+b.name[strings.LastIndexByte(b.name, '/')+1:]+"/"+name)
}

func (b bus) find(tx *cloud.Tx) (cloud.Row, error) {
	switch row := tx.In(b.scope).Get(busType, b.name); {
	case row.Exists():
		return row, nil
	case b.name == defaultBus:
		return cloud.Row{Type: busType, ID: b.name, Model: value.Map(toolkit.Pair("Name", b.name), toolkit.Pair("Arn", b.arn()))}, nil
	}
	return cloud.Row{}, notFound("Event bus %s does not exist.", b.name)
}

func (b bus) findRule(tx *cloud.Tx, name string) (cloud.Row, error) {
	if rule := tx.In(b.scope).Get(ruleType, b.ruleARN(name)); rule.Exists() {
		return rule, nil
	}
	_, err := b.find(tx)
	return cloud.Row{}, cmp.Or(err, notFound("Rule %s does not exist on EventBus %s.", name, b.name))
}

// onBus serves a call in the scope of the bus that a member names.
func onBus(member string, serve func(tx *cloud.Tx, b bus, in value.Value) (value.Value, error)) toolkit.Handler {
	return func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		b := busAt(tx.Scope, in.Get(member).Text())
		return serve(tx.In(b.scope), b, in)
	}
}

// onRule serves a call about the rule that a member names.
func onRule(member string, serve func(tx *cloud.Tx, rule cloud.Row, in value.Value) (value.Value, error)) toolkit.Handler {
	return onBus("EventBusName", func(tx *cloud.Tx, b bus, in value.Value) (value.Value, error) {
		rule, err := b.findRule(tx, in.Get(member).Text())
		if err != nil {
			return value.Value{}, err
		}
		return serve(tx, rule, in)
	})
}

// page answers a call with some of a query's rows.
func page(tx *cloud.Tx, q toolkit.Query, in value.Value, result string, show func(cloud.Row) value.Value) (value.Value, error) {
	rows, next, err := q.Page(tx, in.Get("NextToken").Text(), in.Get("Limit").IntOr(pageSize))
	return value.Map(value.Pair(result, toolkit.Each(rows, show)), toolkit.Pair("NextToken", next)), err
}

func needs(call *wire.Call, in value.Value) (needs []wire.Need) {
	need := wire.Need{Action: "events:" + call.Operation}
	switch call.Operation {
	case "PutEvents":
		for _, entry := range in.Get("Entries").Items() {
			need.Resource = busOf(call.Scope, entry).arn()
			need.Context = map[string][]string{"events:source": {entry.Get("Source").Text()}, "events:detail-type": {entry.Get("DetailType").Text()}}
			needs = append(needs, need)
		}
		return needs
	case "PutRule", "DescribeRule", "DeleteRule", "EnableRule", "DisableRule", "PutTargets", "RemoveTargets", "ListTargetsByRule":
		need.Resource = busOf(call.Scope, in).ruleARN(in.Get("Rule").Or(in.Get("Name")).Text())
	case "CreateEventBus", "DescribeEventBus", "UpdateEventBus", "DeleteEventBus":
		need.Resource = busAt(call.Scope, in.Get("Name").Text()).arn()
	default:
		need.Resource = in.Get("ResourceARN").Text()
	}
	return []wire.Need{need}
}
