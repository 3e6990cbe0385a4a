package eventpattern

import (
	"errors"
	"strings"
	"testing"

	"formwork/internal/value"
)

var matchCases = []struct {
	pattern        string
	fits, doNotFit []string
}{
	{`{"a": ["x", 5, null]}`, []string{`{"a": "x"}`, `{"a": 5.0}`, `{"a": null}`, `{"a": [1, ["x"]]}`}, []string{`{}`, `{"a": "5"}`, `{"a": []}`, `{"A": "x"}`}},
	{`{"a": [9007199254740993]}`, []string{`{"a": 9007199254740993}`}, []string{`{"a": 9007199254740992}`}},
	{`{"a": [{"prefix": {"equals-ignore-case": "AB"}}, {"suffix": "z"}]}`, []string{`{"a": "aBc"}`, `{"a": "yz"}`}, []string{`{"a": "Z"}`}},
	{`{"a": [{"wildcard": "a*b\\**b"}]}`, []string{`{"a": "ab*b"}`, `{"a": "a-b-b*-b"}`}, []string{`{"a": "abb"}`, `{"a": "ab*"}`}},
	{`{"a": [{"anything-but": {"prefix": ["x", "y"]}}]}`, []string{`{"a": "z"}`, `{"a": null}`, `{"a": ["x", 1]}`}, []string{`{}`, `{"a": "y1"}`, `{"a": {"b": 1}}`}},
	{`{"a": [{"numeric": [">", 0, "<=", 5]}]}`, []string{`{"a": 5}`, `{"a": 1e-3}`}, []string{`{"a": 0}`, `{"a": "3"}`}},
	{`{"a": [{"cidr": "10.0.0.0/24"}]}`, []string{`{"a": "10.0.0.9"}`}, []string{`{"a": "10.0.1.9"}`, `{"a": "x"}`}},
	{`{"a": {"b": [{"exists": false}]}}`, []string{`{}`, `{"a": 1}`, `{"a": {"b": {"c": 1}}}`}, []string{`{"a": {"b": null}}`, `{"a": [{"b": 1}, {}]}`}},
	{`{"a": {"b": [1], "c": [2]}}`, []string{`{"a": [{}, {"b": 1, "c": 2}]}`, `{"a.b": 1, "a": {"c": 2}}`}, []string{`{"a": [{"b": 1}, {"c": 2}]}`}},
	{`{"a.b.c": [1]}`, []string{`{"a": {"b": [{"c": 1}]}}`, `{"a.b": {"c": 1}}`, `{"a": {"b.c": 1}}`}, []string{`{"a": {"b": 1}}`}},
	{`{"k": [0], "$or": [{"a": [1]}, {"b": [2]}]}`, []string{`{"k": 0, "b": 2}`}, []string{`{"a": 1}`, `{"k": 0}`}},
}

func TestMatches(t *testing.T) {
	for _, c := range matchCases {
		pattern, err := parseJSON(t, c.pattern)
		if err != nil {
			t.Fatal(c.pattern, err)
		}
		for want, events := range map[bool][]string{true: c.fits, false: c.doNotFit} {
			for _, text := range events {
				event, _ := value.ParseJSON(text)
				if got, err := pattern.Matches(event); got != want || err != nil {
					t.Errorf("%s on %s: %v, %v", c.pattern, text, got, err)
				}
			}
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	pattern, _ := parseJSON(t, `{"a": [`+strings.Repeat(`"x",`, 500)+`"x"]}`)
	event, _ := value.ParseJSON(`{"a": [` + strings.Repeat(`1,`, 5000) + `1]}`)
	if _, err := pattern.Matches(event); !errors.Is(err, ErrTooCostly) {
		t.Error(err)
	}
}

// An event fits the choice between a pattern and itself just if it fits the pattern.
func FuzzMatches(f *testing.F) {
	for _, c := range matchCases {
		f.Add(c.pattern, c.fits[0])
		f.Add(c.pattern, c.doNotFit[0])
	}
	f.Fuzz(func(t *testing.T, patternText, eventText string) {
		document, _ := value.ParseJSON(patternText)
		event, _ := value.ParseJSON(eventText)
		pattern, err := Parse(document)
		if err != nil {
			return
		}
		once, _ := pattern.Matches(event)
		if twice, err := (Pattern{Or: []Pattern{pattern, pattern}}).Matches(event); err == nil && once != twice {
			t.Errorf("alone %v, as alternatives %v", once, twice)
		}
	})
}
