// Package docs gives the program the pages of the manual that it quotes.
package docs

import _ "embed"

// Findings is the page whose tables describe each code of a finding.
//
//go:embed findings.md
var Findings string
