package template

import (
	"iter"
	"strings"
	"unicode/utf8"

	"formwork/internal/diag"
	"formwork/internal/value"
)

// SubPart is a piece of a Fn::Sub string: literal text, or a variable's name.
type SubPart struct {
	Text       string
	IsVariable bool
}

// SubArguments returns the string and the variables of a Fn::Sub in either of its forms.
func SubArguments(argument value.Value) (text, variables value.Value) {
	if argument.IsList() {
		return argument.Index(0), argument.Index(1)
	}
	return argument, value.Value{}
}

// SubParts splits a Fn::Sub string. ${!X} is an escape that yields the text ${X}.
func SubParts(text string) iter.Seq[SubPart] {
	return func(yield func(SubPart) bool) {
		for rest := text; rest != ""; {
			literal, opened, found := strings.Cut(rest, "${")
			if found && strings.HasPrefix(opened, "!") {
				if rest = opened[1:]; !yield(SubPart{Text: literal + "${"}) {
					return
				}
				continue
			}
			name, after, closed := strings.Cut(opened, "}")
			if !closed {
				yield(SubPart{Text: rest})
				return
			}
			if literal != "" && !yield(SubPart{Text: literal}) || !yield(SubPart{strings.TrimSpace(name), true}) {
				return
			}
			rest = after
		}
	}
}

// Locate narrows the range of a string to where needle first appears in its source,
// which for a block of script may be many lines below the string's start. It reads
// the file, so it is for findings, not for every evaluation.
func Locate(at diag.Range, needle string) diag.Range {
	if at.IsZero() {
		return at
	}
	number := int32(0)
	for line := range strings.Lines(at.File.Text) {
		if number++; number < at.Line {
			continue
		}
		skipped := 0
		for column := int32(1); number == at.Line && column < at.Column && skipped < len(line); column++ {
			_, size := utf8.DecodeRuneInString(line[skipped:])
			skipped += size
		}
		if i := strings.Index(line[skipped:], needle); i >= 0 {
			column := utf8.RuneCountInString(line[:skipped+i]) + 1
			return diag.Range{File: at.File, Line: number, Column: int32(column), Width: int32(utf8.RuneCountInString(needle))}
		}
	}
	return at
}
