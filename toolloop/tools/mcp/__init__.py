"""The tools of an MCP server that the user has named in their own file."""

import base64
import contextlib
import fnmatch
import json
import re
from pathlib import Path
from typing import Any

from ...errors import ToolError, ToolLoopError
from ...images import Picture
from ..tool import Output, Tool
from .config import server_named
from .sessions import Session, session_for

MOST_PAGES = 100


async def mcp_tools(config: Path, server: str, only: str = "", timeout: float = 60) -> tuple[Tool, ...]:
    """`only` lists the tools to offer, by name or by a pattern with *. Empty offers all."""
    session = session_for(server.strip(), server_named(config, server))
    if session.is_open:
        with contextlib.suppress(ToolError):  # A server that has died since the last run starts afresh.
            await session.use(lambda client: client.list_tools(), timeout)
    listed = await session.use(_all_tools, timeout)
    wanted: list[Any] = []
    for pattern in re.findall(r"[^,，;\s]+", only.casefold()) or ["*"]:
        if not (matches := [each for each in listed if fnmatch.fnmatchcase(each.name.casefold(), pattern)]):
            names = ", ".join(each.name for each in listed) or "none"
            raise ToolLoopError(f"{server} has no tool that matches '{pattern}'. Its tools are: {names}.")
        wanted += [each for each in matches if each not in wanted]
    return tuple(_tool(session, each, timeout) for each in wanted)


async def _all_tools(client: Any) -> list[Any]:
    tools, cursor = [], None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _tool(session: Session, listed: Any, timeout: float) -> Tool:
    async def run(arguments: dict[str, Any]) -> Output:
        result = await session.use(lambda client: client.call_tool(listed.name, arguments), timeout)
        images = (Picture.from_bytes(base64.b64decode(p.data)) for p in result.content if p.type == "image")
        text = "\n".join(_text(part) for part in result.content if part.type != "image")
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        return Output(session.config.without_secrets(text), tuple(images), failed=bool(result.is_error))

    return Tool(listed.name, listed.description or "", listed.input_schema, run)


def _text(part: Any) -> str:
    part = getattr(part, "resource", part)
    text: str = getattr(part, "text", None) or f"[Not shown: {getattr(part, 'uri', None) or part.type}]"
    return text
