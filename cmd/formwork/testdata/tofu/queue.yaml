Parameters:
  Seconds:
    Type: Number

Resources:
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: !Ref Seconds

Outputs:
  Seconds:
    Value: !Ref Seconds
