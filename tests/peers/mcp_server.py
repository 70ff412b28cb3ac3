"""A server made with the official SDK, with synthetic figures. It prints its loopback URL."""

import socket

import uvicorn
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("desk")


@server.tool()
def margin(symbol: str, shares: int) -> dict[str, str | int]:
    """融资保证金"""
    return {"symbol": symbol, "margin": shares * 7}


@server.tool()
def version(context: Context) -> str:
    """The protocol that the client speaks."""
    return str(context.protocol_version)


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
