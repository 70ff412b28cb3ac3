"""Stand-ins for `sam` and `cargo-lambda`, which refuse what the real ones or AWS would.

moto cannot create SAM's functions. So `sam deploy` checks the real template and its parameters,
makes the queues, the table and the bucket itself, and gives moto a stack with the real outputs.
"""

import argparse
import hashlib
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

MACHINES = {"x86_64": 62, "arm64": 183}


def cargo_lambda(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("words", nargs=2, choices=["lambda", "build"])
    parser.add_argument("--profile", choices=["small"], required=True)
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--x86-64", dest="target", action="store_const", const="x86_64")
    target.add_argument("--arm64", dest="target", action="store_const", const="arm64")
    parser.add_argument("--no-default-features", action="store_true", required=True)
    parser.add_argument("--locked", action="store_true", required=True)
    parser.add_argument("-p", action="append", required=True)
    parser.add_argument("--lambda-dir", type=Path, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    given = parser.parse_args(arguments)
    crates = {"xclaw-functions": "functions", "xclaw-webhooks": "functions/webhooks"}
    header = b"\x7fELF".ljust(18, b"\0") + MACHINES[given.target].to_bytes(2, "little")
    for crate in given.p:
        for source in Path(__file__).parents[2].glob(f"{crates[crate]}/src/bin/*.rs"):
            (given.lambda_dir / source.stem).mkdir(parents=True, exist_ok=True)
            binary = given.lambda_dir / source.stem / "bootstrap"
            binary.write_bytes(header + os.environ.get("STAND_IN_VERSION", "").encode())


def sam(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("command", choices=["validate", "deploy", "delete"])
    for option in ("--config-file", "--config-env", "--region"):
        parser.add_argument(option, required=True)
    if arguments[0] == "delete":
        parser.add_argument("--stack-name", required=True)
        parser.add_argument("--no-prompts", action="store_true", required=True)
    else:
        parser.add_argument("--template-file", type=Path, required=True)
    if arguments[0] == "validate":
        parser.add_argument("--lint", action="store_true", required=True)
    if arguments[0] == "deploy":
        parser.add_argument("--no-confirm-changeset", action="store_true", required=True)
        parser.add_argument("--no-fail-on-empty-changeset", action="store_true", required=True)
        parser.add_argument("--parameter-overrides", nargs="+", required=True)
    given = parser.parse_args(arguments)
    if given.command == "validate":
        assert given.template_file.is_file()
        return

    import boto3
    import tomli

    aws = boto3.Session(region_name=given.region)
    profile = tomli.loads(Path(given.config_file).read_text())[given.config_env]
    if given.command == "delete":
        aws.client("cloudformation").delete_stack(StackName=given.stack_name)
        return
    if os.environ.get("STAND_IN_FAILS"):
        sys.exit("Error: Failed to create/update the stack")
    options = profile["deploy"]["parameters"]
    assert {"CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"} <= set(options["capabilities"].split())
    assert options["resolve_s3"]
    deploy(aws, profile["global"]["parameters"]["stack_name"], given)
    if os.environ.get("STAND_IN_LOSES_TOUCH"):
        sys.exit("Error: Could not connect to the endpoint URL")


def deploy(aws: Any, name: str, given: argparse.Namespace) -> None:  # noqa: ANN401
    template = packaged(given.template_file)
    rules = template["Parameters"]
    values = {}
    for word in given.parameter_overrides:
        parsed = re.fullmatch(r'(\w+)="([^"\\]*)"', word)
        assert parsed and parsed[1] in rules, word
        assert parsed[2] in rules[parsed[1]].get("AllowedValues", [parsed[2]]), word
        values[parsed[1]] = parsed[2]
    assert values.keys() == rules.keys()
    assert template["Machines"] == [MACHINES[values["Architecture"]]]

    stacks = aws.client("cloudformation")
    live = [it["StackName"] for it in stacks.describe_stacks()["Stacks"]]
    if name in live:
        stacks.delete_stack(StackName=name)
    known = resources(aws, name, create=name not in live)
    partition = "aws-cn" if given.region.startswith("cn-") else "aws"
    facts = values | {"AWS::Partition": partition, "AWS::Region": given.region}
    outputs = {
        key: {"Value": known.get(key, f"https://{name}.example/{key}")}
        for key, output in template["Outputs"].items()
        if "Condition" not in output
        or evaluate({"Condition": output["Condition"]}, template["Conditions"], facts)
    }
    body = {
        "Metadata": {"Packaged": template},
        "Parameters": {key: {"Type": "String"} for key in rules},
        "Resources": {},
        "Outputs": outputs,
    }
    stacks.create_stack(
        StackName=name,
        TemplateBody=json.dumps(body),
        Parameters=[{"ParameterKey": key, "ParameterValue": it} for key, it in values.items()],
    )


def packaged(file: Path) -> Any:  # noqa: ANN401
    """The template with a digest in place of its code, unless it has one already."""
    import yaml

    class Loader(yaml.BaseLoader):  # type: ignore[misc]
        pass

    def tagged(loader: Loader, tag: str, node: Any) -> object:  # noqa: ANN401
        kinds = {"scalar": loader.construct_scalar, "sequence": loader.construct_sequence}
        return {tag: (kinds | {"mapping": loader.construct_mapping})[node.id](node)}

    Loader.add_multi_constructor("!", tagged)
    template = yaml.load(file.read_text(), Loader)
    if "Packaged" in template.get("Metadata", {}):
        return json.loads(file.read_text())["Metadata"]["Packaged"]
    code, machines = hashlib.sha256(), set()
    for part in [file, *sorted(file.parent.glob("infra/**/*.yaml"))]:
        for uri in re.findall(r"CodeUri: (\S+)", part.read_text()):
            folder = part.parent / uri
            assert os.access(folder / "bootstrap", os.X_OK), folder
            machines.add((folder / "bootstrap").read_bytes()[18])
            for path in sorted(filter(Path.is_file, folder.rglob("*"))):
                code.update(path.read_bytes())
    kept = {key: template[key] for key in ("Parameters", "Conditions", "Outputs")}
    return kept | {"Code": code.hexdigest(), "Machines": sorted(machines)}


def evaluate(node: object, conditions: dict[str, object], facts: dict[str, str]) -> object:
    if not isinstance(node, dict):
        return node
    ((function, argument),) = node.items()
    if function == "Ref":
        return facts[argument]
    if function == "Condition":
        return evaluate(conditions[argument], conditions, facts)
    parts = [evaluate(part, conditions, facts) for part in argument]
    results = {"And": all(parts), "Or": any(parts), "Not": not parts[0]}
    return (results | {"Equals": parts[0] == parts[-1]})[function]


def resources(aws: Any, name: str, *, create: bool) -> dict[str, str]:  # noqa: ANN401
    sqs = aws.client("sqs")
    known = {"Table": name, "Bucket": name, "ScheduleGroup": name, "FunctionArnPrefix": f"{name}-"}
    for key in ("QueueUrl", "PushQueueUrl", "DeadLetterQueueUrl"):
        queue = sqs.create_queue(QueueName=f"{name}-{key}.fifo", Attributes={"FifoQueue": "true"})
        known[key] = queue["QueueUrl"]
    known["FailedFiringsUrl"] = sqs.create_queue(QueueName=f"{name}-firings")["QueueUrl"]
    if create:
        place = {"LocationConstraint": aws.region_name}
        aws.client("s3").create_bucket(Bucket=name, CreateBucketConfiguration=place)
        aws.client("scheduler").create_schedule_group(Name=name)
        aws.client("dynamodb").create_table(
            TableName=name,
            BillingMode="PAY_PER_REQUEST",
            AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "S"}],
            KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
            DeletionProtectionEnabled=True,
        )
    return known


if __name__ == "__main__":
    with open(os.environ["STAND_IN_CALLS"], "a", encoding="utf-8") as calls:
        print(*sys.argv[1:], file=calls)
    {"sam": sam, "cargo-lambda": cargo_lambda}[sys.argv[1]](sys.argv[2:])
