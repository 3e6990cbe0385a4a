package inputtemplate

import (
	"errors"
	"strings"
	"testing"

	"formwork/internal/value"
)

var fillCases = map[string]string{
	`{"a": <text>, "b": "is <text>", "c": <map>, "d": <none>}`: `{"a": "hi", "b": "is hi", "c": {"k":["v",1]}, "d": ""}`,
	"\"<map> <none>\"\n\"<text>\"":                             "\"{k:[v,1]} \"\n\"hi\"",
	`[<quote>]`:                                                `["a \"b\""]`,
	`{"a": "<map>"}`:                                           "",
	`"<quote>!"`:                                               "",
}

func TestFill(t *testing.T) {
	values, _ := value.ParseJSON(`{"text": "hi", "map": {"k": ["v", 1]}, "quote": "a \"b\""}`)
	for template, want := range fillCases {
		got, err := Parse(template).Fill(func(name string) value.Value { return values.Get(name) })
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s: %s, %v", template, got, err)
		}
	}
	large := value.String(strings.Repeat("x", MaxOutput/2))
	if _, err := Parse(`[<a>, <a>]`).Fill(func(string) value.Value { return large }); !errors.Is(err, ErrTooLarge) {
		t.Error(err)
	}
}

// A template that passes its check gives JSON when its values are plain words.
func FuzzFill(f *testing.F) {
	for template := range fillCases {
		f.Add(template)
	}
	f.Fuzz(func(t *testing.T, text string) {
		template := Parse(text)
		_, err := template.Fill(func(string) value.Value { return value.String("word") })
		if err != nil && template.CheckJSON() == nil && len(text) < MaxOutput/4 && !strings.Contains(text, `\u`) {
			t.Error(err)
		}
	})
}
