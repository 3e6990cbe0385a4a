package scenario

import (
	"net/http"
	"strings"
	"testing"

	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func TestWhatWasDeployedCanBeReadBack(t *testing.T) {
	w := newWorld(t)
	w.create(`
Resources:
  Slow:
    Type: AWS::CloudWatch::Alarm
    Properties: {AlarmName: slow, Namespace: shop, MetricName: Time, Statistic: Sum, Period: 60, EvaluationPeriods: 1, Threshold: 5, ComparisonOperator: GreaterThanThreshold}
  Silent: {Type: AWS::CloudWatch::CompositeAlarm, Properties: {AlarmName: silent, AlarmRule: !Sub 'NOT OK(${Slow}) AND TRUE'}}
  Stream: {Type: AWS::Kinesis::Stream, Properties: {Name: clicks, ShardCount: 2}}
  Key: {Type: AWS::KMS::Key, Properties: {EnableKeyRotation: true}}
  Hub: {Type: AWS::EC2::TransitGateway}
  Staff: {Type: AWS::IAM::Group, Properties: {GroupName: staff}}
  Ann: {Type: AWS::IAM::User, Properties: {UserName: ann, Groups: [!Ref Staff]}}
  Log: {Type: AWS::Logs::LogGroup, Properties: {LogGroupName: shop}}
  Errors:
    Type: AWS::Logs::MetricFilter
    Properties: {LogGroupName: !Ref Log, FilterPattern: ERROR, MetricTransformations: [{MetricName: Errors, MetricNamespace: shop, MetricValue: '1'}]}
  Search: {Type: AWS::OpenSearchService::Domain, Properties: {DomainName: search, EngineVersion: OpenSearch_2.11, EBSOptions: {EBSEnabled: true, VolumeSize: 10}}}
  Own: {Type: AWS::ResourceGroups::Group, Properties: {Name: own, ResourceQuery: {Type: CLOUDFORMATION_STACK_1_0, Query: {StackIdentifier: !Ref AWS::StackId, ResourceTypeFilters: [AWS::Kinesis::Stream]}}}}
Outputs: {Key: {Value: !Ref Key}}`)
	key := `{"KeyId": "` + w.ends("CREATE_COMPLETE")["Key"] + `"}`
	at := func(answer value.Value, path ...string) string {
		return strings.Join(toolkit.Pluck(answer, path...), " ")
	}
	rest := func(service, method, path, body string) value.Value {
		return must(value.ParseJSON(w.send(service, must(http.NewRequestWithContext(t.Context(), method, *w.config.BaseEndpoint+path, strings.NewReader(body))))))
	}
	w.equal(at(w.target("GraniteServiceVersion20100801.DescribeAlarms", `{"AlarmTypes": ["CompositeAlarm"]}`), "CompositeAlarms", "StateValue"), "ALARM")
	w.equal(w.call("monitoring DescribeAlarms").get("MetricAlarms/member/AlarmName"), "slow")
	w.equal(at(w.target("Kinesis_20131202.ListShards", `{"StreamName": "clicks"}`), "Shards", "HashKeyRange", "StartingHashKey"), "0 170141183460469231731687303715884105728")
	w.equal(at(w.target("TrentService.GetKeyRotationStatus", key), "KeyRotationEnabled"), "true")
	w.equal(w.call("iam GetGroup GroupName=staff").get("UserName"), "ann")
	w.equal(at(w.target("Logs_20140328.DescribeMetricFilters", `{"logGroupName": "shop"}`), "metricFilters", "metricTransformations", "metricName"), "Errors")
	w.equal(at(rest("es", http.MethodGet, "/2021-01-01/domain", ""), "DomainNames", "EngineType"), "OpenSearch")
	w.equal(at(rest("resource-groups", http.MethodPost, "/list-group-resources", `{"Group": "own"}`), "ResourceIdentifiers", "ResourceType"), "AWS::Kinesis::Stream")

	w.delete()
	w.ends("DELETE_COMPLETE")
	w.equal(at(w.target("TrentService.DescribeKey", key), "KeyMetadata", "KeyState"), "PendingDeletion")
	w.equal(w.call("ec2 DescribeTransitGateways").get("item/state"), "deleted")
	w.equal(at(w.target("Kinesis_20131202.ListShards", `{"StreamName": "clicks"}`), "__type"), "ResourceNotFoundException")
}
