AWSTemplateFormatVersion: "2010-09-09"
Description: Workload VPC with a bastion security group and flow logs
Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.40.0.0/16
      EnableDnsHostnames: true
  BastionSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: SSH from the corporate network only
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {CidrIp: 10.0.0.0/8, FromPort: 22, IpProtocol: tcp, ToPort: 22}
  FlowLogs:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: https://templates.example.com/flow-logs.yaml
      Parameters:
        VpcId: !Ref Vpc
Outputs:
  BastionSecurityGroupId:
    Value: !GetAtt BastionSecurityGroup.GroupId
