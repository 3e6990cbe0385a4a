package diag

import (
	"cmp"
	"slices"
	"strings"
)

// Edit puts text in the place of a range. A range of no width inserts it.
type Edit struct {
	At   Range  `json:"at"`
	Text string `json:"text"`
}

// Apply returns a file's text with edits made.
func Apply(text string, edits []Edit) string {
	lines := strings.SplitAfter(text, "\n")
	lastFirst := func(a, b Edit) int { return cmp.Compare(b.At.Column, a.At.Column) }
	for _, edit := range slices.SortedStableFunc(slices.Values(edits), lastFirst) {
		if number := int(edit.At.Line); number >= 1 && number <= len(lines) {
			before, _, after := edit.At.cut(lines[number-1])
			lines[number-1] = before + edit.Text + after
		}
	}
	return strings.Join(lines, "")
}

// Cut returns the text of r's line before, in and after r.
func (r Range) Cut() (before, within, after string) {
	if r.IsZero() {
		return "", "", ""
	}
	r.Column -= r.File.cut
	return r.cut(r.File.Line(r.Line))
}

func (r Range) cut(line string) (before, within, after string) {
	characters := []rune(line)
	start := min(max(int(r.Column)-1, 0), len(characters))
	end := min(start+int(r.Width), len(characters))
	return string(characters[:start]), string(characters[start:end]), string(characters[end:])
}
