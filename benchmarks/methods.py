"""The ways of giving a model tools that are compared. All ask the same `Model`."""

import asyncio
import contextlib
import functools
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import toolloop
from toolloop import Chat, Model, Options, Sampling, Tool, ToolLoopError
from toolloop.events import Streamed
from toolloop.models.base import Request, Turn
from toolloop.schemas import Json

# The limit ends a model that rambles, whichever method it is under.
SAMPLING = Sampling(temperature=0, max_tokens=256)


@dataclass
class Attempt:
    calls: list[Json] = field(default_factory=list)
    answer: str = ""


async def with_toolloop(
    model: Model, question: str, tools: Sequence[Tool], steps: int, options: Options = Options()
) -> Attempt:
    """With one step, no method runs a tool: the first reply is what counts."""
    chat, options = toolloop.open_turn(Chat(), question), replace(options, sampling=SAMPLING)
    try:
        if steps == 1:
            chat = await toolloop.think(chat, model, tools, options)
        else:
            chat = await toolloop.run(chat, model, tools, options, max_steps=steps)
    except ToolLoopError as error:
        return Attempt([{"name": "the run failed", "arguments": {"cause": str(error)}}])
    calls = [*(result.call for result in chat.results), *chat.pending]
    return Attempt([call.as_json() for call in calls], chat.answer or "")


# The method of arXiv 2407.04997: a worked example, the real tools, a JSON form, and one pattern.
PAPER_PROMPT = """\
You are an assistant that can use tools. First, here is how tools work. Suppose that you had these two:

double: call this to double a number. Its parameters are \
[{{"name": "number", "description": "The number to double", "required": true, "type": "string"}}]
halve: call this to halve a number. Its parameters are \
[{{"name": "number", "description": "The number to halve", "required": true, "type": "string"}}]

To double 42, you would reply {{"tool": "double", "parameters": {{"number": "42"}}}}
To halve 42, you would reply {{"tool": "halve", "parameters": {{"number": "42"}}}}
Those two are only an example and cannot be called. The tools that you really have are these:

{tools}

When you need a tool, reply with JSON in this form, and add nothing before or after it:
{{"tool": "the tool's name", "parameters": {{"a parameter's name": "its value"}}}}
Choose the tool that suits the user's question. If no tool is needed, reply to the user directly.
When you are given a tool's result, use it to answer the user's question."""
PAPER_PATTERN = re.compile(r'\{\s*"tool":\s*"([^"]*)",\s*"parameters":\s*(\{.*?\})\s*\}', re.DOTALL)


async def with_paper(model: Model, question: str, tools: Sequence[Tool], steps: int) -> Attempt:
    listed = "\n".join(
        f"{tool.name}: call this to use it. {tool.description} Its parameters are "
        f"{json.dumps(tool.properties, ensure_ascii=False)}. It requires {tool.required}."
        for tool in tools
    )
    turns, attempt = [Turn("system", PAPER_PROMPT.format(tools=listed)), Turn("user", question)], Attempt()
    for _ in range(steps):
        reply, calls = await _complete(model, turns), []
        for name, arguments in PAPER_PATTERN.findall(reply):
            with contextlib.suppress(ValueError):
                calls.append({"name": name, "arguments": json.loads(arguments)})
        attempt.calls += calls
        if not calls:
            return replace(attempt, answer=reply)
        if steps > 1:
            results = [f"{call['name']} returned: {await _run(tools, **call)}" for call in calls]
            follow_up = "\n".join([*results, "Use this to go on with my question."])
            turns += [Turn("assistant", reply), Turn("user", follow_up)]
    return attempt


async def with_smolagents(
    model: Model, question: str, tools: Sequence[Tool], steps: int, kind: str = "ToolCallingAgent"
) -> Attempt:
    import smolagents
    from smolagents.models import get_clean_message_list, tool_role_conversions

    loop, attempt = asyncio.get_running_loop(), Attempt()
    real_names = {re.sub(r"\W", "_", tool.name): tool.name for tool in tools}  # It takes only identifiers.

    class SharedModel(smolagents.Model):
        def generate(self, messages: Any, stop_sequences: Sequence[str] | None = None, **_: Any) -> Any:
            cleaned = get_clean_message_list(messages, tool_role_conversions, flatten_messages_as_text=True)
            turns = [Turn(smolagents.MessageRole(each["role"]).value, each["content"]) for each in cleaned]
            asked = asyncio.run_coroutine_threadsafe(_complete(model, turns, stop_sequences or ()), loop)
            return smolagents.ChatMessage("assistant", asked.result())

    class SharedTool(smolagents.Tool):
        skip_forward_signature_validation, output_type = True, "string"

        def __init__(self, name: str, tool: Tool) -> None:
            self.name, self.description, self.is_initialized = name, tool.description, True
            self.inputs = {
                key: {"type": "any", "description": ""}
                | part
                | ({} if key in tool.required else {"nullable": True})
                for key, part in tool.properties.items()
            }

        def forward(self, *positional: Any, **arguments: Any) -> str:
            arguments |= dict(zip(self.inputs, positional, strict=False))
            return asyncio.run_coroutine_threadsafe(
                _run(tools, real_names[self.name], arguments), loop
            ).result()

    def drive() -> None:
        shared = [SharedTool(name, tool) for name, tool in zip(real_names, tools, strict=True)]
        agent = getattr(smolagents, kind)(shared, SharedModel(), max_steps=steps, verbosity_level=-1)
        for event in agent.run(question, stream=True):
            if isinstance(event, smolagents.ToolCall) and event.name != "final_answer":
                arguments = event.arguments if isinstance(event.arguments, dict) else {}
                attempt.calls.append({"name": real_names.get(event.name, event.name), "arguments": arguments})
            elif isinstance(event, smolagents.FinalAnswerStep):
                attempt.answer = str(event.output)
            elif isinstance(event, smolagents.ActionStep) and steps == 1:
                return

    await asyncio.to_thread(drive)
    return attempt


async def _complete(model: Model, turns: Sequence[Turn], stops: Sequence[str] = ()) -> str:
    text = ""
    async with contextlib.aclosing(model.stream(Request(tuple(turns), SAMPLING))) as pieces:
        async for piece in pieces:
            text += piece.text if isinstance(piece, Streamed) else ""
            if stop := next((stop for stop in stops if stop in text), None):
                return text.partition(stop)[0]
    return text


async def _run(tools: Sequence[Tool], name: str, arguments: Json) -> str:
    chat = Chat((toolloop.Reply("", (toolloop.Call(name, arguments),)),), tools=tuple(tools))
    return (await toolloop.act(chat)).steps[-1].text


METHODS: dict[str, Callable[[Model, str, Sequence[Tool], int], Awaitable[Attempt]]] = {
    "toolloop": with_toolloop,
    "paper": with_paper,
    "smolagents": with_smolagents,
    "toolloop-unconstrained": functools.partial(with_toolloop, options=Options(constrained=False)),
    "toolloop-code": functools.partial(with_toolloop, options=Options(code_actions=True)),
    "smolagents-code": functools.partial(with_smolagents, kind="CodeAgent"),
}
