AWSTemplateFormatVersion: "2010-09-09"
Description: VPC flow logs
Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
Resources:
  FlowLogBucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketName: !Sub example-flow-logs-${AWS::AccountId}-${AWS::Region}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
  FlowLog:
    Type: AWS::EC2::FlowLog
    Properties:
      ResourceId: !Ref VpcId
      ResourceType: VPC
      TrafficType: ALL
      LogDestinationType: s3
      LogDestination: !GetAtt FlowLogBucket.Arn
