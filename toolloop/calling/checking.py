"""Turns a call as it was written into one that may run."""

from collections.abc import Sequence
from typing import Any

from ..chat import Call
from ..literals import parse_whole
from ..tools.tool import Tool
from .reader import ToolNames
from .syntaxes import Written


class InvalidReply(Exception):
    """Its message is for the model."""


class UnknownTool(InvalidReply):
    pass


def checked(written: Sequence[Written], tools: Sequence[Tool]) -> tuple[Call, ...]:
    """One invalid call voids them all, so that the model's next try repeats no side effect."""
    find_tool = ToolNames(tools)
    calls: list[Call] = []
    for each in written:
        tool = find_tool(each.name)
        if tool is None:
            offered = ", ".join(tool.name for tool in tools) or "none"
            raise UnknownTool(f"There is no tool called {each.name}. The tools are: {offered}.")
        arguments = tool.schema.convert(_named_arguments(each, tool))
        if problem := tool.schema.problem(arguments):
            raise InvalidReply(f"The arguments of {tool.name} are wrong: {problem}.")
        has_own_id = each.id and all(call.id != each.id for call in calls)
        calls.append(Call(tool.name, arguments, each.id) if has_own_id else Call(tool.name, arguments))
    return tuple(calls)


def _named_arguments(written: Written, tool: Tool) -> dict[str, Any]:
    arguments = written.arguments
    if arguments in (None, "", []):
        arguments = {}
    elif isinstance(arguments, str) and arguments.lstrip().startswith(("{", '"{')):
        arguments = parse_whole(arguments)
        if isinstance(arguments, str):
            arguments = parse_whole(arguments)  # Some servers encode them twice.
    elif isinstance(arguments, str) and (only := _only_text_parameter(tool)):
        arguments = {only: arguments}
    if not isinstance(arguments, dict):
        raise InvalidReply(f"The arguments of {tool.name} are not one whole JSON object.")
    by_position = dict(zip(tool.properties, written.positional, strict=False))
    if len(by_position) < len(written.positional) or by_position.keys() & arguments.keys():
        raise InvalidReply(f"Give each argument of {tool.name} by its name.")
    return by_position | arguments


def _only_text_parameter(tool: Tool) -> str | None:
    match tool.required or list(tool.properties):
        case [name] if tool.schema.resolve(tool.properties.get(name)).get("type") == "string":
            return name
    return None
