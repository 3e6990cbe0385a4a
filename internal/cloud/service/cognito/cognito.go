// Package cognito lets clients read the app clients and domains of the local cloud's user pools. Pools have no users.
package cognito

import (
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	clientType = "AWS::Cognito::UserPoolClient"
	domainType = "AWS::Cognito::UserPoolDomain"
)

// API returns the served operations. Their answers' members have the properties' names.
func API(c *cloud.Cloud) *wire.Service {
	api := toolkit.NewService("cognito-idp")
	cloud.Handle(c, api, "DescribeUserPoolClient", func(tx *cloud.Tx, in struct{ UserPoolID, ClientID string }) (value.Value, error) {
		client := cloud.First(tx.Having(clientType, "ClientId", in.ClientID))
		if client.Text("UserPoolId") != in.UserPoolID {
			return value.Value{}, cloud.Refuse("ResourceNotFoundException", "User pool client %s does not exist.", in.ClientID)
		}
		shown := client.Model.With("CreationDate", wire.Time(client.Created)).With("LastModifiedDate", wire.Time(client.Modified))
		if !shown.Get("GenerateSecret").IsTrue() {
			shown = shown.Without("ClientSecret")
		}
		return toolkit.One("UserPoolClient", shown), nil
	})
	cloud.Handle(c, api, "DescribeUserPoolDomain", func(tx *cloud.Tx, in struct{ Domain string }) (value.Value, error) {
		shown := value.Map()
		if domain := cloud.First(tx.Having(domainType, "Domain", in.Domain)); domain.Exists() {
			shown = domain.Model.Merge(value.Map(toolkit.Pair("Status", "ACTIVE"), toolkit.Pair("AWSAccountId", tx.Scope.Account)))
		}
		return toolkit.One("DomainDescription", shown), nil
	})
	return api
}
