package lambda

import (
	"slices"
	"strconv"

	"formwork/internal/aws/wire"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/provider"
	rules "formwork/internal/rules/lambda"
	"formwork/internal/value"
)

func (s *Service) registerVersions() {
	s.cloud.Register(versionType, cloud.Hooks{
		Prepare: numberVersion, Create: snapshot, Delete: releaseVersion,
		Facts: facts{
			rules.Aliases:   aliasesOf,
			rules.Published: func(_ *cloud.Tx, version cloud.Row) value.Value { return version.Notes().FunctionModel },
		},
	})
	s.cloud.Register(aliasType, cloud.Hooks{
		Prepare: func(tx *cloud.Tx, c *cloud.Change) error {
			c.Set("AliasArn", targetOf(tx, c.Row).with(c.Text("Name")).ARN())
			return nil
		},
		Create: assumeFunction, Update: assumeFunction,
		Missing: func(arn string) error { return notFound("Alias not found: %s", arn) },
		Taken:   func(other cloud.Row) error { return conflict("Alias already exists: %s", other.ID).Because(other.Ref) },
	})
}

func (s *Service) serveVersions(api *wire.Service) {
	cloud.Handle(s.cloud, api, "PublishVersion", publishVersion, wire.Refusing("PublishTo"))
	cloud.Handle(s.cloud, api, "ListVersionsByFunction", listVersions)
	cloud.Handle(s.cloud, api, "CreateAlias", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		if _, _, err := toChange(tx, in); err != nil {
			return value.Value{}, err
		}
		alias, err := tx.Create(aliasType, aliasProperties(in))
		return showAlias(alias), err
	})
	cloud.Handle(s.cloud, api, "GetAlias", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		alias, err := findAlias(tx, in)
		return showAlias(alias), err
	})
	cloud.Handle(s.cloud, api, "UpdateAlias", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		alias, err := findAlias(tx, in)
		if err == nil {
			alias, err = tx.Update(alias, alias.Model.Merge(aliasProperties(in).Without("FunctionName")))
		}
		return showAlias(alias), err
	}, wire.Refusing("RevisionId"))
	cloud.Handle(s.cloud, api, "DeleteAlias", func(tx *cloud.Tx, in value.Value) (toolkit.None, error) {
		if alias, err := findAlias(tx, in); err == nil {
			return toolkit.None{}, tx.Delete(aliasType, alias.ID)
		}
		return toolkit.None{}, nil
	})
	cloud.Handle(s.cloud, api, "ListAliases", listAliases)
}

// unchangedSince returns the version that a function has not changed since, or the zero Row.
func unchangedSince(tx *cloud.Tx, function cloud.Row) cloud.Row {
	last := tx.Get(versionType, parseAddress(tx, function.ID).with(strconv.Itoa(function.Notes().LastVersion)).ARN())
	if function.Assumed || last.Notes().Revision != function.Notes().Revision {
		return cloud.Row{}
	}
	return last
}

func numberVersion(tx *cloud.Tx, c *cloud.Change) error {
	if c.Action != provider.Create {
		return nil
	}
	a, function := targetOf(tx, c.Row), tx.Assume(functionType, c.Text("FunctionName"))
	// A number is never used again, not even by a new function of the same name.
	number := function.Notes().LastVersion + 1
	for tx.Gone(versionType, a.with(strconv.Itoa(number)).ARN()) {
		number++
	}
	if function.Exists() {
		tx.In(a.Scope).Put(function.WithNotes(func(n *cloud.Notes) { n.LastVersion = number }))
	}
	c.Set("Version", strconv.Itoa(number))
	c.Set("FunctionArn", a.with(strconv.Itoa(number)).ARN())
	return nil
}

func snapshot(tx *cloud.Tx, c *cloud.Change) error {
	function := tx.Assume(functionType, c.Text("FunctionName"))
	model := versioned(function.Model).Merge(toolkit.Pick(c.Model, "Description"))
	c.Row = withArchives(tx, c.Row, func(n *cloud.Notes) {
		from := function.Notes()
		n.Code, n.Layers, n.Revision, n.FunctionModel = from.Code, from.Layers, from.Revision, model
	})
	return nil
}

func aliasesOf(tx *cloud.Tx, version cloud.Row) value.Value {
	var arns []string
	for _, alias := range belongingTo(tx, aliasType, targetOf(tx, version)) {
		if alias.Text("FunctionVersion") == version.Text("Version") {
			arns = append(arns, alias.ID)
		}
	}
	return value.Strings(arns...)
}

func releaseVersion(tx *cloud.Tx, c *cloud.Change) error {
	c.Row = withArchives(tx, c.Row, func(n *cloud.Notes) { n.Code, n.Layers = cloud.Archive{}, nil })
	return nil
}

func publishVersion(tx *cloud.Tx, in value.Value) (value.Value, error) {
	tx, function, err := toChange(tx, in)
	if err != nil {
		return value.Value{}, err
	}
	version := unchangedSince(tx, function)
	if !version.Exists() {
		if version, err = tx.Create(versionType, toProperties(in)); err != nil {
			return value.Value{}, err
		}
	}
	return configurationAt(tx, parseAddress(tx, version.ID))
}

func listVersions(tx *cloud.Tx, in struct {
	onFunction
	paging
},
) (value.Value, error) {
	a := in.address(tx)
	function, err := a.find(tx)
	if err != nil {
		return value.Value{}, err
	}
	function.Set("Version", rules.Latest)
	return in.list("Versions", append(belongingTo(tx, versionType, a), function), func(row cloud.Row) value.Value {
		shown, _ := configurationAt(tx, a.with(row.Text("Version")))
		return shown
	})
}

func findAlias(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
	return tx.Find(aliasType, parseAddress(tx, in.Get("FunctionName").Text()).with(in.Get("Name").Text()).ARN())
}

// aliasProperties converts an alias's weights, which are a map in the API and a list in the schema.
func aliasProperties(in value.Value) value.Value {
	if !in.Has("RoutingConfig") {
		return in
	}
	weights := toolkit.Each(in.Get("RoutingConfig", "AdditionalVersionWeights").Entries(), func(weight value.Entry) value.Value {
		return value.Map(toolkit.Pair("FunctionVersion", weight.Key), value.Pair("FunctionWeight", weight.Value))
	})
	return in.With("RoutingConfig", toolkit.One("AdditionalVersionWeights", weights))
}

func showAlias(alias cloud.Row) value.Value {
	var weights value.Value
	for _, weight := range alias.Model.Get("RoutingConfig", "AdditionalVersionWeights").Items() {
		weights = weights.WithPath([]string{"AdditionalVersionWeights", weight.Get("FunctionVersion").Text()}, weight.Get("FunctionWeight"))
	}
	return toolkit.Defaults(`{"Description": ""}`, alias.Model).With("RoutingConfig", weights).With("RevisionId", revisionOf(alias.Model))
}

// revisionOf returns an id that changes with a document.
func revisionOf(document value.Value) value.Value {
	return value.String(catalog.Random("${uuid}", document.JSON()))
}

func listAliases(tx *cloud.Tx, in struct {
	onFunction
	paging
	FunctionVersion string
},
) (value.Value, error) {
	if _, err := in.address(tx).find(tx); err != nil {
		return value.Value{}, err
	}
	return in.list("Aliases", slices.DeleteFunc(belongingTo(tx, aliasType, in.address(tx)), func(alias cloud.Row) bool {
		return in.FunctionVersion != "" && alias.Text("FunctionVersion") != in.FunctionVersion
	}), showAlias)
}
