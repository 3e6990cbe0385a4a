package inputtemplate

import (
	"errors"
	"fmt"
	"strings"

	"formwork/internal/value"
)

// MaxOutput bounds what a template gives, in bytes.
const MaxOutput = 1 << 20

// ErrTooLarge says that a template would give more than [MaxOutput].
var ErrTooLarge = errors.New("the InputTemplate gives more than 1 MB")

// Fill puts a value in each placeholder. What is absent counts as an empty text. As on AWS, nothing
// is escaped inside a string, so the result may not be JSON, which is then the error.
func (t Template) Fill(lookUp func(name string) value.Value) (string, error) {
	var out strings.Builder
	isText := strings.HasPrefix(strings.TrimSpace(t[0].Text), `"`)
	for _, part := range t {
		text := part.Text
		if part.IsPlaceholder {
			switch v := lookUp(part.Text).Or(value.String("")); {
			case part.IsQuoted && v.IsString():
				text = v.Text()
			case part.IsQuoted && isText:
				text = strings.ReplaceAll(strings.ReplaceAll(v.JSON(), `\"`, ""), `"`, "")
			default:
				text = v.JSON()
			}
		}
		if out.WriteString(text); out.Len() > MaxOutput {
			return "", ErrTooLarge
		}
	}
	if err := checkValues(out.String()); err != nil {
		return "", fmt.Errorf("the InputTemplate does not give JSON: %w", err)
	}
	return out.String(), nil
}
