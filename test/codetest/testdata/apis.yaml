Transform: AWS::Serverless-2016-10-31
Globals:
  Function: {Runtime: python3.12, Handler: index.handler}
Resources:
  Rest:
    Type: AWS::Serverless::Api
    Properties:
      StageName: v1
      Variables: {color: red}
      BinaryMediaTypes: [image~1png]
      Cors: "'https://app.example'"
      GatewayResponses:
        UNAUTHORIZED:
          ResponseParameters: {Headers: {WWW-Authenticate: "'Bearer'"}}
      Auth:
        Authorizers:
          Token: {FunctionArn: !GetAtt Gate.Arn}
          Request: {FunctionArn: !GetAtt Gate.Arn, FunctionPayloadType: REQUEST, Identity: {QueryStrings: [pass], ReauthorizeEvery: 0}}
  Http:
    Type: AWS::Serverless::HttpApi
    Properties:
      CorsConfiguration: {AllowOrigins: ["https://app.example"], AllowMethods: [GET], AllowHeaders: [X-Trace], MaxAge: 60}
      Auth:
        Authorizers:
          Simple:
            FunctionArn: !GetAtt Gate.Arn
            AuthorizerPayloadFormatVersion: "2.0"
            EnableSimpleResponses: true
            EnableFunctionDefaultPermissions: true
            Identity: {Headers: [Authorization]}
  # Echo returns the event, or what the header Reply holds.
  Echo:
    Type: AWS::Serverless::Function
    Properties:
      InlineCode: |
        import json, time
        def handler(event, context):
            reply = event["headers"].get("Reply") or event["headers"].get("reply")
            if reply == "raise":
                raise ValueError("on purpose")
            if reply == "late":
                time.sleep(2)
            return json.loads(reply) if reply else {"statusCode": 200, "body": json.dumps(event)}
      FunctionUrlConfig:
        AuthType: NONE
        Cors: {AllowOrigins: ["*"], AllowMethods: ["*"]}
      Events:
        Item: {Type: Api, Properties: {RestApiId: !Ref Rest, Path: "/items/{id}", Method: post}}
        Token: {Type: Api, Properties: {RestApiId: !Ref Rest, Path: "/token/{rest+}", Method: get, Auth: {Authorizer: Token}}}
        Request: {Type: Api, Properties: {RestApiId: !Ref Rest, Path: /request, Method: get, Auth: {Authorizer: Request}}}
        HttpItem: {Type: HttpApi, Properties: {ApiId: !Ref Http, Path: "/items/{id}", Method: post}}
        Old: {Type: HttpApi, Properties: {ApiId: !Ref Http, Path: /old, Method: get, PayloadFormatVersion: "1.0"}}
        Hasty: {Type: HttpApi, Properties: {ApiId: !Ref Http, Path: /hasty, Method: get, TimeoutInMillis: 50}}
        Simple: {Type: HttpApi, Properties: {ApiId: !Ref Http, Path: /simple, Method: get, Auth: {Authorizer: Simple}}}
  # Gate answers as its token says, and counts its calls.
  Gate:
    Type: AWS::Serverless::Function
    Properties:
      InlineCode: |
        calls = 0
        def handler(event, context):
            global calls
            calls += 1
            if event.get("version") == "2.0":
                return {"isAuthorized": event["identitySource"] == ["Allow"], "context": {"groups": ["a"]}}
            effect = event.get("authorizationToken") or event["queryStringParameters"].get("pass", "Unauthorized")
            if effect in ("Unauthorized", "Broken"):
                raise Exception(effect)
            statement = {"Effect": effect, "Action": "execute-api:Invoke", "Resource": event["methodArn"]}
            return {"principalId": "ann", "policyDocument": {"Version": "2012-10-17", "Statement": [statement]}, "context": {"calls": calls}}
  # Caller asks AWS's own addresses, from the sandbox.
  Caller:
    Type: AWS::Serverless::Function
    Properties:
      Timeout: 30
      InlineCode: |
        import json, urllib.request
        def handler(event, context):
            return [json.load(urllib.request.urlopen(url, b"hi"))["requestContext"]["stage"] for url in event]
Outputs:
  Rest: {Value: !Sub "https://${Rest}.execute-api.${AWS::Region}.amazonaws.com/v1"}
  Http: {Value: !GetAtt Http.ApiEndpoint}
  Url: {Value: !GetAtt EchoUrl.FunctionUrl}
  Caller: {Value: !Ref Caller}
