package item_test

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"formwork/internal/aws/item"
	"formwork/internal/value"
)

func TestNumbersHaveOneSpellingAndLimits(t *testing.T) {
	nines := strings.Repeat("9", 38)
	for text, want := range map[string]string{
		"001.2300": "1.23", "-0.0": "0", "+5": "5", ".5": "0.5", "5.": "5", "12e2": "1200", "-12E-4": "-0.0012", "0e999": "0",
		nines: nines, nines + "000": nines + "000", "1e-130": "0." + strings.Repeat("0", 129) + "1", nines + "e88": nines + strings.Repeat("0", 88),
		nines + "9": "Attempting to store more than 38", "1e126": "Number overflow", "1e-131": "Number underflow", "1e2000000000": "Number overflow",
		"": "The parameter", "1 0": "The parameter", "1e": "The parameter", "-+1": "The parameter", "0x1": "The parameter", "NaN": "The parameter", ".": "The parameter",
	} {
		if n, err := item.ParseNumber(text); n.Text != want && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%q is %q, %v; want %q", text, n.Text, err, want)
		}
	}
}

func TestNumbersAgreeWithFractions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (item.Value, *big.Rat) {
		text := []string{"", "-"}[random.IntN(2)]
		for range 1 + random.IntN([]int{2, 38}[random.IntN(2)]) {
			text += fmt.Sprint(random.IntN(10))
		}
		text += fmt.Sprint("e", []int{random.IntN(5) - 2, random.IntN(218) - 130}[random.IntN(2)])
		n, err := item.ParseNumber(text)
		if err != nil {
			t.Fatal(text, err)
		}
		exact, _ := new(big.Rat).SetString(text)
		return n, exact
	}
	for range 5000 {
		a, x := draw()
		b, y := draw()
		if got := strings.Compare(a.Key(), b.Key()); got != x.Cmp(y) {
			t.Fatalf("the keys of %s and %s compare as %d", a.Text, b.Text, got)
		}
		want := new(big.Rat).Add(x, y)
		digits := strings.Trim(strings.NewReplacer(".", "", "-", "").Replace(want.FloatString(130)), "0")
		sum, err := item.Add(a, b)
		if err != nil {
			if len(digits) <= 38 {
				t.Fatalf("%s + %s: %v", a.Text, b.Text, err)
			}
			continue
		}
		back, _ := item.Subtract(sum, b)
		if got, _ := new(big.Rat).SetString(sum.Text); got.Cmp(want) != 0 || !back.Equal(a) {
			t.Fatalf("%s + %s is %s, and back %s", a.Text, b.Text, sum.Text, back.Text)
		}
	}
}

func FuzzJoinedKeysSortByTheirFirstPart(f *testing.F) {
	f.Add([]byte("a"), []byte("a\x00"), "\xff", "")
	f.Add([]byte("a\x00\x01"), []byte("a"), "", "\xff\xff")
	f.Add([]byte("\x00\xff"), []byte("\x00"), "", "\xff")
	f.Fuzz(func(t *testing.T, a, b []byte, afterA, afterB string) {
		x, y := item.Value{Type: item.Binary, Text: string(a)}, item.Value{Type: item.Binary, Text: string(b)}
		if want := bytes.Compare(a, b); want != 0 && strings.Compare(x.Key()+afterA, y.Key()+afterB) != want {
			t.Errorf("%q and %q are out of order", a, b)
		}
		if strings.HasPrefix(x.Key()+afterA, y.KeyPrefix()) != bytes.HasPrefix(a, b) {
			t.Errorf("the key of %q is wrong about the prefix %q", a, b)
		}
	})
}

func FuzzAnItemReadsBackAsItIsShown(f *testing.F) {
	f.Add(`{"a": {"M": {"z": {"NS": ["1.0", "-2e3"]}, "b": {"L": [{"NULL": true}, {"B": "AP8="}, {"M": {}}]}}}, "c": {"SS": ["b", ""]}}`)
	f.Add(`{"a": {"N": "1e-130"}, "b": {"BOOL": false}, "c": {"BS": ["AA==", "AA=="]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		shown, _ := value.ParseJSON(text)
		it, err := item.Parse(shown)
		if err != nil {
			return
		}
		if again, err := item.Parse(it.Show()); err != nil || !again.Equal(it) || it.CheckDepth() != nil {
			t.Errorf("%s reads back as %s, %v", it.Show(), again.Show(), err)
		}
	})
}
