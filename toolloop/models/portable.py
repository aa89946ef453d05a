"""Makes a request acceptable to one provider, whoever wrote the chat so far."""

import functools
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace

from ..schemas import Json
from .base import Turn


def turns_for(source: str, turns: tuple[Turn, ...]) -> Iterator[Turn]:
    """Another provider's turn loses its echo, and gets call ids of the one form that all accept."""
    ids: dict[str, str] = {}
    for position, turn in enumerate(turns):
        if turn.role == "assistant":
            is_own = turn.echo and turn.echo.source == source
            ids = {} if is_own else {call.id: f"c{position:05}{n:03}" for n, call in enumerate(turn.calls)}
            turn = turn if is_own else replace(turn, echo=None)
        if ids and turn.calls:
            turn = replace(
                turn, calls=tuple(replace(call, id=ids.get(call.id, call.id)) for call in turn.calls)
            )
        yield turn


def replayed(turn: Turn, said: list[Json], calls: dict[str, Json], id_key: str) -> list[Json]:
    """An assistant's turn for a wire whose echo is a list of parts, with `calls` as they now stand."""
    parts: list[Json] = turn.echo.data if turn.echo and calls else []
    if parts and [part[id_key] for part in parts if id_key in part] == list(calls):
        return [part | calls.get(part.get(id_key, ""), {}) for part in parts]
    # The calls were written in the text, so only the reasoning can go back as it came.
    reasoning = [part for part in parts if "thinking" in part["type"]]
    return [*reasoning, *said, *calls.values()]


@functools.lru_cache(1024)
def wire_name(name: str) -> str:
    """APIs allow 64 ASCII letters, digits, _ and -. The checksum keeps changed names apart."""
    if re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII):
        return name
    plain = re.sub(r"[^A-Za-z0-9]+", "_", name).lstrip("0123456789_")[:55].rstrip("_")
    return f"{plain or 'tool'}_{zlib.crc32(name.encode()) % 16**6:06x}"


def wire_seed(seed: int | None) -> int | None:
    """ComfyUI's seeds have 64 bits. Servers take 31, and some read -1 as "random"."""
    return None if seed is None else seed % (2**31 - 1)


def is_strict(schema: object) -> bool:
    """OpenAI enforces a schema only if each object in it is closed and requires all its properties."""
    if isinstance(schema, list):
        return all(map(is_strict, schema))
    if not isinstance(schema, dict):
        return True
    is_closed = schema.get("additionalProperties") is False
    is_whole = is_closed and set(schema.get("required", ())) == set(schema.get("properties", ()))
    return (schema.get("type") != "object" or is_whole) and all(map(is_strict, schema.values()))


def without_unset(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
