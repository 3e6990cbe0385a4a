package template_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"formwork/internal/diag"
	"formwork/internal/template"
)

func TestDecode(t *testing.T) {
	for source, want := range map[string]string{
		"a: [yes, off, y, N, ~]":               `{"a":[true,false,"y","N",null]}`,
		"a: [000000000017, '017', 0189, 1.10]": `{"a":[15,"017","0189",1.10]}`,
		"a: [2012-10-17, 1:30, 1e3, !!str 5]":  `{"a":["2012-10-17","1:30","1e3","5"]}`,
		"a: !GetAtt B.C.D":                     `{"a":{"Fn::GetAtt":["B","C.D"]}}`,
		"a: !Select [0, !GetAZs ]":             `{"a":{"Fn::Select":[0,{"Fn::GetAZs":""}]}}`,
		"a: !Ref 5":                            `{"a":{"Ref":"5"}}`,
		"a: 1\nb: 2\na: 3":                     `{"a":3,"b":2}`,
		"a: {<<: {b: 1, c: 1}, c: 2}":          `{"a":{"b":1,"c":2}}`,
		`{"a": 1, "a": "\ud83d\ude00\/"}`:      `{"a":"😀/"}`,
	} {
		document, findings := template.Decode(&diag.File{Text: source}, template.Dialect{})
		if got := document.JSON(); got != want {
			t.Errorf("%s\n got %s\nwant %s\n%v", source, got, want, findings)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, clean := range []string{"a: |\n  café\n  b\n", "{\n\"a\": \"café\\nb\\n\"\n}\n"} {
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, saved := range []string{clean, "\ufeff" + clean, windows, little, big, "\n" + clean + "\n\n"} {
			document, findings := template.Decode(template.NewFile("t", []byte(saved)), template.Dialect{})
			if got := document.Get("a").Text(); got != "café\nb\n" {
				t.Errorf("%q gave %q, %v", saved, got, findings)
			}
		}
	}
}

func TestSyntaxErrorsNameTheirCause(t *testing.T) {
	for source, want := range map[string]string{
		"a:\n\tb: 1":               "indented with a tab",
		"a:\n  b:\u00a01\n  c: 2":  "no-break space",
		"// note\n{\n\"a\": 1\n}":  "JSON has no comments",
		"a: !Base64 !Sub x":        "write Fn::Base64:",
		"a: !GetAttr B.C":          "did you mean !GetAtt?",
		"a: {{resolve:ssm:/name}}": "quote a value that starts with {{",
		`{"a": [1, 2,]}`:           "no comma before ]",
		"{\"a\": \"one\n  two\"}":  "not closed on its line",
	} {
		_, findings := template.Decode(&diag.File{Name: "t", Text: source}, template.Dialect{})
		if len(findings) == 0 || !strings.Contains(diag.Palette{}.Render(findings[0]), want) {
			t.Errorf("%q gives %+v, want %q", source, findings, want)
		}
	}
}

func TestAliasBombIsRefused(t *testing.T) {
	source := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name <= 'z'; name++ {
		source += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 9) + "]\n"
	}
	for _, source := range []string{source, "a: &a [*a]"} {
		if _, findings := template.Decode(&diag.File{Text: source}, template.Dialect{Aliases: true}); !findings.HasErrors() {
			t.Errorf("accepted %q", source)
		}
	}
}
