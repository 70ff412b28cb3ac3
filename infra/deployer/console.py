"""Talking to the operator, and running other programs."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path


class Stop(Exception):
    """Ends the command. Its text names the cause and the next step, and never a secret."""


class Unfinished(Stop):
    """SAM has stopped, but CloudFormation goes on with the change, so nothing may be undone."""


def say(text: str = "") -> None:
    print(text, flush=True)


def row(label: str, items: Iterable[str]) -> None:
    """Prints a line of a summary, if there is anything to list."""
    if listed := ", ".join(items):
        say(f"  {label:<18}{listed}")


def warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr, flush=True)


def confirm(question: str, *, granted: bool, word: str = "yes") -> None:
    if granted:
        return
    try:
        answer = input(f"{question} Type {word} to go on: ")
    except EOFError:
        raise Stop("nobody answered, and nothing was changed; in a script, add --yes") from None
    if answer.strip().lower() != word.lower():
        raise Stop("nothing was changed")


def require(program: str, remedy: str) -> None:
    if not shutil.which(program):
        raise Stop(f"`{program}` is not on PATH; {remedy}")


def run(command: list[str], *, cwd: Path | None = None, capture: bool = False) -> str:
    """The program's own messages go to the operator. With `capture`, its output is returned."""
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, "SAM_CLI_TELEMETRY": "0"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if capture else None,
            encoding="utf-8",
            check=False,
        )
    except OSError as error:
        raise Stop(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode:
        raise Stop(f"`{Path(command[0]).name} {command[1]}` failed; see its messages above")
    return done.stdout or ""
