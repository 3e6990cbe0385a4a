package sam

import (
	_ "embed"
	"path"
	"sync"

	"formwork/internal/value"
)

// The tables are generated; see data/NOTICE. Each is parsed on first use.
var (
	//go:embed data/policy_templates.json
	policyTemplatesJSON string
	//go:embed data/connector_profiles.json
	connectorProfilesJSON string
	//go:embed data/managed_policies.json
	managedPoliciesJSON string

	// policyTemplates maps a template's name to its Parameters and Definition.
	policyTemplates = sync.OnceValue(func() value.Value { return parseTable(policyTemplatesJSON) })

	// connectorProfiles maps a resource type to how it is referred to, and
	// "SOURCE DESTINATION" to the permissions between two types.
	connectorProfiles = sync.OnceValue(func() value.Value { return parseTable(connectorProfilesJSON) })

	// managedPolicies maps a partition and a policy's name to what follows "policy/" in its ARN.
	managedPolicies = sync.OnceValue(func() map[[2]string]string {
		paths := map[[2]string]string{}
		for _, partition := range parseTable(managedPoliciesJSON).Entries() {
			for _, p := range partition.Value.Texts() {
				paths[[2]string{partition.Key, path.Base(p)}] = p
			}
		}
		return paths
	})
)

// ManagedPolicyPath returns what follows "policy/" in the ARN of one of AWS's managed
// policies, or "" for a name that is not in the table.
func ManagedPolicyPath(partition, name string) string {
	return managedPolicies()[[2]string{partition, name}]
}

func parseTable(json string) value.Value {
	table, err := value.ParseJSON(json)
	if err != nil {
		panic("sam: an embedded table is malformed: " + err.Error())
	}
	return table
}
