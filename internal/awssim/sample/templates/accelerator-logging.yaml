AWSTemplateFormatVersion: "2010-09-09"
Description: The landing zone's log group for Session Manager
Resources:
  SessionLogGroup:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: aws-accelerator-sessionmanager-logs
      RetentionInDays: 365
