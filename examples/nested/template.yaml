Description: Orders fan out to two consumers, each a nested stack from the same template

Resources:
  Orders:
    Type: AWS::SNS::Topic

  Billing:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: consumer.yaml
      Parameters:
        Topic: !Ref Orders
        JobSeconds: 300

  Shipping:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: consumer.yaml
      Parameters:
        Topic: !Ref Orders

Outputs:
  Topic:
    Value: !Ref Orders
  BillingQueue:
    Value: !GetAtt Billing.Outputs.QueueUrl
  ShippingQueue:
    Value: !GetAtt Shipping.Outputs.QueueUrl
