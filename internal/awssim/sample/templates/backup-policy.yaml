AWSTemplateFormatVersion: "2010-09-09"
Description: Daily backups into an encrypted vault
Parameters:
  Schedule:
    Type: String
Resources:
  VaultKey:
    Type: AWS::KMS::Key
    Properties:
      Description: Encrypts the backup vault
      EnableKeyRotation: true
  Vault:
    Type: AWS::Backup::BackupVault
    Properties:
      BackupVaultName: daily
      EncryptionKeyArn: !GetAtt VaultKey.Arn
  Plan:
    Type: AWS::Backup::BackupPlan
    Properties:
      BackupPlan:
        BackupPlanName: daily
        BackupPlanRule:
          - RuleName: nightly
            TargetBackupVault: !Ref Vault
            ScheduleExpression: !Ref Schedule
            Lifecycle:
              DeleteAfterDays: 35
