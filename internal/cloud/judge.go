package cloud

import (
	"cmp"
	"slices"
	"strconv"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/provider"
	"formwork/internal/rule"
	"formwork/internal/value"
)

// admit normalises the properties that were asked for, and has the rules judge them.
// Whatever they newly refer to is then assumed to exist, if it was never seen.
func (tx *Tx) admit(t *catalog.Type, c *Change) error {
	c.Model = t.Normalize(c.Model)
	own := t.WithoutTags(c.Model, catalog.IsSystemTag)
	isNew := func(path value.Path) bool { return c.Action != provider.Update || len(path) == 0 || c.Changed(path[0]) }
	problems := slices.DeleteFunc(t.Validate(own), func(problem catalog.Problem) bool {
		return problem.Kind == catalog.Advisory || !isNew(problem.Path) && !slices.ContainsFunc(problem.Others, isNew)
	})
	references := slices.DeleteFunc(t.References(own), func(reference catalog.Reference) bool { return reference.ID == c.ID })
	c.Uses = nil
	for _, reference := range references {
		if !reference.IsWrong {
			c.Uses = append(c.Uses, reference.ID)
		}
	}
	references = slices.DeleteFunc(append(references, tx.referrals(c)...), func(reference catalog.Reference) bool {
		return !isNew(reference.Path) || slices.Contains(c.Old.Uses, reference.ID)
	})
	if err := tx.judge(c, rule.Change{Problems: problems, References: references}); err != nil {
		return err
	}
	for _, reference := range references {
		if !reference.IsWrong {
			tx.Assume(reference.Type, reference.ID)
		}
	}
	return nil
}

func (tx *Tx) referrals(c *Change) (references []catalog.Reference) {
	for _, referral := range tx.cloud.hooks[c.Type].Refers {
		held, before := c.Model.Get(referral.Property), c.Old.Model.Get(referral.Property).Texts()
		for i, name := range aws.OneOrMore(held) {
			path := value.Path{referral.Property}
			if held.IsList() {
				path = path.Child(strconv.Itoa(i))
			}
			if name.Text() != "" && !slices.Contains(before, name.Text()) {
				references = append(references, catalog.Reference{Path: path, Type: referral.Type, ID: name.Text()})
			}
		}
	}
	return references
}

// judge completes what the rules are told of a change, and returns their refusal of it, if they have one.
func (tx *Tx) judge(c *Change, change rule.Change) error {
	if tx.isSeed {
		return nil
	}
	change.Action, change.Record, change.Old, change.ByStack = actionOf(c.Action), tx.record(c.Row), c.Old.Model, c.ByStack()
	if !c.Assumed {
		change.State = rule.Live // its own unknown properties hide only themselves
	}
	if c.Request.Role != "" && change.Stage == rule.AtStart {
		change.Caller = rule.Caller{Role: c.Request.Role, Type: tx.Type(c.Type), Name: cmp.Or(c.Old.Text(tx.Type(c.Type).NameProperty), c.Name)}
	}
	change.Now, change.Made, change.Ignore = tx.Now(), c.Request.Made, tx.cloud.config.Ignore
	request := &tx.log.request
	if len(request.Ignore) > 0 {
		change.Ignore = slices.Concat(change.Ignore, request.Ignore)
	}
	verdict := tx.cloud.config.Rules().Check(change, world{tx, c})
	if request.Token != "" && !c.ByStack() {
		verdict.Refusals, verdict.Warnings = tx.ofOwner(verdict.Refusals, c), tx.ofOwner(verdict.Warnings, c)
	}
	if request.FollowsCode && slices.ContainsFunc(verdict.Refusals, restsOnOthers) {
		tx.Assuming("What %s needs of other resources is assumed to come from a custom resource that it waits for.", request.LogicalID)
		verdict.Refusals = slices.DeleteFunc(verdict.Refusals, restsOnOthers)
	}
	for _, id := range verdict.Ignored {
		tx.Assuming("The rule %s is turned off, so AWS is assumed to accept %s.", id, request.LogicalID)
	}
	tx.log.warnings = append(tx.log.warnings, verdict.Warnings...)
	if len(verdict.Refusals) == 0 {
		return nil
	}
	refusal := tx.refusalOf(verdict.Refusals)
	if f := tx.log.forecast; f != nil && f.insisting == c {
		f.refusals = append(f.refusals, refusal)
		return nil
	}
	return refusal
}

func restsOnOthers(v rule.Violation) bool { return v.Consulted != nil }

// Judge returns the refusal, by a type's own rules, of a new resource with some properties. It makes
// nothing, and is for a call that must obey those rules but writes its rows itself.
func (tx *Tx) Judge(typeName string, properties value.Value) error {
	return tx.judge(&Change{Action: provider.Create, Row: Row{Type: typeName, Model: properties}}, rule.Change{})
}

// Ignores reports whether a rule is turned off for every caller.
func (tx *Tx) Ignores(id string) bool { return slices.Contains(tx.cloud.config.Ignore, id) }

// Ignoring runs work with a rule turned off, for a call that can ask AWS to skip a check.
func (tx *Tx) Ignoring(id string, work func() error) error {
	request := &tx.log.request
	defer func(before []string) { request.Ignore = before }(request.Ignore)
	request.Ignore = append(slices.Clip(request.Ignore), id)
	return work()
}

// IsRehearsal reports whether the cloud is thrown away, so that nothing in it should be set off.
func (tx *Tx) IsRehearsal() bool { return tx.cloud.config.Rehearsal }

func actionOf(action provider.Action) rule.Action {
	switch action {
	case provider.Create:
		return rule.Create
	case provider.Update:
		return rule.Update
	}
	return rule.Delete
}

// refusalOf returns the service's answer to some violations, which is that of the first.
func (tx *Tx) refusalOf(violations []rule.Violation) *Refusal {
	var first *Refusal
	for i, v := range violations {
		broken := tx.cloud.config.Rules().Rule(v.Name())
		refusal := &Refusal{Code: broken.Code, Message: v.Message, Status: broken.Status, Handler: broken.Handler, Wording: broken.Wording}
		if v.Missing.Type != "" {
			there, id := tx.Locate(v.Missing.Type, v.Missing.ID)
			refusal = AsRefusal(there.Missing(v.Missing.Type, id))
			violations[i].Message = refusal.Message
		}
		if i == 0 {
			first = refusal
		}
	}
	v := violations[0]
	first.violations, first.Path, first.Related, first.isQuote = violations, v.Path, v.Related, v.IsQuote
	return first
}

// mayYetPass reports whether a stack should try again after the rules' refusal at the end of a step.
func (tx *Tx) mayYetPass(err error) bool {
	return tx.log.forecast == nil && tx.cloud.config.Rules().Rule(AsRefusal(err).violations[0].Name()).When == rule.AtEnd
}

// waits reports whether err is a refusal only by rules after which a stack tries once more.
func (c *Cloud) waits(err error) bool {
	refusal := AsRefusal(err)
	return refusal != nil && refusal.violations != nil &&
		!slices.ContainsFunc(refusal.violations, func(v rule.Violation) bool { return !c.config.Rules().Rule(v.Name()).Waits })
}
