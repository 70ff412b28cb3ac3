"""The official SDK's client. It lists the tools, makes the calls, and prints what it saw.

Its one argument is JSON: `mode`, `calls`, and either `url` and `token` or `command` and `env`.
"""

import asyncio
import json
import sys
from contextlib import AsyncExitStack
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def visit(order: dict[str, Any]) -> dict[str, Any]:
    async with AsyncExitStack() as stack:
        if "url" in order:
            headers = {"Authorization": f"Bearer {order['token']}"}
            http = httpx2.AsyncClient(headers=headers, trust_env=False, timeout=90)
            await stack.enter_async_context(http)
            transport = streamable_http_client(order["url"], http_client=http)
            client = Client(transport, mode=order["mode"])
        else:
            program, *args = order["command"]
            child = StdioServerParameters(command=program, args=args, env=order["env"])
            client = Client(child, mode=order["mode"])
        await stack.enter_async_context(client)
        listed = await client.list_tools()
        results = [await client.call_tool(name, arguments) for name, arguments in order["calls"]]
        return {
            "version": client.protocol_version,
            "tools": [tool.name for tool in listed.tools],
            "results": [result.model_dump(mode="json", by_alias=True) for result in results],
        }


print(json.dumps(asyncio.run(visit(json.loads(sys.argv[1])))))
