package cloud

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"formwork/internal/catalog"
	"formwork/internal/provider"
	"formwork/internal/rule"
	"formwork/internal/value"
)

// Change is one create, update or delete, as a hook sees it.
type Change struct {
	Action provider.Action
	// Row is the resource as it will be. A hook edits it in place.
	Row
	// Old is the resource as it was. Finish does not get it.
	Old Row
	// Request is the stack's. For a service's own call it is the zero value.
	Request provider.Request
	// Name is the one that the resource gets if it needs one and has none.
	Name string

	// Takes starts as the type's typical time.
	Takes time.Duration
	// Again, set by Finish, has it run once more after Takes and Await.
	Again bool
	// These are as in [provider.Progress].
	Await    *provider.Signals
	Machines []string
	Messages []string
}

// ByStack reports whether a stack asked for the change, and not a service's own API.
func (c *Change) ByStack() bool { return c.Request.Token != "" }

// IsDelete reports whether the change is a deletion.
func (c *Change) IsDelete() bool { return c.Action == provider.Delete }

// Changed reports whether any of some top-level properties differs from before.
func (c *Change) Changed(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return !value.Equal(c.Old.Model.Get(key), c.Model.Get(key)) })
}

// retry is for a rule that other steps may yet satisfy. Like AWS's handlers, a stack
// tries again for half an hour before it gives up with err.
func (c *Change) retry(err error) error {
	const tries, pause = 6, 5 * time.Minute
	if !c.ByStack() || c.Request.Cancelled || c.Step.Polls >= tries {
		return err
	}
	c.Again, c.Takes = true, pause
	return nil
}

// Create makes a resource by its type's rules, at once.
func (tx *Tx) Create(typeName string, properties value.Value) (Row, error) {
	return tx.apply(&Change{Action: provider.Create, Row: Row{Type: typeName, Model: properties}})
}

// Update gives a resource a whole new set of properties by its type's rules, at
// once. Read-only ones among them are ignored, so an edited model will do.
func (tx *Tx) Update(row Row, properties value.Value) (Row, error) {
	c := &Change{Action: provider.Update, Row: row, Old: row}
	c.Model = properties
	return tx.apply(c)
}

// Delete removes a resource by its type's rules, at once.
func (tx *Tx) Delete(typeName, id string) error {
	row, err := tx.Find(typeName, id)
	if err == nil {
		_, err = tx.apply(&Change{Action: provider.Delete, Row: row, Old: row})
	}
	return err
}

func (tx *Tx) apply(c *Change) (Row, error) {
	err := tx.Try(func() error {
		err := tx.begin(c)
		for c.Again = true; err == nil && c.Again; {
			err = tx.finish(c)
		}
		return err
	})
	return c.Row, err
}

// begin checks a change, completes its row and writes it.
func (tx *Tx) begin(c *Change) (err error) {
	t := tx.Type(c.Type)
	if t == nil {
		return Refuse("TypeNotFoundException", "The type '%s' cannot be found.", c.Type).Worded(rule.Bare)
	}
	c.Takes = t.Takes
	switch c.Action {
	case provider.Create:
		err = tx.create(t, c)
	case provider.Update:
		err = tx.update(t, c)
	case provider.Delete:
		if err = tx.judge(c, rule.Change{}); err == nil {
			err = tx.cloud.hooks[c.Type].Delete.run(tx, c)
		}
	}
	if err == nil {
		tx.save(c)
	}
	return err
}

func (tx *Tx) save(c *Change) {
	if c.ByStack() {
		c.Step.Takes, c.Step.Await, c.Step.Machines = c.Takes, c.Await, c.Machines
	}
	c.Row = tx.Put(c.Row)
}

func (tx *Tx) finish(c *Change) error {
	c.Again, c.Await = false, nil
	err := tx.judge(c, rule.Change{Stage: rule.AtEnd})
	if err == nil {
		err = tx.cloud.hooks[c.Type].Finish.run(tx, c)
	} else if tx.mayYetPass(err) {
		err = c.retry(err)
	}
	if err != nil {
		return err
	}
	if c.ByStack() {
		if c.Step.Polls++; !c.Again {
			c.Step.Action = ""
		}
		if !c.Again && !c.Request.Cancelled {
			c.Step.Unsettled = nil
		}
	}
	if c.IsDelete() && !c.Again {
		tx.Bury(c.Row)
	} else {
		tx.save(c)
	}
	return nil
}

func (tx *Tx) create(t *catalog.Type, c *Change) error {
	hooks := tx.cloud.hooks[c.Type]
	if c.Seed, c.Region, c.Created = c.Request.Token, tx.Scope.Region, tx.Now(); !c.ByStack() {
		c.Seed = tx.Random("${uuid}")
	}
	if c.Name == "" && !t.IsNamedBy(c.Model) {
		c.Name = t.GenerateName(cmp.Or(c.Request.StackName, "Resource"), cmp.Or(c.Request.LogicalID, t.Service()), c.Seed)
	}
	if err := tx.admit(t, c); err != nil {
		return err
	}
	if err := hooks.Prepare.run(tx, c); err != nil {
		return err
	}
	birth := tx.birth(c.Row)
	for asked := c.Model; ; birth.Earlier++ {
		birth.Name = c.Name
		c.Model = t.Realize(asked, birth)
		c.ID = t.Identifier(c.Model)
		if !t.Numbered() || !tx.Get(c.Type, c.ID).Exists() && !tx.Gone(c.Type, c.ID) {
			break
		}
	}
	if c.Ref == "" {
		c.Ref = t.Ref(c.Model, birth)
	}
	if other := tx.rival(t, c.Row); other.Exists() {
		return tx.Taken(other)
	}
	return hooks.Create.run(tx, c)
}

// rival returns the resource that has a new row's identifier or name. One that was
// only assumed gives way, since it turns out not to have existed.
func (tx *Tx) rival(t *catalog.Type, row Row) Row {
	other := tx.Get(row.Type, row.ID)
	if !other.Exists() {
		other = tx.namesake(t, row)
	}
	if other.Assumed {
		return Row{}
	}
	return other
}

func (tx *Tx) namesake(t *catalog.Type, row Row) Row {
	if !t.NamedApartFromIdentifier() {
		return Row{}
	}
	name := t.CustomName(row.Model)
	if name == "" {
		return Row{}
	}
	for other := range tx.Scan(row.Type, byCustomName, Under(name)) {
		if other.ID != row.ID && other.Text(t.NameProperty) == row.Text(t.NameProperty) && t.CustomName(other.Model) == name {
			return other
		}
	}
	return Row{}
}

func (tx *Tx) update(t *catalog.Type, c *Change) error {
	hooks, old := tx.cloud.hooks[c.Type], c.Old.Model
	if err := tx.admit(t, c); err != nil {
		return err
	}
	c.Model = t.KeepReadOnly(old, c.Model)
	if c.Name = cmp.Or(c.Old.Text(t.NameProperty), c.Name); c.Name == "" {
		c.Name = c.Ref
	}
	if err := hooks.Prepare.run(tx, c); err != nil {
		return err
	}
	birth := tx.birth(c.Row)
	birth.Name = c.Name
	c.Model = t.Realize(c.Model, birth)
	if err := refuseReplacement(t, c, birth); err != nil {
		return err
	}
	if other := tx.namesake(t, c.Row); other.Exists() {
		return tx.Taken(other)
	}
	return hooks.Update.run(tx, c)
}

// refuseReplacement refuses an update that only a new resource could satisfy.
func refuseReplacement(t *catalog.Type, c *Change, birth catalog.Birth) error {
	// Of an assumed resource too little is known to tell.
	if c.Assumed {
		return nil
	}
	if path := t.Immutable(c.Old.Model, c.Model); path != nil {
		return notUpdatable(path, "Update to property %s of resource type %s is not supported.", strings.Join(path, "."), c.Type)
	}
	// A stack is judged by its templates, since the service may have filled in or
	// changed values that they leave out. A stored row may lack a default that the catalog has since learnt.
	if path := t.Replacing(c.Old.Model, c.Model); path != nil && (!c.ByStack() || t.Replaces(c.Request.Previous, c.Request.Properties)) &&
		t.Replaces(t.Realize(c.Old.Model, birth), c.Model) {
		return notUpdatable(path, "Invalid patch update: createOnlyProperties [/properties%s] cannot be updated", path).quoted()
	}
	if t.Identifier(c.Model) != t.Identifier(c.Old.Model) {
		return notUpdatable(nil, "The primary identifier of a resource cannot be updated")
	}
	return nil
}

func notUpdatable(path value.Path, format string, args ...any) *Refusal {
	refusal := Refuse("NotUpdatableException", format, args...).WithHandler(provider.NotUpdatable).Worded(rule.FromHandler)
	refusal.Path = path
	return refusal
}
