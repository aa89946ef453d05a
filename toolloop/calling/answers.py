"""Structured answers: the schema that an answer must fit, and finding the answer in a reply."""

import json
import re
from typing import Any

from ..errors import ToolLoopError
from ..literals import Cursor, Malformed, parse_whole
from ..schemas import Json, Schema
from .checking import InvalidReply

_TYPES = {
    "string": ("", "text", "string", "str", "文本"),
    "integer": ("integer", "int", "整数"),
    "number": ("number", "float", "数字"),
    "boolean": ("boolean", "bool", "yes/no", "布尔"),
}
_PLURALS = {f"{name}s": name for names in _TYPES.values() for name in names if name}
LONGEST_LINE = 10_000
DEEPEST_LIST = 4
_NUMBER = r"-?\d{1,30}(?:\.\d{1,30})?"
_FIELD = re.compile(
    r"(?:[-*]\s+)?(?P<name>[^\W\d][\w ]*?)\s*(?:[:：]\s*(?P<type>[^#(（]*?))?\s*"
    r"(?:[(（](?P<about>.*)[)）]|#(?P<comment>.*))?"
)
_RANGED = re.compile(rf"(\w*?)\s*({_NUMBER})\s*(?:-|–|~|\.\.|to)\s*({_NUMBER})")
_SEPARATOR = re.compile(r"[,，;](?![^(（]*[)）])")
_FORMS = "name: text, name: integer 1-10, name: number, name: boolean, name: a | b, name: list of text"


def answer_schema(source: str, owner: str = "output_schema") -> Schema | None:
    """`source` is a JSON Schema, or a list of fields such as `score: integer 1-10 (why)`."""
    source = source.strip()
    if not source:
        return None
    if not source.startswith("{"):
        return Schema(_from_fields(source, owner), owner)
    try:
        document = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise ToolLoopError(
            f"{owner} is not valid JSON: {error}. Correct it, or list the fields, one a line: {_FORMS}."
        ) from None
    if not document.keys() & {"type", "properties", "anyOf", "oneOf", "allOf", "enum", "$ref"}:
        raise ToolLoopError(
            f"{owner} is JSON but not a JSON Schema, so any answer would pass. "
            f"Give it a 'type', or list the fields, one a line: {_FORMS}."
        )
    return Schema({"type": "object"} | document if "properties" in document else document, owner)


def _from_fields(source: str, owner: str) -> Json:
    properties = {}
    for line in source.splitlines():
        if len(line) > LONGEST_LINE:
            raise ToolLoopError(f"{owner} has a line of over {LONGEST_LINE:,} characters. Shorten it.")
        # With runs of spaces, the patterns would take minutes.
        fields, mark, comment = " ".join(line.split()).partition("#")
        *others, last = _SEPARATOR.split(fields)
        for entry in filter(None, map(str.strip, (*others, last + mark + comment))):
            field = _FIELD.fullmatch(entry)
            schema = _field_type(field["type"] or "") if field else None
            if not field or schema is None or field["name"] in properties:
                raise ToolLoopError(
                    f"{owner} cannot use the field '{entry}'. Name each field once, in one of "
                    f"these forms: {_FORMS}. A description goes after it, in parentheses."
                )
            about = (field["about"] or field["comment"] or "").strip()
            properties[field["name"]] = schema | ({"description": about} if about else {})
    return {"type": "object", "properties": properties, "required": list(properties)}


def _field_type(words: str, depth: int = 0) -> Json | None:
    if "|" in words and not words.lower().startswith("list"):
        return {"type": "string", "enum": [choice.strip() for choice in words.split("|")]}
    if listed := re.fullmatch(r"(?:list|array|列表)(?:\s+of)?\s*(.*)", words, re.IGNORECASE):
        singular = _PLURALS.get(listed[1].lower(), listed[1])
        items = _field_type(singular, depth + 1) if depth < DEEPEST_LIST else None
        return items and {"type": "array", "items": items}
    bounds = {}
    if ranged := _RANGED.fullmatch(words):
        low, high = sorted(float(each) if "." in each else int(each) for each in ranged.groups()[1:])
        words, bounds = (
            ranged[1] or ("number" if "." in words.replace("..", "") else "integer"),
            {"minimum": low, "maximum": high},
        )
    kind = next((kind for kind, names in _TYPES.items() if words.lower() in names), None)
    return None if kind is None else {"type": kind, **bounds}


def instructions(schema: Schema) -> str:
    document = json.dumps(schema.document, ensure_ascii=False)
    return f"Give your answer as JSON alone, with no other text. It must fit this JSON Schema: {document}"


def structured(text: str, schema: Schema) -> str:
    """The bare JSON of the first value in `text` that fits."""
    problem = None
    for value in _values_in(text):
        value = schema.convert(value)
        found = schema.problem(value)
        if found is None:
            return json.dumps(value, ensure_ascii=False)
        problem = problem or found
    raise InvalidReply(f"The answer does not fit the JSON Schema: {problem}.")


def _values_in(text: str) -> list[Any]:
    values, cursor = [], Cursor(text)
    while opening := re.compile(r"[{\[]").search(text, cursor.position):
        cursor.position = opening.start()
        try:
            values.append(cursor.value())
        except Malformed:
            # Past the whole broken value, so that a part of it is never taken for the answer.
            cursor.position = max(cursor.position, opening.end())
    return [*values, parse_whole(text)]
