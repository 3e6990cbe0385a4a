package dynamodb

import (
	"cmp"

	"formwork/internal/aws/item"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// verb is what is done to one item, as a transaction names it.
type verb string

const (
	getVerb    verb = "Get"
	putVerb    verb = "Put"
	updateVerb verb = "Update"
	deleteVerb verb = "Delete"
	checkVerb  verb = "ConditionCheck"
)

const conditionFailed = "ConditionalCheckFailedException"

// action is a request for one item, on its own or in a batch or a transaction.
type action struct {
	expressions
	verb  verb
	in    value.Value
	table *table
	// target is the item to put, or else a key.
	target item.Item
}

func (s *Service) serveItems(api *wire.Service) {
	s.serve(api, "GetItem", getItem)
	for _, v := range []verb{putVerb, updateVerb, deleteVerb} {
		s.serve(api, string(v)+"Item", func(ts *tables, in value.Value) (value.Value, error) { return writeItem(ts, v, in) })
	}
}

// parse checks all of an action that does not depend on the stored item.
func (ts *tables) parse(v verb, in value.Value) (a *action, err error) {
	a = &action{verb: v, in: in}
	if a.expressions, err = parseExpressions(in); err != nil {
		return nil, err
	}
	if a.table, err = ts.find(in.Get("TableName")); err != nil {
		return nil, err
	}
	if v == putVerb {
		if a.target, err = item.Parse(in.Get("Item")); err == nil && a.target.Size() > item.MaxSize {
			err = item.Invalid("Item size has exceeded the maximum allowed size")
		}
		return a, cmp.Or(err, a.table.checkItem(a.target))
	}
	for _, name := range a.table.primary.keys {
		if a.update.Changes(name) {
			return nil, item.BadParameter("Cannot update attribute %s. This attribute is part of the key", name)
		}
	}
	a.target, err = a.table.parseKey(a.table.primary, in.Get("Key"))
	return a, err
}

// repeatsItem reports whether two of some actions are for the same item.
func repeatsItem(actions []*action) bool {
	type place struct {
		table *table
		id    string
	}
	seen := map[place]bool{}
	for _, a := range actions {
		seen[place{a.table, a.table.primary.position(a.target)}] = true
	}
	return len(seen) < len(actions)
}

// read returns the projection of the action's item, or nil, and the whole item's size.
func (a *action) read() (item.Item, int, error) {
	it, err := a.table.get(a.target)
	size := it.Size()
	a.table.spent.read(a.table.primary, size, a.in.Get("ConsistentRead").IsTrue())
	return a.projection.Apply(it), size, err
}

// decide returns the change that the action makes, if its condition holds.
func (a *action) decide() (c change, err error) {
	if c.before, err = a.table.get(a.target); err != nil {
		return c, err
	}
	if !a.condition.Holds(c.before) {
		refusal := wire.Errorf(conditionFailed, "The conditional request failed")
		if a.in.Get("ReturnValuesOnConditionCheckFailure").Text() == "ALL_OLD" {
			refusal.Details = toolkit.One("Item", c.before.Show())
		}
		return c, refusal
	}
	switch a.verb {
	case putVerb:
		c.after = a.target
	case checkVerb:
		c.after = c.before
	case updateVerb:
		if c.after = c.before; c.after == nil {
			c.after = a.target
		}
		if c.after, err = a.update.Apply(c.after); err == nil {
			err = a.table.checkItem(c.after)
		}
	}
	return c, err
}

// perform decides on the action and carries it out.
func (a *action) perform() (change, error) {
	c, err := a.decide()
	if err == nil {
		a.table.write(c)
		a.table.noteCollection(a.target)
	}
	return c, err
}

func getItem(ts *tables, in value.Value) (value.Value, error) {
	a, err := ts.parse(getVerb, in)
	if err != nil {
		return value.Value{}, err
	}
	it, _, err := a.read()
	return value.Map(value.Pair("Item", it.Show()), value.Pair("ConsumedCapacity", a.table.consumed(in))), err
}

func writeItem(ts *tables, v verb, in value.Value) (value.Value, error) {
	a, err := ts.parse(v, in)
	if err != nil {
		return value.Value{}, err
	}
	wanted := cmp.Or(in.Get("ReturnValues").Text(), "NONE")
	if v != updateVerb && wanted != "NONE" && wanted != "ALL_OLD" {
		return value.Value{}, item.Invalid("ReturnValues can only be ALL_OLD or NONE")
	}
	c, err := a.perform()
	if err != nil {
		return value.Value{}, err
	}
	var attributes item.Item
	switch wanted {
	case "ALL_OLD":
		attributes = c.before
	case "ALL_NEW":
		attributes = c.after
	case "UPDATED_OLD":
		attributes = a.update.Before(c.before)
	case "UPDATED_NEW":
		attributes = a.update.After(c.after)
	}
	return value.Map(value.Pair("Attributes", attributes.Show()), value.Pair("ConsumedCapacity", a.table.consumed(in)),
		value.Pair("ItemCollectionMetrics", a.table.collectionMetrics(in).Index(0))), nil
}
