package apigateway

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/openapi"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// reader declares the read calls of one of API Gateway's two APIs.
type reader struct {
	toolkit.API
	// owner is the member that names an API of the type apiType.
	owner, apiType string
	pageSize       int
}

func (s *Service) newReader(model string, paging toolkit.Paging, owner, apiType string, pageSize int) reader {
	service := toolkit.NewService(model)
	service.Needs = needs
	return reader{toolkit.API{Cloud: s.cloud, Service: service, Paging: paging}, owner, apiType, pageSize}
}

// needs follows API Gateway's permissions, which are an HTTP method on the path of a call.
func needs(call *wire.Call, _ value.Value) []wire.Need {
	need := wire.Need{Action: "apigateway:GET"}
	if path := call.Request.URL.Path; path != "/" { // a call within the process has none
		need.Resource = aws.Scope{Region: call.Scope.Region}.ARN("apigateway", strings.TrimPrefix(path, "/v2"))
	}
	return []wire.Need{need}
}

// collection is something that one call lists, and another gets one of. Either may be "".
type collection struct {
	list, get string
	// within are the members that say where to look, and member the one that has an item's property id.
	within     []string
	member, id string
	// noun is what a refusal calls an item.
	noun  string
	items func(tx *cloud.Tx, in value.Value) ([]value.Value, error)
	// show may be nil, if the members have the properties' names.
	show func(item, in value.Value) value.Value
	// order returns the key by which items are listed, if not by age and then by id.
	order func(item value.Value) string
	// options are further members of either call, which items or show reads.
	listOptions, getOptions []string
	// unpagedIn is the output's list, if the call has no pages.
	unpagedIn string
}

func (r reader) serve(c collection) {
	show := c.show
	if show == nil {
		show = func(item, _ value.Value) value.Value { return item }
	}
	if c.get != "" {
		r.Serve(c.get, slices.Concat(c.within, c.getOptions, []string{c.member}), func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			items, err := c.items(tx, in)
			item := withText(items, c.id, in.Get(c.member).Text())
			if err != nil || item.IsAbsent() {
				return item, cmp.Or(err, invalidIdentifier(c.noun))
			}
			return show(item, in), nil
		})
	}
	if c.list == "" {
		return
	}
	members := slices.Concat(c.within, c.listOptions)
	if c.unpagedIn == "" {
		members = append(members, r.Paging.Size, r.Paging.Token)
	}
	r.Serve(c.list, members, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		items, err := c.items(tx, in)
		var next string
		if err == nil && c.unpagedIn == "" {
			items, next, err = r.page(items, c, in)
		}
		shown := toolkit.Each(items, func(item value.Value) value.Value { return show(item, in) })
		return value.Map(value.Pair(cmp.Or(c.unpagedIn, "Items"), shown), toolkit.Pair(r.Paging.Next, next)), err
	})
}

func (r reader) page(items []value.Value, c collection, in value.Value) ([]value.Value, string, error) {
	key := c.order
	if key == nil {
		key = func(item value.Value) string { return item.Get("CreatedDate").Text() + item.Get(c.id).Text() }
	}
	return toolkit.Page(items, key, in.Get(r.Paging.Token).Text(), cmp.Or(in.Get(r.Paging.Size).IntOr(0), r.pageSize))
}

func withText(items []value.Value, property, text string) value.Value {
	for _, item := range items {
		if item.Get(property).Text() == text {
			return item
		}
	}
	return value.Value{}
}

func invalidIdentifier(noun string) error { return notFound("Invalid %s identifier specified", noun) }

func (r reader) api(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
	id := in.Get(r.owner).Text()
	if api := findAPI(tx, id); api.Type == r.apiType {
		return api, nil
	}
	return cloud.Row{}, notFound("Invalid API identifier specified %s:%s", tx.Scope.Account, id)
}

// serveAPIs declares the calls for the APIs themselves.
func (r reader) serveAPIs(list, get string, show func(tx *cloud.Tx, d *design) value.Value) {
	shown := func(tx *cloud.Tx, api cloud.Row) value.Value {
		api.Model = dated(api)
		return show(tx, designOf(tx, api))
	}
	r.Serve(get, []string{r.owner}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		api, err := r.api(tx, in)
		if err != nil {
			return value.Value{}, err
		}
		return shown(tx, api), nil
	})
	r.Serve(list, []string{r.Paging.Size, r.Paging.Token}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		query := toolkit.Query{Type: r.apiType, OldestFirst: true, Keep: func(api cloud.Row) bool { return !api.Assumed }}
		apis, next, err := query.Page(tx, in.Get(r.Paging.Token).Text(), cmp.Or(in.Get(r.Paging.Size).IntOr(0), r.pageSize))
		return value.Map(value.Pair("Items", toolkit.Each(apis, func(api cloud.Row) value.Value { return shown(tx, api) })), toolkit.Pair(r.Paging.Next, next)), err
	})
}

// servePart declares a collection within an API.
func (r reader) servePart(c collection, items func(tx *cloud.Tx, api cloud.Row) []value.Value) {
	c.within, c.items = []string{r.owner}, func(tx *cloud.Tx, in value.Value) ([]value.Value, error) {
		api, err := r.api(tx, in)
		if err != nil {
			return nil, err
		}
		return items(tx, api), nil
	}
	r.serve(c)
}

// serveTags declares GetTags. An ARN's path has collections and ids in turn, and types has the type for its collections.
func (r reader) serveTags(member string, types map[string]string) {
	r.Serve("GetTags", []string{member}, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		arn, _ := aws.SplitARN(in.Get(member).Text())
		var collections, ids []string
		for pair := range slices.Chunk(openapi.SplitPath(arn.Resource), 2) {
			collections, ids = append(collections, pair[0]), append(ids, pair[1:]...)
		}
		typeName, isServed := types[strings.Join(collections, "/")]
		if !isServed {
			return value.Value{}, wire.Unsupported("the tags of %.200s", in.Get(member).Text())
		}
		row := tx.Get(typeName, strings.Join(ids, "|"))
		if !row.Exists() {
			return value.Value{}, invalidIdentifier("resource")
		}
		if typeName == httpType {
			row.Model = designOf(tx, row).api // its body may have more
		}
		return toolkit.One("Tags", aws.TagMap(row.Model.Get("Tags")).Or(value.Map())), nil
	})
}

// designed returns the parts that may come from a body, and rowsOf those that cannot.
func designed(typeName string) func(*cloud.Tx, cloud.Row) []value.Value {
	return func(tx *cloud.Tx, api cloud.Row) []value.Value { return designOf(tx, api).parts[typeName] }
}

func rowsOf(typeName string) func(*cloud.Tx, cloud.Row) []value.Value {
	return func(tx *cloud.Tx, api cloud.Row) []value.Value {
		return toolkit.Each(tx.Lookup(typeName, byAPI, api.ID), dated).Items()
	}
}

// table returns a type's rows, or with a member those in which the property of that name has its text.
func table(typeName, member string) func(*cloud.Tx, value.Value) ([]value.Value, error) {
	return func(tx *cloud.Tx, in value.Value) ([]value.Value, error) {
		if member == "" {
			return toolkit.Each(tx.Where(typeName, func(row cloud.Row) bool { return !row.Assumed }), dated).Items(), nil
		}
		return toolkit.Each(tx.Having(typeName, strings.ToUpper(member[:1])+member[1:], in.Get(member).Text()), dated).Items(), nil
	}
}

// dated returns a row's model with its times, and its tags as a map.
func dated(row cloud.Row) value.Value {
	const sortable = "2006-01-02T15:04:05.000000Z07:00"
	at := func(key string, t time.Time) value.Entry { return toolkit.Pair(key, t.Format(sortable)) }
	return row.Model.Merge(value.Map(at("CreatedDate", row.Created), at("LastUpdatedDate", row.Modified))).
		With("Tags", toolkit.NonEmpty(aws.TagMap(row.Model.Get("Tags"))))
}

// defaults reads the JSON of what AWS answers for members that were not given.
func defaults(text string) value.Value {
	parsed, _ := value.ParseJSON(text)
	return parsed
}

// showing returns a collection's show, for items that only need defaults and other names.
func showing(defaultsJSON string, fields toolkit.Fields) func(item, _ value.Value) value.Value {
	return func(item, _ value.Value) value.Value { return fields.ToAPI(defaults(defaultsJSON).Merge(item)) }
}
