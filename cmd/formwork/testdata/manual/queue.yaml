Retries:
  Type: AWS::SQS::Queue
