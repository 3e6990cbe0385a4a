Parameters:
  Release: {Type: String, Default: 2.0.1}
Mappings:
  Rotation:
    aws: {id: "arn:aws:serverlessrepo:us-east-1:111122223333:applications/rotate", version: 1.1.0}
Resources:
  Mapped:
    Type: AWS::Serverless::Application
    Properties:
      Location:
        ApplicationId: !FindInMap [Rotation, !Ref AWS::Partition, id]
        SemanticVersion: !FindInMap [Rotation, !Ref AWS::Partition, version]
      Parameters: {functionName: rotate}
      Tags: {team: data}
  Chosen:
    Type: AWS::Serverless::Application
    Properties:
      Location:
        ApplicationId: arn:aws:serverlessrepo:us-east-1:111122223333:applications/tune
        SemanticVersion: !Ref Release
