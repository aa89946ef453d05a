"""Tools that reach outside ComfyUI: the web, files and MCP servers."""

from typing import Any

from ..toolloop.tools.folder import file_tools
from ..toolloop.tools.mcp import mcp_tools
from ..toolloop.tools.web.fetch import fetch_tool
from ..toolloop.tools.web.guard import Web
from ..toolloop.tools.web.http import METHODS, http_tool
from ..toolloop.tools.web.search import ENGINES, search_tool, wikipedia_tool
from .host import folders
from .host.node import Here, LiveNode
from .tools import TOOLS_OUTPUT
from .widgets import choice, integer, line, text


class SearchTool(LiveNode):
    """Gives the model search_wikipedia(query) or web_search(query)."""

    title, group = "Search Tool", "tools"
    inputs = [
        choice(
            "engine",
            "wikipedia needs nothing. ddgs needs its package. searxng and brave need ToolLoop's settings.",
            ["wikipedia", *ENGINES],
        ),
        line("language", "Which Wikipedia: en, zh, de and so on.", "en"),
        integer("results", "How many results the model gets.", 3, 1, 20),
    ]
    outputs = [TOOLS_OUTPUT]
    flags = {"search_aliases": ["wikipedia", "google", "web"]}

    @staticmethod
    async def run(here: Here, /, engine: str, language: str, results: int) -> tuple[Any, ...]:
        web = Web(folders.settings())
        if engine == "wikipedia":
            return ((wikipedia_tool(web, language, results),),)
        return ((search_tool(web, engine, results),),)


class FetchTool(LiveNode):
    """Gives the model fetch_page(url): a public web page as Markdown, a long one in parts."""

    title, group = "Fetch Tool", "tools"
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /) -> tuple[Any, ...]:
        return ((fetch_tool(Web(folders.settings())),),)


class HttpTool(LiveNode):
    """Makes a tool of a web API, with no code."""

    title, group = "HTTP Tool", "tools"
    inputs = [
        line("name", "What the model calls this tool.", "find_artworks"),
        text(
            "description",
            "Tells the model what the tool does and when to use it.",
            "Find artworks by subject.",
        ),
        line(
            "url",
            "The address, with {name} where an argument goes. A key belongs in ToolLoop's settings.",
            "https://api.artic.edu/api/v1/artworks/search?q={subject}&limit=3&fields=title,artist_title",
        ),
        text(
            "parameters",
            "One a line, such as 'year: integer (when it was made)'. A {name} that is not listed is text.",
        ),
        choice(
            "method",
            "Parameters that are not in the url go in the query, or with POST in a JSON body.",
            METHODS,
        ),
    ]
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /, **inputs: str) -> tuple[Any, ...]:
        return ((http_tool(Web(folders.settings()), **inputs),),)


class FileTools(LiveNode):
    """Gives the model list_files and read_file in one folder, and write_file if you allow it."""

    title, group = "File Tools", "tools"
    inputs = [
        line("folder", "Relative to ComfyUI's input folder, or in a folder that you allowed.", "workspace"),
        choice(
            "access",
            "Writing makes new text files, and never replaces one of yours.",
            ["read", "read and write"],
        ),
    ]
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /, folder: str, access: str) -> tuple[Any, ...]:
        may_write = access == "read and write"
        path = folders.allowed_path(folder) if may_write else folders.readable_path(folder)
        return (file_tools(path, may_write=may_write),)


class McpTools(LiveNode):
    """Gives the model the tools of an MCP server that you have named in your own mcp.json."""

    title, group = "MCP Tools", "tools"
    inputs = [
        line(
            "server",
            "A name under mcpServers in your mcp.json. ToolLoop's settings show where it is.",
            "time",
        ),
        line("only", "The tools to offer, with commas between them. * stands for any text. Empty: all."),
        integer("timeout", "Seconds that the server may take.", 60, 1, 3600, advanced=True),
    ]
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /, server: str, only: str, timeout: int) -> tuple[Any, ...]:
        return (await mcp_tools(folders.mcp_config(), server, only, timeout),)


NODES = [SearchTool, FetchTool, HttpTool, FileTools, McpTools]
