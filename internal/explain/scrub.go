package explain

import (
	"slices"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/value"
)

// A secret loses its mark where a service copies it: into a physical id, an attribute
// or the text of an error. So whatever leaves this package is also searched for secrets.

func (q *inquiry) keepSecret(values ...value.Value) {
	const shortest = 4 // masking every "1" would hide nothing and garble everything
	for _, v := range values {
		if v.IsSecret() && len(v.Text()) >= shortest && !slices.Contains(q.secrets, v.Text()) {
			q.secrets = append(q.secrets, v.Text())
			slices.SortFunc(q.secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
		}
	}
}

func (q *inquiry) scrub(text string) string {
	for _, secret := range q.secrets {
		text = strings.ReplaceAll(text, secret, value.Mask)
	}
	return text
}

func (q *inquiry) scrubFindings(findings diag.Findings) diag.Findings {
	for i := range findings {
		finding := &findings[i]
		finding.Message, finding.AWS, finding.Notes = q.scrub(finding.Message), q.scrub(finding.AWS), slices.Clone(finding.Notes)
		for j := range finding.Notes {
			finding.Notes[j].Message = q.scrub(finding.Notes[j].Message)
		}
		if fix := finding.Fix; fix != nil {
			finding.Fix = &diag.Fix{Message: q.scrub(fix.Message), Edits: fix.Edits, Snippet: q.scrub(fix.Snippet)}
		}
	}
	return findings
}

func (q *inquiry) scrubPlan(p *Plan) {
	q.scrubFindings(p.Findings)
	q.scrubDifferences(p.Inputs)
	q.scrubDifferences(p.Outputs)
	q.scrubChanges(p.Changes)
}

func (q *inquiry) scrubChanges(changes []Change) {
	for i := range changes {
		changes[i].PhysicalID = q.scrub(changes[i].PhysicalID)
		q.scrubDifferences(changes[i].Details)
		q.scrubChanges(changes[i].Nested)
	}
}

func (q *inquiry) scrubDifferences(differences []Difference) {
	for i := range differences {
		d := &differences[i]
		d.Before, d.After = q.scrub(d.Before), q.scrub(d.After)
		for j, line := range d.Lines {
			d.Lines[j] = q.scrub(line)
		}
	}
}
