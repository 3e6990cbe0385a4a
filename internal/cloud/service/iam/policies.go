package iam

import (
	"iter"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/rule"
	rules "formwork/internal/rules/iam"
	"formwork/internal/value"
)

// ownInline maps the names of the inline policies in a principal's properties to their documents.
func ownInline(model value.Value) (byName value.Value) {
	for _, policy := range model.Get("Policies").Items() {
		byName = byName.With(policy.Get("PolicyName").Text(), policy.Get("PolicyDocument"))
	}
	return byName
}

// allInline is ownInline with those that others have put there.
func allInline(principal cloud.Row) value.Value {
	return ownInline(principal.Model).Merge(principal.Notes().Inline.MapChildren(func(note value.Value) value.Value {
		return note.Get("Document")
	}))
}

func allAttached(principal cloud.Row) []string {
	arns := slices.Concat(principal.Model.Get("ManagedPolicyArns").Texts(), principal.Notes().Attached.Keys())
	return slices.Compact(slices.Sorted(slices.Values(arns)))
}

func withoutOwn(model value.Value, key string, is func(value.Value) bool) value.Value {
	return model.With(key, toolkit.NonEmpty(toolkit.Keep(model.Get(key), func(item value.Value) bool { return !is(item) })))
}

func named(name string) func(value.Value) bool {
	return func(policy value.Value) bool { return policy.Get("PolicyName").Text() == name }
}

// withHandMade adds to a model what calls have attached, so that it shows as drift.
func withHandMade(_ *cloud.Tx, principal cloud.Row) value.Value {
	model := principal.Model
	for _, note := range principal.Notes().Inline.Entries() {
		if !note.Value.Has("By") {
			policy := value.Map(toolkit.Pair("PolicyName", note.Key), value.Pair("PolicyDocument", note.Value.Get("Document")))
			model = withoutOwn(model, "Policies", named(note.Key))
			model = model.With("Policies", model.Get("Policies").Append(policy))
		}
	}
	for _, note := range principal.Notes().Attached.Entries() {
		if arns := model.Get("ManagedPolicyArns"); !note.Value.Has("By") && !slices.Contains(arns.Texts(), note.Key) {
			model = model.With("ManagedPolicyArns", arns.Append(value.String(note.Key)))
		}
	}
	return model
}

// noteSetter writes a principal with its note of one policy set, or with an absent one removed.
type noteSetter func(tx *cloud.Tx, principal cloud.Row, key string, note value.Value)

func setInline(tx *cloud.Tx, principal cloud.Row, name string, note value.Value) {
	tx.Put(principal.WithNotes(func(n *cloud.Notes) { n.Inline = n.Inline.With(name, note) }))
}

func setAttached(tx *cloud.Tx, principal cloud.Row, arn string, note value.Value) {
	tx.Put(principal.WithNotes(func(n *cloud.Notes) { n.Attached = n.Attached.With(arn, note) }))
}

func holderReferrals() (referrals []cloud.Referral) {
	for _, holder := range rules.Holders {
		referrals = append(referrals, cloud.Referral(holder))
	}
	return referrals
}

// holders visits the principals that a policy's properties name, each with the transaction as seen from its account.
func holders(tx *cloud.Tx, policy cloud.Row) iter.Seq2[*cloud.Tx, cloud.Row] {
	return func(yield func(*cloud.Tx, cloud.Row) bool) {
		for _, holder := range rules.Holders {
			for _, name := range aws.OneOrMore(policy.Model.Get(holder.Property)) {
				if there, id := locate(tx, name.Text()); !yield(there, there.Get(holder.Type, id)) {
					return
				}
			}
		}
	}
}

// moveNotes moves a policy's notes from the principals that it named to those that it names now.
func moveNotes(tx *cloud.Tx, c *cloud.Change, set noteSetter, key func(cloud.Row) string, note value.Value) {
	setAll := func(policy cloud.Row, note value.Value) {
		for there, principal := range holders(tx, policy) {
			if principal.Exists() {
				set(there, principal, key(policy), note)
			}
		}
	}
	if setAll(c.Old, value.Value{}); !c.IsDelete() {
		setAll(c.Row, note.With("By", value.String(c.Ref)))
	}
}

// inlineHooks are those of AWS::IAM::Policy, and of RolePolicy and its like.
func inlineHooks() cloud.Hooks {
	name := func(policy cloud.Row) string { return policy.Text("PolicyName") }
	apply := func(tx *cloud.Tx, c *cloud.Change) error {
		moveNotes(tx, c, setInline, name, toolkit.One("Document", c.Model.Get("PolicyDocument")))
		return nil
	}
	view := func(tx *cloud.Tx, policy cloud.Row) value.Value {
		for _, principal := range holders(tx, policy) {
			if live := allInline(principal).Get(name(policy)); !value.Equal(live, policy.Model.Get("PolicyDocument")) {
				return policy.Model.With("PolicyDocument", live)
			}
		}
		return policy.Model
	}
	return cloud.Hooks{Create: apply, Update: apply, Delete: apply, View: view, Refers: holderReferrals()}
}

// byPolicy finds principals by the ARNs of their managed policies.
const byPolicy cloud.Index = "managed policy"

// attachedTo returns the principals that have a managed policy.
func attachedTo(tx *cloud.Tx, arn string) (principals []cloud.Row) {
	for _, k := range kinds {
		principals = append(principals, tx.Lookup(k.typeName(), byPolicy, arn)...)
	}
	return principals
}

func managedHooks() cloud.Hooks {
	attach := func(tx *cloud.Tx, c *cloud.Change) error {
		moveNotes(tx, c, setAttached, func(policy cloud.Row) string { return policy.ID }, value.Map())
		return nil
	}
	return cloud.Hooks{
		Create: attach, Update: attach, Refers: holderReferrals(),
		Delete: func(tx *cloud.Tx, c *cloud.Change) error {
			for _, principal := range attachedTo(tx, c.ID) {
				setAttached(tx, principal, c.ID, value.Value{})
			}
			return nil
		},
		Facts:   map[rule.Fact]func(*cloud.Tx, cloud.Row) value.Value{rules.ForeignHolders: foreignHolders},
		Locate:  func(tx *cloud.Tx, arn string) (*cloud.Tx, string) { return tx, arn },
		Missing: func(arn string) error { return noSuchEntity("Policy %s was not found.", arn) },
		Taken: func(other cloud.Row) error {
			return exists(other, "A policy called %s already exists. Duplicate names are not allowed.", other.Text("ManagedPolicyName"))
		},
	}
}
