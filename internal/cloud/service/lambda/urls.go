package lambda

import (
	"slices"
	"strings"
	"time"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	urlType = "AWS::Lambda::Url"
	// urls has the function URLs by the first label of their host.
	urls toolkit.Directory = "lambda/url"
)

func urlID(url cloud.Row) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(url.Text("FunctionUrl"), "https://"), ".")
	return id
}

// FindURL returns a function URL of any account and region, or the zero Row, and the transaction as seen from there.
// The row's ID is the ARN of its function or alias.
func FindURL(tx *cloud.Tx, id string) (*cloud.Tx, cloud.Row) {
	there, url, _ := urls.Find(tx, id)
	if !url.Exists() {
		// One that an earlier formwork made is not in the directory.
		url = cloud.First(tx.Mentioning(urlType, []string{"FunctionUrl"}, id+".lambda-url."+tx.Scope.Region+".on.aws"))
	}
	return there, url
}

func (s *Service) registerURLs() {
	s.cloud.Register(urlType, cloud.Hooks{Finish: func(tx *cloud.Tx, c *cloud.Change) error {
		if c.IsDelete() {
			urls.Drop(tx, urlID(c.Row))
		} else {
			urls.Enter(tx, urlID(c.Row), c.Row)
		}
		return nil
	}})
}

type urlRequest struct {
	onFunction
	AuthType, InvokeMode, Cors value.Value
}

func (in urlRequest) over(model value.Value) value.Value {
	return model.Merge(value.Map(value.Pair("AuthType", in.AuthType), value.Pair("InvokeMode", in.InvokeMode), value.Pair("Cors", in.Cors)))
}

func (s *Service) serveURLs(api *wire.Service) {
	cloud.Handle(s.cloud, api, "CreateFunctionUrlConfig", func(tx *cloud.Tx, in urlRequest) (value.Value, error) {
		a := in.address(tx)
		if _, err := a.resolve(tx); err != nil {
			return value.Value{}, err
		}
		if tx.Get(urlType, a.ARN()).Exists() {
			return value.Value{}, conflict("Failed to create function url config for [functionArn = %s]. Error message:  FunctionUrlConfig exists for this Lambda function", a.ARN())
		}
		url, err := tx.Create(urlType, in.over(value.Map(toolkit.Pair("TargetFunctionArn", a.with("").ARN()), toolkit.Pair("Qualifier", a.Qualifier))))
		return showURL(url), err
	})
	cloud.Handle(s.cloud, api, "GetFunctionUrlConfig", func(tx *cloud.Tx, in onFunction) (value.Value, error) {
		url, err := in.url(tx)
		return showURL(url), err
	})
	cloud.Handle(s.cloud, api, "UpdateFunctionUrlConfig", func(tx *cloud.Tx, in urlRequest) (value.Value, error) {
		url, err := in.url(tx)
		if err == nil {
			url, err = tx.Update(url, in.over(url.Model))
		}
		return showURL(url), err
	})
	cloud.Handle(s.cloud, api, "DeleteFunctionUrlConfig", func(tx *cloud.Tx, in onFunction) (toolkit.None, error) {
		url, err := in.url(tx)
		if err == nil {
			err = tx.Delete(urlType, url.ID)
		}
		return toolkit.None{}, err
	})
	cloud.Handle(s.cloud, api, "ListFunctionUrlConfigs", func(tx *cloud.Tx, in struct {
		paging
		FunctionName string
	},
	) (value.Value, error) {
		function := parseAddress(tx, in.FunctionName).with("")
		if _, err := function.find(tx); err != nil {
			return value.Value{}, err
		}
		return in.list("FunctionUrlConfigs", slices.DeleteFunc(tx.Mentioning(urlType, []string{"FunctionArn"}, function.Name), func(url cloud.Row) bool {
			return parseAddress(tx, url.ID).with("") != function
		}), showURL)
	})
}

func (in onFunction) url(tx *cloud.Tx) (cloud.Row, error) {
	if url := tx.Get(urlType, in.address(tx).ARN()); url.Exists() {
		return url, nil
	}
	return cloud.Row{}, noSuchResource("")
}

func showURL(url cloud.Row) value.Value {
	return value.Map(toolkit.Pair("InvokeMode", "BUFFERED"), toolkit.Pair("CreationTime", url.Created.Format(time.RFC3339Nano)),
		toolkit.Pair("LastModifiedTime", url.Modified.Format(time.RFC3339Nano))).Merge(url.Model)
}
