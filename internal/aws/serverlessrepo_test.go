package aws_test

import (
	"testing"

	"formwork/internal/aws"
)

func TestRepositoryURL(t *testing.T) {
	const id, version = "arn:aws:serverlessrepo:us-east-1:111122223333:applications/rotate", "1.2.3+build 4"
	address := aws.RepositoryURL(id, version)
	if gotID, gotVersion, ok := aws.ParseRepositoryURL(address); !ok || gotID != id || gotVersion != version {
		t.Errorf("%s reads as %q, %q, %t", address, gotID, gotVersion, ok)
	}
	for _, other := range []string{
		"", "a/b", "https://code.s3.amazonaws.com/a/b", address + "/more", address + "%", aws.RepositoryURL(id, ""),
	} {
		if _, _, ok := aws.ParseRepositoryURL(other); ok {
			t.Errorf("%q was taken for an application", other)
		}
	}
}
