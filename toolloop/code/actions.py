"""Code actions: the model writes Python in which each tool is a function."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..acting import result_of
from ..calling.answers import structured
from ..calling.checking import InvalidReply, checked
from ..calling.code_format import CODE_TOOL, FINAL_ANSWER, function_name
from ..calling.syntaxes import Written
from ..chat import Chat, Result
from ..errors import ToolError
from ..fields import as_text
from ..images import handle
from ..schemas import Schema
from ..tools.tool import Output, Tool, text_parameters
from .sandbox import run_python


class _Answered(Exception):
    """Stops the code where it calls final_answer."""


class CodeAction(Tool):
    may_answer = True

    def __init__(self, tools: Sequence[Tool], output_schema: Schema | None) -> None:
        super().__init__(CODE_TOOL, "Run Python that calls the other tools.", text_parameters(code=""))
        self._tools = {function_name(tool.name): tool for tool in tools}
        self._output_schema = output_schema

    async def call(self, arguments: dict[str, Any], chat: Chat) -> Output:
        results: list[Result] = []

        async def answer_call(name: str, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
            try:
                if name == FINAL_ANSWER:
                    raise _Answered(self._answer([*positional, *named.values()]))
                tool = self._tools[name]
                [call] = checked([Written(tool.name, _plain(named), tuple(_plain(positional)))], [tool])
            except InvalidReply as problem:
                raise ToolError(str(problem)) from None
            so_far = chat.add(*results)
            results.append(await result_of(call, so_far))
            return _returned(results[-1], len(so_far.images))

        earlier = (step.variables for step in reversed(chat.steps) if isinstance(step, Result))
        functions, variables = [*self._tools, FINAL_ANSWER], next(filter(None, earlier), b"")
        try:
            ran = await run_python(
                arguments["code"], variables=variables, functions=functions, call=answer_call
            )
        except _Answered as answer:
            output = Output(str(answer), is_answer=True)
        else:
            # Small models forget to print, and would then go on blind.
            unprinted = "\n".join(f"{each.call.name} returned {each.text}" for each in results)
            output = Output(ran.text or unprinted, failed=bool(ran.error), variables=ran.variables)
        images = tuple(image for each in results for image in each.images)
        return replace(output, images=images, inner=tuple(results))

    def _answer(self, values: list[Any]) -> str:
        text = as_text(values[0]) if len(values) == 1 else " ".join(map(as_text, values))
        if not text.strip() or values == [None]:
            raise InvalidReply(f"{FINAL_ANSWER} got no answer. Pass it one.")
        return structured(text, self._output_schema) if self._output_schema else text


def _plain(values: Any) -> Any:
    return json.loads(as_text(values))


def _returned(result: Result, images_before: int) -> Any:
    """Numbers and JSON arrive as values: the text "42" times 2 would be "4242"."""
    if result.failed:
        raise ToolError(result.text)
    if result.images and not result.text:
        handles = [handle(images_before + index) for index in range(len(result.images))]
        return handles[0] if len(handles) == 1 else handles
    with contextlib.suppress(ValueError, RecursionError):
        value = json.loads(result.text)
        if isinstance(value, dict | list) or (
            isinstance(value, int | float) and as_text(value) == result.text
        ):
            return value
    return result.text
