package packaging

import (
	"slices"
	"unicode/utf8"

	"formwork/internal/diag"
)

// rewritten is a file as the user wrote it, and as the engine sees it.
type rewritten struct {
	original, packaged *diag.File
	// edits put JSON, which is also YAML, in the place of values. Each keeps the number of lines.
	edits []diag.Edit
}

func rewrite(original *diag.File, alias string, edits []diag.Edit) rewritten {
	slices.SortFunc(edits, func(a, b diag.Edit) int { return a.At.Start().Compare(b.At.Start()) })
	return rewritten{original, &diag.File{Name: alias, Text: diag.Apply(original.Text, edits)}, edits}
}

// restore returns the original of a position in the packaged text. For one in what an edit wrote, it also returns what that replaced.
func (r rewritten) restore(p diag.Position) (original diag.Position, replaced diag.Range) {
	for _, edit := range r.edits {
		width := int32(utf8.RuneCountInString(edit.Text))
		switch {
		case edit.At.Line != p.Line || p.Column < edit.At.Column:
		case p.Column < edit.At.Column+width:
			return edit.At.Start(), edit.At
		default:
			p.Column -= width - edit.At.Width
		}
	}
	return p, diag.Range{}
}

// Original returns the place in the user's files of a place in the packaged ones.
// Any other place, such as one in an earlier revision, stays as it is.
func (p *Project) Original(at diag.Range) diag.Range {
	for _, file := range p.files {
		if !at.IsIn(file.packaged) {
			continue
		}
		start, replaced := file.restore(at.Start())
		end, _ := file.restore(at.End())
		at.File, at.Column = file.original, start.Column
		return replaced.Or(at.WithEnd(end))
	}
	return at
}

// Restore points findings at the user's own files.
func (p *Project) Restore(findings diag.Findings) { findings.Move(p.Original) }
