"""Think and act. The canvas loop and `run` both repeat these same two."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import replace

from .calling.asking import ask
from .chat import Call, Chat, Message, Plan, Reply, Result, names
from .errors import ToolError, ToolLoopError
from .events import report
from .images import Picture, handle
from .models.base import Model
from .options import Options
from .tools.tool import Output, Tool, distinct

LONGEST_RESULT = 20_000
PLANNING = """\
Do not answer yet. Write a short numbered plan for what is still to do. If a step has gone wrong, \
say what to change. Your tools:
{tools}"""


def open_turn(chat: Chat, prompt: str, images: Iterable[Picture] = (), author: str = "") -> Chat:
    """Adds the prompt, unless its author has added it already and the turn is still going."""
    images = tuple(images)
    asked = chat.mid_turn and any(isinstance(step, Message) and step.author == author for step in chat.turn)
    return chat if asked or not (prompt.strip() or images) else chat.add(Message(prompt, images, author))


async def think(chat: Chat, model: Model, tools: Iterable[Tool] = (), options: Options = Options()) -> Chat:
    """Returns the chat with one more reply: valid calls, or an answer."""
    chat.check_calls_ran()
    if not (chat.mid_turn or isinstance(chat.last, Message)):
        raise ToolLoopError("There is nothing to reply to. Fill in the prompt, or add a user message.")
    offered = distinct(tools)
    if (seed := options.sampling.seed) is not None:  # Or a step that went wrong would go wrong again.
        seed += sum(isinstance(step, Reply) for step in chat.steps)
        options = replace(options, sampling=replace(options.sampling, seed=seed))
    reply, request = await ask(chat, model, offered, options)
    report(reply)
    return replace(chat.add(reply), tools=offered, request=request)


async def act(chat: Chat) -> Chat:
    """Runs the pending calls, all at once. After the last step none runs: no one would read it."""
    if chat.closing or not chat.pending:
        return chat
    running = [asyncio.ensure_future(_result(call, chat)) for call in chat.pending]
    try:
        return chat.add(*await asyncio.gather(*running))
    finally:
        for each in running:
            each.cancel()


async def run(
    chat: Chat,
    model: Model,
    tools: Iterable[Tool] = (),
    options: Options = Options(),
    *,
    max_steps: int = 10,
    planning_interval: int = 0,
) -> Chat:
    """Thinks and acts until the model answers."""
    tools = tuple(tools)
    for step in range(1, max_steps + 1):
        if planning_interval and (step - 1) % planning_interval == 0 and step < max_steps:
            chat = await plan(chat, model, tools, options)
        chat = await think(replace(chat, closing=step == max_steps), model, tools, options)
        if not chat.pending:
            return replace(chat, closing=False)
        chat = await act(chat)
    raise out_of_steps(chat, max_steps)


async def plan(chat: Chat, model: Model, tools: Iterable[Tool], options: Options) -> Chat:
    listed = "\n".join(f"- {tool.name}: {tool.description}" for tool in tools) or "none"
    asked = chat.add(Message(PLANNING.format(tools=listed)))
    reply, _ = await ask(asked, model, (), replace(options, output_schema=None))
    made = Plan(reply.text, reply.usage, reply.seconds)
    report(made)
    return chat.add(made)


def out_of_steps(chat: Chat, max_steps: int) -> ToolLoopError:
    calls = next((step.calls for step in reversed(chat.steps) if isinstance(step, Reply)), ())
    return ToolLoopError(
        f"The model was still calling tools ({names(calls)}) when it reached max_steps ({max_steps}). "
        "Raise max_steps, or make the task clearer."
    )


async def _result(call: Call, chat: Chat) -> Result:
    started = time.perf_counter()
    try:
        output, failed = await _run_tool(call, chat), False
    except Exception as error:
        if isinstance(error, MemoryError):
            raise
        cause = str(error) if isinstance(error, ToolLoopError) else f"{type(error).__name__}: {error}"
        output, failed = Output(cause), True
    text = output.text
    if len(text) > LONGEST_RESULT:
        text = (
            f"{text[:LONGEST_RESULT]}\n[Cut: only {LONGEST_RESULT:,} of {len(text):,} characters are shown.]"
        )
    result = Result(call, text, output.images, failed, time.perf_counter() - started)
    report(result)
    return result


async def _run_tool(call: Call, chat: Chat) -> Output:
    tool = next((tool for tool in chat.tools if tool.name == call.name), None)
    if tool is None:
        raise ToolError(f"The tool {call.name} was not offered.")
    arguments = dict(call.arguments)
    for name in tool.image_arguments & arguments.keys():
        pictures = {handle(index): picture for index, picture in enumerate(chat.images)}
        if arguments[name] not in pictures:
            raise ToolError(
                f"There is no image {arguments[name]}. The images: {', '.join(pictures) or 'none'}."
            )
        arguments[name] = pictures[arguments[name]]
    output = await tool.run(arguments)
    return output if isinstance(output, Output) else Output(str(output))
