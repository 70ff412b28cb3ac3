"""The line to XClaw: one JSON value a line, in each direction."""

from __future__ import annotations

import json
import os
import threading
from typing import Any


class Line:
    def __init__(self) -> None:
        """Takes standard input and output over, also from the programs that a skill starts.

        What they print goes to standard error from then on, and they have nothing to read.
        """
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def receive(self) -> Any:
        return json.loads(self._incoming.readline())

    def send(self, kind: str, body: Any) -> None:
        text = json.dumps({kind: body}, ensure_ascii=False, allow_nan=False)
        # The first break ends whatever a site hook printed before the streams were taken over.
        self._outgoing.write(f"\n{text}\n".encode(errors="replace"))
        self._outgoing.flush()

    def ask(self, request: str, **arguments: Any) -> Any:
        with self._lock:
            self.send("ask", {"request": request, **arguments})
            answer = self.receive()
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer["value"]
