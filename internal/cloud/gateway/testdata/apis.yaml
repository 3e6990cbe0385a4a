Parameters:
  Greeting: {Type: String, Default: hello}
Conditions:
  Redeploys: !Equals [!Ref Greeting, redeployed]
  Changed: !Not [!Equals [!Ref Greeting, hello]]
Resources:
  Rest:
    Type: AWS::ApiGateway::RestApi
    Properties:
      Body:
        openapi: 3.0.1
        info: {title: shop, version: "2"}
        x-mock:
          type: mock
          requestTemplates: {application/json: "{ statusCode: 201 }"}
          responses:
            default: {statusCode: "500"}
            "2\\d\\d":
              statusCode: "200"
              responseTemplates: {text/html: !Sub "${Greeting} $stageVariables.who, ${!context.httpMethod}"}
        x-amazon-apigateway-request-validators: {all: {validateRequestBody: true, validateRequestParameters: true}}
        components:
          schemas: {Order: {type: object, required: [count]}}
          securitySchemes:
            key: {type: apiKey, name: x-api-key, in: header}
            iam: {type: apiKey, name: Authorization, in: header, x-amazon-apigateway-authtype: awsSigv4}
            pool:
              {type: apiKey, name: Authorization, in: header, x-amazon-apigateway-authtype: cognito_user_pools,
               x-amazon-apigateway-authorizer: {type: cognito_user_pools, providerARNs: ["arn:aws:cognito-idp:eu-west-1:210987654321:userpool/eu-west-1_a"]}}
        paths:
          /hello: {get: {x-amazon-apigateway-integration: {$ref: "#/x-mock"}}}
          /key: {get: {security: [key: []], x-amazon-apigateway-integration: {$ref: "#/x-mock"}}}
          /iam: {get: {security: [iam: []], x-amazon-apigateway-integration: {$ref: "#/x-mock"}}}
          /pool: {get: {security: [pool: []], x-amazon-apigateway-integration: {$ref: "#/x-mock"}}}
          /orders:
            post:
              parameters: [{name: shop, in: query, required: true}]
              requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
              x-amazon-apigateway-request-validator: all
              x-amazon-apigateway-integration: {$ref: "#/x-mock"}
          /far: {get: {x-amazon-apigateway-integration: {type: http_proxy, httpMethod: GET, uri: "https://example.invalid/"}}}
          /vtl:
            get:
              x-amazon-apigateway-integration:
                {type: mock, requestTemplates: {application/json: '{"statusCode": 200}'}, responses: {default: {statusCode: "200", responseTemplates: {application/json: $input.body}}}}
          /function:
            get:
              x-amazon-apigateway-integration:
                {type: aws_proxy, httpMethod: POST, uri: !Sub "arn:aws:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${Fn.Arn}/invocations"}
  Cors:
    Type: AWS::ApiGateway::Method
    Properties:
      RestApiId: !Ref Rest
      ResourceId: !GetAtt Rest.RootResourceId
      HttpMethod: OPTIONS
      AuthorizationType: NONE
      MethodResponses: [{StatusCode: "204", ResponseParameters: {method.response.header.Access-Control-Allow-Origin: true}}]
      Integration:
        Type: MOCK
        RequestTemplates: {application/json: "{ statusCode: 200 }"}
        IntegrationResponses:
          - StatusCode: "204"
            ResponseParameters: {method.response.header.Access-Control-Allow-Origin: "'https://a.example'"}
            ResponseTemplates:
              application/json: |-
                #set($origin = $input.params().header.get("Origin"))
                #if($origin == "")
                  #set($origin = $input.params().header.get("origin"))
                #end
                #if($origin == "https://b.example" || $origin == "https://c.example")
                  #set($context.responseOverride.header.Access-Control-Allow-Origin = $origin)
                #end
  First: {Type: AWS::ApiGateway::Deployment, DependsOn: Cors, Properties: {RestApiId: !Ref Rest}}
  Second: {Type: AWS::ApiGateway::Deployment, Condition: Redeploys, Properties: {RestApiId: !Ref Rest, StageName: !Ref Stage}}
  Stage: {Type: AWS::ApiGateway::Stage, Properties: {RestApiId: !Ref Rest, DeploymentId: !Ref First, StageName: v1, Variables: {who: ann}}}
  Plan: {Type: AWS::ApiGateway::UsagePlan, Properties: {ApiStages: [{ApiId: !Ref Rest, Stage: !Ref Stage}]}}
  Key: {Type: AWS::ApiGateway::ApiKey, Properties: {Enabled: true}}
  Planned: {Type: AWS::ApiGateway::UsagePlanKey, Properties: {KeyId: !Ref Key, KeyType: API_KEY, UsagePlanId: !Ref Plan}}
  Unplanned: {Type: AWS::ApiGateway::ApiKey, Properties: {Enabled: true, Value: a-key-that-is-in-no-plan}}

  Guarded:
    Type: AWS::ApiGateway::RestApi
    Properties:
      BodyS3Location: {Bucket: definitions, Key: guarded.yaml}
      Policy:
        Statement:
          - {Effect: Allow, Principal: "*", Action: "execute-api:Invoke", Resource: "execute-api:/*/GET/*"}
          - {Effect: Deny, Principal: "*", Action: "execute-api:Invoke", Resource: "execute-api:/*/*/office", Condition: {NotIpAddress: {"aws:SourceIp": 10.0.0.0/8}}}
          - {Effect: Deny, Principal: "*", Action: "execute-api:Invoke", Resource: "execute-api:/*/*/vpc", Condition: {StringNotEquals: {"aws:SourceVpce": vpce-1}}}
  GuardedDeployment: {Type: AWS::ApiGateway::Deployment, Properties: {RestApiId: !Ref Guarded, StageName: v1}}

  Http:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: http
      ProtocolType: HTTP
      CorsConfiguration: {AllowOrigins: ["https://a.example"], AllowMethods: [GET], AllowHeaders: [X-Trace], MaxAge: 60}
  Far: {Type: AWS::ApiGatewayV2::Integration, Properties: {ApiId: !Ref Http, IntegrationType: HTTP_PROXY, IntegrationMethod: GET, IntegrationUri: "https://example.invalid/", PayloadFormatVersion: "1.0"}}
  Route: {Type: AWS::ApiGatewayV2::Route, Properties: {ApiId: !Ref Http, RouteKey: !If [Changed, GET /new, GET /old], Target: !Sub "integrations/${Far}"}}
  Following: {Type: AWS::ApiGatewayV2::Stage, Properties: {ApiId: !Ref Http, StageName: $default, AutoDeploy: true}}
  HttpDeployment: {Type: AWS::ApiGatewayV2::Deployment, DependsOn: Route, Properties: {ApiId: !Ref Http}}
  Fixed: {Type: AWS::ApiGatewayV2::Stage, Properties: {ApiId: !Ref Http, StageName: fixed, DeploymentId: !Ref HttpDeployment}}
  Quick: {Type: AWS::ApiGatewayV2::Api, Properties: {Name: quick, ProtocolType: HTTP, Target: !GetAtt Fn.Arn}}

  # Nothing may invoke it.
  Fn:
    Type: AWS::Lambda::Function
    Properties: {FunctionName: Fn, Runtime: python3.13, Handler: index.handler, Role: "arn:aws:iam::210987654321:role/any", Code: {ZipFile: "def handler(e, c): pass"}}
  Url: {Type: AWS::Lambda::Url, Properties: {TargetFunctionArn: !GetAtt Fn.Arn, AuthType: !If [Changed, AWS_IAM, NONE]}}
Outputs:
  Rest: {Value: !Ref Rest}
  Guarded: {Value: !Ref Guarded}
  Http: {Value: !Ref Http}
  Quick: {Value: !Ref Quick}
  Key: {Value: !Ref Key}
  Url: {Value: !Select [0, !Split [".", !Select [2, !Split [/, !GetAtt Url.FunctionUrl]]]]}
