"""What this machine has to carry over, as the product's own reader of settings sees it."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from . import console, project
from .console import Stop

NO_RUST = "install Rust from https://rustup.rs"


class Skill(TypedDict):
    name: str
    kind: str | None
    scripts: list[str]
    hosts: list[str]
    warnings: list[str]
    error: str | None


@dataclass(frozen=True, repr=False)
class Local:
    """The output of `xclaw pack`. It holds secrets, and so has no repr."""

    files: Path
    has_file: bool
    settings: dict[str, str]
    switches: dict[str, bool]
    local_only: list[str]
    sockets: list[str]
    has_model: bool
    model_hosts: dict[str, str]
    serves_api: bool
    code_enabled: bool
    skills: list[Skill]
    strategies: list[str]
    has_persona: bool
    warnings: list[str]


def read(xclaw: str | None, config: Path | None, scratch: Path) -> Local:
    if config and not config.is_file():
        raise Stop(f"the config file {config} does not exist")
    files = scratch / "files"
    command = [xclaw or _installed() or _built(), "pack", str(files)]
    output = console.run(command + ([f"--config={config}"] if config else []), capture=True)
    try:
        return Local(files=files, **json.loads(output))
    except (TypeError, ValueError):
        raise Stop(f"{command[0]} is of another version; name this one's with --xclaw") from None


def _installed() -> str | None:
    """The Python XClaw's command has the same name."""
    found = shutil.which("xclaw")
    if found and subprocess.run([found, "pack", "--help"], capture_output=True).returncode == 0:
        return found
    return None


def _built() -> str:
    console.require("cargo", NO_RUST)
    console.say("Building xclaw, to read the settings")
    command = "cargo build --locked --bin xclaw --message-format json-render-diagnostics"
    lines = console.run(command.split(), cwd=project.ROOT, capture=True).splitlines()
    programs: list[str | None] = [json.loads(line).get("executable") for line in lines]
    return [program for program in programs if program][-1]
