package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// rng gives the same characters for the same seed, so that a repeated request makes the same ids.
// Most are never drawn from, so the seed is hashed only then.
type rng struct {
	seed, purpose string
	isSeeded      bool
	state         rand.PCG
}

func newRNG(seed string) *rng { return &rng{seed: seed} }

func (r *rng) below(n int) int {
	if !r.isSeeded {
		sum := sha256.Sum256([]byte(r.seed + r.purpose))
		r.state.Seed(binary.BigEndian.Uint64(sum[:8]), binary.BigEndian.Uint64(sum[8:16]))
		r.isSeeded = true
	}
	return int(r.state.Uint64() % uint64(n))
}

const (
	digits = "0123456789"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func (r *rng) text(alphabet string, length int) string {
	out := make([]byte, length)
	for i := range out {
		out[i] = alphabet[r.below(len(alphabet))]
	}
	return string(out)
}

// variable returns the text of a random variable, or false if name is not one.
func (r *rng) variable(name string) (string, bool) {
	kind, count, _ := strings.Cut(name, ":")
	length, _ := strconv.Atoi(cmp.Or(count, "0"))
	switch kind {
	case "hex":
		return r.text(digits+"abcdef", length), true
	case "lower":
		return r.text(digits+lower, length), true
	case "upper":
		return r.text(digits+upper, length), true
	case "mixed":
		return r.text(digits+lower+upper, length), true
	case "digits":
		return r.text(digits[1:], 1) + r.text(digits, length-1), true
	case "octet":
		return strconv.Itoa(4 + r.below(250)), true
	case "uuid":
		h := r.text(digits+"abcdef", 30)
		return h[:8] + "-" + h[8:12] + "-4" + h[12:15] + "-a" + h[15:18] + "-" + h[18:], true
	}
	return "", false
}

// Random fills a format's random variables from a seed: ${uuid}, ${octet}, and with
// a length ${hex:17}, ${digits:9}, ${lower:10}, ${upper:12} and ${mixed:12}.
func Random(format, seed string) string {
	r := newRNG(seed)
	return expand(format, func(name string) string {
		text, _ := r.variable(name)
		return text
	})
}

// javaOnly matches what Go's parser rejects: lookarounds, \Z, \uXXXX and bounds past 1,000.
var javaOnly = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\(\?<?[!=](?:[^()]|\([^()]*\))*\)|\\Z|\\u[0-9a-fA-F]{4}|,\d{4,}\}`)
})

// simplified returns a pattern that Go can parse, and that matches much the same texts.
func simplified(pattern string) string {
	return javaOnly().ReplaceAllStringFunc(pattern, func(part string) string {
		if code, ok := strings.CutPrefix(part, `\u`); ok {
			return `\x{` + code + `}`
		}
		if part[0] == ',' {
			return ",}"
		}
		return ""
	})
}

// matching returns a text that fits a shape's pattern and length, if it finds one.
func (r *rng) matching(s *shape) (string, bool) {
	if s.issued != nil {
		if text, ok := r.spellFrom(s.issued, s); ok {
			return text, true
		}
	}
	return r.spellFrom(s, s)
}

// spellFrom looks among the texts of one shape's pattern for one that another shape accepts.
func (r *rng) spellFrom(source, s *shape) (string, bool) {
	simpler := simplified(cmp.Or(source.pattern, s.pattern))
	parsed, err := syntax.Parse(simpler, syntax.Perl)
	if err != nil || simpler == "" {
		parsed, _ = syntax.Parse("[a-z]+", syntax.Perl)
	}
	for _, stretch := range []int{10, 4, 1, 20, int(max(min(source.length.min, 2048), 0)), 36, 2, 6, 0} {
		var out strings.Builder
		if r.spell(&out, parsed, stretch); out.Len() > 0 && s.accepts(out.String()) {
			return out.String(), true
		}
	}
	return "", false
}

func (s *shape) accepts(text string) bool {
	length := float64(len(text))
	return s == nil || length >= s.length.min && length <= s.length.max && s.matches(text) && s.issued.accepts(text)
}

// spell writes a text that matches re, repeating single characters about stretch times.
func (r *rng) spell(out *strings.Builder, re *syntax.Regexp, stretch int) {
	const longest = 8 << 10 // counted repeats can ask for megabytes
	if out.Len() > longest {
		return
	}
	times := func(least, most int) {
		count := min(stretch, 1)
		if op := re.Sub[0].Op; op == syntax.OpCharClass || op == syntax.OpAnyCharNotNL || op == syntax.OpAnyChar {
			count = stretch
		}
		if most >= 0 {
			count = min(count, most)
		}
		for range max(count, least) {
			r.spell(out, re.Sub[0], stretch)
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		out.WriteString(string(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteString(r.text(lower, 1))
	case syntax.OpCharClass:
		out.WriteRune(r.member(re.Rune))
	case syntax.OpQuest:
		// The last attempt spells an optional start, which may be all that there is.
		if out.Len() == 0 && stretch == 0 {
			r.spell(out, re.Sub[0], 1)
		}
	case syntax.OpStar:
		times(0, -1)
	case syntax.OpPlus:
		times(1, -1)
	case syntax.OpRepeat:
		times(re.Min, re.Max)
	case syntax.OpConcat, syntax.OpCapture:
		for _, part := range re.Sub {
			r.spell(out, part, stretch)
		}
	case syntax.OpAlternate:
		// The first branch that says anything.
		for before, i := out.Len(), 0; i < len(re.Sub) && out.Len() == before; i++ {
			r.spell(out, re.Sub[i], stretch)
		}
	}
}

// member picks from a class, given as pairs of bounds; a plain character if there is one.
func (r *rng) member(ranges []rune) rune {
	for _, alphabet := range []string{lower + digits, upper, "-_./:"} {
		var allowed []rune
		for _, c := range alphabet {
			for bound := range slices.Chunk(ranges, 2) {
				if bound[0] <= c && c <= bound[1] {
					allowed = append(allowed, c)
				}
			}
		}
		if allowed != nil {
			return allowed[r.below(len(allowed))]
		}
	}
	if len(ranges) == 0 {
		return 'a'
	}
	return ranges[0]
}
