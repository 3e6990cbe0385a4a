package ec2

import (
	"slices"

	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// tagged is a type that EC2's tag calls reach, with the name they give it and the property that holds its id.
type tagged struct{ typeName, name, id string }

func taggedTypes() []tagged {
	return []tagged{
		{Instance, "instance", ""}, {volumeType, "volume", ""}, {snapshotKind, "snapshot", ""}, {vpcType, "vpc", ""},
		{Subnet, "subnet", ""}, {groupType, "security-group", ""}, {interfaceType, "network-interface", ""},
		{gatewayType, "internet-gateway", ""}, {natType, "natgateway", ""}, {routeTableType, "route-table", ""},
		{aclType, "network-acl", ""}, {dhcpType, "dhcp-options", ""}, {templateType, "launch-template", ""},
		{prefixListType, "prefix-list", ""}, {imageKind, "image", ""}, {endpointType, "vpc-endpoint", ""},
		{addressType, "elastic-ip", "AllocationId"}, {keyPairType, "key-pair", "KeyPairId"},
	}
}

func (t tagged) idOf(row cloud.Row) string {
	if t.id == "" {
		return row.ID
	}
	return row.Text(t.id)
}

// tagsFor returns the tags that an input's TagSpecifications mean for a type, absent if there are none.
func tagsFor(in value.Value, typeName string) (tags value.Value) {
	for _, specification := range in.Get("TagSpecifications").Items() {
		if slices.ContainsFunc(taggedTypes(), func(t tagged) bool {
			return t.typeName == typeName && t.name == specification.Get("ResourceType").Text()
		}) {
			tags = mergeTags(tags, specification.Get("Tags"))
		}
	}
	return tags
}

// checkTagged refuses tags that are meant for none of the types that a call makes.
func checkTagged(in value.Value, typeNames ...string) error {
	for _, name := range toolkit.Pluck(in, "TagSpecifications", "ResourceType") {
		if !slices.ContainsFunc(taggedTypes(), func(t tagged) bool { return t.name == name && slices.Contains(typeNames, t.typeName) }) {
			return cloud.Refuse("InvalidParameterValue", "'%s' is not a valid taggable resource type for this operation.", name)
		}
	}
	return nil
}

// tagParts gives the volumes and interfaces of a new instance the tags meant for them.
func tagParts(tx *cloud.Tx, instance cloud.Row, in value.Value) {
	for _, part := range [][3]string{{volumeLinkType, "VolumeId", volumeType}, {interfaceLinkType, "NetworkInterfaceId", interfaceType}} {
		for _, link := range users(tx, instance.ID, part[0]) {
			if row, tags := tx.Get(part[2], link.Text(part[1])), tagsFor(in, part[2]); !tags.IsAbsent() && row.Created.After(instance.Created) {
				row.Model = row.Model.With("Tags", mergeTags(row.Model.Get("Tags"), tags))
				tx.Put(row)
			}
		}
	}
}

// mergeTags lays one list of tags over another. The result is absent if both are empty.
func mergeTags(under, over value.Value) value.Value {
	keys := toolkit.Pluck(over, "Key")
	merged := slices.DeleteFunc(slices.Clone(under.Items()), func(tag value.Value) bool {
		return slices.Contains(keys, tag.Get("Key").Text())
	})
	for _, tag := range over.Items() {
		merged = append(merged, tag.With("Value", tag.Get("Value").Or(value.String(""))))
	}
	if len(merged) == 0 {
		return value.Value{}
	}
	return value.List(merged...)
}

func (a api) tags() {
	a.Serve("CreateTags", []string{"Resources", "Tags"}, retag(mergeTags))
	a.Serve("DeleteTags", []string{"Resources", "Tags"}, retag(func(held, named value.Value) value.Value {
		return mergeTags(held.MapChildren(func(tag value.Value) value.Value {
			matches := func(other value.Value) bool { return value.Equal(tag, tag.Merge(other)) }
			if catalog.IsSystemTag(tag.Get("Key").Text()) || named.Len() > 0 && !slices.ContainsFunc(named.Items(), matches) {
				return tag
			}
			return value.Value{}
		}), value.Value{})
	}))
	a.Serve("DescribeTags", []string{"Filters"}, describeTags)
}

func retag(change func(held, named value.Value) value.Value) toolkit.Handler {
	return func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		if slices.ContainsFunc(toolkit.Pluck(in, "Tags", "Key"), func(key string) bool { return key == "" || catalog.IsSystemTag(key) }) {
			return value.Value{}, cloud.Refuse("InvalidParameterValue", "Tag keys may not be empty, and those starting with 'aws:' are reserved")
		}
		for _, id := range in.Get("Resources").Texts() {
			row, err := findTagged(tx, id)
			if err != nil {
				return value.Value{}, err
			}
			row.Model = row.Model.With("Tags", change(row.Model.Get("Tags"), in.Get("Tags")))
			tx.Put(row)
		}
		return value.Map(), nil
	}
}

func findTagged(tx *cloud.Tx, id string) (cloud.Row, error) {
	if typeName := catalog.TypeOfID(id); typeName != "" {
		return tx.Find(typeName, id)
	}
	for _, t := range taggedTypes() {
		row := tx.Get(t.typeName, id)
		if t.id != "" {
			row = cloud.First(tx.Having(t.typeName, t.id, id))
		}
		if row.Exists() {
			return row, nil
		}
	}
	return cloud.Row{}, cloud.Refuse("InvalidID", "The ID '%s' is not valid", id)
}

func describeTags(tx *cloud.Tx, in value.Value) (value.Value, error) {
	filters := toolkit.Filters{"key": {"Key"}, "value": {"Value"}, "resource-id": {"ResourceId"}, "resource-type": {"ResourceType"}}
	tests, err := filters.WithTags().Tests(in.Get("Filters"))
	var found []value.Value
	for _, t := range taggedTypes() {
		for _, row := range tx.List(t.typeName) {
			for _, tag := range row.Model.Get("Tags").Items() {
				shown := tag.Merge(value.Map(toolkit.Pair("ResourceId", t.idOf(row)), toolkit.Pair("ResourceType", t.name)))
				if toolkit.Passes(shown.With("Tags", value.List(tag)), tests) {
					found = append(found, shown)
				}
			}
		}
	}
	return toolkit.One("Tags", value.List(found...)), err
}
