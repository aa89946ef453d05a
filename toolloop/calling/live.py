"""Follows a reply as it streams: what may be shown so far, and which calls are complete."""

import re
from collections.abc import Sequence

from ..events import Streamed
from ..tools.tool import Tool
from .code_format import CODE_BLOCK
from .reader import CALL_TAG, LONE_THOUGHT_END, SPECIAL_TOKEN, THOUGHTS, Reading, read
from .syntaxes import GAP, JSON_CALL_START, NAME

LOOKAHEAD = 64
"""A character that could open a call is held back until this many have followed it."""

_THOUGHT_TAG = "|".join(map(re.escape, [*THOUGHTS, *THOUGHTS.values(), LONE_THOUGHT_END]))
_CALL_START = (
    rf"{CALL_TAG}|<tools>|<function=|<invoke |<\|channel\|>(?:commentary|analysis )|<tool_res"
    rf"|(?:```\w{{0,9}}{GAP})?(?:{JSON_CALL_START}|<tool_call>)|\[{NAME}\(\w{{1,40}}="
    r"|\**Action\**[:：](?=[^\n]{0,50}\s{0,4}(?:\**Action|[`{]))"
)


class LiveReply:
    """Showing is cautious: once a call may have begun, the rest waits for `finish`."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = tools
        self._chunks: list[str] = []
        self._length = 0
        self._next_look = 0
        self._unshown = ""
        self._thinking = False
        self._holding = False
        self.glimpse = Reading()
        """The calls so far, as of the last look."""
        names = [re.escape(tool.name) for tool in tools]
        named = (
            rf"|(?:```\w{{0,9}}{GAP})?\[?(?:print\()?(?:{'|'.join(names)})(?:\.call)?(?:\(|{GAP}\{{|\[ARGS)"
        )
        code = f"|{CODE_BLOCK}" if any(tool.may_answer for tool in tools) else ""
        calls = f"|(?P<call>{_CALL_START}{named}{code})" if tools else ""
        self._landmark = re.compile(f"(?P<thought>{_THOUGHT_TAG})|{SPECIAL_TOKEN}{calls}")
        words = ["Action", "functools", "print(", *(tool.name for tool in tools)] if tools else []
        self._words = words
        self._opener = re.compile(
            "|".join([r"[<\[{`]" if tools else r"<|\[/?T|\[/?$", *map(re.escape, words)])
        )

    @property
    def text(self) -> str:
        return "".join(self._chunks)

    def feed(self, chunk: str) -> Streamed:
        self._chunks.append(chunk)
        self._length += len(chunk)
        if self._holding:
            # Looking again only as the reply grows by a fraction keeps the total work linear.
            if self._length > self._next_look:
                self._next_look = self._length * 9 // 8
                self.glimpse = self.finish()
            return Streamed()
        self._unshown += chunk
        return self._release()

    def finish(self) -> Reading:
        return read(self.text, self._tools)

    def _release(self) -> Streamed:
        shown: tuple[list[str], list[str]] = ([], [])
        position, text = 0, self._unshown
        for found in self._landmark.finditer(text):
            if found.lastgroup == "call" and self._thinking:
                continue
            shown[self._thinking].append(text[position : found.start()])
            position = found.end()
            if found.lastgroup == "call":
                self._holding = True
                break
            if found.lastgroup == "thought":
                self._thinking = found[0] in THOUGHTS
        else:
            safe = self._safe_end(text, position)
            shown[self._thinking].append(text[position:safe])
            self._unshown = text[safe:]
        return Streamed("".join(shown[0]), "".join(shown[1]))

    def _safe_end(self, text: str, position: int) -> int:
        if opener := self._opener.search(text, max(position, len(text) - LOOKAHEAD)):
            return opener.start()
        partial = re.search(r"[\w.-]{1,99}$", text[max(position, len(text) - 99) :])
        if partial and any(word.startswith(partial[0]) for word in self._words):
            return len(text) - len(partial[0])
        return len(text)
