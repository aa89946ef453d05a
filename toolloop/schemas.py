"""JSON Schema: checking values, and converting them where nothing is lost."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from .errors import ToolLoopError
from .literals import parse_whole

Json = dict[str, Any]

MAX_REF_HOPS = 32
PYTHON_TYPE_NAMES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "tuple": "array",
    "dict": "object",
}
_SCHEMA_MAPS = ("properties", "$defs", "definitions")
_SCHEMA_VALUES = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?([eE][+-]?\d{1,2})?", re.ASCII)


class Schema:
    """A checked schema. An object that lists its properties takes no others unless it says so."""

    def __init__(self, document: Json, owner: str) -> None:
        self.document: Json = _rewrite(document, _with_json_type_names)
        self.closed: Json = _rewrite(self.document, _without_unlisted_properties)
        kind = validators.validator_for(self.document, default=Draft202012Validator)
        try:
            kind.check_schema(self.document)
        except SchemaError as error:
            raise ToolLoopError(
                f"{owner} is not a valid JSON Schema: at {error.json_path}, {error.message}. "
                "Correct that part."
            ) from None
        self._owner = owner
        self._validator = kind(self.closed, registry=Registry())  # Empty, so that nothing is fetched.

    def convert(self, value: Any) -> Any:
        return self._convert(value, self.document)

    def problem(self, value: Any) -> str | None:
        try:
            error = best_match(self._validator.iter_errors(value))
        except (Unresolvable, RecursionError):
            raise ToolLoopError(
                f"{self._owner} has a $ref that leads nowhere. Point each $ref into its own $defs."
            ) from None
        if error is None:
            return None
        where = ".".join(map(str, error.absolute_path))
        return f"{where}: {error.message[:300]}" if where else error.message[:300]

    def resolve(self, part: Any) -> Json:
        """Follows local `$ref`s."""
        for _ in range(MAX_REF_HOPS):
            if not isinstance(part, dict) or not str(part.get("$ref")).startswith("#"):
                break
            target: Any = self.document
            for name in part["$ref"].split("/")[1:]:
                target = target.get(name, {}) if isinstance(target, dict) else {}
            part = target
        return part if isinstance(part, dict) else {}

    def _fits(self, value: Any, part: Any) -> bool:
        try:
            return self._validator.evolve(schema=part).is_valid(value)
        except (Unresolvable, RecursionError):
            return True  # `problem` reports it.

    def _convert(self, value: Any, part: Any, depth: int = 0) -> Any:
        part = self.resolve(part)
        choices = part.get("anyOf") or part.get("oneOf") or part.get("allOf")
        if choices and depth < MAX_REF_HOPS and not self._fits(value, part):
            converted = (self._convert(value, choice, depth + 1) for choice in choices)
            value = next((each for each in converted if self._fits(each, part)), value)
        kinds = part.get("type", [])
        kinds = [kinds] if isinstance(kinds, str) else kinds
        if not any(self._validator.is_type(value, kind) for kind in kinds):
            candidates = (each for kind in kinds for each in _readings(value, kind))
            value = next(candidates, value)
        if isinstance(value, float) and "integer" in kinds and value.is_integer():
            return int(value)
        if isinstance(value, str) and value not in part.get("enum", [value]):
            alike = [each for each in part["enum"] if str(each).casefold() == value.casefold()]
            return alike[0] if len(alike) == 1 else value
        if isinstance(value, list) and depth < MAX_REF_HOPS:
            return [self._convert(item, part.get("items"), depth + 1) for item in value]
        if isinstance(value, dict):
            properties, required = part.get("properties", {}), part.get("required", [])
            return {
                name: self._convert(item, properties.get(name), depth + 1)
                for name, item in value.items()
                # Models write null for an optional value that they mean to leave out.
                if item is not None or name in required or self._fits(None, properties.get(name, {}))
            }
        return value


def _readings(value: Any, kind: str) -> list[Any]:
    """The value as another type, if that says the same."""
    if kind == "string":
        return [str(value)] if type(value) is int else []
    if not isinstance(value, str):
        return [[value]] if kind == "array" and value is not None else []
    word = value.strip()
    if kind in ("integer", "number") and _NUMBER.fullmatch(word):
        number = json.loads(word)
        return [number] if kind == "number" or number == math.floor(number) else []
    if kind == "boolean" and word.lower() in ("true", "false"):
        return [word.lower() == "true"]
    if kind == "null" and word.lower() in ("null", "none"):
        return [None]
    if kind in ("array", "object"):
        parsed = parse_whole(word)
        if isinstance(parsed, list if kind == "array" else dict):
            return [parsed]
        if kind == "array" and word and not re.search(r"[,，、;\n\[]", word):
            return [[value]]
    return []


def _rewrite(schema: Any, change: Any) -> Any:
    """Applies `change` to a schema and each schema inside it."""
    if isinstance(schema, list):
        return [_rewrite(each, change) for each in schema]
    if not isinstance(schema, dict):
        return schema
    result = dict(schema)
    for key, value in schema.items():
        if key in _SCHEMA_MAPS and isinstance(value, Mapping):
            result[key] = {name: _rewrite(each, change) for name, each in value.items()}
        elif key in _SCHEMA_VALUES:
            result[key] = _rewrite(value, change)
    return change(result)


def _with_json_type_names(schema: Json) -> Json:
    """People and data sets write Python's names for types, and OpenAPI's `nullable`."""
    kind = schema.get("type")
    if kind == "any":
        del schema["type"]
    elif isinstance(kind, str):
        kind = PYTHON_TYPE_NAMES.get(kind.lower(), kind.lower())
        schema["type"] = [kind, "null"] if schema.pop("nullable", False) and kind != "null" else kind
    return schema


def _without_unlisted_properties(schema: Json) -> Json:
    if isinstance(parts := schema.get("allOf"), list):
        for part in filter(lambda part: isinstance(part, dict), parts):
            part.pop("additionalProperties", None)  # Each part lists only some of the properties.
    elif schema.get("properties") and not schema.keys() & {"anyOf", "oneOf", "$ref"}:
        listed, required = schema["properties"], schema.get("required", [])
        if all(name in listed for name in required):
            schema.setdefault("additionalProperties", False)
    return schema


def relocated(schema: Json, pointer: str) -> Json:
    """The schema as it must read once it stands at `pointer` inside another."""

    def move(part: Json) -> Json:
        if str(part.get("$ref")).startswith("#"):
            part["$ref"] = pointer + part["$ref"][1:]
        return {key: value for key, value in part.items() if key not in ("$schema", "$id")}

    moved: Json = _rewrite(schema, move)
    return moved
