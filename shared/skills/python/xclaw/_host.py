"""Loads one skill's file, and describes its tools or runs one of them."""

from __future__ import annotations

import os
import sys
import traceback
from types import ModuleType, SimpleNamespace
from typing import Any

from xclaw._line import Line
from xclaw._owner import Database, FileMemory, StructuredMemory
from xclaw.skills import Skill
from xclaw.tools import RiskLevel, ToolContext, ToolRegistry, ToolResult


class Settings(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the setting {name} is not shown to skills")


def load(source: str, file: str, settings: Settings) -> tuple[list[Skill], ToolRegistry]:
    # A name of its own, so that a file called json.py can still import json.
    module = ModuleType("xclaw_skill")
    module.__file__ = file
    sys.modules[module.__name__] = module
    exec(compile(source, file, "exec", dont_inherit=True), vars(module))

    classes = [it for it in vars(module).values() if isinstance(it, type) and issubclass(it, Skill)]
    skills = [each() for each in dict.fromkeys(classes) if each.name]
    if not skills:
        raise LookupError("the file has no subclass of Skill with a name")
    registry = ToolRegistry()
    for skill in skills:
        skill.register_tools(registry, settings)
    return skills, registry


def describe(skills: list[Skill], registry: ToolRegistry) -> dict[str, Any]:
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "risk": RiskLevel(tool.risk_level).value,
        }
        for tool in registry.all_tools()
    ]
    return {"description": "; ".join(filter(None, (s.description for s in skills))), "tools": tools}


def run(line: Line, registry: ToolRegistry, settings: Settings, call: dict[str, Any]) -> ToolResult:
    # It takes as long to import as the interpreter takes to start, and describing does not need it.
    import asyncio

    chat_id = call["chat_id"]
    context = ToolContext(
        chat_id=chat_id,
        channel=call["channel"],
        settings=settings,
        db=Database(line, chat_id),
        file_memory=FileMemory(line, chat_id),
        structured_memory=StructuredMemory(line, chat_id),
    )
    return asyncio.run(registry.execute(call["tool"], call["params"], context))


def explain(error: BaseException, file: str) -> str:
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f" (line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


def main() -> None:
    line = Line()
    job = line.receive()
    settings = Settings(**job["settings"])
    try:
        skills, registry = load(job["source"], job["file"], settings)
        if job["call"] is None:
            line.send("done", describe(skills, registry))
        else:
            result = run(line, registry, settings, job["call"])
            line.send("done", {"content": str(result.content), "is_error": bool(result.is_error)})
    except BaseException as error:
        line.send("failed", explain(error, job["file"]))
    # Threads that the skill left running would keep the interpreter alive.
    os._exit(0)
