Transform: AWS::Serverless-2016-10-31
Parameters:
  Bisect: {Type: String, Default: "false"}
  Enabled: {Type: String, Default: "false"}
  Start: {Type: String, Default: TRIM_HORIZON}
  Retries: {Type: Number, Default: 1}
Resources:
  Things:
    Type: AWS::DynamoDB::GlobalTable
    Properties:
      TableName: things
      BillingMode: PAY_PER_REQUEST
      Replicas: [{Region: us-east-1}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      StreamSpecification: {StreamViewType: NEW_IMAGE}
  Failed: {Type: AWS::SQS::Queue, Properties: {QueueName: failed}}
  Fn:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: Fn
      Runtime: python3.13
      Handler: index.handler
      Timeout: 30
      Policies:
        - Statement:
            - Effect: Allow
              Action: dynamodb:UpdateItem
              Resource: !GetAtt Things.Arn
              Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["loop*"]}}
      InlineCode: |
        import json, os, urllib.error, urllib.request
        def touch(id):
            call = {"TableName": "things", "Key": {"id": {"S": id}}, "UpdateExpression": "ADD n :n", "ExpressionAttributeValues": {":n": {"N": "1"}}}
            headers = {"X-Amz-Target": "DynamoDB_20120810.UpdateItem",
                       "Authorization": f"AWS4-HMAC-SHA256 Credential={os.environ['AWS_ACCESS_KEY_ID']}/20260101/us-east-1/dynamodb/aws4_request"}
            try:
                urllib.request.urlopen(urllib.request.Request(os.environ["AWS_ENDPOINT_URL"], json.dumps(call).encode(), headers))
            except urllib.error.HTTPError as refusal:
                print("refused", refusal.read().decode())
        def handler(event, context):
            records = {r["dynamodb"]["NewImage"]["id"]["S"]: r["dynamodb"]["SequenceNumber"] for r in event["Records"]}
            print("batch", *records)
            if "poison" in records:
                raise Exception("poisoned")
            for id in {"loop", "foreign"} & records.keys():
                touch(id)
            return {"batchItemFailures": [{"itemIdentifier": records[id]} for id in records if id == "partial"]}
      Events:
        Changes:
          Type: DynamoDB
          Properties:
            Stream: !GetAtt Things.StreamArn
            StartingPosition: !Ref Start
            Enabled: !Ref Enabled
            BatchSize: 4
            MaximumRetryAttempts: !Ref Retries
            BisectBatchOnFunctionError: !Ref Bisect
            FunctionResponseTypes: [ReportBatchItemFailures]
            DestinationConfig: {OnFailure: {Type: SQS, Destination: !GetAtt Failed.Arn}}
            FilterCriteria:
              Filters: [{Pattern: '{"dynamodb": {"Keys": {"id": {"S": [{"anything-but": "skipped"}]}}}}'}]
