"""A tool made of an address with blanks in it."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote

import httpx

from ...calling.answers import answer_schema
from ...errors import ToolError, ToolLoopError
from ...fields import as_text
from ...network import origin_of
from ..tool import Output, Tool
from .fetch import readable
from .guard import Web

METHODS = ("GET", "POST")
_BLANK = re.compile(r"\{\{?\s*(\w+)\s*\}?\}")


def http_tool(
    web: Web, name: str, description: str, url: str, parameters: str = "", method: str = "GET"
) -> Tool:
    """A parameter with no blank in `url` goes in the query, or with POST, in a JSON body."""
    url = url.strip()
    if not name.strip():
        raise ToolLoopError("It has no name. Give it one that the model will understand.")
    server = re.match(r"https?://[^/?#{}@\s]+(?=[/?]|$)", url)
    if not server:
        raise ToolLoopError(
            "The url must begin with a fixed server, and blanks may only follow it, "
            "as in https://example.com/items/{id}."
        )
    blanks = list(dict.fromkeys(_BLANK.findall(url)))
    listed = answer_schema(parameters, "parameters")
    schema = listed.document if listed else {}
    schema = schema | {
        "properties": {blank: {"type": "string"} for blank in blanks} | schema.get("properties", {}),
        "required": list(dict.fromkeys([*blanks, *schema.get("required", ())])),
    }

    async def run(arguments: dict[str, Any]) -> Output:
        filled = _BLANK.sub(lambda blank: quote(as_text(arguments[blank[1]]), safe=""), url)
        if {".", ".."} & set(filled.partition("?")[0].split("/")):
            raise ToolError("An argument cannot be '.' or '..'.")
        rest = {key: value for key, value in arguments.items() if key not in blanks}
        if method == "GET" and rest:
            filled = str(httpx.URL(filled).copy_merge_params({k: as_text(v) for k, v in rest.items()}))
        key = web.settings.tool_key(origin_of(httpx.URL(server[0])))
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        page = await web.request(method, filled, headers, json=rest if method == "POST" else None)
        return await readable(replace(page, data=page.data.replace(key.encode(), b"[key]")) if key else page)

    return Tool(name.strip(), description, schema, run)
