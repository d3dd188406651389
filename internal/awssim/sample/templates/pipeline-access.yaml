AWSTemplateFormatVersion: "2010-09-09"
Description: The role and the settings that deployment pipelines use
Parameters:
  ToolingAccountId:
    Type: String
Resources:
  DeployRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: PipelineDeploy
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal:
              AWS: !Ref ToolingAccountId
  ReleaseTopic:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: Releases
  PublishReleases:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: publish-releases
      Roles: [!Ref DeployRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sns:Publish
            Resource: !Ref ReleaseTopic
