package redact

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
)

// index finds any of its texts in a time that does not grow with their number.
type index struct {
	texts map[string]bool
	// lengths holds, in rising order, those of the texts that begin with some four bytes. A slice is never changed in place.
	lengths map[uint32][]int
}

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

func headOf(text string) uint32 { return binary.LittleEndian.Uint32([]byte(text[:shortest])) }

func (x *index) add(text string) {
	if len(text) < shortest || x.texts[text] {
		return
	}
	if x.texts == nil {
		x.texts, x.lengths = map[string]bool{}, map[uint32][]int{}
	}
	x.texts[text] = true
	lengths := x.lengths[headOf(text)]
	if i, found := slices.BinarySearch(lengths, len(text)); !found {
		x.lengths[headOf(text)] = slices.Insert(slices.Clip(lengths), i, len(text))
	}
}

func (x *index) clone() index { return index{maps.Clone(x.texts), maps.Clone(x.lengths)} }

// find returns the longest match at each place that has one. Matches may overlap.
func (x *index) find(text string) (found []span) {
	for start := 0; len(x.texts) > 0 && start+shortest <= len(text); start++ {
		for _, length := range slices.Backward(x.lengths[headOf(text[start:])]) {
			if end := start + length; end <= len(text) && x.texts[text[start:end]] {
				found = append(found, span{start, end})
				break
			}
		}
	}
	return found
}

// isQuoting reports whether a byte is one that quoting or wrapping a text adds, in whichever language and however often.
func isQuoting(b byte) bool { return b == '\\' || b == '\'' || b == '"' || b == '\n' || b == '\r' }

// unquoted returns a text without its [isQuoting] bytes.
func unquoted(text string) string {
	if !strings.ContainsAny(text, "\\'\"\n\r") {
		return text
	}
	return string(slices.DeleteFunc([]byte(text), isQuoting))
}

// requote turns spans of a text's [unquoted] form into spans of the text, in place.
func requote(spans []span, text string) []span {
	if len(spans) == 0 {
		return nil
	}
	places := make([]int, 0, len(text))
	for i := range len(text) {
		if !isQuoting(text[i]) {
			places = append(places, i)
		}
	}
	for i, s := range spans {
		spans[i] = span{places[s.start], places[s.end-1] + 1}
	}
	return spans
}
