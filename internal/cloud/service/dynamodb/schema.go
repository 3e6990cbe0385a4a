package dynamodb

import (
	"crypto/sha256"
	"slices"
	"strings"

	"formwork/internal/aws/item"
	"formwork/internal/value"
)

const (
	maxPartitionKey = 2048
	maxSortKey      = 1024
	// digestSize is how many bytes of an id stand for its partition key.
	digestSize = 16
	// expiryIndex is a name that no user's index can have.
	expiryIndex = "#expiry"

	errKeySchema item.Invalid = "The provided key element does not match the schema"
)

type keyPart struct {
	name string
	kind item.Type
}

// index is an order of a table's items. The table's own has no name.
type index struct {
	name string
	// A global index may have several attributes in each part of its key.
	partition, sort []keyPart
	// keys names those attributes and the table's. projected names all that an entry holds, or is nil for the whole item.
	keys, projected []string
	isLocal         bool
}

// schema is what a table's properties say of its items.
type schema struct {
	primary   *index
	secondary []*index
}

func schemaOf(model value.Value) schema {
	types := map[string]item.Type{}
	for _, attribute := range model.Get("AttributeDefinitions").Items() {
		types[attribute.Get("AttributeName").Text()] = item.Type(attribute.Get("AttributeType").Text())
	}
	s := schema{primary: indexOf(model, types, nil)}
	for _, kind := range []string{localIndexes, globalIndexes} {
		for _, definition := range model.Get(kind).Items() {
			x := indexOf(definition, types, s.primary.keys)
			x.isLocal, s.secondary = kind == localIndexes, append(s.secondary, x)
		}
	}
	if expiry := model.Get(expirySetting); expiry.Get("Enabled").IsTrue() {
		name := expiry.Get("AttributeName").Text()
		keys := slices.Concat(s.primary.keys, []string{name})
		s.secondary = append(s.secondary, &index{name: expiryIndex, sort: []keyPart{{name, item.Number}}, keys: keys, projected: keys})
	}
	return s
}

func indexOf(definition value.Value, types map[string]item.Type, tableKeys []string) *index {
	x := &index{name: definition.Get("IndexName").Text(), keys: slices.Clone(tableKeys)}
	for _, element := range definition.Get("KeySchema").Items() {
		name := element.Get("AttributeName").Text()
		if part := (keyPart{name, types[name]}); element.Get("KeyType").Text() == "HASH" {
			x.partition = append(x.partition, part)
		} else {
			x.sort = append(x.sort, part)
		}
		if !slices.Contains(x.keys, name) {
			x.keys = append(x.keys, name)
		}
	}
	if projection := definition.Get("Projection"); projection.IsMap() && projection.Get("ProjectionType").Text() != "ALL" {
		x.projected = slices.Concat(x.keys, projection.Get("NonKeyAttributes").Texts())
	}
	return x
}

// named returns a secondary index, or nil.
func (s schema) named(name string) *index {
	if i := slices.IndexFunc(s.secondary, func(x *index) bool { return x.name == name }); i >= 0 {
		return s.secondary[i]
	}
	return nil
}

func (x *index) parts() []keyPart { return slices.Concat(x.partition, x.sort) }

func (x *index) isLike(other *index) bool {
	return other != nil && slices.Equal(x.partition, other.partition) && slices.Equal(x.sort, other.sort) && slices.Equal(x.projected, other.projected)
}

// position returns the digest of an item's partition key, which spreads partitions as on AWS, and then its sort key.
func (x *index) position(it item.Item) string {
	join := func(parts []keyPart) string {
		var joined strings.Builder
		for _, part := range parts {
			joined.WriteString(it.Get(part.name).Key())
		}
		return joined.String()
	}
	digest := sha256.Sum256([]byte(join(x.partition)))
	return string(digest[:digestSize]) + join(x.sort)
}

// id returns where an item is stored in an index. Entries with one key are in the table's order.
func (s schema) id(x *index, it item.Item) string {
	if x == s.primary {
		return x.position(it)
	}
	return x.position(it) + s.primary.position(it)
}

// entry returns what an index holds of an item, or nil. An item from before the index may have a key that does not fit.
func (x *index) entry(it item.Item) item.Item {
	switch {
	case it == nil || !x.hasKey(it) || x.checkKey(it) != nil:
		return nil
	case x.projected == nil:
		return it
	}
	return it.Pick(x.projected)
}

func (x *index) hasKey(it item.Item) bool {
	return !slices.ContainsFunc(x.parts(), func(part keyPart) bool { return it.Get(part.name).Type != part.kind })
}

// checkKey refuses the values that no key may have.
func (x *index) checkKey(it item.Item) error {
	for i, part := range x.parts() {
		switch v := it.Get(part.name); {
		case !v.Exists():
		case v.Type != part.kind:
			return item.BadParameter("Type mismatch for Index Key %s Expected: %s Actual: %s IndexName: %s", part.name, part.kind, v.Type, x.name)
		case v.Text == "":
			return x.refuseEmpty(part)
		case i < len(x.partition) && v.Size() > maxPartitionKey:
			return item.BadParameter("Size of hashkey has exceeded the maximum size limit of%d bytes", maxPartitionKey)
		case i >= len(x.partition) && v.Size() > maxSortKey:
			return item.BadParameter("Aggregated size of all range keys has exceeded the size limit of %d bytes", maxSortKey)
		}
	}
	return nil
}

func (x *index) refuseEmpty(part keyPart) error {
	const invalid, empty = "One or more parameter values are not valid. ", "The AttributeValue for a key attribute cannot contain an empty %s value. "
	kind := "string"
	if part.kind == item.Binary {
		kind = "binary"
	}
	if x.name == "" {
		return item.Invalidf(invalid+empty+"Key: %s", kind, part.name)
	}
	return item.Invalidf(invalid+"A value specified for a secondary index key is not supported. "+empty+"IndexName: %s, IndexKey: %s", kind, x.name, part.name)
}

// parseKey reads the key of an item in an index, which must have just those attributes.
func (s schema) parseKey(x *index, shown value.Value) (item.Item, error) {
	key, err := item.Parse(shown)
	switch {
	case err != nil:
		return nil, err
	case len(key) != len(x.keys) || !x.hasKey(key) || !s.primary.hasKey(key):
		return nil, errKeySchema
	}
	return key, s.primary.checkKey(key)
}

// checkItem refuses an item whose keys do not fit the table or an index.
func (s schema) checkItem(it item.Item) error {
	for _, part := range s.primary.parts() {
		if v := it.Get(part.name); !v.Exists() {
			return item.BadParameter("Missing the key %s in the item", part.name)
		} else if v.Type != part.kind {
			return item.BadParameter("Type mismatch for key %s expected: %s actual: %s", part.name, part.kind, v.Type)
		}
	}
	err := s.primary.checkKey(it)
	for _, x := range s.secondary {
		if err == nil && x.name != expiryIndex {
			err = x.checkKey(it)
		}
	}
	return err
}
