"""A shop on the official Python SDK, over stdio or, with --http, over Streamable HTTP."""

import socket
import sys

import uvicorn
from mcp.server import MCPServer

shop = MCPServer("shop", log_level="CRITICAL")


@shop.tool()
def get_order(id: str) -> dict[str, str]:
    return {"id": id}


@shop.tool()
def refund(id: str) -> str:
    return f"refunded {id}"


@shop.tool()
def send_email(to: str) -> str:
    return f"sent to {to}"


@shop.tool()
def write() -> str:
    raise RuntimeError("a bug, after the work was done")


@shop.tool()
def delete_account() -> str:
    return "deleted"


@shop.resource("shop://hours")
def hours() -> str:
    return "Open daily"


if "--http" in sys.argv:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"listening at http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(shop.streamable_http_app(), log_level="critical")).run([listener])
else:
    shop.run()
