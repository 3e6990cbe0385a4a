Description: Web servers in two zones behind a load balancer, in a VPC of their own

Parameters:
  Stage:
    Type: String
    Default: dev
    AllowedValues: [dev, prod]
  Network:
    Type: String
    Default: 10.0.0.0/16
    AllowedPattern: '\d+\.\d+\.0\.0/16'
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64

Mappings:
  Sizes:
    dev: {InstanceType: t3.micro, Servers: 1}
    prod: {InstanceType: m7i.large, Servers: 3}

Conditions:
  IsProd: !Equals [!Ref Stage, prod]

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: !Ref Network

  Gateway:
    Type: AWS::EC2::InternetGateway

  GatewayAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties:
      VpcId: !Ref Vpc
      InternetGatewayId: !Ref Gateway

  Routes:
    Type: AWS::EC2::RouteTable
    Properties:
      VpcId: !Ref Vpc

  RouteOut:
    Type: AWS::EC2::Route
    DependsOn: GatewayAttachment
    Properties:
      RouteTableId: !Ref Routes
      DestinationCidrBlock: 0.0.0.0/0
      GatewayId: !Ref Gateway

  SubnetA:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      AvailabilityZone: !Select [0, !GetAZs ""]
      CidrBlock: !Select [0, !Cidr [!Ref Network, 2, 8]]
      MapPublicIpOnLaunch: true

  SubnetB:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      AvailabilityZone: !Select [1, !GetAZs ""]
      CidrBlock: !Select [1, !Cidr [!Ref Network, 2, 8]]
      MapPublicIpOnLaunch: true

  SubnetARoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties:
      SubnetId: !Ref SubnetA
      RouteTableId: !Ref Routes

  SubnetBRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties:
      SubnetId: !Ref SubnetB
      RouteTableId: !Ref Routes

  BalancerAccess:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from anywhere
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 0.0.0.0/0}

  ServerAccess:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from the load balancer
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 80, ToPort: 80, SourceSecurityGroupId: !Ref BalancerAccess}

  Balancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    DependsOn: GatewayAttachment
    Properties:
      Subnets: [!Ref SubnetA, !Ref SubnetB]
      SecurityGroups: [!Ref BalancerAccess]

  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref Vpc
      Protocol: HTTP
      Port: 80

  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref Balancer
      Protocol: HTTP
      Port: 80
      DefaultActions:
        - {Type: forward, TargetGroupArn: !Ref Targets}

  Server:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: !FindInMap [Sizes, !Ref Stage, InstanceType]
        SecurityGroupIds: [!Ref ServerAccess]
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            dnf install -y nginx
            echo "Hello from ${Stage}" > /usr/share/nginx/html/index.html
            systemctl enable --now nginx

  Servers:
    Type: AWS::AutoScaling::AutoScalingGroup
    # The script needs its way out to the package repository.
    DependsOn: [RouteOut, SubnetARoutes, SubnetBRoutes]
    UpdatePolicy:
      AutoScalingRollingUpdate: {MinInstancesInService: 1}
    Properties:
      MinSize: !FindInMap [Sizes, !Ref Stage, Servers]
      MaxSize: 6
      VPCZoneIdentifier: [!Ref SubnetA, !Ref SubnetB]
      TargetGroupARNs: [!Ref Targets]
      LaunchTemplate:
        LaunchTemplateId: !Ref Server
        Version: !GetAtt Server.LatestVersionNumber

  Scaling:
    Type: AWS::AutoScaling::ScalingPolicy
    Condition: IsProd
    Properties:
      AutoScalingGroupName: !Ref Servers
      PolicyType: TargetTrackingScaling
      TargetTrackingConfiguration:
        PredefinedMetricSpecification: {PredefinedMetricType: ASGAverageCPUUtilization}
        TargetValue: 60

Outputs:
  Url:
    Value: !Sub http://${Balancer.DNSName}
