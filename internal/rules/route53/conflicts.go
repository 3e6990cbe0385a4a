package route53

import (
	"iter"

	"formwork/internal/aws/dns"
	"formwork/internal/rule"
	"formwork/internal/value"
)

// recordsNamed visits the records that have a name in the zone of the current one, itself included if it is in a group.
func recordsNamed(c *rule.Context, name dns.Name) iter.Seq[record] {
	own := current(c)
	inGroup := func(group rule.Resource, yield func(record) bool) bool {
		for item := range group.Get("RecordSets").Each() {
			if !yield(record{item, group}) {
				return false
			}
		}
		return true
	}
	all := rule.Concat(c, func(yield func(record) bool) {
		if c.Type() == groupType {
			inGroup(c.Resource, yield)
		}
	}, func(yield func(record) bool) {
		c.OthersLike(string(name), groupType, "RecordSets", "Name")(func(group rule.Resource) bool { return inGroup(group, yield) })
	}, func(yield func(record) bool) {
		c.OthersLike(string(name), recordType, "Name")(func(single rule.Resource) bool { return yield(record{single.Get(), single}) })
	})
	return rule.Where(all, func(other record) bool { return other.name() == name && own.sharesZoneWith(other) })
}

// conflicts holds that so many records of the same name do not clash with the current one. A group's record also meets itself.
// The arguments are the name and the type.
func conflicts(clash func(own, other record) bool) rule.Check {
	return func(c *rule.Context) {
		own := current(c)
		allowed := 0
		if c.Type() == groupType && clash(own, own) {
			allowed = 1
		}
		for other := range recordsNamed(c, own.name()) {
			if clash(own, other) {
				if allowed--; allowed < 0 {
					c.Fail(own.Get("Name"), dns.ParseName(own.Get("Name").String()), own.Get("Type"))
					return
				}
			}
		}
	}
}

func (r record) identifier() string { return r.Get("SetIdentifier").Text() }

func conflictRules() []rule.Rule {
	hasPolicy := rule.Has("SetIdentifier")
	return forRecords(invalidBatch, []rule.Rule{{
		ID:       "route53/record-twice",
		Summary:  "a zone has only one record of a name and a type, unless each has a routing policy and a SetIdentifier of its own",
		Fix:      "put all the values in one record; to move a record to another resource, remove it in one update and add it in the next",
		Evidence: rule.Quoted("https://github.com/aws-quickstart/quickstart-drupal/issues/24"),
		Message:  "Tried to create resource record set [name='%s.', type='%s'] but it already exists",
		Check: conflicts(func(own, other record) bool {
			return own.kind() == other.kind() && (own.identifier() == "" || own.identifier() == other.identifier())
		}),
	}, {
		ID:       "route53/cname-not-alone",
		Summary:  "a name with a CNAME record can have no record of another type",
		Fix:      "remove one of them; to change a record's type, keep its logical id",
		Evidence: rule.Described("https://github.com/aws/aws-sdk-java/issues/1996"),
		Check:    conflicts(func(own, other record) bool { return (own.kind() == "CNAME") != (other.kind() == "CNAME") }),
	}, {
		ID:       "route53/policies-differ",
		Summary:  "all records of a name and a type must have the same routing policy",
		Fix:      "give them all the same one",
		Evidence: rule.Reference("Route53::RecordSet", "Weight"),
		Check: rule.When(hasPolicy, conflicts(func(own, other record) bool {
			return own.kind() == other.kind() && own.policy() != "" && own.policy() != other.policy()
		})),
	}, {
		ID:       "route53/place-twice",
		Summary:  "of the records of a name and a type, only one can have each Region, GeoLocation or Failover role",
		Fix:      "give each its own",
		Evidence: rule.Reference("Route53::RecordSet", "Region"),
		Check: rule.When(rule.Has("Region", "GeoLocation", "Failover"), conflicts(func(own, other record) bool {
			return own.kind() == other.kind() && value.Equal(own.Get(own.policy()).Value(), other.Get(own.policy()).Value())
		})),
	}})
}
