Resources:
  Server:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {Timeout: PT1M}}
    Properties: {ImageId: ami-0a1b2c3d4e5f60001}
