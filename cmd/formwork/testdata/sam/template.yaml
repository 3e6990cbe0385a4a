Transform: AWS::Serverless-2016-10-31

Globals:
  Function:
    Runtime: python3.13
    Timeout: 30

Resources:
  Receipts:
    Type: AWS::S3::Bucket

  Prices:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: prices

  Orders:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: orders
      CodeUri: orders
      Handler: orders.handler
      AutoPublishAlias: live
      Layers: [!Ref Prices]
      Environment:
        Variables:
          BUCKET: !Ref Receipts
      Policies:
        - S3WritePolicy: {BucketName: !Ref Receipts}
      Events:
        Order:
          Type: Api
          Properties: {Method: post, Path: /orders}

Outputs:
  Bucket:
    Value: !Ref Receipts
