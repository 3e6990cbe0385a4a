package apigateway

import (
	"math"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// HTTPAPI returns the calls of the service apigatewayv2.
func (s *Service) HTTPAPI() *wire.Service {
	r := s.newReader("apigatewayv2", toolkit.Paging{Size: "MaxResults", Token: "NextToken", Next: "NextToken"}, "ApiId", httpType, math.MaxInt)
	r.serveAPIs("GetApis", "GetApi", func(_ *cloud.Tx, d *design) value.Value {
		return defaults(`{"ProtocolType":"HTTP","ApiKeySelectionExpression":"$request.header.x-api-key","RouteSelectionExpression":"$request.method $request.path",
			"DisableExecuteApiEndpoint":false,"IpAddressType":"ipv4","Tags":{}}`).Merge(d.api)
	})
	part := func(noun, id string, show func(item, in value.Value) value.Value, items func(*cloud.Tx, cloud.Row) []value.Value) {
		r.servePart(collection{list: "Get" + noun + "s", get: "Get" + noun, member: id, id: id, noun: noun, show: show}, items)
	}
	part("Route", "RouteId", showing(`{"ApiKeyRequired":false,"AuthorizationType":"NONE"}`, nil), designed(routeType))
	part("Integration", "IntegrationId", showHTTPIntegration, designed(integrationType))
	part("Authorizer", "AuthorizerId", nil, designed(httpAuthorizerType))
	part("Deployment", "DeploymentId", showing(`{"AutoDeployed":false,"DeploymentStatus":"DEPLOYED"}`, nil), rowsOf(httpDeploymentType))
	part("Model", "ModelId", nil, rowsOf("AWS::ApiGatewayV2::Model"))
	part("Stage", "StageName", showing(`{"DefaultRouteSettings":{"DetailedMetricsEnabled":false},"RouteSettings":{},"StageVariables":{},"Tags":{}}`, nil), stagesOf)
	r.serve(collection{list: "GetDomainNames", get: "GetDomainName", member: "DomainName", id: "DomainName", noun: "domain name", items: table(httpDomainType, "")})
	r.serve(collection{
		list: "GetApiMappings", get: "GetApiMapping", within: []string{"DomainName"}, member: "ApiMappingId", id: "ApiMappingId", noun: "API mapping",
		items: table("AWS::ApiGatewayV2::ApiMapping", "DomainName"),
	})
	r.serve(collection{
		list: "GetVpcLinks", get: "GetVpcLink", member: "VpcLinkId", id: "VpcLinkId", noun: "VpcLink", items: table("AWS::ApiGatewayV2::VpcLink", ""),
		show: showing(`{"VpcLinkStatus":"AVAILABLE","VpcLinkVersion":"V2","SecurityGroupIds":[]}`, nil),
	})
	r.serveTags("ResourceArn", map[string]string{"apis": httpType, "apis/stages": httpStageType, "domainnames": httpDomainType})
	return r.Service
}

func showHTTPIntegration(integration, _ value.Value) value.Value {
	// A template lists each status's mappings, which the API has as a map.
	mappings := integration.Get("ResponseParameters").MapChildren(func(status value.Value) value.Value {
		mapped := status.Without("ResponseParameters")
		for _, mapping := range status.Get("ResponseParameters").Items() {
			mapped = mapped.With(mapping.Get("Destination").Text(), mapping.Get("Source"))
		}
		return mapped
	})
	return defaults(`{"ConnectionType":"INTERNET","PayloadFormatVersion":"1.0","TimeoutInMillis":30000}`).Merge(integration).With("ResponseParameters", mappings)
}
