Transform: AWS::Serverless-2016-10-31
Parameters:
  Greeting: {Type: String}
Resources:
  Greeter:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: esbuild
      BuildProperties: {Sourcemap: true, EntryPoints: [src/greet.ts]}
    Properties:
      FunctionName: greeter
      Runtime: nodejs22.x
      Handler: src/greet.handler
      Environment:
        Variables: {GREETING: !Ref Greeting}
      Policies:
        - Statement: [{Effect: Allow, Action: "lambda:GetFunction", Resource: !Sub "arn:aws:lambda:*:${AWS::AccountId}:function:greeter"}]
