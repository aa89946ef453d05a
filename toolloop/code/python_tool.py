"""run_python."""

import re
import textwrap
from typing import Any

from ..errors import ToolError
from ..tools.tool import Tool, text_parameters
from .sandbox import DEFAULT_TIMEOUT, LACKS, run_python


def python_tool(timeout: float = DEFAULT_TIMEOUT) -> Tool:
    async def run(arguments: dict[str, Any]) -> str:
        ran = await run_python(unfenced(arguments["code"]), timeout)
        if ran.error:
            raise ToolError(ran.text)
        return ran.text or "The code printed nothing. Run it again, and print() the result."

    about = f"Run Python code, and get what it prints and its last value. {LACKS}"
    return Tool("run_python", about, text_parameters(code="The Python code."), run)


def unfenced(code: str) -> str:
    """Code as models and people paste it: perhaps in a Markdown fence, perhaps indented."""
    fenced = re.fullmatch(r"```\w*[ \t]*\r?\n(.*)```", code.strip(), re.DOTALL)
    return textwrap.dedent((fenced[1] if fenced else code).lstrip("\ufeff").replace("\r\n", "\n")).strip()
