package diag

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Closest returns the candidate that word most likely misspells or abridges, or "".
func Closest(word string, candidates []string) string {
	const longestName, mostCandidates = 255, 3000
	if len(word) > longestName || len(candidates) > mostCandidates {
		return ""
	}
	best, limit := "", min(len(word)/3+1, 4)
	for _, candidate := range candidates {
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
		if candidate != word && (distance < limit || distance == limit && (best == "" || candidate < best)) {
			best, limit = candidate, distance
		}
	}
	if best == "" {
		// Address may be the end of Endpoint.Address.
		if i := slices.IndexFunc(candidates, func(candidate string) bool { return strings.HasSuffix(candidate, "."+word) }); i >= 0 {
			return candidates[i]
		}
	}
	return best
}
