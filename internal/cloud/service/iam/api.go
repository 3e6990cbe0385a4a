package iam

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"formwork/internal/aws"
	iampolicy "formwork/internal/aws/policy"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/sts"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// API returns the served operations.
func (s *Service) API() *wire.Service {
	api := toolkit.NewService("iam")
	for _, k := range kinds {
		s.servePrincipals(api, k)
		s.serveInline(api, k)
		s.serveAttachments(api, k)
	}
	s.on(api, role, "UpdateRole", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		_, err := tx.Update(row, row.Model.Merge(in.Without("RoleName")))
		return value.Map(), err
	})
	s.on(api, role, "UpdateAssumeRolePolicy", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		_, err := tx.Update(row, row.Model.With("AssumeRolePolicyDocument", parsed(in.Get("PolicyDocument"))))
		return value.Map(), err
	})
	s.servePolicies(api)
	s.serveProfiles(api)
	s.serveOpenID(api)
	s.serveReading(api)
	return api
}

// on handles an operation on one principal. A * in its name stands for the kind.
func (s *Service) on(api *wire.Service, k kind, operation string, work func(*cloud.Tx, cloud.Row, value.Value) (value.Value, error)) {
	cloud.Handle(s.cloud, api, strings.Replace(operation, "*", string(k), 1), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		if !in.Has(k.nameKey()) {
			return value.Value{}, wire.Errorf("ValidationError", "Must specify userName when calling with non-User credentials")
		}
		principal, err := tx.Find(k.typeName(), in.Get(k.nameKey()).Text())
		if err != nil {
			return value.Value{}, err
		}
		return work(tx, principal, in)
	})
}

// parsed returns a document as a map. Text that is not JSON becomes an empty one, which the rules refuse.
func parsed(text value.Value) value.Value { return aws.Document(text).Or(value.Map()) }

// encoded returns a document as IAM sends it: percent-encoded.
func encoded(document value.Value) value.Value {
	if document.IsAbsent() {
		return document
	}
	return value.String(strings.ReplaceAll(url.QueryEscape(aws.Document(document).JSON()), "+", "%20"))
}

// page returns the page of items that a call's Marker and MaxItems ask for.
func page[T any](in value.Value, member string, items []T, key func(T) string, show func(T) value.Value) (value.Value, error) {
	items, next, err := toolkit.Page(items, key, in.Get("Marker").Text(), in.Get("MaxItems").IntOr(pageSize))
	return showPage(member, toolkit.Each(items, show), next), err
}

const pageSize = 100

func showPage(member string, items value.Value, next string) value.Value {
	return value.Map(value.Pair(member, items), value.Pair("IsTruncated", value.Bool(next != "")), toolkit.Pair("Marker", next))
}

func itself(text string) string { return text }

// pageRows is page for the rows of a type that are under the call's PathPrefix, and pass a test if there is one.
func pageRows(tx *cloud.Tx, in value.Value, member, typeName string, test func(cloud.Row) bool, show func(*cloud.Tx, cloud.Row) value.Value,
) (value.Value, error) {
	rows, next, err := toolkit.Query{Type: typeName, Also: typeName + linkedSuffix, Keep: func(row cloud.Row) bool {
		return strings.HasPrefix(cmp.Or(row.Text("Path"), "/"), in.Get("PathPrefix").Text()) && (test == nil || test(row))
	}}.Page(tx, in.Get("Marker").Text(), in.Get("MaxItems").IntOr(pageSize))
	return showPage(member, toolkit.Each(rows, func(row cloud.Row) value.Value { return show(tx, row) }), next), err
}

// uniqueID returns an id for an entity whose schema has none.
func uniqueID(tx *cloud.Tx, prefix string, row cloud.Row) string {
	return sts.Key(prefix, tx.Scope.Account, row.Seed+row.ID) + "A"
}

func showPrincipal(tx *cloud.Tx, row cloud.Row) value.Value {
	shown := value.Map(
		value.Pair("CreateDate", wire.Time(row.Created)), value.Pair("MaxSessionDuration", value.Int(3600)),
		toolkit.Pair("RoleId", uniqueID(tx, "AROA", row)), toolkit.Pair("UserId", uniqueID(tx, "AIDA", row)),
		toolkit.Pair("GroupId", uniqueID(tx, "AGPA", row)),
	).Merge(row.Model).With("AssumeRolePolicyDocument", encoded(row.Model.Get("AssumeRolePolicyDocument")))
	if boundary := row.Text("PermissionsBoundary"); boundary != "" {
		shown = shown.With("PermissionsBoundary",
			value.Map(toolkit.Pair("PermissionsBoundaryType", "Policy"), toolkit.Pair("PermissionsBoundaryArn", boundary)))
	}
	return shown
}

func (s *Service) servePrincipals(api *wire.Service, k kind) {
	word := string(k)
	cloud.Handle(s.cloud, api, "Create"+word, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		if k == role {
			in = in.With("AssumeRolePolicyDocument", parsed(in.Get("AssumeRolePolicyDocument")))
		}
		row, err := tx.Create(k.typeName(), in)
		return toolkit.One(word, showPrincipal(tx, row)), err
	})
	cloud.Handle(s.cloud, api, "List"+word+"s", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		return pageRows(tx, in, word+"s", k.typeName(), nil, showPrincipal)
	})
	s.on(api, k, "Delete*", deletePrincipal)
	// A group has no tags.
	if k == group {
		return
	}
	for _, operation := range []string{"Tag*", "Untag*", "List*Tags"} {
		s.on(api, k, operation, func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
			tags := toolkit.ApplyTags(tx, row, in.Get("Tags"), in.Get("TagKeys").Texts())
			return page(in, "Tags", tags.Items(), func(tag value.Value) string { return tag.Get("Key").Text() },
				func(tag value.Value) value.Value { return tag })
		})
	}
}

func (s *Service) serveInline(api *wire.Service, k kind) {
	find := func(row cloud.Row, in value.Value) (name string, document value.Value, err error) {
		name = in.Get("PolicyName").Text()
		if document = allInline(row).Get(name); document.IsAbsent() {
			err = noSuchEntity("The %s policy with name %s cannot be found.", k.lower(), name)
		}
		return name, document, err
	}
	s.on(api, k, "Get*Policy", func(_ *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		_, document, err := find(row, in)
		return in.With("PolicyDocument", encoded(document)), err
	})
	s.on(api, k, "List*Policies", func(_ *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		return page(in, "PolicyNames", allInline(row).Keys(), itself, value.String)
	})
	s.on(api, k, "Put*Policy", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		name, document := in.Get("PolicyName").Text(), parsed(in.Get("PolicyDocument"))
		if err := tx.Judge(k.typeName()+"Policy", toolkit.One("PolicyDocument", document)); err != nil {
			return value.Value{}, err
		}
		// One of the principal's own is edited in place, so that a stack's next update can put it right.
		if ownInline(row.Model).Has(name) {
			row.Model = row.Model.With("Policies", row.Model.Get("Policies").MapChildren(func(policy value.Value) value.Value {
				if named(name)(policy) {
					return policy.With("PolicyDocument", document)
				}
				return policy
			}))
			setInline(tx, row, name, value.Value{})
		} else {
			setInline(tx, row, name, row.Notes().Inline.Get(name).With("Document", document))
		}
		return value.Map(), nil
	})
	s.on(api, k, "Delete*Policy", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		name, _, err := find(row, in)
		row.Model = withoutOwn(row.Model, "Policies", named(name))
		setInline(tx, row, name, value.Value{})
		return value.Map(), err
	})
}

func (s *Service) serveAttachments(api *wire.Service, k kind) {
	s.on(api, k, "Attach*Policy", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		arn := in.Get("PolicyArn").Text()
		if err := tx.Judge(k.typeName(), toolkit.One("ManagedPolicyArns", value.Strings(arn))); err != nil {
			return value.Value{}, err
		}
		assumePolicy(tx, arn)
		if !slices.Contains(allAttached(row), arn) {
			setAttached(tx, row, arn, value.Map())
		}
		return value.Map(), nil
	})
	s.on(api, k, "Detach*Policy", func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		arn := in.Get("PolicyArn").Text()
		if !slices.Contains(allAttached(row), arn) {
			return value.Value{}, noSuchEntity("Policy %s was not found.", arn)
		}
		row.Model = withoutOwn(row.Model, "ManagedPolicyArns", func(item value.Value) bool { return item.Text() == arn })
		setAttached(tx, row, arn, value.Value{})
		return value.Map(), nil
	})
	s.on(api, k, "ListAttached*Policies", func(_ *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
		arns := slices.DeleteFunc(allAttached(row), func(arn string) bool {
			return !strings.HasPrefix(policyPath(arn), in.Get("PathPrefix").Text())
		})
		return page(in, "AttachedPolicies", arns, itself, func(arn string) value.Value {
			return value.Map(toolkit.Pair("PolicyArn", arn), toolkit.Pair("PolicyName", path.Base(arn)))
		})
	})
}

func policyPath(arn string) string {
	_, rest, _ := strings.Cut(arn, ":policy")
	folder, _ := path.Split(rest)
	return folder
}

func showPolicy(tx *cloud.Tx, policy cloud.Row) value.Value {
	return policy.Model.Merge(value.Map(
		toolkit.Pair("Arn", policy.ID), toolkit.Pair("PolicyName", path.Base(policy.ID)), toolkit.Pair("Path", policyPath(policy.ID)),
		toolkit.Pair("DefaultVersionId", "v1"), value.Pair("IsAttachable", value.Bool(true)),
		value.Pair("AttachmentCount", value.Int(len(attachedTo(tx, policy.ID)))),
	))
}

type onPolicy struct{ PolicyARN string }

func (s *Service) servePolicies(api *wire.Service) {
	cloud.Handle(s.cloud, api, "CreatePolicy", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		policy, err := tx.Create(policyType, in.Without("PolicyName", "Tags").With("ManagedPolicyName", in.Get("PolicyName")).
			With("PolicyDocument", parsed(in.Get("PolicyDocument"))))
		return toolkit.One("Policy", showPolicy(tx, policy)), err
	}, wire.Refusing("Tags"))
	cloud.Handle(s.cloud, api, "GetPolicy", func(tx *cloud.Tx, in onPolicy) (value.Value, error) {
		policy, err := tx.Find(policyType, in.PolicyARN)
		if asked, isAWS := iampolicy.AWSPath(in.PolicyARN); isAWS && asked != "" && iampolicy.ManagedPath(tx.Scope.Partition(), path.Base(asked)) == asked {
			policy, err = cloud.Row{ID: in.PolicyARN}, nil
		}
		return toolkit.One("Policy", showPolicy(tx, policy)), err
	})
	cloud.Handle(s.cloud, api, "GetPolicyVersion", func(tx *cloud.Tx, in struct {
		onPolicy
		VersionID string
	},
	) (value.Value, error) {
		policy, err := tx.Find(policyType, in.PolicyARN)
		if _, isAWS := iampolicy.AWSPath(in.PolicyARN); isAWS {
			err = wire.Unsupported("the documents of AWS's managed policies")
		} else if err == nil && in.VersionID != "v1" {
			err = noSuchEntity("Policy %s version %s does not exist or is not attachable.", policy.ID, in.VersionID)
		}
		return toolkit.One("PolicyVersion", value.Map(value.Pair("Document", encoded(policy.Model.Get("PolicyDocument"))),
			toolkit.Pair("VersionId", "v1"), value.Pair("IsDefaultVersion", value.Bool(true)))), err
	})
	cloud.Handle(s.cloud, api, "DeletePolicy", deletePolicy)
	cloud.Handle(s.cloud, api, "ListPolicies", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		if in.Get("Scope").Text() != "Local" {
			return value.Value{}, wire.Unsupported("listing AWS's managed policies: pass Scope=Local")
		}
		return pageRows(tx, in, "Policies", policyType, func(policy cloud.Row) bool {
			return !in.Get("OnlyAttached").IsTrue() || len(attachedTo(tx, policy.ID)) > 0
		}, showPolicy)
	}, wire.Refusing("PolicyUsageFilter"))
}
