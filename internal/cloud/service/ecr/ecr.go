// Package ecr lets clients see, make and remove the local cloud's container repositories. They hold no images.
package ecr

import (
	"cmp"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const repositoryType = "AWS::ECR::Repository"

// API returns the served operations.
func API(c *cloud.Cloud) *wire.Service {
	api := toolkit.NewService("ecr")
	cloud.Handle(c, api, "DescribeRepositories", describeRepositories)
	cloud.Handle(c, api, "CreateRepository", func(tx *cloud.Tx, in struct {
		inRegistry
		RepositoryName, ImageTagMutability string
		ImageScanningConfiguration         *struct{ ScanOnPush bool }
		Tags                               value.Value
	},
	) (value.Value, error) {
		tx = in.enter(tx)
		if tx.Get(repositoryType, in.RepositoryName).Exists() {
			return value.Value{}, wire.Errorf("RepositoryAlreadyExistsException",
				"The repository with name '%s' already exists in the registry with id '%s'", in.RepositoryName, tx.Scope.Account)
		}
		properties := value.Map(toolkit.Pair("RepositoryName", in.RepositoryName),
			toolkit.Pair("ImageTagMutability", in.ImageTagMutability), value.Pair("Tags", in.Tags))
		if scanning := in.ImageScanningConfiguration; scanning != nil {
			properties = properties.With("ImageScanningConfiguration", toolkit.One("ScanOnPush", value.Bool(scanning.ScanOnPush)))
		}
		repository, err := tx.Create(repositoryType, properties)
		return toolkit.One("repository", show(tx, repository)), err
	})
	cloud.Handle(c, api, "DeleteRepository", func(tx *cloud.Tx, in struct {
		inRegistry
		RepositoryName string
	},
	) (value.Value, error) {
		tx = in.enter(tx)
		repository, err := find(tx, in.RepositoryName)
		return toolkit.One("repository", show(tx, repository)), cmp.Or(err, tx.Delete(repositoryType, repository.ID))
	}, wire.Accepting("force"))
	cloud.Handle(c, api, "ListTagsForResource", func(tx *cloud.Tx, in struct{ ResourceArn string }) (value.Value, error) {
		repository, err := find(tx.Locate(repositoryType, in.ResourceArn))
		return toolkit.One("tags", aws.TagList(repository.Model.Get("Tags"))), err
	})
	serveImages(c, api)
	return api
}

type inRegistry struct{ RegistryID string }

func (in inRegistry) enter(tx *cloud.Tx) *cloud.Tx {
	scope := tx.Scope
	if aws.IsAccount(in.RegistryID) {
		scope.Account = in.RegistryID
	}
	return tx.In(scope)
}

func find(tx *cloud.Tx, name string) (cloud.Row, error) {
	if repository := tx.Get(repositoryType, name); repository.Exists() {
		return repository, nil
	}
	return cloud.Row{}, wire.Errorf("RepositoryNotFoundException",
		"The repository with name '%s' does not exist in the registry with id '%s'", name, tx.Scope.Account)
}

// show relies on members matching properties in any case.
func show(tx *cloud.Tx, repository cloud.Row) value.Value {
	return value.Map(
		toolkit.Pair("RepositoryArn", repository.Text("Arn")), toolkit.Pair("RegistryId", tx.Scope.Account),
		value.Pair("CreatedAt", wire.Time(repository.Created)), toolkit.Pair("ImageTagMutability", "MUTABLE"),
		value.Pair("ImageScanningConfiguration", toolkit.One("ScanOnPush", value.Bool(false))),
		value.Pair("EncryptionConfiguration", value.Map(toolkit.Pair("EncryptionType", "AES256"))),
	).Merge(repository.Model)
}

func describeRepositories(tx *cloud.Tx, in struct {
	inRegistry
	RepositoryNames []string
	MaxResults      int
	NextToken       string
},
) (value.Value, error) {
	tx = in.enter(tx)
	var rows []cloud.Row
	for _, name := range in.RepositoryNames {
		repository, err := find(tx, name)
		if err != nil {
			return value.Value{}, err
		}
		rows = append(rows, repository)
	}
	size := cmp.Or(in.MaxResults, 100)
	rows, next, err := toolkit.Page(rows, toolkit.ByID, in.NextToken, size)
	if len(in.RepositoryNames) == 0 {
		rows, next, err = toolkit.Query{Type: repositoryType}.Page(tx, in.NextToken, size)
	}
	listed := toolkit.Each(rows, func(repository cloud.Row) value.Value { return show(tx, repository) })
	return value.Map(value.Pair("repositories", listed), toolkit.Pair("nextToken", next)), err
}
