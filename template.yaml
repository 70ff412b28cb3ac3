AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: XClaw, an AI assistant for Chinese investors. See docs/deployment.md.

Parameters:
  SsmPath:
    Type: String
    Default: /xclaw
    AllowedPattern: ^(/[A-Za-z0-9_.-]+)+$
    ConstraintDescription: must look like /xclaw, with no slash at the end
    Description: The folder in SSM Parameter Store that holds the settings, secrets included.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 90, 180, 365]
  PushConcurrency:
    Type: Number
    Default: 5
    MinValue: 2
    MaxValue: 1000
    Description: How many workers may send pushes at once. The rest are kept for chats.
  PythonRuntime:
    Type: String
    Default: none
    AllowedValues: [none, python3.13, python3.14]
    Description: Puts Python beside the functions, for skills. Store skill_code_enabled too.
  PythonLayerArn:
    Type: String
    Default: ""
    Description: A layer with the packages that those skills import, in its python/ folder.
  McpEnabled:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Serves the tools to MCP clients at /mcp, under the API's token.
  FeishuEnabled:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Serves Feishu or Lark. Store its feishu_* settings first.
  WecomEnabled:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Serves WeCom. Store its wecom_* settings first.
  DingtalkEnabled:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Serves DingTalk. Store its dingtalk_* settings first.
  QqEnabled:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Serves QQ. Store its qq_* settings first.
  WechatMpEnabled:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Serves a WeChat Official Account. Store its wechat_mp_* settings first.

Conditions:
  # The China regions have none. There, the api function serves the chat routes too.
  HasFunctionUrls: !Not [!Equals [!Ref AWS::Partition, aws-cn]]
  HasPython: !Not [!Equals [!Ref PythonRuntime, none]]
  HasPythonLayer: !And [!Condition HasPython, !Not [!Equals [!Ref PythonLayerArn, ""]]]
  HasMcp: !Equals [!Ref McpEnabled, "true"]
  HasFeishu: !Equals [!Ref FeishuEnabled, "true"]
  HasWecom: !Equals [!Ref WecomEnabled, "true"]
  HasDingtalk: !Equals [!Ref DingtalkEnabled, "true"]
  HasQq: !Equals [!Ref QqEnabled, "true"]
  HasWechatMp: !Equals [!Ref WechatMpEnabled, "true"]

Globals:
  Function:
    Runtime: !If [HasPython, !Ref PythonRuntime, provided.al2023]
    Layers: !If [HasPythonLayer, [!Ref PythonLayerArn], !Ref AWS::NoValue]
    Handler: bootstrap
    Architectures: [x86_64]
    # Waiting for the model is billed by memory, and is most of a turn.
    MemorySize: 256
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        # A managed runtime starts its wrapper in place of its own loop, so Python is only at hand.
        AWS_LAMBDA_EXEC_WRAPPER: !If [HasPython, /var/task/bootstrap, !Ref AWS::NoValue]
        PYTHONPATH: !If [HasPythonLayer, /opt/python, !Ref AWS::NoValue]
        XCLAW_STORE: dynamodb
        XCLAW_DYNAMODB_TABLE: !Ref Table
        XCLAW_QUEUE_URL: !Ref Turns
        XCLAW_PUSH_QUEUE_URL: !Ref Pushes
        XCLAW_DEAD_LETTER_QUEUE_URL: !Ref DeadLetters
        XCLAW_S3_BUCKET: !Ref Blobs
        XCLAW_SCHEDULE_GROUP: !Ref Schedules
        XCLAW_SCHEDULER_ROLE_ARN: !GetAtt SchedulerRole.Arn
        # Spelled out, because a function cannot refer to itself.
        XCLAW_FUNCTION_ARN_PREFIX: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-
        XCLAW_FAILED_FIRINGS_ARN: !GetAtt FailedFirings.Arn
        XCLAW_SSM_PATH: !Ref SsmPath
        XCLAW_MCP_SERVER_ENABLED: !Ref McpEnabled
        XCLAW_FEISHU_ENABLED: !Ref FeishuEnabled
        XCLAW_WECOM_ENABLED: !Ref WecomEnabled
        XCLAW_DINGTALK_ENABLED: !Ref DingtalkEnabled
        XCLAW_QQ_ENABLED: !Ref QqEnabled
        XCLAW_WECHAT_MP_ENABLED: !Ref WechatMpEnabled

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: sk, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: sk, KeyType: RANGE }
      TimeToLiveSpecification: { AttributeName: expires, Enabled: true }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }

  Blobs:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - { Prefix: expiring/, ExpirationInDays: 8, Status: Enabled }

  Turns:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      FifoQueue: true
      # Lambda demands at least the worker's timeout. The worker shortens it to a minute and renews
      # that, so a crash does not silence a conversation for this long.
      VisibilityTimeout: 960
      MessageRetentionPeriod: 1209600
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetters.Arn
        # A backstop: the worker itself gives up on a turn that makes no progress.
        maxReceiveCount: 20

  Pushes:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      FifoQueue: true
      VisibilityTimeout: 960
      MessageRetentionPeriod: 1209600
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetters.Arn
        maxReceiveCount: 20

  # Neither Scheduler nor Lambda takes a FIFO queue for this.
  FailedFirings:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 1209600

  Schedules:
    Type: AWS::Scheduler::ScheduleGroup

  DeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      FifoQueue: true
      MessageRetentionPeriod: 1209600

  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # The roles are written out because those that SAM makes may read every queue of the account.
  RunTurns:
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
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: [s3:DeleteObject, s3:GetObject, s3:PutObject]
            Resource: !Sub ${Blobs.Arn}/*
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Blobs.Arn
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: [!GetAtt Turns.Arn, !GetAtt Pushes.Arn, !GetAtt DeadLetters.Arn]
          - Effect: Allow
            Action:
              - scheduler:CreateSchedule
              - scheduler:DeleteSchedule
              - scheduler:GetSchedule
              - scheduler:UpdateSchedule
            Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${Schedules}/*
          # IAM cannot limit this one to a group.
          - { Effect: Allow, Action: scheduler:ListSchedules, Resource: "*" }
          - Effect: Allow
            Action: iam:PassRole
            Resource: !GetAtt SchedulerRole.Arn
            Condition:
              StringEquals: { iam:PassedToService: scheduler.amazonaws.com }
          - Effect: Allow
            Action: ssm:GetParametersByPath
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SsmPath}
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt Logs.Arn

  WebRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      ManagedPolicyArns: [!Ref RunTurns]

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      ManagedPolicyArns: [!Ref RunTurns]
      Policies:
        - PolicyName: ConsumeQueues
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action:
                  - sqs:ChangeMessageVisibility
                  - sqs:DeleteMessage
                  - sqs:GetQueueAttributes
                  - sqs:ReceiveMessage
                Resource: [!GetAtt Turns.Arn, !GetAtt Pushes.Arn]

  Chat:
    Type: AWS::Serverless::Function
    Condition: HasFunctionUrls
    Properties:
      CodeUri: target/lambda/chat
      Role: !GetAtt WebRole.Arn
      Timeout: 900
      FunctionUrlConfig:
        # The function checks the bearer token itself, and serves nobody while none is set.
        AuthType: NONE
        InvokeMode: RESPONSE_STREAM

  Api:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/api
      Role: !GetAtt WebRole.Arn
      Timeout: 30
      Events:
        EveryRoute:
          Type: HttpApi

  Mcp:
    Type: AWS::Serverless::Function
    Condition: HasMcp
    Properties:
      CodeUri: target/lambda/mcp
      Role: !GetAtt WebRole.Arn
      Timeout: 30
      Events:
        Endpoint:
          Type: HttpApi
          Properties: { Path: /mcp, Method: ANY }

  # A long turn goes on by redelivery and never by sending itself again, so Lambda's default
  # `RecursiveLoop: Terminate` can stay.
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/worker
      Role: !GetAtt WorkerRole.Arn
      Timeout: 900
      Events:
        Turns:
          Type: SQS
          Properties:
            Queue: !GetAtt Turns.Arn
            # In a larger batch, one slow conversation would hold up the others.
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
        Pushes:
          Type: SQS
          Properties:
            Queue: !GetAtt Pushes.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: { MaximumConcurrency: !Ref PushConcurrency }

  SchedulerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: { Service: scheduler.amazonaws.com }
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
                aws:SourceArn: !GetAtt Schedules.Arn
      Policies:
        - PolicyName: Fire
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-scheduled-task
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-market-push
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-price-alerts
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-maintenance
              - { Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt FailedFirings.Arn }

  FiringRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      ManagedPolicyArns: [!Ref RunTurns]
      Policies:
        - PolicyName: KeepFailedFirings
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt FailedFirings.Arn }

  ScheduledTask:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-scheduled-task
      CodeUri: target/lambda/scheduled-task
      Role: !GetAtt FiringRole.Arn
      Timeout: 60
      DeadLetterQueue: { Type: SQS, TargetArn: !GetAtt FailedFirings.Arn }

  MarketPush:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-market-push
      CodeUri: target/lambda/market-push
      Role: !GetAtt FiringRole.Arn
      Timeout: 300
      DeadLetterQueue: { Type: SQS, TargetArn: !GetAtt FailedFirings.Arn }

  PriceAlerts:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-price-alerts
      CodeUri: target/lambda/price-alerts
      Role: !GetAtt FiringRole.Arn
      Timeout: 120
      DeadLetterQueue: { Type: SQS, TargetArn: !GetAtt FailedFirings.Arn }

  Maintenance:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-maintenance
      CodeUri: target/lambda/maintenance
      Role: !GetAtt FiringRole.Arn
      Timeout: 900
      DeadLetterQueue: { Type: SQS, TargetArn: !GetAtt FailedFirings.Arn }

  HourlyMaintenance:
    Type: AWS::Scheduler::Schedule
    Properties:
      Name: maintenance
      GroupName: !Ref Schedules
      # Away from the round times that people choose.
      ScheduleExpression: cron(47 * * * ? *)
      FlexibleTimeWindow: { Mode: "OFF" }
      Target:
        Arn: !GetAtt Maintenance.Arn
        RoleArn: !GetAtt SchedulerRole.Arn
        Input: '{"function":"maintenance","name":"maintenance","subject":"","at":"<aws.scheduler.scheduled-time>"}'
        RetryPolicy: { MaximumRetryAttempts: 20, MaximumEventAgeInSeconds: 3600 }
        DeadLetterConfig: { Arn: !GetAtt FailedFirings.Arn }

  # A webhook faces strangers, so it can read no secret but its own platform's.
  ReceiveWebhooks:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !GetAtt Turns.Arn
          - Effect: Allow
            Action: ssm:GetParameters
            Resource:
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SsmPath}/control_chat_ids
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SsmPath}/log_level
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt Logs.Arn

  FeishuRole:
    Type: AWS::IAM::Role
    Condition: HasFeishu
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      ManagedPolicyArns: [!Ref ReceiveWebhooks]
      Policies:
        - PolicyName: Platform
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ssm:GetParameters
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SsmPath}/feishu_*

  FeishuWebhook:
    Type: AWS::Serverless::Function
    Condition: HasFeishu
    Properties:
      CodeUri: target/lambda/webhook-feishu
      Role: !GetAtt FeishuRole.Arn
      Timeout: 10
      Events:
        Webhook:
          Type: HttpApi
          Properties: { Path: /webhook/feishu, Method: ANY }

  WecomRole:
    Type: AWS::IAM::Role
    Condition: HasWecom
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      ManagedPolicyArns: [!Ref ReceiveWebhooks]
      Policies:
        - PolicyName: Platform
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ssm:GetParameters
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SsmPath}/wecom_*

  WecomWebhook:
    Type: AWS::Serverless::Function
    Condition: HasWecom
    Properties:
      CodeUri: target/lambda/webhook-wecom
      Role: !GetAtt WecomRole.Arn
      Timeout: 10
      Events:
        Webhook:
          Type: HttpApi
          Properties: { Path: /webhook/wecom, Method: ANY }

  DingtalkRole:
    Type: AWS::IAM::Role
    Condition: HasDingtalk
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      ManagedPolicyArns: [!Ref ReceiveWebhooks]
      Policies:
        - PolicyName: Platform
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ssm:GetParameters
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SsmPath}/dingtalk_*
              # Ties each signature to the first body that came with it.
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["signature#*"] }

  DingtalkWebhook:
    Type: AWS::Serverless::Function
    Condition: HasDingtalk
    Properties:
      CodeUri: target/lambda/webhook-dingtalk
      Role: !GetAtt DingtalkRole.Arn
      Timeout: 10
      Events:
        Webhook:
          Type: HttpApi
          Properties: { Path: /webhook/dingtalk, Method: ANY }

  QqRole:
    Type: AWS::IAM::Role
    Condition: HasQq
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      ManagedPolicyArns: [!Ref ReceiveWebhooks]
      Policies:
        - PolicyName: Platform
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ssm:GetParameters
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SsmPath}/qq_*

  QqWebhook:
    Type: AWS::Serverless::Function
    Condition: HasQq
    Properties:
      CodeUri: target/lambda/webhook-qq
      Role: !GetAtt QqRole.Arn
      Timeout: 10
      Events:
        Webhook:
          Type: HttpApi
          Properties: { Path: /webhook/qq, Method: ANY }

  WechatMpRole:
    Type: AWS::IAM::Role
    Condition: HasWechatMp
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: lambda.amazonaws.com } }
      ManagedPolicyArns: [!Ref ReceiveWebhooks]
      Policies:
        - PolicyName: Platform
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ssm:GetParameters
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SsmPath}/wechat_mp_*
              # Hands the worker's answer over as a passive reply.
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["outbox#*", "signature#*", "wechat_mp#*"]
              # An outbox above 390 KiB is a blob, whose name only its item gives.
              - Effect: Allow
                Action: [s3:DeleteObject, s3:GetObject, s3:PutObject]
                Resource: !Sub ${Blobs.Arn}/records/*

  WechatMpWebhook:
    Type: AWS::Serverless::Function
    Condition: HasWechatMp
    Properties:
      CodeUri: target/lambda/webhook-wechat-mp
      Role: !GetAtt WechatMpRole.Arn
      # A delivery is held for six seconds to bring on WeChat's next, and may have waited for the table.
      Timeout: 20
      Events:
        Webhook:
          Type: HttpApi
          Properties: { Path: /webhook/wechat_mp, Method: ANY }

Outputs:
  ApiUrl:
    Description: Every route. A turn that outlasts the gateway's 30 seconds is answered with 202.
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  ChatUrl:
    Condition: HasFunctionUrls
    Description: /api/chat and /api/chat/stream, streamed and for up to 15 minutes.
    Value: !GetAtt ChatUrl.FunctionUrl
  McpUrl:
    Condition: HasMcp
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/mcp
  FeishuWebhookUrl:
    Condition: HasFeishu
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook/feishu
  WecomWebhookUrl:
    Condition: HasWecom
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook/wecom
  DingtalkWebhookUrl:
    Condition: HasDingtalk
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook/dingtalk
  QqWebhookUrl:
    Condition: HasQq
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook/qq
  WechatMpWebhookUrl:
    Condition: HasWechatMp
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook/wechat_mp
  Table:
    Value: !Ref Table
  QueueUrl:
    Value: !Ref Turns
  PushQueueUrl:
    Value: !Ref Pushes
  DeadLetterQueueUrl:
    Value: !Ref DeadLetters
  Bucket:
    Value: !Ref Blobs
  ScheduleGroup:
    Value: !Ref Schedules
  SchedulerRoleArn:
    Value: !GetAtt SchedulerRole.Arn
  FunctionArnPrefix:
    Value: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-
  FailedFiringsArn:
    Value: !GetAtt FailedFirings.Arn
