"""Running things side by side, and off the event loop, so that Cancel still works."""

import asyncio
import contextvars
import threading
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# Not asyncio's own threads: the end of a cancelled run would wait for those.
_threads = ThreadPoolExecutor(32, "toolloop")
_abandoned: contextvars.ContextVar[threading.Event] = contextvars.ContextVar("abandoned")


class Abandoned(Exception):
    """Ends work that nobody waits for any more."""


async def together(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but when one fails the others stop."""
    running = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*running)
    finally:
        for each in running:
            each.cancel()


async def in_thread(work: Callable[[], T]) -> T:
    """Long work should call `stop_if_abandoned` now and then."""
    context, abandoned = contextvars.copy_context(), threading.Event()
    context.run(_abandoned.set, abandoned)
    try:
        return await asyncio.wrap_future(_threads.submit(context.run, work))
    finally:
        abandoned.set()


def stop_if_abandoned() -> None:
    if (abandoned := _abandoned.get(None)) and abandoned.is_set():
        raise Abandoned
