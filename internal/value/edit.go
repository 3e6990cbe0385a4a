package value

import "slices"

// unpacked returns a copy of what v holds, to make a changed value of.
func (v Value) unpacked() (n node, p parts) {
	if v.n != nil {
		n = *v.n
	}
	if n.parts != nil {
		p = *n.parts
	}
	return n, p
}

// With returns the map v with key set; an absent item removes the key. If v is
// not a map, it counts as an empty one.
func (v Value) With(key string, item Value) Value {
	if !v.IsMap() {
		return Map(Pair(key, item))
	}
	if item.IsAbsent() {
		return v.Without(key)
	}
	n, p := v.unpacked()
	if i := v.indexOf(key); i < 0 {
		p.entries, p.index = append(append(make([]Entry, 0, len(p.entries)+1), p.entries...), Pair(key, item)), nil
	} else {
		p.entries = slices.Clip(slices.Clone(p.entries))
		p.entries[i].Value = item
	}
	return compound(n, p)
}

// WithPath is With for a key inside nested maps, which it makes as needed.
func (v Value) WithPath(keys []string, item Value) Value {
	if len(keys) == 0 {
		return item
	}
	if item.IsAbsent() && !v.Has(keys[0]) {
		return v
	}
	return v.With(keys[0], v.Get(keys[0]).WithPath(keys[1:], item))
}

// Without returns the map v less the keys.
func (v Value) Without(keys ...string) Value {
	if !slices.ContainsFunc(keys, v.Has) {
		return v
	}
	return v.WithEntries(slices.DeleteFunc(slices.Clone(v.n.entries), func(e Entry) bool {
		return slices.Contains(keys, e.Key)
	}))
}

// Merge returns the map v with the entries of over laid on top.
func (v Value) Merge(over Value) Value {
	merged := MapBuilder{entries: slices.Clone(v.Entries())}
	for _, entry := range over.Entries() {
		merged.Add(entry)
	}
	return v.WithEntries(merged.entries)
}

// Append returns the list v with more items. If v is not a list, it counts as an empty one.
func (v Value) Append(items ...Value) Value { return v.WithItems(slices.Concat(v.Items(), items)) }

// WithEntries returns a map of the entries that has the place and marks of v.
func (v Value) WithEntries(entries []Entry) Value { return v.refilled(Map(entries...)) }

// WithItems returns a list of the items that has the place and marks of v.
func (v Value) WithItems(items []Value) Value { return v.refilled(List(items...)) }

// WithText returns a string that has the place and marks of v.
func (v Value) WithText(text string) Value { return v.refilled(String(text)) }

func (v Value) refilled(fresh Value) Value {
	fresh.n.place(v.Range())
	fresh.n.secret = v.IsSecret()
	if fresh.n.parts == nil {
		return fresh.From(v.OwnOrigins()...)
	}
	fresh.n.origins = v.OwnOrigins()
	return fresh
}

// MapChildren applies change to each item or entry of v. It shares whatever
// stays the same, and drops what becomes absent.
func (v Value) MapChildren(change func(Value) Value) Value {
	var items []Value
	for i, item := range v.Items() {
		if changed := change(item); changed.n != item.n {
			if items == nil {
				items = slices.Clone(v.n.items)
			}
			items[i] = changed
		}
	}
	if items != nil {
		return v.WithItems(items)
	}
	var entries []Entry
	for i, entry := range v.Entries() {
		if changed := change(entry.Value); changed.n != entry.Value.n {
			if entries == nil {
				entries = slices.Clone(v.n.entries)
			}
			entries[i].Value = changed
		}
	}
	if entries != nil {
		return v.WithEntries(entries)
	}
	return v
}

// Rewrite applies change to every value in v, children before their parent.
func (v Value) Rewrite(change func(Value) Value) Value {
	if !v.IsMap() && !v.IsList() {
		return change(v)
	}
	return change(v.MapChildren(func(child Value) Value { return child.Rewrite(change) }))
}

// Walk visits v and everything in it, parents first, until visit returns false.
// It reports whether it got to the end.
func (v Value) Walk(visit func(Value) bool) bool {
	if !visit(v) {
		return false
	}
	for _, item := range v.Items() {
		if !item.Walk(visit) {
			return false
		}
	}
	for _, entry := range v.Entries() {
		if !entry.Value.Walk(visit) {
			return false
		}
	}
	return true
}

// Contains reports whether v, or anything in it, satisfies test.
func (v Value) Contains(test func(Value) bool) bool {
	return !v.Walk(func(part Value) bool { return !test(part) })
}

// Size returns about how many bytes v takes when it is written out.
func (v Value) Size() (size int) {
	const overhead = 16
	v.Walk(func(part Value) bool {
		size += overhead + len(part.Text())
		for _, entry := range part.Entries() {
			size += len(entry.Key)
		}
		return true
	})
	return size
}

// HasUnknown reports whether any part of v is unknown.
func (v Value) HasUnknown() bool { return v.Contains(Value.IsUnknown) }

// Stringified returns v with every number and boolean turned into a string.
func (v Value) Stringified() Value {
	return v.Rewrite(func(part Value) Value {
		if part.IsScalar() && !part.IsString() {
			return part.WithText(part.Text())
		}
		return part
	})
}
