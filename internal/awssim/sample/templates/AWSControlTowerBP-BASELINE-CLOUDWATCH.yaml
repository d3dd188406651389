AWSTemplateFormatVersion: "2010-09-09"
Description: Forwards compliance notifications to the audit account
Resources:
  ForwardTopic:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: aws-controltower-SecurityNotifications
  ComplianceChangeRule:
    Type: AWS::Events::Rule
    Properties:
      Name: aws-controltower-ConfigComplianceChangeEventRule
      State: ENABLED
      EventPattern:
        source: [aws.config]
      Targets:
        - Id: forward
          Arn: !Ref ForwardTopic
