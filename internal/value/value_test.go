package value_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"formwork/internal/diag"
	"formwork/internal/value"
)

func parse(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestEditsLeaveTheOriginalAlone(t *testing.T) {
	original := parse(t, `{"a":{"b":[1]},"c":2,"d":3}`).With("e", value.Int(4))
	first, second := original.With("f", value.Null()), original.With("g", value.Bool(true))
	edited := original.WithPath([]string{"a", "b"}, original.Get("a", "b").Append(value.String("x"))).Without("c")
	got := fmt.Sprint(original, first.Keys(), second.Keys(), edited)
	if want := `{"a":{"b":[1]},"c":2,"d":3,"e":4} [a c d e f] [a c d e g] {"a":{"b":[1,"x"]},"d":3,"e":4}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSecretsSurviveStorageAndNeverPrint(t *testing.T) {
	secret := value.String("hunter2").Secret().From(value.Origin{Kind: value.FromParameter, Name: "Key"})
	derived := value.Strings("a", "hunter2!").DerivedFrom(secret)
	stored, err := json.Marshal(value.Map(value.Pair("list", derived), value.Pair("later", value.Unknown("why")), value.Pair("plain", value.Int(1))))
	var loaded value.Value
	if err != nil || json.Unmarshal(stored, &loaded) != nil {
		t.Fatal(err, string(stored))
	}
	if got := fmt.Sprint(loaded); got != `{"list":["****","****"],"later":"(known after deployment)","plain":1}` {
		t.Errorf("it prints as %s", got)
	}
	if loaded.Get("list").Index(1).Text() != "hunter2!" || fmt.Sprint(derived.Origins()) != "[Key]" {
		t.Errorf("the text or the origin is lost: %s, %v", stored, derived.Origins())
	}
}

func TestDiff(t *testing.T) {
	differences := value.Diff(parse(t, `{"same":30,"list":[1,2],"gone":1,"map":{"a":1}}`), parse(t, `{"map":{"a":2},"list":[1],"same":"30","new":{}}`))
	if got := fmt.Sprint(differences); got != "[{/map/a 1 2} {/list/1 2 } {/new  {}} {/gone 1 }]" {
		t.Error(got)
	}
}

func TestRangesSurviveStorage(t *testing.T) {
	file := &diag.File{Name: "t.json", Text: "{\n  \"é\": [1,\n   \"two\"]}"}
	source, err := value.ParseSource(file, nil)
	if err != nil {
		t.Fatal(err)
	}
	restored := parse(t, source.JSON()).Placed(file, source.Places(file))
	if got := fmt.Sprint(restored.Entry("é").KeyAt, restored.Get("é").Range(), restored.Get("é").Index(1).Range()); got != "t.json:2:3 t.json:2:8 t.json:3:4" {
		t.Error(got)
	}
}

func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1.10,-2e3,true,null,"\u00e9\n"],"a":{}}`, `[1,]`, `"\ud800"`, `01`, "\"\\", strings.Repeat("[", 300)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := value.ParseJSON(text)
		if err != nil {
			if json.Valid([]byte(text)) && !strings.Contains(err.Error(), "nested") {
				t.Errorf("valid JSON is refused: %v", err)
			}
			return
		}
		if again := parse(t, v.JSON()); !json.Valid([]byte(v.JSON())) || utf8.ValidString(text) && !value.Equal(v, again) {
			t.Errorf("it is written back as %s", v.JSON())
		}
	})
}
