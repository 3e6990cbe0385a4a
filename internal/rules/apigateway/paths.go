package apigateway

import (
	"strings"

	"formwork/internal/aws/openapi"
	"formwork/internal/rule"
)

func partAt(at rule.Cursor) openapi.Part {
	part, _ := openapi.ParsePart(at.Text())
	return part
}

func pathRules() []rule.Rule {
	both := []string{resourceType, apiType}
	return rule.For(resourceType, badRequest, []rule.Rule{{
		ID: "apigateway/path-part", Types: both,
		Summary:  "a part of a path has only letters, digits and ._-:$, or is such a name in braces",
		Fix:      "remove other characters; for a path with slashes, declare one AWS::ApiGateway::Resource for each part",
		Evidence: rule.Quoted("https://github.com/awslabs/aws-api-gateway-developer-portal/issues/424"),
		Message:  "Resource's path part only allow a-zA-Z0-9._- and curly braces at the beginning and the end.",
		Check: rule.Each(rule.Every("PathPart", func(at rule.Cursor) bool { return isPart(at.Text()) }), func(c *rule.Context) {
			for path, item := range bodyOf(c.Resource).Paths() {
				for _, text := range openapi.SplitPath(path) {
					if !isPart(text) {
						c.Fail(item).Explain("the path %s has the part %s, with characters that API Gateway does not take there", path, text)
					}
				}
			}
		}),
	}, {
		ID: "apigateway/variable-siblings", Types: both,
		Summary:  "of the paths under one parent, only one may be a variable",
		Fix:      "give the variables one name; to rename a variable, remove its resource in one update and add the new one in the next",
		Evidence: rule.Quoted("https://github.com/serverless/serverless/issues/3075"),
		Message:  "A sibling (%s) of this resource already has a variable path part -- only one is allowed",
		Check:    rule.Each(variableSiblings, variableSiblingsInBody),
	}, {
		ID: "apigateway/child-of-greedy-path", Types: both,
		Summary:  "a greedy variable such as {proxy+} must be the last part of its path",
		Fix:      "put the longer path beside it, or use a plain variable such as {id}",
		Evidence: rule.Described("https://docs.aws.amazon.com/apigateway/latest/developerguide/api-gateway-set-up-lambda-proxy-integration-on-proxy-resource.html"),
		Check: rule.Each(rule.Every("ParentId", func(at rule.Cursor) bool {
			return !partAt(at.Follow(resourceType).Get("PathPart")).IsGreedy
		}), func(c *rule.Context) {
			for path, item := range bodyOf(c.Resource).Paths() {
				if openapi.GoesOnAfterGreedy(path) {
					c.Fail(item)
				}
			}
		}),
	}, {
		ID: "apigateway/resource-id", Types: []string{resourceType, methodType}, Code: notFound,
		Summary:  "ParentId and ResourceId take the id of one of the API's own resources",
		Fix:      "use !GetAtt API.RootResourceId for the root, and !Ref for an AWS::ApiGateway::Resource of the same API",
		Evidence: rule.Reference("ApiGateway::Resource", "ParentId"),
		Check:    rule.Each(rule.In("ParentId", ownResource), rule.In("ResourceId", ownResource)),
	}})
}

func isPart(text string) bool {
	_, isValid := openapi.ParsePart(text)
	return isValid
}

func variableSiblings(c *rule.Context) {
	own := c.Get("PathPart")
	if !partAt(own).IsVariable {
		return
	}
	for other := range c.OthersLike(c.Get("ParentId").Text(), resourceType, "ParentId") {
		part := other.Get("PathPart")
		if other.Get("ParentId").Is(c.Get("ParentId").Text()) && partAt(part).IsVariable && !part.Is(own.Text()) {
			c.Fail(own, part)
		}
	}
}

func variableSiblingsInBody(c *rule.Context) {
	variables := map[string]string{} // by the path of their parent
	for path, item := range bodyOf(c.Resource).Paths() {
		parent := ""
		for _, text := range openapi.SplitPath(path) {
			if part, _ := openapi.ParsePart(text); part.IsVariable && variables[parent] == "" {
				variables[parent] = text
			} else if part.IsVariable && variables[parent] != text {
				c.Fail(item, variables[parent]).Explain("the path %s has %s where another has %s, and only one variable may stand there", path, text, variables[parent])
			}
			parent += "/" + text
		}
	}
}

func ownResource(c *rule.Context) {
	id, api := c.Here(), restAPI.Of(c)
	if id.Follow(apiType).IsKnown() || strings.HasPrefix(id.Text(), "/") {
		c.Fail(id)
	} else if named := id.Follow(resourceType); named.IsKnown() && api.IsKnown() && !api.Is(named.Get("RestApiId").Follow(apiType)) {
		c.Fail(id)
	}
}

// pathOf returns the path of a resource or of the API's root, if all of it was made here.
func pathOf(id rule.Cursor, api rule.Resource) (path string, isKnown bool) {
	for !id.Is(api.Get("RootResourceId").Text()) {
		resource := id.Follow(resourceType)
		if !resource.IsKnown() {
			return "", false
		}
		path, id = "/"+resource.Get("PathPart").Text()+path, resource.Get("ParentId")
	}
	return path, true
}
