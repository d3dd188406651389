AWSTemplateFormatVersion: "2010-09-09"
Description: The bucket for cost and usage reports
Resources:
  ReportBucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketName: !Sub example-cost-reports-${AWS::AccountId}
      VersioningConfiguration:
        Status: Enabled
