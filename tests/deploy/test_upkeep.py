"""Replaying what failed, and tearing a stack down."""

import json
from unittest import mock

from rig import MODEL, Rig

from deployer import replay

TURN = '{"type":"turn","caller":"web","turn":"t1"}'
MESSAGE = '{"type":"message","channel":"qq","content":"买入 100 股"}'
PUSH = '{"type":"push","id":"p1"}'
REMINDER = '{"type":"task","id":"c1","needs_model":false}'
TASK = {"function": "scheduled-task", "name": "n", "subject": "s", "at": "2027-01-04T01:25:00Z"}


class Upkeep(Rig):
    def setUp(self) -> None:
        super().setUp()
        self.configure(MODEL)
        self.deploy("--yes --alarm-email ops@example.com --budget 5")
        self.outputs = self.stack().outputs

    def send(self, queue: str, body: str, **more: object) -> None:
        self.account.client("sqs").send_message(
            QueueUrl=self.outputs[queue], MessageBody=body, **more
        )

    def waiting(self, queue: str) -> list[tuple[str, str | None]]:
        reply = self.account.client("sqs").receive_message(
            QueueUrl=self.outputs[queue],
            MaxNumberOfMessages=10,
            MessageSystemAttributeNames=["All"],
        )
        messages = reply.get("Messages", [])
        return [(it["Body"], it["Attributes"].get("MessageGroupId")) for it in messages]

    def test_each_failure_goes_back_to_where_it_came_from(self) -> None:
        invoked = self.listen("AWS_ENDPOINT_URL_LAMBDA", 202)
        letters = [(TURN, "a"), (MESSAGE, "a"), (PUSH, "b"), (REMINDER, "c"), ("junk", "d")]
        for number, (body, group) in enumerate(letters):
            ids = {"MessageGroupId": group, "MessageDeduplicationId": str(number)}
            self.send("DeadLetterQueueUrl", body, **ids)
        # A message that the turn's first id would be taken for a copy of.
        self.send("QueueUrl", "{}", MessageGroupId="a", MessageDeduplicationId="0")
        brief = TASK | {"function": "market-push"}
        request = {"Payload": json.dumps(brief | {"at": replay.SCHEDULED_TIME})}
        time = {"SCHEDULED_TIME": {"DataType": "String", "StringValue": TASK["at"]}}
        self.send("FailedFiringsUrl", json.dumps(TASK))
        self.send("FailedFiringsUrl", json.dumps(request), MessageAttributes=time)
        self.send("FailedFiringsUrl", json.dumps(TASK | {"function": "price-alerts"}))

        self.assertIn("8 left, because they failed in the last six", self.deploy("replay --yes"))
        self.assertEqual(invoked, [])
        with mock.patch.object(replay, "DEDUPLICATION_SECONDS", -60):
            printed = self.deploy("replay --yes")

        self.assertEqual(self.waiting("QueueUrl"), [("{}", "a"), *letters[:2]])
        self.assertEqual(self.waiting("PushQueueUrl"), letters[2:4])
        self.assertEqual(self.waiting("DeadLetterQueueUrl"), letters[4:])
        self.assertEqual(self.waiting("FailedFiringsUrl"), [])
        self.assertEqual(
            [(path.split("/")[3], json.loads(body)) for path, body in invoked],
            [(f"{self.name}-scheduled-task", TASK), (f"{self.name}-market-push", brief)],
        )
        self.assertNotIn("买入", printed)

    def test_a_teardown_takes_the_schedules_and_the_data_only_when_told_twice(self) -> None:
        scheduler, s3 = self.account.client("scheduler"), self.account.client("s3")
        role = "arn:aws:iam::123456789012:role/scheduler"
        scheduler.create_schedule(
            Name="task-1",
            GroupName=self.name,
            ScheduleExpression="rate(1 day)",
            FlexibleTimeWindow={"Mode": "OFF"},
            Target={"Arn": "arn:aws:lambda:us-east-1:123456789012:function:f", "RoleArn": role},
        )
        s3.put_object(Bucket=self.name, Key="records/1", Body=b"holdings")

        def left() -> list[bool]:
            return [
                self.account.stack() is not None,
                bool(scheduler.list_schedules(GroupName=self.name)["Schedules"]),
                bool(self.budgets()),
                self.name in self.account.client("dynamodb").list_tables()["TableNames"],
                self.name in [it["Name"] for it in s3.list_buckets()["Buckets"]],
                bool(self.stored()),
            ]

        self.deploy("teardown", typed="yes\n", fails=True)
        self.deploy("teardown --delete-data --yes", fails=True)
        self.assertEqual(left(), [True] * 6)
        self.deploy("teardown", typed=f"{self.name}\n")
        self.assertEqual(left(), [False, False, False, True, True, True])
        self.deploy("teardown --delete-data --yes", typed=f"delete {self.name}\n")
        self.assertEqual(left(), [False] * 6)
