Description: A bucket for uploads, and a queue of jobs with a queue for those that keep failing

Parameters:
  JobSeconds:
    Type: Number
    Default: 60
    MaxValue: 43200
    Description: How long a worker may take over one job

Resources:
  Uploads:
    Type: AWS::S3::Bucket

  Jobs:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: !Ref JobSeconds
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt FailedJobs.Arn
        maxReceiveCount: 5

  FailedJobs:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600

Outputs:
  Bucket:
    Value: !Ref Uploads
  QueueUrl:
    Value: !Ref Jobs
