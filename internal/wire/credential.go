package wire

import (
	"cmp"
	"strings"

	"formwork/internal/provider"
)

// credential is what a signature claims. Any part may be empty.
type credential struct{ accessKey, region, service string }

// readCredential reads SigV4's scope from a header or a presigned URL, or SigV2's key.
func readCredential(authorization string, query form) credential {
	scope := query.get("X-Amz-Credential")
	if _, rest, found := strings.Cut(authorization, "Credential="); found {
		scope, _, _ = strings.Cut(rest, ",")
	}
	// The scope is KEY/DATE/REGION/SERVICE/aws4_request.
	if parts := strings.Split(scope, "/"); len(parts) >= 5 {
		last := len(parts) - 1
		return credential{strings.Join(parts[:last-3], "/"), parts[last-2], parts[last-1]}
	}
	return credential{accessKey: query.get("AWSAccessKeyId")}
}

func (m *mux) scope(signed credential) (provider.Scope, error) {
	scope := provider.Scope{Region: signed.region}
	if scope.Region == "" || scope.Region == "aws-global" {
		scope.Region = cmp.Or(m.Default.Region, "us-east-1")
	}
	if !IsRegion(scope.Region) {
		return scope, refuse(invalidParameter, "The signature's scope has %.64q where a region belongs", scope.Region)
	}
	if m.Account != nil {
		scope.Account = m.Account(signed.accessKey)
	}
	if scope.Account == "" && IsAccount(signed.accessKey) {
		scope.Account = signed.accessKey
	}
	scope.Account = cmp.Or(scope.Account, m.Default.Account, provider.DefaultAccount)
	return scope, nil
}

// IsAccount reports whether text is an account id: twelve digits.
func IsAccount(text string) bool { return len(text) == 12 && strings.Trim(text, "0123456789") == "" }

// IsRegion reports whether text has the form of a region's name, which makes it safe
// in an ARN, a key or a path. No list is consulted, since AWS's grows.
func IsRegion(text string) bool {
	return text != "" && len(text) <= 32 && text[0] != '-' && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}
