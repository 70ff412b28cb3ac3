"""One stack in an AWS account."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from . import console, project
from .console import Stop
from .project import Profile


@dataclass(frozen=True)
class Stack:
    status: str
    parameters: dict[str, str]
    outputs: dict[str, str]


def region_of(profile: Profile, given: str | None) -> str | None:
    """Reads only this machine's variables and files."""
    chosen = given or profile.region or os.environ.get("AWS_REGION")
    return chosen or boto3.Session(profile_name=profile.aws_profile).region_name


@dataclass(frozen=True)
class Account:
    """Connects at its first use, so that a dry run can hold one."""

    profile: Profile
    region: str

    @cached_property
    def _session(self) -> Any:  # noqa: ANN401
        return boto3.Session(profile_name=self.profile.aws_profile, region_name=self.region)

    @cached_property
    def _clients(self) -> dict[str, Any]:
        return {}

    def client(self, service: str) -> Any:  # noqa: ANN401
        if service not in self._clients:
            # SSM takes three writes a second.
            patient = Config(retries={"mode": "standard", "max_attempts": 10}, connect_timeout=10)
            self._clients[service] = self._session.client(service, config=patient)
        return self._clients[service]

    def listed(self, service: str, operation: str, key: str, **arguments: object) -> list[Any]:
        pages = self.client(service).get_paginator(operation).paginate(**arguments)
        return [item for page in pages for item in page.get(key, [])]

    @cached_property
    def number(self) -> str:
        return str(self.client("sts").get_caller_identity()["Account"])

    def describe(self) -> str:
        return f"the stack {self.profile.stack} in account {self.number}, {self.region}"

    def hint(self, command: str) -> str:
        """A command to suggest. Without these options it could reach another stack."""
        return f"infra/deploy {command} --profile {self.profile.name} --region {self.region}"

    def stack(self) -> Stack | None:
        try:
            reply = self.client("cloudformation").describe_stacks(StackName=self.profile.stack)
        except ClientError as error:
            if "does not exist" in str(error):
                return None
            raise
        found = reply["Stacks"][0]
        # The second is a change set that was never carried out.
        if found["StackStatus"] in ("DELETE_COMPLETE", "REVIEW_IN_PROGRESS"):
            return None
        outputs = {it["OutputKey"]: it["OutputValue"] for it in found.get("Outputs", [])}
        return Stack(found["StackStatus"], _parameters(found), outputs)

    def settled_stack(self) -> Stack | None:
        """The stack, unless it is in no state to be updated."""
        stack = self.stack()
        if stack is None or stack.status in (
            "CREATE_COMPLETE",
            "IMPORT_COMPLETE",
            "UPDATE_COMPLETE",
            "UPDATE_ROLLBACK_COMPLETE",
        ):
            return stack
        remedy = "see its events in the CloudFormation console"
        if stack.status.endswith("_IN_PROGRESS"):
            remedy = "wait for that to end"
        elif stack.status == "ROLLBACK_COMPLETE":
            remedy = f"its creation failed, so run `{self.hint('teardown')}` and deploy again"
        raise Stop(f"the stack {self.profile.stack} is in the state {stack.status}; {remedy}")

    def deployed_stack(self) -> Stack:
        if stack := self.settled_stack():
            return stack
        raise Stop(f"{self.region} has no stack {self.profile.stack}; check --profile and --region")

    def check_path_is_free(self, path: str) -> None:
        """The right to read a folder of parameters covers the folders inside it."""
        for other in self.listed("cloudformation", "describe_stacks", "Stacks"):
            theirs = _parameters(other).get("SsmPath")
            is_other = other["StackName"] != self.profile.stack and "ParentId" not in other
            if theirs and is_other and other["StackStatus"] != "DELETE_COMPLETE":
                outer, inner = sorted([f"{path}/", f"{theirs}/"], key=len)
                if inner.startswith(outer):
                    raise Stop(
                        f"the stack {other['StackName']} keeps its settings in {theirs}, which "
                        f"overlaps {path}; give this profile another SsmPath"
                    )

    def template(self) -> str:
        """As SAM uploaded it: it names the code by its place in SAM's bucket."""
        body = self.client("cloudformation").get_template(
            StackName=self.profile.stack, TemplateStage="Original"
        )["TemplateBody"]
        return body if isinstance(body, str) else json.dumps(body)

    def sam_command(self, command: str, *arguments: str) -> list[str]:
        config = ["--config-file", str(project.samconfig()), "--config-env", self.profile.name]
        return ["sam", command, *config, "--region", self.region, *arguments]

    def sam(self, command: str, *arguments: str) -> None:
        console.run(self.sam_command(command, *arguments), cwd=project.ROOT)


def _parameters(stack: dict[str, Any]) -> dict[str, str]:
    return {it["ParameterKey"]: it.get("ParameterValue", "") for it in stack.get("Parameters", [])}
