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

	// skipped counts the lines before Text, in a file that is only an excerpt, and
	// cut the characters that a long line has lost at its start.
	skipped, cut int32
}

// Excerpt returns a file of which only one line is known.
func Excerpt(name string, line int32, text string) *File {
	return &File{Name: name, Text: text, skipped: line - 1}
}

// WithText returns the file, or the same excerpt of it, with another text.
func (f *File) WithText(text string) *File {
	return &File{f.Name, text, f.skipped, f.cut}
}

// WithName returns the file, or the same excerpt of it, under another name.
func (f *File) WithName(name string) *File { return &File{name, f.Text, f.skipped, f.cut} }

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

// Range is a stretch of a file, from [Range.Start] to [Range.End]. The zero Range points nowhere.
type Range struct {
	File *File
	// Line and Column count from 1. Column and Width are in characters.
	Line, Column int32
	// Width is how much of the first line a caret marks: a scalar's text there, or the tag or first
	// character of a map, a list or a block scalar. A range of no width is empty.
	Width int32

	// end is zero if the range ends where its width does.
	end Position
}

// Start returns the position of r's first character.
func (r Range) Start() Position { return Position{r.Line, r.Column} }

// End returns the position after r's last character.
func (r Range) End() Position {
	if r.end.Line == 0 || r.Width == 0 {
		return Position{r.Line, r.Column + r.Width}
	}
	return r.end
}

// WithEnd returns r with another end, and the same width.
func (r Range) WithEnd(end Position) Range {
	r.end = Position{}
	if end != r.End() {
		r.end = end
	}
	return r
}

// WithWidth returns a range of one line that starts where r does.
func (r Range) WithWidth(width int32) Range {
	r.Width, r.end = width, Position{}
	return r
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

// IsIn reports whether r points into a file, even if it has been stored and now has only an excerpt of it.
func (r Range) IsIn(file *File) bool {
	if r.IsZero() || r.File.Name != file.Name {
		return false
	}
	own, _ := r.surroundings()
	r.File = file
	other, _ := r.surroundings()
	return own == other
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
	// EndLine and EndColumn are missing from the findings of older states.
	EndLine   int32  `json:"endLine"`
	EndColumn int32  `json:"endColumn"`
	Source    string `json:"source"`
	Cut       int32  `json:"cut,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (r Range) MarshalJSON() ([]byte, error) {
	if r.IsZero() {
		return []byte("null"), nil
	}
	source, cut := r.surroundings()
	return json.Marshal(rangeJSON{r.File.Name, r.Line, r.Column, r.Width, r.End().Line, r.End().Column, source, cut})
}

// surroundings returns the line of r, or of a long one the part around r, and how
// many characters come before that. A minified template is one long line.
func (r Range) surroundings() (text string, cut int32) {
	const margin = 500
	line, column := r.File.Line(r.Line), r.File.cut
	start, end, cut := 0, len(line), r.File.cut
	for offset := range line {
		if column++; column == r.Column-margin {
			start, cut = offset, column-1
		} else if column == r.Column+margin {
			end = offset
			break
		}
	}
	return line[start:end], cut
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Range) UnmarshalJSON(data []byte) error {
	var decoded *rangeJSON
	if err := json.Unmarshal(data, &decoded); err != nil || decoded == nil {
		return err
	}
	file := &File{Name: decoded.File, Text: decoded.Source, skipped: decoded.Line - 1, cut: decoded.Cut}
	*r = Range{File: file, Line: decoded.Line, Column: decoded.Column, Width: decoded.Width}.WithEnd(Position{decoded.EndLine, decoded.EndColumn})
	return nil
}
