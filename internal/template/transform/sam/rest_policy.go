package sam

import (
	"strings"

	"formwork/internal/value"
)

const policyKey = "x-amazon-apigateway-policy"

// accessLists are the two directions of each rule in a ResourcePolicy. A network
// rule allows everyone, then denies those whom its operator matches.
var accessLists = []struct{ name, accountEffect, addressOperator, vpcOperator string }{
	{"Whitelist", "Allow", "NotIpAddress", "StringNotEquals"},
	{"Blacklist", "Deny", "IpAddress", "StringEquals"},
}

// restrictPath adds the statements by which a ResourcePolicy governs the operations on a path.
func (a *api) restrictPath(path string, policy, stage value.Value) {
	var resources []value.Value
	for _, item := range branches(a.body.Get("paths", path)) {
		for _, method := range item.Keys() {
			resources = append(resources,
				subWith("execute-api:/${__Stage__}/"+operation{path, method}.arnPath(), fields{"__Stage__": stage}))
		}
	}
	invoke := allow(str("execute-api:Invoke"), list(resources...)).With("Principal", str("*"))
	deny := func(operator string, condition value.Value) {
		if condition.Len() > 0 {
			a.addStatements(list(invoke, invoke.With("Effect", str("Deny")).With("Condition", single(operator, condition))))
		}
	}
	for _, direction := range accessLists {
		if accounts := policy.Get("AwsAccount" + direction.name); isOn(accounts) {
			statement := invoke.With("Effect", str(direction.accountEffect)).
				With("Principal", single("AWS", list(asList(accounts)...)))
			if existing := asList(a.body.Get(policyKey, "Statement")); len(existing) > 0 {
				// SAM does not look for a repetition here.
				a.limits.step(len(existing))
				statement = list(existing...).Append(statement)
			}
			a.setStatements(statement)
		}
	}
	for _, direction := range accessLists {
		ranges := list(asList(policy.Get("IpRange" + direction.name))...)
		deny(direction.addressOperator, single("aws:SourceIp", nonEmpty(ranges)))
	}
	for _, direction := range accessLists {
		deny(direction.vpcOperator, a.networkCondition(policy, direction.name))
	}
}

// networkCondition sorts the VPCs and VPC endpoints of one direction under their condition keys.
func (a *api) networkCondition(policy value.Value, direction string) value.Value {
	vpcs, endpoints := asList(policy.Get("IntrinsicVpc"+direction)), asList(policy.Get("IntrinsicVpce"+direction))
	for _, id := range asList(policy.Get("SourceVpc" + direction)) {
		switch {
		case !id.IsString():
			a.failStructure(id, "SourceVpc%[1]s must be a list of strings. "+
				"Use IntrinsicVpc%[1]s instead for values that use Intrinsic Functions", direction)
		case strings.HasPrefix(id.Text(), "vpce-"):
			endpoints = append(endpoints, id)
		case strings.HasPrefix(id.Text(), "vpc-"):
			vpcs = append(vpcs, id)
		}
	}
	return object(fields{"aws:SourceVpc": nonEmpty(list(vpcs...)), "aws:SourceVpce": nonEmpty(list(endpoints...))})
}

func (a *api) addCustomStatements(policy value.Value) {
	if statements := policy.Get("CustomStatements"); isOn(statements) {
		a.addStatements(statements)
	}
}

// addStatements adds one statement or a list of them. The first to come keeps its form.
func (a *api) addStatements(statements value.Value) {
	if existing := a.body.Get(policyKey, "Statement"); isGiven(existing) {
		statements = a.limits.appendNew(existing, asList(statements)...)
	}
	a.setStatements(statements)
}

func (a *api) setStatements(statements value.Value) {
	a.set(str("2012-10-17"), policyKey, "Version")
	a.set(statements, policyKey, "Statement")
}
