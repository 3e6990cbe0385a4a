Transform: AWS::Serverless-2016-10-31
Globals:
  WebSocketApi: {RouteSelectionExpression: $request.body.action, Tags: {team: chat}, PropagateTags: true}
Resources:
  Handler:
    Type: AWS::Serverless::Function
    Properties: {Runtime: python3.13, Handler: index.handle, InlineCode: "def handle(event, context): pass"}
  Zone: {Type: AWS::Route53::HostedZone, Properties: {Name: example.com}}
  Certificate: {Type: AWS::CertificateManager::Certificate, Properties: {DomainName: chat.example.com}}
  Chat:
    Type: AWS::Serverless::WebSocketApi
    Properties:
      Auth: {AuthType: CUSTOM, AuthArn: !GetAtt Handler.Arn, IdentitySource: [route.request.header.Token]}
      Routes:
        $connect: {FunctionArn: !GetAtt Handler.Arn}
        sendMessage: {FunctionArn: !GetAtt Handler.Arn, IntegrationTimeout: 5000, OperationName: send}
      RouteSettings:
        sendMessage: {ThrottlingRateLimit: 10}
      Domain:
        DomainName: chat.example.com
        CertificateArn: !Ref Certificate
        BasePath: v1
        Route53: {HostedZoneId: !Ref Zone}
Outputs:
  Url: {Value: !Sub "wss://${Chat.DomainName}/${Chat.Stage}"}
