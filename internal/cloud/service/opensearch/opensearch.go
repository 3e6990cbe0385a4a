// Package opensearch tells the local cloud when an OpenSearch domain is replaced, and lets clients read its settings. No domain runs.
package opensearch

import (
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/logs"
	rules "formwork/internal/rules/opensearch"
)

// Register gives a cloud the hooks of both types of domain.
func Register(c *cloud.Cloud) {
	for _, typeName := range []string{rules.DomainType, rules.LegacyType} {
		c.Register(typeName, cloud.Hooks{Replaces: isReplacedForVersion, ChangeFacts: logs.CodeFacts()})
	}
}

// isReplacedForVersion reports whether the version changes, and the UpdatePolicy does not let that happen in place.
func isReplacedForVersion(_ *cloud.Tx, c *cloud.Change) bool {
	return c.Changed(rules.VersionProperty(c.Type)) && !c.Request.UpdatePolicy.Get("EnableVersionUpgrade").IsTrue()
}
