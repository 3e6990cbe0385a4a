package iam

import (
	"net/http"
	"slices"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	openIDType = "AWS::IAM::OIDCProvider"
	openIDKey  = "OpenIDConnectProviderArn"
)

func (s *Service) serveOpenID(service *wire.Service) {
	s.cloud.Register(openIDType, cloud.Hooks{
		Missing: func(arn string) error { return noSuchEntity("OpenIDConnect Provider not found for arn %s", arn) },
		Taken: func(other cloud.Row) error {
			return cloud.Refuse("EntityAlreadyExists", "Provider with url %s already exists.", other.Text("Url")).
				WithStatus(http.StatusConflict).Because(other.Ref)
		},
	})
	a, fields := toolkit.API{Cloud: s.cloud, Service: service}, toolkit.Same("Url", "ThumbprintList", "Tags").Rename("ClientIDList", "ClientIdList")
	a.Serve("CreateOpenIDConnectProvider", fields.Members(), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := tx.Create(openIDType, fields.Read(in, value.Map()))
		return value.Map(toolkit.Pair(openIDKey, row.ID), value.Pair("Tags", in.Get("Tags"))), err
	})
	a.Serve("GetOpenIDConnectProvider", []string{openIDKey}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := tx.Find(openIDType, in.Get(openIDKey).Text())
		return fields.Show(row.Model).With("CreateDate", wire.Time(row.Created)).
			With("Url", value.String(strings.TrimPrefix(row.Text("Url"), "https://"))), err
	})
	a.Serve("ListOpenIDConnectProviders", nil, func(tx *cloud.Tx, _ value.Value) (value.Value, error) {
		return toolkit.One("OpenIDConnectProviderList", toolkit.Wrap("Arn", toolkit.Refs(tx.List(openIDType)))), nil
	})
	a.Delete("DeleteOpenIDConnectProvider", openIDType, openIDKey)
	a.Modify("UpdateOpenIDConnectProviderThumbprint", openIDType, openIDKey, toolkit.Same("ThumbprintList"))
	for operation, adds := range map[string]bool{"AddClientIDToOpenIDConnectProvider": true, "RemoveClientIDFromOpenIDConnectProvider": false} {
		a.Serve(operation, []string{openIDKey, "ClientID"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			_, err := toolkit.Edit(tx, openIDType, in.Get(openIDKey).Text(), func(model value.Value) value.Value {
				client := in.Get("ClientID").Text()
				clients := slices.DeleteFunc(model.Get("ClientIdList").Texts(), func(other string) bool { return other == client })
				if adds {
					clients = append(clients, client)
				}
				return model.With("ClientIdList", value.Strings(clients...))
			})
			return value.Map(), err
		})
	}
}
