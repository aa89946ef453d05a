"""The ways in which models write a call.

A syntax is a pattern for how it starts and a function that reads the rest. The function returns
the calls, or None if it was ordinary text after all, and raises Malformed for a broken call.
Every pattern is bounded, which keeps reading linear.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..literals import Cursor, Malformed, parse_whole
from ..tools.tool import Tool

NAME = r"[^\W\d][\w.-]{0,99}"
GAP = r"\s{0,40}"
LINE_START = r"(?<![^\n])[ \t]{0,8}"


@dataclass(frozen=True)
class Written:
    """A call as the model wrote it, not yet checked."""

    name: str
    arguments: Any = field(default_factory=dict)
    positional: tuple[Any, ...] = ()
    id: str = ""


@dataclass(frozen=True)
class Place:
    """Where in a reply a syntax was found."""

    cursor: Cursor
    start: re.Match[str]
    find_tool: Callable[[str], Tool | None]
    announced: bool
    """A tag such as <tool_call> came just before, so this cannot be ordinary text."""


@dataclass(frozen=True)
class Syntax:
    start: str
    read: Callable[[Place], list[Written] | None]


_NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "action", "recipient_name")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "action_input", "tool_input", "input")
_WRAPPER_KEYS = ("tool_calls", "tool_call", "function_call", "function", "calls", "tool_uses")
_ENVELOPE_KEYS = {"type", "id", "index", "role", "content", "thought", "reasoning", "reason"}
_QUOTE = "[\"'“”]?"
_CALL_KEY = "|".join(dict.fromkeys(_NAME_KEYS + _ARGUMENT_KEYS + _WRAPPER_KEYS))
_NAMED = re.compile(rf"(?:{'|'.join(_NAME_KEYS)}){_QUOTE}{GAP}[:：]{GAP}{_QUOTE}({NAME})")
_HAS_ARGUMENTS = re.compile(rf"(?:arguments|parameters){_QUOTE}{GAP}[:：]")
_PLACEHOLDER = re.compile(r"<[\w ]{1,40}>|\.\.\.|…|(?:tool|function|func)_?name\d?", re.IGNORECASE)

JSON_CALL_START = rf"(?:\[{GAP})?\{{{GAP}{_QUOTE}(?:{_CALL_KEY}|type|id|thought){_QUOTE}{GAP}[:：]"


def _json(place: Place) -> list[Written] | None:
    cursor = place.cursor
    # A list is read one object at a time: models often leave its last bracket off.
    cursor.position = opening = cursor.text.index("{", place.start.start())
    try:
        value = cursor.value()
    except Malformed:
        begun = cursor.text[opening : cursor.position + 40]
        named = _NAMED.search(begun)
        known = named and place.find_tool(named[1])
        cut_off = not cursor.text[cursor.position : cursor.position + 40].strip()
        if place.announced or (known and not _PLACEHOLDER.search(begun[-45:])):
            raise
        if cut_off and (_HAS_ARGUMENTS.search(begun) or re.match(r"\W*tool", begun)):
            raise
        return None
    return _calls_in(value, place)


def _calls_in(value: Any, place: Place) -> list[Written] | None:
    if isinstance(value, list):
        return [call for item in value for call in _calls_in(item, place) or ()] or None
    if not isinstance(value, dict):
        return None
    rest = {key: item for key, item in value.items() if key not in _ENVELOPE_KEYS}
    if len(rest) == 1:
        [(key, inner)] = rest.items()
        if key in _WRAPPER_KEYS and not isinstance(inner, str):
            return _calls_in(inner, place)
        if place.announced and place.find_tool(key) and isinstance(inner, dict):
            return [Written(key, inner)]
    name_key = next((key for key in _NAME_KEYS if isinstance(rest.get(key), str)), None)
    if name_key is None:
        return None
    name = rest.pop(name_key)
    tool = place.find_tool(name)
    argument_key = next((key for key in _ARGUMENT_KEYS if key in rest), None)
    if argument_key is None:
        flat = {key: item for key, item in value.items() if key in rest or key in _properties(tool)}
        flat.pop(name_key, None)
        is_call = place.announced or (tool and flat.keys() <= tool.properties.keys())
        return [Written(name, flat)] if is_call else None
    arguments = rest.pop(argument_key)
    if isinstance(arguments, dict) and arguments.get("type") == "object" and "properties" in arguments:
        return None  # A tool's definition.
    if not place.announced:
        values = arguments.values() if isinstance(arguments, dict) else [arguments]
        if any(isinstance(each, str) and _PLACEHOLDER.fullmatch(each) for each in (name, *values)):
            return None
        if not tool and (rest or not re.fullmatch(NAME, name) or not isinstance(arguments, dict)):
            return None
    return [Written(name, arguments)]


def _properties(tool: Tool | None) -> dict[str, Any]:
    return tool.properties if tool else {}


_FENCE_OPENING = re.compile(r"\s*(?:```\w*\s*)?")


def _name_then_json(place: Place) -> list[Written]:
    place.cursor.take(_FENCE_OPENING)
    return [Written(place.start[1], place.cursor.value())]


def _name_then_json_if_announced(place: Place) -> list[Written] | None:
    meant = place.announced or place.find_tool(place.start[1])
    return _name_then_json(place) if meant else None


def _tagged_values(opening: str, closing: str, end: str) -> Callable[[Place], list[Written]]:
    """Arguments as plain text between tags. The tool's schema gives them their types later."""
    next_value, next_end = re.compile(rf"\s*{opening}"), re.compile(rf"\s*{end}")

    def read(place: Place) -> list[Written]:
        cursor, arguments = place.cursor, {}
        while found := cursor.take(next_value):
            stop = re.compile(closing).search(cursor.text, cursor.position)
            if not stop:
                raise Malformed("it is cut off", len(cursor.text))
            value = cursor.text[cursor.position : stop.start()]
            arguments[found[1].strip()] = value.removeprefix("\n").removesuffix("\n")
            cursor.position = stop.end()
        if not next_end.match(cursor.text, cursor.position):
            raise cursor.malformed("a closing tag")
        return [Written(place.start[1], arguments)]

    return read


_qwen_xml = _tagged_values(r"<parameter=([^>]{1,99})>", "</parameter>", "</(?:function|tool_call)>")
_glm_pairs = _tagged_values(
    r"<arg_key>([^<]{1,99})</arg_key>\s*<arg_value>", "</arg_value>", "(?:</tool_call>)"
)
_invoke = _tagged_values(
    r'<(?:｜DSML｜)?parameter name="([^"]{1,99})"[^>]{0,40}>',
    "</(?:｜DSML｜)?parameter>",
    "</(?:｜DSML｜)?invoke>",
)


def _glm(place: Place) -> list[Written] | None:
    return _glm_pairs(place) if place.announced else None


_LIST_GOES_ON = re.compile(rf"\s*,\s*({NAME})\(")
_STATEMENT_END = re.compile(r"[ \t)\];]*(?=\n|$|<|`)")
_HAS_KEYWORD = re.compile(r"\s*\w+\s*=|\s*[\"']")


def _python(place: Place) -> list[Written] | None:
    cursor, name, calls = place.cursor, place.start[2], list[Written]()
    meant = place.announced or place.find_tool(name.removesuffix(".call"))
    has_values = _HAS_KEYWORD.match(cursor.text, cursor.position)
    if not meant and not (place.start[1] and has_values):
        return None
    while True:
        try:
            positional, named = cursor.call_arguments()
        except Malformed:
            if place.announced or calls or has_values:
                raise
            return None
        calls.append(Written(name.removesuffix(".call"), named, tuple(positional)))
        following = cursor.take(_LIST_GOES_ON)
        if not following:
            return calls if cursor.take(_STATEMENT_END) or place.announced else None
        name = following[1]


_BARE_INPUT = re.compile(r".*?(?=\n\W{0,4}(?:Observation|Thought|Action|Final Answer)\b|\Z)", re.DOTALL)
_OBJECT_AHEAD = re.compile(r"\s*(?:```\w*\s*)?(?=\{)")


def _react(place: Place) -> list[Written]:
    cursor, name = place.cursor, place.start[1]
    if cursor.take(_OBJECT_AHEAD):
        return [Written(name, cursor.value())]
    bare = cursor.take(_BARE_INPUT)
    text = bare[0].strip() if bare else ""
    unquoted = parse_whole(text)
    return [Written(name, unquoted if isinstance(unquoted, str) or unquoted is None else text)]


# The first syntax that matches at a position wins.
SYNTAXES = (
    Syntax(rf"(?:\[{GAP})?\{{{GAP}(?:[\"'“][^\n\"'”]{{1,99}}[\"'”]|\w{{1,99}}){GAP}[:：]", _json),
    Syntax(rf"<function=({NAME})>(?={GAP}\{{)", _name_then_json),  # Llama
    Syntax(rf"<function=({NAME})>", _qwen_xml),
    Syntax(rf'<(?:｜DSML｜)?invoke name="({NAME})">', _invoke),  # DeepSeek V3.2, MiniMax
    Syntax(rf"(?<![\w.-])({NAME})(?:\[CALL_ID\]\w{{1,40}})?\[ARGS\]", _name_then_json),  # Mistral
    Syntax(rf"function<｜tool▁sep｜>({NAME})", _name_then_json),  # DeepSeek V3
    Syntax(rf"(?<![\w.-])({NAME})<｜tool▁sep｜>", _name_then_json),  # DeepSeek V3.1
    Syntax(rf"(?<![\w.-])({NAME}):\d{{1,9}}{GAP}<\|tool_call_argument_begin\|>", _name_then_json),  # Kimi
    Syntax(rf"to=({NAME})[^{{\n]{{0,80}}<\|message\|>", _name_then_json),  # gpt-oss
    Syntax(rf"call:({NAME})(?=\{{)", _name_then_json_if_announced),  # Gemma
    Syntax(rf"(?<=[>\n])({NAME})(?={GAP}(?:<arg_key>|</tool_call>))", _glm),
    Syntax(
        rf"{LINE_START}\**Action\**[:：]\**[ \t]{{0,8}}`?({NAME})`?{GAP}\**Action Input\**[:：]\**",
        _react,
    ),
    Syntax(rf"(?:{LINE_START}|(?<=>))(\[{GAP})?(?:print\()?({NAME})\(", _python),
    Syntax(rf"(?:{LINE_START}|(?<=[>\]]))({NAME}){GAP}(?=\{{)", _name_then_json_if_announced),  # GLM-4
)
