package explain

import (
	"slices"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/template"
	"formwork/internal/value"
)

// isCredential reports whether an input is an attribute such as an access key's secret.
func (r *revision) isCredential(origin value.Origin) bool {
	resource := r.Resource(origin.Name)
	return resource != nil && resource.Facts.IsSecret(origin.Detail)
}

// secretsIn returns the secret inputs of a value, which need not be known yet.
func (r *revision) secretsIn(v value.Value) []value.Origin {
	return slices.DeleteFunc(v.Origins(), func(origin value.Origin) bool {
		if origin.Kind == value.FromParameter {
			return !r.Parameter(origin.Name).HasSecret()
		}
		return !r.isCredential(origin)
	})
}

// exposedSecrets finds the secrets that reach the two places where AWS does not mask them.
func (r *revision) exposedSecrets() (findings diag.Findings) {
	for _, output := range r.Outputs {
		for _, secret := range r.secretsIn(output.Value) {
			findings.Add(diag.Warningf(CodeExposedSecret, placeOf(secret),
				"the output %s shows the secret %s to anyone who may describe the stack", output.Key, secret).
				WithFix("keep the value in Secrets Manager, and output the secret's ARN"))
		}
	}
	for _, resource := range r.Resources {
		for _, secret := range r.secretsIn(resource.Definition.Metadata) {
			findings.Add(diag.Warningf(CodeExposedSecret, placeOf(secret),
				"the Metadata of %s shows the secret %s to anyone who may describe the resource", resource.LogicalID, secret).
				WithFix("keep the value in Secrets Manager, and let the machine read it from there").About(resource.LogicalID))
		}
	}
	return findings
}

// placeOf returns where an input is read, even inside a long Fn::Sub.
func placeOf(origin value.Origin) diag.Range {
	if _, written, _ := origin.At.Cut(); strings.Contains(written, origin.Name) && !strings.Contains(written, "${") {
		return origin.At
	}
	return template.Locate(origin.At, "${"+origin.String()+"}")
}

// Conceal masks the Defaults of a template's NoEcho parameters in the source lines that findings quote.
func Conceal(findings diag.Findings, document value.Value) diag.Findings {
	var edits []diag.Edit
	for _, parameter := range document.Get("Parameters").Entries() {
		if at := parameter.Value.Get("Default").Range(); parameter.Value.Get("NoEcho").IsTrue() && !at.IsZero() {
			edits = append(edits, diag.Edit{At: at, Text: strings.Repeat("*", int(at.Width))})
		}
	}
	if edits == nil {
		return findings
	}
	file := edits[0].At.File
	masked := &diag.File{Name: file.Name, Text: diag.Apply(file.Text, edits)}
	conceal := func(at *diag.Range) {
		if at.IsIn(file) {
			at.File = masked
		}
	}
	findings = slices.Clone(findings)
	for i := range findings {
		finding := &findings[i]
		conceal(&finding.At)
		finding.Notes = slices.Clone(finding.Notes)
		for j := range finding.Notes {
			conceal(&finding.Notes[j].At)
		}
		if finding.Fix != nil {
			*finding = finding.WithEdits(slices.Clone(finding.Fix.Edits)...)
			for j := range finding.Fix.Edits {
				conceal(&finding.Fix.Edits[j].At)
			}
		}
	}
	return findings
}
