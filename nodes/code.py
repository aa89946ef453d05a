"""Tools that run Python, always in the sandbox."""

from typing import Any

from .. import toolloop
from ..toolloop.code.maker import Shelf
from ..toolloop.code.sandbox import DEFAULT_TIMEOUT
from .host import folders
from .host.graph import digest
from .host.node import Here, LiveNode, Node
from .tools import TOOLS_OUTPUT
from .widgets import integer, line, text

TIMEOUT = integer("timeout", "Seconds that the code may run.", int(DEFAULT_TIMEOUT), 1, 600)
_EXAMPLE = '''def fit_size(width: int, height: int, megapixels: float = 1.0) -> str:
    """Scale an image size to a number of megapixels, keeping its shape.

    Args:
        megapixels: The area to aim for.
    """
    scale = (megapixels * 1024 * 1024 / (width * height)) ** 0.5
    return f"{round(width * scale / 64) * 64} x {round(height * scale / 64) * 64}"
'''


class PythonTool(Node):
    """Gives the model run_python(code), in a sandbox with no files and no network."""

    title, group = "Python Tool", "tools"
    inputs = [TIMEOUT]
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /, timeout: int) -> tuple[Any, ...]:
        return ((toolloop.python_tool(timeout),),)


class FunctionTool(Node):
    """Makes a tool of a Python function that you paste in. It runs in the sandbox."""

    title, group = "Function Tool", "tools"
    inputs = [
        text("code", "A function. Its name, type hints and docstring describe the tool.", _EXAMPLE),
        TIMEOUT,
    ]
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /, code: str, timeout: int) -> tuple[Any, ...]:
        return ((toolloop.function_tool(code, timeout),),)


def _shelf(name: str) -> Shelf | None:
    return Shelf(folders.private(), name) if name.strip() else None


class ToolMaker(Node):
    """Gives the model make_tool(code, example). What it makes is a tool from the next step on."""

    title, group = "Tool Maker", "tools"
    inputs = [
        line("keep_as", "Made tools are kept under this name for later runs. Empty: not kept."),
        TIMEOUT,
    ]
    outputs = [TOOLS_OUTPUT]

    @classmethod
    def fingerprint_inputs(cls, keep_as: str | None = "", **_: Any) -> str:
        if keep_as is None:  # Wired, so not known yet.
            return LiveNode.fingerprint_inputs()
        return digest((shelf := _shelf(keep_as)) and shelf.sources())

    @staticmethod
    async def run(here: Here, /, keep_as: str, timeout: int) -> tuple[Any, ...]:
        return ((toolloop.ToolMaker(_shelf(keep_as), timeout),),)


NODES = [PythonTool, FunctionTool, ToolMaker]
