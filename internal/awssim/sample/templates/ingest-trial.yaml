AWSTemplateFormatVersion: "2010-09-09"
Description: A trial of streaming ingestion
Resources:
  ClickStream:
    Type: AWS::Kinesis::Stream
    Properties:
      Name: clicks
      ShardCount: 600
