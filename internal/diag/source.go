// Package diag describes problems as data: where in a source file they are,
// what AWS says about them, and what a person can do. It also renders them.
package diag

import (
	"encoding/json"
	"fmt"
	"strings"
)

// File is a source text, already decoded to UTF-8.
type File struct {
	Name string
	Text string

	// skipped counts the lines before Text, in a file that is only an excerpt.
	skipped int32
}

// Line returns a line by its number, without the line ending.
func (f *File) Line(number int32) string {
	current := f.skipped
	for line := range strings.Lines(f.Text) {
		if current++; current == number {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}

// Range is a stretch of one line. The zero Range points nowhere.
type Range struct {
	File *File
	// Line and Column count from 1. Column and Width are in characters.
	Line, Column, Width int32
}

// IsZero reports whether r points nowhere.
func (r Range) IsZero() bool { return r.File == nil }

// Or returns r, or fallback if r points nowhere.
func (r Range) Or(fallback Range) Range {
	if r.IsZero() {
		return fallback
	}
	return r
}

// String returns file:line:column.
func (r Range) String() string {
	if r.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d", r.File.Name, r.Line, r.Column)
}

// rangeJSON carries the source line, so that a reader without the file can show it.
type rangeJSON struct {
	File   string `json:"file"`
	Line   int32  `json:"line"`
	Column int32  `json:"column"`
	Width  int32  `json:"width"`
	Source string `json:"source"`
}

// MarshalJSON implements json.Marshaler.
func (r Range) MarshalJSON() ([]byte, error) {
	if r.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(rangeJSON{r.File.Name, r.Line, r.Column, r.Width, r.File.Line(r.Line)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Range) UnmarshalJSON(data []byte) error {
	var decoded *rangeJSON
	if err := json.Unmarshal(data, &decoded); err != nil || decoded == nil {
		return err
	}
	file := &File{Name: decoded.File, Text: decoded.Source, skipped: decoded.Line - 1}
	*r = Range{file, decoded.Line, decoded.Column, decoded.Width}
	return nil
}
