AWSTemplateFormatVersion: "2010-09-09"
Description: Audit log group, access log bucket and delivery alarm
Resources:
  AuditLogGroup:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: /org/audit
      RetentionInDays: 365
  AccessLogBucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketName: !Sub example-access-logs-${AWS::AccountId}-${AWS::Region}
      VersioningConfiguration:
        Status: Enabled
      Tags:
        - Key: CostCenter
          Value: security
  DeliveryAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: audit-log-delivery-stopped
      Namespace: AWS/Logs
      MetricName: IncomingLogEvents
      Dimensions:
        - Name: LogGroupName
          Value: !Ref AuditLogGroup
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: LessThanThreshold
