"""Splits a whole reply into its text, its reasoning and the calls written in it."""

import functools
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..literals import Cursor, Malformed
from ..tools.tool import Tool
from .code_format import CODE_BLOCK, CODE_TOOL, is_bare_code
from .syntaxes import GAP, LINE_START, SYNTAXES, Place, Syntax, Written

THOUGHTS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "[THINK]": "[/THINK]",
    "<|channel|>analysis<|message|>": "<|end|>",
}
LONE_THOUGHT_END = "</think>"
CALL_TAG = (
    r"<(?:tool_calls?|function_calls?|start_function_call|minimax:tool_call|｜DSML｜function_calls)>"
    r"|<\|(?:tool_calls?|tool_call_start|tool_calls_section_begin|tool_call_begin|python_tag)\|?>"
    r"|<｜tool▁calls?▁begin｜>|\[TOOL_(?:CALLS|REQUEST)\]|```tool_(?:code|call)\b|functools(?=\[)"
)
SPECIAL_TOKEN = (
    r"<\|(?:start\|>assistant|channel\|>final<\|message\|>"
    r"|(?:return|end|im_end|eot_id|eom_id|end_of_text|endoftext)\|>)"
    r"|<end_of_turn>|<｜end▁of▁sentence｜>"
)
_INVENTED_RESULT = (
    rf"{LINE_START}\**(?:Observation|Result|Tool (?:result|output|response))\**[:：]"
    r"|<tool_(?:response|result)>|```tool_output|\[TOOL_RESULTS\]|<｜tool▁outputs?▁begin｜>"
)
_SAMPLE_CODE = r"```(?!json|xml|tool)[a-zA-Z][\w+#-]{0,20}[ \t]{0,8}\r?\n|(?<!`)`[^`\n]{1,400}`(?!`)"
_THOUGHT = rf"(?:{LINE_START}|(?<=>))(?:{'|'.join(map(re.escape, THOUGHTS))})"
_LANDMARKS = {
    "thought": _THOUGHT,
    "lone_thought_end": LONE_THOUGHT_END,
    "special": SPECIAL_TOKEN,
    "sample": _SAMPLE_CODE,
}
_CALL_LANDMARKS = {"tag": CALL_TAG, "invented": _INVENTED_RESULT} | {
    f"syntax{index}": syntax.start for index, syntax in enumerate(SYNTAXES)
}
_ONLY_CODE = re.compile(r"(?:```(?:python|py)\s|`(?!`))([^`]*)`{1,3}")
_EMPTY_LIST = re.compile(r"\s*\[\s*\]")
_BEFORE_A_CALL = re.compile(r"(?:```\w{0,20}|<tools>|<\|channel\|>\w{1,20}|Action:|\[|\s){1,40}\Z")
_FINAL_ANSWER = re.compile(rf"\A(?:Thought:(.*?)\n)?{GAP}Final Answer:", re.DOTALL)


@dataclass
class Reading:
    text: str = ""
    """The answer, or what the model said before its calls."""
    reasoning: str = ""
    calls: list[Written] = field(default_factory=list)
    problem: str | None = None
    """Why the reply is neither calls nor an answer, in words for the model."""
    declined: bool = False
    """The model wrote an empty list of calls."""
    ran_on: bool = False
    """After its calls the model went on to invent their results."""


class ToolNames:
    """Finds a tool by its name, forgiving case, punctuation and a namespace in front."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self._exact = {tool.name: tool for tool in tools}
        self._alike: dict[str, Tool | None] = {}
        for name, tool in self._exact.items():
            self._alike[_bare(name)] = None if _bare(name) in self._alike else tool

    def __call__(self, name: str) -> Tool | None:
        unqualified = re.sub(r"^(?:functions|tools|default_api)\.", "", name)
        return self._exact.get(name) or self._exact.get(unqualified) or self._alike.get(_bare(unqualified))


def _bare(name: str) -> str:
    return re.sub(r"[._-]", "", name).casefold()


def read(reply: str, tools: Iterable[Tool] = ()) -> Reading:
    """With no tools, nothing is a call."""
    tools = tuple(tools)
    if any(tool.may_answer for tool in tools) and is_bare_code((plain := read(reply)).text, tools):
        return Reading(reasoning=plain.reasoning, calls=[Written(CODE_TOOL, {"code": plain.text})])
    reading = _Scan(reply, tools).run()
    # Code amid prose is a sample. Code that is the whole reply may be the call itself.
    if tools and not reading.calls and (code := _ONLY_CODE.fullmatch(reading.text)):
        inner = _Scan(code[1].strip(), tools).run()
        if inner.calls and not inner.text and not inner.problem:
            return Reading(reasoning=reading.reasoning, calls=inner.calls)
    return reading


@functools.cache
def _landmarks(with_calls: bool, with_code: bool) -> re.Pattern[str]:
    patterns = (
        ({"code": CODE_BLOCK} if with_code else {}) | _LANDMARKS | (_CALL_LANDMARKS if with_calls else {})
    )
    return re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items()))


class _Scan:
    def __init__(self, reply: str, tools: tuple[Tool, ...]) -> None:
        self._reply = reply
        self._cursor = Cursor(reply)
        self._find_tool = ToolNames(tools)
        self._landmarks = _landmarks(bool(tools), any(tool.may_answer for tool in tools))
        self._reading = Reading()
        self._thoughts: list[str] = []
        self._prose: list[str] = []
        self._prose_from: int | None = 0
        """None once the calls have begun: what follows them is not for the user."""
        self._awaiting_call = False
        self._thought_end = reply.find(LONE_THOUGHT_END)

    def run(self) -> Reading:
        cursor = self._cursor
        while not self._reading.ran_on and (found := self._landmarks.search(self._reply, cursor.position)):
            cursor.position = found.end()
            kind = str(found.lastgroup)
            if kind.startswith("syntax"):
                self._call(SYNTAXES[int(kind.removeprefix("syntax"))], found.start())
            else:
                getattr(self, f"_{kind}")(found)
        self._cut(len(self._reply), None)
        reading = self._reading
        if self._awaiting_call:
            reading.problem = reading.problem or "The call is empty or cut off."
        reading.text = "".join(self._prose).strip()
        if reading.calls or reading.problem or reading.declined:
            reading.text = reading.text[:-200] + _BEFORE_A_CALL.sub("", reading.text[-200:])
        elif final := _FINAL_ANSWER.match(reading.text):
            self._thoughts.append(final[1] or "")
            reading.text = reading.text[final.end() :].strip()
        reading.reasoning = "\n".join(filter(None, map(str.strip, self._thoughts)))
        return reading

    def _cut(self, start: int, end: int | None) -> None:
        """Leaves `start:end` out of the text."""
        if self._prose_from is not None:
            self._prose.append(self._reply[self._prose_from : start])
            self._prose_from = end

    def _thought(self, found: re.Match[str]) -> None:
        closing = THOUGHTS[found[0].strip()]
        end = self._reply.find(closing, found.end())
        if end < 0:
            end = len(self._reply)
            self._reading.problem = "Your reasoning never ended. Think briefly, then reply."
        self._thoughts.append(self._reply[found.end() : end])
        self._cursor.position = min(end + len(closing), len(self._reply))
        self._cut(found.start(), self._cursor.position)
        self._thought_end = -1

    def _lone_thought_end(self, found: re.Match[str]) -> None:
        """The chat template opened the reasoning, so all before this tag was reasoning."""
        if self._thoughts:
            return
        self._thoughts.append(self._reply[: found.start()])
        self._reading, self._prose, self._prose_from = Reading(), [], found.end()
        self._awaiting_call, self._thought_end = False, -1

    def _invented(self, found: re.Match[str]) -> None:
        if self._reading.calls:
            self._reading.ran_on = self._thought_end < found.start()
        elif found[0].startswith(("<", "`", "[")):
            self._reading.problem = "You wrote a tool's result yourself. Write only the call."
            self._cut(found.start(), None)

    def _special(self, found: re.Match[str]) -> None:
        self._cut(found.start(), found.end())

    def _sample(self, found: re.Match[str]) -> None:
        if found[0].startswith("```") and not self._awaiting_call:
            end = self._reply.find("```", found.end())
            self._skip_to(found.end(), len(self._reply) if end < 0 else end + 3)

    def _code(self, found: re.Match[str]) -> None:
        """The first block is the action. What follows it can only guess at its output."""
        closing = re.compile("</code>" if found[0] == "<code>" else "```").search(self._reply, found.end())
        if found.start() < self._thought_end:
            self._cursor.position = self._thought_end
            return
        self._cut(found.start(), None)
        self._reading.ran_on = bool(closing)
        if closing:
            code = self._reply[found.end() : closing.start()].strip("\r\n")
            self._reading.calls = [Written(CODE_TOOL, {"code": textwrap.dedent(code)})]
        else:
            self._reading.problem = "The code block is cut off."
            self._cursor.position = len(self._reply)

    def _skip_to(self, start: int, end: int) -> None:
        """Something left open in reasoning must not swallow the tag that ends the reasoning."""
        self._cursor.position = self._thought_end if start <= self._thought_end < end else end

    def _tag(self, found: re.Match[str]) -> None:
        self._cut(found.start(), None)
        self._awaiting_call = not self._cursor.take(_EMPTY_LIST)
        self._reading.declined |= not self._awaiting_call

    def _call(self, syntax: Syntax, start: int) -> None:
        found = re.compile(syntax.start).match(self._reply, start)
        assert found
        try:
            calls = syntax.read(Place(self._cursor, found, self._find_tool, self._awaiting_call))
        except Malformed as error:
            self._reading.problem = self._reading.problem or f"The call is malformed: {error}."
            self._cut(start, None)
            self._skip_to(found.end(), max(error.position, found.end()))
            return
        if calls is None:
            self._skip_to(found.end(), max(self._cursor.position, start + 1))
            return
        self._reading.calls += calls
        self._awaiting_call = False
        self._cut(start, None)
