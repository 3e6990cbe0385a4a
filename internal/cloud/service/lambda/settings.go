package lambda

import (
	"cmp"
	"net/http"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	rules "formwork/internal/rules/lambda"
	"formwork/internal/value"
)

const (
	eventSettingsType = "AWS::Lambda::EventInvokeConfig"
	signingType       = "AWS::Lambda::CodeSigningConfig"
)

// serveSettings serves the calls for the settings of a function that its configuration leaves out.
func (s *Service) serveSettings(api *wire.Service) {
	a, qualified := toolkit.API{Cloud: s.cloud, Service: api}, []string{"FunctionName", "Qualifier"}
	findFunction := func(tx *cloud.Tx, in value.Value) (cloud.Row, error) { return addressIn(tx, in).find(tx) }
	a.Get("GetFunctionConcurrency", qualified[:1], findFunction, "", toolkit.Model)
	a.Get("GetFunctionCodeSigningConfig", qualified[:1], findFunction, "", toolkit.Model)
	a.Get("GetFunctionRecursionConfig", qualified[:1], findFunction, "RecursiveLoop", func(_ *cloud.Tx, row cloud.Row) value.Value {
		return row.Model.Get("RecursiveLoop").Or(value.String("Terminate"))
	})
	a.Get("GetProvisionedConcurrencyConfig", qualified, findProvisioned, "", func(_ *cloud.Tx, row cloud.Row) value.Value {
		count := row.Model.Get("ProvisionedConcurrencyConfig", "ProvisionedConcurrentExecutions")
		return value.Map(value.Pair("RequestedProvisionedConcurrentExecutions", count), value.Pair("AllocatedProvisionedConcurrentExecutions", count),
			value.Pair("AvailableProvisionedConcurrentExecutions", count), toolkit.Pair("Status", "READY"), toolkit.Pair("LastModified", lambdaTime(row.Modified)))
	})

	a.Get("GetFunctionEventInvokeConfig", qualified, findEventSettings, "", showEventSettings)
	a.Serve("PutFunctionEventInvokeConfig", []string{"FunctionName", "Qualifier", "MaximumRetryAttempts", "MaximumEventAgeInSeconds", "DestinationConfig"}, putEventSettings)
	a.Serve("DeleteFunctionEventInvokeConfig", qualified, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		row, err := findEventSettings(tx, in)
		if err != nil {
			return value.Value{}, err
		}
		return value.Value{}, tx.Delete(eventSettingsType, row.ID)
	})
	cloud.Handle(s.cloud, api, "ListFunctionEventInvokeConfigs", func(tx *cloud.Tx, in struct {
		onFunction
		paging
	},
	) (value.Value, error) {
		if _, err := in.address(tx).find(tx); err != nil {
			return value.Value{}, err
		}
		return in.list("FunctionEventInvokeConfigs", belongingTo(tx, eventSettingsType, in.address(tx)), func(row cloud.Row) value.Value { return showEventSettings(tx, row) })
	})

	findSigning := toolkit.Named(signingType, "CodeSigningConfigArn", func(arn string) error {
		return notFound("The Lambda code signing configuration %s can not be found.", arn)
	})
	a.Get("GetCodeSigningConfig", []string{"CodeSigningConfigArn"}, findSigning, "CodeSigningConfig", showSigning)
	cloud.Handle(s.cloud, api, "ListCodeSigningConfigs", func(tx *cloud.Tx, in paging) (value.Value, error) {
		return in.query(tx, "CodeSigningConfigs", toolkit.Query{Type: signingType}, func(row cloud.Row) value.Value { return showSigning(tx, row) })
	})
}

func addressIn(tx *cloud.Tx, in value.Value) address {
	return onFunction{in.Get("FunctionName").Text(), in.Get("Qualifier").Text()}.address(tx)
}

// withLatest spells out the qualifier of an address that has none.
func (a address) withLatest() address { return a.with(cmp.Or(a.Qualifier, rules.Latest)) }

func findProvisioned(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
	a := addressIn(tx, in)
	if _, err := a.resolve(tx); err != nil {
		return cloud.Row{}, err
	}
	for _, typeName := range []string{aliasType, versionType} {
		if row := tx.Get(typeName, a.ARN()); row.Model.Has("ProvisionedConcurrencyConfig") {
			return row, nil
		}
	}
	return cloud.Row{}, cloud.Refuse("ProvisionedConcurrencyConfigNotFoundException", "No Provisioned Concurrency Config found for this function").WithStatus(http.StatusNotFound)
}

func findEventSettings(tx *cloud.Tx, in value.Value) (cloud.Row, error) {
	a := addressIn(tx, in).withLatest()
	for _, row := range belongingTo(tx, eventSettingsType, a) {
		if addressIn(tx, row.Model).withLatest() == a {
			return row, nil
		}
	}
	return cloud.Row{}, notFound("The function %s doesn't have an EventInvokeConfig", a.ARN())
}

func putEventSettings(tx *cloud.Tx, in value.Value) (value.Value, error) {
	a := addressIn(tx, in).withLatest()
	if _, err := a.resolve(tx); err != nil {
		return value.Value{}, err
	}
	properties := in.With("FunctionName", value.String(a.Name)).With("Qualifier", value.String(a.Qualifier)).
		With("DestinationConfig", toolkit.NonEmpty(in.Get("DestinationConfig").MapChildren(toolkit.NonEmpty)))
	row, err := findEventSettings(tx, in)
	if err == nil {
		row, err = tx.Update(row, properties.Merge(toolkit.Pick(row.Model, "FunctionName", "Qualifier")))
	} else {
		row, err = tx.Create(eventSettingsType, properties)
	}
	return showEventSettings(tx, row), err
}

func showEventSettings(tx *cloud.Tx, row cloud.Row) value.Value {
	return toolkit.Defaults(`{"DestinationConfig": {"OnSuccess": {}, "OnFailure": {}}}`, row.Model).
		With("FunctionArn", value.String(addressIn(tx, row.Model).withLatest().ARN())).With("LastModified", wire.Time(row.Modified))
}

func showSigning(_ *cloud.Tx, row cloud.Row) value.Value {
	return toolkit.Defaults(`{"CodeSigningPolicies": {"UntrustedArtifactOnDeployment": "Warn"}}`, row.Model).With("LastModified", value.String(lambdaTime(row.Modified)))
}
