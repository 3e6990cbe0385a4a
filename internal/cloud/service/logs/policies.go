package logs

import (
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const policyType = "AWS::Logs::ResourcePolicy"

// servePolicies serves the account's resource policies, which allow and deny nothing.
func (s *Service) servePolicies(service *wire.Service) {
	a := toolkit.API{Cloud: s.cloud, Service: service, Paging: toolkit.Paging{Size: "limit", Token: "nextToken", Next: "nextToken"}}
	fields := toolkit.Rename("policyName", "PolicyName").Rename("policyDocument", "PolicyDocument")
	show := func(_ *cloud.Tx, policy cloud.Row) value.Value {
		return fields.Show(policy.Model).With("lastUpdatedTime", value.Int(int(policy.Modified.UnixMilli())))
	}
	a.Serve("PutResourcePolicy", fields.Members(), func(tx *cloud.Tx, in value.Value) (_ value.Value, err error) {
		policy := tx.Get(policyType, in.Get("policyName").Text())
		if properties := fields.Read(in, value.Map()); policy.Exists() {
			policy, err = tx.Update(policy, properties)
		} else {
			policy, err = tx.Create(policyType, properties)
		}
		return toolkit.One("resourcePolicy", show(tx, policy)), err
	})
	a.Delete("DeleteResourcePolicy", policyType, "policyName")
	a.List(toolkit.Listing{Operation: "DescribeResourcePolicies", Type: policyType, Result: "resourcePolicies", Show: show})
}
