Parameters:
  Token: {Type: String, NoEcho: true, Default: hunter2}
Globals:
  Function: {Runtime: python3.13, Handler: app.handle, Timout: 5}
Resources:
  Graph: {Type: AWS::Serverless::GraphqlApi}
  Published:
    Type: AWS::Serverless::Application
    Properties:
      Location: {ApplicationId: !Sub "arn:${AWS::Partition}:app", SemanticVersion: 1.0.0}
  Misspelt:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: s3://code/app.zip
      MemorySise: 256
  Unpackaged:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: src/
  Mistyped:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: s3://code/app.zip
      Layers: layer-arn
  Taken:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: s3://code/app.zip
      Policies:
      - S3ReadPolicy: {BucketName: data}
  TakenRole: {Type: AWS::IAM::Role}
  Reader:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: s3://code/app.zip
      Policies:
      - S3RaedPolicy: {BucketName: data}
  Shop:
    Type: AWS::Serverless::Api
    Properties:
      StageName: v1
      Auth: {Authorizers: {Users: {UserPoolArn: pool-arn}}}
  Routed:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: s3://code/app.zip
      Events:
        Home:
          Type: Api
          Properties: {RestApiId: !Ref Shop, Path: /, Method: get, Auth: {Authorizer: User}}
  Hushed:
    Type: AWS::Serverless::LayerVersion
    Properties: {ContentUri: s3://code/layer.zip, RetentionPolicy: !Ref Token}
  Link:
    Type: AWS::Serverless::Connector
    Properties: {Source: {Id: Shop}, Destination: {Id: Raeder}, Permissions: [Write]}
  Unfed:
    Type: AWS::Serverless::GraphQLApi
    Properties:
      Auth: {Type: AWS_IAM}
      SchemaInline: "type Query {note: String}"
      DataSources: {Lambda: {Notes: {FunctionArn: notes-arn}}}
      Functions:
        read: {DataSource: Ntoes, InlineCode: code, Runtime: {Name: APPSYNC_JS, Version: 1.0.0}}
  Unrouted:
    Type: AWS::Serverless::WebSocketApi
    Properties:
      RouteSelectionExpression: $request.body.action
      Routes:
        send-message: {FunctionArn: send-arn}
