package scheduler

import (
	"path"
	"slices"
	"strings"

	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func serveGroups(a toolkit.API) {
	a.Serve("CreateScheduleGroup", []string{"Name", "Tags"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		if other, err := findGroup(tx, in.Get("Name").Text()); err == nil && !other.Assumed {
			return value.Value{}, cloud.Refuse("ConflictException", "Schedule group %s already exists.", other.ID)
		}
		group, err := tx.Create(groupType, in.Without("ClientToken"))
		return value.Map(toolkit.Pair("ScheduleGroupArn", groupARN(tx.Scope, group.ID))), err
	})
	a.Serve("GetScheduleGroup", []string{"Name"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		group, err := findGroup(tx, in.Get("Name").Text())
		return showGroup(tx, group), err
	})
	a.Serve("DeleteScheduleGroup", []string{"Name"}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		switch group, err := findGroup(tx, in.Get("Name").Text()); {
		case err != nil:
			return value.Value{}, err
		case group.ID == defaultGroup:
			return value.Value{}, cloud.Refuse("ValidationException", "The default schedule group cannot be deleted.")
		default:
			return value.Value{}, tx.Delete(groupType, group.ID)
		}
	})
	a.Serve("ListScheduleGroups", []string{"NamePrefix", "MaxResults", "NextToken"}, listGroups)
	tags := func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		arn := in.Get("ResourceArn").Text()
		if arn != groupARN(tx.Scope, path.Base(arn)) {
			return value.Value{}, cloud.Refuse("ValidationException", "Only a schedule group of this account and region has tags, which %s is not.", arn)
		}
		group, err := findGroup(tx, path.Base(arn))
		if err != nil {
			return value.Value{}, err
		}
		return toolkit.One("Tags", toolkit.ApplyTags(tx, group, in.Get("Tags"), in.Get("TagKeys").Texts())), nil
	}
	a.Serve("TagResource", []string{"ResourceArn", "Tags"}, tags)
	a.Serve("UntagResource", []string{"ResourceArn", "TagKeys"}, tags)
	a.Serve("ListTagsForResource", []string{"ResourceArn"}, tags)
}

// findGroup also finds the default group, which has no row until it is tagged.
func findGroup(tx *cloud.Tx, name string) (cloud.Row, error) {
	if group := tx.Get(groupType, name); group.Exists() {
		return group, nil
	} else if name == defaultGroup {
		return cloud.Row{Type: groupType, ID: name, Model: value.Map(toolkit.Pair("Name", name))}, nil
	}
	return cloud.Row{}, notFound("Schedule group", name)
}

func showGroup(tx *cloud.Tx, group cloud.Row) value.Value {
	return value.Map(toolkit.Pair("Name", group.ID), toolkit.Pair("Arn", groupARN(tx.Scope, group.ID)), toolkit.Pair("State", "ACTIVE")).Merge(datesOf(group))
}

func listGroups(tx *cloud.Tx, in value.Value) (value.Value, error) {
	standard, _ := findGroup(tx, defaultGroup)
	groups := append(tx.Where(groupType, func(group cloud.Row) bool { return group.ID != defaultGroup }), standard)
	groups = slices.DeleteFunc(groups, func(group cloud.Row) bool { return !strings.HasPrefix(group.ID, in.Get("NamePrefix").Text()) })
	groups, next, err := toolkit.Page(groups, toolkit.ByID, in.Get("NextToken").Text(), in.Get("MaxResults").IntOr(pageSize))
	shown := toolkit.Each(groups, func(group cloud.Row) value.Value { return showGroup(tx, group) })
	return value.Map(value.Pair("ScheduleGroups", shown), toolkit.Pair("NextToken", next)), err
}

// emptyGroup deletes a group's schedules with it.
func emptyGroup(tx *cloud.Tx, c *cloud.Change) error {
	for _, row := range tx.Having(scheduleType, "GroupName", c.ID) {
		tx.Unschedule(firingJob, row.ID)
		tx.Bury(row)
	}
	return nil
}
