"""Tools that only pretend: any definition, answered from a template."""

import json
from typing import Any

from ..errors import ToolLoopError
from ..templates import Template
from .tool import Tool, distinct

_EXAMPLE = '{"name": "…", "description": "…", "parameters": {"type": "object", "properties": {…}}}'


def mock_tools(definition: str, result: str) -> tuple[Tool, ...]:
    """`definition` is OpenAI-style tool JSON, one or a list. `result` may use their arguments."""
    try:
        parsed = json.loads(definition.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise ToolLoopError(
            f"The tool definition is not valid JSON: {error}. Correct it to this form: {_EXAMPLE}"
        ) from None
    entries = parsed if isinstance(parsed, list) and parsed else [parsed]
    template = Template(result)
    return distinct(_mock(entry, template) for entry in entries)


def _mock(entry: Any, template: Template) -> Tool:
    match entry.get("function", entry) if isinstance(entry, dict) else entry:
        case {"name": str(name), **rest} if name.strip():
            parameters = rest.get("parameters") or {}
        case _:
            raise ToolLoopError(f"Each tool definition needs a name. Use this form: {_EXAMPLE}")
    if not isinstance(parameters, dict):
        raise ToolLoopError(f"The 'parameters' of {name} must be a JSON Schema, as in {_EXAMPLE}")

    async def run(arguments: dict[str, Any]) -> str:
        # An optional argument, or one of another tool in the list, is empty when left out.
        absent = dict.fromkeys(template.variables, "")
        return template.render(absent | {"tool": name, "arguments": arguments} | arguments)

    return Tool(name.strip(), str(rest.get("description") or ""), parameters, run)
