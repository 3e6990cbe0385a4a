// Package pattern runs the Java regular expressions of parameters and schemas.
//
// It never rejects a text for a reason of its own: a pattern that neither Go's
// engine nor a backtracking one can run faithfully accepts everything.
package pattern

import (
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// backtrackingLimit bounds one match by the engine that can take exponential time.
const backtrackingLimit = 200 * time.Millisecond

// Pattern is a compiled expression. The zero Pattern accepts everything.
type Pattern struct {
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
}

// Compile compiles an expression, which is not anchored unless it says so.
func Compile(expression string) Pattern {
	// Both engines compile Java's class intersection, and then match it wrongly.
	if strings.Contains(expression, "&&") {
		return Pattern{}
	}
	if linear, err := regexp.Compile(expression); err == nil {
		return Pattern{linear: linear}
	}
	backtracking, err := regexp2.Compile(expression)
	if err != nil {
		return Pattern{}
	}
	backtracking.MatchTimeout = backtrackingLimit
	return Pattern{backtracking: backtracking}
}

// Verdict is the result of a test.
type Verdict int

// The verdicts.
const (
	Accepted Verdict = iota
	Mismatch
	TooSlow
)

// Test matches a text.
func (p Pattern) Test(text string) Verdict {
	matched := p.linear == nil || p.linear.MatchString(text)
	if p.backtracking != nil {
		var err error
		if matched, err = p.backtracking.MatchString(text); err != nil {
			return TooSlow
		}
	}
	if !matched {
		return Mismatch
	}
	return Accepted
}

// Rejects reports whether text certainly does not match.
func (p Pattern) Rejects(text string) bool { return p.Test(text) == Mismatch }
