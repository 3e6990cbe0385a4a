package wire

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"formwork/internal/value"
	"formwork/internal/wire/model"
)

// validate checks required members and bounds, and words the first violation as AWS does.
func validate(protocol model.Protocol, shape *model.Shape, input value.Value) error {
	found := violation(shape, input)
	switch {
	case found == nil:
		return nil
	case found.value.IsAbsent() && protocol == model.EC2:
		return refuse(missingParameter, "The request must contain the parameter %s", strings.Join(found.path, "."))
	}
	kind, shown := invalidParameter, fmt.Sprintf("'%.256s' ", found.value.String())
	if found.value.IsAbsent() {
		kind, shown = missingParameter, "null "
	} else if found.value.HasSecret() {
		shown = ""
	}
	for i, step := range found.path {
		found.path[i] = strings.ToLower(step[:1]) + step[1:]
	}
	return refuse(kind, "1 validation error detected: Value %sat '%s' failed to satisfy constraint: Member must %s",
		shown, strings.Join(found.path, "."), found.rule)
}

type violated struct {
	path  []string
	value value.Value
	rule  string
}

func (v *violated) under(steps ...string) *violated {
	v.path = append(steps, v.path...)
	return v
}

func violation(shape *model.Shape, v value.Value) *violated {
	if v.IsAbsent() {
		if shape.Required && shape.Location != model.AsStream {
			return &violated{rule: "not be null"}
		}
		return nil
	}
	if rule := brokenBound(shape, v); rule != "" {
		return &violated{value: v, rule: rule}
	}
	switch shape.Type {
	case model.Struct:
		for _, member := range shape.Members {
			if found := violation(member, v.Get(member.Name)); found != nil {
				return found.under(member.Name)
			}
		}
	case model.List:
		for i, item := range v.Items() {
			if found := violation(shape.Item, item); found != nil {
				return found.under(strconv.Itoa(i+1), "member")
			}
		}
	case model.Map:
		for _, entry := range v.Entries() {
			if found := violation(shape.Item, entry.Value); found != nil {
				return found.under("value")
			}
		}
	}
	return nil
}

func brokenBound(shape *model.Shape, v value.Value) string {
	size, measure := int64(v.Len()), "length"
	switch shape.Type {
	case model.String:
		size = int64(utf8.RuneCountInString(v.Text()))
	case model.Blob:
		size = int64(len(strings.TrimRight(v.Text(), "="))) * 3 / 4
	case model.Integer:
		size, _ = strconv.ParseInt(v.Text(), 10, 64)
		measure = "value"
	case model.Float:
		return ""
	}
	switch {
	case shape.Min != 0 && size < shape.Min:
		return fmt.Sprintf("have %s greater than or equal to %d", measure, shape.Min)
	case shape.Max != 0 && size > shape.Max:
		return fmt.Sprintf("have %s less than or equal to %d", measure, shape.Max)
	}
	return ""
}
