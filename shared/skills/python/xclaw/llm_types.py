"""A tool's definition, in the formats that models and MCP clients take."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass
class ToolDefinition:
    name: str
    description: str
    input_schema: dict[str, Any]

    def to_openai_function(self) -> dict[str, Any]:
        function = {
            "name": self.name,
            "description": self.description,
            "parameters": self.input_schema,
        }
        return {"type": "function", "function": function}

    def to_mcp_tool(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": self.input_schema,
        }

    @classmethod
    def from_openai_function(cls, data: dict[str, Any]) -> ToolDefinition:
        return cls._read(data.get("function", data), "parameters")

    @classmethod
    def from_mcp_tool(cls, data: dict[str, Any]) -> ToolDefinition:
        return cls._read(data, "inputSchema")

    @classmethod
    def _read(cls, data: dict[str, Any], schema_key: str) -> ToolDefinition:
        schema = data.get(schema_key) or {"type": "object", "properties": {}}
        return cls(data["name"], data.get("description", ""), schema)
