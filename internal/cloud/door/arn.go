package door

import (
	"strings"

	"formwork/internal/provider"
	"formwork/internal/wire"
)

// ARN is the parts of an ARN that find a resource.
type ARN struct {
	Service string
	// Scope has no region if the resource is global.
	Scope    provider.Scope
	Resource string
}

// ParseARN reads the ARN of something that an account owns. The scope is safe to look into.
func ParseARN(text string) (ARN, bool) {
	parts := strings.SplitN(text, ":", 6)
	if len(parts) < 6 || parts[0] != "arn" || parts[3] != "" && !wire.IsRegion(parts[3]) || !wire.IsAccount(parts[4]) {
		return ARN{}, false
	}
	return ARN{parts[2], provider.Scope{Account: parts[4], Region: parts[3]}, parts[5]}, parts[5] != ""
}

// OnlyOf reports whether text consists of ASCII letters, digits and some other characters.
func OnlyOf(text, others string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(others, r)
	})
}
