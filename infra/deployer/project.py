"""The checkout: the profiles in samconfig.toml, and what template.yaml declares."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli
import yaml

from .console import Stop

ROOT = Path(__file__).resolve().parents[2]
# The longest function name is the stack's and 15 characters more, and Lambda takes 64.
STACK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,48}")


@dataclass(frozen=True)
class Profile:
    name: str
    stack: str
    region: str | None
    aws_profile: str | None
    parameters: dict[str, str]


def samconfig() -> Path:
    return ROOT / "samconfig.toml"


def template() -> Path:
    return ROOT / "template.yaml"


def profile(name: str) -> Profile:
    try:
        profiles = tomli.loads(samconfig().read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise Stop(f"cannot read samconfig.toml: {error}") from None
    names = [key for key, value in profiles.items() if isinstance(value, dict)]
    if name not in names:
        raise Stop(f"samconfig.toml has no profile `{name}`; it has {', '.join(names)}")
    keys: dict[str, Any] = {}
    for command in ("global", "deploy"):
        keys |= profiles[name].get(command, {}).get("parameters", {})
    if not STACK_NAME.fullmatch(keys.get("stack_name", "")):
        raise Stop(f"`{name}` needs a stack_name of up to 49 letters, digits and hyphens")
    overrides = keys.get("parameter_overrides", [])
    lines = [overrides] if isinstance(overrides, str) else overrides
    parameters = assignments([word for line in lines for word in shlex.split(line)])
    return Profile(name, keys["stack_name"], keys.get("region"), keys.get("profile"), parameters)


def assignments(words: list[str]) -> dict[str, str]:
    pairs = [word.partition("=") for word in words]
    for name, equals, _ in pairs:
        if not equals:
            raise Stop(f"expected a template parameter as NAME=VALUE, found `{name}`")
    return {name: value for name, _, value in pairs}


def declared(body: str | None = None) -> dict[str, dict[str, Any]]:
    """The parameters of a template, which is the checkout's unless `body` is given."""
    text = template().read_text(encoding="utf-8") if body is None else body
    # This loader builds only text, lists and mappings, and passes over CloudFormation's tags.
    parameters: dict[str, dict[str, Any]] = yaml.load(text, yaml.BaseLoader).get("Parameters", {})
    return parameters


def check(parameters: dict[str, str]) -> None:
    """Refuses now what CloudFormation would refuse only after the build."""
    rules = declared()
    for name, value in parameters.items():
        if name not in rules:
            raise Stop(f"template.yaml has no parameter `{name}`; it has {', '.join(rules)}")
        if why := _fault(value, rules[name]):
            raise Stop(f"{name} cannot be `{value}`: it {why}")


def _fault(value: str, rule: dict[str, Any]) -> str | None:
    if value not in rule.get("AllowedValues", [value]):
        return f"must be one of {', '.join(rule['AllowedValues'])}"
    if not re.fullmatch(pattern := rule.get("AllowedPattern", ".*"), value):
        return str(rule.get("ConstraintDescription", f"must match {pattern}"))
    if rule["Type"] == "Number":
        if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value):
            return "must be a number"
        if float(value) < float(rule.get("MinValue", value)):
            return f"must be at least {rule['MinValue']}"
        if float(value) > float(rule.get("MaxValue", value)):
            return f"must be at most {rule['MaxValue']}"
    if re.search(r"[\\\"']", value):
        return "must hold no quote or backslash"
    return None


def code_folders() -> list[Path]:
    """Where the template and its parts expect each function."""
    files = [template(), *(ROOT / "infra").rglob("*.yaml")]
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    names = set(re.findall(r"target/lambda/([a-z][a-z-]*)", text))
    return [ROOT / "target/lambda" / name for name in sorted(names)]
