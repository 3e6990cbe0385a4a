Transform: AWS::Serverless-2016-10-31
Resources:
  Pool: {Type: AWS::Cognito::UserPool}
  Table: {Type: AWS::Serverless::SimpleTable}
  Search:
    Type: AWS::Serverless::Function
    Properties: {Runtime: python3.13, Handler: index.handle, InlineCode: "def handle(event, context): pass"}
  Notes:
    Type: AWS::Serverless::GraphQLApi
    Metadata: {owner: docs}
    Properties:
      SchemaInline: "type Query {note(id: ID!): String, find(text: String!): [String]}"
      Auth:
        Type: API_KEY
        Additional:
        - {Type: AWS_LAMBDA, LambdaAuthorizer: {AuthorizerUri: !GetAtt Search.Arn}}
        - Type: AMAZON_COGNITO_USER_POOLS
          UserPool: {UserPoolId: !Ref Pool, AwsRegion: !Ref AWS::Region, DefaultAction: ALLOW}
      ApiKeys:
        Web: {Description: for the site}
      Logging: {FieldLogLevel: ERROR}
      Cache: {ApiCachingBehavior: PER_RESOLVER_CACHING, Ttl: 60, Type: SMALL}
      DomainName:
        DomainName: notes.example.com
        CertificateArn: arn:aws:acm:us-east-1:123456789012:certificate/11111111-2222-3333-4444-555555555555
      DataSources:
        DynamoDb:
          Store: {TableName: !Ref Table, Permissions: [Read]}
        Lambda:
          Index: {FunctionArn: !GetAtt Search.Arn}
      Functions:
        check: {DataSource: NONE, InlineCode: code, Runtime: {Name: APPSYNC_JS, Version: 1.0.0}}
        read: {DataSource: Store, InlineCode: code, Runtime: {Name: APPSYNC_JS, Version: 1.0.0}}
        search: {DataSource: Index, InlineCode: code, Runtime: {Name: APPSYNC_JS, Version: 1.0.0}}
      Resolvers:
        Query:
          note: {Pipeline: [check, read], Caching: {Ttl: 30}}
          find: {Pipeline: [search], InlineCode: code, Runtime: {Name: APPSYNC_JS, Version: 1.0.0}}
Outputs:
  Url: {Value: !GetAtt Notes.GraphQLUrl}
  Key: {Value: !GetAtt NotesWeb.ApiKey}
