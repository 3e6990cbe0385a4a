package cloud

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/rule"
	"formwork/internal/store"
	"formwork/internal/value"
)

// Index names an order of a type's rows: by some keys, and under one key oldest first.
type Index string

// The indexes that any type can have. See also [Cloud.DefineIndex].
const (
	// ByID is the order of the ids, which are its positions.
	ByID Index = "id"
	// ByAge has every row under the key "".
	ByAge Index = "age"
	// ByClientToken has the rows that a call with a token made.
	ByClientToken Index = "client token"

	byUse        Index = "use"
	byName       Index = "name"
	byCustomName Index = "custom name"
	// wordsPrefix is followed by the path of a property. The keys are its words.
	wordsPrefix = "words:"
)

// DefineIndex says what the keys of an index are. They must be text, and follow from the row alone.
func (c *Cloud) DefineIndex(name Index, keys func(Row) []string) { c.indexes[name] = keys }

func (c *Cloud) isDefined(name Index) bool {
	return c.indexes[name] != nil || name == byName || name == byCustomName || strings.HasPrefix(string(name), wordsPrefix)
}

func commonIndexes() map[Index]func(Row) []string {
	unkeyed := []string{""}
	return map[Index]func(Row) []string{
		ByID:          func(Row) []string { return unkeyed },
		ByAge:         func(Row) []string { return unkeyed },
		ByClientToken: func(row Row) []string { return Keyed(row.Notes().ClientToken) },
		byDue:         dueKeys,
		byUse:         func(row Row) []string { return row.Uses },
	}
}

func (c *Cloud) keysIn(name Index, scope aws.Scope) func(*Row) []string {
	if path, isWords := strings.CutPrefix(string(name), wordsPrefix); isWords {
		keys := strings.Split(path, ".")
		return func(row *Row) []string { return wordsAt(row.Model, keys, nil) }
	}
	switch tx := (&Tx{Scope: scope, cloud: c}); name {
	case byName:
		return func(row *Row) []string { return tx.names(*row) }
	case byCustomName:
		return func(row *Row) []string { return Keyed(tx.Type(row.Type).CustomName(row.Model)) }
	}
	keys := c.indexes[name]
	return func(row *Row) []string { return keys(*row) }
}

// Keyed returns the keys of a row that has one, or with "" none.
func Keyed(key string) []string {
	if key == "" {
		return nil
	}
	return []string{key}
}

// Position returns where a row stands under a key.
func Position(key string, row Row) string {
	return key + "\x00" + TimeKey(row.Created) + row.ID
}

// TimeKey returns a key that sorts as a time since 1970 does.
func TimeKey(at time.Time) string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(max(at.UnixMicro(), 0))))
}

// Under returns the range of the positions under a key.
func Under(key string) store.Range { return store.Range{From: key + "\x00", To: key + "\x01"} }

// names returns what a row of a type in the catalog goes by, besides its id.
func (tx *Tx) names(row Row) []string {
	names := []string{row.Ref, row.Text(tx.Type(row.Type).NameProperty), tx.ARN(row)}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || name == row.ID })
}

// unreadable is the word of a value that may stand for any text.
const unreadable = "?"

// wordsAt adds the words of the texts at a path, which may lead through lists. A resource is
// named in many ways, alone, in an ARN or a URL, with a path or a version; all hold the last word of its name.
func wordsAt(v value.Value, path []string, words []string) []string {
	switch {
	case rule.IsOpaque(v) || strings.Contains(v.Text(), `\`) || len(path) == 0 && v.IsMap() && v.Contains(rule.IsOpaque):
		return append(words, unreadable)
	case v.IsList():
		for _, item := range v.Items() {
			words = wordsAt(item, path, words)
		}
		return words
	case v.IsMap() && len(path) > 0:
		return wordsAt(v.Get(path[0]), path[1:], words)
	case v.Text() == "":
		return words
	}
	return append(words, wordsOf(v.Text())...)
}

func wordsOf(text string) []string {
	if arn, isARN := aws.SplitARN(text); isARN {
		text = arn.Resource
	}
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ':' || r == '/' || r == '|' || r <= ' ' })
	for i, word := range words {
		words[i] = strings.TrimSuffix(word, ".")
	}
	if len(words) == 0 {
		return []string{""}
	}
	return words
}

func lastWord(name string) string {
	words := wordsOf(name)
	return words[len(words)-1]
}
