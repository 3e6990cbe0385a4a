package states

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"formwork/internal/aws/jsonpath"
	"formwork/internal/value"
)

// MaxItems bounds the items of a Map.
const MaxItems = 100_000

// Part returns the member of an object such as an ItemReader that has one of some keys.
func (e Expression) Part(keys ...string) Expression {
	if i := slices.IndexFunc(e.Keys, func(key string) bool { return slices.Contains(keys, key) }); i >= 0 {
		return e.Parts[i]
	}
	return Expression{}
}

// Limit evaluates a whole number of an ItemReader's or an ItemBatcher's, which a twin that ends in Path may give. It is 0 if there is none.
func (v *Visit) Limit(in Expression, name string) int {
	e := in.Part(name)
	if twin := in.Part(name + "Path"); twin.Form == Literal {
		path, err := jsonpath.Parse(twin.Value.Text())
		if err != nil {
			v.Refuse("The field '%sPath' is not a path: %v", name, err)
		}
		e = Expression{Form: Selection, Path: path}
	}
	return v.Whole(name, e, 0, 0)
}

// Iteration is what one run of a Map's processor gets, and how many items are in that.
type Iteration struct {
	Input value.Value
	Items int
}

// Iterations selects and batches the items of a Map: those that its ItemReader has read, or else those of its input.
func (v *Visit) Iterations(read value.Value) (all []Iteration) {
	items := read
	if items.IsAbsent() {
		items = v.Field("Items", v.Processor.Items).Or(v.Effective())
	}
	switch {
	case items.Len() > MaxItems:
		v.fail(RuntimeError, "formwork runs a Map over at most %d items.", MaxItems)
	case !items.IsList() && (!items.IsMap() || !v.Processor.IsDistributed):
		v.Refuse("The items of a Map must be an array, but were %.200s", items.JSON())
	}
	context := v.Context
	defer func() { v.Context = context }()
	for i := 0; i < items.Len() && v.Failure == nil; i++ {
		item, key := items.Index(i), value.Value{}
		if items.IsMap() {
			item, key = items.Entries()[i].Value, value.String(items.Entries()[i].Key)
		}
		if v.Arguments.Form != Omitted {
			v.Context = context.WithPath([]string{"Map", "Item"}, value.Map(value.Pair("Index", value.Int(i)), value.Pair("Key", key), value.Pair("Value", item)))
			item = v.Field("ItemSelector", v.Arguments)
		} else if items.IsMap() {
			item = value.Map(value.Pair("Key", key), value.Pair("Value", item))
		}
		all = append(all, Iteration{v.Bounded(item), 1})
	}
	if batcher := v.Processor.ItemBatcher; batcher.Form != Omitted {
		return v.batches(batcher, all)
	}
	return all
}

func (v *Visit) batches(batcher Expression, items []Iteration) (all []Iteration) {
	limit := func(name string, most int) int {
		if given := v.Limit(batcher, name); given > 0 {
			return min(given, most)
		}
		return most
	}
	mostItems, mostBytes := limit("MaxItemsPerBatch", math.MaxInt), limit("MaxInputBytesPerBatch", MaxPayload)
	empty := value.Map(value.Pair("BatchInput", v.Field("BatchInput", batcher.Part("BatchInput"))), value.Pair("Items", value.List()))
	for emptySize := len(empty.JSON()); len(items) > 0; {
		var batch []value.Value
		for size := emptySize - 1; len(items) > 0 && len(batch) < mostItems; items = items[1:] {
			if size += len(items[0].Input.JSON()) + 1; size > mostBytes && batch != nil {
				break
			}
			batch = append(batch, items[0].Input)
		}
		all = append(all, Iteration{v.Bounded(empty.With("Items", value.List(batch...))), len(batch)})
	}
	return all
}

// ReadItems returns the items in a file, by an ItemReader's ReaderConfig.
func ReadItems(text string, config value.Value) (value.Value, error) {
	switch kind := config.Get("InputType").Text(); kind {
	case "JSON":
		document, err := value.ParseJSON(text)
		for _, step := range strings.Split(config.Get("ItemsPointer").Text(), "/")[1:] {
			document = document.Follow(value.Path{strings.NewReplacer("~1", "/", "~0", "~").Replace(step)})
		}
		if err == nil && !document.IsList() && !document.IsMap() {
			err = errors.New("Attempting to map over non-iterable node.") //nolint:staticcheck // AWS's words
		}
		return document, err
	case "JSONL":
		var items []value.Value
		for line := range strings.Lines(text) {
			item, err := value.ParseJSON(line)
			if err != nil && strings.TrimSpace(line) != "" {
				return item, err
			}
			items = append(items, item)
		}
		return value.List(items...), nil
	case "CSV":
		return readCSV(text, config)
	default:
		return value.Value{}, fmt.Errorf("formwork does not implement the InputType %q", kind)
	}
}

func readCSV(text string, config value.Value) (value.Value, error) {
	reader := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\uFEFF")))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	if comma, isGiven := map[string]rune{"PIPE": '|', "SEMICOLON": ';', "SPACE": ' ', "TAB": '\t'}[config.Get("CSVDelimiter").Text()]; isGiven {
		reader.Comma = comma
	}
	var items []value.Value
	headers := config.Get("CSVHeaders").Texts()
	for len(items) <= MaxItems {
		record, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF):
			return value.List(items...), nil
		case err != nil:
			return value.Value{}, err
		case len(headers) == 0:
			headers = record
			continue
		}
		var item value.MapBuilder
		record = append(record, make([]string, max(len(headers)-len(record), 0))...)
		for i, header := range headers {
			item.Add(value.Pair(header, value.String(record[i])))
		}
		items = append(items, item.Value())
	}
	return value.List(items...), nil
}
