// Package dynamodb is DynamoDB in the local cloud: tables, their items and indexes, and their streams.
//
// A table is a row. Its items, and the entries of each index, are records of the store under ids that
// sort as DynamoDB's keys do, so a call costs what it reads. The expiry times of items are one more index.
// Whatever takes as long as a table is large, such as filling an index or erasing the items, is a job.
package dynamodb

import (
	"errors"

	"formwork/internal/aws/item"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/lambda"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/provider"
	"formwork/internal/value"
)

const (
	tableType     = "AWS::DynamoDB::Table"
	globalType    = "AWS::DynamoDB::GlobalTable"
	globalIndexes = "GlobalSecondaryIndexes"
	localIndexes  = "LocalSecondaryIndexes"
	throughput    = "ProvisionedThroughput"
	streamSetting = "StreamSpecification"
	expirySetting = "TimeToLiveSpecification"

	notFound = "ResourceNotFoundException"
	maxBody  = 16 << 20
)

// Service is DynamoDB and DynamoDB Streams.
type Service struct{ cloud *cloud.Cloud }

// New gives a cloud DynamoDB's hooks and workers, and has streams feed the functions that are mapped to them.
func New(c *cloud.Cloud, functions *lambda.Service) *Service {
	s := &Service{c}
	hooks := cloud.Hooks{
		Create: create, Update: s.update, Finish: s.finish, Taken: taken,
		Missing: toolkit.Missing(notFound, "Requested resource not found: Table: %s not found"),
	}
	c.Register(tableType, hooks)
	c.Register(globalType, hooks)
	c.Employ(fillJob, cloud.Worker{Do: s.onTable((*table).fill)})
	c.Employ(expireJob, cloud.Worker{Do: s.onTable((*table).expire)})
	c.Employ(eraseJob, cloud.Worker{Do: s.erase})
	c.Employ(trimJob, cloud.Worker{Do: s.trim, NeedsServer: true})
	c.Employ(feedJob, cloud.Worker{Do: s.feed})
	functions.StreamMapped = s.mapped
	return s
}

// API returns the served operations of DynamoDB itself.
func (s *Service) API() *wire.Service {
	api := toolkit.NewService("dynamodb")
	api.MaxBody, api.Needs = maxBody, s.needs
	s.serveTables(api)
	s.serveSettings(api)
	s.serveItems(api)
	s.serveBatches(api)
	s.serveTransactions(api)
	s.serveSearches(api)
	return api
}

// serve registers a call that runs in one transaction.
func (s *Service) serve(api *wire.Service, operation string, handler func(ts *tables, in value.Value) (value.Value, error), options ...wire.Option) {
	cloud.Handle(s.cloud, api, operation, func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		out, err := handler(s.tables(tx), in)
		return out, asRefusal(err)
	}, options...)
}

func asRefusal(err error) error {
	if invalid, is := errors.AsType[item.Invalid](err); is {
		return wire.Errorf("ValidationException", "%s", invalid)
	}
	return err
}

func taken(other cloud.Row) error {
	return cloud.Refuse("ResourceInUseException", "Table already exists: %s", other.ID).WithHandler(provider.AlreadyExists).Because(other.Ref)
}

// create refuses a name that the other type of table has, since both make tables.
func create(tx *cloud.Tx, c *cloud.Change) error {
	for _, typeName := range []string{tableType, globalType} {
		if other := tx.Get(typeName, c.ID); typeName != c.Type && other.Exists() && !other.Assumed {
			return tx.Taken(other)
		}
	}
	settleStream(tx, c)
	return nil
}

func (s *Service) update(tx *cloud.Tx, c *cloud.Change) error {
	settleStream(tx, c)
	t, err := s.open(tx, c.Row)
	if err != nil {
		return err
	}
	return t.reindex(schemaOf(c.Old.Model))
}

func (s *Service) finish(tx *cloud.Tx, c *cloud.Change) error {
	if !c.IsDelete() {
		return nil
	}
	closeStream(tx, c.Row)
	t, err := s.open(tx, c.Row)
	if err == nil {
		t.discard()
	}
	return err
}

func isOnDemand(table value.Value) bool { return table.Get("BillingMode").Text() == "PAY_PER_REQUEST" }
