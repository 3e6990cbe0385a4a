// Package eventpattern parses and applies EventBridge's event patterns. The filter policies
// of SNS and the filters of Lambda and Pipes are in the same language.
package eventpattern

import (
	"fmt"
	"slices"
	"strconv"

	"formwork/internal/value"
)

// Pattern matches an object if all of its fields do and, if it has alternatives, one of those.
type Pattern struct {
	Fields []Field
	Or     []Pattern
}

// Field matches if one of its matchers does. Without any, Nested must match.
type Field struct {
	Name     string
	Matchers []Matcher
	Nested   Pattern
}

// Error is what is wrong with a pattern.
type Error struct {
	Path value.Path
	Text string
	// Reason is the same in EventBridge's words.
	Reason string
}

func (e *Error) Error() string {
	if len(e.Path) == 0 {
		return e.Text
	}
	return "at " + e.Path.String() + ", " + e.Text
}

func fault(path value.Path, reason, format string, args ...any) error {
	return &Error{path, fmt.Sprintf(format, args...), reason}
}

// Parse reads a pattern. It takes an empty one, which not every service does. The error is an [*Error].
func Parse(v value.Value) (Pattern, error) {
	if !v.IsMap() {
		return Pattern{}, fault(nil, "Filter is not an object", "a pattern must be an object")
	}
	return parse(v, nil)
}

func parse(v value.Value, path value.Path) (p Pattern, err error) {
	if v.Len() == 0 && path != nil {
		return p, fault(path, "Empty objects are not allowed", "an object cannot be empty")
	}
	for _, entry := range v.Entries() {
		field, here := Field{Name: entry.Key}, path.Child(entry.Key)
		switch given := entry.Value; {
		case entry.Key == "$or" && given.IsList() && !slices.ContainsFunc(given.Items(), isMatcher):
			if p.Or, err = each(given, here, parse); err == nil && len(p.Or) < 2 {
				err = fault(here, "There must have at least 2 Objects in $or relationship.", "$or needs at least two alternatives")
			}
		case given.IsMap():
			field.Nested, err = parse(given, here)
			p.Fields = append(p.Fields, field)
		case !given.IsList():
			err = fault(here, `"`+entry.Key+`" must be an object or an array`, "the value must be in a list")
		case given.Len() == 0:
			err = fault(here, "Empty arrays are not allowed", "a list cannot be empty")
		default:
			field.Matchers, err = each(given, here, parseMatcher)
			p.Fields = append(p.Fields, field)
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

func each[T any](list value.Value, path value.Path, read func(value.Value, value.Path) (T, error)) ([]T, error) {
	all := make([]T, list.Len())
	for i, item := range list.Items() {
		var err error
		if all[i], err = read(item, path.Child(strconv.Itoa(i))); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// IsNested reports whether any field looks into an object.
func (p Pattern) IsNested() bool {
	return slices.ContainsFunc(p.Fields, func(f Field) bool { return f.Matchers == nil }) || slices.ContainsFunc(p.Or, Pattern.IsNested)
}

// Keys returns how many fields have matchers, in the alternative that has most.
func (p Pattern) Keys() (keys int) {
	for _, alternative := range p.Or {
		keys = max(keys, alternative.Keys())
	}
	for _, field := range p.Fields {
		keys += max(field.Nested.Keys(), 1)
	}
	return keys
}

// Combinations returns in how many ways one matcher can be chosen for each field.
func (p Pattern) Combinations() float64 {
	count := 0.0
	for _, alternative := range p.Or {
		count += alternative.Combinations()
	}
	count = max(count, 1)
	for _, field := range p.Fields {
		count *= max(float64(len(field.Matchers)), field.Nested.Combinations())
	}
	return count
}
