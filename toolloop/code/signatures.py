"""Reads a tool's name, description and schema from a function's source, without running it."""

import ast
import json
import re
from dataclasses import dataclass
from typing import Any

from ..errors import ToolError
from ..schemas import PYTHON_TYPE_NAMES, Json

LONGEST_SOURCE = 100_000
_EXAMPLE = 'def area(width: int, height: int) -> int:\n    """What the tool does."""'
_TYPES = PYTHON_TYPE_NAMES | {"sequence": "array", "iterable": "array", "mapping": "object"}
_SECTION = re.compile(
    r"^(?:(?:Args|Arguments|Parameters|Returns?|Raises|参数|返回)[:：]?$|:param |:return)", re.M
)


@dataclass(frozen=True)
class Signature:
    name: str
    description: str
    parameters: Json
    code: str
    """The source, less its @tool decorators."""


def signature_of(source: str) -> Signature:
    """The function marked @tool, or else the last one. Those before it are its helpers."""
    if len(source) > LONGEST_SOURCE:
        raise ToolError(f"The code is over {LONGEST_SOURCE:,} characters. Shorten it.")
    try:
        return _signature(ast.parse(source), source)
    except SyntaxError as error:
        raise ToolError(f"The code has a mistake on line {error.lineno}: {error.msg}. Correct it.") from None
    except (ValueError, RecursionError, MemoryError):
        raise ToolError("The code cannot be read as Python. Simplify it.") from None


def _signature(module: ast.Module, source: str) -> Signature:
    functions = [each for each in module.body if isinstance(each, ast.FunctionDef)]
    if not functions:
        raise ToolError(f"The code has no plain function. Write one like this:\n{_EXAMPLE}")
    marks = {mark: each for each in functions for mark in each.decorator_list if _last_name(mark) == "tool"}
    function = [*functions, *marks.values()][-1]
    given = function.args
    if given.vararg or given.kwarg or given.posonlyargs:
        raise ToolError(f"{function.name} takes *args, **kwargs or /. Give each argument a plain name.")
    defaults = [*[None] * (len(given.args) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    arguments = dict(zip([*given.args, *given.kwonlyargs], defaults, strict=True))
    parameters = {
        "properties": {each.arg: _parameter(each.annotation, default) for each, default in arguments.items()},
        "required": [each.arg for each, default in arguments.items() if default is None],
    }
    # Blanked and not removed, so that an error's line number stays true.
    blank = {line for mark in marks for line in range(mark.lineno, (mark.end_lineno or 0) + 1)}
    code = "\n".join("" if number in blank else line for number, line in enumerate(source.split("\n"), 1))
    return Signature(function.name, *described(ast.get_docstring(function) or "", parameters), code)


def described(docstring: str, parameters: Json) -> tuple[str, Json]:
    """The docstring's opening, and `parameters` with what its Args or :param lines say of each."""
    section = _SECTION.search(docstring)
    opening, rest = (
        (docstring[: section.start()], docstring[section.start() :]) if section else (docstring, "")
    )
    properties = dict(parameters.get("properties", {}))
    for name, schema in properties.items():
        entry = rf"^([ \t]*)(?::param (?:\w+ )?)?{name}(?: ?\([^)\n]*\))?[:：](.*(?:\n\1[ \t]+\S.*)*)"
        if found := re.search(entry, rest, re.MULTILINE):
            properties[name] = {"description": " ".join(found[2].split())} | schema
    return " ".join(opening.split()), parameters | {"properties": properties}


def _parameter(hint: ast.expr | None, default: ast.expr | None) -> Json:
    value = _constant(default)
    implied = {"type": _TYPES[type(value).__name__]} if type(value).__name__ in _TYPES else {}
    if implied == {"type": "integer"}:
        implied = {"type": "number"}  # rate=1 takes 0.5 too.
    return (_schema(hint) if hint else implied) | ({} if value is None else {"default": value})


def _schema(hint: ast.expr) -> Json:
    name = _last_name(hint).lower()
    inner = hint.slice if isinstance(hint, ast.Subscript) else None
    parts = inner.elts if isinstance(inner, ast.Tuple) else [inner] if inner else []
    match hint:
        case ast.Constant(None):
            return {"type": "null"}
        case ast.Constant(str(text)):
            return _schema(ast.parse(text, mode="eval").body)
        case ast.BinOp(left, ast.BitOr(), right):
            return {"anyOf": [_schema(left), _schema(right)]}
        case _ if name in ("optional", "union") and parts:
            return {"anyOf": [*map(_schema, parts), *[{"type": "null"}] * (name == "optional")]}
        case _ if name == "literal" and parts:
            return {"enum": list(map(_constant, parts))}
        case _ if name == "annotated" and parts:
            about = [text for text in map(_constant, parts[1:]) if isinstance(text, str)]
            return _schema(parts[0]) | ({"description": about[0]} if about else {})
        case _ if name in ("any", "object"):
            return {}
        case _ if name in _TYPES:
            has_one_kind = _TYPES[name] == "array" and len(parts) == 1
            return {"type": _TYPES[name]} | ({"items": _schema(parts[0])} if has_one_kind else {})
    raise ToolError(
        f"A model cannot give a value of the type {ast.unparse(hint)}. "
        "Use str, int, float, bool, list, dict or Literal."
    )


def _last_name(node: ast.expr) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
        case ast.Subscript(inner) | ast.Call(inner):
            return _last_name(inner)
    return ""


def _constant(node: ast.expr | None) -> Any:
    try:
        return node and json.loads(json.dumps(ast.literal_eval(node), allow_nan=False))
    except (ValueError, TypeError):
        return None
