package jsonata

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"formwork/internal/aws"
)

func addTexts(l library) {
	l.add("string", "x-! b?", func(e *evaluator, a arguments) datum {
		text := e.stringify(a[0])
		if _, isText := a[0].(string); !isText && a.at(1) == true {
			var pretty bytes.Buffer
			if json.Indent(&pretty, []byte(text), "", "  ") == nil {
				return pretty.String()
			}
		}
		return text
	})
	l.add("length", "s-!", func(_ *evaluator, a arguments) datum { return float64(utf8.RuneCountInString(a.text(0))) })
	l.add("substring", "s-! n n?", func(_ *evaluator, a arguments) datum {
		letters, start := []rune(a.text(0)), a.whole(1, 0)
		if start < 0 {
			start = max(start+len(letters), 0)
		}
		letters = letters[min(start, len(letters)):]
		return string(letters[:min(max(a.whole(2, len(letters)), 0), len(letters))])
	})
	l.add("substringBefore", "s-! s", func(_ *evaluator, a arguments) datum {
		before, _, _ := strings.Cut(a.text(0), a.text(1))
		return before
	})
	l.add("substringAfter", "s-! s", func(_ *evaluator, a arguments) datum {
		if _, after, isFound := strings.Cut(a.text(0), a.text(1)); isFound {
			return after
		}
		return a[0]
	})
	l.add("uppercase", "s-!", func(_ *evaluator, a arguments) datum { return strings.ToUpper(a.text(0)) })
	l.add("lowercase", "s-!", func(_ *evaluator, a arguments) datum { return strings.ToLower(a.text(0)) })
	l.add("trim", "s-!", func(_ *evaluator, a arguments) datum {
		return strings.Join(strings.FieldsFunc(a.text(0), func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }), " ")
	})
	l.add("pad", "s-! n s?", func(e *evaluator, a arguments) datum {
		width, filler := a.whole(1, 0), []rune(cmp.Or(a.text(2), " "))
		lacking := max(max(width, -width)-utf8.RuneCountInString(a.text(0)), 0)
		e.spend(lacking)
		padding := strings.Repeat(string(filler), lacking/len(filler)) + string(filler[:lacking%len(filler)])
		if width < 0 {
			return padding + a.text(0)
		}
		return a.text(0) + padding
	})
	l.add("join", "a! s?", func(e *evaluator, a arguments) datum {
		texts := listOf[string](e, a.items(0))
		for _, text := range texts {
			e.spend((len(text) + len(a.text(1))) / bytesPerStep)
		}
		return strings.Join(texts, a.text(1))
	})
}

func addEncodings(l library) {
	l.add("base64encode", "s-!", func(_ *evaluator, a arguments) datum { return base64.StdEncoding.EncodeToString([]byte(a.text(0))) })
	l.add("base64decode", "s-!", func(_ *evaluator, a arguments) datum {
		data, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("=", "", "-", "+", "_", "/").Replace(a.text(0)))
		if err != nil {
			fail("$base64decode takes base64")
		}
		return strings.ToValidUTF8(string(data), "\uFFFD")
	})
	const unreserved, reserved = "-_.!~*'()", ";/?:@&=+$,#"
	l.add("encodeUrlComponent", "s-!", func(_ *evaluator, a arguments) datum { return percentEncode(a.text(0), unreserved) })
	l.add("encodeUrl", "s-!", func(_ *evaluator, a arguments) datum { return percentEncode(a.text(0), unreserved+reserved) })
	l.add("decodeUrlComponent", "s-!", func(_ *evaluator, a arguments) datum { return percentDecode(a.text(0), "") })
	l.add("decodeUrl", "s-!", func(_ *evaluator, a arguments) datum { return percentDecode(a.text(0), reserved) })
}

func percentEncode(text, kept string) string {
	var out []byte
	for i := range len(text) {
		if text[i] < utf8.RuneSelf && aws.OnlyOf(text[i:i+1], kept) {
			out = append(out, text[i])
		} else {
			out = fmt.Appendf(out, "%%%02X", text[i])
		}
	}
	return string(out)
}

// percentDecode leaves the escapes of some characters as they are.
func percentDecode(text, kept string) string {
	for _, r := range kept {
		for _, code := range []string{fmt.Sprintf("%X", r), fmt.Sprintf("%x", r)} {
			text = strings.ReplaceAll(text, "%"+code, "%25"+code)
		}
	}
	plain, err := url.PathUnescape(text)
	if err != nil || !utf8.ValidString(plain) {
		fail("the URL has a malformed escape")
	}
	return plain
}
