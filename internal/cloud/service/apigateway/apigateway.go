// Package apigateway is API Gateway's control plane in the local cloud: what REST and HTTP APIs
// are made of, their deployments and stages, and the calls that read them. Package gateway serves their requests.
//
// An API's parts are rows, or are imported from its OpenAPI body into the same shapes. Together they
// are its design. A deployment keeps a copy of the design, and a stage serves that copy as a [Definition].
package apigateway

import (
	"cmp"
	"io"
	"net/http"
	"slices"

	"formwork/internal/cloud"
	"formwork/internal/cloud/blob"
	"formwork/internal/cloud/service/s3"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	restType            = "AWS::ApiGateway::RestApi"
	resourceType        = "AWS::ApiGateway::Resource"
	methodType          = "AWS::ApiGateway::Method"
	modelType           = "AWS::ApiGateway::Model"
	authorizerType      = "AWS::ApiGateway::Authorizer"
	validatorType       = "AWS::ApiGateway::RequestValidator"
	gatewayResponseType = "AWS::ApiGateway::GatewayResponse"
	deploymentType      = "AWS::ApiGateway::Deployment"
	stageType           = "AWS::ApiGateway::Stage"
	keyType             = "AWS::ApiGateway::ApiKey"
	planType            = "AWS::ApiGateway::UsagePlan"
	planKeyType         = "AWS::ApiGateway::UsagePlanKey"
	domainType          = "AWS::ApiGateway::DomainName"

	httpType           = "AWS::ApiGatewayV2::Api"
	routeType          = "AWS::ApiGatewayV2::Route"
	integrationType    = "AWS::ApiGatewayV2::Integration"
	httpAuthorizerType = "AWS::ApiGatewayV2::Authorizer"
	httpDeploymentType = "AWS::ApiGatewayV2::Deployment"
	httpStageType      = "AWS::ApiGatewayV2::Stage"
	httpDomainType     = "AWS::ApiGatewayV2::DomainName"

	// snapshotKind holds a deployment's design under the deployment's id, and bodyKind what an API's BodyS3Location held.
	snapshotKind = "apigateway/snapshot"
	bodyKind     = "apigateway/body"
	// directory has the APIs by their ids. An HTTP API is entered anew whenever its design changes.
	directory toolkit.Directory = "apigateway/endpoint"

	byAPI      cloud.Index = "api"
	byStage    cloud.Index = "api stage"
	byKeyValue cloud.Index = "api key value"

	// maxBodyFile is AWS's limit on an imported definition.
	maxBodyFile = 6 << 20
)

// Service is API Gateway.
type Service struct {
	// Decode reads a definition in YAML or JSON, or returns an absent value. Set it before first use.
	Decode func(data []byte) value.Value

	cloud   *cloud.Cloud
	objects *s3.Service
	files   *blob.Files
	// compiled holds the definition that each stage last served. Only transactions use it, and those take turns.
	compiled map[string]*Definition
}

// New gives a cloud API Gateway's hooks. A rehearsal serves no requests, so it does without.
func New(c *cloud.Cloud, objects *s3.Service, files *blob.Files, isRehearsal bool) *Service {
	s := &Service{cloud: c, objects: objects, files: files, compiled: map[string]*Definition{}}
	c.DefineIndex(byAPI, func(row cloud.Row) []string { return cloud.Keyed(apiOf(row)) })
	c.DefineIndex(byStage, func(row cloud.Row) []string { return []string{apiOf(row) + "|" + row.Text("StageName")} })
	c.DefineIndex(byKeyValue, func(row cloud.Row) []string { return []string{keyValue(row)} })
	if isRehearsal {
		return s
	}
	for _, typeName := range []string{restType, httpType} {
		c.Register(typeName, cloud.Hooks{Create: s.fetchBody, Update: s.fetchBody, Finish: finishAPI})
	}
	for _, typeName := range []string{deploymentType, httpDeploymentType} {
		c.Register(typeName, cloud.Hooks{Create: deploy, Finish: finishDeployment})
	}
	for _, typeName := range partTypes[httpType] {
		c.Register(typeName, cloud.Hooks{Finish: func(tx *cloud.Tx, c *cloud.Change) error {
			if api := findAPI(tx, apiOf(c.Row)); api.Exists() {
				directory.Enter(tx, api.ID, api)
			}
			return nil
		}})
	}
	return s
}

func apiOf(part cloud.Row) string { return cmp.Or(part.Text("RestApiId"), part.Text("ApiId")) }

// findAPI returns an API of either kind that was made here, or the zero Row.
func findAPI(tx *cloud.Tx, id string) cloud.Row {
	for _, typeName := range []string{restType, httpType} {
		if api := tx.Get(typeName, id); api.Exists() && !api.Assumed {
			return api
		}
	}
	return cloud.Row{}
}

func finishAPI(tx *cloud.Tx, c *cloud.Change) error {
	if !c.IsDelete() {
		directory.Enter(tx, c.ID, c.Row)
		return nil
	}
	directory.Drop(tx, c.ID)
	tx.Remove(bodyKind, c.ID)
	// Deployments that were retained go with their API.
	for _, deployment := range slices.Concat(tx.Lookup(deploymentType, byAPI, c.ID), tx.Lookup(httpDeploymentType, byAPI, c.ID)) {
		tx.Remove(snapshotKind, deployment.ID)
	}
	return nil
}

// fetchBody keeps what BodyS3Location holds. As on AWS, the object is read again only when that property changes.
func (s *Service) fetchBody(tx *cloud.Tx, c *cloud.Change) error {
	if !c.Changed("BodyS3Location") || tx.IsForecast() {
		return nil
	}
	location := c.Model.Get("BodyS3Location")
	if tx.Remove(bodyKind, c.ID); location.IsAbsent() {
		return nil
	}
	at := s3.Location{Bucket: location.Get("Bucket").Text(), Key: location.Get("Key").Text(), Version: location.Get("Version").Text()}
	body, err := s.readBody(tx, at)
	if err != nil && cloud.AsRefusal(err) == nil {
		return err
	}
	if !body.IsMap() {
		tx.Assuming("The definition at s3://%s/%s is assumed to be valid; it cannot be read here, so its API cannot be called.", at.Bucket, at.Key)
		return nil
	}
	tx.Put(cloud.Row{Type: bodyKind, ID: c.ID, Model: value.Detached(body)})
	return nil
}

func (s *Service) readBody(tx *cloud.Tx, at s3.Location) (value.Value, error) {
	stored, err := s.objects.Find(tx, at)
	if err != nil || stored.Size > maxBodyFile || s.Decode == nil {
		return value.Value{}, err
	}
	file, err := s.files.Open(stored.Blob)
	if err != nil {
		return value.Value{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	return s.Decode(data), err
}

func deploy(tx *cloud.Tx, c *cloud.Change) error {
	if api := findAPI(tx, apiOf(c.Row)); api.Exists() && !tx.IsForecast() {
		takeSnapshot(tx, api, c.ID)
	}
	return nil
}

func takeSnapshot(tx *cloud.Tx, api cloud.Row, deploymentID string) cloud.Row {
	return tx.Put(cloud.Row{Type: snapshotKind, ID: deploymentID, Model: designOf(tx, api).stored()})
}

func finishDeployment(tx *cloud.Tx, c *cloud.Change) error {
	if c.IsDelete() {
		tx.Remove(snapshotKind, c.ID)
	}
	return nil
}

func notFound(format string, args ...any) error {
	return cloud.Refuse("NotFoundException", format, args...).WithStatus(http.StatusNotFound)
}
