"""Questions that a run puts to whoever has the page open."""

import asyncio
import concurrent.futures
import uuid
from collections.abc import Callable
from typing import Any, TypeVar

from server import PromptServer

from ...toolloop import ToolLoopError
from ...toolloop.errors import RunEnded
from ...toolloop.events import Status, report
from ...toolloop.schemas import Json
from .http import route

T = TypeVar("T")

EVENT = "toolloop.questions"
DEFAULT_WAIT_SECONDS = 600

_waiting: dict[str, tuple[Json, Callable[[Any], Any], "concurrent.futures.Future[Any]"]] = {}


async def ask(question: Json, read: Callable[[Any], T], timeout: float = DEFAULT_WAIT_SECONDS) -> T:
    """If `read` refuses an answer, the page shows why and the question stays."""
    if PromptServer.instance.client_id is None:
        raise RunEnded("It needs a person, and no page queued this run. Run it from ComfyUI's page.")
    key, answer = uuid.uuid4().hex, concurrent.futures.Future[T]()
    _waiting[key] = (question | {"id": key}, read, answer)
    try:
        report(Status("Waiting for you"))
        PromptServer.instance.send_sync(EVENT, {})
        return await asyncio.wait_for(asyncio.wrap_future(answer), timeout)
    except asyncio.TimeoutError:
        raise RunEnded(
            f"Nobody answered in {timeout:g} seconds, so the run has stopped. Run it again."
        ) from None
    finally:
        del _waiting[key]
        PromptServer.instance.send_sync(EVENT, {})
        report(Status(""))


@route("questions")
async def _questions() -> list[Json]:
    return [question for question, _, answer in list(_waiting.values()) if not answer.done()]


@route("answer")
async def _answer(id: str, answer: Any) -> None:
    try:
        _, read, future = _waiting[id]
    except KeyError:
        raise ToolLoopError("This question is no longer open.") from None
    if not future.done():
        future.set_result(read(answer))
