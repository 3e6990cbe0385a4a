package jsonata

import (
	"os"
	"strings"
	"testing"
	"time"

	"formwork/internal/value"
)

const shop = `{"shop": {"name": "Corner", "orders": [
	{"id": "a", "tags": ["new"], "lines": [{"sku": "x", "price": 2.5, "count": 2}, {"sku": "y", "price": 10, "count": 1}]},
	{"id": "b", "tags": [], "lines": [{"sku": "x", "price": 2.5, "count": 4}], "note": null}],
	"stock": [{"sku": "x", "left": 7}, {"sku": "y", "left": 0}], "grid": [[1, 2], [3, 4]]}}`

func evaluate(text string) (value.Value, error) {
	x, err := Parse(text)
	if err != nil {
		return value.Value{}, err
	}
	variables, _ := value.ParseJSON(shop)
	return x.Evaluate(variables, time.UnixMilli(1_700_000_000_000))
}

// examples returns expressions with what JSONata's own implementation 2.0.6 gives for them.
func examples(t testing.TB) (all [][2]string) {
	data, err := os.ReadFile("testdata/examples.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), "\t")
		all = append(all, [2]string{text, want})
	}
	return all
}

func TestExamples(t *testing.T) {
	for _, example := range append(examples(t), [][2]string{
		{`$partition([1..5], 2)`, `[[1,2],[3,4],[5]]`}, {`$range(9, 0, -4)`, `[9,5,1]`}, {`$parse('{"a": [1]}').a`, `[1]`},
		{`$hash('', 'MD5')`, `"d41d8cd98f00b204e9800998ecf8427e"`}, {`$random(7) = $random(7)`, `true`}, {`$length($uuid())`, `36`},
		{`$now()`, `"2023-11-14T22:13:20.000Z"`}, {`$eval('1')`, `error`},
	}...) {
		result, err := evaluate(example[0])
		got := result.JSON()
		if err != nil {
			got = "error"
		} else if result.IsAbsent() {
			got = "undefined"
		}
		if got != example[1] {
			t.Errorf("%s gives %s (%v), want %s", example[0], got, err, example[1])
		}
	}
}

func TestLimits(t *testing.T) {
	for text, want := range map[string]string{
		`($f := function() { $f() }; $f())`:                                "deep",
		`[1..100000].([1..100000])`:                                        "steps",
		`$pad('', 1e12)`:                                                   "steps",
		`$reduce([1..99], function($a, $b) { $a & $a }, 'ab')`:             "steps",
		`$reduce([1..99], function($a, $b) { {'l': $a, 'r': $a} }, {}).**`: "steps",
		strings.Repeat("(", 100_000):                                       "nested",
		"1" + strings.Repeat("+1", 100_000):                                "nested",
	} {
		if _, err := evaluate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gives %v, want %q", text, err, want)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, example := range examples(f) {
		f.Add(example[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if result, err := evaluate(text); err == nil {
			if _, err := value.ParseJSON(result.JSON()); err != nil && !strings.Contains(err.Error(), "deep") {
				t.Errorf("%s gives %s, which is not JSON: %v", text, result.JSON(), err)
			}
		}
	})
}
