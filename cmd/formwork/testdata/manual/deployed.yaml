Resources:
  Jobs:
    Type: AWS::SQS::Queue
