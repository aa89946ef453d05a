"""Think, act, and the two together."""

import functools
import json
from dataclasses import replace
from typing import Any

from comfy_api.latest import io

from .. import toolloop
from ..toolloop import Chat, Model, Options, Tool, ToolLoopError
from ..toolloop.chat import names
from ..toolloop.trace import messages, trace
from .host.expansion import SKIP
from .host.node import Here, Node
from .host.tensors import pictures, tensors
from .people import approved
from .sockets import ChatSocket, ToolsSocket
from .widgets import (
    MAX_STEPS,
    MAX_TOKENS,
    MODEL,
    SEED,
    SWITCH,
    TEMPERATURE,
    choice,
    integer,
    sampling_of,
    text,
)

EARLIER_CHAT = ChatSocket.Input(
    "chat", optional=True, tooltip="The chat so far. In a loop, take it from Loop Start."
)
IMAGES = io.Image.Input("images", optional=True, tooltip="Shown to the model. A batch is one message.")
CHAT_OUTPUT = ChatSocket.Output("chat", tooltip="The chat, with what this node added.")
ANSWER_OUTPUT = io.String.Output("answer", tooltip="The model's answer. With output_schema, bare JSON.")
IMAGES_OUTPUT = io.Image.Output("images", is_output_list=True, tooltip="The images that tools made.")
TOOLS = io.Autogrow.Input(
    "tools",
    io.Autogrow.TemplatePrefix(
        ToolsSocket.Input("tool", tooltip="A tool that the model may call."), "tool", 0, 64
    ),
    optional=True,
    tooltip="The tools that the model may call.",
)

_THINKING_INPUTS = [
    MODEL,
    text("system", "Who the model is and how it should behave. Empty: the chat's own persona stays."),
    text("prompt", "What to ask. In a tool loop it is asked once."),
    choice(
        "is_tools_in_sys_prompt",
        "enable: tools are described in the system prompt, which works with any model. disable: the "
        "API's own tool calling. auto: the API's own where it works, and the prompt elsewhere.",
        ["auto", "enable", "disable"],
    ),
    choice(
        "constrained_decoding",
        "auto: calls and JSON are held to their schema, and small models get help with whether to call. "
        "off: one plain request a step.",
        ["auto", "off"],
        advanced=True,
    ),
    choice(
        "action_format",
        "json: the model asks for calls. code: it writes Python that calls the tools.",
        ["json", "code"],
        advanced=True,
    ),
    text(
        "output_schema",
        "Makes the answer JSON. A JSON Schema, or one field a line, such as 'score: integer 1-10'.",
        advanced=True,
    ),
    choice(
        "thinking",
        "Whether a reasoning model thinks before it replies.",
        ["auto", "off", "on"],
        advanced=True,
    ),
    TEMPERATURE,
    MAX_TOKENS,
    SEED,
    EARLIER_CHAT,
    IMAGES,
    TOOLS,
]


def wired_tools(sockets: dict[str, tuple[Tool, ...]] | None) -> list[Tool]:
    return [tool for group in (sockets or {}).values() for tool in group or ()]


def _setting(
    here: Here,
    model: Model,
    system: str,
    prompt: str,
    chat: Chat | None = None,
    images: Any = None,
    tools: dict[str, tuple[Tool, ...]] | None = None,
    **widgets: Any,
) -> tuple[Chat, Model, list[Tool], Options]:
    """The arguments of `think` and `run`, from the inputs that LLM and Agent share."""
    chat = toolloop.open_turn(chat or Chat(), prompt, pictures(images), here.canvas_id)
    options = Options(
        tools_in_prompt=SWITCH[widgets["is_tools_in_sys_prompt"]],
        constrained=widgets["constrained_decoding"] == "auto",
        output_schema=toolloop.answer_schema(widgets["output_schema"]),
        sampling=sampling_of(widgets),
        code_actions=widgets["action_format"] == "code",
    )
    return replace(chat, system=system if system.strip() else chat.system), model, wired_tools(tools), options


class LLM(Node):
    """Think: the model replies once, with an answer or with calls for Run Tools."""

    title = "LLM"
    inputs = _THINKING_INPUTS
    outputs = [
        CHAT_OUTPUT,
        ANSWER_OUTPUT,
        io.String.Output("reasoning", tooltip="What a reasoning model thought."),
        io.String.Output("tool_calls", tooltip="The calls of this reply, as a JSON list."),
    ]
    flags = {"not_idempotent": True, "search_aliases": ["think", "chat", "ollama", "gpt"]}

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> bool:
        return _calls_are_received(cls.here())

    @staticmethod
    async def run(here: Here, /, **inputs: Any) -> tuple[Any, ...]:
        chat = await toolloop.think(*_setting(here, **inputs))
        reply = chat.last
        assert isinstance(reply, toolloop.Reply)
        if reply.calls and not _calls_are_received(here):
            raise ToolLoopError(
                f"The model called {names(reply.calls)}, but no node receives the call. Connect this "
                "node's chat to Run Tools and that to Loop End, or use Agent in its place."
            )
        calls = json.dumps([call.as_json() for call in reply.calls], ensure_ascii=False)
        return chat, SKIP if reply.calls else reply.text, reply.reasoning, calls


def _calls_are_received(here: Here) -> bool:
    return any(
        LLM.outputs[slot].id in ("chat", "tool_calls") for _, _, slot in here.graph.readers(here.canvas_id)
    )


class RunTools(Node):
    """Act: runs the calls that the LLM made, and adds their results to the chat."""

    title = "Run Tools"
    inputs = [ChatSocket.Input("chat", tooltip="From the LLM. Its calls bring their tools with them.")]
    outputs = [CHAT_OUTPUT, io.String.Output("observation", tooltip="What the tools returned.")]
    flags = {"search_aliases": ["act"]}

    @staticmethod
    async def run(here: Here, /, chat: Chat) -> tuple[Any, ...]:
        after = await toolloop.act(chat)
        added = after.steps[len(chat.steps) :]
        return after, "\n".join(step.text for step in added if isinstance(step, toolloop.Result))


class Agent(Node):
    """The whole Think, Act, Observe loop in one node."""

    title = "Agent"
    inputs = [
        MAX_STEPS,
        integer(
            "planning_interval",
            "The model writes a plan first, and again after this many steps. 0: no planning.",
            0,
            0,
            1000,
            advanced=True,
        ),
        io.Boolean.Input("approve", optional=True, default=False, tooltip="Wait for you to allow each call."),
        *_THINKING_INPUTS,
    ]
    outputs = [ANSWER_OUTPUT, CHAT_OUTPUT, IMAGES_OUTPUT]
    flags = {"not_idempotent": True}

    @staticmethod
    async def run(
        here: Here, /, max_steps: int, planning_interval: int, approve: bool, **inputs: Any
    ) -> tuple[Any, ...]:
        before, model, tools, options = _setting(here, **inputs)
        asking = functools.partial(approved, here) if approve else None
        chat = await toolloop.run(
            before,
            model,
            tools,
            options,
            max_steps=max_steps,
            planning_interval=planning_interval,
            approve=asking,
        )
        return chat.answer, chat, tensors(chat.images_made_since(before)) or [SKIP]


class Message(Node):
    """Adds a message to a chat: an example to follow, a critique, or a new persona."""

    title = "Message"
    inputs = [
        choice(
            "role", "Who says it. A system message replaces the persona.", ["user", "assistant", "system"]
        ),
        text("text", "What is said."),
        EARLIER_CHAT,
        IMAGES,
    ]
    outputs = [CHAT_OUTPUT]

    @staticmethod
    async def run(
        here: Here, /, role: str, text: str, chat: Chat = Chat(), images: Any = None
    ) -> tuple[Any, ...]:
        if role == "user":
            return (toolloop.open_turn(chat, text, pictures(images), here.canvas_id),)
        if images is not None:
            raise ToolLoopError(
                "Only a user's message can hold images. Set role to user, or disconnect them."
            )
        if role == "system":
            return (replace(chat, system=text),)
        return (chat if chat.mid_turn else chat.add(toolloop.Reply(text)),)


class Inspect(Node):
    """Shows what the model was really sent, and all that happened."""

    title = "Inspect"
    inputs = [ChatSocket.Input("chat", tooltip="Any chat.")]
    outputs = [
        io.String.Output(
            "request", tooltip="The last request as sent. For Local Model, the rendered prompt."
        ),
        io.String.Output("messages", tooltip="The whole chat as OpenAI-style JSON."),
        io.String.Output("trace", tooltip="Every step with its tokens, time and repairs, as JSON."),
    ]

    @staticmethod
    async def run(here: Here, /, chat: Chat) -> tuple[Any, ...]:
        return chat.request, *(
            json.dumps(view(chat), ensure_ascii=False, indent=2) for view in (messages, trace)
        )


NODES = [LLM, RunTools, Agent, Message, Inspect]
