"""Tools, their results and the registry that holds a file's tools."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum
from typing import Any

from xclaw._owner import Database, FileMemory, StructuredMemory
from xclaw.llm_types import ToolDefinition


class RiskLevel(str, Enum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


@dataclass
class ToolResult:
    content: str
    is_error: bool = False


@dataclass
class ToolContext:
    chat_id: int
    channel: str
    settings: Any = None
    db: Database | None = None
    file_memory: FileMemory | None = None
    structured_memory: StructuredMemory | None = None
    # Always None: they are here for skills that test whether they have them.
    llm: None = None
    scheduler: None = None


class Tool(ABC):
    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def description(self) -> str: ...

    @property
    @abstractmethod
    def parameters(self) -> dict[str, Any]:
        """The JSON Schema of its arguments."""

    @property
    def risk_level(self) -> RiskLevel:
        return RiskLevel.LOW

    @abstractmethod
    async def execute(self, params: dict[str, Any], context: ToolContext) -> ToolResult: ...


class ToolRegistry:
    def __init__(self) -> None:
        self._tools: dict[str, Tool] = {}

    def register(self, tool: Tool) -> None:
        if tool.name in self._tools:
            raise ValueError(f"two tools are named {tool.name!r}")
        self._tools[tool.name] = tool

    def get(self, name: str) -> Tool | None:
        return self._tools.get(name)

    def all_tools(self) -> list[Tool]:
        return list(self._tools.values())

    async def execute(self, name: str, params: dict[str, Any], context: ToolContext) -> ToolResult:
        """Runs a tool. An exception becomes an error result."""
        tool = self.get(name)
        if tool is None:
            return ToolResult(f"没有名为 {name} 的工具。", is_error=True)
        try:
            result: object = tool.execute(params, context)
            if inspect.isawaitable(result):
                result = await result
            if not isinstance(result, ToolResult):
                raise TypeError(f"execute returned {type(result).__name__}, not ToolResult")
        except Exception as error:
            return ToolResult(f"{name} 出错：{type(error).__name__}: {error}", is_error=True)
        return result

    def get_definitions(self, exclude_high_risk: bool = False) -> list[ToolDefinition]:
        return [
            ToolDefinition(tool.name, tool.description, tool.parameters)
            for tool in self.all_tools()
            if not (exclude_high_risk and tool.risk_level == RiskLevel.HIGH)
        ]

    def get_openai_definitions(self, exclude_high_risk: bool = False) -> list[dict[str, Any]]:
        return [tool.to_openai_function() for tool in self.get_definitions(exclude_high_risk)]

    def get_mcp_definitions(self, exclude_high_risk: bool = False) -> list[dict[str, Any]]:
        return [tool.to_mcp_tool() for tool in self.get_definitions(exclude_high_risk)]
