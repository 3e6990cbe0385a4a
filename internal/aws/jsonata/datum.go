package jsonata

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/value"
)

// datum is JSONata's value: nil for undefined, null, a bool, a float64, a string, an *array, an *object or a *function.
type datum any

type null struct{}

type array struct {
	items []datum
	// isSequence marks the results of a query, of which one stands for itself unless isKept.
	isSequence, isKept bool
	// isBuilt marks an array that a step of a path has made, which is not flattened.
	isBuilt bool
}

func sequence(items []datum) *array { return &array{items: items, isSequence: true} }

// collapse turns a sequence of no or one item into that.
func collapse(d datum) datum {
	switch a, isArray := d.(*array); {
	case !isArray || !a.isSequence:
	case len(a.items) == 0:
		return nil
	case len(a.items) == 1 && !a.isKept:
		return a.items[0]
	}
	return d
}

// itemsOf takes anything but an array for an array of itself.
func itemsOf(d datum) []datum {
	if a, isArray := d.(*array); isArray {
		return a.items
	} else if d == nil {
		return nil
	}
	return []datum{d}
}

// object keeps the order of its keys. One that has a source converts its fields as they are read, and is never changed.
type object struct {
	source value.Value
	order  []string
	fields map[string]datum
}

func (o *object) keys() []string {
	if o.order == nil && o.source.Len() > 0 {
		o.order = o.source.Keys()
		for _, entry := range o.source.Entries() {
			o.put(entry.Key, adopt(entry.Value))
		}
	}
	return o.order
}

// fewKeys is how many keys of a source are searched one by one.
const fewKeys = 32

func (o *object) get(key string) datum {
	if o.source.Len() > fewKeys {
		o.keys()
	}
	d, isKnown := o.fields[key]
	if !isKnown && o.order == nil && o.source.Has(key) {
		d = adopt(o.source.Get(key))
		o.put(key, d)
	}
	return d
}

func (o *object) put(key string, d datum) {
	if o.fields == nil {
		o.fields = map[string]datum{}
	}
	o.fields[key] = d
}

func (o *object) set(key string, d datum) *object {
	if d != nil {
		if o.fields[key] == nil {
			o.order = append(o.order, key)
		}
		o.put(key, d)
	}
	return o
}

func adopt(v value.Value) datum {
	switch v.Kind() {
	case value.KindNull:
		return null{}
	case value.KindBool:
		return v.IsTrue()
	case value.KindNumber:
		number, _ := strconv.ParseFloat(v.Text(), 64) // one that is too large is infinite, and refused where it is used
		return number
	case value.KindString:
		return v.Text()
	case value.KindMap:
		return &object{source: v}
	case value.KindList:
		items := make([]datum, v.Len())
		for i, item := range v.Items() {
			items[i] = adopt(item)
		}
		return &array{items: items}
	default:
		return nil
	}
}

// export returns a datum as JSON, in which a function is an empty text.
func (e *evaluator) export(d datum, depth int) value.Value {
	if e.spend(1); depth > value.MaxDepth {
		fail("a value is nested more than %d deep", value.MaxDepth)
	}
	switch d := d.(type) {
	case null:
		return value.Null()
	case bool:
		return value.Bool(d)
	case float64:
		return value.Number(formatNumber(finite(d)))
	case string:
		return value.String(e.text(d))
	case *function:
		return value.String("")
	case *array:
		items := make([]value.Value, len(d.items))
		for i, item := range d.items {
			items[i] = e.export(item, depth+1)
		}
		return value.List(items...)
	case *object:
		if d.source.IsMap() {
			e.spend(d.source.Size() / bytesPerStep)
			return d.source
		}
		entries := make([]value.Entry, len(d.order))
		for i, key := range d.order {
			entries[i] = value.Pair(e.text(key), e.export(d.fields[key], depth+1))
		}
		return value.Map(entries...)
	}
	return value.Value{}
}

func finite(number float64) float64 {
	if math.IsInf(number, 0) || math.IsNaN(number) {
		fail("a number is out of range")
	}
	return number
}

// formatNumber writes a number as JavaScript does.
func formatNumber(number float64) string {
	if size := math.Abs(number); size == 0 {
		return "0"
	} else if size < 1e-6 || size >= 1e21 {
		return strings.Replace(strconv.FormatFloat(number, 'e', -1, 64), "e-0", "e-", 1)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// stringify is $string, which keeps 15 digits of a fraction.
func (e *evaluator) stringify(d datum) string {
	if text, isText := d.(string); isText || d == nil {
		return text
	} else if _, isFunction := d.(*function); isFunction {
		return ""
	}
	return e.export(d, 0).Rewrite(func(v value.Value) value.Value {
		if v.Kind() != value.KindNumber {
			return v
		}
		number, _ := strconv.ParseFloat(v.Text(), 64)
		if number != math.Trunc(number) {
			number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
		}
		return value.Number(formatNumber(number))
	}).JSON()
}

func (e *evaluator) isTrue(d datum) bool {
	defer e.descend()()
	switch d := d.(type) {
	case bool:
		return d
	case float64:
		return d != 0
	case string:
		return d != ""
	case *array:
		return slices.ContainsFunc(d.items, e.isTrue)
	case *object:
		return len(d.keys()) > 0
	}
	return false
}

func (e *evaluator) equal(a, b datum) bool {
	defer e.descend()()
	switch a := a.(type) {
	case string:
		e.text(a)
	case *array:
		other, isArray := b.(*array)
		return isArray && slices.EqualFunc(a.items, other.items, e.equal)
	case *object:
		other, isObject := b.(*object)
		return isObject && len(a.keys()) == len(other.keys()) &&
			!slices.ContainsFunc(a.keys(), func(key string) bool { return !e.equal(a.get(key), other.get(key)) })
	}
	return a == b
}

func typeOf(d datum) string {
	switch d.(type) {
	case null:
		return "null"
	case bool:
		return "boolean"
	case float64:
		return "number"
	case string:
		return "string"
	case *array:
		return "array"
	case *object:
		return "object"
	case *function:
		return "function"
	}
	return "undefined"
}
