package catalog

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed overrides.txt
var overridesText string

// fact is a line of overrides.txt, after the type's name.
type fact struct {
	kind string
	args []string
}

type facts []fact

// overrides holds the facts by subject: Service::Type or Service::*.
var overrides = sync.OnceValue(func() map[string]facts {
	bySubject := map[string]facts{}
	for line := range strings.Lines(overridesText) {
		if words := strings.Fields(line); len(words) > 1 && !strings.HasPrefix(words[0], "#") {
			bySubject[words[0]] = append(bySubject[words[0]], fact{words[1], words[2:]})
		}
	}
	return bySubject
})

// factsOf returns a type's own facts, then its service's.
func factsOf(typeName string) facts {
	subject := strings.TrimPrefix(typeName, "AWS::")
	service, _, _ := strings.Cut(subject, "::")
	return slices.Concat(overrides()[subject], overrides()[service+"::*"])
}

func (fs facts) has(kind string) bool {
	return slices.ContainsFunc(fs, func(f fact) bool { return f.kind == kind })
}

// each returns the arguments of every fact of a kind.
func (fs facts) each(kind string) (lines [][]string) {
	for _, f := range fs {
		if f.kind == kind {
			lines = append(lines, f.args)
		}
	}
	return lines
}

// words returns the arguments of all facts of a kind as one list.
func (fs facts) words(kind string) []string { return slices.Concat(fs.each(kind)...) }

// word returns the first argument of the first fact of a kind, or "".
func (fs facts) word(kind string) string {
	if words := fs.words(kind); len(words) > 0 {
		return words[0]
	}
	return ""
}
