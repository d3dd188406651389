AWSTemplateFormatVersion: "2010-09-09"
Description: Web tier and order worker
Resources:
  WebFleet:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: web-fleet
      MinSize: "2"
      MaxSize: "20"
      DesiredCapacity: "4"
      AvailabilityZones: !GetAZs ""
      LaunchTemplate:
        LaunchTemplateId: !ImportValue web-launch-template
        Version: "1"
  OrderQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: orders
      VisibilityTimeout: 60
  OrderWorker:
    Type: AWS::Lambda::Function
    Properties:
      FunctionName: order-worker
      Runtime: python3.13
      Handler: worker.handle
      Role: !ImportValue order-worker-role
      Code:
        S3Bucket: !Sub example-artifacts-${AWS::Region}
        S3Key: order-worker.zip
      Environment:
        Variables:
          DB_URL: postgres://orders.db.example.com/orders
          QUEUE: !Ref OrderQueue
  WebInstanceRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub WebInstance-${AWS::Region}
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal:
              Service: ec2.amazonaws.com
