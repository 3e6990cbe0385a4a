Resources:
  News:
    Type: AWS::SNS::Topic
