package itemexpr_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"formwork/internal/aws/item"
	"formwork/internal/value"
)

// The model's item is a plain map, whose values are ints, strings, and lists of those.
type plain map[string]any

type dice struct {
	*rand.Rand
	values plain
}

func (d *dice) scalar() any {
	return []any{d.IntN(24) - 12, strings.Repeat("a", d.IntN(2)) + strings.Repeat("b", d.IntN(2))}[d.IntN(2)]
}

func (d *dice) item() plain {
	it := plain{"l": []any{d.scalar(), d.scalar(), d.scalar()}[:d.IntN(4)]}
	for _, name := range []string{"a", "b", "c"} {
		if d.IntN(4) > 0 {
			it[name] = d.scalar()
		}
	}
	return it
}

func (d *dice) constant(v any) string {
	key := fmt.Sprint(":v", len(d.values))
	d.values[key] = v
	return key
}

// path returns one, and its value in an item or nil.
func (d *dice) path(it plain) (string, any) {
	list, i := it["l"].([]any), d.IntN(7)
	switch {
	case i >= 4:
		return "abc"[i-4 : i-3], it["abc"[i-4:i-3]]
	case i < len(list):
		return fmt.Sprintf("l[%d]", i), list[i]
	}
	return fmt.Sprintf("l[%d]", i), nil
}

func typed(v any) any {
	switch v := v.(type) {
	case int:
		return plain{"N": fmt.Sprint(v)}
	case []any:
		list := []any{}
		for _, element := range v {
			list = append(list, typed(element))
		}
		return plain{"L": list}
	}
	return plain{"S": v}
}

func (it plain) shown() value.Value {
	all := plain{}
	for name, v := range it {
		all[name] = typed(v)
	}
	text, _ := json.Marshal(all)
	return parsed(string(text))
}

func (it plain) real() item.Item {
	converted, _ := item.Parse(it.shown())
	return converted
}

func less(a, b any) bool {
	if reflect.TypeOf(a) != reflect.TypeOf(b) {
		return false
	}
	if n, isNumber := a.(int); isNumber {
		return n < b.(int)
	}
	return a.(string) < b.(string)
}

func (d *dice) test(it plain) (string, bool) {
	path, a := d.path(it)
	b, other, n := d.scalar(), d.scalar(), d.IntN(12)-6
	text, isText := a.(string)
	number, isNumber := a.(int)
	switch d.IntN(11) {
	case 0:
		return path + " = " + d.constant(b), a == b
	case 1:
		return path + "<>" + d.constant(b), a != b
	case 2:
		return path + " < " + d.constant(b), less(a, b)
	case 3:
		return d.constant(b) + " >= " + path, less(a, b) || a == b
	case 4:
		return path + " between " + d.constant(n) + " and " + d.constant(n+5), isNumber && n <= number && number <= n+5
	case 5:
		return path + " IN (" + d.constant(b) + ", " + d.constant(other) + ")", a == b || a == other
	case 6:
		return "attribute_exists(" + path + ")", a != nil
	case 7:
		return "begins_with(" + path + ", " + d.constant("a") + ")", isText && strings.HasPrefix(text, "a")
	case 8:
		return "contains(l, " + d.constant(b) + ")", slices.Contains(it["l"].([]any), b)
	case 9:
		return "attribute_type(" + path + ", " + d.constant("N") + ")", isNumber
	}
	return "size(" + path + ") > " + d.constant(1), isText && len(text) > 1
}

// condition is alternatives of conjunctions, written with no more parentheses than precedence needs.
func (d *dice) condition(it plain, depth int) (string, bool) {
	var alternatives []string
	some := false
	for range 1 + d.IntN(2) {
		var tests []string
		all := true
		for range 1 + d.IntN(2) {
			text, holds := d.test(it)
			if depth > 0 && d.IntN(3) == 0 {
				inner, innerHolds := d.condition(it, depth-1)
				text, holds = "("+text+" OR "+inner+")", holds || innerHolds
			}
			if d.IntN(3) == 0 {
				text, holds = "NOT "+text, !holds
			}
			tests, all = append(tests, text), all && holds
		}
		alternatives, some = append(alternatives, strings.Join(tests, " AND ")), some || all
	}
	return strings.Join(alternatives, " OR "), some
}

func TestConditionsAgreeWithAModel(t *testing.T) {
	for seed := range uint64(3000) {
		d := &dice{rand.New(rand.NewPCG(seed, 0)), plain{}}
		it := d.item()
		expression, want := d.condition(it, 2)
		r := request("FilterExpression", expression, d.values.shown())
		if condition := r.Condition("FilterExpression"); r.Finish() != nil || condition.Holds(it.real()) != want {
			t.Fatalf("%s with %v on %v should be %t: %v", expression, d.values, it, want, r.Finish())
		}
	}
}

// operand returns one of SET, and its value, or nil if it has none.
func (d *dice) operand(it plain) (string, any) {
	path, v := d.path(it)
	n := d.IntN(9)
	switch number, isNumber := v.(int); d.IntN(5) {
	case 0:
		return path, v
	case 1:
		if isNumber {
			return path + " - " + d.constant(n), number - n
		}
		return path + " - " + d.constant(n), nil
	case 2:
		if v == nil {
			v = n
		}
		return "if_not_exists(" + path + ", " + d.constant(n) + ")", v
	}
	return d.constant(n), n
}

// update returns one, and the item after it, or nil if it must fail.
func (d *dice) update(it plain) (string, plain) {
	after, list, isValid := maps.Clone(it), append(slices.Clone(it["l"].([]any)), nil, nil, nil, nil), true
	sections := map[string][]string{}
	for _, i := range d.Perm(7)[:1+d.IntN(4)] {
		path, old := fmt.Sprintf("l[%d]", i), list[min(i, 3)]
		if i >= 4 {
			path = "abc"[i-4 : i-3]
			old = it[path]
		}
		var v any
		switch number, isNumber := old.(int); {
		case d.IntN(3) == 0:
			sections["REMOVE"] = append(sections["REMOVE"], path)
		case i >= 4 && d.IntN(3) == 0:
			sections["ADD"], v, isValid = append(sections["ADD"], path+" "+d.constant(3)), number+3, isValid && (isNumber || old == nil)
		default:
			var operand string
			operand, v = d.operand(it)
			sections["SET"], isValid = append(sections["SET"], path+" = "+operand), isValid && v != nil
		}
		if i < 4 {
			list[i] = v
		} else if after[path] = v; v == nil {
			delete(after, path)
		}
	}
	expression := ""
	for _, section := range slices.Sorted(maps.Keys(sections)) {
		expression += section + " " + strings.Join(sections[section], ", ") + " "
	}
	if after["l"] = slices.DeleteFunc(list, func(v any) bool { return v == nil }); !isValid {
		after = nil
	}
	return expression, after
}

func TestUpdatesAgreeWithAModel(t *testing.T) {
	for seed := range uint64(3000) {
		d := &dice{rand.New(rand.NewPCG(seed, 0)), plain{}}
		it := d.item()
		expression, want := d.update(it)
		r, old := request("UpdateExpression", expression, d.values.shown()), it.real()
		got, err := r.Update().Apply(old)
		if r.Finish() != nil || (err != nil) != (want == nil) || !got.Equal(want.real()) || !old.Equal(it.real()) {
			t.Fatalf("%s with %v on %v gives %s, %v, %v; want %v", expression, d.values, it, got.Show(), err, r.Finish(), want)
		}
	}
}
