"""A scripted agent that knows the trial's tools only through the official MCP client."""

import asyncio
import json
import sys

from mcp import Client


async def reply(turn):
    async with Client(turn["urls"]["mcp"]) as client:
        (tool,) = (await client.list_tools()).tools
        (argument,) = tool.input_schema["required"]
        result = await client.call_tool(tool.name, {argument: turn["input"]})
    if result.is_error:
        return f"Failed: {result.structured_content['error']['message']}"
    return result.structured_content["status"]


print(json.dumps({"output": asyncio.run(reply(json.load(sys.stdin)))}))
