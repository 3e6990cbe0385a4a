package door

import (
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// TagMap returns tags as a map, whether they are one or a list of Key and Value.
func TagMap(tags value.Value) value.Value {
	if tags.IsMap() {
		return tags
	}
	var byKey value.MapBuilder
	for _, tag := range tags.Items() {
		byKey.Add(value.Pair(tag.Get("Key").Text(), tag.Get("Value").Or(value.String(""))))
	}
	return byKey.Value()
}

// TagList returns tags as a list of Key and Value, whether they are one or a map.
func TagList(tags value.Value) value.Value {
	var items []value.Value
	for _, tag := range TagMap(tags).Entries() {
		items = append(items, value.Map(value.Pair("Key", value.String(tag.Key)), value.Pair("Value", tag.Value)))
	}
	return value.List(items...)
}

// Retag returns a list of tags with some set and others removed, or nothing if none is left.
func Retag(tags, set value.Value, remove ...string) value.Value {
	return NonEmpty(TagList(TagMap(tags).Merge(TagMap(set)).Without(remove...)))
}

// ApplyTags sets and removes tags of a row that keeps them as a list in Tags, and
// returns its tags. With nothing to set or remove it only reads, so one handler can
// serve a service's three calls for tags.
func ApplyTags(tx *cloud.Tx, row cloud.Row, set value.Value, remove []string) value.Value {
	if set.Len()+len(remove) > 0 {
		row.Model = row.Model.With("Tags", Retag(row.Model.Get("Tags"), set, remove...))
		tx.Put(row)
	}
	return TagList(row.Model.Get("Tags"))
}
