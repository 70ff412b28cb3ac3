AWSTemplateFormatVersion: "2010-09-09"
Description: One role for each of XClaw's functions. Those that SAM makes may read every queue of the account.

# All are ARNs.
Parameters:
  Table: { Type: String }
  Bucket: { Type: String }
  Turns: { Type: String }
  Pushes: { Type: String }
  DeadLetters: { Type: String }
  FailedFirings: { Type: String }
  Logs: { Type: String }
  SchedulerRole: { Type: String }
  Schedules: { Type: String, Description: What the ARN of each schedule in the group starts with. }
  Settings: { Type: String, Description: The folder of parameters. }

Resources:
  StartApp:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: ssm:GetParametersByPath, Resource: !Ref Settings }
          - { Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !Ref Logs }

  # A tool may act on any of its caller's data, and IAM cannot tell one caller from another.
  RunTools:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - dynamodb:DeleteItem
              - dynamodb:GetItem
              - dynamodb:PutItem
              - dynamodb:Query
              - dynamodb:UpdateItem
            Resource: !Ref Table
          - Effect: Allow
            Action: [s3:DeleteObject, s3:GetObject, s3:PutObject]
            Resource: !Sub "${Bucket}/*"
          - { Effect: Allow, Action: s3:ListBucket, Resource: !Ref Bucket }
          - { Effect: Allow, Action: sqs:SendMessage, Resource: [!Ref Turns, !Ref Pushes] }
          - Effect: Allow
            Action:
              - scheduler:CreateSchedule
              - scheduler:DeleteSchedule
              - scheduler:GetSchedule
              - scheduler:UpdateSchedule
            Resource: !Sub "${Schedules}/*"

  # Each role says which schedules it may change.
  KeepSchedules:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # IAM cannot limit this one to a group.
          - { Effect: Allow, Action: scheduler:ListSchedules, Resource: "*" }
          - Effect: Allow
            Action: iam:PassRole
            Resource: !Ref SchedulerRole
            Condition:
              StringEquals: { iam:PassedToService: scheduler.amazonaws.com }

  # Lambda sends a firing that it gives up on to FailedFirings with the function's own role.
  Fire:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sqs:SendMessage, Resource: [!Ref Pushes, !Ref FailedFirings] }

  CacheMarketData:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:PutItem]
            Resource: !Ref Table
            Condition:
              ForAllValues:StringLike: { dynamodb:LeadingKeys: ["market#*"] }

  # A record above 390 KiB is a blob. Only its item gives its name, as these roles cannot list the bucket.
  SpillRecords:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:DeleteObject, s3:GetObject, s3:PutObject]
            Resource: [!Sub "${Bucket}/records/*", !Sub "${Bucket}/expiring/*"]

  # A webhook faces strangers, so it can read no secret but its own platform's.
  ReceiveWebhooks:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sqs:SendMessage, Resource: !Ref Turns }
          - Effect: Allow
            Action: ssm:GetParameters
            Resource: [!Sub "${Settings}/control_chat_ids", !Sub "${Settings}/log_level"]
          - { Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !Ref Logs }

  ChatRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref StartApp, !Ref RunTools, !Ref KeepSchedules]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: sqs:SendMessage, Resource: !Ref DeadLetters }

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref StartApp, !Ref RunTools, !Ref KeepSchedules]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # For `xclaw doctor`.
              - Effect: Allow
                Action: sqs:GetQueueAttributes
                Resource: [!Ref Turns, !Ref Pushes, !Ref DeadLetters]

  McpRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref StartApp, !Ref RunTools, !Ref KeepSchedules]

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref StartApp, !Ref RunTools, !Ref KeepSchedules]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: sqs:SendMessage, Resource: !Ref DeadLetters }
              - Effect: Allow
                Action:
                  - sqs:ChangeMessageVisibility
                  - sqs:DeleteMessage
                  - sqs:GetQueueAttributes
                  - sqs:ReceiveMessage
                Resource: [!Ref Turns, !Ref Pushes]

  ScheduledTaskRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref StartApp, !Ref Fire, !Ref CacheMarketData, !Ref SpillRecords]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: sqs:SendMessage, Resource: !Ref Turns }
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !Ref Table
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["owners", "owner#*#tasks"] }

  MarketPushRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref StartApp, !Ref Fire, !Ref KeepSchedules]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: dynamodb:Query
                Resource: !Ref Table
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["subscribers#*"] }
              - Effect: Allow
                Action:
                  - scheduler:CreateSchedule
                  - scheduler:DeleteSchedule
                  - scheduler:GetSchedule
                  - scheduler:UpdateSchedule
                Resource: !Sub "${Schedules}/brief-*"

  PriceAlertsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref StartApp, !Ref Fire, !Ref KeepSchedules, !Ref CacheMarketData, !Ref SpillRecords]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query]
                Resource: !Ref Table
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["links", "owner#*#ledger"] }
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !Ref Table
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["alert-bars#*", "owner#*#alerts"] }
              - Effect: Allow
                Action: [dynamodb:DeleteItem, dynamodb:GetItem, dynamodb:Query]
                Resource: !Ref Table
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["alerts#*"] }
              - Effect: Allow
                Action:
                  - scheduler:CreateSchedule
                  - scheduler:DeleteSchedule
                  - scheduler:GetSchedule
                  - scheduler:UpdateSchedule
                Resource: !Sub "${Schedules}/alerts-*"

  MaintenanceRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref StartApp, !Ref Fire, !Ref KeepSchedules, !Ref CacheMarketData, !Ref SpillRecords]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: sqs:SendMessage, Resource: !Ref Turns }
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query]
                Resource: !Ref Table
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["links", "owners", "owner#*#briefs"]
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:Query]
                Resource: !Ref Table
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["mcp#*", "owner#*#alerts", "owner#*#tasks"]
              - Effect: Allow
                Action: [dynamodb:DeleteItem, dynamodb:GetItem, dynamodb:PutItem, dynamodb:Query]
                Resource: !Ref Table
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["alerts#*", "calls", "subscribers#*"]
              - Effect: Allow
                Action:
                  - scheduler:CreateSchedule
                  - scheduler:DeleteSchedule
                  - scheduler:GetSchedule
                  - scheduler:UpdateSchedule
                Resource: !Sub "${Schedules}/*"

  FeishuRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref ReceiveWebhooks]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: ssm:GetParameters, Resource: !Sub "${Settings}/feishu_*" }

  WecomRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref ReceiveWebhooks]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: ssm:GetParameters, Resource: !Sub "${Settings}/wecom_*" }

  DingtalkRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref ReceiveWebhooks]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: ssm:GetParameters, Resource: !Sub "${Settings}/dingtalk_*" }
              # Ties each signature to the first body that came with it.
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !Ref Table
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["signature#*"] }

  QqRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref ReceiveWebhooks]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: ssm:GetParameters, Resource: !Sub "${Settings}/qq_*" }

  WechatMpRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }]
      ManagedPolicyArns: [!Ref ReceiveWebhooks]
      Policies:
        - PolicyName: Own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: ssm:GetParameters, Resource: !Sub "${Settings}/wechat_mp_*" }
              # Hands the worker's answer over as a passive reply.
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !Ref Table
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["outbox#*", "signature#*", "wechat_mp#*"]
              # An outbox above 390 KiB is a blob, whose name only its item gives.
              - Effect: Allow
                Action: [s3:DeleteObject, s3:GetObject, s3:PutObject]
                Resource: !Sub "${Bucket}/records/*"

Outputs:
  Chat: { Value: !GetAtt ChatRole.Arn }
  Api: { Value: !GetAtt ApiRole.Arn }
  Mcp: { Value: !GetAtt McpRole.Arn }
  Worker: { Value: !GetAtt WorkerRole.Arn }
  ScheduledTask: { Value: !GetAtt ScheduledTaskRole.Arn }
  MarketPush: { Value: !GetAtt MarketPushRole.Arn }
  PriceAlerts: { Value: !GetAtt PriceAlertsRole.Arn }
  Maintenance: { Value: !GetAtt MaintenanceRole.Arn }
  FeishuWebhook: { Value: !GetAtt FeishuRole.Arn }
  WecomWebhook: { Value: !GetAtt WecomRole.Arn }
  DingtalkWebhook: { Value: !GetAtt DingtalkRole.Arn }
  QqWebhook: { Value: !GetAtt QqRole.Arn }
  WechatMpWebhook: { Value: !GetAtt WechatMpRole.Arn }
  PlatformCallers:
    Description: The names of the roles whose functions call the chat platforms.
    Value: !Sub ${ApiRole},${WorkerRole}
