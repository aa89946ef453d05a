"""Undoes a node's work if the run fails after it. ComfyUI has no hook for that, so its messages are read."""

import functools
import logging
from collections.abc import Callable
from typing import Any

import execution

_undoings: list[Callable[[], None]] = []


def if_the_run_fails(undo: Callable[[], None]) -> None:
    _watch_host()
    _undoings.append(undo)


@functools.cache
def _watch_host() -> None:
    add_message = execution.PromptExecutor.add_message

    @functools.wraps(add_message)
    def watching(executor: Any, event: str, *rest: Any, **options: Any) -> Any:
        if event in ("execution_start", "execution_success"):
            _undoings.clear()
        while _undoings and event in ("execution_error", "execution_interrupted"):
            try:
                _undoings.pop()()
            except Exception:  # It would end ComfyUI's only worker thread.
                logging.exception("ToolLoop: a failed run's turn stays in memory.")
        return add_message(executor, event, *rest, **options)

    execution.PromptExecutor.add_message = watching
