Transform: AWS::Serverless-2016-10-31
Globals:
  Function:
    Runtime: python3.13
    Handler: index.handler
    Timeout: 20
    Environment:
      Variables: {JOBS: !Ref Jobs, FILES: !Ref Files, DEAD: !Ref Dead}
Resources:
  Jobs: {Type: AWS::SQS::Queue}
  Dead: {Type: AWS::SQS::Queue}
  Files: {Type: AWS::S3::Bucket}
  Topic: {Type: AWS::SNS::Topic}
  Front:
    Type: AWS::Serverless::Function
    Properties:
      Environment:
        Variables: {TOPIC: !Ref Topic}
      Policies:
        - SQSSendMessagePolicy: {QueueName: !GetAtt Jobs.QueueName}
        - SNSPublishMessagePolicy: {TopicName: !GetAtt Topic.TopicName}
        - SQSPollerPolicy: {QueueName: !GetAtt Dead.QueueName}
      InlineCode: |
        import boto3, os
        def handler(event, context):
            print("asked to", event["do"])
            if event["do"] == "store":
                boto3.client("s3").put_object(Bucket=os.environ["FILES"], Key="a", Body=b"")
            if event["do"] == "loop":
                boto3.client("sqs").send_message(QueueUrl=os.environ["JOBS"], MessageBody="again")
            if event["do"] == "publish":
                boto3.client("sns").publish(TopicArn=os.environ["TOPIC"], Message="news")
            if event["do"] == "collect":
                found = boto3.client("sqs").receive_message(QueueUrl=os.environ["DEAD"], MaxNumberOfMessages=10, MessageAttributeNames=["All"])
                return [[message["Body"], message.get("MessageAttributes")] for message in found["Messages"]]
  Echo:
    Type: AWS::Serverless::Function
    Properties:
      Policies:
        - SQSSendMessagePolicy: {QueueName: !GetAtt Jobs.QueueName}
      Events:
        Job: {Type: SQS, Properties: {Queue: !GetAtt Jobs.Arn}}
      InlineCode: |
        import boto3, os
        sqs = boto3.client("sqs")
        def handler(event, context):
            print("echoed")
            sqs.send_message(QueueUrl=os.environ["JOBS"], MessageBody="again")
  Failing:
    Type: AWS::Serverless::Function
    Properties:
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt Dead.Arn}
      EventInvokeConfig:
        MaximumRetryAttempts: 1
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt Dead.Arn}
      Events:
        News: {Type: SNS, Properties: {Topic: !Ref Topic}}
      InlineCode: |
        def handler(event, context):
            print("tried")
            raise ValueError("no news")
