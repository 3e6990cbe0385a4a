package states

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/google/uuid"

	"formwork/internal/aws/jsonata"
	"formwork/internal/aws/jsonpath"
	"formwork/internal/value"
)

const (
	maxRangeItems = 1000
	// maxEncoded bounds the characters that are hashed, encoded or decoded.
	maxEncoded = 10_000
	formatName = "States.Format"
)

type intrinsic struct {
	// takes has a letter for each argument: list, map, string, short text, number, boolean or x for any.
	// Those after a ? may be left out, and with a * any may follow.
	takes string
	run   func(args []value.Value) (value.Value, error)
}

func intrinsicNamed(name string) intrinsic { return intrinsics()[strings.TrimPrefix(name, "States.")] }

var intrinsics = sync.OnceValue(func() map[string]intrinsic {
	sure := func(takes string, run func(a []value.Value) value.Value) intrinsic {
		return intrinsic{takes, func(a []value.Value) (value.Value, error) { return run(a), nil }}
	}
	return map[string]intrinsic{
		"Array": sure("*", func(a []value.Value) value.Value { return value.List(a...) }),
		"ArrayContains": sure("lx", func(a []value.Value) value.Value {
			return value.Bool(slices.ContainsFunc(a[0].Items(), func(item value.Value) bool { return jsonpath.Equal(item, a[1]) }))
		}),
		"ArrayGetItem":   {"ln", arrayGetItem},
		"ArrayLength":    sure("l", func(a []value.Value) value.Value { return value.Int(a[0].Len()) }),
		"ArrayPartition": {"ln", arrayPartition},
		"ArrayRange":     {"nnn", arrayRange},
		"ArrayUnique":    sure("l", arrayUnique),
		"Base64Decode": {"t", func(a []value.Value) (value.Value, error) {
			data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(a[0].Text(), "="))
			return value.String(strings.ToValidUTF8(string(data), "\uFFFD")), err
		}},
		"Base64Encode": sure("t", func(a []value.Value) value.Value {
			return value.String(base64.StdEncoding.EncodeToString([]byte(a[0].Text())))
		}),
		"Format": {"s*", format},
		"Hash": {"xs", func(a []value.Value) (value.Value, error) {
			if !fits('t', value.String(spell(a[0]))) {
				return value.Value{}, fmt.Errorf("the data has more than %d characters", maxEncoded)
			}
			digest, err := jsonata.Hash(spell(a[0]), a[1].Text())
			return value.String(digest), err
		}},
		"JsonMerge": {"mmb", func(a []value.Value) (value.Value, error) {
			if a[2].IsTrue() {
				return value.Value{}, errors.New("only a shallow merge is supported")
			}
			return a[0].Merge(a[1]), nil
		}},
		"JsonToString": sure("x", func(a []value.Value) value.Value { return value.String(a[0].JSON()) }),
		"MathAdd":      sure("nn", func(a []value.Value) value.Value { return value.Int(rounded(a[0]) + rounded(a[1])) }),
		"MathRandom":   {"nn?n", mathRandom},
		"StringSplit": sure("ss", func(a []value.Value) value.Value {
			return value.Strings(strings.FieldsFunc(a[0].Text(), func(r rune) bool { return strings.ContainsRune(a[1].Text(), r) })...)
		}),
		"StringToJson": {"s", func(a []value.Value) (value.Value, error) {
			if strings.TrimSpace(a[0].Text()) == "" {
				return value.Null(), nil
			}
			return value.ParseJSON(a[0].Text())
		}},
		"UUID": sure("", func([]value.Value) value.Value { return value.String(uuid.NewString()) }),
	}
})

func (v *Visit) call(e Expression, args []value.Value) (result value.Value) {
	for i, part := range e.Parts {
		if part.Form == Literal && args[i].IsString() && (i > 0 || e.Text != formatName) {
			args[i] = value.String(unescapeLiteral(args[i].Text()))
		}
	}
	f := intrinsicNamed(e.Text)
	err := f.check(args)
	if err == nil && v.Failure == nil {
		result, err = f.run(args)
	}
	if err != nil {
		v.Refuse("There was an error while evaluating the intrinsic function: %s. Invalid arguments: %v", e.Text, err)
	}
	return result
}

// unescapeLiteral also takes \n for a line break, as CDK writes one.
func unescapeLiteral(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\{`, `{`, `\}`, `}`, `\n`, "\n").Replace(text)
}

func (f intrinsic) check(args []value.Value) error {
	letters, takesMore := strings.CutSuffix(f.takes, "*")
	required, optional, _ := strings.Cut(letters, "?")
	if letters = required + optional; len(args) < len(required) || len(args) > len(letters) && !takesMore {
		return fmt.Errorf("it does not take %d arguments", len(args))
	}
	for i, arg := range args[:min(len(args), len(letters))] {
		if !fits(letters[i], arg) {
			return fmt.Errorf("argument %d cannot be %.100s", i+1, arg.JSON())
		}
	}
	return nil
}

func fits(letter byte, arg value.Value) bool {
	switch letter {
	case 'l':
		return arg.IsList()
	case 'm':
		return arg.IsMap()
	case 's':
		return arg.IsString()
	case 't':
		return arg.IsString() && utf8.RuneCountInString(arg.Text()) <= maxEncoded
	case 'n':
		number, err := strconv.ParseFloat(arg.Text(), 64)
		return arg.Kind() == value.KindNumber && err == nil && math.Abs(number) <= 1<<53
	case 'b':
		return arg.Kind() == value.KindBool
	}
	return true
}

// rounded goes up from halfway, as Java does.
func rounded(v value.Value) int {
	number, _ := strconv.ParseFloat(v.Text(), 64)
	return int(math.Floor(number + 0.5))
}

func arrayGetItem(a []value.Value) (value.Value, error) {
	if index := rounded(a[1]); index >= 0 && index < a[0].Len() {
		return a[0].Index(index), nil
	}
	return value.Value{}, errors.New("the index is out of bounds")
}

func arrayPartition(a []value.Value) (value.Value, error) {
	if rounded(a[1]) < 1 {
		return value.Value{}, errors.New("the size of a chunk must be positive")
	}
	var chunks []value.Value
	for chunk := range slices.Chunk(a[0].Items(), rounded(a[1])) {
		chunks = append(chunks, value.List(slices.Clone(chunk)...))
	}
	return value.List(chunks...), nil
}

func arrayRange(a []value.Value) (value.Value, error) {
	from, to, step := rounded(a[0]), rounded(a[1]), rounded(a[2])
	if step == 0 || (to-from)/step >= maxRangeItems {
		return value.Value{}, fmt.Errorf("the step cannot be 0, and a range has at most %d items", maxRangeItems)
	}
	var items []value.Value
	for n := from; step > 0 && n <= to || step < 0 && n >= to; n += step {
		items = append(items, value.Int(n))
	}
	return value.List(items...), nil
}

func arrayUnique(a []value.Value) value.Value {
	var kept []value.Value
	seen := map[string]bool{}
	for _, item := range a[0].Items() {
		key := item.Rewrite(func(part value.Value) value.Value {
			if !part.IsMap() {
				return part
			}
			return value.Map(slices.SortedFunc(slices.Values(part.Entries()), func(a, b value.Entry) int { return strings.Compare(a.Key, b.Key) })...)
		}).JSON()
		if !seen[key] {
			kept, seen[key] = append(kept, item), true
		}
	}
	return value.List(kept...)
}

func mathRandom(a []value.Value) (value.Value, error) {
	from, to, draw := rounded(a[0]), rounded(a[1]), rand.IntN
	if from >= to {
		return value.Value{}, errors.New("the start must be below the end")
	}
	if len(a) > 2 {
		draw = rand.New(rand.NewPCG(uint64(rounded(a[2])), 0)).IntN
	}
	return value.Int(from + draw(to-from)), nil
}

func format(a []value.Value) (value.Value, error) {
	parts := splitUnescaped(a[0].Text(), "{}")
	if len(parts) != len(a) {
		return value.Value{}, fmt.Errorf("the template has %d places for %d values", len(parts)-1, len(a)-1)
	}
	var out strings.Builder
	for i, part := range parts {
		if i > 0 {
			out.WriteString(spell(a[i]))
		}
		out.WriteString(unescapeLiteral(part))
	}
	return value.String(out.String()), nil
}

// spell writes a value as Java does: {a=1, b=[x, y]}.
func spell(v value.Value) string {
	var parts []string
	for _, item := range v.Items() {
		parts = append(parts, spell(item))
	}
	for _, entry := range v.Entries() {
		parts = append(parts, entry.Key+"="+spell(entry.Value))
	}
	switch {
	case v.IsList():
		return "[" + strings.Join(parts, ", ") + "]"
	case v.IsMap():
		return "{" + strings.Join(parts, ", ") + "}"
	case v.IsString():
		return v.Text()
	}
	return v.JSON()
}
