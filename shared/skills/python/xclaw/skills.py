"""The class that a skill's file derives from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from xclaw.tools import ToolRegistry


class Skill(ABC):
    """A group of tools. Each subclass that has a `name` is built with no arguments."""

    name: str = ""
    description: str = ""

    @abstractmethod
    def register_tools(self, registry: ToolRegistry, settings: Any) -> None:
        """Passes each of its tools to `registry.register`."""
