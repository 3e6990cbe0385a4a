// Package redact keeps secrets out of what people read.
//
// A value knows whether it is secret, but loses that mark where a service or a handler copies
// it: into a physical id, the text of an error or a log. So text is also searched for secrets.
package redact

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	"formwork/internal/diag"
	"formwork/internal/value"
)

const (
	// shortest keeps out what would turn up by chance, garble the text and give itself away.
	shortest = 4
	// shortestLine is the same for one line of a longer secret, such as a private key.
	shortestLine = 16
)

// Secrets is a set of texts to hide. The zero value hides nothing.
type Secrets struct {
	spellings map[string]bool
	replacer  *strings.Replacer
}

// Add takes in secret texts.
func (s *Secrets) Add(texts ...string) {
	for _, text := range texts {
		if len(text) < shortest || s.spellings[text] {
			continue
		}
		if s.replacer = nil; s.spellings == nil {
			s.spellings = map[string]bool{}
		}
		for _, spelling := range spellingsOf(text) {
			s.spellings[spelling] = true
		}
	}
}

// Collect takes in the parts of values that are marked as secret.
func (s *Secrets) Collect(values ...value.Value) {
	for _, v := range values {
		v.Walk(func(part value.Value) bool {
			if part.IsSecret() {
				s.Add(part.Text())
			}
			return true
		})
	}
}

// spellingsOf returns a secret as it is, as services that lower names keep it, and as programs print it.
func spellingsOf(secret string) []string {
	inJSON, inASCII := escaped(secret, '"', false), escaped(secret, '"', true)
	spellings := []string{
		secret, strings.ToLower(secret), url.QueryEscape(secret),
		inJSON, inASCII, escaped(inJSON, '"', false), escaped(inASCII, '"', false),
		escaped(secret, '\'', false), escaped(secret, '\\', false),
	}
	// Logs break a long text into lines of their own, and indent them.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine && line != secret {
			spellings = append(spellings, spellingsOf(line)...)
		}
	}
	return spellings
}

// escaped returns a text as it stands between quotes in JSON, JavaScript and Python.
func escaped(text string, quote rune, asciiOnly bool) string {
	var out strings.Builder
	for _, r := range text {
		switch control := strings.IndexRune("\n\r\t", r); {
		case r == quote || r == '\\':
			out.WriteString(`\` + string(r))
		case control >= 0:
			out.WriteString(`\` + "nrt"[control:control+1])
		case r < ' ' || asciiOnly && r > '~':
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// IsEmpty reports whether there is nothing to hide.
func (s *Secrets) IsEmpty() bool { return len(s.spellings) == 0 }

// AreIn reports whether a text holds a secret.
func (s *Secrets) AreIn(text string) bool { return s.Text(text) != text }

// Text masks the secrets in a text.
func (s *Secrets) Text(text string) string {
	if s.IsEmpty() {
		return text
	}
	if s.replacer == nil {
		var pairs []string
		// The longest goes first, since one secret may hold another.
		for _, spelling := range slices.SortedFunc(maps.Keys(s.spellings), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			pairs = append(pairs, spelling, value.Mask)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer.Replace(text)
}

// Value masks the parts of a value that are marked as secret, or that hold one.
func (s *Secrets) Value(v value.Value) value.Value {
	return v.Redacted().Rewrite(func(part value.Value) value.Value {
		if masked := s.Text(part.Text()); part.IsScalar() && masked != part.Text() {
			return value.String(masked)
		}
		return part
	})
}

// Findings masks the wording of findings, in place, and returns them.
func (s *Secrets) Findings(findings diag.Findings) diag.Findings {
	for i := range findings {
		finding := &findings[i]
		finding.Message, finding.AWS, finding.Notes = s.Text(finding.Message), s.Text(finding.AWS), slices.Clone(finding.Notes)
		for j := range finding.Notes {
			finding.Notes[j].Message = s.Text(finding.Notes[j].Message)
		}
		if fix := finding.Fix; fix != nil {
			finding.Fix = &diag.Fix{Message: s.Text(fix.Message), Edits: fix.Edits, Snippet: s.Text(fix.Snippet)}
		}
	}
	return findings
}
