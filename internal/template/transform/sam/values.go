package sam

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/template"
	"formwork/internal/value"
)

// fields are the keys of a map that is being written. Absent ones are left out.
type fields map[string]value.Value

func object(f fields) value.Value {
	entries := make([]value.Entry, 0, len(f))
	for _, key := range slices.Sorted(maps.Keys(f)) {
		entries = append(entries, value.Pair(key, f[key]))
	}
	return value.Map(entries...)
}

func str(s string) value.Value                     { return value.String(s) }
func list(items ...value.Value) value.Value        { return value.List(items...) }
func single(key string, v value.Value) value.Value { return value.Map(value.Pair(key, v)) }

func ref(id string) value.Value          { return single("Ref", str(id)) }
func noValue() value.Value               { return ref("AWS::NoValue") }
func sub(s string) value.Value           { return single("Fn::Sub", str(s)) }
func getAtt(id, name string) value.Value { return single("Fn::GetAtt", value.Strings(id, name)) }

func subWith(s string, variables fields) value.Value {
	return single("Fn::Sub", list(str(s), object(variables)))
}

func ifElse(condition, then, otherwise value.Value) value.Value {
	return single("Fn::If", list(condition, then, otherwise))
}

// onlyIf returns v under a condition, or as it is if the condition is absent.
func onlyIf(condition, v value.Value) value.Value {
	if condition.IsAbsent() {
		return v
	}
	return ifElse(condition, v, noValue())
}

// when returns v if wanted, and otherwise nothing.
func when(wanted bool, v value.Value) value.Value {
	if !wanted {
		return value.Value{}
	}
	return v
}

func isGiven(v value.Value) bool { return !v.IsAbsent() && v.Kind() != value.KindNull }

// given returns v, or nothing in place of null.
func given(v value.Value) value.Value { return when(isGiven(v), v) }

// nonEmpty returns v unless it is null, false, zero or empty, all of which SAM often takes for absent.
func nonEmpty(v value.Value) value.Value { return when(isOn(v), v) }

func isOn(v value.Value) bool {
	switch v.Kind() {
	case value.KindBool:
		return v.IsTrue()
	case value.KindNumber:
		n, err := strconv.ParseFloat(v.Text(), 64)
		return err != nil || n != 0
	default:
		return v.Text() != "" || v.Len() > 0
	}
}

// isOff reports whether v is written, but as something that SAM takes for false. The string "false" is not.
func isOff(v value.Value) bool { return !v.IsAbsent() && !isOn(v) }

// isTrue reports whether v is the boolean true. Where SAM asks for that, the string "true" will not do.
func isTrue(v value.Value) bool { return v.Kind() == value.KindBool && v.IsTrue() }

func isFalse(v value.Value) bool { return strings.EqualFold(v.Text(), "false") }

// isCall reports whether v is a call of an intrinsic function.
func isCall(v value.Value) bool {
	if !v.IsMap() || v.Len() != 1 {
		return false
	}
	name := v.Entries()[0].Key
	return name == "Ref" || name == "Condition" || strings.HasPrefix(name, "Fn::")
}

func isNoValue(v value.Value) bool { return isCall(v) && v.Get("Ref").Text() == "AWS::NoValue" }

// referent returns the logical id that a Ref or Fn::GetAtt names, or "".
func referent(v value.Value) string {
	if !isCall(v) {
		return ""
	}
	id, _ := template.GetAttArguments(v.Get("Fn::GetAtt"))
	return v.Get("Ref").Or(id).Text()
}

// eachBranch applies change to v or, if that is a Fn::If, to each outcome that has a value.
func eachBranch(v value.Value, change func(value.Value) value.Value) value.Value {
	switch arguments := v.Get("Fn::If"); {
	case isNoValue(v):
		return v
	case isCall(v) && arguments.IsList() && arguments.Len() == 3:
		then, otherwise := eachBranch(arguments.Index(1), change), eachBranch(arguments.Index(2), change)
		return v.With("Fn::If", arguments.WithItems([]value.Value{arguments.Index(0), then, otherwise}))
	default:
		return change(v)
	}
}

// branches returns what eachBranch would visit.
func branches(v value.Value) []value.Value {
	var found []value.Value
	eachBranch(v, func(branch value.Value) value.Value {
		found = append(found, branch)
		return branch
	})
	return found
}

// asList returns the items of a list, or any other value as the only item.
func asList(v value.Value) []value.Value {
	if v.IsList() || !isGiven(v) {
		return v.Items()
	}
	return []value.Value{v}
}

// appendNew appends the items that a list does not hold yet.
func (l *limits) appendNew(v value.Value, items ...value.Value) value.Value {
	all := slices.Clone(asList(v))
	for _, item := range items {
		const bytesPerStep = 16
		l.step((len(all) + 1) * item.Size() / bytesPerStep)
		if !slices.ContainsFunc(all, func(other value.Value) bool { return value.Equal(item, other) }) {
			all = append(all, item)
		}
	}
	return v.WithItems(all)
}

// pick returns the entries of a map that have one of the keys.
func pick(v value.Value, keys ...string) value.Value {
	return value.Map(slices.DeleteFunc(slices.Clone(v.Entries()), func(entry value.Entry) bool {
		return !slices.Contains(keys, entry.Key)
	})...)
}

func withoutNulls(v value.Value) value.Value { return v.MapChildren(given) }
