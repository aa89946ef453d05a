"""Picks one field out of JSON, as each type that it can honestly be."""

import json
import re
from typing import Any

from .errors import ToolLoopError
from .literals import parse_whole
from .schemas import Schema

_BOOLEAN_WORDS = {"true": True, "yes": True, "是": True, "false": False, "no": False, "否": False}


def field_of(document: str, path: str) -> Any:
    """`path` is a name, or names and positions joined by dots: `tags.0`."""
    value = parse_whole(re.sub(r"\A\s*```\w*|```\s*\Z", "", document))
    if not isinstance(value, dict | list):
        raise ToolLoopError(
            f"This is not a JSON object or list: {document[:80]!r}. Give the LLM an output_schema."
        )
    path = path.strip()
    for part in [path] if isinstance(value, dict) and path in value else re.findall(r"[^.\[\]]+", path):
        members = (
            value if isinstance(value, dict) else dict(enumerate(value)) if isinstance(value, list) else {}
        )
        found = [key for key in members if str(key) == part] or [
            key for key in members if str(key).casefold() == part.casefold()
        ]
        if len(found) != 1:
            known = ", ".join(map(str, list(members)[:20])) or "none"
            raise ToolLoopError(f"The JSON has no field '{part}'. The fields there are: {known}.")
        value = members[found[0]]
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def as_number(value: Any) -> int | float | None:
    number = Schema({"type": "number"}, "A number").convert(value)
    return number if isinstance(number, int | float) else None


def as_integer(value: Any) -> int | None:
    number = as_number(value)
    return int(number) if number is not None and number == int(number) else None


def as_boolean(value: Any) -> bool | None:
    if isinstance(value, str):
        return _BOOLEAN_WORDS.get(value.strip().casefold())
    return bool(value) if value in (0, 1) else None
