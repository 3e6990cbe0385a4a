// Package sam is the AWS::Serverless-2016-10-31 transform: it rewrites the
// resources of the Serverless Application Model as plain CloudFormation.
//
// Logical ids and properties are the ones SAM produces, quirks included, except
// for the hash that ends the id of an API deployment. The package does no I/O.
//
// Each SAM resource is a [source]. Its properties are checked against a table,
// then a function of its type adds the resources that it stands for. A source
// keeps only its first problem, and every accessor of a value works on every
// kind, so that code runs on past bad input without testing for errors.
package sam

//go:generate go run ./gen

import (
	"slices"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/template"
	"formwork/internal/value"
)

// Input is what the transform knows besides the template.
type Input struct {
	Region, Partition string
	// Parameters are the values that the caller supplied or defaulted. A parameter
	// that is missing here has the template's Default, or no value.
	Parameters map[string]string
}

const (
	typePrefix       = "AWS::Serverless::"
	functionType     = typePrefix + "Function"
	stateMachineType = typePrefix + "StateMachine"
	restAPIType      = typePrefix + "Api"
	httpAPIType      = typePrefix + "HttpApi"
	webSocketType    = typePrefix + "WebSocketApi"
	layerType        = typePrefix + "LayerVersion"
	connectorType    = typePrefix + "Connector"
)

// resourceType is one of SAM's types.
type resourceType struct {
	name string
	// becomes is the type of the resource that takes its place.
	becomes    string
	properties []property
	expand     func(*source)
}

// round orders the expansion: events add routes to APIs, and connectors read what all the others became.
// Within a round the template's order decides, as for the attributes of a domain that APIs share.
func (r resourceType) round() int {
	switch r.name {
	case functionType:
		return 0
	case stateMachineType:
		return 1
	case connectorType:
		return 3
	}
	return 2
}

func resourceTypes() []resourceType {
	return []resourceType{
		{functionType, "AWS::Lambda::Function", functionProperties, expandFunction},
		{stateMachineType, "AWS::StepFunctions::StateMachine", stateMachineProperties, expandStateMachine},
		{restAPIType, "AWS::ApiGateway::RestApi", restAPIProperties, expandRestAPI},
		{httpAPIType, "AWS::ApiGatewayV2::Api", httpAPIProperties, expandHTTPAPI},
		{webSocketType, "AWS::ApiGatewayV2::Api", webSocketProperties, expandWebSocketAPI},
		{typePrefix + "GraphQLApi", "AWS::AppSync::GraphQLApi", graphQLProperties, expandGraphQLAPI},
		{typePrefix + "CapacityProvider", "AWS::Lambda::CapacityProvider", capacityProviderProperties, expandCapacityProvider},
		{typePrefix + "SimpleTable", "AWS::DynamoDB::Table", tableProperties, expandTable},
		{layerType, "AWS::Lambda::LayerVersion", layerProperties, expandLayer},
		{typePrefix + "Application", "AWS::CloudFormation::Stack", applicationProperties, expandApplication},
		{connectorType, "", connectorProperties, expandConnector},
	}
}

// Types returns the SAM resource types that the transform supports.
func Types() []string {
	var names []string
	for _, t := range resourceTypes() {
		names = append(names, t.name)
	}
	return names
}

func findType(name string) (resourceType, bool) {
	if i := slices.Index(Types(), name); i >= 0 {
		return resourceTypes()[i], true
	}
	return resourceType{}, false
}

// transformer is the state of one run.
type transformer struct {
	Input
	document value.Value
	declared map[string]value.Value // the template's resources, by logical id
	sources  []*source
	apis     map[string]*api
	problems []*problem
	warnings diag.Findings

	resources  map[string]*resource
	conditions value.Value
	// renamed maps what a template may refer to, such as Function.Alias, to the real logical id.
	renamed map[string]string
	// replaced maps a connector to the resources that a DependsOn on it waits for.
	replaced map[string][]string
	// sharers maps a resource that several sources contribute to, to those sources.
	sharers map[string][]*source
	// sequence counts the generated resources.
	sequence int
	limits   *limits
}

// Transform returns the template without SAM resources, Globals or Transform.
// If there are errors the value is absent, and the first finding holds SAM's wording of them all.
func Transform(document value.Value, in Input) (result value.Value, findings diag.Findings) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case limitReached:
			result, findings = value.Value{}, diag.Findings{cause.finding}
		default:
			panic(cause)
		}
	}()
	t := &transformer{
		Input: in, document: document, conditions: document.Get("Conditions"),
		declared: map[string]value.Value{}, apis: map[string]*api{}, resources: map[string]*resource{},
		renamed: map[string]string{}, replaced: map[string][]string{}, sharers: map[string][]*source{},
		limits: &limits{read: template.NewBudget(1), made: template.NewBudget(1)},
	}
	if t.Partition == "" {
		t.Partition = "aws"
	}
	t.checkGlobals()
	t.readResources()
	t.declareRoutes()
	for _, s := range slices.SortedStableFunc(slices.Values(t.sources), func(a, b *source) int {
		return a.kind.round() - b.kind.round()
	}) {
		if !s.failed {
			s.expand()
		}
	}
	t.settleCodeDeploy()
	t.settleSharedUsagePlan()
	if len(t.problems) > 0 {
		return value.Value{}, t.findings()
	}
	return t.result(), t.warnings
}

// readResources sorts the template's resources into sources and those that stay as they are.
func (t *transformer) readResources() {
	section := t.document.Get("Resources")
	if !section.IsMap() || section.Len() == 0 {
		t.report(section.Range().Or(t.document.Range()), structureInvalid, "'Resources' section is required")
	}
	for _, entry := range section.Entries() {
		t.declared[entry.Key] = entry.Value
	}
	for position, entry := range section.Entries() {
		connectors := entry.Value.Get("Connectors")
		entry.Value = entry.Value.Without("Connectors")
		if strings.HasPrefix(entry.Value.Get("Type").Text(), typePrefix) {
			t.addSource(entry, position)
		} else {
			t.resources[entry.Key] = &resource{id: entry.Key, at: entry.KeyAt, body: entry.Value, position: position, limits: t.limits}
		}
		t.readEmbeddedConnectors(entry, connectors, position)
	}
}
