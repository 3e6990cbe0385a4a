package logs

import (
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const metricFilterType = "AWS::Logs::MetricFilter"

// serveFilters serves the calls that read a group's filters, which are not applied, and its tags.
func (s *Service) serveFilters(api *wire.Service) {
	a := toolkit.API{Cloud: s.cloud, Service: api}
	for _, kind := range []string{"Metric", "Subscription"} {
		a.Serve("Describe"+kind+"Filters", []string{"logGroupName", "filterNamePrefix", "limit", "nextToken"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			return describeFilters(tx, in, kind)
		})
	}
	for operation, member := range map[string]string{"ListTagsForResource": "resourceArn", "ListTagsLogGroup": "logGroupName"} {
		a.Serve(operation, []string{member}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			there, name := locate(tx, in.Get(member).Text())
			group, err := there.Find(GroupType, name)
			return toolkit.One("tags", aws.TagMap(group.Model.Get("Tags"))), err
		})
	}
}

func describeFilters(tx *cloud.Tx, in value.Value, kind string) (value.Value, error) {
	typeName, group := "AWS::Logs::"+kind+"Filter", in.Get("logGroupName").Text()
	rows := tx.Having(typeName, "LogGroupName", group)
	if group == "" {
		rows = tx.List(typeName)
	} else if _, err := tx.Find(GroupType, group); err != nil {
		return value.Value{}, err
	}
	rows = slices.DeleteFunc(rows, func(row cloud.Row) bool {
		return !strings.HasPrefix(row.Text("FilterName"), in.Get("filterNamePrefix").Text())
	})
	rows, next, err := toolkit.Page(rows, toolkit.ByID, in.Get("nextToken").Text(), in.Get("limit").IntOr(listPage))
	return value.Map(toolkit.Pair("nextToken", next), value.Pair(kind+"Filters", toolkit.Each(rows, func(row cloud.Row) value.Value {
		metrics := row.Model.Get("MetricTransformations").MapChildren(func(metric value.Value) value.Value {
			return metric.With("Dimensions", toolkit.NonEmpty(aws.TagMap(metric.Get("Dimensions"))))
		})
		return listed(row, toolkit.Defaults(`{"Distribution": "ByLogStream"}`, row.Model).With("MetricTransformations", metrics))
	}))), err
}
