"""How much of a call can be traced to the words of the request."""

import difflib
import json
import re
from collections.abc import Sequence
from typing import Any

from ..chat import Call
from ..tools.tool import Tool

STEM = 5
MOST_NUMBERS = 20
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_WORD = re.compile(r"\d+(?:\.\d+)?|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]")
_FILLER = re.compile(
    "a|an|and|are|as|at|be|by|can|do|for|from|get|give|given|how|i|in|is|it|me|my|of|on|or|s|that|the|this"
    "|to|use|what|when|where|which|who|with|you|your"
)


def words(value: Any) -> set[str]:
    """Stems, numbers and Chinese characters. Names split at capitals, dots and underscores."""
    if isinstance(value, dict | list):
        return set().union(*map(words, value.values() if isinstance(value, dict) else value))
    text = value if isinstance(value, str) else json.dumps(value)
    return set(content_words(text))


def content_words(text: str) -> list[str]:
    found = (word.lower() for word in _WORD.findall(_THOUSANDS.sub("", text)))
    return [_stem(word) for word in found if not _FILLER.fullmatch(word)]


def words_of(calls: Sequence[Call]) -> set[str]:
    return words([[call.name, call.arguments] for call in calls])


def _stem(word: str) -> str:
    return f"{float(word):g}" if word[0].isdecimal() else word.removesuffix("s")[:STEM]


def support(call: Call, tool: Tool, said: set[str]) -> int:
    """One point if the tool is named in what was `said`, and one if its arguments come from there."""
    needed = [value for name, value in call.arguments.items() if name in tool.required or not tool.required]
    return bool(words(tool.name) & said) + all(words(value) & said for value in needed)


def is_foreign(request: str) -> bool:
    """Tools and their arguments are mostly in English, so in another script no match proves nothing."""
    return bool(re.search(r"[^\W\x00-\u024f]{2}", request))


def follows_from(call: Call, earlier: Sequence[Call], said: set[str]) -> bool:
    """Whether the call deals with something that was `said`, and that the `earlier` ones left."""
    if alike := [each.arguments for each in earlier if each.name == call.name]:
        changes = ([value for key, value in call.arguments.items() if old.get(key) != value] for old in alike)
        return any(words(value) <= said for value in min(changes, key=len))
    return bool(words_of([call]) & said - words_of(earlier))


def miscopied(answer: str, sources: Sequence[str]) -> str | None:
    """A long number of the `sources` that the answer has wrong. Small models slip as they add commas."""
    written, known = _long_numbers(answer), _long_numbers(" ".join(sources))
    for number in (known - written) if len(known) < MOST_NUMBERS else ():
        for attempt in written - known:
            is_rounded = abs(int(attempt) - int(number)) <= 1
            if not is_rounded and difflib.SequenceMatcher(None, number, attempt).ratio() >= 0.75:
                return number
    return None


def _long_numbers(text: str) -> set[str]:
    return set(re.findall(r"(?<![\d.])\d{4,30}(?!\d)", _THOUSANDS.sub("", text)))
