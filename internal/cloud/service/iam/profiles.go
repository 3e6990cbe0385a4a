package iam

import (
	"net/http"
	"slices"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

type onProfile struct{ InstanceProfileName string }

func profilesOf(tx *cloud.Tx, role cloud.Row) []cloud.Row {
	return tx.Having(profileType, "Roles", role.ID)
}

func showProfile(tx *cloud.Tx, profile cloud.Row) value.Value {
	roles := toolkit.Each(profile.Model.Get("Roles").Texts(),
		func(name string) value.Value { return showPrincipal(tx, tx.Get(roleType, name)) })
	return profile.Model.Merge(value.Map(value.Pair("Roles", roles), value.Pair("CreateDate", wire.Time(profile.Created)),
		toolkit.Pair("InstanceProfileId", uniqueID(tx, "AIPA", profile))))
}

func (s *Service) serveProfiles(api *wire.Service) {
	cloud.Handle(s.cloud, api, "CreateInstanceProfile", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		profile, err := tx.Create(profileType, in.Without("Tags").With("Roles", value.List()))
		return toolkit.One("InstanceProfile", showProfile(tx, profile)), err
	}, wire.Refusing("Tags"))
	cloud.Handle(s.cloud, api, "GetInstanceProfile", func(tx *cloud.Tx, in onProfile) (value.Value, error) {
		profile, err := tx.Find(profileType, in.InstanceProfileName)
		return toolkit.One("InstanceProfile", showProfile(tx, profile)), err
	})
	cloud.Handle(s.cloud, api, "DeleteInstanceProfile", func(tx *cloud.Tx, in onProfile) (toolkit.None, error) {
		if tx.Get(profileType, in.InstanceProfileName).Model.Get("Roles").Len() > 0 {
			return toolkit.None{}, cloud.Refuse("DeleteConflict", "Cannot delete entity, must remove roles from instance profile first.").
				WithStatus(http.StatusConflict)
		}
		return toolkit.None{}, tx.Delete(profileType, in.InstanceProfileName)
	})
	cloud.Handle(s.cloud, api, "ListInstanceProfiles", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		return pageRows(tx, in, "InstanceProfiles", profileType, nil, showProfile)
	})
	s.on(api, role, "ListInstanceProfilesForRole", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		return page(in, "InstanceProfiles", profilesOf(tx, row), toolkit.ByID, func(profile cloud.Row) value.Value { return showProfile(tx, profile) })
	})
	s.on(api, role, "AddRoleToInstanceProfile", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		profile, err := tx.Find(profileType, in.Get("InstanceProfileName").Text())
		if err == nil {
			_, err = tx.Update(profile, profile.Model.With("Roles", profile.Model.Get("Roles").Append(value.String(row.ID))))
		}
		return value.Map(), err
	})
	s.on(api, role, "RemoveRoleFromInstanceProfile", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		profile, err := tx.Find(profileType, in.Get("InstanceProfileName").Text())
		switch {
		case err != nil:
		case !slices.Contains(profile.Model.Get("Roles").Texts(), row.ID):
			err = noSuchEntity("The role with name %s cannot be found in the instance profile.", row.ID)
		default:
			_, err = tx.Update(profile, profile.Model.With("Roles", value.List()))
		}
		return value.Map(), err
	})
}
