"""The caller's data. No request names an owner: XClaw knows whose call it is."""

from __future__ import annotations

from typing import Any

from xclaw._line import Line

Rows = list[dict[str, Any]]


class _Own:
    def __init__(self, line: Line, chat_id: int) -> None:
        self._line = line
        self._chat_id = chat_id

    def _ask(self, chat_id: int, request: str, **arguments: Any) -> Any:
        # Otherwise a skill that asks for another chat would take the caller's data for theirs.
        if str(chat_id) != str(self._chat_id):
            raise PermissionError("a skill can use only the data of context.chat_id")
        return self._line.ask(request, **arguments)

    def _rows(self, chat_id: int, request: str, **arguments: Any) -> Rows:
        return [{**row, "chat_id": chat_id} for row in self._ask(chat_id, request, **arguments)]


class Database(_Own):
    async def get_watchlist(self, chat_id: int) -> Rows:
        return self._rows(chat_id, "watchlist")

    async def get_portfolio(self, chat_id: int) -> Rows:
        return self._rows(chat_id, "portfolio")

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"context.db has get_watchlist and get_portfolio, and no {name}")


class FileMemory(_Own):
    def read(self, chat_id: int) -> str:
        return str(self._ask(chat_id, "read_notes"))

    def write(self, chat_id: int, content: str) -> None:
        self._ask(chat_id, "write_notes", content=content)

    def append(self, chat_id: int, content: str) -> None:
        self._ask(chat_id, "append_notes", content=content)


class StructuredMemory(_Own):
    async def add(
        self, chat_id: int, content: str, category: str | None = None, confidence: float = 0.8
    ) -> int:
        memory = {"content": content, "category": category, "confidence": confidence}
        return int(self._ask(chat_id, "remember", **memory))

    async def get_all(self, chat_id: int) -> Rows:
        return self._rows(chat_id, "memories")

    async def semantic_search(self, chat_id: int, query: str, top_k: int = 5) -> Rows:
        return self._rows(chat_id, "search", query=query, top_k=top_k)

    async def archive(self, memory_id: int) -> None:
        self._ask(self._chat_id, "forget", id=memory_id)
