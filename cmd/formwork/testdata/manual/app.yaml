Parameters:
  Size: {Type: Number, Default: 1}
Resources:
  Jobs:
    Type: AWS::SQS::Queue
    Properties: {DelaySeconds: !Ref Size}
  News:
    Type: AWS::SNS::Topic
