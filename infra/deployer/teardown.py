"""Removing a stack with its schedules, and its data only when that is asked for."""

import contextlib

from . import budget, console, project
from .account import Account
from .console import Stop, row, say
from .settings import RECORD, Folder, Record


def teardown(account: Account, *, delete_data: bool, granted: bool) -> None:
    stack, name = account.stack(), account.profile.stack
    parameters = stack.parameters if stack else account.profile.parameters
    path = parameters.get("SsmPath") or project.declared()["SsmPath"]["Default"]
    folder = Folder(account, path)
    record, outputs = folder.record(), stack.outputs if stack else {}
    if not stack and not (delete_data and (record != Record() or folder.read())):
        raise Stop(f"{account.region} has no stack {name}; check --profile and --region")
    if delete_data:
        account.check_path_is_free(path)
    if "Table" in outputs:
        record.tables = sorted({*record.tables, outputs["Table"]})
        record.buckets = sorted({*record.buckets, outputs["Bucket"]})

    say(f"Removing {account.describe()}, with its schedules, queued messages and logs")
    say("These are deleted too, for good:" if delete_data else "These are kept:")
    row("Tables", record.tables)
    row("Buckets", record.buckets)
    row("Settings", [path])
    console.confirm("Remove the stack?", granted=granted, word=name)
    if delete_data:
        # No flag answers this one.
        console.confirm("Delete everyone's data?", granted=False, word=f"delete {name}")

    if stack:
        # Noted first, because the stack's outputs are the only other trace of the names.
        folder.save(record)
        if "ScheduleGroup" in outputs:
            _delete_schedules(account, outputs["ScheduleGroup"])
        aws_profile = ["--profile", it] if (it := account.profile.aws_profile) else []
        account.sam("delete", "--stack-name", name, "--no-prompts", *aws_profile)
        if record.budget:
            budget.remove(account)
        # SAM has deleted the previous release's code.
        record.previous, record.budget, record.packed = None, None, 0
        folder.save(record)
    if not delete_data:
        say(f"The stack is gone. To delete the rest: {account.hint('teardown --delete-data')}")
        return
    for table in record.tables:
        _delete_table(account, table)
    for bucket in record.buckets:
        _delete_bucket(account, bucket)
    folder.delete([*folder.read(), RECORD])
    say("The stack and its data are gone.")


def _delete_schedules(account: Account, group: str) -> None:
    """Deleting the group would too, but slowly, while they fire at functions that are gone."""
    scheduler = account.client("scheduler")
    gone = scheduler.exceptions.ResourceNotFoundException
    with contextlib.suppress(gone):
        for schedule in account.listed("scheduler", "list_schedules", "Schedules", GroupName=group):
            # That one is the stack's own. Should the teardown fail, it makes the others anew.
            if schedule["Name"] != "maintenance":
                with contextlib.suppress(gone):
                    scheduler.delete_schedule(Name=schedule["Name"], GroupName=group)


def _delete_table(account: Account, table: str) -> None:
    dynamodb = account.client("dynamodb")
    with contextlib.suppress(dynamodb.exceptions.ResourceNotFoundException):
        if dynamodb.describe_table(TableName=table)["Table"].get("DeletionProtectionEnabled"):
            dynamodb.update_table(TableName=table, DeletionProtectionEnabled=False)
        dynamodb.delete_table(TableName=table)


def _delete_bucket(account: Account, bucket: str) -> None:
    s3 = account.client("s3")
    with contextlib.suppress(s3.exceptions.NoSuchBucket):
        while True:
            page = s3.list_object_versions(Bucket=bucket)
            found = page.get("Versions", []) + page.get("DeleteMarkers", [])
            if not found:
                break
            objects = [{"Key": it["Key"], "VersionId": it["VersionId"]} for it in found]
            if errors := s3.delete_objects(Bucket=bucket, Delete={"Objects": objects}).get(
                "Errors"
            ):
                raise Stop(f"the bucket {bucket} cannot be emptied: {errors[0]['Message']}")
        s3.delete_bucket(Bucket=bucket)
