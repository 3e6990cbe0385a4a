service: greeter

provider:
  name: aws
  runtime: nodejs22.x
  environment:
    GREETING: ${param:greeting, 'Hello'}

functions:
  greet:
    handler: greet.handler
    events:
      - httpApi: GET /greet
      - http: POST /greet
      - schedule: rate(1 hour)
      - sqs:
          arn: !GetAtt Names.Arn

resources:
  Resources:
    Names:
      Type: AWS::SQS::Queue
