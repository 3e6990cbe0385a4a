// Package inputtemplate parses and fills the template of an EventBridge input transformer.
package inputtemplate

import (
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/jsontext"
)

// Template is text with placeholders.
type Template []Part

// Part is some text, or the name in a placeholder.
type Part struct {
	Text          string
	IsPlaceholder bool
	// IsQuoted says that the placeholder is inside a JSON string.
	IsQuoted bool
}

// Parse splits a template. Any text is one; see [Template.CheckJSON].
func Parse(text string) (t Template) {
	start, isQuoted := 0, false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			isQuoted = !isQuoted
		case '<':
			if end := i + 1 + strings.IndexAny(text[i+1:], "<>"); text[end] == '>' && aws.OnlyOf(text[i+1:end], "_-.") {
				t = append(t, Part{Text: text[start:i]}, Part{text[i+1 : end], true, isQuoted})
				i, start = end, end+1
			}
		}
	}
	return append(t, Part{Text: text[start:]})
}

// CheckJSON says why a template would not give JSON. It may give several values, such as a string on each line.
func (t Template) CheckJSON() error {
	var sample strings.Builder
	for _, part := range t {
		if !part.IsPlaceholder {
			sample.WriteString(part.Text)
		} else if !part.IsQuoted {
			sample.WriteString(" null ")
		}
	}
	return checkValues(sample.String())
}

func checkValues(rest string) error {
	for strings.TrimSpace(rest) != "" {
		var err error
		if _, rest, err = jsontext.Cut(rest); err != nil {
			return err
		}
	}
	return nil
}
