Transform: AWS::Serverless-2016-10-31
Globals:
  CapacityProvider:
    InstanceRequirements: {Architectures: [x86_64]}
Resources:
  Network: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Network, CidrBlock: 10.0.0.0/24}}
  Fleet:
    Type: AWS::Serverless::CapacityProvider
    Properties:
      VpcConfig: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!GetAtt Network.DefaultSecurityGroup]}
      InstanceRequirements: {ExcludedTypes: [t3.micro]}
      ScalingConfig: {MaxVCpuCount: 40, AverageCPUUtilization: 70}
      Tags: {team: batch}
      PropagateTags: true
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      Handler: index.handle
      InlineCode: "def handle(event, context): pass"
      MemorySize: 2048
      AutoPublishAlias: live
      AutoPublishAliasAllProperties: true
      CapacityProviderConfig: {Arn: !GetAtt Fleet.Arn, ExecutionEnvironmentMemoryGiBPerVCpu: 4.0}
