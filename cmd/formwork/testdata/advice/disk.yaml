Parameters:
  Size: {Type: Number, Default: 8}
Resources:
  Disk: {Type: AWS::EC2::Volume, Properties: {Size: !Ref Size, AvailabilityZone: us-east-1a}}
  Note: {Type: AWS::SSM::Parameter, DependsOn: Disk, Properties: {Type: String, Value: !Ref Size}}
