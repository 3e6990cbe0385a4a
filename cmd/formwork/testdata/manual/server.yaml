Resources:
  Server:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: ami-0a1b2c3d
      UserData:
        Fn::Base64: |
          #!/bin/bash
          mkdir -p /etc/site
          echo name=example | tee /etc/site/company.conf
