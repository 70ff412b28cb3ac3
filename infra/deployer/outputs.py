"""The stack's outputs, with what to do with each."""

import shlex

from .account import Account, Stack
from .console import say

USES = {
    "ApiUrl": "The page, and the API. Open it in a browser, and give it the token",
    "ChatUrl": "For clients of /api/chat and /api/chat/stream that want a stream",
    "McpUrl": "For MCP clients, with the token as a bearer",
    "FeishuWebhookUrl": "Feishu's developer console: 事件与回调, as the request address",
    "WecomWebhookUrl": "WeCom's admin console: the app's 接收消息, 设置API接收, as the URL",
    "DingtalkWebhookUrl": "DingTalk's developer console: 机器人, HTTP mode, as the address",
    "QqWebhookUrl": "QQ's bot console: the callback address",
    "WechatMpWebhookUrl": "The Official Account's 服务器配置, as the URL",
    "DomainTarget": "Your domain's CNAME record, unless you gave HostedZoneId",
    "OutboundAddress": "The platforms' lists of addresses, such as 企业可信IP and IP白名单",
}

VARIABLES = {
    "XCLAW_DYNAMODB_TABLE": "Table",
    "XCLAW_QUEUE_URL": "QueueUrl",
    "XCLAW_PUSH_QUEUE_URL": "PushQueueUrl",
    "XCLAW_DEAD_LETTER_QUEUE_URL": "DeadLetterQueueUrl",
    "XCLAW_S3_BUCKET": "Bucket",
    "XCLAW_SCHEDULE_GROUP": "ScheduleGroup",
    "XCLAW_SCHEDULER_ROLE_ARN": "SchedulerRoleArn",
    "XCLAW_FUNCTION_ARN_PREFIX": "FunctionArnPrefix",
    "XCLAW_FAILED_FIRINGS_ARN": "FailedFiringsArn",
}


def show(stack: Stack) -> None:
    for name, use in USES.items():
        if name in stack.outputs:
            say(f"\n{use}:\n  {stack.outputs[name]}")
    say(f"\nTo check it from inside:\n  xclaw doctor --online --url {stack.outputs['ApiUrl']}")


def exports(account: Account) -> None:
    """Shell lines that point `xclaw` at the stack's data."""
    stack = account.deployed_stack()
    variables = {"AWS_REGION": account.region, "XCLAW_STORE": "dynamodb"}
    if account.profile.aws_profile:
        variables["AWS_PROFILE"] = account.profile.aws_profile
    variables |= {"XCLAW_SSM_PATH": stack.parameters["SsmPath"]}
    variables |= {name: stack.outputs[output] for name, output in VARIABLES.items()}
    for name, value in variables.items():
        say(f"export {name}={shlex.quote(value)}")
