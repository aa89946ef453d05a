"""An MCP server on the official SDK, with one tool a page. Given a port it serves HTTP, else stdio."""

import asyncio
import os
import sys

import uvicorn
from mcp import stdio_server, types
from mcp.server import Server

NAMES = ("process_id", "die", "hang", "tell_token")


async def list_tools(_, asked):
    page = int((asked and asked.cursor) or 0)
    following = str(page + 1) if page + 1 < len(NAMES) else None
    return types.ListToolsResult(
        tools=[types.Tool(name=NAMES[page], input_schema={"type": "object"})], next_cursor=following
    )


async def call_tool(_, asked):
    if asked.name == "die":
        os._exit(1)
    await asyncio.sleep(600 * (asked.name == "hang"))
    text = os.environ["TOKEN"] if asked.name == "tell_token" else str(os.getpid())
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)])


async def over_stdio(server):
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    server = Server("test", on_list_tools=list_tools, on_call_tool=call_tool)
    if sys.argv[1:]:
        uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
    else:
        asyncio.run(over_stdio(server))
