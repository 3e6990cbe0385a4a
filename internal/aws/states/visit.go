package states

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"formwork/internal/aws/jsonpath"
	"formwork/internal/value"
)

const (
	// MaxPayload bounds, in bytes, what an execution, a state or a task takes and gives, and each variable.
	MaxPayload = 256 << 10
	// maxVariables bounds all the variables of a scope together.
	maxVariables = 10 << 20
	// maxWork bounds, by [value.Value.Size], the values that one field's paths and calls give.
	maxWork = 64 << 20
)

// Visit is one stay in a state. It keeps its first failure, after which its methods return nothing of use.
type Visit struct {
	*State
	// Input is the state's raw input, Context the context object, and Variables a map of those in scope.
	Input, Context, Variables value.Value
	Now                       time.Time
	// EventID is that of the state's entry into the history, which the cause of a failure names.
	EventID int
	Failure *Failure

	effective value.Value
	work      int
}

// data is what an expression reads: root is JSONPath's $, and the others are members of JSONata's $states.
type data struct{ root, result, errorOutput value.Value }

func (v *Visit) fail(name, format string, args ...any) {
	if v.Failure == nil {
		v.Failure = &Failure{Name: name, Cause: fmt.Sprintf("An error occurred while executing the state '%s' (entered at the event id #%d). ", v.Name, v.EventID) +
			fmt.Sprintf(format, args...)}
	}
}

// Refuse fails the visit for a value that the state cannot use, with the error of its language.
func (v *Visit) Refuse(format string, args ...any) {
	if v.Language == JSONata {
		v.fail(QueryError, format, args...)
	} else {
		v.fail(RuntimeError, format, args...)
	}
}

// Bounded fails the visit if a value is too large for a payload.
func (v *Visit) Bounded(payload value.Value) value.Value {
	if v.Failure == nil && (payload.Size() > MaxPayload/6 && len(payload.JSON()) > MaxPayload || isDeeper(payload, value.MaxDepth-storedDepth)) {
		v.Failure = &Failure{Name: dataLimitError, Cause: fmt.Sprintf(
			"The state/task '%s' returned a result with a size exceeding the maximum number of bytes service limit.", v.Name)}
	}
	return payload
}

// storedDepth leaves room for the records in which a payload is kept.
const storedDepth = 10

func isDeeper(v value.Value, depth int) bool {
	for _, item := range v.Items() {
		if depth == 0 || isDeeper(item, depth-1) {
			return true
		}
	}
	for _, entry := range v.Entries() {
		if depth == 0 || isDeeper(entry.Value, depth-1) {
			return true
		}
	}
	return false
}

// field evaluates one of the state's fields. One that is omitted is absent.
func (v *Visit) field(name string, e Expression, d data) value.Value {
	v.work = 0
	return v.evaluate(name, e, d)
}

func (v *Visit) evaluate(field string, e Expression, d data) (result value.Value) {
	if v.Failure != nil {
		return result
	}
	parts := make([]value.Value, len(e.Parts))
	for i, part := range e.Parts {
		parts[i] = v.evaluate(field, part, d)
	}
	switch e.Form {
	case Omitted, Literal:
		return e.Value
	case Array:
		return value.List(parts...)
	case Object:
		entries := make([]value.Entry, len(parts))
		for i, part := range parts {
			entries[i] = value.Pair(e.Keys[i], part)
		}
		return value.Map(entries...)
	case Selection:
		if result = v.selectIfThere(e.Path, d.root); result.IsAbsent() {
			v.Refuse("The JSONPath '%s' specified for the field '%s' could not be found in the input '%.1000s'", e.Path.Text, field, d.root.JSON())
		}
	case Call:
		result = v.call(e, parts)
	case Query:
		result = v.ask(field, e, d)
	}
	if v.work += result.Size(); v.work > maxWork {
		v.fail(dataLimitError, "The field '%s' handles more than %d MB.", field, maxWork>>20)
	}
	return result
}

func (v *Visit) selectIfThere(path jsonpath.Path, root value.Value) value.Value {
	selected, err := path.Select(func(name string) value.Value {
		switch name {
		case "$":
			return root
		case "$$":
			return v.Context
		case "$states":
			return v.statesVariable(data{})
		}
		return v.Variables.Get(name[1:])
	})
	if err != nil {
		v.Refuse("Invalid path '%s': %v", path.Text, err)
	}
	return selected
}

func (v *Visit) statesVariable(d data) value.Value {
	return value.Map(value.Pair("input", v.Input), value.Pair("context", v.Context), value.Pair("result", d.result), value.Pair("errorOutput", d.errorOutput))
}

func (v *Visit) ask(field string, e Expression, d data) value.Value {
	result, err := e.Query.Evaluate(v.Variables.With("states", v.statesVariable(d)), v.Now)
	if err != nil {
		v.Refuse("The JSONata expression '%s' specified for the field '%s' threw an error during evaluation. %v", e.Text, field, err)
	} else if result.IsAbsent() {
		v.Refuse("The JSONata expression '%s' specified for the field '%s' returned nothing (undefined).", e.Text, field)
	}
	return result
}

// narrow applies an InputPath or an OutputPath.
func (v *Visit) narrow(field string, path Expression, whole value.Value) value.Value {
	if path.Form == Literal { // null
		return value.Map()
	}
	return v.field(field, path, data{root: whole}).Or(whole)
}

// Effective returns the input after InputPath.
func (v *Visit) Effective() value.Value {
	if v.effective.IsAbsent() {
		v.effective = v.narrow("InputPath", v.InputPath, v.Input)
	}
	return v.effective
}

// Field evaluates a field over the effective input. One that is omitted is absent.
func (v *Visit) Field(name string, e Expression) value.Value {
	return v.field(name, e, data{root: v.Effective()})
}

// Payload returns what a task or the branches get.
func (v *Visit) Payload() value.Value {
	name := "Parameters"
	if v.Language == JSONata {
		name = "Arguments"
	}
	return v.Bounded(v.Field(name, v.Arguments).Or(v.Effective()))
}

// Number evaluates a field that must be a number in a range. One that is omitted gives the fallback.
func (v *Visit) Number(name string, e Expression, fallback, least, most float64) float64 {
	given := v.Field(name, e)
	if given.IsAbsent() {
		return fallback
	}
	number, err := strconv.ParseFloat(given.Text(), 64)
	if err != nil || number < least || number > most || given.Kind() != value.KindNumber && v.Language == JSONata {
		v.Refuse("The field '%s' must be a number from %.0f to %.0f, but was %.200s", name, least, most, given.JSON())
		return fallback
	}
	return number
}

// Whole is [Visit.Number] for a whole number.
func (v *Visit) Whole(name string, e Expression, fallback, least int) int {
	number := v.Number(name, e, float64(fallback), float64(least), math.MaxInt32)
	if number != math.Trunc(number) {
		v.Refuse("The field '%s' must be a whole number, but was %v", name, number)
	}
	return int(number)
}

func timeOf(v value.Value) (time.Time, bool) {
	at, err := time.Parse(time.RFC3339, v.Text())
	return at, err == nil
}

// WakeTime returns when a Wait state ends.
func (v *Visit) WakeTime() time.Time {
	if v.Timestamp.Form == Omitted {
		return v.Now.Add(time.Duration(v.Whole("Seconds", v.Seconds, 0, 0)) * time.Second)
	}
	given := v.Field("Timestamp", v.Timestamp)
	at, isTime := timeOf(given)
	if !isTime {
		v.Refuse("The field 'Timestamp' must be an ISO-8601 extended offset date-time, but was %.200s", given.JSON())
	}
	return at
}

// Throw sets the failure of a Fail state.
func (v *Visit) Throw() {
	text := func(name string, e Expression) string {
		given := v.Field(name, e)
		if !given.IsAbsent() && !given.IsString() {
			v.Refuse("The field '%s' must be a string, but was %.200s", name, given.JSON())
		}
		return given.Text()
	}
	if thrown := (&Failure{Name: text("Error", v.Error), Cause: text("Cause", v.Cause)}); v.Failure == nil {
		v.Failure = thrown
	}
}
