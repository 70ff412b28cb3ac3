AWSTemplateFormatVersion: "2010-09-09"
Description: XClaw's alarms, and the topic that they go to.

# Queues and functions are given by name.
Parameters:
  Email: { Type: String, Description: Empty for no subscription. }
  Deployment: { Type: String, Description: The dimension of the embedded metrics. }
  Gateway: { Type: String, Description: The HTTP API's id. }
  Turns: { Type: String }
  Pushes: { Type: String }
  DeadLetters: { Type: String }
  FailedFirings: { Type: String }
  Chat: { Type: String, Description: Empty where there is no such function. }
  Worker: { Type: String }
  ScheduledTask: { Type: String }
  MarketPush: { Type: String }
  PriceAlerts: { Type: String }
  Maintenance: { Type: String }

Conditions:
  HasEmail: !Not [!Equals [!Ref Email, ""]]
  HasChat: !Not [!Equals [!Ref Chat, ""]]

Resources:
  # CloudWatch cannot publish to a topic under SNS's own key, and an alarm holds no user's data.
  Topic:
    Type: AWS::SNS::Topic

  Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties: { TopicArn: !Ref Topic, Protocol: email, Endpoint: !Ref Email }

  DeadLettersWaiting:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: XClaw gave up on a message. Find the cause in the log, then replay the dead letters.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !Ref DeadLetters }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  FailedFiringsWaiting:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A task, brief or alert did not fire. Find the cause in the log, then replay it.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !Ref FailedFirings }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  TurnsAreLate:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A turn has been queued for 20 minutes. The worker is failing, or ChatConcurrency is too low.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{ Name: QueueName, Value: !Ref Turns }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      # A message ages while it is worked on, which may take the worker's 15 minutes.
      Threshold: 1200
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  PushesAreLate:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A push has been queued for 10 minutes. A platform is failing, or PushConcurrency is too low.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{ Name: QueueName, Value: !Ref Pushes }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 600
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  RepliesUndelivered:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A reply did not reach its chat platform. Run `xclaw doctor --online --url` on the stack.
      Namespace: XClaw
      MetricName: UndeliveredReplies
      Dimensions: [{ Name: Deployment, Value: !Ref Deployment }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  # One metric covers every function behind the gateway, and sees their 500s, which Lambda's does not.
  GatewayErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API, MCP or a webhook failed or met the concurrency quota. The log says which.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{ Name: ApiId, Value: !Ref Gateway }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  FunctionErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The chat, the worker or a scheduled function crashed, failed or timed out. The log says which.
      Metrics:
        - { Id: errors, Expression: SUM(METRICS()), ReturnData: true }
        - !If
          - HasChat
          - Id: chat
            ReturnData: false
            MetricStat:
              Metric:
                Namespace: AWS/Lambda
                MetricName: Errors
                Dimensions: [{ Name: FunctionName, Value: !Ref Chat }]
              Period: 300
              Stat: Sum
          - !Ref AWS::NoValue
        - Id: worker
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Ref Worker }]
            Period: 300
            Stat: Sum
        - Id: scheduled_task
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Ref ScheduledTask }]
            Period: 300
            Stat: Sum
        - Id: market_push
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Ref MarketPush }]
            Period: 300
            Stat: Sum
        - Id: price_alerts
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Ref PriceAlerts }]
            Period: 300
            Stat: Sum
        - Id: maintenance
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Ref Maintenance }]
            Period: 300
            Stat: Sum
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

Outputs:
  Topic: { Value: !Ref Topic }
