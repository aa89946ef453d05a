"""Think and act. The canvas loop and `run` both repeat these same two."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from .acting import result_of
from .calling.asking import ask
from .chat import Chat, Message, Plan, Reply, names
from .code.actions import CodeAction
from .errors import ToolLoopError
from .events import Requested, report
from .images import Picture
from .models.base import Model
from .options import Options
from .tasks import together
from .tools.tool import Tool, distinct, on_offer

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
    offered = on_offer(tools, chat)
    if options.code_actions:
        offered = distinct([*offered, CodeAction(offered, options.output_schema)])
    if (seed := options.sampling.seed) is not None:  # Or a step that went wrong would go wrong again.
        seed += sum(isinstance(step, Reply) for step in chat.steps)
        options = replace(options, sampling=replace(options.sampling, seed=seed))
    reply, request = await ask(chat, model, offered, options)
    report(Requested(request))
    report(reply)
    return replace(chat.add(reply), tools=offered, request=request)


async def act(chat: Chat) -> Chat:
    """Runs the pending calls, all at once. After the last step only code runs, since it may answer."""
    if not chat.pending or (chat.closing and not any(tool.may_answer for tool in chat.tools)):
        return chat
    results = await together(result_of(call, chat) for call in chat.pending)
    answers = [Reply(result.text, mode="code") for result in results if result.is_answer]
    return chat.add(*results).add(*answers[:1])


async def run(
    chat: Chat,
    model: Model,
    tools: Iterable[Tool] = (),
    options: Options = Options(),
    *,
    max_steps: int = 10,
    planning_interval: int = 0,
    approve: Callable[[Chat], Awaitable[Chat]] | None = None,
) -> Chat:
    """Thinks and acts until the model answers. `approve` may change or refuse the pending calls."""
    tools = tuple(tools)
    for step in range(1, max_steps + 1):
        if planning_interval and (step - 1) % planning_interval == 0 and step < max_steps:
            chat = await plan(chat, model, tools, options)
        chat = await think(replace(chat, closing=step == max_steps), model, tools, options)
        chat = await act(await approve(chat) if approve and chat.pending else chat)
        if chat.answer is not None:
            return replace(chat, closing=False)
    raise out_of_steps(chat, max_steps)


async def plan(chat: Chat, model: Model, tools: Iterable[Tool], options: Options) -> Chat:
    listed = "\n".join(f"- {tool.name}: {tool.description}" for tool in tools) or "none"
    asked = chat.add(Message(PLANNING.format(tools=listed)))
    reply, request = await ask(asked, model, (), replace(options, output_schema=None))
    made = Plan(reply.text, reply.usage, reply.seconds)
    report(Requested(request))
    report(made)
    return chat.add(made)


def out_of_steps(chat: Chat, max_steps: int) -> ToolLoopError:
    calls = next((step.calls for step in reversed(chat.steps) if isinstance(step, Reply)), ())
    return ToolLoopError(
        f"The model was still calling tools ({names(calls)}) when it reached max_steps ({max_steps}). "
        "Raise max_steps, or make the task clearer."
    )
