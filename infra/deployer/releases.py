"""Handing a template to SAM, and keeping the release that it replaces."""

import hashlib
import json
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from . import console, project
from .account import Account, Stack
from .console import Stop
from .settings import Folder


@dataclass(frozen=True)
class Release:
    """Code, packed files and resources. The code stays in SAM's bucket, so this needs no build."""

    template: str
    parameters: dict[str, str]


def arguments(template: Path, parameters: dict[str, str]) -> list[str]:
    """For `sam deploy`. The operator has agreed already, before the settings were stored."""
    return [
        *("--template-file", str(template), "--no-confirm-changeset"),
        "--no-fail-on-empty-changeset",
        "--parameter-overrides",
        *(f'{name}="{value}"' for name, value in sorted(parameters.items())),
    ]


def redeploy(account: Account, release: Release) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "template.yaml")
        file.write_text(release.template, encoding="utf-8")
        account.sam("deploy", *arguments(file, release.parameters))


def keep(account: Account, stack: Stack, release: Release) -> str:
    """Stores `release` in the stack's bucket, and returns its digest."""
    content = json.dumps(asdict(release)).encode()
    digest = hashlib.sha256(content).hexdigest()
    account.client("s3").put_object(Bucket=stack.outputs["Bucket"], Key=_key(digest), Body=content)
    return digest


def roll_back(account: Account, *, granted: bool) -> None:
    stack = account.deployed_stack()
    folder = Folder(account, stack.parameters["SsmPath"])
    record = folder.record()
    if not record.previous:
        raise Stop("there is no earlier release: infra/deploy has not upgraded this stack")
    earlier = _load(account, stack, record.previous)
    # The switches must go on matching the settings, which stay. The code fixes the architecture.
    now = {name: value for name, value in stack.parameters.items() if name != "Architecture"}
    known = project.declared(earlier.template)
    parameters = {name: it for name, it in (earlier.parameters | now).items() if name in known}
    question = f"Put the previous release back on {account.describe()}? Settings and data stay."
    console.confirm(question, granted=granted)
    record.previous = keep(account, stack, Release(account.template(), stack.parameters))
    redeploy(account, Release(earlier.template, parameters))
    folder.save(record)
    console.say("The previous release is back. Another rollback would undo this one.")


def _load(account: Account, stack: Stack, digest: str) -> Release:
    s3 = account.client("s3")
    try:
        content = s3.get_object(Bucket=stack.outputs["Bucket"], Key=_key(digest))["Body"].read()
    except s3.exceptions.NoSuchKey:
        content = b""
    # The functions can write to the bucket, and a template is deployed with the operator's rights.
    if hashlib.sha256(content).hexdigest() != digest:
        raise Stop(f"{_key(digest)} is missing or has changed; check out that version and deploy")
    return Release(**json.loads(content))


def _key(digest: str) -> str:
    return f"releases/{digest}.json"
