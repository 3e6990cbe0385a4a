Transform: AWS::Serverless-2016-10-31
Description: A function behind an HTTP API, with its code in a local folder

Parameters:
  Greeting:
    Type: String
    Default: Hello

Resources:
  Greeter:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: src
      Handler: greeter.handler
      Runtime: python3.13
      Environment:
        Variables:
          GREETING: !Ref Greeting
      Events:
        Greet:
          Type: HttpApi
          Properties: {Method: GET, Path: /greet}

Outputs:
  Function:
    Value: !Ref Greeter
