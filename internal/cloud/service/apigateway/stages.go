package apigateway

import (
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// Stage is what answers at an API's address.
type Stage struct {
	Scope  aws.Scope
	APIID  string
	IsHTTP bool
	// Name is "" if the API has no such stage.
	Name      string
	Variables value.Value
	// Definition is nil if nothing is deployed to the stage.
	*Definition
}

// Find returns a stage of an API in any account and region, or else that API's $default stage. It reports whether there is such an API.
func (s *Service) Find(tx *cloud.Tx, apiID, name string) (Stage, bool) {
	tx, api, changed := locate(tx, apiID)
	if !api.Exists() {
		return Stage{}, false
	}
	found := Stage{Scope: tx.Scope, APIID: apiID, IsHTTP: api.Type == httpType}
	stage := stageOf(tx, api, name)
	if !stage.Exists() && found.IsHTTP {
		stage = stageOf(tx, api, Default)
	}
	found.Name, found.Variables = stage.Text("StageName"), stage.Model.Get("Variables").Or(stage.Model.Get("StageVariables"))
	key := apiID + "|" + found.Name
	if stage.Model.Get("AutoDeploy").IsTrue() {
		found.Definition = s.definition(key, found, changed, func() *design { return designOf(tx, api) })
	} else if snapshot := snapshotOf(tx, api, stage.Text("DeploymentId")); snapshot.Exists() {
		found.Definition = s.definition(key, found, snapshot.Created, func() *design { return storedDesign(apiID, snapshot.Model) })
	}
	return found, true
}

// Exists reports whether an API is in any account and region.
func Exists(tx *cloud.Tx, apiID string) bool {
	_, api, _ := locate(tx, apiID)
	return api.Exists()
}

func locate(tx *cloud.Tx, apiID string) (there *cloud.Tx, api cloud.Row, changed time.Time) {
	if there, api, changed = directory.Find(tx, apiID); !api.Exists() {
		api = findAPI(there, apiID) // one that an earlier formwork made is not in the directory
	}
	return there, api, changed
}

// definition compiles a design, unless the stage has last served the same revision.
func (s *Service) definition(key string, stage Stage, revision time.Time, read func() *design) *Definition {
	const mostKept = 1000
	if kept := s.compiled[key]; kept == nil || !kept.Revision.Equal(revision) {
		if len(s.compiled) == mostKept {
			clear(s.compiled)
		}
		s.compiled[key] = read().compile(stage.IsHTTP, stage.Scope, revision)
	}
	return s.compiled[key]
}

func snapshotOf(tx *cloud.Tx, api cloud.Row, deploymentID string) cloud.Row {
	typeName, id := deploymentType, deploymentID+"|"+api.ID
	if api.Type == httpType {
		typeName, id = httpDeploymentType, api.ID+"|"+deploymentID
	}
	snapshot := tx.Get(snapshotKind, id)
	if !snapshot.Exists() && tx.Get(typeName, id).Exists() {
		return takeSnapshot(tx, api, id) // it was pulled, or made by an earlier formwork
	}
	return snapshot
}

func stageTypes(api cloud.Row) (stage, deployment string) {
	if api.Type == httpType {
		return httpStageType, httpDeploymentType
	}
	return stageType, deploymentType
}

// stageOf returns a stage, or the zero Row. A deployment with a StageName makes that stage, or moves it to itself.
func stageOf(tx *cloud.Tx, api cloud.Row, name string) cloud.Row {
	typeName, deployments := stageTypes(api)
	if name == "" {
		return cloud.Row{}
	}
	stage := tx.Get(typeName, api.ID+"|"+name)
	if !stage.Exists() && name == Default && api.Model.Has("Target") {
		return cloud.Row{Type: typeName, Created: api.Created, Modified: api.Modified, Model: value.Map(
			toolkit.Pair("StageName", name), value.Pair("AutoDeploy", value.Bool(true)), value.Pair("ApiGatewayManaged", value.Bool(true)))}
	}
	for _, deployment := range tx.Lookup(deployments, byStage, api.ID+"|"+name) {
		if !stage.Exists() {
			stage = cloud.Row{Type: typeName, Created: deployment.Created, Model: toolkit.One("StageName", value.String(name))}
		}
		if deployment.Created.Before(stage.Modified) {
			continue
		}
		stage.Modified, stage.Model = deployment.Created, stage.Model.Merge(deployment.Model.Get("StageDescription").Or(value.Map()))
		if canary := deployment.Model.Get("DeploymentCanarySettings"); canary.IsMap() && stage.Model.Has("DeploymentId") {
			stage.Model = stage.Model.With("CanarySetting", canary.With("DeploymentId", deployment.Model.Get("DeploymentId")))
		} else {
			stage.Set("DeploymentId", deployment.Text("DeploymentId"))
		}
	}
	return stage
}

// stagesOf returns the models of an API's stages, with their times.
func stagesOf(tx *cloud.Tx, api cloud.Row) (stages []value.Value) {
	typeName, deployments := stageTypes(api)
	names := []string{Default}
	for _, row := range slices.Concat(tx.Lookup(typeName, byAPI, api.ID), tx.Lookup(deployments, byAPI, api.ID)) {
		names = append(names, row.Text("StageName"))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if stage := stageOf(tx, api, name); stage.Exists() {
			stages = append(stages, dated(stage))
		}
	}
	return stages
}

// Key returns the id of an API key, if that is enabled and in a usage plan of the stage.
func Key(tx *cloud.Tx, stage Stage, text string) (id string, isValid bool) {
	if strings.ContainsRune(text, 0) {
		return "", false
	}
	key := tx.Oldest(keyType, byKeyValue, text)
	if !key.Model.Get("Enabled").IsTrue() {
		return "", false
	}
	for _, link := range tx.Having(planKeyType, "KeyId", key.ID) {
		for _, planned := range tx.Get(planType, link.Text("UsagePlanId")).Model.Get("ApiStages").Items() {
			if planned.Get("ApiId").Text() == stage.APIID && planned.Get("Stage").Text() == stage.Name {
				return key.ID, true
			}
		}
	}
	return "", false
}

func keyValue(key cloud.Row) string {
	if given := key.Text("Value"); given != "" {
		return given
	}
	return catalog.Random("${mixed:40}", key.Seed+key.ID)
}
