package check

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"formwork/internal/diag"
)

// Count returns how many findings of a severity some reports have.
func Count(reports []Report, severity diag.Severity) (count int) {
	for _, report := range reports {
		for _, finding := range report.Findings {
			if finding.Severity == severity {
				count++
			}
		}
	}
	return count
}

// prose returns a finding without its excerpts, for readers that show it beside the source.
func prose(finding diag.Finding) string {
	lines := []string{finding.Message}
	for _, note := range finding.Notes {
		if note.At.IsZero() {
			lines = append(lines, "note: "+note.Message)
		} else {
			lines = append(lines, "note: "+note.Message+" ("+note.At.String()+")")
		}
	}
	if finding.AWS != "" {
		lines = append(lines, "AWS says: "+finding.AWS)
	}
	if finding.Fix != nil {
		lines = append(lines, strings.TrimSpace("fix: "+finding.Fix.Message+"\n"+finding.Fix.Snippet))
	}
	return strings.Join(lines, "\n")
}

// placed returns a range, or else the start of the report's template.
func (r Report) placed(at diag.Range) diag.Range {
	return at.Or(diag.Range{File: &diag.File{Name: r.Template}, Line: 1, Column: 1})
}

// GitHub returns findings as the workflow commands that GitHub Actions shows as annotations.
func GitHub(reports []Report) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, report := range reports {
		for _, finding := range report.Findings {
			at, level := report.placed(finding.At), string(finding.Severity)
			if finding.Severity == diag.SeverityNote {
				level = "notice"
			}
			fmt.Fprintf(&out, "::%s file=%s,line=%d,col=%d,endColumn=%d,title=%s::%s\n", level, property.Replace(filepath.ToSlash(at.File.Name)),
				at.Line, at.Column, at.Column+max(at.Width, 1)-1, finding.Code, data.Replace(prose(finding)))
		}
	}
	return out.String()
}

// SARIFLog is a log in SARIF 2.1.0.
type SARIFLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type (
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
		// Properties has the assumptions of each template.
		Properties map[string]map[string][]string `json:"properties"`
	}
	sarifRule struct {
		ID diag.Code `json:"id"`
	}
	sarifResult struct {
		RuleID    diag.Code       `json:"ruleId"`
		Level     diag.Severity   `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
		Related   []sarifLocation `json:"relatedLocations,omitempty"`
		Fixes     []sarifFix      `json:"fixes,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical sarifPlace `json:"physicalLocation"`
		Message  sarifText  `json:"message,omitzero"`
	}
	sarifPlace struct {
		Artifact sarifArtifact `json:"artifactLocation"`
		Region   sarifRegion   `json:"region"`
	}
	sarifArtifact struct {
		URI string `json:"uri"`
	}
	sarifRegion struct {
		StartLine   int32 `json:"startLine"`
		StartColumn int32 `json:"startColumn"`
		EndColumn   int32 `json:"endColumn"`
	}
	sarifFix struct {
		Description sarifText     `json:"description"`
		Changes     []sarifChange `json:"artifactChanges"`
	}
	sarifChange struct {
		Artifact     sarifArtifact      `json:"artifactLocation"`
		Replacements []sarifReplacement `json:"replacements"`
	}
	sarifReplacement struct {
		Deleted  sarifRegion `json:"deletedRegion"`
		Inserted sarifText   `json:"insertedContent"`
	}
)

// SARIF returns findings as code scanning tools read them.
func SARIF(reports []Report, version string) SARIFLog {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}, Properties: map[string]map[string][]string{"assumptions": {}}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "formwork", version, []sarifRule{}
	for _, report := range reports {
		run.Properties["assumptions"][report.Template] = report.Assumptions
		for _, finding := range report.Findings {
			if rule := (sarifRule{finding.Code}); !slices.Contains(driver.Rules, rule) {
				driver.Rules = append(driver.Rules, rule)
			}
			run.Results = append(run.Results, resultOf(report, finding))
		}
	}
	return SARIFLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}

func resultOf(report Report, finding diag.Finding) sarifResult {
	result := sarifResult{
		RuleID: finding.Code, Level: finding.Severity, Message: sarifText{prose(finding)},
		Locations: []sarifLocation{{Physical: placeOf(report.placed(finding.At))}},
	}
	for _, note := range finding.Notes {
		if !note.At.IsZero() {
			result.Related = append(result.Related, sarifLocation{placeOf(note.At), sarifText{note.Message}})
		}
	}
	if fix := cmp.Or(finding.Fix, &diag.Fix{}); len(fix.Edits) > 0 {
		change := sarifChange{Artifact: placeOf(fix.Edits[0].At).Artifact}
		for _, edit := range fix.Edits {
			change.Replacements = append(change.Replacements, sarifReplacement{placeOf(edit.At).Region, sarifText{edit.Text}})
		}
		result.Fixes = []sarifFix{{sarifText{fix.Message}, []sarifChange{change}}}
	}
	return result
}

func placeOf(at diag.Range) sarifPlace {
	uri := url.URL{Path: filepath.ToSlash(at.File.Name)}
	if filepath.IsAbs(at.File.Name) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return sarifPlace{sarifArtifact{uri.String()}, sarifRegion{at.Line, at.Column, at.Column + at.Width}}
}
