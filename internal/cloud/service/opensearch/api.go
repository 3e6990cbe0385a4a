package opensearch

import (
	"cmp"
	"slices"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	rules "formwork/internal/rules/opensearch"
	"formwork/internal/value"
)

// APIs returns the calls that read domains, in the service's API and in its older one. Each shows both types.
func APIs(c *cloud.Cloud) []*wire.Service {
	var services []*wire.Service
	for _, names := range [][2]string{{"opensearch", "DescribeDomain"}, {"es", "DescribeElasticsearchDomain"}} {
		a := toolkit.API{Cloud: c, Service: toolkit.NewService(names[0])}
		a.Get(names[1], []string{"DomainName"}, findDomain, "DomainStatus", showDomain)
		a.Serve(names[1]+"s", []string{"DomainNames"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			named := slices.DeleteFunc(domains(tx), func(row cloud.Row) bool {
				return !slices.Contains(in.Get("DomainNames").Texts(), row.Text("DomainName"))
			})
			return toolkit.One("DomainStatusList", toolkit.Each(named, func(row cloud.Row) value.Value { return showDomain(tx, row) })), nil
		})
		a.Get("ListTags", []string{"ARN"}, findDomain, "TagList", func(_ *cloud.Tx, row cloud.Row) value.Value { return toolkit.OwnTags(row) })
		a.Serve("ListDomainNames", []string{"EngineType"}, listDomainNames)
		services = append(services, a.Service)
	}
	return services
}

func domains(tx *cloud.Tx) []cloud.Row {
	return append(tx.List(rules.DomainType), tx.List(rules.LegacyType)...)
}

func findDomain(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
	name := strings.TrimPrefix(in.Get("DomainName").Or(in.Get("ARN")).Text(), tx.Scope.ARN("es", "domain/"))
	if row := cloud.First(append(tx.Having(rules.DomainType, "DomainName", name), tx.Having(rules.LegacyType, "DomainName", name)...)); row.Exists() {
		return row, nil
	}
	return cloud.Row{}, cloud.Refuse("ResourceNotFoundException", "Domain not found: %s", name)
}

// engineOf returns a domain's version, with its engine's name in front.
func engineOf(row cloud.Row) string {
	if version := row.Text(rules.VersionProperty(row.Type)); version != "" && !strings.Contains(version, "_") {
		return "Elasticsearch_" + version
	} else if row.Type == rules.LegacyType {
		return cmp.Or(version, "Elasticsearch_1.5")
	}
	return row.Text("EngineVersion")
}

func listDomainNames(tx *cloud.Tx, in value.Value) (value.Value, error) {
	return toolkit.One("DomainNames", toolkit.Each(domains(tx), func(row cloud.Row) value.Value {
		engine, _, _ := strings.Cut(cmp.Or(engineOf(row), "OpenSearch"), "_")
		if cmp.Or(in.Get("EngineType").Text(), engine) != engine {
			return value.Value{}
		}
		return value.Map(toolkit.Pair("DomainName", row.Text("DomainName")), toolkit.Pair("EngineType", engine))
	})), nil
}

const domainDefaults = `{"Created": true, "Deleted": false, "Processing": false, "UpgradeProcessing": false, "DomainProcessingStatus": "Active",
	"AccessPolicies": "", "AdvancedOptions": {"override_main_response_version": "false", "rest.action.multi.allow_explicit_index": "true"},
	"AdvancedSecurityOptions": {"Enabled": false, "AnonymousAuthEnabled": false, "InternalUserDatabaseEnabled": false},
	"ClusterConfig": {"InstanceCount": 1, "DedicatedMasterEnabled": false, "ZoneAwarenessEnabled": false, "WarmEnabled": false,
		"MultiAZWithStandbyEnabled": false, "ColdStorageOptions": {"Enabled": false}},
	"CognitoOptions": {"Enabled": false}, "DomainEndpointOptions": {"EnforceHTTPS": false, "CustomEndpointEnabled": false},
	"EncryptionAtRestOptions": {"Enabled": false}, "NodeToNodeEncryptionOptions": {"Enabled": false}, "IPAddressType": "ipv4",
	"SnapshotOptions": {"AutomatedSnapshotStartHour": 0}, "SoftwareUpdateOptions": {"AutoSoftwareUpdateEnabled": false}}`

func showDomain(tx *cloud.Tx, row cloud.Row) value.Value {
	name := row.Text("DomainName")
	model := toolkit.Rename("ClusterConfig", "ElasticsearchClusterConfig").ToAPI(row.Model.Without("ServiceSoftwareOptions"))
	shown, endpoint := toolkit.Defaults(domainDefaults, model), toolkit.Pair("Endpoint", row.Text("DomainEndpoint"))
	if row.Model.Has("VPCOptions") {
		endpoint = value.Pair("Endpoints", toolkit.One("vpc", endpoint.Value))
	}
	return shown.Merge(value.Map(
		toolkit.Pair("ARN", tx.Scope.ARN("es", "domain/"+name)), toolkit.Pair("DomainId", tx.Scope.Account+"/"+name), endpoint,
		toolkit.Pair("EngineVersion", engineOf(row)), toolkit.Pair("ElasticsearchVersion", strings.TrimPrefix(engineOf(row), "Elasticsearch_")),
		value.Pair("ElasticsearchClusterConfig", shown.Get("ClusterConfig"))))
}
