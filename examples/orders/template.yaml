Transform: AWS::Serverless-2016-10-31
Description: An API that keeps orders in a table, whose stream has a state machine review each one

Globals:
  Function:
    CodeUri: src
    Runtime: python3.13
    Timeout: 10

Resources:
  Orders:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      StreamSpecification: {StreamViewType: NEW_IMAGE}

  Shop:
    Type: AWS::Serverless::Function
    Properties:
      Handler: shop.handler
      Environment:
        Variables:
          ORDERS: !Ref Orders
      Policies:
        - DynamoDBCrudPolicy: {TableName: !Ref Orders}
      Events:
        Place:
          Type: HttpApi
          Properties: {Method: PUT, Path: "/orders/{id}"}
        Read:
          Type: HttpApi
          Properties: {Method: GET, Path: "/orders/{id}"}

  Starter:
    Type: AWS::Serverless::Function
    Properties:
      Handler: starter.handler
      Environment:
        Variables:
          REVIEW: !Ref Review
      Policies:
        - StepFunctionsExecutionPolicy: {StateMachineName: !GetAtt Review.Name}
      Events:
        NewOrder:
          Type: DynamoDB
          Properties:
            Stream: !GetAtt Orders.StreamArn
            StartingPosition: TRIM_HORIZON
            FilterCriteria:
              Filters: [{Pattern: '{"eventName": ["INSERT"]}'}]

  Review:
    Type: AWS::Serverless::StateMachine
    Properties:
      Policies:
        - DynamoDBWritePolicy: {TableName: !Ref Orders}
      Definition:
        QueryLanguage: JSONata
        StartAt: Decide
        States:
          Decide:
            Type: Pass
            Assign:
              status: "{% $states.input.total > 1000 ? 'held' : 'approved' %}"
            Next: Record
          Record:
            Type: Task
            Resource: arn:aws:states:::dynamodb:updateItem
            Arguments:
              TableName: !Ref Orders
              Key: {id: {S: "{% $states.input.id %}"}}
              UpdateExpression: "SET #status = :status"
              ExpressionAttributeNames: {"#status": status}
              ExpressionAttributeValues: {":status": {S: "{% $status %}"}}
            End: true

Outputs:
  Url:
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  Api:
    Value: !Ref ServerlessHttpApi
  Review:
    Value: !Ref Review
