"""Reads values as models write them: JSON, Python, and the slips in between.

Punctuation between values is forgiven. Nothing inside a value is changed, and a value that is
cut short is an error, where repair libraries would complete it by guessing.
"""

import math
import re
from typing import Any

MAX_DEPTH = 48

_SPACE = re.compile(r"(?:\s+|//[^\n]*)*")
_SEPARATORS = re.compile(r"(?:[\s,，]+|//[^\n]*)*")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,99})(\.\d+)?([eE][+-]?\d+)?(?![\w.])", re.ASCII)
_WORD = re.compile(r"[^\W\d][\w.-]*")
_KEYWORD = re.compile(r"([^\W\d]\w*)\s*[=:]")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"} | {c: c for c in "\\/\"'"}
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_QUOTES = {
    '"""': '"""',
    "'''": "'''",
    '"': '"',
    "'": "'",
    "“": "”",
    "‘": "’",
    "<escape>": "<escape>",
    '<|"|>': '<|"|>',
}
_OPENING_QUOTE = re.compile("|".join(map(re.escape, _QUOTES)))
_STRING_ENDS = {
    opening: re.compile(rf"\\.|({re.escape(closing)})", re.DOTALL) for opening, closing in _QUOTES.items()
}


class Malformed(Exception):
    def __init__(self, problem: str, position: int) -> None:
        super().__init__(problem)
        self.position = position


class Cursor:
    """Each method reads from `position` and moves it past what it read."""

    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.position = position

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.position = found.end()
        return found

    def malformed(self, expected: str) -> Malformed:
        rest = self.text[self.position : self.position + 20]
        problem = f"{expected} was expected at {rest!r}" if rest.strip() else "it is cut off"
        return Malformed(problem, self.position)

    def value(self, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise self.malformed("less nesting")
        if self._skip("{"):
            return self._members(depth + 1)
        for opening, closing in ("[]", "()"):
            if self._skip(opening):
                items = []
                while not self._closes(closing):
                    items.append(self.value(depth + 1))
                    self._end_of_value()
                return items
        if (text := self._string()) is not None:
            return text
        if found := self.take(_NUMBER):
            number = float(found[0]) if found[1] or found[2] else int(found[0])
            if math.isfinite(number):
                return number
        elif (word := _WORD.match(self.text, self.position)) and word[0].lower() in _CONSTANTS:
            self.position = word.end()
            return _CONSTANTS[word[0].lower()]
        raise self.malformed("a plain value")

    def call_arguments(self) -> tuple[list[Any], dict[str, Any]]:
        """Reads a Python call's arguments, from after its opening parenthesis."""
        positional: list[Any] = []
        named: dict[str, Any] = {}
        while not self._closes(")"):
            if keyword := self.take(_KEYWORD):
                named[keyword[1]] = self.value(1)
            else:
                positional.append(self.value(1))
            self._end_of_value()
        return positional, named

    def _members(self, depth: int) -> dict[str, Any]:
        members = {}
        while not self._closes("}"):
            key = self._string()
            if key is None and (word := self.take(_WORD)):
                key = word[0]
            if key is None or not self._skip(":："):
                raise self.malformed("a key and a colon")
            members[key] = self.value(depth)
        return members

    def _end_of_value(self) -> None:
        # Without this, [5 -3] would be two numbers and ["a "b" c"] a guess.
        if not (self._skip(",，") or self.text.startswith(("]", ")", "{"), self.position)):
            raise self.malformed("a comma")

    def _string(self) -> str | None:
        opening = self.take(_OPENING_QUOTE)
        if not opening:
            return None
        for found in _STRING_ENDS[opening[0]].finditer(self.text, opening.end()):
            if found[1]:
                self.position = found.end()
                return _unescape(self.text[opening.end() : found.start()])
        self.position = len(self.text)
        raise self.malformed("a closing quote")

    def _skip(self, characters: str) -> bool:
        self.take(_SPACE)
        found = self.text.startswith(tuple(characters), self.position)
        self.position += found
        return found

    def _closes(self, bracket: str) -> bool:
        self.take(_SEPARATORS)
        return self._skip(bracket)


def _unescape(body: str) -> str:
    def replace(found: re.Match[str]) -> str:
        code = found[1]
        return chr(int(code[1:], 16)) if len(code) == 5 else _ESCAPED.get(code, found[0])

    # The round trip joins the two halves of an escaped emoji.
    return _ESCAPE.sub(replace, body).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def parse_whole(text: str) -> Any:
    """The one value that `text` is, or else `text` itself."""
    cursor = Cursor(text)
    try:
        value = cursor.value()
    except Malformed:
        return text
    return text if text[cursor.position :].strip() else value
