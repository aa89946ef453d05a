"""Steps as JSON that can be read back whole: for memory, and for recordings."""

import functools
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from .chat import Message, Plan, Reply, Result, Step
from .schemas import Json

_KINDS: dict[str, type[Any]] = {"message": Message, "reply": Reply, "result": Result, "plan": Plan}
_adapter: Any = functools.cache(TypeAdapter)


def recorded(step: Step) -> Json:
    fields: Json = _adapter(type(step)).dump_python(
        _without_sandbox(step), mode="json", exclude_defaults=True
    )
    return {"type": type(step).__name__.lower(), **fields}


def restored(record: Json) -> Step:
    """Raises ValueError or LookupError for anything that is not a record."""
    return _without_sandbox(_adapter(_KINDS[record["type"]]).validate_python(record))


def _without_sandbox(step: Step) -> Step:
    """A sandbox dump is safe to load only in the process that made it."""
    return replace(step, variables=b"") if isinstance(step, Result) else step
