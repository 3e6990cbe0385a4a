package sam

import (
	"maps"
	"slices"
	"strings"

	"formwork/internal/value"
)

var dataSourceProperties = slices.Concat([]property{
	{"DataSources", aMap | closed},
	{"DataSources.DynamoDb", aMap | literal},
	{"DataSources.DynamoDb.*", aMap | closed},
	{"DataSources.Lambda", aMap | literal},
	{"DataSources.Lambda.*", aMap | closed},
}, under("DataSources.DynamoDb.*", []property{
	{"DeltaSync", aMap | closed},
	{"DeltaSync.BaseTableTTL", required},
	{"DeltaSync.DeltaSyncTableName", required},
	{"DeltaSync.DeltaSyncTableTTL", required},
	{"Description", anything},
	{"Name", anything},
	{"Permissions", aList},
	{"Region", anything},
	{"ServiceRoleArn", anything},
	{"TableArn", anything},
	{"TableName", required},
	{"UseCallerCredentials", anything},
	{"Versioned", anything},
}), under("DataSources.Lambda.*", []property{
	{"Description", anything},
	{"FunctionArn", required},
	{"Name", anything},
	{"ServiceRoleArn", anything},
}))

func (g *graphQL) addDataSources() {
	for _, entry := range g.get("DataSources", "DynamoDb").Entries() {
		settings := entry.Value.MapChildren(nonEmpty)
		name, region := settings.Get("TableName"), settings.Get("Region").Or(ref("AWS::Region"))
		dataSource := g.addDataSource(entry, "DynamoDB", fields{
			"Type": str("AMAZON_DYNAMODB"),
			"DynamoDBConfig": pick(settings, "TableName", "UseCallerCredentials", "Versioned").
				With("AwsRegion", region).With("DeltaSyncConfig", settings.Get("DeltaSync")),
		})
		arn := settings.Get("TableArn").Or(subWith(
			"arn:${AWS::Partition}:dynamodb:${__Region__}:${AWS::AccountId}:table/${__TableName__}",
			fields{"__Region__": region, "__TableName__": name}))
		g.grantAccess(dataSource, "ToTableConnector", fields{"Type": str("AWS::DynamoDB::Table"), "Arn": arn},
			settings.Get("Permissions").Or(value.Strings("Read", "Write")))
	}
	for _, entry := range g.get("DataSources", "Lambda").Entries() {
		arn := entry.Value.Get("FunctionArn")
		dataSource := g.addDataSource(entry, "Lambda", fields{
			"Type": str("AWS_LAMBDA"), "LambdaConfig": single("LambdaFunctionArn", arn),
		})
		g.grantAccess(dataSource, "ToLambdaConnector", fields{"Type": str("AWS::Lambda::Function"), "Arn": arn},
			value.Strings("Write"))
	}
}

func (g *graphQL) addDataSource(entry value.Entry, service string, properties fields) *resource {
	dataSource := g.addPart(entry, g.id+entry.Key+service+"DataSource", "DataSource", properties).include(object(fields{
		"Description":    given(entry.Value.Get("Description")),
		"Name":           nonEmpty(entry.Value.Get("Name")).Or(str(entry.Key)),
		"ServiceRoleArn": nonEmpty(entry.Value.Get("ServiceRoleArn")),
	}))
	g.dataSources[entry.Key] = getAtt(dataSource.id, "Name")
	return dataSource
}

// grantAccess gives a data source that has no role one that may use the destination.
func (g *graphQL) grantAccess(dataSource *resource, connector string, destination fields, permissions value.Value) {
	if isGiven(dataSource.get("Properties", "ServiceRoleArn")) {
		return
	}
	role := g.addRole(dataSource.id + "Role")
	role.at = dataSource.at
	dataSource.set(role.arn(), "Properties", "ServiceRoleArn")
	g.connectParts(dataSource.id+connector, dataSource.at, fields{
		"Type": str("AWS::AppSync::DataSource"), "Arn": getAtt(dataSource.id, "DataSourceArn"), "RoleName": role.ref(),
	}, destination, permissions)
}

// dataSourceName returns the name of a function's data source. NONE stands for one that SAM adds on first use.
func (g *graphQL) dataSourceName(function value.Entry) value.Value {
	written := function.Value.Get("DataSource")
	name, defined := g.dataSources[written.Text()]
	switch {
	case !isOn(written):
		g.failPart(function, written, "'DataSource' must be set.")
	case written.IsMap():
		return written
	case strings.EqualFold(written.Text(), "none"):
		id := g.id + "NoneDataSource"
		if r := g.resources[id]; r == nil || !r.generated {
			g.addPart(function.Value.Entry("DataSource"), id, "DataSource", fields{"Name": str(id), "Type": str("NONE")})
		}
		return getAtt(id, "Name")
	case !defined:
		g.failPart(function, written, "Either define DataSource '%s' in 'DataSources' or use intrinsic function like "+
			"GetAtt, ImportValue, Sub or another one to reference a DataSource defined outside of this GraphQLApi "+
			"resource.", written).
			explain("DataSources has no %s", written).suggest(written.Text(), slices.Sorted(maps.Keys(g.dataSources)))
	}
	return name
}
