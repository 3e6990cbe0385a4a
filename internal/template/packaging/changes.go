package packaging

import (
	"strings"

	"formwork/internal/diag"
	"formwork/internal/template/transform"
	"formwork/internal/value"
)

// changes are what packaging does to one template. A path is replaced where it stands. A property that
// the template lacks would take a line of its own, so it is supplied through SAM's transform instead.
type changes struct {
	edits []diag.Edit
	// written holds the texts of the edits, by their places.
	written  map[diag.Position]string
	supplied value.Value
	// first is the reference that was supplied first.
	first reference
}

func (c *changes) has(v value.Value) bool { return c.written[v.Range().Start()] != "" }

func (c *changes) replace(r reference, replacement value.Value) diag.Findings {
	switch at, text := r.value.Range(), replacement.JSON(); {
	case replacement.IsAbsent() || c.written[at.Start()] == text:
	case r.isImplied || c.has(r.value): // functions that share a path may be built differently
		c.supply(r, r.path, replacement)
	case r.isMapped:
		c.edits = append(c.edits, diag.Edit{At: at, Text: text + strings.Repeat("\n", int(at.End().Line-at.Line))})
	case at.End().Line > at.Line:
		return diag.Findings{diag.Errorf(Code, at, "formwork can package a path only if it is written on one line").
			WithFix("write it as %s", r.value.JSON())}
	default:
		c.written[at.Start()], c.edits = text, append(c.edits, diag.Edit{At: at, Text: text})
	}
	return nil
}

func (c *changes) supply(r reference, path []string, v value.Value) {
	if c.supplied.IsAbsent() {
		c.first, c.supplied = r, value.Map()
	}
	c.supplied = c.supplied.WithPath(append([]string{r.resource}, path...), v)
}

// finish hands what was supplied to the transform.
func (c *changes) finish(document value.Value) diag.Findings {
	if c.supplied.IsAbsent() {
		return nil
	}
	section := document.Get("Transform")
	for _, call := range append([]value.Value{section}, section.Items()...) {
		if at := call.Range(); call.Text() == transform.Serverless && at.End().Line == at.Line {
			c.edits = append(c.edits, diag.Edit{At: at, Text: transform.Supplying(c.supplied).JSON()})
			return nil
		}
	}
	return diag.Findings{diag.Errorf(Code, c.first.value.Range(), "%s can be packaged only in a template that has SAM's transform", c.first.resource).
		About(c.first.resource).WithFix("add the line Transform: %s", transform.Serverless)}
}
