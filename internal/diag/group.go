package diag

import (
	"fmt"
	"slices"
	"strings"
)

// Grouped returns findings as people should read them. Of many that are of one kind, the first
// stands for all, and lists the others. Those with a chain of causes or a fix to paste stay whole.
func (fs Findings) Grouped() (grouped Findings) {
	const fewest, mostListed = 4, 20
	type kind struct {
		label    string
		severity Severity
	}
	kindOf := func(f Finding) (kind, bool) {
		return kind{f.Label(), f.Severity}, len(f.Notes) == 0 && (f.Fix == nil || f.Fix.Snippet == "") && !f.At.IsZero()
	}
	members := map[kind]Findings{}
	for _, finding := range fs {
		if k, isBrief := kindOf(finding); isBrief {
			members[k] = append(members[k], finding)
		}
	}
	var shown []kind
	for _, finding := range fs {
		switch k, isBrief := kindOf(finding); {
		case !isBrief || len(members[k]) < fewest:
			grouped = append(grouped, finding)
		case !slices.Contains(shown, k):
			others := members[k][1:]
			lines := []string{fmt.Sprintf("there are %d more of this kind:", len(others))}
			for i, other := range others {
				if i == mostListed && k.severity != SeverityError {
					lines = append(lines, "… --json has them all")
					break
				}
				lines = append(lines, other.At.String()+": "+other.Message)
				if other.Fix != nil && (finding.Fix == nil || other.Fix.Message != finding.Fix.Message) {
					lines[len(lines)-1] += " (fix: " + other.Fix.Message + ")"
				}
			}
			shown, grouped = append(shown, k), append(grouped, finding.WithNote(Range{}, "%s", strings.Join(lines, "\n")))
		}
	}
	return grouped
}
