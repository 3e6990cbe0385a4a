# Each case is a template with up to three more keys. Want maps paths under the result's
# Resources to their values, or to null if absent. Refusal and Warning are part of a message.
Shared:
  code: &code {Runtime: python3.13, Handler: app.handle, CodeUri: s3://code/app.zip}
  flow: &flow {Definition: {StartAt: End}}
  conditions: &conditions {C: !Equals [a, b], D: !Equals [b, c]}
  domain: &domain {DomainName: example.com, CertificateArn: certificate}
  route: &route {RouteSelectionExpression: $request.body.action, Routes: {$connect: {FunctionArn: arn}}}
  graph: &graph {Auth: {Type: AWS_IAM}, SchemaInline: schema}
  kafka: &kafka {KafkaBootstrapServers: [broker], Topics: [orders]}
  written: &written {swagger: "2.0", paths: {/a: {get: {x-amazon-apigateway-integration: {type: mock}}, put: {}}}}

Cases:
  stray attributes are dropped:
    Resources:
      F: {Type: AWS::Serverless::Function, Description: text, Timeout: 5, Properties: *code}
    Want: {F|Description: null, F|Timeout: null}
    Warning: ignores Timeout
  Metadata goes to the invoke config but not to a layer or stack:
    Resources:
      F:
        Type: AWS::Serverless::Function
        Metadata: {a: b}
        DependsOn: A
        Properties: {<<: *code, EventInvokeConfig: {MaximumRetryAttempts: 0}}
      L: {Type: AWS::Serverless::LayerVersion, Metadata: {a: b}, Properties: {ContentUri: s3://code/layer.zip}}
      A: {Type: AWS::Serverless::Application, Metadata: {a: b}, Properties: {Location: url}}
    Want:
      FEventInvokeConfig|Metadata: {a: b}
      FEventInvokeConfig|DependsOn: null
      FEventInvokeConfig|Properties|DestinationConfig: {}
      FRole|Metadata: null
      L*|Metadata: null
      A|Metadata: null
  empty values count as absent:
    Globals: {}
    Resources:
      F:
        Type: AWS::Serverless::Function
        IgnoreGlobals: [Timeout]
        Properties: {<<: *code, DeadLetterQueue: {}, FunctionUrlConfig: {}, FunctionName: "", ImageUri: unused}
      A: {Type: AWS::Serverless::Api, Properties: {StageName: s, FailOnWarnings: false}}
    Want: {FUrl: null, F|Properties|FunctionName: null, A|Properties|FailOnWarnings: null}
  a dynamic reference may name the bucket:
    Resources:
      F: {Type: AWS::Serverless::Function, Properties: {<<: *code, CodeUri: "s3://{{resolve:ssm:bucket}}/key"}}
    Want: {F|Properties|Code|S3Bucket: "{{resolve:ssm:bucket}}"}
  a dead letter queue must be written out:
    Resources:
      F: {Type: AWS::Serverless::Function, Properties: {<<: *code, DeadLetterQueue: !Ref AWS::NoValue}}
    Refusal: DeadLetterQueue must be written out
  managed policy names under a condition:
    Resources:
      F:
        Type: AWS::Serverless::Function
        Properties: {<<: *code, Policies: [!If [C, ReadOnlyAccess, !Ref AWS::NoValue]]}
    Want:
      FRole|Properties|ManagedPolicyArns|1: !If [C, "arn:aws:iam::aws:policy/ReadOnlyAccess", !Ref AWS::NoValue]
  a conditional role:
    Parameters: {Role: {Type: String, Default: arn}}
    Conditions: *conditions
    Resources:
      F: {Type: AWS::Serverless::Function, Properties: {<<: *code, Role: !If [C, !Ref Role, !Ref AWS::NoValue]}}
      G: {Type: AWS::Serverless::Function, Properties: {<<: *code, Role: !Ref AWS::NoValue}}
    Want: {F|Properties|Role: !If [C, arn, !GetAtt FRole.Arn], FRole|Condition: NOTC, GRole: null}
  a conditional destination that cannot be generated:
    Conditions: *conditions
    Resources:
      F:
        Type: AWS::Serverless::Function
        Properties:
          <<: *code
          EventInvokeConfig: {DestinationConfig: {OnFailure: {Type: Lambda, Destination: !If [C, arn, !Ref AWS::NoValue]}}}
    Refusal: Destination is required
  a version resolves the parameters of its code only:
    Parameters: {P: {Type: String, Default: one}}
    Globals:
      Function:
        {<<: *code, CodeUri: {Bucket: code, Key: !Ref P}, Environment: {Variables: {A: !Ref P}}, AutoPublishAlias: live}
    Resources:
      F: {Type: AWS::Serverless::Function, DeletionPolicy: Retain, Properties: {VersionDeletionPolicy: Delete}}
      G: {Type: AWS::Serverless::Function, Properties: {AutoPublishAliasAllProperties: true}}
      H: {Type: AWS::Serverless::Function, Properties: {AutoPublishCodeSha256: abc, Description: !Ref P}}
    Want:
      F|Properties|Code|S3Key: one
      FVersion*|DeletionPolicy: Retain
      FAliaslive|Properties|FunctionVersion: !GetAtt FVersion62d6feec67.Version
      GAliaslive|Properties|FunctionVersion: !GetAtt GVersionf432e7d6a6.Version
      H|Properties|Description: one abc
  an alias that is a number:
    Resources:
      F: {Type: AWS::Serverless::Function, Properties: {<<: *code, AutoPublishAlias: "12"}}
    Refusal: cannot be a number
  a capacity provider with a VPC:
    Resources:
      F: {Type: AWS::Serverless::Function, Properties: {<<: *code, CapacityProviderConfig: {Arn: arn}, VpcConfig: {}}}
    Refusal: Cannot specify 'CapacityProviderConfig' and 'VpcConfig' together
  CodeDeploy gathers the tags of its users:
    Mappings: {M: {a: {b: false}}}
    Globals:
      Function: {<<: *code, AutoPublishAlias: live, DeploymentPreference: {Type: AllAtOnce}, PropagateTags: true}
    Resources:
      F: {Type: AWS::Serverless::Function, Properties: {Tags: {a: "1"}}}
      G: {Type: AWS::Serverless::Function, Properties: {Tags: {b: "2"}}}
      H: {Type: AWS::Serverless::Function, Properties: {DeploymentPreference: {Enabled: !FindInMap [M, a, b]}}}
    Want:
      CodeDeployServiceRole|Properties|Tags: [{Key: a, Value: "1"}, {Key: b, Value: "2"}]
      HDeploymentGroup: null
  CodeDeploy in an isolated partition:
    Partition: aws-iso
    Resources:
      F:
        Type: AWS::Serverless::Function
        Properties: {<<: *code, AutoPublishAlias: live, DeploymentPreference: {Type: AllAtOnce}}
    Want:
      CodeDeployServiceRole|Properties|ManagedPolicyArns|0:
        arn:aws-iso:iam::aws:policy/service-role/AWSCodeDeployRoleForLambdaLimited

  a long target id is cut:
    Resources:
      F:
        Type: AWS::Serverless::Function
        Properties:
          <<: *code
          Events:
            EveryNightAfterTheShopsHaveClosedAndTheBooksAreBalanced: {Type: Schedule, Properties: {Schedule: s, RuleName: r}}
    Want:
      FEvery*|Properties|Targets|0|Id: FEveryNightAfterTheShopsHaveClosedAndTheBooksAreBalaLambdaTarget
      FEvery*|Properties|Name: null
  a state machine and its events:
    Resources:
      A: {Type: AWS::Serverless::Api, Properties: {StageName: s, DefinitionBody: *written}}
      M:
        Type: AWS::Serverless::StateMachine
        Properties:
          Definition: {Comment: "{{resolve:ssm:comment}}"}
          PermissionsBoundary: boundary
          Events:
            Tick: {Type: ScheduleV2, Properties: {ScheduleExpression: s, DeadLetterConfig: {Type: SQS}}}
            Call: {Type: Api, Properties: {RestApiId: !Ref A, Path: /a, Method: put}}
    Want:
      M|Properties|DefinitionSubstitutions: {definition_substitution_1: "{{resolve:ssm:comment}}"}
      MTickRole|Properties|PermissionsBoundary: null
      MTickQueuePolicy: null
      MCallRole|Properties|PermissionsBoundary: boundary
  the alias of a state machine is part of a logical id:
    Resources:
      M: {Type: AWS::Serverless::StateMachine, Properties: {<<: *flow, AutoPublishAlias: go-live}}
    Refusal: only letters and digits
  a Cognito trigger on an alias:
    Resources:
      Pool: {Type: AWS::Cognito::UserPool}
      F:
        Type: AWS::Serverless::Function
        Properties:
          <<: *code
          AutoPublishAlias: live
          Events: {E: {Type: Cognito, Properties: {UserPool: !Ref Pool, Trigger: InboundFederation}}}
    Want:
      FAliasliveCognitoPermission|Type: AWS::Lambda::Permission
      Pool|Properties|LambdaConfig|InboundFederation: !Ref FAliaslive
  propagated tags replace those of a bucket:
    Resources:
      B: {Type: AWS::S3::Bucket, Properties: {Tags: [{Key: own, Value: x}]}}
      F:
        Type: AWS::Serverless::Function
        Properties:
          {<<: *code, Tags: {a: b}, PropagateTags: true, Events: {E: {Type: S3, Properties: {Bucket: !Ref B, Events: e}}}}
    Want: {B|Properties|Tags: [{Key: a, Value: b}]}
    Warning: replaces the Tags of the bucket B
  failures of two streams go to one bucket:
    Resources:
      F:
        Type: AWS::Serverless::Function
        Properties:
          <<: *code
          Events:
            A: &stream
              Type: Kinesis
              Properties: {Stream: s, StartingPosition: LATEST, DestinationConfig: {OnFailure: {Type: S3, Destination: b}}}
            B: *stream
    Want:
      FRole|Properties|Policies|0|PolicyDocument|Statement|0|Resource: !Join [/, [b, "*"]]
      FRole|Properties|Policies|1: null
  Kafka with two kinds of secret:
    Resources:
      F:
        Type: AWS::Serverless::Function
        Properties:
          <<: *code
          Events:
            E:
              Type: SelfManagedKafka
              Properties:
                <<: *kafka
                SourceAccessConfigurations: [{Type: BASIC_AUTH, URI: login}, {Type: SERVER_ROOT_CA_CERTIFICATE, URI: root}]
    Want: {FRole|Properties|Policies|0|PolicyDocument|Statement|1|Resource: login}
  Kafka with half a network and a role of its own:
    Resources:
      F:
        Type: AWS::Serverless::Function
        Properties:
          <<: *code
          Role: arn
          Events:
            E:
              Type: SelfManagedKafka
              Properties: {<<: *kafka, SourceAccessConfigurations: [{Type: BASIC_AUTH, URI: u}, {Type: VPC_SUBNET, URI: s}]}
    Refusal: must be both provided
  a list of one destination is numbered:
    Resources:
      T: {Type: AWS::Serverless::SimpleTable}
      F:
        Type: AWS::Serverless::Function
        Properties: *code
        Connectors: {C: {Properties: {Destination: [{Id: T}], Permissions: [Read]}}}
    Want: {FCPolicyDestination0|Type: AWS::IAM::ManagedPolicy}

  events may name plain APIs:
    Resources:
      Rest: {Type: AWS::ApiGateway::RestApi}
      HTTP: {Type: AWS::ApiGatewayV2::Api}
      F:
        Type: AWS::Serverless::Function
        Properties:
          <<: *code
          Events:
            A: {Type: Api, Properties: {RestApiId: !Ref Rest, Path: /a, Method: get, Stage: s}}
            B: {Type: HttpApi, Properties: {ApiId: !Ref HTTP}}
    Want: {FAPermissionStage|Type: AWS::Lambda::Permission, FBPermission|Type: AWS::Lambda::Permission}
  defaults skip an operation without an integration:
    Resources:
      A:
        Type: AWS::Serverless::Api
        Properties: {StageName: s, DefinitionBody: *written, Auth: {DefaultAuthorizer: AWS_IAM, ApiKeyRequired: true}}
    Want:
      A|Properties|Body|paths|/a|get|security: [{AWS_IAM: []}, {api_key: []}]
      A|Properties|Body|paths|/a|put|security: null
  an event opts out of the defaults:
    Globals: {Api: {Auth: {DefaultAuthorizer: AWS_IAM, ApiKeyRequired: true}}}
    Resources:
      F:
        Type: AWS::Serverless::Function
        Properties:
          <<: *code
          Events:
            A: {Type: Api, Properties: {Path: /a, Method: get, Auth: {Authorizer: NONE, ApiKeyRequired: false}}}
            B: {Type: Api, Properties: {Path: /b, Method: get, Auth: {ApiKeyRequired: true}}}
    Want:
      ServerlessRestApi|Properties|Body|paths|/a|get|security: []
      ServerlessRestApi|Properties|Body|paths|/b|get|security: [{AWS_IAM: []}, {api_key: []}]
      ServerlessRestApi|Properties|Body|paths|/b|get|x-amazon-apigateway-integration|credentials: null
  a default authorizer without any authorizers:
    Resources:
      A: {Type: AWS::Serverless::Api, Properties: {StageName: s, DefinitionBody: *written, Auth: {DefaultAuthorizer: X}}}
    Want: {A|Properties|Body|paths|/a|get|security: null}
    Warning: ignores the DefaultAuthorizer
  one preflight for a path with and without a slash:
    Resources:
      A:
        Type: AWS::Serverless::Api
        Properties: {StageName: s, Cors: "'*'", DefinitionBody: {swagger: "2.0", paths: {/a: {get: {}}, /a/: {get: {}}}}}
    Want: {A|Properties|Body|paths|/a|options|summary: CORS support, A|Properties|Body|paths|/a/|options: null}
  merged definitions keep the method as written:
    Resources:
      A: {Type: AWS::Serverless::Api, Properties: {StageName: s, MergeDefinitions: true, DefinitionBody: *written}}
      F:
        Type: AWS::Serverless::Function
        Properties: {<<: *code, Events: {E: {Type: Api, Properties: {RestApiId: !Ref A, Path: /a, Method: any}}}}
    Want: {A|Properties|Body|paths|/a|any|x-amazon-apigateway-integration|type: aws_proxy}
  the implicit API takes the tags of a function in place of those in Globals:
    Globals: {Function: {Tags: {a: b}, PropagateTags: true}}
    Resources:
      F:
        Type: AWS::Serverless::Function
        Properties: {<<: *code, Tags: {c: d}, Events: {E: {Type: Api, Properties: {Path: /a, Method: get}}}}
    Want: {ServerlessRestApi|Properties|Tags: [{Key: c, Value: d}]}
  conditions on the implicit HTTP API:
    Conditions: *conditions
    Resources:
      F:
        Type: AWS::Serverless::Function
        Condition: C
        Properties:
          <<: *code
          Events: {E: {Type: HttpApi, Properties: {Path: /a-b, Method: get, RouteSettings: {ThrottlingRateLimit: 1}}}}
      G:
        Type: AWS::Serverless::Function
        Condition: D
        Properties: {<<: *code, Events: {E: {Type: HttpApi, Properties: {Path: /a-b, Method: put}}}}
    Want:
      ServerlessHttpApi|Properties|Body|paths|/a-b|Fn::If|0: ServerlessHttpApiSLASHa-bPathCondition
      ServerlessHttpApiApiGatewayDefaultStage|Properties|RouteSettings|GET /a-b:
        !If [C, {ThrottlingRateLimit: 1}, !Ref AWS::NoValue]
  only the default route covers other permissions:
    Globals: {HttpApi: {Auth: {DefaultAuthorizer: !Ref AWS::NoValue}}}
    Resources:
      F:
        Type: AWS::Serverless::Function
        Properties:
          <<: *code
          Events:
            A: {Type: HttpApi, Properties: {Path: /a, Method: any}}
            B: {Type: HttpApi, Properties: {Path: /a, Method: get}}
    Want: {FBPermission|Type: AWS::Lambda::Permission}
  CORS of an HTTP API under a condition:
    Resources:
      A:
        Type: AWS::Serverless::HttpApi
        Properties: {CorsConfiguration: !If [C, {AllowOrigins: [a], MaxAge: 1}, !Ref AWS::NoValue]}
    Want: {A|Properties|Body|x-amazon-apigateway-cors: !If [C, {allowOrigins: [a], maxAge: 1}, !Ref AWS::NoValue]}
  computed origins of an HTTP API:
    Resources:
      A: {Type: AWS::Serverless::HttpApi, Properties: {CorsConfiguration: {AllowOrigins: !Split [",", a], MaxAge: 1}}}
    Want: {A|Properties|Body|x-amazon-apigateway-cors: !Split [",", a]}
    Warning: in place of the whole CorsConfiguration
  credentials from any origin:
    Resources:
      A: {Type: AWS::Serverless::HttpApi, Properties: {CorsConfiguration: {AllowOrigins: ["*"], AllowCredentials: true}}}
    Refusal: "'AllowCredentials' can not be true"
  APIs on one domain repeat its record:
    Resources:
      A: &onDomain
        Type: AWS::Serverless::Api
        Properties: {StageName: s, Domain: {<<: *domain, BasePath: !Sub a, Route53: {HostedZoneId: Z, IpV6: "true"}}}
      B: *onDomain
    Want:
      RecordSetGroup*|Properties|RecordSets|1|Type: A
      RecordSetGroup*|Properties|RecordSets|2: null
      ABasePathMapping|Properties|BasePath: null
    Warning: ignores a BasePath
  only a REST API has a separate group of records:
    Resources:
      A:
        Type: AWS::Serverless::Api
        Properties: {StageName: s, Domain: &separate {<<: *domain, Route53: {HostedZoneId: Z, SeparateRecordSetGroup: true}}}
      B: {Type: AWS::Serverless::HttpApi, Properties: {Domain: *separate}}
    Want: {RecordSetGroupe15a41834c|Properties|HostedZoneId: Z, RecordSetGroup909f99a779|Properties|HostedZoneId: Z}
  a shared usage plan has the settings of its last API:
    Resources:
      A: {Type: AWS::Serverless::Api, Properties: {StageName: s, Auth: {UsagePlan: {CreateUsagePlan: SHARED, Description: a}}}}
      B: {Type: AWS::Serverless::Api, Properties: {StageName: s, Auth: {UsagePlan: {CreateUsagePlan: SHARED}}}}
    Want: {ServerlessUsagePlan|Properties|Description: null, ServerlessUsagePlan|DependsOn: [A, B]}

  a WebSocket API ignores its condition:
    Resources:
      W: {Type: AWS::Serverless::WebSocketApi, Condition: C, Properties: {<<: *route, StageName: !Ref AWS::StackName}}
    Want: {W|Condition: null, WStage|Properties|StageName: !Ref AWS::StackName}
    Warning: ignores the Condition
  an AuthType in lower case:
    Resources:
      W: {Type: AWS::Serverless::WebSocketApi, Properties: {<<: *route, Auth: {AuthType: aws_iam}}}
    Want: {WConnectRoute|Properties|AuthorizationType: NONE}
    Warning: anyone can connect
  a GraphQL API ignores unknown properties:
    Resources:
      G: {Type: AWS::Serverless::GraphQLApi, Properties: {<<: *graph, Logging: false, Colour: red}}
    Want: {G|Properties|Colour: null, G|Properties|LogConfig: null, GCloudWatchRole: null}
    Warning: ignores Colour
  a resolver with an unknown function:
    Resources:
      G: {Type: AWS::Serverless::GraphQLApi, Properties: {<<: *graph, Resolvers: {Query: {a: {Pipeline: [f]}}}}}
    Refusal: Function 'f' does not exist
