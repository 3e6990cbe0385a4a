package ssm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// API returns the served operations.
func (s *Service) API() *wire.Service {
	api := toolkit.NewService("ssm")
	cloud.Handle(s.cloud, api, "PutParameter", putParameter)
	cloud.Handle(s.cloud, api, "GetParameter", func(tx *cloud.Tx, in struct {
		Name           string
		WithDecryption bool
	},
	) (out struct{ Parameter Parameter }, err error) {
		out.Parameter, err = s.lookup(tx, in.Name, in.WithDecryption)
		return out, err
	})
	cloud.Handle(s.cloud, api, "GetParameters", s.getParameters)
	cloud.Handle(s.cloud, api, "GetParametersByPath", search)
	cloud.Handle(s.cloud, api, "DescribeParameters", search)
	cloud.Handle(s.cloud, api, "GetParameterHistory", s.history)
	cloud.Handle(s.cloud, api, "DeleteParameter", func(tx *cloud.Tx, in struct{ Name string }) (toolkit.None, error) {
		return toolkit.None{}, tx.Delete(parameterType, find(tx, in.Name).ID)
	})
	cloud.Handle(s.cloud, api, "DeleteParameters", deleteParameters)
	for _, operation := range []string{"AddTagsToResource", "RemoveTagsFromResource", "ListTagsForResource"} {
		cloud.Handle(s.cloud, api, operation, retag)
	}
	return api
}

type listing struct {
	Parameters                           []Parameter
	InvalidParameters, DeletedParameters []string
	NextToken                            string
}

func newListing() listing {
	return listing{Parameters: []Parameter{}, InvalidParameters: []string{}, DeletedParameters: []string{}}
}

func (s *Service) getParameters(tx *cloud.Tx, in struct {
	Names          []string
	WithDecryption bool
},
) (listing, error) {
	out := newListing()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(in.Names))) {
		switch p, err := s.lookup(tx, name, in.WithDecryption); {
		case err == nil:
			out.Parameters = append(out.Parameters, p)
		case cloud.AsRefusal(err) != nil:
			out.InvalidParameters = append(out.InvalidParameters, name)
		default:
			return out, err
		}
	}
	return out, nil
}

func deleteParameters(tx *cloud.Tx, in struct{ Names []string }) (listing, error) {
	out := newListing()
	for _, name := range in.Names {
		row := find(tx, name)
		if !row.Exists() {
			out.InvalidParameters = append(out.InvalidParameters, name)
			continue
		}
		out.DeletedParameters = append(out.DeletedParameters, name)
		if err := tx.Delete(parameterType, row.ID); err != nil {
			return out, err
		}
	}
	return out, nil
}

type paging struct {
	MaxResults     int
	NextToken      string
	WithDecryption bool
}

func (s *Service) history(tx *cloud.Tx, in struct {
	paging
	Name string
},
) (listing, error) {
	newest, err := tx.Find(parameterType, find(tx, in.Name).ID)
	out := newListing()
	for version := max(versionOf(newest)-keptVersions+1, 1); err == nil && version <= versionOf(newest); version++ {
		var row cloud.Row
		row, err = s.version(tx, newest, version)
		out.Parameters = append(out.Parameters, show(row, in.WithDecryption))
	}
	if err != nil {
		return out, err
	}
	byVersion := func(p Parameter) string { return fmt.Sprintf("%019d", p.Version) }
	out.Parameters, out.NextToken, err = toolkit.Page(out.Parameters, byVersion, in.NextToken, cmp.Or(in.MaxResults, 50))
	return out, err
}

type filter struct {
	Key, Option string
	Values      []string
}

// test returns the filter as a function, or refuses one that is not known.
func (f filter) test() (func(cloud.Row) bool, error) {
	fields := map[string]func(cloud.Row) string{
		"Name":     func(row cloud.Row) string { return row.ID },
		"Path":     func(row cloud.Row) string { return row.ID },
		"Type":     func(row cloud.Row) string { return row.Text("Type") },
		"Tier":     func(row cloud.Row) string { return show(row, false).Tier },
		"DataType": func(row cloud.Row) string { return show(row, false).DataType },
		"KeyId":    func(row cloud.Row) string { return show(row, false).KeyID },
	}
	tag, isTag := strings.CutPrefix(f.Key, "tag:")
	if isTag {
		fields[f.Key] = func(row cloud.Row) string { return row.Text("Tags", tag) }
	}
	options := map[string]func(have, want string) bool{
		"Equals": func(have, want string) bool { return have == want }, "BeginsWith": strings.HasPrefix, "Contains": strings.Contains,
	}
	option := cmp.Or(f.Option, "Equals")
	if f.Key == "Path" {
		option, options = cmp.Or(f.Option, "OneLevel"), map[string]func(have, want string) bool{
			"Recursive": func(name, path string) bool { return below(name, path) != "" },
			"OneLevel": func(name, path string) bool {
				return below(name, path) != "" && !strings.Contains(below(name, path), "/")
			},
		}
	}
	switch {
	case fields[f.Key] == nil:
		return nil, wire.Errorf("InvalidFilterKey", "The following filter key is not valid: %s", f.Key)
	case options[option] == nil:
		return nil, wire.Errorf("InvalidFilterOption", "The following filter option is not valid: %s", option)
	}
	return func(row cloud.Row) bool {
		return isTag && len(f.Values) == 0 && row.Model.Get("Tags").Has(tag) ||
			slices.ContainsFunc(f.Values, func(want string) bool { return options[option](fields[f.Key](row), want) })
	}, nil
}

// below returns the part of a name under a path, or "".
func below(name, path string) string {
	rest, found := strings.CutPrefix("/"+strings.TrimPrefix(name, "/"), strings.TrimSuffix(path, "/")+"/")
	if !found {
		return ""
	}
	return rest
}

// search serves DescribeParameters, and GetParametersByPath as the same with one more filter.
func search(tx *cloud.Tx, in struct {
	paging
	Path                      string
	Recursive                 bool
	Filters, ParameterFilters []filter
},
) (listing, error) {
	filters := in.ParameterFilters
	for _, f := range in.Filters {
		filters = append(filters, filter{f.Key, "BeginsWith", f.Values})
	}
	switch {
	case strings.HasPrefix(in.Path+"/", publicPrefix):
		return listing{}, wire.Unsupported("listing AWS's public parameters")
	case in.Recursive:
		filters = append(filters, filter{"Path", "Recursive", []string{in.Path}})
	case in.Path != "":
		filters = append(filters, filter{"Path", "OneLevel", []string{in.Path}})
	}
	tests := make([]func(cloud.Row) bool, len(filters))
	for i, f := range filters {
		var err error
		if tests[i], err = f.test(); err != nil {
			return listing{}, err
		}
	}
	query := toolkit.Query{Type: parameterType, Keep: func(row cloud.Row) bool {
		return !slices.ContainsFunc(tests, func(passes func(cloud.Row) bool) bool { return !passes(row) })
	}}
	// A name in a hierarchy begins with a slash; one at the top need not.
	if folder := strings.TrimSuffix(in.Path, "/"); folder != "" {
		query.Prefix = folder + "/"
	}
	rows, next, err := query.Page(tx, in.NextToken, cmp.Or(in.MaxResults, 10))
	out := newListing()
	for _, row := range rows {
		out.Parameters = append(out.Parameters, show(row, in.WithDecryption))
	}
	out.NextToken = next
	return out, err
}

// retag serves adding, removing and listing, of which each has its own members.
func retag(tx *cloud.Tx, in struct {
	ResourceType, ResourceID string
	Tags                     value.Value
	TagKeys                  []string
},
) (value.Value, error) {
	row := find(tx, in.ResourceID)
	switch {
	case in.ResourceType != "Parameter":
		return value.Value{}, wire.Unsupported("tags of the resource type %s", in.ResourceType)
	case !row.Exists():
		return value.Value{}, wire.Errorf("InvalidResourceId", "")
	case in.Tags.Len()+len(in.TagKeys) > 0:
		row.Model = row.Model.With("Tags", toolkit.NonEmpty(aws.TagMap(toolkit.Retag(row.Model.Get("Tags"), in.Tags, in.TagKeys...))))
		tx.Put(row)
	}
	return toolkit.One("TagList", aws.TagList(row.Model.Get("Tags"))), nil
}
