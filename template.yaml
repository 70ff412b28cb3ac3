AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: XClaw, an AI assistant for Chinese investors. See docs/stack.md.

Parameters:
  SsmPath:
    Type: String
    Default: /xclaw
    AllowedPattern: ^(/[A-Za-z0-9_.-]+)+$
    ConstraintDescription: must look like /xclaw, with no slash at the end
    Description: The folder in SSM Parameter Store that holds the settings, secrets included.
  SettingsRevision:
    Type: String
    Default: ""
    MaxLength: 256
    Description: Any text. Changing it restarts every function, which then reads the settings anew.
  Architecture:
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
    Description: What the binaries in target/lambda were built for.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 90, 180, 365]
  AlarmEmail:
    Type: String
    Default: ""
    AllowedPattern: ^([^@\s]+@[^@\s]+\.[^@\s]+)?$
    ConstraintDescription: must be one e-mail address, or empty
    Description: Where alarms and the budget's warnings go. Confirm the subscription that it is sent.
  MonthlyBudget:
    Type: Number
    Default: 0
    MinValue: 0
    Description: For the whole account, in US dollars, or yuan in the China regions. It needs AlarmEmail. 0 sets none.
  # A new account may run only 10 functions at once. These two leave 4 for the API and the webhooks.
  ChatConcurrency:
    Type: Number
    Default: 4
    MinValue: 2
    MaxValue: 1000
    Description: How many workers may run queued turns at once.
  PushConcurrency:
    Type: Number
    Default: 2
    MinValue: 2
    MaxValue: 1000
    Description: How many workers may send pushes at once.
  ChatUrlConcurrency:
    Type: Number
    Default: 0
    MinValue: 0
    Description: Caps ChatUrl by reserving this many instances, which a new account cannot. 0 sets no cap.
  ApiRateLimit:
    Type: Number
    Default: 25
    MinValue: 1
    Description: The requests a second that the gateway lets through to each function.
  DomainName:
    Type: String
    Default: ""
    AllowedPattern: ^(([a-z0-9-]+\.)+[a-z0-9-]+)?$
    ConstraintDescription: must be a lower-case host name such as xclaw.example.com, or empty
    Description: Serves the gateway under this name. It needs CertificateArn, HostedZoneId or both.
  CertificateArn:
    Type: String
    Default: ""
    Description: An ACM certificate for DomainName in this region. Without it, the stack requests one.
  HostedZoneId:
    Type: String
    Default: ""
    Description: The Route 53 zone of DomainName. Without it, point a CNAME at the output DomainTarget.
  FixedOutboundAddress:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Calls the chat platforms from one address. It costs from about 37 US dollars a month.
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

Rules:
  DomainHasCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Or [!Not [!Equals [!Ref CertificateArn, ""]], !Not [!Equals [!Ref HostedZoneId, ""]]]
        AssertDescription: DomainName needs CertificateArn, or HostedZoneId to validate a new certificate.

Conditions:
  # The China regions have none. There, the api function serves the chat routes too.
  HasFunctionUrls: !Not [!Equals [!Ref AWS::Partition, aws-cn]]
  HasChatCap: !Not [!Equals [!Ref ChatUrlConcurrency, "0"]]
  HasDomain: !Not [!Equals [!Ref DomainName, ""]]
  HasFixedAddress: !Equals [!Ref FixedOutboundAddress, "true"]
  # CloudFormation knows budgets in these regions alone, and Hong Kong is not among them.
  KnowsBudgets: !Or
    - !Or
      - !Equals [!Ref AWS::Region, ap-northeast-1]
      - !Equals [!Ref AWS::Region, ap-northeast-2]
      - !Equals [!Ref AWS::Region, ap-south-1]
      - !Equals [!Ref AWS::Region, ap-southeast-1]
      - !Equals [!Ref AWS::Region, ap-southeast-2]
      - !Equals [!Ref AWS::Region, cn-north-1]
      - !Equals [!Ref AWS::Region, cn-northwest-1]
    - !Or
      - !Equals [!Ref AWS::Region, ca-central-1]
      - !Equals [!Ref AWS::Region, eu-central-1]
      - !Equals [!Ref AWS::Region, eu-west-1]
      - !Equals [!Ref AWS::Region, eu-west-2]
      - !Equals [!Ref AWS::Region, eu-west-3]
      - !Equals [!Ref AWS::Region, sa-east-1]
      - !Equals [!Ref AWS::Region, us-east-1]
      - !Equals [!Ref AWS::Region, us-east-2]
      - !Equals [!Ref AWS::Region, us-west-1]
      - !Equals [!Ref AWS::Region, us-west-2]
  HasBudget: !And
    - !Condition KnowsBudgets
    - !Not [!Equals [!Ref MonthlyBudget, "0"]]
    - !Not [!Equals [!Ref AlarmEmail, ""]]
  HasPython: !Not [!Equals [!Ref PythonRuntime, none]]
  HasPythonLayer: !And [!Condition HasPython, !Not [!Equals [!Ref PythonLayerArn, ""]]]
  HasMcp: !Equals [!Ref McpEnabled, "true"]
  HasFeishu: !Equals [!Ref FeishuEnabled, "true"]
  HasWecom: !Equals [!Ref WecomEnabled, "true"]
  HasDingtalk: !Equals [!Ref DingtalkEnabled, "true"]
  HasQq: !Equals [!Ref QqEnabled, "true"]
  HasWechatMp: !Equals [!Ref WechatMpEnabled, "true"]

Globals:
  HttpApi:
    # Each route has an allowance of its own.
    DefaultRouteSettings:
      ThrottlingRateLimit: !Ref ApiRateLimit
      ThrottlingBurstLimit: !Ref ApiRateLimit
  Function:
    Runtime: !If [HasPython, !Ref PythonRuntime, provided.al2023]
    Layers: !If [HasPythonLayer, [!Ref PythonLayerArn], !Ref AWS::NoValue]
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    # Waiting for the model is billed by memory, and is most of a turn.
    MemorySize: 256
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        # A managed runtime starts its wrapper in place of its own loop, so Python is only at hand.
        AWS_LAMBDA_EXEC_WRAPPER: !If [HasPython, /var/task/bootstrap, !Ref AWS::NoValue]
        PYTHONPATH: !If [HasPythonLayer, /opt/python, !Ref AWS::NoValue]
        # Nothing reads it: Lambda replaces a function's instances when its environment changes.
        SETTINGS_REVISION: !Ref SettingsRevision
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
      SSESpecification: { SSEEnabled: true }

  Blobs:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: { SSEAlgorithm: AES256 }
      OwnershipControls:
        Rules: [{ ObjectOwnership: BucketOwnerEnforced }]
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - { Prefix: expiring/, ExpirationInDays: 8, Status: Enabled }

  BlobsOverTlsOnly:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Blobs
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Blobs.Arn, !Sub "${Blobs.Arn}/*"]
            Condition:
              Bool: { aws:SecureTransport: "false" }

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
      SqsManagedSseEnabled: true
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
      SqsManagedSseEnabled: true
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
      SqsManagedSseEnabled: true

  Schedules:
    Type: AWS::Scheduler::ScheduleGroup

  DeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      FifoQueue: true
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  Roles:
    Type: AWS::Serverless::Application
    Properties:
      Location: infra/stacks/roles.yaml
      Parameters:
        Table: !GetAtt Table.Arn
        Bucket: !GetAtt Blobs.Arn
        Turns: !GetAtt Turns.Arn
        Pushes: !GetAtt Pushes.Arn
        DeadLetters: !GetAtt DeadLetters.Arn
        FailedFirings: !GetAtt FailedFirings.Arn
        Logs: !GetAtt Logs.Arn
        SchedulerRole: !GetAtt SchedulerRole.Arn
        Schedules: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${Schedules}
        Settings: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SsmPath}

  Alarms:
    Type: AWS::Serverless::Application
    Properties:
      Location: infra/stacks/alarms.yaml
      Parameters:
        Email: !Ref AlarmEmail
        Deployment: !Ref Table
        Gateway: !Ref ServerlessHttpApi
        Turns: !GetAtt Turns.QueueName
        Pushes: !GetAtt Pushes.QueueName
        DeadLetters: !GetAtt DeadLetters.QueueName
        FailedFirings: !GetAtt FailedFirings.QueueName
        Chat: !If [HasFunctionUrls, !Ref Chat, ""]
        Worker: !Ref Worker
        ScheduledTask: !Ref ScheduledTask
        MarketPush: !Ref MarketPush
        PriceAlerts: !Ref PriceAlerts
        Maintenance: !Ref Maintenance

  Budget:
    Type: AWS::Serverless::Application
    Condition: HasBudget
    Properties:
      Location: infra/stacks/budget.yaml
      Parameters: { Email: !Ref AlarmEmail, Amount: !Ref MonthlyBudget }

  Domain:
    Type: AWS::Serverless::Application
    Condition: HasDomain
    Properties:
      Location: infra/stacks/domain.yaml
      Parameters:
        DomainName: !Ref DomainName
        CertificateArn: !Ref CertificateArn
        HostedZoneId: !Ref HostedZoneId
        Gateway: !Ref ServerlessHttpApi
        Stage: !Ref ServerlessHttpApiApiGatewayDefaultStage

  # The worker delivers to the platforms. The API signs mini-program users in and checks credentials.
  Outbound:
    Type: AWS::Serverless::Application
    Condition: HasFixedAddress
    Properties:
      Location: infra/stacks/outbound.yaml
      Parameters:
        RoleNames: !GetAtt Roles.Outputs.PlatformCallers

  Chat:
    Type: AWS::Serverless::Function
    Condition: HasFunctionUrls
    Properties:
      CodeUri: target/lambda/chat
      Role: !GetAtt Roles.Outputs.Chat
      Timeout: 900
      ReservedConcurrentExecutions: !If [HasChatCap, !Ref ChatUrlConcurrency, !Ref AWS::NoValue]
      FunctionUrlConfig:
        # The function checks the bearer token itself, and serves nobody while none is set.
        AuthType: NONE
        InvokeMode: RESPONSE_STREAM

  Api:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: target/lambda/api
      Role: !GetAtt Roles.Outputs.Api
      Timeout: 30
      VpcConfig: !If
        - HasFixedAddress
        - SubnetIds: [!GetAtt Outbound.Outputs.Subnet]
          SecurityGroupIds: [!GetAtt Outbound.Outputs.SecurityGroup]
        - !Ref AWS::NoValue
      Events:
        EveryRoute:
          Type: HttpApi

  Mcp:
    Type: AWS::Serverless::Function
    Condition: HasMcp
    Properties:
      CodeUri: target/lambda/mcp
      Role: !GetAtt Roles.Outputs.Mcp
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
      Role: !GetAtt Roles.Outputs.Worker
      Timeout: 900
      VpcConfig: !If
        - HasFixedAddress
        - SubnetIds: [!GetAtt Outbound.Outputs.Subnet]
          SecurityGroupIds: [!GetAtt Outbound.Outputs.SecurityGroup]
        - !Ref AWS::NoValue
      Events:
        Turns:
          Type: SQS
          Properties:
            Queue: !GetAtt Turns.Arn
            # In a larger batch, one slow conversation would hold up the others.
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: { MaximumConcurrency: !Ref ChatConcurrency }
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

  ScheduledTask:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-scheduled-task
      CodeUri: target/lambda/scheduled-task
      Role: !GetAtt Roles.Outputs.ScheduledTask
      Timeout: 60
      DeadLetterQueue: { Type: SQS, TargetArn: !GetAtt FailedFirings.Arn }

  MarketPush:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-market-push
      CodeUri: target/lambda/market-push
      Role: !GetAtt Roles.Outputs.MarketPush
      Timeout: 300
      DeadLetterQueue: { Type: SQS, TargetArn: !GetAtt FailedFirings.Arn }

  PriceAlerts:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-price-alerts
      CodeUri: target/lambda/price-alerts
      Role: !GetAtt Roles.Outputs.PriceAlerts
      Timeout: 120
      DeadLetterQueue: { Type: SQS, TargetArn: !GetAtt FailedFirings.Arn }

  Maintenance:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-maintenance
      CodeUri: target/lambda/maintenance
      Role: !GetAtt Roles.Outputs.Maintenance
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

  FeishuWebhook:
    Type: AWS::Serverless::Function
    Condition: HasFeishu
    Properties:
      CodeUri: target/lambda/webhook-feishu
      Role: !GetAtt Roles.Outputs.FeishuWebhook
      Timeout: 10
      Events:
        Webhook:
          Type: HttpApi
          Properties: { Path: /webhook/feishu, Method: ANY }

  WecomWebhook:
    Type: AWS::Serverless::Function
    Condition: HasWecom
    Properties:
      CodeUri: target/lambda/webhook-wecom
      Role: !GetAtt Roles.Outputs.WecomWebhook
      Timeout: 10
      Events:
        Webhook:
          Type: HttpApi
          Properties: { Path: /webhook/wecom, Method: ANY }

  DingtalkWebhook:
    Type: AWS::Serverless::Function
    Condition: HasDingtalk
    Properties:
      CodeUri: target/lambda/webhook-dingtalk
      Role: !GetAtt Roles.Outputs.DingtalkWebhook
      Timeout: 10
      Events:
        Webhook:
          Type: HttpApi
          Properties: { Path: /webhook/dingtalk, Method: ANY }

  QqWebhook:
    Type: AWS::Serverless::Function
    Condition: HasQq
    Properties:
      CodeUri: target/lambda/webhook-qq
      Role: !GetAtt Roles.Outputs.QqWebhook
      Timeout: 10
      Events:
        Webhook:
          Type: HttpApi
          Properties: { Path: /webhook/qq, Method: ANY }

  WechatMpWebhook:
    Type: AWS::Serverless::Function
    Condition: HasWechatMp
    Properties:
      CodeUri: target/lambda/webhook-wechat-mp
      Role: !GetAtt Roles.Outputs.WechatMpWebhook
      # A delivery is held for six seconds to bring on WeChat's next, and may have waited for the table.
      Timeout: 20
      Events:
        Webhook:
          Type: HttpApi
          Properties: { Path: /webhook/wechat_mp, Method: ANY }

Outputs:
  ApiUrl:
    Description: Every route. A turn that outlasts the gateway's 30 seconds is answered with 202.
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}
      - !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  ChatUrl:
    Condition: HasFunctionUrls
    Description: /api/chat and /api/chat/stream, streamed and for up to 15 minutes.
    Value: !GetAtt ChatUrl.FunctionUrl
  McpUrl:
    Condition: HasMcp
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/mcp
      - !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/mcp
  FeishuWebhookUrl:
    Condition: HasFeishu
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/webhook/feishu
      - !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook/feishu
  WecomWebhookUrl:
    Condition: HasWecom
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/webhook/wecom
      - !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook/wecom
  DingtalkWebhookUrl:
    Condition: HasDingtalk
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/webhook/dingtalk
      - !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook/dingtalk
  QqWebhookUrl:
    Condition: HasQq
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/webhook/qq
      - !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook/qq
  WechatMpWebhookUrl:
    Condition: HasWechatMp
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/webhook/wechat_mp
      - !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/webhook/wechat_mp
  DomainTarget:
    Condition: HasDomain
    Description: What DomainName must point at.
    Value: !GetAtt Domain.Outputs.Target
  OutboundAddress:
    Condition: HasFixedAddress
    Description: For the platforms' lists of allowed addresses.
    Value: !GetAtt Outbound.Outputs.Address
  BudgetName:
    Condition: HasBudget
    Value: !GetAtt Budget.Outputs.Name
  AlarmTopicArn:
    Value: !GetAtt Alarms.Outputs.Topic
  LogGroup:
    Value: !Ref Logs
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
  FailedFiringsUrl:
    Value: !Ref FailedFirings
