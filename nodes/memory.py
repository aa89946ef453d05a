"""Memory: its nodes, and the routes behind their buttons."""

import base64
from typing import Any

from ..toolloop import Chat, Model
from ..toolloop.events import Status, report
from ..toolloop.files import decoded
from ..toolloop.memory.chats import Chats
from ..toolloop.memory.facts import Facts
from ..toolloop.memory.importing import chat_from
from ..toolloop.memory.summaries import summaries
from ..toolloop.schemas import Json
from ..toolloop.tasks import in_thread
from ..toolloop.trace import messages
from .agent import ANSWER_OUTPUT
from .host import folders
from .host.endings import if_the_run_fails
from .host.expansion import SKIP
from .host.http import route
from .host.node import Here, LiveNode
from .sockets import ChatSocket, ModelSocket
from .tools import TOOLS_OUTPUT
from .widgets import integer, line


def _chats() -> Chats:
    return Chats(folders.private())


class LoadMemory(LiveNode):
    """Goes on with a named chat from earlier runs. Save Memory adds to it."""

    title, group = "Load Memory", "memory"
    inputs = [
        line("name", "Workflows that use the same name share one memory.", "my chat"),
        ModelSocket.Input("summarizer", optional=True, tooltip="If connected, it sums up the old turns."),
        integer(
            "keep_turns",
            "With a summarizer, the latest turns that stay word for word.",
            6,
            1,
            1000,
            advanced=True,
        ),
    ]
    outputs = [ChatSocket.Output("chat", tooltip="For Loop Start, LLM or Agent.")]

    @staticmethod
    async def run(
        here: Here, /, name: str, keep_turns: int, summarizer: Model | None = None
    ) -> tuple[Any, ...]:
        chat = loaded = _chats().load(name)
        if summarizer:
            async for chat in summaries(loaded, summarizer, keep_turns):
                _chats().keep_summary(chat)
        report(Status(f"{len(chat.steps)} steps in memory"))
        return (chat,)


class SaveMemory(LiveNode):
    """Adds this run's turns to the memory that the chat was loaded from, unless the run fails."""

    title, group = "Save Memory", "memory"
    inputs = [ChatSocket.Input("chat", tooltip="From Agent or Loop End.")]
    outputs = [ANSWER_OUTPUT]
    flags = {"is_output_node": True}

    @staticmethod
    async def run(here: Here, /, chat: Chat) -> tuple[Any, ...]:
        added = _chats().save(chat)
        if_the_run_fails(lambda: _chats().take_back(added))
        return (SKIP if chat.answer is None else chat.answer,)


class MemoryTools(LiveNode):
    """Gives the model remember, recall and forget, for facts that last across chats."""

    title, group = "Memory Tools", "memory"
    inputs = [line("name", "Workflows that use the same name share one memory.", "my facts")]
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /, name: str) -> tuple[Any, ...]:
        return (Facts(folders.private(), name).tools(),)


@route("memory")
async def _messages(name: str) -> list[Json]:
    return await in_thread(lambda: messages(_chats().load(name)))


@route("memory/clear")
async def _clear(name: str) -> None:
    _chats().clear(name)


@route("memory/import")
async def _import(name: str, file: str) -> None:
    """`file` is in base64, since its encoding is not known yet."""
    await in_thread(lambda: _chats().add(name, chat_from(decoded(base64.b64decode(file), "The file"))))


@route("facts")
async def _facts(name: str, remove: list[str] | None = None) -> list[str]:
    facts = Facts(folders.private(), name)
    facts.remove(remove or [])
    return facts.newest_first()


NODES = [LoadMemory, SaveMemory, MemoryTools]
