package states

import (
	"strings"
	"testing"
	"time"

	"formwork/internal/value"
)

// visit returns nil for a definition that is refused.
func visit(definition string) *Visit {
	m, problems := Parse(definition, false)
	if problems != nil {
		return nil
	}
	input, _ := value.ParseJSON(`{"n": 7, "s": "a*b", "list": [1, 2, 2, {"k": null}]}`)
	return &Visit{State: m.Named[m.StartAt], Input: input}
}

var calls = map[string]string{
	`States.Format('it\'s \{{}\}, {}', $.n, $.s)`:                              `"it's {7}, a*b"`,
	`States.ArrayPartition(States.ArrayUnique($.list), 2)`:                     `[[1,2],[{"k":null}]]`,
	`States.ArrayRange($.n, 0, -3)`:                                            `[7,4,1]`,
	`States.ArrayContains($.list, '1')`:                                        `false`,
	`States.StringSplit('a.b+,c', '.+,')`:                                      `["a","b","c"]`,
	`States.Base64Decode(States.Base64Encode($.s))`:                            `"a*b"`,
	`States.JsonMerge(States.StringToJson('{"k": 1}'), $.list[3], false)`:      `{"k":null}`,
	`States.MathAdd(States.MathRandom(1, 2), States.ArrayLength($.list))`:      `5`,
	`States.ArrayGetItem($.list, 4)`:                                           RuntimeError,
	`States.ArrayRange(0, 1000, 1)`:                                            RuntimeError,
	`States.Hash($.s, 'CRC')`:                                                  RuntimeError,
	`States.Format('{} {}', 1)`:                                                RuntimeError,
	strings.Repeat("States.JsonToString(", 40) + "$" + strings.Repeat(")", 40): dataLimitError,
}

func TestIntrinsics(t *testing.T) {
	for text, want := range calls {
		v := visit(dynamic(text))
		got := v.Pass().Output.Get("a").JSON()
		if v.Failure != nil {
			got = v.Failure.Name
		}
		if got != want {
			t.Errorf("%s gives %.200s, want %s", text, got, want)
		}
	}
}

func FuzzIntrinsics(f *testing.F) {
	for text := range calls {
		f.Add(text[:min(len(text), 100)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if v := visit(dynamic(text)); v != nil {
			output := v.Pass().Output
			if _, err := value.ParseJSON(output.JSON()); v.Failure == nil && (err != nil || !output.Has("a")) {
				t.Errorf("%s gives %s: %v", text, output.JSON(), err)
			}
		}
	})
}

func TestChoiceRules(t *testing.T) {
	for rule, want := range map[string]bool{
		`"Variable": "$.s", "StringMatches": "a\\**"`: true, `"Variable": "$.s", "StringMatches": "*b*b"`: false,
		`"Variable": "$.n", "StringEquals": "7"`: false, `"Variable": "$.n", "NumericGreaterThanEqualsPath": "$.list[0]"`: true,
		`"And": [{"Variable": "$.z", "IsPresent": true}, {"Variable": "$.z", "IsNull": true}]`: false,
	} {
		v := visit(choice(rule))
		if next := v.Pass().Next; (next == "B") != want || !want && v.Failure.Name != noChoiceError {
			t.Errorf("%s leads to %q, with %v", rule, next, v.Failure)
		}
	}
}

func TestRetriersBackOffUntilTheyAreSpent(t *testing.T) {
	v := visit(machine(task + `aws-sdk:s3:listBuckets", "Retry": [{"ErrorEquals": ["States.TaskFailed"], "IntervalSeconds": 2, "MaxDelaySeconds": 5}]`))
	var made []int
	for _, want := range []time.Duration{2 * time.Second, 4 * time.Second, 5 * time.Second, 0} {
		pause, counts, isRetried := v.Retried(Failure{Name: "Mine"}, made)
		if made = counts; pause != want || isRetried != (want > 0) {
			t.Errorf("the pause is %v, want %v", pause, want)
		}
	}
	if _, _, isRetried := v.Retried(Failure{Name: TimeoutError}, nil); isRetried {
		t.Error("States.TaskFailed has matched a timeout")
	}
}
