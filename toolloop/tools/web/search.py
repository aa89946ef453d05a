"""web_search and search_wikipedia."""

import html
import json
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from ...errors import ToolError, ToolLoopError
from ...extras import extra
from ...network import origin
from ...tasks import in_thread
from ..tool import Tool, text_parameters
from .guard import Web

ENGINES = ("ddgs", "searxng", "brave")
BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
BRAVE_KEY_VARIABLE = "BRAVE_API_KEY"
WIKIPEDIA_URL = "https://{language}.wikipedia.org/w/api.php"

Hit = tuple[str, str, str]
"""A title, an address and an excerpt."""
Search = Callable[[str, int], Awaitable[list[Hit]]]


def search_tool(web: Web, engine: str, results: int = 5) -> Tool:
    search = {"ddgs": _ddgs, "searxng": _searxng, "brave": _brave}[engine](web)
    return _tool("web_search", "Search the web.", search, results)


def wikipedia_tool(web: Web, language: str = "en", results: int = 3, url: str = WIKIPEDIA_URL) -> Tool:
    language = language.strip().lower()
    if not re.fullmatch(r"[a-z]{2,12}(-[a-z]{2,12})*", language):
        raise ToolLoopError(f"'{language}' is not a Wikipedia language. Give its code, such as en or zh.")

    async def search(query: str, count: int) -> list[Hit]:
        asked = {"action": "query", "format": "json", "formatversion": 2}
        asked |= {"generator": "search", "gsrsearch": query, "gsrlimit": count}
        asked |= {"prop": "extracts|info", "inprop": "url", "exintro": 1, "explaintext": 1, "exchars": 900}
        found = await _json(web, url.format(language=language), asked)
        pages = sorted(found.get("query", {}).get("pages", []), key=lambda page: page["index"])
        return [(page["title"], page["fullurl"], page.get("extract", "")) for page in pages]

    return _tool("search_wikipedia", "Look a subject up in Wikipedia.", search, results)


def _tool(name: str, description: str, search: Search, count: int) -> Tool:
    async def run(arguments: dict[str, Any]) -> str:
        hits = (await search(arguments["query"], count))[:count]
        listed = (f"{_plain(title)}\n{url}\n{_plain(excerpt)}" for title, url, excerpt in hits)
        return "\n\n".join(listed) or "Nothing was found. Try other words."

    return Tool(name, description, text_parameters(query="What to look for."), run)


def _plain(text: str) -> str:
    return html.unescape(re.sub(r"</?(?:strong|b|em)>", "", text))


async def _json(web: Web, url: str, query: dict[str, Any], headers: dict[str, str] | None = None) -> Any:
    page = await web.request("GET", url, headers, params=query)
    if page.status >= 400 or "json" not in page.kind:
        raise ToolError(f"The search service answered {page.status}, with no results in JSON.")
    return json.loads(page.data)


def _ddgs(web: Web) -> Search:
    ddgs = extra("ddgs")

    def blocking(query: str, count: int) -> list[Hit]:
        try:
            found = ddgs.DDGS(web.settings.web_proxy or None, timeout=15).text(query, max_results=count)
        except ddgs.exceptions.DDGSException as error:
            raise ToolError(f"The search gave nothing: {str(error)[:200]}") from None
        return [(each["title"], each["href"], each["body"]) for each in found]

    return lambda query, count: in_thread(lambda: blocking(query, count))


def _searxng(web: Web) -> Search:
    if not (url := web.settings.searxng_url.rstrip("/")):
        raise ToolLoopError("No SearXNG server is set. Give its address in ToolLoop's settings.")
    # The user named this server for search, so search alone may reach it.
    web = replace(web, settings=web.settings.model_copy(update={"private_addresses": (origin(url),)}))

    async def search(query: str, _: int) -> list[Hit]:
        found = await _json(web, f"{url.removesuffix('/search')}/search", {"q": query, "format": "json"})
        return [(each["title"], each["url"], each.get("content") or "") for each in found["results"]]

    return search


def _brave(web: Web) -> Search:
    url = BRAVE_URL
    if not (key := web.settings.tool_key(origin(url)) or os.environ.get(BRAVE_KEY_VARIABLE, "").strip()):
        raise ToolLoopError(
            f"Brave Search needs a key. Set {BRAVE_KEY_VARIABLE}, or add a tool key for {origin(url)} "
            "in ToolLoop's settings."
        )

    async def search(query: str, count: int) -> list[Hit]:
        headers = {"X-Subscription-Token": key, "Accept": "application/json"}
        found = (await _json(web, url, {"q": query, "count": count}, headers)).get("web", {})
        return [
            (each["title"], each["url"], each.get("description", "")) for each in found.get("results", [])
        ]

    return search
