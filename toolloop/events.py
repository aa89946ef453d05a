"""What a run reports while it happens."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass

from .chat import Mode, Plan, Reply, Result


@dataclass(frozen=True)
class Asking:
    """A request starts. Text streamed before it belonged to an attempt that was dropped."""

    step: int
    mode: Mode


@dataclass(frozen=True)
class Streamed:
    text: str = ""
    reasoning: str = ""


@dataclass(frozen=True)
class Status:
    """A wait or a detour that people should know of, such as a download or a repair."""

    text: str


@dataclass(frozen=True)
class Requested:
    """The request, exactly as sent, that led to the reply or plan which comes next."""

    text: str


Event = Asking | Requested | Streamed | Status | Reply | Result | Plan

_watcher: ContextVar[Callable[[Event], None] | None] = ContextVar("watcher", default=None)


@contextlib.contextmanager
def watching(watcher: Callable[[Event], None] | None) -> Iterator[None]:
    """Sends the events of everything started inside the block to `watcher`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(event: Event) -> None:
    if watcher := _watcher.get():
        watcher(event)
