"""Tools made of Python functions: pasted ones in the sandbox, and a program's own as they are."""

import inspect
from collections.abc import Callable
from typing import Any, cast

from ..errors import ToolError
from ..fields import as_text
from ..tasks import in_thread
from ..tools.tool import Output, Tool
from .python_tool import unfenced
from .sandbox import DEFAULT_TIMEOUT, run_python
from .signatures import described, signature_of


def function_tool(source: str, timeout: float = DEFAULT_TIMEOUT) -> Tool:
    signature = signature_of(unfenced(source))

    async def run(arguments: dict[str, Any]) -> str:
        code = f"{signature.code}\n{signature.name}(**_arguments)"
        ran = await run_python(code, timeout, inputs={"_arguments": arguments})
        if ran.error:
            raise ToolError(ran.text)
        return ran.printed.strip() if ran.value is None else as_text(ran.value)

    return Tool(signature.name, signature.description, signature.parameters, run)


def tool(function: Callable[..., Any]) -> Tool:
    """A decorator for a program's own function, plain or async. It is trusted, so it is not sandboxed."""
    import pydantic

    validating = pydantic.validate_call(function)

    async def run(arguments: dict[str, Any]) -> str | Output:
        if inspect.iscoroutinefunction(function):
            value = await validating(**arguments)
        else:
            value = await in_thread(lambda: validating(**arguments))
        return value if isinstance(value, Output) else "" if value is None else as_text(value)

    schema = pydantic.TypeAdapter(cast(Any, function)).json_schema()
    for part in schema["properties"].values():
        part.pop("title", None)  # It only repeats the name.
    return Tool(function.__name__, *described(inspect.getdoc(function) or "", schema), run)
