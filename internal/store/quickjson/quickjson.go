// Package quickjson writes records as encoding/json does, in a fraction of the time.
//
// A commit spends most of its time on encoding, and encoding/json spends most of that on
// allocating and then checking again what values and times have written. Here they append
// to the caller's buffer. Any type that records seldom hold is left to encoding/json.
package quickjson

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"formwork/internal/value"
)

// Encoder remembers how each type is written. Its zero value is ready, for one goroutine at a time.
type Encoder struct {
	writers map[reflect.Type]*writer
	err     error
}

type writer func(out []byte, v reflect.Value) []byte

// Storer is a record whose JSON is that of another form of it.
type Storer interface{ Stored() any }

// Append appends a record's JSON.
func (e *Encoder) Append(out []byte, record any) ([]byte, error) {
	if record, hasOwnForm := record.(Storer); hasOwnForm {
		return e.Append(out, record.Stored())
	}
	v := reflect.ValueOf(record)
	e.err = nil
	out = (*e.writerOf(v.Type()))(out, v)
	return out, e.err
}

// writerOf returns a pointer, which for a type that holds itself is filled in later.
func (e *Encoder) writerOf(t reflect.Type) *writer {
	if known := e.writers[t]; known != nil {
		return known
	}
	if e.writers == nil {
		e.writers = map[reflect.Type]*writer{}
	}
	w := new(writer)
	e.writers[t] = w
	*w = e.newWriter(t)
	return w
}

func (e *Encoder) newWriter(t reflect.Type) writer {
	switch kind, pointer := t.Kind(), reflect.PointerTo(t); {
	case t == reflect.TypeFor[value.Value]():
		return func(out []byte, v reflect.Value) []byte { return as[value.Value](v).AppendStored(out) }
	case t == reflect.TypeFor[time.Time]():
		return func(out []byte, v reflect.Value) []byte {
			return append(as[time.Time](v).AppendFormat(append(out, '"'), time.RFC3339Nano), '"')
		}
	case pointer.Implements(reflect.TypeFor[json.Marshaler]()), pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
	case kind == reflect.String:
		return func(out []byte, v reflect.Value) []byte { return value.AppendQuoted(out, v.String()) }
	case kind == reflect.Bool:
		return func(out []byte, v reflect.Value) []byte { return strconv.AppendBool(out, v.Bool()) }
	case kind >= reflect.Int && kind <= reflect.Int64:
		return func(out []byte, v reflect.Value) []byte { return strconv.AppendInt(out, v.Int(), 10) }
	case kind == reflect.Pointer:
		element := e.writerOf(t.Elem())
		return orNull(func(out []byte, v reflect.Value) []byte { return (*element)(out, v.Elem()) })
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return orNull(listOf(e.writerOf(t.Elem())))
	case kind == reflect.Struct:
		if fields, isPlain := e.fieldsOf(t); isPlain {
			return objectOf(fields)
		}
	}
	return func(out []byte, v reflect.Value) []byte {
		if v.CanAddr() {
			v = v.Addr()
		}
		encoded, err := json.Marshal(v.Interface())
		e.err = cmp.Or(e.err, err)
		return append(out, encoded...)
	}
}

func as[T any](v reflect.Value) T {
	typed, _ := reflect.TypeAssert[T](v)
	return typed
}

func orNull(w writer) writer {
	return func(out []byte, v reflect.Value) []byte {
		if v.IsNil() {
			return append(out, "null"...)
		}
		return w(out, v)
	}
}

func listOf(item *writer) writer {
	return func(out []byte, v reflect.Value) []byte {
		out = append(out, '[')
		for i := range v.Len() {
			if i > 0 {
				out = append(out, ',')
			}
			out = (*item)(out, v.Index(i))
		}
		return append(out, ']')
	}
}

type field struct {
	index []int
	// label is the comma, the key and the colon.
	label     string
	isOmitted func(reflect.Value) bool
	write     *writer
}

// fieldsOf returns a struct's members, unless it takes the finer rules of encoding/json to tell them.
func (e *Encoder) fieldsOf(t reflect.Type) (fields []field, isPlain bool) {
	for f := range t.Fields() {
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		more := []field{{label: `,"` + cmp.Or(name, f.Name) + `":`}}
		switch {
		case f.Anonymous && f.Tag == "" && f.Type.Kind() == reflect.Struct:
			if more, isPlain = e.fieldsOf(f.Type); !isPlain {
				return nil, false
			}
		case f.Anonymous || option != "" && option != "omitempty" && option != "omitzero":
			return nil, false
		case !f.IsExported() || f.Tag.Get("json") == "-":
			continue
		default:
			more[0].isOmitted, more[0].write = omission(f.Type, option), e.writerOf(f.Type)
		}
		for _, member := range more {
			if slices.ContainsFunc(fields, func(other field) bool { return other.label == member.label }) {
				return nil, false
			}
			member.index = slices.Concat(f.Index, member.index)
			fields = append(fields, member)
		}
	}
	return fields, true
}

type zeroer interface{ IsZero() bool }

// omission returns the test for leaving a field out, or nil.
func omission(t reflect.Type, option string) func(reflect.Value) bool {
	switch kind := t.Kind(); {
	case option == "" || option == "omitempty" && kind == reflect.Struct:
		return nil
	case option == "omitempty" && (kind == reflect.String || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Array):
		return func(v reflect.Value) bool { return v.Len() == 0 }
	case t == reflect.TypeFor[value.Value]():
		return func(v reflect.Value) bool { return as[value.Value](v).IsZero() }
	case t == reflect.TypeFor[time.Time]():
		return func(v reflect.Value) bool { return as[time.Time](v).IsZero() }
	case option == "omitzero" && t.Implements(reflect.TypeFor[zeroer]()):
		return func(v reflect.Value) bool { return v.IsZero() || as[zeroer](v).IsZero() }
	}
	return reflect.Value.IsZero
}

func objectOf(fields []field) writer {
	return func(out []byte, v reflect.Value) []byte {
		start := len(out)
		for i := range fields {
			f := &fields[i]
			if member := v.FieldByIndex(f.index); f.isOmitted == nil || !f.isOmitted(member) {
				out = (*f.write)(append(out, f.label...), member)
			}
		}
		if len(out) == start {
			return append(out, "{}"...)
		}
		out[start] = '{' // in place of the first comma
		return append(out, '}')
	}
}
