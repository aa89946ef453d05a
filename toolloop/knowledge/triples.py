"""Reads a knowledge graph's facts from CSV, TSV or JSON."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import ToolLoopError
from ..fields import as_text
from ..files import read_text
from ..tables import rows_of
from .reading import json_items

MOST_BYTES = 300_000_000

Triple = tuple[str, str, str, str]
"""Subject, relation, object, and a note on the edge."""

_COLUMNS = (
    r"subject|head|source|from|s|h|entit(y|ie)[1a]?|头?实体1?|主[体语]",
    r"relation(ship)?|predicate|type|label|edge|p|r|关系|谓语",
    r"object|tail|target|to|o|t|entit(y|ie)[2b]?|尾?实体2?|客体|宾语",
)
_SURE_HEADINGS = {"relation", "relationship", "predicate", "关系"}
_FORM = "Write each fact as subject, relation, object."


def triples_in(file: Path) -> Iterator[Triple]:
    text = read_text(file, MOST_BYTES)
    if file.suffix.lower() not in (".json", ".jsonl"):
        return _from_table(text, file.name)
    return (triple for item in json_items(text, file.name) for triple in _from_json(item, file.name))


def _positions(headings: list[str]) -> list[int] | None:
    """Where the three columns are, if this row names them."""
    plain = ["".join(filter(str.isalnum, heading.casefold())) for heading in headings]
    found: list[int] = []
    for names in _COLUMNS:
        found += [
            index for index, name in enumerate(plain) if re.fullmatch(names, name) and index not in found
        ][:1]
    if len(found) == 3:
        return found
    return [0, 1, 2] if len(plain) > 2 and plain[1] in _SURE_HEADINGS else None


def _from_table(text: str, name: str) -> Iterator[Triple]:
    rows = rows_of(text, name)
    top = list(itertools.islice(rows, 5))
    heading = next((index for index, (_, cells) in enumerate(top) if _positions(cells)), None)
    if heading is None:
        positions, top = [0, 1, 2], list(itertools.dropwhile(lambda row: len(row[1]) == 1, top))
        if top and len(top[0][1]) == 2 and all(len(cells) > 2 for _, cells in top[1:]) and top[0][0] == 1:
            raise ToolLoopError(f"Line 1 of {name} may be a title or half a fact. Remove or complete it.")
        width = 3
    else:
        positions, width, top = _positions(top[heading][1]) or [], len(top[heading][1]), top[heading + 1 :]
    for line, cells in itertools.chain(top, rows):
        if not max(positions) < len(cells) <= width or not all(cells[index] for index in positions):
            advice = "Put quotes around a name that holds the separator, or name the columns in a first row."
            raise ToolLoopError(
                f"Line {line} of {name} is not one whole fact. {advice if len(cells) > width else _FORM}"
            )
        yield cells[positions[0]], cells[positions[1]], cells[positions[2]], ""


def _from_json(item: Any, name: str) -> Iterator[Triple]:
    if isinstance(item, list) and len(item) == 3 and not isinstance(item[0], list | dict):
        yield _whole(item, "", name)
    elif isinstance(item, dict) and (positions := _positions(list(item))):
        note = ", ".join(f"{key}: {as_text(value)}" for key, value in _attributes(item))
        yield _whole([list(item.values())[index] for index in positions], note, name)
    elif isinstance(item, dict) and "name" in item:
        yield from (_whole([item["name"], key, value], "", name) for key, value in _attributes(item))
    elif isinstance(item, dict) and (lists := [each for each in item.values() if isinstance(each, list)]):
        for member in itertools.chain(*lists):
            yield from _from_json(member, name)
    else:
        raise ToolLoopError(f"{name} holds {as_text(item)[:80]}, which is not a fact. {_FORM}")


def _attributes(item: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    attributes = item.get("attributes")
    for key, value in attributes.items() if isinstance(attributes, dict) else ():
        yield from (
            (key, each) for each in (value if isinstance(value, list) else [value]) if each not in ("", None)
        )


def _whole(parts: list[Any], note: str, name: str) -> Triple:
    first, relation, last = ("" if part is None else as_text(part).strip() for part in parts)
    if not (first and relation and last):
        raise ToolLoopError(f"{name} holds {as_text(parts)[:80]}, which is not one whole fact. {_FORM}")
    return first, relation, last, note
