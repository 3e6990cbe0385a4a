package quickjson_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"formwork/internal/cloud"
	"formwork/internal/diag"
	"formwork/internal/stack"
	"formwork/internal/store/quickjson"
	"formwork/internal/value"
)

type inner struct{ Name, Other string }

// awkward has what the records do not, so far.
type awkward struct {
	Shadowed struct {
		inner
		Name string
	}
	Pointing struct{ *stack.Signal }
	Quoted   struct {
		Count int `json:"count,string"`
	}
	Skipped string `json:"-"`
	Dash    string `json:"-,"` //nolint:staticcheck // this spelling is the case under test
	Bytes   []byte
	Pair    [2]int
	Ratio   float64 `json:",omitempty"`
	Small   uint8   `json:",omitempty"`
	Empty   struct{}
	Kept    inner    `json:",omitempty"`
	Nil     []string `json:",omitzero"`
	Next    *awkward `json:",omitempty"`
}

// fill gives about two in three parts of v a random content.
func fill(v reflect.Value, random *rand.Rand, depth int) {
	if !v.CanSet() || depth > 7 || depth > 0 && random.IntN(3) == 0 {
		return
	}
	text := []string{"", "plain text, and long enough", "\"quoted\" \\ <&> \n\x01", "é漢 \u2028", "not \xff UTF-8"}[random.IntN(5)]
	switch v.Addr().Interface().(type) {
	case *value.Value:
		v.Set(reflect.ValueOf(value.Map(value.Pair(text, value.List(value.String(text).Secret(), value.Int(3), value.Unknown(text))))))
		return
	case *time.Time:
		v.Set(reflect.ValueOf(time.Unix(random.Int64N(1<<32), random.Int64N(1e9)).In(time.FixedZone("", 3600*random.IntN(2)))))
		return
	case *diag.Range:
		v.Set(reflect.ValueOf(diag.Range{File: &diag.File{Name: "t.yaml", Text: "a: b\n"}, Line: 1, Column: 1, Width: 1}))
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random, depth+1)
	case reflect.Slice:
		length := random.IntN(3)
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		for i := range length {
			fill(v.Index(i), random, depth+1)
		}
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fill(item, random, depth+1)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf(text), item)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, random, depth+1)
		}
	default:
		if number := reflect.ValueOf(random.IntN(200) - 50); number.CanConvert(v.Type()) {
			v.Set(number.Convert(v.Type()))
		}
	}
}

func decoded(t *testing.T, data []byte) (document any) {
	t.Helper()
	if err := json.Unmarshal(data, &document); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return document
}

func TestItWritesWhatEncodingJSONDoes(t *testing.T) {
	var encoder quickjson.Encoder
	random := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []any{stack.Stack{}, stack.Resource{}, []stack.Event{}, stack.ChangeSet{}, &cloud.Row{}, awkward{}, "", true} {
		for range 200 {
			record := reflect.New(reflect.TypeOf(kind)).Elem()
			fill(record, random, 0)
			want, err := json.Marshal(record.Interface())
			got, quickErr := encoder.Append([]byte("before"), record.Interface())
			got, isAppended := bytes.CutPrefix(got, []byte("before"))
			if err != nil || quickErr != nil || !isAppended || !reflect.DeepEqual(decoded(t, got), decoded(t, want)) {
				t.Fatalf("%T:\n got %s (%v)\nwant %s (%v)", kind, got, quickErr, want, err)
			}
		}
	}
}

func TestAnErrorConcernsOneRecord(t *testing.T) {
	var encoder quickjson.Encoder
	if _, err := encoder.Append(nil, awkward{Ratio: math.NaN()}); err == nil {
		t.Error("a number that JSON cannot hold was written")
	}
	if _, err := encoder.Append(nil, awkward{}); err != nil {
		t.Errorf("the next record gives %v", err)
	}
}
