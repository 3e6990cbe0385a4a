package jsonpath

import (
	"testing"

	"formwork/internal/value"
)

var selections = map[string]string{
	"$.a[-1].n": `3`, "$.missing": `null`, "$.a[*].n": `[1,2,3]`, "$.missing[*]": `[]`, "$.a[1:].n": `[2,3]`, "$.a[:-2].n": `[1]`,
	"$.a[0,2].n": `[1,3]`, "$..n": `[1,2,3]`, "$['b c','z']": `{"b c":2}`, "$.a.length()": `3`, "$.a[?(@.t)].n": `[1,2]`,
	"$.a[?(@.n >= $['b c'] && !(@.t == 'y'))].n": `[3]`, "$.a[?(@.t in ['x', 'z'] || @.n==3)].n": `[1,3]`,
	"$.a[?(@.t =~ /X/i)].n": `[1]`, "$..[?(@.n < 2)].t": `["x"]`,
}

func document(string) value.Value {
	v, _ := value.ParseJSON(`{"a": [{"n": 1, "t": "x"}, {"n": 2, "t": "y"}, {"n": 3}], "b c": 2}`)
	return v
}

func TestSelect(t *testing.T) {
	for text, want := range selections {
		path, _ := Parse(text)
		if got, err := path.Select(document); err != nil || got.JSON() != want {
			t.Errorf("%s gives %s (%v), want %s", text, got.JSON(), err, want)
		}
	}
}

func FuzzSelect(f *testing.F) {
	for text := range selections {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := Parse(text)
		if _, selectErr := path.Select(document); err != nil || selectErr != nil || !path.IsReference() {
			return
		}
		if put, err := path.Put(document(""), value.String("new")); err == nil {
			if got, _ := path.Select(func(string) value.Value { return put }); got.Text() != "new" {
				t.Errorf("%s does not find what it has put in %s", text, put)
			}
		}
	})
}
