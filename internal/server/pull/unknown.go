package pull

import (
	"formwork/internal/diag"
	"formwork/internal/template"
	"formwork/internal/value"
)

// standInType takes any property and has any attribute, and nothing stands behind it.
const standInType = "AWS::CDK::Metadata"

// replaceUnknownTypes gives the stand-in type to the resources whose own the catalog lacks,
// such as one that is newer. It edits the text, so that findings still quote the real template.
func (f *fetcher) replaceUnknownTypes(s *source) {
	document, _ := template.Decode(&diag.File{Name: s.Stack.Name, Text: s.Request.Template.Body}, template.Dialect{}) // compile reports these
	var edits []diag.Edit
	for _, resource := range document.Get("Resources").Entries() {
		name := resource.Value.Get("Type")
		if _, isKnown := f.catalog.Type(name.Text()); isKnown || name.Range().IsZero() {
			continue
		}
		edits = append(edits, diag.Edit{At: name.Range(), Text: value.String(standInType).JSON()})
		s.standIns = append(s.standIns, resource.Key)
		f.notef("formwork does not know the type %s, so an empty %s stands in for %s. To rehearse with it, pull into a new state "+
			"with --schemas and a folder that holds the type's schema.", name.Text(), standInType, resource.Key)
	}
	s.Request.Template.Body = diag.Apply(s.Request.Template.Body, edits)
}
