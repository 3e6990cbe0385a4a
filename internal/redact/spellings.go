package redact

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

const (
	// shortestLine keeps out the lines of a longer secret, such as a private key, that would turn up by chance.
	shortestLine = 16
	// shortestEncoded is the same for a part of some base64.
	shortestEncoded = 8
)

// spellingsOf returns a secret as it is, as services that lower names keep it, and as programs print it. It may repeat itself.
func spellingsOf(secret string) []string {
	spellings := append(inBase64(secret), secret, strings.ToLower(secret))
	if strings.ContainsFunc(secret, func(r rune) bool { return !isUnreserved(r) }) {
		spellings = slices.Concat(spellings, inSource(secret), inURLs(secret), inMarkup(secret))
	}
	// Logs break a long text into lines of their own, and indent them.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine && line != secret {
			spellings = append(spellings, spellingsOf(line)...)
		}
	}
	return spellings
}

// isUnreserved reports whether a character is one that nothing escapes.
func isUnreserved(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '_' || r == '.' || r == '~'
}

// inSource returns a text as it stands between quotes in JSON, programming languages and shells.
// Further layers of quotes need no spelling, since text is also searched without its [isQuoting] characters.
func inSource(text string) []string {
	isControl := func(r rune) bool { return r < ' ' }
	isNotASCII := func(r rune) bool { return r < ' ' || r > '~' }
	isMarkup := func(r rune) bool { return r < ' ' || strings.ContainsRune("<>&", r) }
	return []string{
		escaped(text, '"', isControl, inUTF16),
		escaped(text, '"', isNotASCII, inUTF16),           // Python's JSON
		escaped(text, '"', isMarkup, inUTF16),             // Go's JSON
		escaped(text, '\'', isControl, inBytes(`\x%02x`)), // Python's repr
		escaped(text, '\'', isNotASCII, inBytes(`\x%02x`)),
		escaped(text, '\'', isNotASCII, inBytes(`\%03o`)), // bash's $'...'
		strings.ReplaceAll(text, "'", `'\''`),             // bash -x
	}
}

// escaped puts a backslash before a quote, and spells the characters that need a code.
func escaped(text string, quote rune, needsCode func(rune) bool, code func(rune) string) string {
	return respelled(text, func(r rune) string {
		switch control := strings.IndexRune("\n\r\t", r); {
		case r == quote || r == '\\':
			return `\` + string(r)
		case control >= 0:
			return `\` + "nrt"[control:control+1]
		case needsCode(r):
			return code(r)
		}
		return ""
	})
}

// respelled replaces each character for which spell returns a text.
func respelled(text string, spell func(rune) string) string {
	var out strings.Builder
	for _, r := range text {
		if spelling := spell(r); spelling != "" {
			out.WriteString(spelling)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func inUTF16(r rune) (code string) {
	for _, unit := range utf16.AppendRune(nil, r) {
		code += fmt.Sprintf(`\u%04x`, unit)
	}
	return code
}

func inBytes(format string) func(rune) string {
	return func(r rune) (code string) {
		for _, b := range []byte(string(r)) {
			code += fmt.Sprintf(format, b)
		}
		return code
	}
}

// inURLs returns a text as forms, Python's quote and JavaScript's encodeURIComponent have it.
func inURLs(text string) []string {
	encoded := func(spared string) string {
		return respelled(text, func(r rune) string {
			if isUnreserved(r) || strings.ContainsRune(spared, r) {
				return ""
			}
			return inBytes("%%%02X")(r)
		})
	}
	strict := encoded("")
	return []string{strict, strings.ReplaceAll(strict, "%20", "+"), encoded("/"), encoded("!*'()")}
}

// inMarkup returns a text as XML and HTML have it, whose writers disagree about quotes.
func inMarkup(text string) (spellings []string) {
	text = strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;")
	for _, quotes := range [][2]string{{`"`, "'"}, {"&quot;", "&apos;"}, {"&quot;", "&#x27;"}, {"&quot;", "&#39;"}, {"&#34;", "&#39;"}} {
		spellings = append(spellings, strings.ReplaceAll(strings.ReplaceAll(text, `"`, quotes[0]), "'", quotes[1]))
	}
	return spellings
}

// inBase64 returns a text's encoding, and the characters that it alone decides at each place in a longer text.
func inBase64(text string) []string {
	spellings := []string{base64.StdEncoding.EncodeToString([]byte(text))}
	for ahead := range 3 {
		const byteBits, characterBits = 8, 6
		encoded := base64.StdEncoding.EncodeToString([]byte("  "[:ahead] + text))
		first, end := (ahead*byteBits+characterBits-1)/characterBits, (ahead+len(text))*byteBits/characterBits
		if end-first >= shortestEncoded {
			spellings = append(spellings, encoded[first:end])
		}
	}
	return spellings
}
