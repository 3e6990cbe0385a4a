Transform: AWS::Serverless-2016-10-31
Resources:
  Fn:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: Fn
      Runtime: nodejs22.x
      Handler: index.handler
      InlineCode: "exports.handler = async (event) => event.n + 1"
      EventInvokeConfig:
        DestinationConfig:
          OnSuccess: {Type: EventBridge, Destination: !GetAtt Bus.Arn}
  Bus: {Type: AWS::Events::EventBus, Properties: {Name: results}}
  Machine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Definition: {StartAt: Keep, States: {Keep: {Type: Pass, Parameters: {"n.$": $.detail.responsePayload}, End: true}}}
      Events:
        Result:
          Type: EventBridgeRule
          Properties:
            EventBusName: !Ref Bus
            Pattern: {source: [lambda], detail-type: [Lambda Function Invocation Result - Success]}
  Done: {Type: AWS::SQS::Queue}
  Ended:
    Type: AWS::Events::Rule
    Properties:
      EventPattern: {source: [aws.states], detail-type: [Step Functions Execution Status Change], detail: {status: [SUCCEEDED]}}
      Targets: [{Id: done, Arn: !GetAtt Done.Arn, InputPath: $.detail.output}]
  MaySend:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Done]
      PolicyDocument:
        Statement: [{Effect: Allow, Principal: {Service: events.amazonaws.com}, Action: "sqs:SendMessage", Resource: !GetAtt Done.Arn}]
Outputs:
  Done: {Value: !Ref Done}
