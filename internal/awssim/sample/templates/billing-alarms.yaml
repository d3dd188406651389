AWSTemplateFormatVersion: "2010-09-09"
Description: Warns when the organization's monthly bill passes its budget
Resources:
  SpendAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: monthly-spend
      Namespace: AWS/Billing
      MetricName: EstimatedCharges
      Statistic: Maximum
      Period: 21600
      EvaluationPeriods: 1
      Threshold: 250000
      ComparisonOperator: GreaterThanThreshold
