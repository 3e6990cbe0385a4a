package wire

import (
	"cmp"
	"strings"

	"formwork/internal/aws"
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

func (m *Mux) scope(signed credential) (aws.Scope, error) {
	scope := aws.Scope{Region: signed.region}
	if scope.Region == "" || scope.Region == "aws-global" {
		scope.Region = cmp.Or(m.Default.Region, "us-east-1")
	}
	if !aws.IsRegion(scope.Region) {
		return scope, refuse(invalidParameter, "The signature's scope has %.64q where a region belongs", scope.Region)
	}
	if m.Account != nil {
		scope.Account = m.Account(signed.accessKey)
	}
	if scope.Account == "" && aws.IsAccount(signed.accessKey) {
		scope.Account = signed.accessKey
	}
	scope.Account = cmp.Or(scope.Account, m.Default.Account, aws.DefaultAccount)
	return scope, nil
}
