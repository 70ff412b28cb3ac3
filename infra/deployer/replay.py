"""Giving dead letters and failed firings another try."""

import contextlib
import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from . import console
from .account import Account, Stack
from .console import Stop, say

# SQS drops a message that repeats an id for this long. One that was replayed sooner and failed
# again would be dead-lettered under its old id, and so be lost. A minute is added for our clock.
DEDUPLICATION_SECONDS = 360
HIDE_SECONDS = 900
FIRED = ("scheduled-task", "market-push", "maintenance")
SCHEDULED_TIME = "<aws.scheduler.scheduled-time>"

Message = dict[str, Any]


class Leave(Exception):
    """The message stays in its queue, for this reason."""


def replay(account: Account, *, granted: bool) -> None:
    stack = account.deployed_stack()
    if "FailedFiringsUrl" not in stack.outputs:
        raise Stop("this stack is too old for a replay; upgrade it with infra/deploy first")
    letters, firings = stack.outputs["DeadLetterQueueUrl"], stack.outputs["FailedFiringsUrl"]
    counts = [_count(account, queue) for queue in (letters, firings)]
    say(f"About {counts[0]} dead letters and {counts[1]} failed firings in {account.describe()}")
    if not any(counts):
        return
    console.confirm("Replay them? Mend the cause first.", granted=granted)
    tally = _drain(account, letters, lambda message: _requeue(account, stack, message))
    tally += _drain(account, firings, lambda message: _fire(account, stack, message))
    for outcome, count in sorted(tally.items()):
        say(f"{count:>6} {outcome}")


def _count(account: Account, queue: str) -> int:
    name = "ApproximateNumberOfMessages"
    reply = account.client("sqs").get_queue_attributes(QueueUrl=queue, AttributeNames=[name])
    return int(reply["Attributes"][name])


def _drain(account: Account, queue: str, handle: Callable[[Message], str]) -> Counter[str]:
    """A message is deleted only once it is safe elsewhere."""
    sqs, tally = account.client("sqs"), Counter[str]()
    newest = time.time() - DEDUPLICATION_SECONDS
    held: dict[str, str] = {}
    try:
        while messages := _receive(account, queue, held):
            held |= {message["MessageId"]: message["ReceiptHandle"] for message in messages}
            for message in messages:
                try:
                    if int(message["Attributes"]["SentTimestamp"]) / 1000 > newest:
                        raise Leave("they failed in the last six minutes; replay again later")
                    tally[handle(message)] += 1
                except Leave as why:
                    tally[f"left, because {why}"] += 1
                else:
                    sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
                    del held[message["MessageId"]]
    finally:
        for receipt in held.values():
            # At worst it shows again by itself.
            with contextlib.suppress(sqs.exceptions.ClientError):
                sqs.change_message_visibility(
                    QueueUrl=queue, ReceiptHandle=receipt, VisibilityTimeout=0
                )
    return tally


def _receive(account: Account, queue: str, held: dict[str, str]) -> list[Message]:
    reply = account.client("sqs").receive_message(
        QueueUrl=queue,
        MaxNumberOfMessages=10,
        VisibilityTimeout=HIDE_SECONDS,
        # Without a wait, SQS asks only some of its servers.
        WaitTimeSeconds=1,
        MessageSystemAttributeNames=["All"],
        MessageAttributeNames=["All"],
    )
    return [message for message in reply.get("Messages", []) if message["MessageId"] not in held]


def _requeue(account: Account, stack: Stack, message: Message) -> str:
    job = _object(message["Body"])
    # The worker renews a message's visibility on the queue that its type belongs to.
    is_push = job.get("type") in ("push", "brief") or job.get("needs_model") is False
    account.client("sqs").send_message(
        QueueUrl=stack.outputs["PushQueueUrl" if is_push else "QueueUrl"],
        MessageBody=message["Body"],
        MessageGroupId=message["Attributes"]["MessageGroupId"],
        # Not its first id, and the same if this run is cut short and repeated.
        MessageDeduplicationId=hashlib.sha256(message["MessageId"].encode()).hexdigest(),
    )
    return "sent to the queue of pushes" if is_push else "sent to the queue of turns"


def _fire(account: Account, stack: Stack, message: Message) -> str:
    firing = _object(message["Body"])
    # Lambda keeps the event, and Scheduler the request that it could not make.
    if isinstance(firing.get("Payload"), str):
        firing = _object(firing["Payload"])
    if firing.get("function") == "price-alerts":
        return "checks of price alerts dropped, since later ones have taken their place"
    if firing.get("at") == SCHEDULED_TIME:
        attribute = message.get("MessageAttributes", {}).get("SCHEDULED_TIME", {})
        firing["at"] = attribute.get("StringValue")
    if firing.get("function") not in FIRED or not firing.get("at"):
        raise Leave("they are not XClaw's")
    account.client("lambda").invoke(
        FunctionName=stack.outputs["FunctionArnPrefix"] + firing["function"],
        InvocationType="Event",
        Payload=json.dumps(firing).encode(),
    )
    return "fired again"


def _object(body: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError):
        if isinstance(parsed := json.loads(body), dict):
            return parsed
    raise Leave("they are not XClaw's")
