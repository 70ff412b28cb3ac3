AWSTemplateFormatVersion: "2010-09-09"
Description: Warns when the whole account's monthly bill nears an amount.

Parameters:
  Email: { Type: String }
  Amount: { Type: Number, Description: "In US dollars, or yuan in the China regions." }

Conditions:
  InChina: !Equals [!Ref AWS::Partition, aws-cn]

Resources:
  # It has no name of ours, as a change of address replaces it and two cannot share one.
  Budget:
    Type: AWS::Budgets::Budget
    Properties:
      Budget:
        BudgetType: COST
        TimeUnit: MONTHLY
        BudgetLimit: { Amount: !Ref Amount, Unit: !If [InChina, CNY, USD] }
      NotificationsWithSubscribers:
        - Notification: { NotificationType: ACTUAL, ComparisonOperator: GREATER_THAN, Threshold: 80 }
          Subscribers: [{ SubscriptionType: EMAIL, Address: !Ref Email }]
        - Notification: { NotificationType: FORECASTED, ComparisonOperator: GREATER_THAN, Threshold: 100 }
          Subscribers: [{ SubscriptionType: EMAIL, Address: !Ref Email }]

Outputs:
  Name: { Value: !Ref Budget }
