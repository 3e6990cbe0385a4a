package route53

import (
	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const healthCheckType = "AWS::Route53::HealthCheck"

// serveHealthChecks serves the calls that read health checks, which check nothing, and their tags and those of zones.
func serveHealthChecks(a toolkit.API) {
	missing := toolkit.Missing("NoSuchHealthCheck", "A health check with id %s does not exist.")
	a.Get("GetHealthCheck", []string{"HealthCheckId"}, toolkit.Named(healthCheckType, "HealthCheckId", missing), "HealthCheck", showHealthCheck)
	a.Serve("ListHealthChecks", []string{"Marker", "MaxItems"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		size := in.Get("MaxItems").IntOr(zonePage)
		rows, next, err := toolkit.Query{Type: healthCheckType}.Page(tx, in.Get("Marker").Text(), size)
		return value.Map(value.Pair("HealthChecks", toolkit.Each(rows, func(row cloud.Row) value.Value { return showHealthCheck(tx, row) })),
			value.Pair("IsTruncated", value.Bool(next != "")), toolkit.Pair("NextMarker", next), value.Pair("MaxItems", value.Int(size))), err
	})
	a.Serve("ListTagsForResource", []string{"ResourceType", "ResourceId"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := toolkit.Named(healthCheckType, "ResourceId", missing)(tx, in)
		if in.Get("ResourceType").Text() == "hostedzone" {
			row, err = tx.Find(zoneType, zoneID(in.Get("ResourceId")))
		}
		return toolkit.One("ResourceTagSet", in.With("Tags", aws.TagList(row.Model.Get("HealthCheckTags").Or(row.Model.Get("HostedZoneTags"))))), err
	})
}

func showHealthCheck(_ *cloud.Tx, row cloud.Row) value.Value {
	configuration := toolkit.Defaults(`{"Disabled": false, "Inverted": false}`, row.Model.Get("HealthCheckConfig"))
	if configuration.Has("IPAddress") || configuration.Has("FullyQualifiedDomainName") {
		configuration = toolkit.Defaults(`{"EnableSNI": false, "FailureThreshold": 3, "MeasureLatency": false, "RequestInterval": 30}`, configuration)
	}
	return value.Map(toolkit.Pair("Id", row.ID), toolkit.Pair("CallerReference", row.Seed), value.Pair("HealthCheckVersion", value.Int(1)),
		value.Pair("HealthCheckConfig", configuration))
}
