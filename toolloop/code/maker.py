"""make_tool: the model writes a function, and from the next step it is a tool."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..chat import Chat
from ..errors import ToolError
from ..store import Store
from ..tools.tool import Output, Tool, text_parameters
from .functions import function_tool
from .python_tool import unfenced
from .sandbox import DEFAULT_TIMEOUT, LACKS, run_python
from .signatures import signature_of

_TABLES = "CREATE TABLE tools (shelf TEXT, name TEXT, source TEXT NOT NULL, PRIMARY KEY (shelf, name));"
_made_from = functools.lru_cache(256)(function_tool)


class Shelf:
    """Made tools, kept as source under a name."""

    def __init__(self, folder: Path, name: str) -> None:
        self._store, self._name = Store(folder / "made-tools.sqlite", _TABLES), name.strip().casefold()

    def sources(self) -> list[str]:
        with self._store.reading() as db:
            return [row[0] for row in db.execute("SELECT source FROM tools WHERE shelf = ?", [self._name])]

    def keep(self, name: str, source: str) -> None:
        with self._store.writing() as db:
            db.execute("REPLACE INTO tools VALUES (?, ?, ?)", [self._name, name, source])


class ToolMaker(Tool):
    def __init__(self, shelf: Shelf | None = None, timeout: float = DEFAULT_TIMEOUT) -> None:
        parameters = text_parameters(
            code="One Python function, with type hints and a docstring.",
            example="Python that calls the function once, to try it out.",
        )
        super().__init__("make_tool", f"Make a new tool that you can then call. {LACKS}", parameters)
        self._shelf, self._timeout = shelf, timeout
        self._kept = shelf.sources() if shelf else []

    def brings(self, chat: Chat) -> Iterable[Tool]:
        """The chat's own record of calls says what was made, so made tools go wherever it goes."""
        calls = (result.call for result in chat.results if not result.failed)
        made = (call.arguments.get("code", "") for call in calls if call.name == self.name)
        return [_made_from(source, self._timeout) for source in (*self._kept, *made)]

    async def call(self, arguments: dict[str, Any], chat: Chat) -> Output:
        signature = signature_of(unfenced(arguments["code"]))
        name = _made_from(arguments["code"], self._timeout).name
        if name in (tool.name for tool in set(chat.tools) - set(self.brings(chat))):
            raise ToolError(f"There is already a tool called {name}. Use it, or choose another name.")
        if name not in arguments["example"]:
            raise ToolError(f"The example must call the function, as in {name}(...).")
        ran = await run_python(f"{signature.code}\n{unfenced(arguments['example'])}", self._timeout)
        if ran.error:
            raise ToolError(f"The tool was not made, because its example failed: {ran.text}")
        if self._shelf:
            self._shelf.keep(name, arguments["code"])
        return Output(f"{name} is now a tool that you can call. Its example gave: {ran.text or 'nothing'}")
