package stack

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/value"
)

// The actions that a stack policy allows or denies.
const (
	UpdateModify  = "Update:Modify"
	UpdateReplace = "Update:Replace"
	UpdateDelete  = "Update:Delete"
)

const maxPolicyBytes = 16_384

// Policy is a stack policy. The zero Policy allows everything.
type Policy struct{ statements []value.Value }

// ParsePolicy reads a stack policy.
func ParsePolicy(body string) (Policy, error) {
	document, err := value.ParseJSON(body)
	policy := Policy{oneOrMany(document.Get("Statement"))}
	if err != nil || len(body) > maxPolicyBytes || !document.IsMap() || document.Without("Statement", "Version").Len() > 0 ||
		slices.ContainsFunc(policy.statements, isInvalidStatement) {
		return Policy{}, diag.Invalid("Error validating stack policy: Invalid stack policy")
	}
	return policy, nil
}

func isInvalidStatement(statement value.Value) bool {
	effect := statement.Get("Effect").Text()
	actions := oneOrMany(statement.Get("Action").Or(statement.Get("NotAction")))
	return effect != "Allow" && effect != "Deny" || statement.Get("Principal").Text() != "*" ||
		statement.Has("Resource") == statement.Has("NotResource") || len(actions) == 0 ||
		slices.ContainsFunc(actions, func(action value.Value) bool {
			return !slices.Contains([]string{"*", "Update:*", UpdateModify, UpdateReplace, UpdateDelete}, action.Text())
		})
}

// Refusal returns AWS's reason for refusing an action on a resource, or "".
// Once a policy has a statement, whatever it does not allow is denied.
func (p Policy) Refusal(action, logicalID, typeName string) string {
	resource, allowed := "LogicalResourceId/"+logicalID, len(p.statements) == 0
	for i, statement := range p.statements {
		switch {
		case !covers(statement, "Action", action) || !covers(statement, "Resource", resource) || !holds(statement.Get("Condition"), typeName):
		case statement.Get("Effect").Text() == "Deny":
			return fmt.Sprintf("Action denied by stack policy: Statement [#%d] does not allow [%s] for resource [%s];", i+1, action, resource)
		default:
			allowed = true
		}
	}
	if allowed {
		return ""
	}
	return fmt.Sprintf("Action not allowed by stack policy: No statement allows [%s] for resource [%s]", action, resource)
}

// covers tests an element of a statement, or its Not form.
func covers(statement value.Value, element, text string) bool {
	if statement.Has(element) {
		return matchesAny(statement.Get(element), text)
	}
	return !matchesAny(statement.Get("Not"+element), text)
}

func holds(condition value.Value, typeName string) bool {
	return !slices.ContainsFunc(condition.Entries(), func(operator value.Entry) bool {
		return matchesAny(operator.Value.Get("ResourceType"), typeName) == strings.HasPrefix(operator.Key, "StringNot")
	})
}

func matchesAny(patterns value.Value, text string) bool {
	return slices.ContainsFunc(oneOrMany(patterns), func(pattern value.Value) bool { return Matches(pattern.Text(), text) })
}

// Matches reports whether text fits a pattern in which * stands for anything.
func Matches(pattern, text string) bool {
	// To path.Match a star stops at a slash. A malformed pattern matches nothing.
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), strings.ReplaceAll(text, "/", " "))
	return matched
}

func oneOrMany(v value.Value) []value.Value {
	if v.IsList() || v.IsAbsent() {
		return v.Items()
	}
	return []value.Value{v}
}
