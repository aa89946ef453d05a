"""Cases as people type or save them, and what counts as right."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..chat import Call
from ..errors import ToolLoopError
from ..fields import as_text
from ..knowledge.reading import json_items
from ..literals import parse_whole
from ..schemas import Json
from ..tables import rows_of

MOST_CASES = 10_000
NO_TOOL = "none"
_COLUMNS = {
    "question": ("question", "prompt", "input", "问题"),
    "tool": ("tool", "function", "工具"),
    "arguments": ("arguments", "args", "参数"),
    "answer": ("answer", "expected", "答案"),
}
_COLUMN_OF = {heading: column for column, headings in _COLUMNS.items() for heading in headings}
_FORM = "Write each as: question | tool | arguments | answer."


@dataclass(frozen=True)
class Case:
    """What is left empty is not scored."""

    question: str
    tool: str
    arguments: Json
    answer: str

    def scores(self, calls: Sequence[Call], answer: str | None) -> dict[str, bool]:
        """With no `answer` the run failed, and only the calls before that can count."""
        own, scores = [call for call in calls if call.name == self.tool], {}
        if self.tool == NO_TOOL:
            scores["right tool"] = not calls and answer is not None
        elif self.tool:
            scores |= {"called": bool(calls), "right tool": bool(own)}
        if self.arguments:
            scores["right arguments"] = any(self._has_arguments(call) for call in own or calls)
        if self.answer:
            scores["solved"] = any(_holds(answer or "", each) for each in self.answer.split(" or "))
        return scores

    def _has_arguments(self, call: Call) -> bool:
        given = {name: _plain(value) for name, value in call.arguments.items()}
        return self.tool in ("", call.name) and all(
            given.get(k) == _plain(v) for k, v in self.arguments.items()
        )


def _plain(value: Any) -> str:
    return re.sub(r"\s+|\.0+$", "", as_text(value).casefold())


def _holds(answer: str, expected: str) -> bool:
    """As a whole word or number: 42 is not in 142 or 42.5."""
    answer, expected = (re.sub(r"(?<=\d),(?=\d{3})", "", text.strip()) for text in (answer, expected))
    before, after = r"(?<![a-z\d])(?<!\d\.)", r"(?![a-z\d]|\.0*[1-9])"
    if expected[-1:].isdigit():
        after = r"(?!\d|\.0*[1-9])"
    return bool(re.search(before + re.escape(expected) + after, answer, re.IGNORECASE))


def cases_in(text: str, name: str, tools: Sequence[str]) -> list[Case]:
    is_json = text.lstrip().startswith(("{", "["))
    entries = json_items(text, name) if is_json else _table_entries(text, name)
    cases = [_case(entry, f"Case {number} of {name}", tools) for number, entry in enumerate(entries, 1)]
    if not 0 < len(cases) <= MOST_CASES:
        raise ToolLoopError(f"There are {len(cases):,} cases in {name}. Give 1 to {MOST_CASES:,}. {_FORM}")
    return cases


def _table_entries(text: str, name: str) -> Iterable[Json]:
    rows, headings = [cells for _, cells in rows_of(text, name)], list(_COLUMNS)
    for index, cells in enumerate(rows[:3]):
        if any(_COLUMN_OF.get(cell.casefold()) == "question" for cell in cells):
            rows, headings = rows[index + 1 :], cells
            break
    for cells in rows:
        if len(cells) > len(headings):
            raise ToolLoopError(
                f"'{cells[0]}' has too many cells. Put quotes around one that holds the separator."
            )
        yield dict(zip(headings, cells, strict=False))


def _case(entry: Any, place: str, tools: Sequence[str]) -> Case:
    given = entry.items() if isinstance(entry, dict) else ()
    fields = {_COLUMN_OF.get(key.casefold()): as_text(value) for key, value in given if value is not None}
    question, tool, arguments, answer = (fields.get(column, "").strip() for column in _COLUMNS)
    if not question or not (tool or arguments or answer):
        raise ToolLoopError(f"{place} needs a question, and a tool or an answer to check. {_FORM}")
    known = {name.casefold(): name for name in (*tools, NO_TOOL, "")}
    if tool.casefold() not in known:
        raise ToolLoopError(
            f"{place} expects the tool '{tool}'. Wire it in, or name one of: {', '.join(tools)}, none."
        )
    if not isinstance(expected := parse_whole(arguments or "{}"), dict):
        raise ToolLoopError(f'{place} has arguments that are not a JSON object, such as {{"city": "Oslo"}}.')
    return Case(question, known[tool.casefold()], expected, answer)
