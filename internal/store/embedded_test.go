//go:build !e2e || !unix

package store_test

import (
	"testing"

	"formwork/internal/store"
)

// onPostgres needs a server, and so the e2e tag.
func onPostgres(*testing.T, func(*testing.T, func() store.Backend)) {}
